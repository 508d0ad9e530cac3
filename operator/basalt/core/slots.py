"""From the cadence to waiting runs. `ledger.through` only moves forward, and counts each slot it passes."""

import math

from basalt.api.policy import CatchUp, ConcurrencyPolicy
from basalt.api.reasons import Reason
from basalt.api.status import Run, Trigger
from basalt.cadence import Cadence
from basalt.core import doubt, job_runs
from basalt.core.definition import Target
from basalt.core.state import Turn, Urgency

MAX_BACKLOG = 1000
_SUPERSEDED = "a later slot came before it could be launched"
_BACKLOG_FULL = f"more than {MAX_BACKLOG} later slots are waiting"


def move_past(turn: Turn, moment: float) -> set[int]:
    """Move `through` up to a moment, and give the slots on the way whose Jobs turn out to exist."""
    taken = job_runs.adopt_unrecorded(turn, moment)
    turn.ledger.through = max(turn.ledger.through, int(moment))
    return taken


def _give_up_range(turn: Turn, after: int, until: int, taken: set[int], reason: Reason, message: str) -> int:
    """Give up the slots in (after, until] that are not `taken`, and say how many those were."""
    cadence, total = turn.plan.cadence, 0
    if cadence is None or until <= after:
        return 0
    boundary = min(max(int(doubt.doubted_until(turn)), after), until)
    for low, high in ((after, boundary), (boundary, until)):
        served = {slot for slot in taken if low < slot <= high and cadence.next_after(slot - 1) == slot}
        if count := cadence.count(low, high) - len(served):
            run = turn.slot_run(max(set(cadence.newest(low, high, len(served) + 1)) - served))
            run.count = count if count > 1 else None
            doubt.give_up(turn, run, reason, message)
            total += count
    return total


def write_off(turn: Turn, until: float, why: str) -> None:
    """Call the slots up to a moment unknown, because something that cannot be asked may have run them."""
    cadence, after = turn.plan.cadence, int(turn.ledger.through)
    if cadence and not turn.definition.halted and (count := cadence.count(after, max(int(until), after))):
        run = turn.slot_run(cadence.newest(after, int(until), 1)[0])
        run.count = count if count > 1 else None
        doubt.call_unknown(turn, run, why)
        move_past(turn, run.scheduled_at)


def follow_when_edit(turn: Turn) -> None:
    """No surprise runs: after an edit of When, a suspension or a resumption, slots begin from now."""
    ledger, definition, state = turn.ledger, turn.definition, turn.state
    # Two edits that nobody saw may have been a suspension and a resumption.
    hidden = state.resuming and definition.generation > ledger.generation + 1
    ledger.generation = definition.generation
    before, state.cadence = state.cadence, None if definition.halted else turn.plan.cadence
    if ledger.when == definition.when and not hidden:
        return
    why = "the definition changed between the slot and its launch"
    for run in [run for run in turn.status.waiting if not turn.is_due(run)]:
        if not _holds(state.cadence, int(run.scheduled_at)):
            doubt.give_up(turn, run, Reason.DEFINITION_CHANGED, why)
    after, expected = int(ledger.through), math.inf if ledger.next is None else ledger.next
    taken = move_past(turn, turn.now)
    until, state.edited = int(ledger.through), True
    # These are the slots of the old cadence that had come, and that were not launched yet.
    pending = [int(expected)] if after < expected <= until else []
    if pending and before and not state.resuming:
        pending = before.newest(after, until, MAX_BACKLOG)
    kept = [slot for slot in pending if slot not in taken and not hidden and _holds(state.cadence, slot)]
    if state.resuming and not ledger.deferring and (ledger.next is not None or not definition.halted):
        if kept and state.cadence and (state.cadence.next_after(kept[0]) or math.inf) <= until:
            kept = [] if turn.plan.catch_up is CatchUp.LATEST else kept
        after = max(after, int(min(state.handover.last_seen, expected - 1)))
        unseen = "the definition changed while no operator was watching, before or after the slot"
        if _give_up_range(turn, after, until, {*taken, *kept}, Reason.DEFINITION_CHANGED, unseen):
            pending = []
    if dropped := sorted({*pending} - taken - {*kept}):
        run = turn.slot_run(dropped[-1])
        run.count = len(dropped) if len(dropped) > 1 else None
        doubt.give_up(turn, run, Reason.DEFINITION_CHANGED, why)
    for slot in kept:
        _accept(turn, turn.slot_run(slot), newest=True)
    ledger.when, ledger.next = definition.when, None
    turn.touch(Urgency.ROUTINE if state.new else Urgency.FIRST)


