"""Who is asking, and what governance lets them do."""

from enum import StrEnum
from typing import Any, NamedTuple

from postil.model import values
from postil.model.errors import Denied
from postil.model.memory import Memory, Scope, Sensitivity


class Trust(StrEnum):
    UNRESTRICTED = "unrestricted"
    """Governance is off."""
    OWNER = "owner"
    TRUSTED = "trusted"
    EXTERNAL = "external"


LEVELS = (Trust.EXTERNAL, Trust.TRUSTED, Trust.OWNER)


def trust_levels(value: Any) -> dict[str, Trust]:
    levels = values.mapping(value)
    for name, level in levels.items():
        if level not in LEVELS:
            raise ValueError(f"'{level}' for {name} is not known; use owner, trusted or external")
    return {name: Trust(level) for name, level in levels.items()}


class Caller(NamedTuple):
    trust: Trust = Trust.UNRESTRICTED
    name: str | None = None
    remote: bool = False
    """Signed in over the network: shared scopes are read-only, and other workspaces out of reach."""
    agent: bool = False
    """A program, not a person: it may see drift but not confirm it away."""

    @property
    def is_owner(self) -> bool:
        return self.trust in (Trust.UNRESTRICTED, Trust.OWNER)

    @property
    def is_local_owner(self) -> bool:
        """Whether this is the machine's own user, from whom none of its files is kept."""
        return self.is_owner and not self.remote

    def ceiling(self, scope: Scope) -> Sensitivity:
        """The most sensitive memory of a scope that exists for this caller."""
        if self.is_owner or (self.remote and not scope.reach):  # A signed-in person has a home of their own.
            return Sensitivity.SECRET
        return Sensitivity.WORK if self.trust is Trust.TRUSTED else Sensitivity.PUBLIC

    def require_owner(self, what: str) -> None:
        if not self.is_owner and not (self.remote and self.trust is Trust.TRUSTED):
            raise Denied(
                f"{what} is for the owner alone, and this caller is {self.trust}. "
                "The owner can change that under `callers` in their config."
            )

    def require_writer(self, scope: Scope | None = None) -> None:
        if self.trust is Trust.EXTERNAL:
            raise Denied(
                "An external caller may only read. Ask the owner to change `callers` in their config."
            )
        if self.remote and scope is not None and scope.reach:
            raise Denied(
                f"The {scope} scope changes by pull request here. Save to the private or user scope."
            )

    def require_writer_of(self, memory: Memory) -> None:
        self.require_writer(memory.scope)
        if memory.is_instructions:
            self.require_owner("Changing instructions")
