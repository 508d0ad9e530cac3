"""The Protocols behind every action: one launches it, and one reads a queue's results."""

from collections.abc import Hashable, Sequence
from typing import Protocol

from basalt.api.actions.action import Action
from basalt.api.actions.queue import Queue
from basalt.api.reasons import Problem
from basalt.core.identity import Owner
from basalt.core.launch import Launch, Mark, Receipt, Refused
from basalt.core.queue_requests import RunRequest, Seen
from basalt.core.row_requests import Elsewhere, Step, Stepped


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

    async def step(
        self, run: Launch, step: Step, launches: Sequence[Launch]
    ) -> Stepped | Elsewhere | Refused | None:
        """Push some rows of a forEach run and move its cursor, as one. None if the backend keeps no mark."""
        return None

    async def verify(self, owner: Owner, action: Action) -> Problem | None:
        """Find, without launching, what would refuse every launch. An outage is no such fault."""

    async def mark(self, owner: Owner, action: Action) -> Mark | None:
        """The mark of scheduled runs: (0, 0) if there is none yet, and None if it cannot be read."""
        return None

    async def forget(self, owner: Owner, action: Action) -> None:
        """The owner is gone: let whatever the backend keeps for it expire."""
        return


class Reader(Protocol):
    """Reads what has become of one driver's messages. A driver with no mark is only ever asked to `look`."""

    async def look(self, owner: Owner, requests: Sequence[RunRequest]) -> list[Seen]:
        """Answer, in order, requests that share a broker. `owner` is that of any of them."""

    def place(self, queue: Queue) -> Hashable:
        """Equal, on one broker, for one and the same queue."""

    async def oldest(self, owner: Owner, queue: Queue) -> float | None:
        """When the oldest of Basalt's waiting messages was launched. Raises Refusal."""

    async def waiting_items(self, owner: Owner, queue: Queue, run_id: str) -> frozenset[str]:
        """The `item_key` of each item for which another run's message still waits. Raises Refusal."""
