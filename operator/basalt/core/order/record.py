"""What an upstream keeps in status for its followers: how each of its latest slots ended.

`recentRuns` would not do, as a backfill or a frequent cadence soon pushes a slot out of it. An entry stands
for every slot from its own up to the next entry. One with no outcome stands for slots that were not served.
"""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, pairwise

from basalt.api.group import MAX_LISTED
from basalt.api.reasons import Outcome
from basalt.api.status.ledger import Served, SlotRecord
from basalt.api.status.run import Run, Trigger
from basalt.api.status.summary import Status
from basalt.core.order.graph import Node
from basalt.core.turn import Turn, View

MAX_ENTRIES = 32


def index_after(record: SlotRecord, moment: float) -> int:
    return bisect_right(record.slots, moment, key=lambda entry: entry.at)


def entry_at(record: SlotRecord, moment: float) -> Served | None:
    index = index_after(record, moment)
    return record.slots[index - 1] if index else None


def open_slots(status: Status) -> Iterator[float]:
    """The slots that have been accepted, and have no outcome yet."""
    return (run.scheduled_at for run in (*status.active, *status.waiting) if run.trigger is Trigger.SCHEDULE)


def _put(record: SlotRecord, entry: Served) -> None:
    index = index_after(record, entry.at)
    replaces = index > 0 and record.slots[index - 1].at == entry.at
    record.slots[index - replaces : index] = [entry]


def _slot_after(view: View, moment: float) -> int | None:
    return view.plan.cadence.next_after(int(moment)) if view.plan.cadence else None


def _has_come(view: View, slot: float) -> bool:
    """A slot that the cursor has passed has come, even if the clock has been set back since."""
    return slot <= max(view.now, view.ledger.through)


def _last_in_doubt(view: View) -> float:
    """The latest slot that is unconfirmed, or 0 if none is."""
    return view.ledger.unconfirmed.scheduled_at if view.ledger.unconfirmed else 0


def _note_earlier_slots(view: View, record: SlotRecord, run: Run) -> None:
    """The run stands for `count` slots. Slots that were launched, and are known, may lie among them."""
    cadence, later, left = view.plan.cadence, int(run.scheduled_at), (run.count or 1) - 1
    known = (view.definition.created, *open_slots(view.status), *(entry.at for entry in record.slots))
    for slot in sorted({int(slot) for slot in known if slot < later}, reverse=True):
        if cadence is None or left <= 0:
            break
        if (first := cadence.next_after(slot)) and first < later:
            _put(record, Served(first, run.outcome))
            left -= cadence.count(slot, later - 1, limit=left)
        later = slot


def _note_slot(view: View, record: SlotRecord, run: Run) -> None:
    at = run.scheduled_at
    if run.count:
        _note_earlier_slots(view, record, run)
    _put(record, Served(at, run.outcome))


def _note_repeat(view: View, record: SlotRecord, at: float) -> None:
    """A retry or a backfill has succeeded. That mends its own slot, and no other."""
    earlier = entry_at(record, at)
    if earlier and earlier.outcome is Outcome.SUCCEEDED:
        return
    following = _slot_after(view, at)
    if following and _has_come(view, following) and entry_at(record, following) is earlier:
        _put(record, replace(earlier, at=following) if earlier else Served(following))
    _put(record, Served(at, Outcome.SUCCEEDED))


def _unserved_after(view: View, record: SlotRecord, run: Run) -> Served | None:
    """A run may turn up late, among slots that were entered as not served. It stands for no later one."""
    entry, ledger = entry_at(record, run.scheduled_at), view.ledger
    if run.trigger is not Trigger.SCHEDULE or entry is None or entry.outcome:
        return None
    following, going = _slot_after(view, run.scheduled_at), set(open_slots(view.status))
    while following is not None and following in going:
        following = _slot_after(view, following)
    if following is None or not max(_last_in_doubt(view), ledger.since or 0) < following <= ledger.through:
        return None
    return replace(entry, at=following) if entry_at(record, following) is entry else None


def _note_foreign(record: SlotRecord, slot: float) -> None:
    """A forced retry or backfill may have served the slot here all the same."""
    if (entry := entry_at(record, slot)) is None or entry.at != slot or entry.outcome is None:
        _put(record, Served(slot, foreign=True))


def _repeats_a_slot(view: View, record: SlotRecord, run: Run) -> bool:
    """A retry of a manual run is a manual run too."""
    at, cadence = run.scheduled_at, view.plan.cadence
    is_slot = any(entry.at == at for entry in record.slots) or (
        cadence is not None and cadence.holds(int(at))
    )
    return run.requested_at is not None and is_slot


def _note(view: View, record: SlotRecord, run: Run) -> None:
    if run.trigger is Trigger.SCHEDULE:
        _note_slot(view, record, run)
    elif run.outcome is not Outcome.SUCCEEDED or run.is_trial:
        return
    elif run.trigger is Trigger.MANUAL and not _repeats_a_slot(view, record, run):
        record.manual_success = max(record.manual_success or 0, run.scheduled_at)
    else:
        _note_repeat(view, record, run.scheduled_at)


