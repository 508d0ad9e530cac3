"""The life of a run. Only this module changes a run, the lists of runs, `history` and the counters.

A slot or a request becomes a run that is NEW. It is accepted and WAITING until admission lets it go. It is
LAUNCHING while its request is under way, and waits again if that is refused. It is ACTIVE once the backend
has it, and ENDED once it has an outcome. Every run is counted as it ends, so nothing is silent.

Under `retry`, an active run that fails is WAITING again, under a new id. Nothing is counted or told until its
last try, so the slot stays open. If it is given up before its next try, it ends as the try before did.

Two moves undo the effects of a crash. A slot that is given up, but that may have gone out, is UNCONFIRMED
until its broker has been asked. A run that was called missed is reopened if its Job turns up after all.
"""

from enum import IntEnum, auto

from basalt.api.names import Kind
from basalt.api.reasons import Outcome, Problem, Reason
from basalt.api.status import history
from basalt.api.status.rows import RowProgress
from basalt.api.status.run import FailedTry, Item, Result, Run, Trigger
from basalt.api.status.summary import Status
from basalt.core.effects import Ended, Report, Started
from basalt.core.identity import is_shared, request_id, shared_try_id
from basalt.core.notices import hooks
from basalt.core.runs import failed_slots, retry_policy
from basalt.core.state import State
from basalt.core.status.conditions import remove_condition, set_condition
from basalt.core.status.recent_problems import RECENT, note_problem
from basalt.core.turn import Turn
from basalt.core.workloads.pod_failures import Cause


class Phase(IntEnum):
    NEW = auto()
    WAITING = auto()
    LAUNCHING = auto()
    ACTIVE = auto()
    UNCONFIRMED = auto()
    ENDED = auto()


NEW, WAITING, LAUNCHING, ACTIVE, UNCONFIRMED, ENDED = Phase

TRANSITIONS = {
    # A prepared launch has been admitted ahead of time.
    # A new leader finds some runs launched already, and gives others up without accepting them.
    NEW: (WAITING, LAUNCHING, ACTIVE, UNCONFIRMED, ENDED),
    WAITING: (LAUNCHING, ACTIVE, UNCONFIRMED, ENDED, NEW),
    # A broker's mark can show that a launch has arrived before its receipt does.
    LAUNCHING: (WAITING, ACTIVE, ENDED),
    # A staged Job whose gate cannot be lifted has not been launched after all.
    # A run that has failed waits for its next try.
    ACTIVE: (ENDED, NEW, WAITING),
    # Both of these come back as new runs, for the slots that they stood for.
    UNCONFIRMED: (NEW,),
    ENDED: (NEW,),
}

_ON_REQUEST = (Reason.CANCELLED, Reason.SKIPPED_ON_REQUEST)
_COUNTERS = {
    Outcome.SUCCEEDED: "succeeded",
    Outcome.FAILED: "failed",
    Outcome.SKIPPED: "skipped_overlaps",
    Outcome.MISSED: "missed",
    Outcome.UNKNOWN: "unknown",
    Outcome.CANCELLED: "cancelled",
}


def phase_of(state: State, run: Run) -> Phase:
    if run in state.status.waiting:
        return LAUNCHING if run is state.launching else WAITING
    if run in state.status.active:
        return ACTIVE
    if run is state.ledger.unconfirmed:
        return UNCONFIRMED
    return ENDED if run.outcome else NEW


