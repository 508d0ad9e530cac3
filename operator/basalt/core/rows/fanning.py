"""forEach as a target. A run is in status before it begins, and any leader goes on from its progress.

A run that cannot read its source or reach its backend stays active, says why, and is tried again.
"""

import math
from dataclasses import replace

from basalt.api.instant import stamp
from basalt.api.reasons import NEEDS_A_PERSON, Problem, Reason
from basalt.api.status.rows import NOT_KEPT, RowProgress, Span
from basalt.api.status.run import Run, Trigger
from basalt.cadence import Cadence, Fields, cadence_of
from basalt.core.destinations import TargetKind, destination_of
from basalt.core.effects import Abandon
from basalt.core.identity import sequence_of, slot_of
from basalt.core.launch import Origin
from basalt.core.row_requests import CatchingUp, Cursor, FanOut, Gate, Progressed
from basalt.core.rows import asking, jobs, outcomes
from basalt.core.rows.memory import Attempts, Backoff, RowMemory, has_own_times
from basalt.core.runs import admission, lateness, lifecycle, obstacles
from basalt.core.runs.admission import Backlog
from basalt.core.runs.making_up import makes_up
from basalt.core.runs.retry_policy import tries_end_at
from basalt.core.runs.target import TIMED_OUT, PastSlots, Target, timeout_at
from basalt.core.runs.unlaunched import reply_lost
from basalt.core.state import Urgency, open_ids
from basalt.core.turn import Turn, View
from basalt.core.verdicts import EARLIER_RUNS, START, Verdict

MAX_ACTIVE = 120
MAX_BLOCKED = 5
SAVE_EVERY = 1
GRACE = 5
"""How long a run that is cut short waits for the launches that are under way."""
GRACE_FOR_CALLS = 1
"""A call can take minutes, so it is hung up on."""

_STOPS_JOBS = (Reason.CANCELLED, Reason.TIMED_OUT)
_TOO_LATE = Problem(Reason.DEADLINE_PASSED, "not launched within startingDeadline")
_EDITED = Problem(Reason.DEFINITION_CHANGED, "forEach or the kind of action was changed during the run")
_OTHER_CADENCE = Problem(
    Reason.DEFINITION_CHANGED,
    "the cadence and the leader changed during the run, so rows may have been left out",
)


def _progress(run: Run) -> RowProgress:
    return run.rows or RowProgress(to_do=(Span(),), every_row=run.trigger is Trigger.MANUAL or None)


def _first_id(run: Run) -> str:
    return run.first_run_id or run.run_id


def _makes_jobs(progress: RowProgress) -> bool:
    return progress.target == TargetKind.JOB


# Before a run starts.


def remember_cadences(turn: Turn) -> None:
    """A run that has been accepted is kept through an edit, and so are its rows."""
    memory, cadence = turn.memory[RowMemory], turn.plan.cadence
    known, memory.cadences = memory.cadences, {}
    if turn.state.resuming and turn.status.active:
        turn.wait_until(turn.now + 0.001)  # Those runs go on once the takeover is over.
    for run in (*turn.status.active, *turn.status.waiting):
        if _first_id(run) in known:
            memory.cadences[_first_id(run)] = known[_first_id(run)]
        elif cadence and turn.plan.rows and (run.rows or run.started_at is None):
            memory.cadences[_first_id(run)] = cadence
            if _progress(run).cadence is None:
                # In the turn of an edit, the slot still comes from the old cadence's survey.
                if run.trigger is Trigger.SCHEDULE and memory.slots.answered and has_own_times(turn):
                    memory.cadences[_first_id(run)] = memory.slots.answered[0].cadence
                lifecycle.set_rows(run, replace(_progress(run), cadence=memory.cadences[_first_id(run)].key))


