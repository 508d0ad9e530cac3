"""The cursor, which alone moves `ledger.through`. Every slot up to there has been accepted or counted.

A source of slots is a generator that changes nothing. It yields the findings below, and the cursor applies
each one before the source goes on. So a source always sees what its earlier findings have done.

In a fleet, the cursor accepts, counts and expects only the slots of its own cluster, whatever a source says.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Protocol

from basalt.api.policy import CatchUp, ConcurrencyPolicy
from basalt.api.reasons import REFUSALS, Outcome, Problem
from basalt.api.status.ledger import Ledger
from basalt.api.status.run import Run
from basalt.cadence import Cadence
from basalt.core.definition import MAX_BACKLOG
from basalt.core.runs import lifecycle, obstacles
from basalt.core.runs.admission import BACKLOG_FULL, SUPERSEDED
from basalt.core.runs.obstacles import Obstacles
from basalt.core.runs.target import Prepared
from basalt.core.runs.unlaunched import give_up
from basalt.core.state import State
from basalt.core.turn import Turn, TurnView


class Finding(Protocol):
    def apply(self, turn: Turn) -> None: ...


Findings = Iterator[Finding]


@dataclass(slots=True)
class Due:
    """The slots in (after, until] have come. `catchUp` says how many are accepted, and the rest are lost."""

    cadence: Cadence
    after: int
    until: int

    def apply(self, turn: Turn) -> None:
        cadence, every = self.cadence, turn.plan.policy.catch_up is CatchUp.ALL
        after, until = turn.own_part(self.after, self.until)
        if until <= after or not (slots := cadence.newest(after, until, MAX_BACKLOG if every else 1)):
            return
        move(turn.ledger, slots[-1])
        if slots[0] != cadence.next_after(after):
            for lost in lost_between(
                turn, cadence, after, slots[0] - 1, BACKLOG_FULL if every else SUPERSEDED
            ):
                lost.apply(turn)
        taken = turn.taken if turn.adopted else ()
        for slot in slots:
            if slot not in taken:
                _accept(turn, turn.slot_run(slot), newest=slot == slots[-1])
        if not every:
            obstacles.retry_at(turn, 0)


@dataclass(slots=True)
class Kept:
    """A slot that the cursor has passed is due all the same."""

    slot: int
    on_time: bool = True

    def apply(self, turn: Turn) -> None:
        if turn.is_on_duty(self.slot):
            _accept(turn, turn.slot_run(self.slot), newest=self.on_time)


@dataclass(slots=True)
class Lost:
    """A waiting slot, or the `run.count` slots up to one, will not be launched."""

    run: Run
    problem: Problem
    outcome: Outcome = Outcome.MISSED

    def apply(self, turn: Turn) -> None:
        if turn.is_on_duty(self.run.scheduled_at) or self.run in turn.status.waiting:
            give_up(turn, self.run, self.problem, self.outcome)


@dataclass(slots=True)
class Ceded:
    """A waiting slot turns out not to be this object's, so it is not counted."""

    run: Run

    def apply(self, turn: Turn) -> None:
        lifecycle.withdraw(turn.state, self.run)


@dataclass(slots=True)
class Foreign:
    """A slot is another cluster's. It is not counted, and it releases no follower here."""

    run: Run

    def apply(self, turn: Turn) -> None:
        if self.run in turn.status.waiting:
            lifecycle.withdraw(turn.state, self.run)
        turn.foreign += (self.run.scheduled_at,)


@dataclass(slots=True)
class Passed:
    """The slots up to a moment are not the cadence's to serve. The source says itself which are lost."""

    moment: float
    adopt_until: float | None = None
    """The slots up to here that turn out to have been launched become runs. By default it is `moment`."""

    def apply(self, turn: Turn) -> None:
        for adopt in turn.rules.adopt:
            adopt(turn, self.moment if self.adopt_until is None else self.adopt_until)
        move(turn.ledger, max(int(self.moment), *turn.taken) if turn.adopted else int(self.moment))


class Held:
    """The slots after the cursor wait. In this turn none is accepted, and none is expected."""

    def apply(self, turn: Turn) -> None:
        turn.held, turn.ledger.next = True, None


@dataclass(slots=True)
class Expected:
    """The slot that comes next, if any does."""

    slot: int | None

    def apply(self, turn: Turn) -> None:
        slot = turn.ledger.next = self.slot if self.slot is None or turn.is_on_duty(self.slot) else None
        if slot is not None:
            turn.wait_until(slot + turn.definition.offset)


def move(ledger: Ledger, moment: float) -> None:
    """Move the cursor forward. The caller answers for the slots on the way."""
    if moment > ledger.through:
        ledger.through = moment


def fire(state: State, prepared: Prepared) -> None:
    """Note that a prepared launch has been made."""
    lifecycle.begin_launch(state, prepared.run)
    state.ledger.through, state.ledger.next = prepared.run.scheduled_at, prepared.following


def lost_between(
    view: TurnView, cadence: Cadence | None, after: int, until: int, problem: Problem, but: Iterable[int] = ()
) -> list[Lost]:
    """The slots in (after, until] that are not taken. Any that may have been sent are counted apart."""
    after, until = view.own_part(after, until)
    if cadence is None or until <= after:
        return []
    boundary, found = min(max(int(view.target.maybe_sent_until(view)), after), until), []
    for low, high in ((after, boundary), (boundary, until)):
        served = {slot for slot in (*view.taken, *but) if low < slot <= high and cadence.holds(slot)}
        if count := cadence.count(low, high) - len(served):
            newest = max(set(cadence.newest(low, high, len(served) + 1)) - served)
            found.append(Lost(view.slot_run(newest, count), problem))
    return found


def _accept(turn: Turn, run: Run, newest: bool) -> None:
    policy = turn.plan.policy
    refused = policy.catch_up is CatchUp.ALL and turn.memory[Obstacles].refusals > 0
    late = not newest or refused or turn.due(run) < turn.state.handover.at
    if policy.catch_up is CatchUp.LATEST and policy.concurrency_policy is ConcurrencyPolicy.WAIT:
        # The queue is for runs that wait their turn, not for ones that were refused.
        for earlier in turn.waiting_slots():
            if earlier.reason in REFUSALS:
                give_up(turn, earlier, SUPERSEDED)
    lifecycle.accept(turn.state, run, caught_up=late and turn.target.catches_up)