def _move(state: State, run: Run, to: Phase) -> None:
    """Put a run in the place that stands for a phase."""
    status, was = state.status, phase_of(state, run)
    if to not in TRANSITIONS[was]:
        raise ValueError(f"a run cannot go from {was.name} to {to.name}")
    if (to is WAITING and was is not ACTIVE) or to is LAUNCHING:
        if was is NEW:
            status.waiting.append(run)
        if to is LAUNCHING or was is LAUNCHING:
            state.launching = run if to is LAUNCHING else None
        return
    if was is ACTIVE:
        status.active.remove(run)
        if state.calls:
            state.calls = tuple(each for each in state.calls if each != run.run_id)
    elif was is WAITING or was is LAUNCHING:
        status.waiting.remove(run)
    elif was is UNCONFIRMED:
        state.ledger.unconfirmed = None
    elif was is ENDED:
        status.recent_runs.remove(run)
    if to is ACTIVE:
        status.active.append(run)
    elif to is WAITING:
        status.waiting.append(run)
    elif to is ENDED:
        status.recent_runs = [run, *status.recent_runs[: RECENT - 1]]
    elif to is UNCONFIRMED:
        state.ledger.unconfirmed = run
    if run.run_id in state.maybe_sent:
        clear_doubt(state, run)


# Moves.


def accept(state: State, run: Run, caught_up: bool = False) -> None:
    _move(state, run, WAITING)
    run.caught_up = caught_up or None


def withdraw(state: State, run: Run) -> None:
    """A waiting slot turns out to be no run of this object, as when a CronJob has taken it back."""
    _move(state, run, NEW)


def begin_launch(state: State, run: Run) -> None:
    _move(state, run, LAUNCHING)
    run.in_doubt = None


def end_launch(state: State, run_id: str) -> Run | None:
    """A launch has been answered. Returns its run, unless that has got further in the meantime."""
    run = state.launching
    if run is None or run.run_id != run_id:
        return None
    if run not in state.status.waiting:
        state.launching = None
        return None
    _move(state, run, WAITING)
    return run


def start(turn: Turn, run: Run, at: float, job_name: str | None = None) -> None:
    status = turn.status
    _move(turn.state, run, ACTIVE)
    if run.attempt:
        status.counters.retries = (status.counters.retries or 0) + 1
        run.result = run.pod_gone = None
        blame(run, None)
    else:
        status.counters.started += run.count or 1
    run.started_at, run.reason, run.message = at, None, None
    run.job_name = job_name
    if not job_name:  # A Job's run stays overdue until a Pod has started.
        run.overdue = None
    if run.trigger is Trigger.SCHEDULE:
        status.last_schedule_time = max(status.last_schedule_time or 0, run.scheduled_at)
    turn.ledger.skips = 0
    turn.effects.append(Started(run, at - turn.due(run)))


def put_back(state: State, run: Run) -> None:
    """Nothing of an active run has begun, and it has to be launched in another way."""
    _move(state, run, NEW)
    _move(state, run, WAITING)
    state.status.counters.started -= 1
    run.started_at = run.job_name = run.reason = run.message = None


def end(
    turn: Turn,
    run: Run,
    outcome: Outcome,
    problem: Problem | None = None,
    at: float | None = None,
    item: Item | None = None,
    unsafe: str | None = None,
) -> None:
    """An active run has its outcome, unless `retry` gives it another try. `unsafe` says why it must not."""
    if run not in turn.status.active:
        raise ValueError("a run that was not launched ends through `unlaunched.give_up`")
    if problem and outcome is Outcome.FAILED and (turn.plan.policy.retry or run.attempt):
        if not isinstance(verdict := retry_policy.next_try(turn, run, problem, unsafe), Problem):
            _wait_to_retry(turn, run, problem, at or turn.now, verdict)
            return
        problem = verdict
    _end(turn, run, outcome, problem, at, item)


def _wait_to_retry(turn: Turn, run: Run, problem: Problem, failed_at: float, retry_at: float) -> None:
    _move(turn.state, run, WAITING)
    run.first_run_id = run.first_run_id or run.run_id
    run.last_try = FailedTry(
        run.run_id, run.started_at or failed_at, failed_at, problem.reason, problem.message, run.job_name
    )
    run.attempt, run.retry_at = (run.attempt or 1) + 1, retry_at
    turn.status.counters.retries = turn.status.counters.retries or 0
    hold_up(
        turn, run, retry_policy.about_the_next_try(turn, run)
    )  # It is reported under the id of the try that failed.
    if is_shared(owner := turn.definition.owner, run.first_run_id):
        run.run_id = shared_try_id(run.first_run_id, run.attempt)
    else:
        run.run_id = request_id(owner, turn.next_sequence())
    run.started_at = run.job_name = run.awaited = run.sequence = run.placed = run.in_doubt = None
    run.caught_up = run.gave_way = run.overdue = run.warned = None


