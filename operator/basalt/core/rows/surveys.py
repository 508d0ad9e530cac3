"""Keeping up to date when the rows are due, and telling of a source that is unreadable or has bad rows."""

import math
from dataclasses import replace

from basalt.api.reasons import NEEDS_A_PERSON, Problem, Reason
from basalt.api.status.rows import RowsStatus
from basalt.api.status.run import Run, Trigger
from basalt.core.row_requests import CatchingUp, Checked, Survey, Surveyed
from basalt.core.rows.memory import Backoff, RowMemory, Surveying, has_own_times
from basalt.core.runs import lateness, obstacles
from basalt.core.state import Urgency
from basalt.core.status.recent_problems import note_problem
from basalt.core.turn import Turn, View

REACH = 55
"""A survey serves for this many seconds from its start, so an edit has effect within a minute."""
AHEAD = 10
"""The next begins this long before that, or earlier if the source is slow."""
REMIND = 24 * 3600


def status_of(turn: Turn) -> RowsStatus:
    turn.status.rows = turn.status.rows or RowsStatus()
    return turn.status.rows


def current(view: View, surveying: Surveying) -> Surveyed | None:
    """The latest answer, unless the source or the cadence has been edited since."""
    if surveying.answered is None or view.plan.rows is None or view.plan.cadence is None:
        return None
    order, surveyed = surveying.answered
    is_same = order.cadence.key == view.plan.cadence.key and order.source == view.plan.rows.source
    return surveyed if is_same else None


def ask(turn: Turn, surveying: Surveying, after: int, until: int, most: int) -> None:
    rows, cadence = turn.plan.rows, turn.plan.cadence
    if rows is None or cadence is None or surveying.asked or turn.wait_until(surveying.backoff.until):
        return
    catching_up = CatchingUp(int(turn.now - (rows.spread or 0)), rows.keep)
    checked = surveying.answered[1].checked if surveying.answered else Checked()
    surveying.asked = Survey(rows.source, cadence, after, max(until, after), most, catching_up, checked)
    surveying.asked_at = turn.now
    turn.effects.append(surveying.asked)


def keep_current(turn: Turn) -> None:
    memory, through = turn.memory[RowMemory], int(turn.ledger.through)
    if turn.plan.rows is None:
        if turn.status.rows and not turn.plan.fault:
            turn.status.rows = turn.ledger.unfinished = None
        return
    rows, surveying = status_of(turn), memory.slots
    if turn.definition.halted:
        rows.unreadable = rows.overdue = None
        return
    if surveyed := current(turn, surveying):
        is_cut_short = surveyed.until < surveying.answered[0].until if surveying.answered else False
        renew_at = surveyed.until - AHEAD - min(surveying.took, REACH / 2)
        if through < surveyed.until if is_cut_short else turn.wait_until(renew_at):
            return
    after = (
        through if has_own_times(turn) or not (surveyed or turn.plan.after) else max(through, int(turn.now))
    )
    first, last = turn.own_part(through, int(turn.now))
    if last <= first and not turn.is_on_duty(turn.now):
        after = max(through, int(turn.now))  # A standby's cursor stays behind.
    ask(turn, surveying, after, int(turn.now) + REACH, 1000)


def begin_again(turn: Turn) -> None:
    """The cluster has gained slots that a standby's survey has left out."""
    turn.memory[RowMemory].slots = Surveying()


def receive(turn: Turn, order: Survey, answer: Surveyed | Problem) -> None:
    memory = turn.memory[RowMemory]
    surveying = next((each for each in (memory.slots, memory.backfill) if each.asked is order), None)
    if surveying is None:
        return
    surveying.asked = None
    if turn.plan.rows is None or order.source != turn.plan.rows.source:
        return
    before = replace(rows := status_of(turn))
    if isinstance(answer, Problem):
        surveying.problem = answer
        surveying.backoff.note_failure(turn.now)
        _note_unreadable(turn, rows, answer, surveying.backoff)
    else:
        surveying.answered, surveying.problem = (order, answer), None
        surveying.took, surveying.backoff = turn.now - surveying.asked_at, Backoff()
        if surveying is memory.slots:
            _note_findings(turn, rows, answer)
    if rows != before:
        turn.save(Urgency.ROUTINE)


def _note_unreadable(turn: Turn, rows: RowsStatus, problem: Problem, backoff: Backoff) -> None:
    """One failure is no news, as when a replica cancels a query that the next try gets through."""
    if backoff.failures > 1 and rows.unreadable != problem.message:
        rows.unreadable = problem.message
        note_problem(turn, problem)
    if problem.reason in NEEDS_A_PERSON:
        obstacles.stall(turn, problem)


def _note_findings(turn: Turn, rows: RowsStatus, surveyed: Surveyed) -> None:
    memory = turn.memory[RowMemory]
    if rows.unreadable:
        obstacles.recheck_soon(turn)
    is_news = surveyed.bad > (rows.bad or 0) or not {*surveyed.bad_rows[:1]} <= {*(rows.bad_rows or ())}
    rows.own_times, rows.unreadable, rows.overdue = surveyed.own_times, None, None
    rows.bad, rows.bad_rows = surveyed.bad, surveyed.bad_rows or None
    memory.bad_told_at = memory.bad_told_at or turn.now
    if surveyed.bad and turn.is_on_duty(turn.now) and (is_news or turn.now >= memory.bad_told_at + REMIND):
        memory.bad_told_at = turn.now
        lateness.report(turn, _stand_in(turn, turn.now), Problem(Reason.BAD_ROWS, bad_rows_in_words(rows)))


def bad_rows_in_words(rows: RowsStatus) -> str:
    count = "1 row is" if rows.bad == 1 else f"{rows.bad} rows are"
    return f"{count} never due; {'; '.join(map(str, rows.bad_rows or ()))}"


def _stand_in(view: View, slot: float) -> Run:
    """What a notice is about when there is no run."""
    return Run(view.slot_run(int(slot)).run_id, Trigger.SCHEDULE, int(slot))


def report_overdue(turn: Turn) -> None:
    """The slots of an unreadable source cannot be known, so no run waits for it that could be overdue."""
    rows, behind = turn.status.rows, turn.memory[RowMemory].behind
    if rows is None or not rows.unreadable or rows.overdue or behind is None:
        return
    since = min(turn.ledger.next or math.inf, behind + 1)
    if not turn.wait_until(since + lateness.OVERDUE):
        rows.overdue = True
        message = f"no row's slot has started for 15 minutes: {rows.unreadable}"
        lateness.report(turn, _stand_in(turn, since), Problem(Reason.OVERDUE, message))
