"""No surprise runs: what an edit of the cadence, a suspension or a resumption does to slots."""

import math
from dataclasses import dataclass

from basalt.api.policy import CatchUp
from basalt.api.reasons import Problem, Reason
from basalt.api.status.ledger import Ledger
from basalt.cadence import Cadence
from basalt.core.definition import MAX_BACKLOG
from basalt.core.slots import only_slot
from basalt.core.slots.cursor import Expected, Findings, Kept, Lost, Passed, lost_between
from basalt.core.state import Memory
from basalt.core.turn import Turn, TurnView

_CHANGED = Problem(Reason.DEFINITION_CHANGED, "the definition changed between the slot and its launch")
_CHANGED_UNSEEN = Problem(
    Reason.DEFINITION_CHANGED,
    "the definition changed while no operator was watching, before or after the slot",
)


@dataclass(slots=True)
class Edits(Memory):
    cadence: Cadence | None = None
    """The cadence that was being served at the last turn."""
    unsettled: bool = False
    """The slots have been edited since the backend last said how many it has had."""


class Edited:
    """The slots are no longer the same. The cursor starts again from now."""

    def apply(self, turn: Turn) -> None:
        Passed(turn.now).apply(turn)
        turn.memory[Edits].unsettled = True


@dataclass(slots=True)
class Excused:
    """The definition has changed as status expected, which is no edit."""

    when: str

    def apply(self, turn: Turn) -> None:
        excuse(turn.ledger, self.when)


def excuse(ledger: Ledger, when: str) -> None:
    ledger.when = when


def settle(turn: Turn) -> None:
    turn.memory[Edits].unsettled = False


def _holds(cadence: Cadence | None, slot: int) -> bool:
    return cadence is not None and cadence.holds(slot)


def _of_an_unseen_pause(view: TurnView) -> Findings:
    """A timed pause may have begun and ended with no status recording it. Its slots must not be caught up."""
    end, ledger = view.definition.resumes_at, view.ledger
    if end is None or end > view.now:
        return
    was_serving = not view.definition.halted if view.state.new else (ledger.next or math.inf) < end
    after, until = int(ledger.through), math.ceil(end) - 1
    if was_serving and after < until:
        yield Passed(until)
        yield from lost_between(view, view.plan.cadence, after, until, _CHANGED_UNSEEN)


def _of_an_edit(view: TurnView, hidden: bool) -> Findings:
    """After an edit, slots begin from now. One that has come and that both cadences hold is kept."""
    ledger, halted, state = view.ledger, view.definition.halted, view.state
    old, new = view.memory[Edits].cadence, None if halted else view.plan.cadence
    for run in list(filter(view.is_delayed, view.status.waiting)):
        if not _holds(new, int(run.scheduled_at)):
            yield Lost(run, _CHANGED)

    after, expected = int(ledger.through), math.inf if ledger.next is None else ledger.next
    yield Edited()
    until, taken = int(ledger.through), view.taken
    # These slots of the old cadence had come and were not accepted. After an outage only the first is known.
    pending = [int(expected)] if after < expected <= until else []
    if pending and old and not state.resuming:
        pending = old.newest(after, until, MAX_BACKLOG)
    kept = [slot for slot in pending if slot not in taken and not hidden and _holds(new, slot)]
    kept = kept or [slot for slot in only_slot.written_in_time(view, after, until) if slot not in taken]
    if state.resuming and not ledger.deferring and (ledger.next is not None or not halted):
        is_superseded = kept and new and (new.next_after(kept[0]) or math.inf) <= until
        if is_superseded and view.plan.policy.catch_up is CatchUp.LATEST:
            kept = []
        after = max(after, int(min(state.handover.last_seen, expected - 1)))
        if unseen := lost_between(view, view.plan.cadence, after, until, _CHANGED_UNSEEN, but=kept):
            pending = []
            yield from unseen
    if dropped := {*pending} - taken - {*kept}:
        yield Lost(view.slot_run(max(dropped), len(dropped)), _CHANGED)
    yield from map(Kept, kept)
    yield Expected(None)


def slots(view: TurnView) -> Findings | None:
    # Two edits that nobody saw may have been a suspension and a resumption.
    hidden = view.state.resuming and view.definition.generation > view.ledger.generation + 1
    if hidden or view.ledger.when != view.definition.when:
        return _of_an_edit(view, hidden)
    return _of_an_unseen_pause(view) if view.state.resuming else None


def remember(turn: Turn) -> None:
    definition = turn.definition
    turn.ledger.generation, turn.ledger.when = definition.generation, definition.when
    turn.memory[Edits].cadence = None if definition.halted else turn.plan.cadence
