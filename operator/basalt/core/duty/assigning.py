"""Keeping `ledger.duty` in step with the operator's flags. Every other rule reads only the ledger.

The cursor accepts and counts only the slots that the assignment holds. Off duty it stays where it is, unless
an edit or a pause moves it. So a `from` in the past finds the slots since then waiting, as after an outage.

A change that adds slots or renames them is recorded first, and acted on afterwards. So a new leader that
finds a standby's status knows that nothing was launched, and every leader gives a slot the same id.
"""

import math
from dataclasses import dataclass, replace

from basalt.api.duty import Assignment
from basalt.api.instant import stamp
from basalt.api.names import Kind
from basalt.api.reasons import Outcome, Problem, Reason
from basalt.api.status.run import Run
from basalt.core.identity import fleet_prefix
from basalt.core.rows import surveys
from basalt.core.rows.memory import has_own_times
from basalt.core.runs.unlaunched import reply_lost
from basalt.core.slots.cursor import Expected, Findings, Foreign, Lost, Passed, lost_between
from basalt.core.state import MAX_SKEW, Memory, Snapshot, State, Urgency
from basalt.core.targets.queue import marked
from basalt.core.turn import Turn, TurnView, View
from basalt.core.verdicts import START, Verdict, Wait

_ALWAYS = Assignment(start=0, since=0)
"""That of an object outside a fleet."""
_UNSERVED = Problem(Reason.DEFINITION_CHANGED, "the cluster's duty changed before an operator had served it")
_EDITED = Problem(
    Reason.DEFINITION_CHANGED,
    "the object was edited or resumed in this cluster after the slot, and before the cluster took over",
)


@dataclass(slots=True)
class Unrecorded(Memory):
    recorded: Assignment | None = None
    """The assignment that status holds, until it holds the present one."""


def is_used(state: State, seen: Snapshot) -> bool:
    return bool(state.ledger.duty or (seen.duty and not seen.definition.every_cluster))


def _wanted(view: View) -> Assignment:
    """What the flags say, for an object that has no past."""
    duty, owner = view.seen.duty, view.definition.owner
    if duty is None or view.definition.every_cluster:
        return _ALWAYS
    prefix = fleet_prefix(duty.fleet, owner) if owner.kind is Kind.SCHEDULE else None
    return Assignment(duty.fleet, duty.start, duty.start, duty.until, prefix=prefix)


def _is_current(view: View, known: Assignment) -> bool:
    duty = None if view.definition.every_cluster else view.seen.duty
    asked = (duty.fleet, duty.start, duty.until) if duty else (None, 0, None)
    return asked == (known.fleet, known.start, known.until)


def begin(turn: Turn) -> None:
    """An object that has been served before joins its fleet as one that was always on duty."""
    if turn.ledger.duty is None:
        turn.ledger.duty = _wanted(turn) if turn.state.new else _ALWAYS


def _since(old: Assignment, wanted: Assignment, now: float) -> float | None:
    """Only a new `from` reaches into the past."""
    start, old_end = wanted.start, old.until or math.inf
    if start is None or (start != old.start and start > (old.begun or 0)):
        return start
    is_unbroken = now < old_end or (wanted.until or math.inf) <= old_end
    return old.since if old.holds(now) or (start == old.start and is_unbroken) else now


def _has_begun(known: Assignment) -> bool:
    return known.start is not None and (known.begun or 0) >= known.start


def _has_launched_nothing(old: Assignment, now: float) -> bool:
    """Whether no leader can have launched a slot since status last showed the standby."""
    return bool(old.standing_by) and (_has_begun(old) or (old.since or math.inf) > now + MAX_SKEW)


def _changed(view: View, old: Assignment) -> Assignment:
    wanted, now = _wanted(view), view.now
    ended = old.until - 1 if old.until and _has_begun(old) else 0
    new = replace(
        old,
        fleet=wanted.fleet,
        start=wanted.start,
        since=_since(old, wanted, now),
        until=wanted.until,
        left=max(old.left or 0, ended if old.standing_by else view.ledger.through) or None,
    )
    if wanted.prefix == old.prefix:
        return new
    # The last leader may have launched slots that status lacks. They keep their ids, so none is repeated.
    renamed_at = view.ledger.through if view.target.records_first else int(now) + MAX_SKEW
    return replace(new, prefix=wanted.prefix, former_prefix=old.prefix_of(now), renamed_at=renamed_at)


def _adds_slots(old: Assignment, new: Assignment) -> bool:
    if new.since is None or old.since is None:
        return new.since is not None
    return new.since < old.since or (new.until or math.inf) > (old.until or math.inf)