def has_room(run: Run, view: Backlog) -> Verdict:
    """In an outage, later slots stay waiting. Under `catchUp: All`, a backlog goes out oldest first."""
    if view.plan.rows is None:
        return START
    going = [each for each in view.status.active if each.rows and each.rows.to_do]
    blocked = sum(each.reason is not None and not _progress(each).sent for each in going)
    if len(view.status.active) >= MAX_ACTIVE or (
        blocked >= MAX_BLOCKED and run.trigger is not Trigger.MANUAL
    ):
        return EARLIER_RUNS
    if view.plan.rows.keep > 1 and run.is_first_of_a_slot:
        earlier = (each for each in (*going, *view.waiting_slots()) if each.scheduled_at < run.scheduled_at)
        if any(each.caught_up and not (each.reason and _progress(each).sent) for each in earlier):
            return EARLIER_RUNS
    return START


# Asking for its rows.


def _cursor(view: View, run: Run) -> Cursor:
    """A run stays open in the mark until no status could show it as active."""
    ids = {*view.state.saved.open, *open_ids(view.definition.owner, view.status)}
    if (number := sequence_of(run.run_id)) is None:
        series, number = "rows", int(run.scheduled_at)
        positions = [slot_of(each) for each in ids if sequence_of(each) is None]
    else:
        series, positions = "rows-asked", [each for each in map(sequence_of, ids) if each is not None]
    return Cursor(series, number, tuple(sorted(each for each in positions if each < number)))


def _catching_up(view: View, run: Run, attempts: Attempts) -> CatchingUp | None:
    rows = view.plan.rows
    if run.requested_at is not None:
        return CatchingUp(int(view.now), 1)
    # A round is overtaken by the rules of `after`.
    if rows is None or run.trigger is not Trigger.SCHEDULE or view.plan.after:
        return None
    moment = (run.started_at or view.now) if attempts.is_first else view.now
    return CatchingUp(int(moment - (rows.spread or 0)), rows.keep)


def _cadence_of(view: View, run: Run) -> Cadence | None:
    """A round is for every row, even once an upstream has gone or has been edited."""
    cadence = view.memory[RowMemory].cadences.get(_first_id(run), view.plan.cadence)
    is_a_round = view.plan.follows_only and not _progress(run).every_row
    if cadence and is_a_round and not cadence.holds(int(run.scheduled_at)):
        return replace(cadence_of(Fields(once=stamp(int(run.scheduled_at)))), zone=cadence.zone)
    return cadence


def _ask(turn: Turn, run: Run, attempts: Attempts) -> None:
    rows, progress, cadence = turn.plan.rows, _progress(run), _cadence_of(turn, run)
    assert rows and cadence and turn.plan.action
    lifecycle.set_rows(run, progress := replace(progress, target=destination_of(turn.plan.action)))
    launch = turn.launch_of(run, maybe_sent=not attempts.is_first)
    attempts.going = FanOut(
        replace(launch, origin=Origin.ITEM, id_field=rows.source.id_field, time_zone=cadence.zone),
        rows.source,
        cadence,
        None if progress.every_row else int(run.scheduled_at),
        run.item,
        _catching_up(turn, run, attempts),
        rows.spread if run.is_first_of_a_slot else None,
        _cursor(turn, run),
        progress,
        Gate(run.run_id, rows.forbids),
    )
    attempts.is_first = False
    turn.effects.append(attempts.going)


def _keep_the_gate(turn: Turn, run: Run, attempts: Attempts) -> None:
    if attempts.going:
        gate = attempts.going.gate
        gate.is_open = not (attempts.cut or turn.is_stopped(run))
        gate.making_up = frozenset(each.run_id for each in turn.status.active if makes_up(each))


def _why_cut(turn: Turn, run: Run, attempts: Attempts) -> Problem | None:
    plan, progress = turn.plan, _progress(run)
    if not turn.wait_until(timeout_at(turn, run)):
        return TIMED_OUT
    if plan.fault or not progress.to_do:
        return None
    if plan.rows is None or plan.action is None:
        return _EDITED
    if not turn.wait_until(admission.deadline_of(run, turn) + (plan.rows.spread or 0)):
        return _TOO_LATE
    is_a_held_try = run.attempt and run.reason is Reason.OVERLAP
    if is_a_held_try and not turn.wait_until(tries_end_at(turn, run)):
        return admission.SUPERSEDED
    destination = destination_of(plan.action)
    if attempts.going or progress.target in (None, destination):
        return None
    if not attempts.is_exact:
        return reply_lost("the action was pointed elsewhere before the old backend could be asked")
    return _EDITED if progress.sent and _makes_jobs(progress) != (destination == TargetKind.JOB) else None


