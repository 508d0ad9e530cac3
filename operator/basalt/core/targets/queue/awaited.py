"""A message whose run stays active until a worker has finished it.

It is launched as any other message is. Status then holds only a digest of its queue: a new leader asks that
queue about the run's id, so following a job never launches anything.
"""

import math
from dataclasses import dataclass, field

from basalt.api.actions.queue import Queue
from basalt.api.actions.queue_options import NO_OPTIONS
from basalt.api.reasons import REFUSALS, Outcome, Problem, Reason
from basalt.api.status.run import Run
from basalt.core.destinations import queue_digest
from basalt.core.identity import digest
from basalt.core.queue_requests import AwaitEnd, CheckRun, Progress, Sighting, Unreadable
from basalt.core.runs import lifecycle
from basalt.core.runs.retry_policy import MAY_BE_RUNNING
from basalt.core.runs.target import ASK_AGAIN, TIMED_OUT, Target, timeout_at
from basalt.core.state import Memory
from basalt.core.turn import Turn, View

FIRST_CHECK = 5 * 60
CHECK_EVERY = 3600
SILENCE = 24 * 3600
"""How long a run with no timeout may give no sign of life. Celery keeps a result for as long, by default."""
STOP_PATIENCE = 15 * 60
"""How long a run that is being stopped waits for a broker that cannot be asked."""
DELIVERED = "the broker has it; no result is awaited"
GOES_ON = "it could not be withdrawn, so a worker may still run it, and one that has begun goes on"


@dataclass(slots=True)
class Awaited(Memory):
    """What a leader knows of an active run whose result it awaits."""

    queue: Queue
    """The queue that has its message, even if the spec has since been pointed at another."""
    alive_at: float
    """When the message was last known to be waiting or being worked on."""
    check_at: float
    unreadable: bool = False
    stopping: Problem | None = None
    stopping_since: float = 0


@dataclass(slots=True)
class AwaitedRuns(Memory):
    by_id: dict[str, Awaited] = field(default_factory=dict)


def _place(queue: Queue) -> str:
    backend, options = queue.result_backend, queue.options
    results = backend.url, backend.url_from and (backend.url_from.name, backend.url_from.key)
    return digest(queue_digest(queue), results, options and options.group, options and options.result_prefix)


def delivered(turn: Turn, run: Run, at: float) -> None:
    """The broker has the run's message. Unless its result is awaited, that is all that will be known."""
    if not turn.plan.awaits:
        lifecycle.deliver(turn, run, at)
        lifecycle.remark(run, DELIVERED)
        return
    assert turn.plan.action and turn.plan.action.queue
    lifecycle.start(turn, run, at)
    if turn.plan.target != turn.ledger.target:
        call_lost(turn, run, "the action was pointed elsewhere during its launch")
    else:
        lifecycle.await_result(run, _place(turn.plan.action.queue))


def call_lost(turn: Turn, run: Run, why: str) -> None:
    _end(turn, run, Outcome.UNKNOWN, Problem(Reason.RESULT_LOST, f"its result cannot be read: {why}"))


def _stop_asking(turn: Turn, run: Run) -> None:
    for request in list(turn.state.asked):
        if isinstance(request, AwaitEnd | CheckRun) and request.run_id == run.run_id:
            turn.forget(request)


def _end(
    turn: Turn, run: Run, outcome: Outcome, problem: Problem | None = None, unsafe: str | None = None
) -> None:
    if turn.memory[AwaitedRuns].by_id.pop(run.run_id, None):
        _stop_asking(turn, run)
    lifecycle.end(turn, run, outcome, problem, unsafe=unsafe)


def _awaited(turn: Turn, run: Run) -> Awaited | None:
    """None if the run's queue is not known, which ends the run unless the spec is merely invalid."""
    known, action = turn.memory[AwaitedRuns].by_id, turn.plan.action or turn.plan.withheld
    if run.run_id in known or action is None:
        return known.get(run.run_id)
    if action.queue is None or _place(action.queue) != run.awaited:
        call_lost(turn, run, "the action was pointed elsewhere, and then the operator's leader changed")
        return None
    started = run.started_at or turn.now
    known[run.run_id] = Awaited(action.queue, started, started + FIRST_CHECK)
    return known[run.run_id]


def _follow_edit(turn: Turn, run: Run, awaited: Awaited) -> None:
    """If an edit only corrects where the queue's results are read, an active run is looked for there."""
    old, new = awaited.queue, turn.plan.action.queue if turn.plan.action else None
    if new is None or new is old or not new.await_result or _place(new) == run.awaited:
        return
    is_same_group = (new.options or NO_OPTIONS).group == (old.options or NO_OPTIONS).group
    if is_same_group and queue_digest(new) == queue_digest(old):
        awaited.queue = new
        lifecycle.await_result(run, _place(new))
        _stop_asking(turn, run)


def _attempts(sighting: Sighting) -> str:
    return f" after {sighting.attempts} attempts" if (sighting.attempts or 0) > 1 else ""


