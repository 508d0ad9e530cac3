"""The one Protocol behind every action."""

from collections.abc import Hashable, Sequence
from typing import Protocol

from basalt.api.action import Action
from basalt.api.reasons import Problem
from basalt.core.identity import Owner
from basalt.core.launch import Launch, Mark, Receipt


class Launcher(Protocol):
    """Launches one kind of action. No method raises for a fault of the backend, and each ends in time.

    A launcher is given `permit`, and asks it just before each request that would start work, with no wait
    in between. If the answer is no, this replica can no longer prove that it leads: nothing is sent.
    """

    batch: int
    """The most launches that one call of `launch` takes."""
    parallel: int
    """The most calls at once, for one namespace on one route."""

    def route(self, owner: Owner, action: Action) -> Hashable:
        """Launches on one route share a backend. They may share a call, and wait only for each other."""

    async def launch(self, launches: Sequence[Launch]) -> Sequence[Receipt]:
        """Launch each, all on one route, and give their receipts in order."""

    async def verify(self, owner: Owner, action: Action) -> Problem | None:
        """Find, without launching, what would refuse every launch. An outage is no such fault."""

    async def mark(self, owner: Owner, action: Action) -> Mark | None:
        """The mark of scheduled runs: (0, 0) if there is none yet, and None if it cannot be read."""

    async def forget(self, owner: Owner, action: Action) -> None:
        """The owner is gone: let whatever the backend keeps for it expire."""
