"""The rows as a source of slots. A slot is an instant at which a survey has found rows to be due.

The cursor never passes a moment that no survey has covered, so an unreadable source loses nothing. If no row
has a zone or a cron of its own, the slots are those of the cadence, and `slots.timetable` serves them.
"""

from bisect import bisect_right
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby

from basalt.api.instant import stamp
from basalt.api.policy import CatchUp, RunPolicy
from basalt.api.reasons import Problem, Reason
from basalt.core.row_requests import Surveyed
from basalt.core.rows import surveys
from basalt.core.rows.memory import RowMemory, has_own_times
from basalt.core.runs.admission import SUPERSEDED
from basalt.core.slots import timetable
from basalt.core.slots.cursor import Expected, Findings, Held, Kept, Lost, Passed
from basalt.core.slots.edits import Edits
from basalt.core.state import Snapshot, State, Urgency
from basalt.core.turn import Turn, TurnView, View

MAX_WAITING = 200
"""The slots of a longer backlog stay behind the cursor until there is room."""
ON_TIME = 10
SAVE_EVERY = 30
"""A new leader takes the rows of today to have been there since the cursor that status has."""


@lru_cache(maxsize=256)
def _keeping_every_slot(policy: RunPolicy) -> RunPolicy:
    return policy.model_copy(update={"catch_up": CatchUp.ALL})


def apply(state: State, seen: Snapshot, now: float) -> None:
    """A later instant may be for other rows, so it supersedes no run. Runs apply `catchUp` to each row."""
    if has_own_times(View(state, seen, now)):
        plan = seen.definition.plan
        seen.definition = replace(
            seen.definition, plan=replace(plan, policy=_keeping_every_slot(plan.policy))
        )


def _is_edited(view: View) -> bool:
    hidden = view.state.resuming and view.definition.generation > view.ledger.generation + 1
    return hidden or view.ledger.when != view.definition.when


def _is_first_look(view: View) -> bool:
    surveying = view.memory[RowMemory].slots
    return view.plan.rows is not None and surveying.answered is None and surveying.problem is None


def is_awaited(turn: Turn) -> bool:
    """A new leader may find that a Calendar has changed, and must then know which slots it has inherited."""
    if not (turn.state.resuming and turn.definition.calendar) or turn.definition.halted or _is_edited(turn):
        return False
    surveys.keep_current(turn)
    return _is_first_look(turn)


@dataclass(slots=True)
class _Behind:
    cursor: float | None

    def apply(self, turn: Turn) -> None:
        turn.memory[RowMemory].behind = self.cursor


def _up_to_now(view: TurnView, surveyed: Surveyed) -> Findings:
    after, horizon = view.own_part(int(view.ledger.through), min(int(view.now), surveyed.until))
    if horizon <= after:
        return
    come = surveyed.due[bisect_right(surveyed.due, after) : bisect_right(surveyed.due, horizon)]
    for is_overtaken, group in groupby(come, key=surveyed.overtaken.__contains__):
        slots = list(group)
        if is_overtaken:
            yield Lost(view.slot_run(slots[-1], len(slots)), SUPERSEDED)
        for slot in () if is_overtaken else slots:
            if len(view.status.waiting) >= MAX_WAITING:
                yield Passed(slot - 1)
                return
            yield Passed(slot)
            yield Kept(slot, on_time=view.now < slot + ON_TIME)
    yield Passed(horizon)


def _sees_a_new_calendar(view: View) -> bool:
    cadence, known = view.plan.cadence, view.ledger.calendar
    return bool(cadence and known and not known.startswith(cadence.key))


def due(view: TurnView) -> Findings:
    """This comes before the rules of edits, which would pass the slots that have come."""
    memory, is_edited = view.memory[RowMemory], _is_edited(view)
    # Status is no guide to an edit: it already shows a pause or a resumption whose turn had to wait.
    if is_edited:
        was_serving = view.memory[Edits].cadence is not None
    else:
        was_serving = not (view.status.suspended or view.definition.halted)
    if not (was_serving and has_own_times(view)):
        if memory.behind is not None:
            yield _Behind(None)
        return
    if view.status.rows is None and not (view.state.new or is_edited):
        # An edit has added forEach. No row has had a slot before now.
        yield from timetable.up_to(view, int(view.now))
        yield Passed(view.now)
    answered = memory.slots.answered
    if answered and (is_edited or _sees_a_new_calendar(view) or surveys.current(view, memory.slots)):
        yield from _up_to_now(view, answered[1])
    after, until = view.own_part(int(view.ledger.through), int(view.now))
    is_behind = view.status.rows is not None and after < min(until, view.now - ON_TIME)
    yield _Behind(view.ledger.through if is_behind else None)
    if is_behind and is_edited:
        yield Expected(None)  # `after_edits` counts what is behind.


def after_edits(view: TurnView) -> Findings:
    """Count what an edit has passed unseen, and keep the cadence's own slots from being served."""
    memory, through = view.memory[RowMemory], int(view.ledger.through)
    if memory.behind is not None and through > memory.behind:
        why = f"the definition changed before the rows due after {stamp(memory.behind)} could be served"
        last = view.own_part(int(memory.behind), through)[1]
        yield Lost(view.slot_run(last), Problem(Reason.DEFINITION_CHANGED, why))
        yield _Behind(None)
    if view.definition.halted or not (has_own_times(view) or (_is_first_look(view) and not view.plan.after)):
        return
    expected, through = view.ledger.next or view.status.next_run_time, view.own_part(through, through)[0]
    yield Held()
    if surveyed := surveys.current(view, memory.slots):
        index = bisect_right(surveyed.due, through)
        expected = surveyed.due[index] if index < len(surveyed.due) else surveyed.next
    elif not expected or expected <= through:
        expected = view.plan.cadence.next_after(through) if view.plan.cadence else None
    yield Expected(int(expected) if expected and expected > through else None)


def keep_the_cursor_close(view: TurnView) -> Findings:
    """So that the first row to get a cron of its own is given no slot from before that."""
    if view.held or view.plan.follows_only or view.definition.halted:
        return
    if surveyed := surveys.current(view, view.memory[RowMemory].slots):
        after, until = view.own_part(int(view.ledger.through), min(int(view.now), surveyed.until))
        if after < until:
            yield Passed(until)


def save_the_cursor(turn: Turn) -> None:
    if turn.plan.rows and turn.ledger.through >= turn.state.saved.through + SAVE_EVERY:
        turn.save(Urgency.ROUTINE)