def _cut(turn: Turn, attempts: Attempts, problem: Problem | None) -> None:
    if problem and (
        attempts.cut is None or (problem.reason in _STOPS_JOBS and attempts.cut.reason not in _STOPS_JOBS)
    ):
        attempts.cut, attempts.cut_at = problem, turn.now


def _go_on(turn: Turn, run: Run, attempts: Attempts) -> None:
    if attempts.going or turn.is_stopped(run) or not turn.is_saved(attempts.sequence):
        return
    if turn.plan.fault:
        lifecycle.hold_up(turn, run, turn.plan.fault)
    elif turn.state.resuming and not attempts.is_first:
        return  # Its upstreams or its Calendar may be unknown yet, and with them which rows are due.
    elif not turn.wait_until(attempts.backoff.until):
        _ask(turn, run, attempts)


def _winds_down(turn: Turn, run: Run, attempts: Attempts) -> bool:
    """Learn exactly how far a run got that is cut short. Returns False once that is over."""
    progress, action = _progress(run), turn.plan.action
    has_a_mark = action and action.queue and action.queue.marked and progress.target == destination_of(action)
    if (
        not (attempts.going or attempts.is_exact or attempts.has_asked_the_mark)
        and has_a_mark
        and turn.plan.rows
    ):
        attempts.has_asked_the_mark, attempts.cut_at = True, turn.now
        _ask(turn, run, attempts)
    if attempts.going is None:
        return False
    if turn.wait_until(attempts.cut_at + (GRACE_FOR_CALLS if attempts.going.launch.action.http else GRACE)):
        return True
    turn.effects.append(Abandon(run.run_id))
    if progress.target == TargetKind.CALL:
        lifecycle.set_rows(run, replace(progress, unanswered=True))
    attempts.going, attempts.has_asked_the_mark = None, True
    attempts.is_exact &= progress.target == TargetKind.CALL or progress.order is None
    return False


def _end(turn: Turn, run: Run, attempts: Attempts) -> None:
    progress, cut, of_jobs, unsafe = _progress(run), attempts.cut, None, None
    if _makes_jobs(progress):
        if cut and cut.reason in _STOPS_JOBS:
            jobs.stop(turn, run, cut.reason)
        if jobs.are_awaited(turn, run, progress, attempts):
            return
        progress, of_jobs = jobs.outcomes(turn, run, progress, attempts)
        unsafe = jobs.why_unsafe(turn, run, attempts)
    cadence = turn.memory[RowMemory].cadences.get(_first_id(run))
    is_for_all = progress.every_row or turn.plan.follows_only
    if cadence and progress.cadence not in (None, cadence.key) and not is_for_all:
        cut = cut or _OTHER_CADENCE
    del turn.memory[RowMemory].attempts[run.run_id]
    outcomes.finish(turn, run, progress, cut, of_jobs, attempts.is_exact, unsafe)


def receive(turn: Turn, order: FanOut, news: Progressed) -> None:
    memory, run = turn.memory[RowMemory], turn.active_run(order.launch.run_id)
    if run is None or (attempts := memory.attempts.get(run.run_id)) is None or attempts.going is not order:
        return
    progress = news.progress
    others = (_progress(each).failed_keys or "" for each in turn.status.active if each is not run)
    if progress.failed_keys and progress.to_do and sum(map(len, others)) > outcomes.MAX_KEPT_BYTES:
        progress = replace(progress, failed_keys=NOT_KEPT)
    if progress.done > _progress(run).done:
        attempts.backoff, attempts.moved_at = Backoff(), turn.now
        lifecycle.set_overdue(run, False)
    lifecycle.set_rows(run, progress)
    attempts.launched_until = turn.now
    if news.is_exact is not None:
        attempts.is_exact = news.is_exact
    if news.final:
        attempts.going = None
    if news.final and news.problem:
        _note_obstacle(turn, run, attempts, news.problem, news.hopeless)
    elif news.problem or progress.done > order.progress.done or not progress.to_do:
        lifecycle.explain(run, news.problem)
    if news.final or turn.now >= memory.saved_at + SAVE_EVERY:
        memory.saved_at = turn.now
        turn.save(Urgency.ROUTINE if progress.target != TargetKind.CALL else Urgency.ONLY_RECORD)
    else:
        memory.unsaved = True


