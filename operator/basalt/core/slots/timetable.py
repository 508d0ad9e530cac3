"""The cadence as a source of slots."""

from collections.abc import Generator

from basalt.api.reasons import Outcome
from basalt.api.status.run import Trigger
from basalt.core.runs.unlaunched import reply_lost
from basalt.core.slots.cursor import Due, Expected, Finding, Findings, Lost, Passed
from basalt.core.turn import TurnView


def launched_on_an_old_view(view: TurnView) -> Findings | None:
    """A leader whose watch is behind can launch slots that a pause or an edit has already taken away."""
    slots = view.state.handover.unsaved_slots
    return _untold(view, slots) if slots and view.state.resuming and not view.target.leaves_a_trace else None


def _untold(view: TurnView, slots: frozenset[int]) -> Findings:
    status = view.status
    runs = (*status.active, *status.waiting, *status.recent_runs)
    known = max((run.scheduled_at for run in runs if run.trigger is Trigger.SCHEDULE), default=0)
    passed = view.now if view.definition.halted else view.ledger.through
    if lost := [slot for slot in slots if known < slot <= passed]:
        why = reply_lost("the leader had yet to see that the object had changed")
        yield Lost(view.slot_run(max(lost), len(lost)), why, Outcome.UNKNOWN)


def due(view: TurnView) -> Findings:
    if view.held:
        return
    if view.definition.halted:
        yield Passed(view.ledger.through, adopt_until=view.now)
        yield Expected(None)
    else:
        yield Expected((yield from up_to(view, int(view.now - view.definition.offset))))


def up_to(view: TurnView, horizon: int) -> Generator[Finding, None, int | None]:
    """The slots that are due up to a moment. Returns the one that comes next."""
    ledger, cadence, through = view.ledger, view.plan.cadence, int(view.ledger.through)
    if cadence is None:
        return None
    if view.rules.adopt:
        yield Passed(through, adopt_until=horizon)
    after, horizon = view.own_part(through, horizon)
    upcoming = cadence.next_after(after)
    if upcoming is not None and upcoming <= horizon:
        yield Due(cadence, after, horizon)
    return upcoming if ledger.through <= after else cadence.next_after(int(ledger.through))


def unknown_up_to(view: TurnView, until: float, why: str) -> Findings:
    """The slots up to a moment are unknown, because something that cannot be asked may have run them."""
    cadence, (after, until) = view.plan.cadence, view.own_part(int(view.ledger.through), int(until))
    if cadence and not view.definition.halted and (count := cadence.count(after, max(until, after))):
        run = view.slot_run(cadence.newest(after, until, 1)[0], count)
        yield Lost(run, reply_lost(why), Outcome.UNKNOWN)
        yield Passed(run.scheduled_at)
