"""Applying a Calendar to a cadence, and what an edit of the Calendar does to slots.

A Calendar is applied at the start of each turn, so an edit only has to wake its users. `ledger.calendar`
keeps the key of the resulting cadence, and the open days around the next slot. From those a leader knows
which slots the earlier version held, even if it never saw that version.
"""

import re
from dataclasses import replace
from functools import lru_cache

from basalt.api.reasons import Problem, Reason
from basalt.api.status.ledger import Ledger
from basalt.cadence import Cadence, day_sets, with_calendar
from basalt.cadence.day_sets import DaySet
from basalt.cadence.versions import in_common, only_in
from basalt.cadence.zones import DAY
from basalt.core.calendars import moved_slots
from basalt.core.definition import MAX_BACKLOG
from basalt.core.runs import obstacles
from basalt.core.runs.obstacles import Obstacles
from basalt.core.slots.cursor import Due, Findings, Kept, Lost, lost_between
from basalt.core.slots.edits import Edited
from basalt.core.state import Snapshot, State
from basalt.core.status.readiness import Readiness
from basalt.core.turn import Turn, TurnView, View

REMEMBERED_DAYS = 256
DAYS_BEFORE = 64
"""How many of those lie before the next slot. A business day or a moved slot depends on earlier days."""

GRACE = 3
"""How long a new object waits for its Calendar before it is stalled. The two are often applied together."""

_RECORD = re.compile(r"[0-9a-f]+:([0-9]{1,5}):([0-9a-f]{1,64})")
_CHANGED = Problem(Reason.DEFINITION_CHANGED, "the Calendar changed between the slot and its launch")
_CHANGED_UNSEEN = Problem(
    Reason.DEFINITION_CHANGED, "the Calendar changed while no operator was watching, before or after the slot"
)
_MOVED_BACK = Problem(Reason.DEFINITION_CHANGED, "an edit of the Calendar moved the slot into the past")


@lru_cache(maxsize=256)
def _days_in(first: int, hex_bits: str) -> DaySet:
    """A day that is not remembered counts as open, so that no slot goes uncounted."""
    unknown = ~day_sets.of_ranges([(first, first + REMEMBERED_DAYS - 1)])
    return DaySet((int(hex_bits, 16) << first | unknown) & day_sets.ALL)


def as_remembered(cadence: Cadence, ledger: Ledger) -> Cadence:
    record = _RECORD.fullmatch(ledger.calendar or "")
    return with_calendar(cadence, _days_in(int(record[1]), record[2]) if record else None)


def _has_had_its_one_slot(cadence: Cadence, ledger: Ledger) -> bool:
    if cadence.fields.once is None or ledger.calendar is None:
        return False
    return as_remembered(cadence, ledger).count(-1, int(ledger.through)) > 0


def is_used(state: State, seen: Snapshot) -> bool:
    return bool(seen.definition.calendar or state.ledger.calendar or state.ledger.stood_for)


def apply(state: State, seen: Snapshot, now: float) -> None:
    """Give the snapshot's definition the slots that its Calendar leaves."""
    if seen.definition.calendar is None:
        return
    if isinstance(seen.calendar, Problem) and state.new and now < seen.definition.created + GRACE:
        seen.calendar = None
    definition, plan, calendar = seen.definition, seen.definition.plan, seen.calendar
    if plan.cadence is None:
        return
    # An edit must not move `once` to a later day after it has run.
    over = state.ledger.when == definition.when and _has_had_its_one_slot(plan.cadence, state.ledger)
    if isinstance(calendar, DaySet) and not over:
        cadence = with_calendar(plan.cadence, calendar)
    else:
        cadence = as_remembered(plan.cadence, state.ledger)
    cadence = moved_slots.without_repeats(cadence, state.ledger)
    if isinstance(calendar, Problem) and (state.status.waiting or not over):
        fault = plan.fault or calendar
        plan = replace(plan, action=None, withheld=plan.action, target=None, find=None, fault=fault)
    seen.definition = replace(definition, plan=replace(plan, cadence=cadence))