def _fall_back(run: Run, failed: FailedTry, why: Problem) -> Problem:
    """A run's next try is not launched, so the one before was its last."""
    attempt = (run.attempt or 2) - 1
    run.run_id, run.started_at, run.job_name = failed.run_id, failed.started_at, failed.job_name
    run.attempt, run.retry_at, run.last_try = attempt if attempt > 1 else None, None, None
    run.first_run_id = run.first_run_id if run.attempt else None
    return retry_policy.not_retried(Problem(failed.reason, failed.message), attempt, why.message)


def end_unlaunched(turn: Turn, run: Run, outcome: Outcome, problem: Problem) -> None:
    """The run, or the `run.count` slots that it stands for, was not launched. This is for `give_up` alone."""
    run.rows = run.rows.summary if run.rows and run.result else None  # Only an earlier try has served rows.
    if (failed := run.last_try) and outcome is not Outcome.UNKNOWN and problem.reason not in _ON_REQUEST:
        first = run.rows.failures[0] if run.rows and run.rows.failures else None
        item = Item(first.id, first.tenant_id) if first else None
        _end(turn, run, Outcome.FAILED, _fall_back(run, failed, problem), failed.finished_at, item)
    else:
        _end(turn, run, outcome, problem, None, None)


def _end(
    turn: Turn, run: Run, outcome: Outcome, problem: Problem | None, at: float | None, item: Item | None
) -> None:
    if problem and problem.reason in _ON_REQUEST:
        outcome = Outcome.CANCELLED  # Callers need no case for a run that a person has stopped.
    status, counter = turn.status, _COUNTERS[outcome]
    earlier = status.history or history.encode(reversed(status.recent_runs))
    _move(turn.state, run, ENDED)
    run.outcome, run.finished_at = outcome, at or turn.now
    run.reason, run.message = (problem.reason, problem.message) if problem else (None, None)
    cancelled, run.sequence, run.overdue, run.warned, run.cancelled = run.cancelled, None, None, None, None
    run.placed = run.awaited = run.in_doubt = None
    status.history = history.add(earlier, run)
    setattr(status.counters, counter, (getattr(status.counters, counter) or 0) + (run.count or 1))
    if run.trigger is Trigger.BACKFILL and status.backfill:
        status.backfill.finished += 1
        status.backfill.failed += outcome is not Outcome.SUCCEEDED
    is_a_sweep = turn.definition.owner.kind is Kind.RECONCILER
    if run.result or (is_a_sweep and outcome not in (Outcome.MISSED, Outcome.CANCELLED)):
        _add_result(turn, run)
    turn.effects.append(Ended(run))
    turn.ended += (run,)
    if turn.plan.policy.pause_after_failures or status.consecutive_failures:
        failed_slots.count(turn, run)
    if problem is None and run.is_trial:
        why = "it was for one row" if run.item else "it overrode a parameter"
        run.message = f"{why}, so it does not count as the Schedule's success"
        return
    if problem is None:
        _note_success(turn, run)
    elif outcome is Outcome.CANCELLED:
        turn.effects.append(Report(problem.reason, f"run {run.run_id}: {problem.message}", warning=False))
    else:
        turn.ledger.bad_slots = (turn.ledger.bad_slots or 0) + (run.count or 1)
        _note_failure(turn, run, problem, turn.ledger.bad_slots)
    if turn.plan.hooks and not (cancelled and problem):
        hooks.tell(turn, run, problem, item, in_a_row=turn.ledger.bad_slots)


