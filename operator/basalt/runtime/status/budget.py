"""The budget for status writes that can wait, which spares etcd and every tool that watches these objects.

A write can wait if it only adds successful scheduled runs that the mark in Redis proves. A new leader reads
those from the mark, so nothing is lost with it.
"""

import math
import time
from collections.abc import Callable
from enum import IntEnum, auto

from basalt.api.status.run import Run
from basalt.api.status.summary import Status
from basalt.core.destinations import TargetKind
from basalt.core.launch import Accepted, Launch, Origin
from basalt.core.state import State, Urgency
from basalt.runtime.cache.entry import Entry

SAVED_UP = 10
"""How many seconds of unused budget are kept, so that a small herd is written at once."""
FAR_BEHIND = 60
"""Status is far behind when the writes that wait would use up this many seconds of the budget."""
SINGLE_FILE_RATE = 20
"""A healthy API server takes at least this many writes a second when they come one at a time."""


class Need(IntEnum):
    """How much it matters that a status is written soon."""

    URGENT = auto()
    ONLY_RECORD = auto()
    """Until it lands, a new leader would launch its runs again."""
    ROUTINE = auto()
    CAN_WAIT = auto()


def headline(status: Status, launching: Run | None = None) -> int:
    """Changes with anything that a person or a tool may be waiting to see, other than one more success."""
    facts: list[object] = [status.observed_generation, status.last_handled_run_now]
    for condition in status.conditions:
        if condition.reason != "Succeeded":
            facts += condition.reason, condition.message, condition.observed_generation
    for run in status.active:
        facts += run.run_id, run.started_at
    for run in status.waiting:
        if run is not launching or run.sequence:
            facts += run.run_id, run.reason
    for notice in status.ledger.outbox if status.ledger else ():
        facts.append(notice.sequence)
    return hash(tuple(facts))


def need_of(state: State, stored_headline: int) -> Need:
    if state.unsaved is Urgency.FIRST:
        return Need.URGENT
    ledger = state.ledger
    # A Celery broker whose URL is in a Secret may turn out to be no Redis, and then nothing is counted.
    if ledger.pushed and ledger.target.startswith(TargetKind.MARKED):
        return Need.CAN_WAIT if headline(state.status, state.launching) == stored_headline else Need.ROUTINE
    if state.status.counters.started and ledger.target not in (TargetKind.JOB, TargetKind.SWEEP):
        return Need.ONLY_RECORD
    return Need.ROUTINE


def is_routine_receipt(entry: Entry, request: object, answer: object) -> bool:
    """Whether it only tells of a slot that the mark proves, and no run or other object waits to hear that."""
    return (
        isinstance(request, Launch)
        and request.origin is Origin.SCHEDULE
        and isinstance(answer, Accepted)
        and answer.mark is not None
        and not (entry.definition.plan.awaits or entry.member or entry.node or entry.prepared)
        and not (entry.state and len(entry.state.status.waiting) > 1)
    )


class Budget:
    """A token bucket."""

    def __init__(self, rate: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._rate, self._clock = rate, clock
        self._left, self._counted_at = rate * SAVED_UP, clock()

    def has_room(self) -> bool:
        now = self._clock()
        self._left = min(self._left + (now - self._counted_at) * self._rate, self._rate * SAVED_UP)
        self._counted_at = now
        return self._left >= 1

    def most_in_flight(self, backlog: int) -> float:
        """A backlog that never ends would otherwise keep a server saturated that is slower than the rate."""
        return math.ceil(self._rate / SINGLE_FILE_RATE) if backlog > FAR_BEHIND * self._rate else math.inf

    def spend(self) -> None:
        self._left -= 1
