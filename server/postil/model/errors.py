"""Errors that a user can act on. Each message says what happened, where, and what to do next."""


class PostilError(Exception):
    """Any failure that front ends show as a message instead of a traceback."""

    code = "error"


class BadCall(PostilError):
    """An argument is wrong. The command line exits with 2."""

    code = "bad-call"


class Refused(PostilError):
    """The call was well formed but was not carried out. The command line exits with 1."""

    code = "refused"


class NotFound(Refused):
    """No memory, key or playbook goes by that name."""

    code = "not-found"


class Conflict(Refused):
    """The file changed since it was read."""

    code = "conflict"


class Unseen(Refused):
    """A proposal would undo something of the team's that its author may not have seen. A person may insist."""

    code = "unseen"


class Duplicate(Refused):
    """A memory that says nearly the same exists already."""

    code = "duplicate"


class Denied(Refused):
    """Governance does not allow this caller to do that."""

    code = "denied"