def _note_ended(turn: Turn, record: SlotRecord) -> None:
    unserved = [(run, _unserved_after(turn, record, run)) for run in turn.ended]
    for run in sorted(turn.ended, key=lambda run: bool(run.count)):  # A range fills the gaps that are left.
        _note(turn, record, run)
    for run, rest in unserved:
        if rest and index_after(record, rest.at) == index_after(record, run.scheduled_at):
            _put(record, rest)


def _begin(view: View) -> SlotRecord:
    """The Schedule has got its first follower."""
    record, status = SlotRecord(), view.status
    if (last := status.last_schedule_time) and last not in open_slots(status):
        failed = (view.ledger.failed_slot or 0) >= last
        record.slots.append(Served(last, Outcome.FAILED if failed else Outcome.SUCCEEDED))
    for run in reversed(status.recent_runs):
        _note(view, record, run)
    # A pause may have dropped the slots since. If the newest is no slot now, an edit explains the gap.
    newest, cadence = int(_served_through(view, record, since=0)), view.plan.cadence
    first = cadence.next_after(newest) if cadence and record.slots and cadence.holds(newest) else None
    if first and first <= view.ledger.through:
        record.slots.append(Served(first))
    return record


def _served_through(view: View, record: SlotRecord, since: float) -> float:
    """`ledger.through` also passes the slots that a CronJob has run, of which the record knows nothing."""
    known = (since, _last_in_doubt(view), *open_slots(view.status), *(each.at for each in record.slots[-1:]))
    return min(max(known), view.ledger.through)


def _note_unserved(view: View, node: Node, record: SlotRecord) -> None:
    """A suspended Schedule has no turn at its slots, so the first of them is entered ahead of time."""
    slots = record.slots
    if slots and slots[-1].outcome is None and not _has_come(view, slots[-1].at):
        slots.pop()
    is_stopped = view.definition.halted or view.ledger.deferring
    if is_stopped or view.ledger.duty:
        is_known = view.plan.cadence and (not view.plan.follows_only or node.upstream_cadences)
        served = _served_through(view, record, view.ledger.since or 0)
        first = _slot_after(view, served) if is_known else view.ledger.through + 1
        foreign = first is not None and not view.is_on_duty(first)
        # An earlier pause's entry covers this pause too, unless a slot between the two has yet to end.
        newest = max(open_slots(view.status), default=0)
        is_entered = bool(slots) and slots[-1].outcome is None and slots[-1].at >= newest
        if first and (is_stopped or foreign) and not (is_entered or (slots and slots[-1].at >= first)):
            slots.append(Served(first, foreign=foreign or None))


def _trim(status: Status, record: SlotRecord) -> None:
    """An entry that repeats the outcome of the one before it says the least, so it goes first."""
    slots = record.slots
    while len(slots) > MAX_ENTRIES:
        going = list(open_slots(status))
        repeats = (
            index
            for index, (earlier, entry) in enumerate(pairwise(slots[: MAX_ENTRIES // 2]), start=1)
            if earlier.outcome is entry.outcome and not any(earlier.at < slot < entry.at for slot in going)
        )
        del slots[next(repeats, 0)]


def _had_cadence_since(view: View, node: Node) -> int:
    """A paused Schedule that gets its first follower has slots behind it that it did not serve."""
    ledger = view.ledger
    is_unedited = ledger.cadence is None and not node.upstreams and ledger.when == view.definition.when
    return int(min(view.now, ledger.through) if is_unedited and view.definition.halted else view.now)


def note_cadence(turn: Turn) -> None:
    """Keep since when the object has had its cadence, if it follows another or is followed."""
    ledger, cadence = turn.ledger, turn.plan.cadence
    if turn.seen.node is None:
        ledger.cadence = ledger.since = None
    elif cadence and cadence.key != ledger.cadence and (ledger.cadence or cadence.end):
        ledger.cadence, ledger.since = cadence.key, _had_cadence_since(turn, turn.seen.node)


def keep(turn: Turn) -> None:
    """Enter the runs that have ended in this turn. A Schedule that nothing follows keeps no record."""
    ledger, node = turn.ledger, turn.seen.node
    if node is None or not node.followers:
        ledger.record = turn.status.holds_up = None
        return
    if ledger.record is None:
        ledger.record = _begin(turn)
    for slot in turn.foreign:
        _note_foreign(ledger.record, slot)
    _note_ended(turn, ledger.record)
    if not turn.state.resuming:
        _note_unserved(turn, node, ledger.record)
    _trim(turn.status, ledger.record)
    turn.status.holds_up = sorted(each.name for each in islice(node.holds_up, MAX_LISTED)) or None
