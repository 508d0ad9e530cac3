"""No surprise runs: what an edit of the cadence, a suspension, a resumption or a new action does to slots."""

import math

from basalt.api.policy import CatchUp
from basalt.api.reasons import Problem, Reason
from basalt.cadence import Cadence
from basalt.core.runs.admission import MAX_BACKLOG
from basalt.core.runs.launching import give_up
from basalt.core.slots import cursor, only_slot
from basalt.core.targets.table import target_of
from basalt.core.turn import Turn

_CHANGED = Problem(Reason.DEFINITION_CHANGED, "the definition changed between the slot and its launch")
_CHANGED_UNSEEN = Problem(
    Reason.DEFINITION_CHANGED,
    "the definition changed while no operator was watching, before or after the slot",
)


def _holds(cadence: Cadence | None, slot: int) -> bool:
    return cadence is not None and cadence.holds(slot)


def _follow_unseen_pause(turn: Turn) -> None:
    """A timed pause may have begun and ended with no status recording it. Its slots must not be caught up."""
    end, ledger = turn.definition.resumes_at, turn.ledger
    if end is None or end > turn.now:
        return
    was_serving = not turn.definition.halted if turn.state.new else (ledger.next or math.inf) < end
    after, until = int(ledger.through), math.ceil(end) - 1
    if was_serving and after < until:
        cursor.give_up_range(turn, after, until, cursor.move_past(turn, until), _CHANGED_UNSEEN)


def follow_when(turn: Turn) -> None:
    """After an edit, slots begin from now. One that has come and that both cadences hold is kept."""
    ledger, definition, state = turn.ledger, turn.definition, turn.state
    # Two edits that nobody saw may have been a suspension and a resumption.
    hidden = state.resuming and definition.generation > ledger.generation + 1
    ledger.generation = definition.generation
    old, new = state.cadence, None if definition.halted else turn.plan.cadence
    state.cadence = new
    if ledger.when == definition.when and not hidden:
        if state.resuming:
            _follow_unseen_pause(turn)
        return
    for run in list(filter(turn.is_delayed, turn.status.waiting)):
        if not _holds(new, int(run.scheduled_at)):
            give_up(turn, run, _CHANGED)

    after, expected = int(ledger.through), math.inf if ledger.next is None else ledger.next
    taken = cursor.move_past(turn, turn.now)
    until, state.edited = int(ledger.through), True
    # These slots of the old cadence had come and were not accepted. After an outage only the first is known.
    pending = [int(expected)] if after < expected <= until else []
    if pending and old and not state.resuming:
        pending = old.newest(after, until, MAX_BACKLOG)
    kept = [slot for slot in pending if slot not in taken and not hidden and _holds(new, slot)]
    kept = kept or [slot for slot in only_slot.written_in_time(turn, after, until) if slot not in taken]
    if state.resuming and not ledger.deferring and (ledger.next is not None or not definition.halted):
        if (
            kept
            and new
            and turn.plan.policy.catch_up is CatchUp.LATEST
            and (new.next_after(kept[0]) or math.inf) <= until
        ):
            kept = []
        after = max(after, int(min(state.handover.last_seen, expected - 1)))
        if cursor.give_up_range(turn, after, until, {*taken, *kept}, _CHANGED_UNSEEN):
            pending = []
    if dropped := {*pending} - taken - {*kept}:
        give_up(turn, turn.slot_run(max(dropped), len(dropped)), _CHANGED)
    for slot in kept:
        cursor.accept(turn, turn.slot_run(slot), newest=True)
    ledger.when, ledger.next = definition.when, None


def follow_action(turn: Turn) -> None:
    ledger, state, destination = turn.ledger, turn.state, turn.plan.target
    if destination is None or destination == ledger.target or state.launching:
        return
    if (why := target_of(turn).leave(turn)) and state.resuming:
        cursor.write_off(turn, min(state.handover.last_launch, turn.now) - turn.definition.offset, why)
    ledger.target, ledger.pushed = destination, None
    state.refusals, state.retry_at = 0, 0
