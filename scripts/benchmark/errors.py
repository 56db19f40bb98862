class RaceError(Exception):
    """A race cannot be run, or its result would not be fair. The message says why."""
