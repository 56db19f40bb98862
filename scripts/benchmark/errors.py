class BenchmarkError(Exception):
    """A benchmark cannot be run, or its result would not be fair. The message says why."""