def _add_result(turn: Turn, run: Run) -> None:
    result = run.result = run.result or Result(
        turn.definition.owner.name,
        found=0,
        redispatched=0,
        failed=0,
        skipped=run.outcome is Outcome.SKIPPED,
        truncated=False,
        duration_ms=0,
        reason=run.reason,
        error=run.message if run.outcome is Outcome.FAILED else None,
    )
    counters = turn.status.counters
    counters.found = (counters.found or 0) + result.found
    counters.redispatched = (counters.redispatched or 0) + result.redispatched
    counters.failed_items = (counters.failed_items or 0) + result.failed


def _note_success(turn: Turn, run: Run) -> None:
    turn.status.last_successful_time = max(turn.status.last_successful_time or 0, run.finished_at or 0)
    if run.scheduled_at >= (turn.ledger.failed_slot or 0):
        turn.ledger.failed_slot = turn.ledger.bad_slots = None
        set_condition(turn, "LastRunSucceeded", True, "Succeeded", "")
        hooks.note_recovery(turn, run)


def _note_failure(turn: Turn, run: Run, problem: Problem, in_a_row: int | None = None) -> None:
    note_problem(turn, problem, run, in_a_row)
    if run.outcome is Outcome.SKIPPED:
        turn.ledger.skips += 1
    elif run.outcome is not Outcome.UNKNOWN:
        # The next slot's success must count as a recovery, even if `spread` delayed it past a manual run.
        slot = run.scheduled_at - (turn.definition.offset if run.trigger is Trigger.MANUAL else 0)
        turn.ledger.failed_slot = max(turn.ledger.failed_slot or 0, min(slot, turn.now))
        set_condition(turn, "LastRunSucceeded", False, problem.reason, problem.message)


def forget_failures(turn: Turn) -> None:
    """Another cluster has the slots now, so this one cannot tell whether the object still fails."""
    if turn.ledger.failed_slot is not None:
        remove_condition(turn, "LastRunSucceeded")
    turn.ledger.failed_slot, turn.ledger.bad_slots, turn.ledger.skips = None, None, 0


def fail_items(turn: Turn, items: Run, problem: Problem) -> None:
    """Jobs that a sweep made have failed. `items` stands for them, and is no run of the object."""
    _note_failure(turn, items, problem)
    hooks.tell(turn, items, problem, is_a_run=False)


def deliver(turn: Turn, run: Run, at: float) -> None:
    """The broker has the run's message, which is all that the run has to do."""
    start(turn, run, at)
    _end(turn, run, Outcome.SUCCEEDED, None, at, None)


def set_aside(turn: Turn, run: Run, problem: Problem) -> None:
    """The run ends for this reason, unless its broker has it. It joins any others of its kind."""
    earlier = take_unconfirmed(turn.state)
    if earlier and earlier.reason and problem.reason in (*_ON_REQUEST, Reason.OVERLAP):
        # The slots share one reason, and those that were missed must still be told of.
        problem = Problem(earlier.reason, earlier.message or "")
        run.cancelled_by = earlier.cancelled_by
    _move(turn.state, run, UNCONFIRMED)
    if earlier and earlier.scheduled_at > run.scheduled_at:  # An entry goes by the newest of its slots.
        run.run_id, run.scheduled_at, run.cancelled = earlier.run_id, earlier.scheduled_at, earlier.cancelled
    run.count = (run.count or 1) + ((earlier.count or 1) if earlier else 0)
    run.finished_at = earlier.finished_at if earlier else turn.now
    run.reason, run.message = problem.reason, problem.message


def take_unconfirmed(state: State) -> Run | None:
    """The caller must give each of the slots that the entry stands for an outcome."""
    if run := state.ledger.unconfirmed:
        _move(state, run, NEW)
    return run