@dataclass(slots=True)
class _Assigned:
    new: Assignment

    def apply(self, turn: Turn) -> None:
        old, new, memory = turn.ledger.duty, self.new, turn.memory[Unrecorded]
        assert old is not None
        if turn.is_saved(old.sequence):
            memory.recorded = old
            if _has_launched_nothing(old, turn.now):
                turn.state.rule_out_unrecorded_launches()
        if _adds_slots(old, new) or new.prefix != old.prefix:
            new = replace(new, sequence=turn.next_sequence())
        if _adds_slots(old, new) and turn.plan.rows:
            surveys.begin_again(turn)
        turn.ledger.duty = new
        turn.save(Urgency.ROUTINE)


def _lost(view: TurnView, after: int, until: int, problem: Problem) -> list[Lost]:
    """Rows that have times of their own are not read again, so one entry stands for all their slots."""
    if not has_own_times(view):
        return lost_between(view, view.plan.cadence, after, until, problem)
    after, until = view.own_part(after, until)
    message = f"{problem.message}; that goes for any row that was due after {stamp(after)}"
    return [Lost(view.slot_run(until), Problem(problem.reason, message))] if after < until else []


def _left_unserved(view: TurnView, old: Assignment, new: Assignment) -> Findings:
    """The slots before the old `until` that no operator came to. The new flags forbid their launch."""
    if old.until is None or old.until > view.now or new.since == old.since:
        return
    after, until = old.part_of(int(view.ledger.through), math.ceil(new.since or view.now) - 1)
    if after < until and not (view.definition.halted or view.ledger.deferring):
        yield Passed(until)
        yield from _lost(view, after, until, _UNSERVED)


class _Uncounted:
    """Otherwise the messages that status lacks would be put down to the slots just before the next launch."""

    def apply(self, turn: Turn) -> None:
        if not turn.ledger.unconfirmed:
            marked.forget_count(turn)


def _left_at_an_unknown_time(view: TurnView, old: Assignment, new: Assignment) -> Findings:
    """A later `from` has come, and status never held the `until` before it. One slot stands for the rest."""
    if old.until or not (old.fleet and old.since and new.since) or new.since <= old.since:
        return
    after, until = old.part_of(int(view.ledger.through), int(min(math.ceil(new.since) - 1, view.now)))
    first = view.plan.cadence.next_after(after) if view.plan.cadence else None
    if first and first <= until and not (view.definition.halted or view.ledger.deferring):
        why = f"status lacks the end of the cluster's last duty, so no more are counted up to {stamp(until)}"
        yield Passed(first)
        yield Lost(view.slot_run(first), reply_lost(why), Outcome.UNKNOWN)
        yield _Uncounted()


def _of_a_change(view: TurnView, old: Assignment) -> Findings:
    new, ledger, cadence = _changed(view, old), view.ledger, view.plan.cadence
    yield from _left_unserved(view, old, new)
    yield from _left_at_an_unknown_time(view, old, new)
    yield _Assigned(new)
    yield from (Foreign(run) for run in view.waiting_slots() if run.scheduled_at >= (new.until or math.inf))
    if cadence is None or view.definition.halted or ledger.deferring or not _adds_slots(old, new):
        return
    if not old.holds(view.now):
        settled = int(max(new.left or 0, view.definition.created))
        yield from _lost(view, settled, int(ledger.through), _EDITED)
    # The rules of edits go by this slot, as they do after any outage.
    yield Expected(cadence.next_after(new.part_of(int(ledger.through), int(view.now))[0]))


def _up_to_its_own(view: TurnView, known: Assignment) -> Findings:
    """Once duty has begun, the cursor passes the slots that were another cluster's."""
    through, cadence = int(view.ledger.through), view.plan.cadence
    last = known.part_of(through, through)[0]
    if last == through or last >= view.now:
        return
    yield Passed(last)
    if view.ledger.record and cadence and (first := cadence.next_after(through)) and first <= last:
        yield Foreign(view.slot_run(first))


def slots(view: TurnView) -> Findings:
    """This is the first source, so that every other one sees the assignment that is in force."""
    assert view.ledger.duty is not None
    if not _is_current(view, view.ledger.duty):
        yield from _of_a_change(view, view.ledger.duty)
    yield from _up_to_its_own(view, view.ledger.duty)


def is_recorded(run: Run, view: View) -> Verdict:
    """A check of the admission chain. A slot that the change has left as it was does not wait for it."""
    known, slot = view.ledger.duty, run.scheduled_at
    if known is None or not run.is_first_of_a_slot or view.is_saved(known.sequence):
        return START
    recorded = view.memory[Unrecorded].recorded
    is_as_before = recorded and recorded.holds(slot) and recorded.prefix_of(slot) == known.prefix_of(slot)
    return START if is_as_before else Wait(brief=True)


def remember(turn: Turn) -> None:
    """Note that a `from` has come, and drop the assignment of an object that has left its fleet."""
    known = turn.ledger.duty
    assert known is not None
    if known.start and known.start <= turn.now and not _has_begun(known):
        turn.ledger.duty = replace(known, begun=known.start)
    elif known.fleet is None and turn.state.saved.through >= max(known.renamed_at or 0, known.since or 0):
        turn.ledger.duty = None
        turn.save(Urgency.ROUTINE)