def _take_outcome(turn: Turn, run: Run, awaited: Awaited, sighting: Sighting) -> bool:
    """End the run if its message has come to an end, and say whether it has."""
    match sighting.progress:
        case Progress.SUCCEEDED:
            _end(turn, run, Outcome.SUCCEEDED)
            lifecycle.remark(run, sighting.evidence or f"a worker finished it{_attempts(sighting)}")
        case Progress.FAILED:
            cause = f" with {sighting.exception}" if sighting.exception else ""
            message = f"the worker failed{cause}{_attempts(sighting)}"
            _end(turn, run, Outcome.FAILED, Problem(Reason.TASK_FAILED, message))
        case Progress.REVOKED if not awaited.stopping:
            # A task that is revoked after a worker has begun it goes on.
            _end(
                turn,
                run,
                Outcome.FAILED,
                Problem(Reason.TASK_FAILED, "it expired, or was revoked"),
                MAY_BE_RUNNING,
            )
        case Progress.REVOKED | Progress.WITHDRAWN:
            unsafe = None if sighting.progress is Progress.WITHDRAWN else MAY_BE_RUNNING
            _end_stopped(turn, run, awaited.stopping or TIMED_OUT, "its message was withdrawn", unsafe)
        case Progress.LOST:
            call_lost(turn, run, sighting.evidence or "the broker has no readable record of it any more")
        case _:
            return False
    return True


def _end_stopped(
    turn: Turn, run: Run, problem: Problem, detail: str, unsafe: str | None = MAY_BE_RUNNING
) -> None:
    _end(turn, run, Outcome.FAILED, Problem(problem.reason, f"{problem.message}; {detail}"), unsafe)


def receive(turn: Turn, request: AwaitEnd | CheckRun, seen: Sighting | Unreadable) -> float | None:
    run, awaited = turn.active_run(request.run_id), turn.memory[AwaitedRuns].by_id.get(request.run_id)
    if run is None or awaited is None:
        return None
    if isinstance(seen, Unreadable):
        if isinstance(request, CheckRun):
            return ASK_AGAIN
        awaited.unreadable = True
        message = f"its result cannot be read for now: {seen.problem.message}"
        lifecycle.hold_up(turn, run, Problem(Reason.BACKEND_UNAVAILABLE, message))
        return None
    awaited.unreadable = False
    if run.reason in REFUSALS:
        lifecycle.explain(run, None)
    if not _take_outcome(turn, run, awaited, seen) and isinstance(request, CheckRun):
        _judge_unfinished(turn, run, awaited, seen, request.withdraw)
    return None


def _judge_unfinished(turn: Turn, run: Run, awaited: Awaited, seen: Sighting, stopped: bool) -> None:
    """A run has timed out only if the broker shows it unfinished. With no trace, it may have succeeded."""
    awaited.check_at = turn.now + CHECK_EVERY
    is_unseen, evidence = seen.progress is Progress.UNSEEN, seen.evidence or "the broker shows no end of it"
    if run.reason is None:
        lifecycle.remark(run, f"no result so far: {evidence}" if is_unseen else None)
    if stopped and (problem := awaited.stopping):
        if is_unseen and problem is TIMED_OUT:
            call_lost(turn, run, f"none was seen by its timeout: {evidence}")
        else:
            _end_stopped(turn, run, problem, GOES_ON)
    elif seen.progress in (Progress.WAITING, Progress.RUNNING):
        awaited.alive_at = turn.now
    elif turn.now >= awaited.alive_at + SILENCE and timeout_at(turn, run) == math.inf:
        call_lost(turn, run, f"none has come for a day: {evidence}")


class AwaitedMessage(Target):
    def follow(self, turn: Turn, run: Run) -> None:
        if (awaited := _awaited(turn, run)) is None:
            return
        _follow_edit(turn, run, awaited)
        if not awaited.stopping and not turn.wait_until(timeout_at(turn, run)):
            awaited.stopping, awaited.stopping_since = TIMED_OUT, turn.now
        if not awaited.stopping:
            turn.ask(AwaitEnd(awaited.queue, run.run_id, awaited.unreadable))
            if not turn.wait_until(awaited.check_at):
                turn.ask(CheckRun(awaited.queue, run.run_id, withdraw=False))
        elif turn.wait_until(awaited.stopping_since + STOP_PATIENCE):
            turn.ask(CheckRun(awaited.queue, run.run_id, withdraw=True))
        else:
            call_lost(turn, run, "it was to be stopped, and Redis could not be asked for 15 minutes")

    def is_ending(self, view: View, run: Run) -> bool:
        awaited = view.memory[AwaitedRuns].by_id.get(run.run_id)
        return bool(awaited and awaited.stopping) or view.now >= timeout_at(view, run)

    def stop(self, turn: Turn, run: Run, problem: Problem) -> None:
        """Withdraw the message if it still waits. A worker that has it cannot be stopped."""
        if awaited := _awaited(turn, run):
            if not awaited.stopping:
                awaited.stopping, awaited.stopping_since = problem, turn.now
            self.follow(turn, run)
        elif run.outcome is None:
            _end_stopped(turn, run, problem, f"while the spec is invalid {GOES_ON}")
