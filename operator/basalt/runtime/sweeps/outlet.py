"""How a run's parcels leave, and how their receipts come back."""

from collections import deque
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager
from functools import partial
from typing import Protocol

from basalt.api.reasons import NEEDS_A_PERSON, Problem, Reason
from basalt.core.launch import Launch, Receipt, Refused
from basalt.core.row_requests import Elsewhere, Step, Stepped
from basalt.core.workloads.item_jobs import ItemJobs
from basalt.egress import Refusal
from basalt.finders.finder import FindError
from basalt.runtime.sweeps.parcels import Parcel


class Port(Protocol):
    """All that a run needs of the world, besides its source. Its launches are withdrawn when it ends."""

    def now(self) -> float: ...

    async def wait(self, seconds: float) -> None:
        """Returns after that long, or when `wake` is called."""

    def wake(self) -> None: ...

    def submit(self, launch: Launch, receive: Callable[[Receipt], None]) -> None: ...

    async def step(
        self, run: Launch, step: Step, launches: Sequence[Launch]
    ) -> Stepped | Elsewhere | Refused | None:
        """As a launcher's."""

    def item_jobs(self) -> ItemJobs:
        """The object's, as they are now."""

    def reading(self, size: int) -> AbstractAsyncContextManager[object]:
        """Hold a share of the namespace's reads, for a page of about that many bytes."""


class Lane:
    """The launches under way of one object's runs. The runs that lack room take turns."""

    def __init__(self) -> None:
        self.under_way: set[Parcel] = set()
        self.line: deque[Port] = deque()

    def wake_first(self) -> None:
        if self.line:
            self.line[0].wake()

    def leave_line(self, port: Port) -> None:
        if port in self.line:
            self.line.remove(port)
            self.wake_first()


class Outlet:
    def __init__(self, port: Port, lane: Lane) -> None:
        self._port, self._lane = port, lane
        self.under_way: set[Parcel] = set()
        self._landed: list[tuple[Parcel, Receipt]] = []

    def send(self, parcel: Parcel) -> None:
        self.under_way.add(parcel)
        self._lane.under_way.add(parcel)
        self._port.submit(parcel.launch, partial(self._receive, parcel))

    def _receive(self, parcel: Parcel, receipt: Receipt) -> None:
        self.under_way.discard(parcel)
        self._lane.under_way.discard(parcel)
        self._landed.append((parcel, receipt))
        self._port.wake()
        self._lane.wake_first()

    def landed(self) -> list[tuple[Parcel, Receipt]]:
        """The receipts that have come since this was last asked."""
        landed, self._landed = self._landed, []
        return landed

    async def drained(self) -> list[tuple[Parcel, Receipt]]:
        while self.under_way:
            await self._port.wait(60)
        return self.landed()

    def close(self) -> None:
        self._lane.under_way -= self.under_way
        self._lane.leave_line(self._port)


def problem_of(error: Exception) -> Problem:
    """Why a source could not be read."""
    if isinstance(error, Refusal):
        problem = error.problem
        return problem if problem.reason in NEEDS_A_PERSON else Problem(Reason.FIND_FAILED, problem.message)
    # The text of an error that nobody foresaw may hold a secret.
    known = isinstance(error, FindError)
    return Problem(Reason.FIND_FAILED, str(error) if known else f"the sweep ended in {type(error).__name__}")