def _note_obstacle(turn: Turn, run: Run, attempts: Attempts, problem: Problem, hopeless: bool) -> None:
    attempts.backoff.note_failure(turn.now)
    if needs_a_person := problem.reason in NEEDS_A_PERSON:
        obstacles.stall(turn, problem)
    # Whoever asked is waiting for an answer, not for a run at some later date.
    if hopeless or (needs_a_person and run.trigger is Trigger.MANUAL):
        _cut(turn, attempts, problem)
    else:
        lifecycle.hold_up(turn, run, problem)


def _save_progress(turn: Turn) -> None:
    memory = turn.memory[RowMemory]
    if memory.unsaved and not turn.wait_until(memory.saved_at + SAVE_EVERY):
        memory.saved_at, memory.unsaved = turn.now, False
        turn.save(Urgency.ROUTINE)


class Fanning(Target):
    records_first = True
    backlog_goes_first = True
    awaits_items = True

    def launch(self, turn: Turn, run: Run) -> None:
        lifecycle.set_rows(run, outcomes.for_the_next_try(_progress(run)) if run.attempt else _progress(run))
        lifecycle.start(turn, run, turn.now)
        self._attempts(turn, run, is_first=True)
        self.follow(turn, run)

    def _attempts(self, turn: Turn, run: Run, is_first: bool = False) -> Attempts:
        known = turn.memory[RowMemory].attempts
        if run.run_id not in known:
            known[run.run_id] = Attempts(
                turn.next_sequence(), is_first, is_first=is_first, launched_until=turn.now
            )
            lifecycle.attend(turn.state, run)
            if run.rows and run.rows.target is None and turn.plan.action:
                lifecycle.set_rows(run, replace(run.rows, target=destination_of(turn.plan.action)))
        return known[run.run_id]

    def follow(self, turn: Turn, run: Run) -> None:
        attempts = self._attempts(turn, run)
        _cut(turn, attempts, _why_cut(turn, run, attempts))
        jobs.judge_successes(turn, run, attempts)
        has_rows_left = bool(_progress(run).to_do)
        if has_rows_left and not attempts.cut and not run.cancelled:
            _go_on(turn, run, attempts)
            if run.reason and run.reason is not Reason.RUNNING_LONG and not turn.is_stopped(run):
                since = max(turn.due(run), attempts.moved_at, turn.state.handover.at if run.caught_up else 0)
                lateness.report_overdue(turn, run, since, "")
        elif attempts.cut and has_rows_left:
            if not _winds_down(turn, run, attempts):
                _end(turn, run, attempts)
        elif not (attempts.going or has_rows_left):
            _end(turn, run, attempts)
        _keep_the_gate(turn, run, attempts)
        _save_progress(turn)

    def is_ending(self, view: View, run: Run) -> bool:
        return bool(run.cancelled) or view.now >= timeout_at(view, run)

    def stop(self, turn: Turn, run: Run, problem: Problem) -> None:
        _cut(turn, self._attempts(turn, run), problem)
        self.follow(turn, run)

    def maybe_sent_until(self, view: View) -> float:
        return 0

    def may_have_been_sent(self, view: View, run: Run) -> bool:
        return False

    def superseded_at(self, view: View, run: Run) -> float:
        """With times of their own, each row has its own next slot, and the run's next try looks at that."""
        return math.inf if has_own_times(view) else super().superseded_at(view, run)

    def may_be_a_slot(self, view: View, moment: int) -> bool:
        return has_own_times(view) or super().may_be_a_slot(view, moment)

    def past_slots(self, turn: Turn, after: int, until: int) -> PastSlots | None:
        return asking.past_slots(turn, after, until) if has_own_times(turn) else turn.plan.cadence

    def as_a_retry(self, view: View, run: Run) -> Run:
        return asking.as_a_retry(view, run)
