"""A Job. It is the record of its slot, so status follows the Jobs, whichever leader created them."""

from collections.abc import Mapping
from typing import ClassVar

from basalt.api.reasons import Outcome, Problem, Reason
from basalt.api.run import Run
from basalt.core import lifecycle
from basalt.core.causes import DELETED
from basalt.core.effects import DeletePod, Diagnose, Stage, StopJob
from basalt.core.jobs import Job
from basalt.core.launch import Accepted
from basalt.core.pods import Pod
from basalt.core.targets import job_cause, job_start, staging
from basalt.core.targets.target import ASK_AGAIN, TIMED_OUT, Forecast, Receiver, Target, timeout_at
from basalt.core.turn import Turn, View

DEFAULT_GRACE = 30
STOP_MARGIN = 30
"""How long past their grace period a stopped Job's Pods, perhaps on a dead node, keep its run active."""
UNSEEN_RETRY = 15
_STOPPED = {
    Reason.REPLACED: "was stopped to make way for a later run",
    Reason.TIMED_OUT: "was stopped at its timeout",
    Reason.NEVER_STARTED: "was stopped, as none of its Pods had started",
    Reason.CANCELLED: "was cancelled on request",
}


def attach(turn: Turn, run: Run, job: Job, at: float | None = None) -> None:
    run.job_name = job.name
    lifecycle.start(turn, run, at or (max(job.created, turn.due(run)) if job.staged else job.created))


def _living_pods(view: View, run: Run, job: Job | None) -> list[Pod]:
    pods = view.seen.pods_of(job) if job else view.seen.pods.get(run.job_name or "", {}).values()
    return [pod for pod in pods if not (pod.over or pod.gate_version)]


def _is_abandoned(view: View, run: Run, job: Job | None) -> bool:
    """Whether a run's Pods work on without their Job, which was deleted without them or lost its label."""
    pods = _living_pods(view, run, job) if job is None or job.gone else ()
    return any(pod.progress and not pod.deleted for pod in pods)


def _failure(turn: Turn, run: Run, job: Job | None) -> tuple[Problem, float] | None:
    """Why the run's Job has failed, and since when its Pods have been stopping."""
    obstacle = f"; {run.message}" if run.reason is Reason.POD_NOT_STARTED else ""
    if job and job.stopped:
        reason, since = job.stopped
        if not (job.outcome or job.gone or job.suspended) and turn.wait_until(
            since + job.grace + STOP_MARGIN
        ):
            return None
        earlier = f"; it had met {cause}" if (cause := job_cause.in_words(turn, run, job)) else obstacle
        return Problem(reason, f"Job {job.name} {_STOPPED[reason]}{earlier}"), since
    if job and job.outcome:
        failed, cause = f"Job {job.name} failed: {job.message}", job_cause.in_words(turn, run, job)
        # A Job that runs out of time deletes its Pods itself.
        if run.pod_reason == DELETED and (job.message or "").startswith("DeadlineExceeded"):
            cause = ""
        message = f"{cause}; {failed}" if cause else f"{failed}{obstacle}"
        return Problem(Reason.JOB_FAILED, message), job.finished or job.created
    if job is None or job.gone:
        progress = job_start.progress_of(turn, run)
        progress.lost_at = progress.lost_at or turn.now
        return Problem(
            Reason.JOB_DELETED, f"Job {run.job_name} was deleted before it finished"
        ), progress.lost_at
    return None


def _end(turn: Turn, run: Run, job: Job | None, outcome: Outcome, problem: Problem | None = None) -> None:
    turn.state.progress.pop(run.run_id, None)
    # Kubernetes rounds the Job's end down to a second, which can be before it was stopped.
    at = max(job.finished, run.started_at or 0) if job and job.finished and not job.stopped else None
    lifecycle.end(turn, run, outcome, problem, at)


def _wait_for_the_watch(*_: object) -> float:
    """A staged Job that keeps failing early is not made again at full speed, nor a Pod deleted twice."""
    return ASK_AGAIN


class JobRun(Target):
    receivers: ClassVar[Mapping[type, Receiver]] = {
        Diagnose: job_start.receive_warning,
        Stage: _wait_for_the_watch,
        DeletePod: _wait_for_the_watch,
    }

    def launch(self, turn: Turn, run: Run) -> None:
        job = turn.seen.jobs.get(run.run_id)
        if job is None or job.gone:
            super().launch(turn, run)
        elif staging.is_usable(turn, job):  # Otherwise it has the name until it has been removed.
            attach(turn, run, job, turn.now)
            self.follow(turn, run)

    def accepted(self, turn: Turn, run: Run, receipt: Accepted) -> None:
        job = turn.seen.jobs.get(run.run_id)
        if job is None:
            turn.state.inspect_since, turn.state.retry_at = turn.now, turn.now + UNSEEN_RETRY
        elif staging.is_held_back(turn, job):
            return  # Its staging crossed with its slot, and it is released like any other.
        else:
            attach(turn, run, job, None if receipt.repeat else receipt.at)
        if receipt.repeat:
            lifecycle.count_repeat(turn.state)

    def prepare(self, turn: Turn, forecast: Forecast) -> None:
        staging.stage_next(turn, forecast)

    def follow(self, turn: Turn, run: Run) -> None:
        job = turn.seen.jobs.get(run.run_id)
        if job and job.outcome is Outcome.SUCCEEDED:
            job_cause.forget(run)
            _end(turn, run, job, Outcome.SUCCEEDED)
            return
        if job:
            job_cause.record(turn, run, job)
        if _is_abandoned(turn, run, job):
            job_start.progress_of(turn, run).lost_at = turn.now
            if not turn.wait_until(timeout_at(turn, run)):
                self.stop(turn, run, TIMED_OUT)
        elif failure := _failure(turn, run, job):
            # Before Kubernetes 1.31 a Job is marked failed while its Pods still run.
            problem, since = failure
            patience = (job.grace if job else DEFAULT_GRACE) + STOP_MARGIN
            stopping = _living_pods(turn, run, job) and turn.wait_until(since + patience)
            if not (stopping or (job and job_cause.is_awaited(turn, run, job))):
                _end(turn, run, job, Outcome.FAILED, problem)
        elif job and not job.stopped:
            staging.release(turn, job)
            if not turn.wait_until(timeout_at(turn, run)):
                self.stop(turn, run, TIMED_OUT)
            elif job_start.watch(turn, run, job):
                self.stop(turn, run, Problem(Reason.NEVER_STARTED, ""))

    def is_ending(self, view: View, run: Run) -> bool:
        job = view.seen.jobs.get(run.run_id)
        if _is_abandoned(view, run, job):
            return False
        if job is None or job.gone or job.stopped or job.outcome:
            return True
        return job_start.is_out_of_time(view, run, job) or timeout_at(view, run) <= view.now

    def stop(self, turn: Turn, run: Run, problem: Problem) -> None:
        job = turn.seen.jobs.get(run.run_id)
        if _is_abandoned(turn, run, job):
            _end(turn, run, job, Outcome.FAILED, problem)  # Without its Job, it cannot be stopped.
        elif job and not (job.stopped or job.gone or job.outcome):
            turn.ask(StopJob(job.name, job.uid, problem.reason))

    def maybe_sent_until(self, view: View) -> float:
        return 0

    def may_have_been_sent(self, view: View, run: Run) -> bool:
        """Never, as the Jobs are listed before any slot is given up."""
        return False

    def note_lost_reply(self, turn: Turn, run: Run) -> None:
        turn.state.inspect_since = turn.now