def _holds(cadence: Cadence | None, slot: int) -> bool:
    return cadence is not None and cadence.next_after(slot - 1) == slot


def follow_target_edit(turn: Turn) -> None:
    """The mark stays behind in the old queue, so what may have gone there is not sent to the new one too."""
    ledger, state, target = turn.ledger, turn.state, turn.plan.target
    if target is None or target == ledger.target or state.launching:
        return
    if turn.aims_at(Target.REDIS):
        why = "the action was pointed elsewhere before the old queue could be asked"
        for run in [run for run in turn.status.waiting if run.run_id in state.doubtful]:
            doubt.call_unknown(turn, run, why)
        doubt.give_up_on_redis(turn, why)
        if state.resuming:
            write_off(turn, min(state.handover.last_launch, turn.now) - turn.definition.offset, why)
    ledger.target, ledger.pushed = target, None
    state.refusals, state.retry_at = 0, 0
    turn.touch(Urgency.FIRST)


def accept_due_slots(turn: Turn) -> None:
    """Each slot that has come becomes a waiting run, or is given up for a later one."""
    ledger, plan, state, cadence = turn.ledger, turn.plan, turn.state, turn.plan.cadence
    after, horizon = int(ledger.through), int(turn.now - turn.definition.offset)
    if cadence is None or turn.definition.halted or ledger.deferring:
        ledger.next = None
        if not ledger.deferring and (taken := job_runs.adopt_unrecorded(turn, turn.now)):
            ledger.through = max(taken)
        return
    taken = job_runs.adopt_unrecorded(turn, horizon)
    upcoming = cadence.next_after(after)
    if upcoming is not None and upcoming <= horizon:
        every = plan.catch_up is CatchUp.ALL
        slots = cadence.newest(after, horizon, MAX_BACKLOG if every else 1)
        ledger.through = slots[-1]
        if slots[0] != upcoming and every:
            _give_up_range(turn, after, slots[0] - 1, taken, Reason.BACKLOG_FULL, _BACKLOG_FULL)
        elif slots[0] != upcoming:
            _give_up_range(turn, after, slots[0] - 1, taken, Reason.SUPERSEDED, _SUPERSEDED)
        for slot in slots:
            if slot not in taken:
                _accept(turn, turn.slot_run(slot), newest=slot == slots[-1])
        if not every:
            state.retry_at = 0
    if taken:
        ledger.through = max(ledger.through, *taken)
    ledger.next = upcoming if ledger.through == after else cadence.next_after(int(ledger.through))
    if ledger.next is not None:
        turn.reached(ledger.next + turn.definition.offset)


def _accept(turn: Turn, run: Run, newest: bool) -> None:
    state, plan = turn.state, turn.plan
    refused = state.refusals and plan.catch_up is CatchUp.ALL
    if not plan.find and (not newest or refused or turn.due(run) < state.handover.at):
        run.caught_up = True
    if plan.catch_up is CatchUp.LATEST and plan.concurrency is ConcurrencyPolicy.WAIT:
        # The queue is for runs that wait their turn, not for ones that were refused.
        for earlier in _slots_waiting(turn):
            if earlier.reason:
                doubt.give_up(turn, earlier, Reason.SUPERSEDED, _SUPERSEDED)
    turn.status.waiting.append(run)


def _slots_waiting(turn: Turn) -> list[Run]:
    launching = turn.state.launching
    return [
        run
        for run in turn.status.waiting
        if run.trigger is Trigger.SCHEDULE and run is not launching and turn.is_due(run)
    ]


def drop_stale_slots(turn: Turn) -> None:
    """Give up waiting slots that are past their deadline, superseded, or too many."""
    plan, waiting = turn.plan, _slots_waiting(turn)
    while waiting and plan.starting_deadline and turn.reached(turn.due(waiting[0]) + plan.starting_deadline):
        doubt.give_up(turn, waiting.pop(0), Reason.DEADLINE_PASSED, "not launched within startingDeadline")
    if plan.catch_up is CatchUp.ALL:
        for run in waiting[:-MAX_BACKLOG]:
            doubt.give_up(turn, run, Reason.BACKLOG_FULL, _BACKLOG_FULL)
        return
    # No later slot will supersede a refused one now, and it must not surface on some other day.
    if plan.suspend and waiting and waiting[0].reason:
        doubt.give_up(
            turn, waiting.pop(0), Reason.DEFINITION_CHANGED, "suspended before it could be launched"
        )
    if plan.concurrency is ConcurrencyPolicy.WAIT:
        waiting = [run for run in waiting if run.caught_up]
    for run in waiting[:-1]:
        doubt.give_up(turn, run, Reason.SUPERSEDED, _SUPERSEDED)