def reopen(state: State, run_id: str, outcome: Outcome | None = Outcome.MISSED) -> None:
    """A slot that was given up has been launched after all. `outcome` applies if it is no longer recent."""
    entry = next((run for run in state.status.recent_runs if run.run_id == run_id and run.outcome), None)
    if entry:
        outcome = entry.outcome
        _move(state, entry, NEW)
    if outcome is Outcome.SKIPPED:
        state.status.counters.skipped_overlaps -= 1
    elif outcome is Outcome.CANCELLED:
        state.status.counters.cancelled = (state.status.counters.cancelled or 1) - 1
    else:
        reopen_missed(state, 1)


def reopen_missed(state: State, count: int) -> None:
    """That many slots were counted as missed, and have been launched after all."""
    state.status.counters.missed -= min(count, state.status.counters.missed)


def count_repeat(state: State) -> None:
    """The backend already had a launch, and added nothing."""
    state.status.counters.skipped_by_lock += 1


def free_unsaved_places(state: State) -> None:
    """Another leader may since have given away a place in a group that no status showed as taken."""
    for run in state.status.waiting:
        if run.run_id not in state.saved.placed:
            run.placed = None


def disown(status: Status) -> None:
    """A restored status lists another object's runs."""
    status.active, status.waiting = [], []


# Changes within a phase.


def explain(run: Run, problem: Problem | None) -> None:
    """Say on a run that has no outcome yet what is in its way, or that nothing is."""
    run.reason, run.message = (problem.reason, problem.message) if problem else (None, None)


def hold_up(turn: Turn, run: Run, problem: Problem) -> None:
    """As `explain`, for an obstacle that is also reported."""
    if (run.reason, run.message) != (problem.reason, problem.message):
        explain(run, problem)
        note_problem(turn, problem, run)


def remark(run: Run, message: str | None) -> None:
    """Say something of a run that has no problem."""
    run.message = message


def make_due(run: Run, at: float | None) -> None:
    """A waiting round has what it needs of its upstreams since this moment."""
    run.due_at = at


def doubt(state: State, run: Run) -> None:
    """A waiting run may have been launched already."""
    state.maybe_sent |= {run.run_id}


def clear_doubt(state: State, run: Run) -> None:
    state.maybe_sent -= {run.run_id}


def record_doubt(run: Run, in_doubt: bool) -> None:
    """Leave word for the next leader of whether a waiting run may have been launched."""
    run.in_doubt = in_doubt


def cancel(run: Run, by: str | None = None) -> None:
    run.cancelled, run.cancelled_by = True, run.cancelled_by or by


def set_given_up_at(run: Run, at: float | None) -> None:
    """Since this moment, a cancelled run waits only to learn whether it went out."""
    run.finished_at = at


def set_gave_way(run: Run, gave_way: bool) -> None:
    run.gave_way = gave_way or None


def set_placed(run: Run, placed: bool) -> None:
    run.placed = placed or None


def set_overdue(run: Run, overdue: bool) -> None:
    run.overdue = overdue or None


def set_warned(run: Run) -> None:
    run.warned = True


def set_late(run: Run, late: bool) -> None:
    run.late = late or None


def number(turn: Turn, run: Run) -> None:
    """Give a run a number, by which `is_saved` tells when status holds it."""
    run.sequence = run.sequence or turn.next_sequence()


def attend(state: State, run: Run) -> None:
    """This replica has an active run's call or sweep going, until the run ends."""
    state.calls += (run.run_id,)


def await_result(run: Run, place: str) -> None:
    run.awaited = place


def set_result(run: Run, result: Result) -> None:
    run.result = result


def set_rows(run: Run, progress: RowProgress) -> None:
    run.rows = progress


def blame(run: Run, cause: Cause | None) -> None:
    """Keep on a run how its Pod failed, or that no Pod is to blame."""
    run.exit_code, run.container = (cause.exit_code, cause.container) if cause else (None, None)
    run.pod_reason, run.pod_name = (cause.reason, cause.pod_name) if cause else (None, None)


def set_pod_gone(run: Run, gone: bool) -> None:
    run.pod_gone = gone or None
