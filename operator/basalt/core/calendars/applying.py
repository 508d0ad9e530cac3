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
from basalt.core.runs.admission import MAX_BACKLOG
from basalt.core.runs.launching import give_up
from basalt.core.slots import cursor
from basalt.core.state import Snapshot, State
from basalt.core.turn import Turn, View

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


def _as_remembered(cadence: Cadence, ledger: Ledger) -> Cadence:
    record = _RECORD.fullmatch(ledger.calendar or "")
    return with_calendar(cadence, _days_in(int(record[1]), record[2]) if record else None)


def _has_had_its_one_slot(cadence: Cadence, ledger: Ledger) -> bool:
    if cadence.fields.once is None or ledger.calendar is None:
        return False
    return _as_remembered(cadence, ledger).count(-1, int(ledger.through)) > 0


def apply(state: State, seen: Snapshot, now: float) -> None:
    """Give the snapshot's definition the slots that its Calendar leaves."""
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
        cadence = _as_remembered(plan.cadence, state.ledger)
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


def follow(turn: Turn) -> None:
    """An edit fires nothing from the past. A slot that has come and that both versions hold is kept."""
    ledger, state, new = turn.ledger, turn.state, turn.plan.cadence
    mended = state.fault and state.fault.reason is Reason.CALENDAR_UNUSABLE and not turn.plan.fault
    if mended:
        state.verify_at = turn.now
    if new is None or not isinstance(turn.seen.calendar, DaySet):
        return
    # With neither a record nor a next slot, nothing has been served yet.
    edited = not ledger.calendar.startswith(new.key) if ledger.calendar else ledger.next is not None
    for run in cursor.waiting_slots(turn) if edited or mended else ():
        unusable = run.reason is Reason.CALENDAR_UNUSABLE
        if (mended or unusable or turn.is_delayed(run)) and not new.holds(int(run.scheduled_at)):
            give_up(turn, run, _CHANGED)
    if edited and not turn.definition.halted and not ledger.deferring:
        _sort_out_the_past(turn, new)


def _sort_out_the_past(turn: Turn, new: Cadence) -> None:
    ledger, state = turn.ledger, turn.state
    after, expected = int(ledger.through), ledger.next
    taken = cursor.move_past(turn, turn.now)
    until, state.edited = int(ledger.through), True
    gained = new
    if expected is not None and expected <= until:
        old, since = _as_remembered(new, ledger), max(after, int(expected) - 1)
        kept, due = in_common(new, old), int(turn.now - turn.definition.offset)
        lost = _CHANGED_UNSEEN if state.resuming else _CHANGED
        cursor.give_up_range(turn, since, until, taken, lost, only_in(old, new))
        cursor.accept_range(turn, kept, since, due, taken)
        for slot in kept.newest(max(since, due), until, MAX_BACKLOG):  # Spread still delays these.
            if slot not in taken:
                cursor.accept(turn, turn.slot_run(slot), newest=True)
        gained = only_in(new, old)

    # A slot that only the new version holds is not fired, but it is counted if someone may be waiting for it.
    unseen_since = max(after, int(state.handover.last_seen)) if state.resuming else until
    if cursor.give_up_range(turn, unseen_since, until, taken, _CHANGED_UNSEEN, gained):
        return
    # New holiday data comes with a new leader, and may move the slot to before the last one stopped.
    if new.fields.follows_open_days and expected and expected > until and not new.holds(int(expected)):
        moved = gained.newest(after, until, 1)
        cursor.give_up_range(turn, max(moved, default=until + 1) - 1, until, taken, _MOVED_BACK, gained)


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


def leaves_no_slot(view: View) -> bool:
    """For an object with no slot left: whether it would have one but for its Calendar."""
    cadence = view.plan.cadence
    if cadence is None or cadence.fields.calendar is None:
        return False
    return with_calendar(cadence, None).next_after(int(view.now)) is not None
