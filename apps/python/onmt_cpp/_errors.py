class Error(RuntimeError):
    """Any failure of onmt. Its message gives the cause and the remedy."""

    __module__ = "onmt_cpp"


class InputError(Error, ValueError):
    """Wrong options or input."""

    __module__ = "onmt_cpp"


class FileError(OSError, InputError):
    """A file cannot be opened."""

    __module__ = "onmt_cpp"
