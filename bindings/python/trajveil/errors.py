"""One exception for each of the command's exit codes."""


class TrajveilError(Exception):
    """The base of all errors that the library reports."""


class InputError(TrajveilError, ValueError):
    """Bad input, or a failure such as a full disk."""


class UsageError(TrajveilError, ValueError):
    """An unknown option, or a value that it cannot take."""


class RefusedError(TrajveilError):
    """A privacy verdict: the budget is spent, or there are too few people."""
