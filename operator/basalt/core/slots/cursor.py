"""From the cadence to waiting runs. `ledger.through` only moves forward, and counts each slot it passes."""

from basalt.api.policy import CatchUp, ConcurrencyPolicy
from basalt.api.reasons import Problem
from basalt.api.status.run import Run, Trigger
from basalt.cadence import Cadence
from basalt.core.runs import lifecycle
from basalt.core.runs.admission import BACKLOG_FULL, MAX_BACKLOG, SUPERSEDED
from basalt.core.runs.launching import give_up
from basalt.core.runs.target import call_unknown
from basalt.core.targets.table import adopt_unrecorded, target_of
from basalt.core.turn import Turn, View


def move_past(turn: Turn, moment: float) -> set[int]:
    """Move `through` up to a moment, and give the slots on the way that turn out to have been launched."""
    taken = adopt_unrecorded(turn, moment)
    turn.ledger.through = max(turn.ledger.through, int(moment))
    return taken


def give_up_range(
    turn: Turn, after: int, until: int, taken: set[int], problem: Problem, cadence: Cadence | None = None
) -> int:
    """Give up the slots in (after, until] that are not `taken`, and say how many those were."""
    cadence, total = cadence or turn.plan.cadence, 0
    if cadence is None or until <= after:
        return 0
    boundary = min(max(int(target_of(turn).maybe_sent_until(turn)), after), until)
    for low, high in ((after, boundary), (boundary, until)):
        served = {slot for slot in taken if low < slot <= high and cadence.holds(slot)}
        if count := cadence.count(low, high) - len(served):
            newest = max(set(cadence.newest(low, high, len(served) + 1)) - served)
            give_up(turn, turn.slot_run(newest, count), problem)
            total += count
    return total


def write_off(turn: Turn, until: float, why: str) -> None:
    """Call the slots up to a moment unknown, because something that cannot be asked may have run them."""
    cadence, after = turn.plan.cadence, int(turn.ledger.through)
    if cadence and not turn.definition.halted and (count := cadence.count(after, max(int(until), after))):
        run = turn.slot_run(cadence.newest(after, int(until), 1)[0], count)
        call_unknown(turn, run, why)
        move_past(turn, run.scheduled_at)


def waiting_slots(view: View) -> list[Run]:
    launching = view.state.launching
    return [run for run in view.status.waiting if run.trigger is Trigger.SCHEDULE and run is not launching]


def accept_due(turn: Turn) -> None:
    """Each slot that has come becomes a waiting run, or is given up for a later one."""
    ledger = turn.ledger
    if turn.definition.halted or ledger.deferring:
        ledger.next = None
        if not ledger.deferring and (taken := adopt_unrecorded(turn, turn.now)):
            ledger.through = max(taken)
        return
    ledger.next = accept_up_to(turn, int(turn.now - turn.definition.offset))
    if ledger.next is not None:
        turn.wait_until(ledger.next + turn.definition.offset)


def accept_up_to(turn: Turn, horizon: int) -> int | None:
    """Returns the slot that comes next."""
    ledger, cadence, after = turn.ledger, turn.plan.cadence, int(turn.ledger.through)
    if cadence is None:
        return None
    taken = adopt_unrecorded(turn, horizon)
    upcoming = cadence.next_after(after)
    if upcoming is not None and upcoming <= horizon:
        accept_range(turn, cadence, after, horizon, taken)
    if taken:
        ledger.through = max(ledger.through, *taken)
    return upcoming if ledger.through == after else cadence.next_after(int(ledger.through))


def accept_range(turn: Turn, cadence: Cadence, after: int, until: int, taken: set[int]) -> None:
    """Accept as many of the slots in (after, until] as `catchUp` allows, and give the older ones up."""
    every = turn.plan.policy.catch_up is CatchUp.ALL
    if not (slots := cadence.newest(after, until, MAX_BACKLOG if every else 1)):
        return
    turn.ledger.through = max(turn.ledger.through, slots[-1])
    if slots[0] != cadence.next_after(after):
        give_up_range(turn, after, slots[0] - 1, taken, BACKLOG_FULL if every else SUPERSEDED, cadence)
    for slot in slots:
        if slot not in taken:
            accept(turn, turn.slot_run(slot), newest=slot == slots[-1])
    if not every:
        turn.state.retry_at = 0


def accept(turn: Turn, run: Run, newest: bool) -> None:
    state, plan = turn.state, turn.plan
    refused = state.refusals and plan.policy.catch_up is CatchUp.ALL
    if (not newest or refused or turn.due(run) < state.handover.at) and target_of(turn).catches_up:
        run.caught_up = True
    if plan.policy.catch_up is CatchUp.LATEST and plan.policy.concurrency_policy is ConcurrencyPolicy.WAIT:
        # The queue is for runs that wait their turn, not for ones that were refused.
        for earlier in filter(lifecycle.was_refused, waiting_slots(turn)):
            give_up(turn, earlier, SUPERSEDED)
    lifecycle.accept(state, run)
