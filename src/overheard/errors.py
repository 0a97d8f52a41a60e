"""What can go wrong that a user can put right. Each message is one line that names the remedy."""


class OverheardError(Exception):
    """The base of every error that Overheard raises on purpose."""


class InputError(OverheardError, ValueError):
    """A file, row or argument that cannot be used as it is."""


class NotFoundError(OverheardError, LookupError):
    """No such collection, artist, term set, post or play."""


class UnavailableError(OverheardError):
    """Something outside Overheard is missing, busy, damaged or down."""