def is_awaited(turn: Turn) -> bool:
    """Whether the slots are unknown for a moment, because the Calendar is on its way."""
    if turn.definition.calendar is None or turn.seen.calendar is not None:
        return False
    turn.wait_until(turn.definition.created + GRACE)
    return True


def _is_mended(view: View) -> bool:
    fault = view.memory[Obstacles].fault
    return fault is not None and fault.reason is Reason.CALENDAR_UNUSABLE and not view.plan.fault


def recheck(turn: Turn) -> None:
    if _is_mended(turn):
        obstacles.recheck_at(turn.state, turn.now)


def slots(view: TurnView) -> Findings:
    """An edit fires nothing from the past. A slot that has come and that both versions hold is kept."""
    ledger, new, mended = view.ledger, view.plan.cadence, _is_mended(view)
    if new is None or not isinstance(view.seen.calendar, DaySet):
        return
    # With neither a record nor a next slot, nothing has been served yet.
    edited = not ledger.calendar.startswith(new.key) if ledger.calendar else ledger.next is not None
    for run in view.waiting_slots() if edited or mended else ():
        unusable = run.reason is Reason.CALENDAR_UNUSABLE
        if (mended or unusable or view.is_delayed(run)) and not new.holds(int(run.scheduled_at)):
            yield Lost(run, _CHANGED)
    if edited and not view.definition.halted and not ledger.deferring:
        yield from _of_an_edit(view, new)


def _of_an_edit(view: TurnView, new: Cadence) -> Findings:
    ledger, state = view.ledger, view.state
    after, expected = int(ledger.through), ledger.next
    yield Edited()
    until, gained = int(ledger.through), new
    if expected is not None and expected <= until:
        old, since = as_remembered(new, ledger), max(after, int(expected) - 1)
        kept, due, gained = in_common(new, old), int(view.now - view.definition.offset), only_in(new, old)
        problem = _CHANGED_UNSEEN if state.resuming else _CHANGED
        yield from lost_between(view, only_in(old, new), since, until, problem)
        yield Due(kept, since, due)
        delayed_by_spread = kept.newest(max(since, due), until, MAX_BACKLOG)
        yield from (Kept(slot) for slot in delayed_by_spread if slot not in view.taken)

    # A slot that only the new version holds is not fired, but it is counted if someone may be waiting for it.
    unseen_since = max(after, int(state.handover.last_seen)) if state.resuming else until
    if unseen := lost_between(view, gained, unseen_since, until, _CHANGED_UNSEEN):
        yield from unseen
    # New holiday data comes with a new leader, and may move the slot to before the last one stopped.
    elif new.fields.follows_open_days and expected and expected > until and not new.holds(int(expected)):
        for moved in gained.newest(after, until, 1):
            yield from lost_between(view, gained, moved - 1, until, _MOVED_BACK)


def remember(turn: Turn) -> None:
    """Call this once `ledger.next` is up to date."""
    ledger, cadence = turn.ledger, turn.plan.cadence
    if cadence is None:
        return
    if cadence.fields.calendar is None:
        ledger.calendar = ledger.stood_for = None
    elif isinstance(turn.seen.calendar, DaySet) and (open_ := cadence.fields.open_days):
        moved_slots.remember(turn, cadence)
        around = ledger.next or (cadence.start if cadence.fields.once else 0) or ledger.through
        first = min(max(int(around) // DAY - DAYS_BEFORE, 0), day_sets.LENGTH)
        # An edit that changes none of this object's slots is not worth a write.
        if not (ledger.calendar or "").startswith(f"{cadence.key}:{first}:"):
            ledger.calendar = f"{cadence.key}:{first}:{open_.among(first, REMEMBERED_DAYS):x}"


def leaves_no_slot(view: View) -> Readiness | None:
    """Says so if the object would have a slot left but for its Calendar."""
    cadence = view.plan.cadence
    if view.ledger.next is not None or cadence is None or cadence.fields.calendar is None:
        return None
    if with_calendar(cadence, None).next_after(int(view.now)) is None:
        return None
    return "NoMoreSlots", "the Calendar closes every day that would have a slot"
