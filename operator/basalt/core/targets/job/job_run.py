"""A Job. It is the record of its slot, so status follows the Jobs, whichever leader created them."""

from basalt.api.reasons import Outcome, Problem, Reason
from basalt.api.status.run import Run
from basalt.core.effects import StopJob, StopPod
from basalt.core.launch import Accepted
from basalt.core.runs import lateness, lifecycle, obstacles
from basalt.core.runs.retry_policy import MAY_BE_DONE, MAY_BE_RUNNING
from basalt.core.runs.target import TIMED_OUT, Target, timeout_at
from basalt.core.targets.job import cause, staging, start, success
from basalt.core.targets.job.memory import JobMemory, inspect_now, progress_of
from basalt.core.turn import Turn, View
from basalt.core.workloads.jobs import Job
from basalt.core.workloads.pods import STOP_MARGIN, Pod

DEFAULT_GRACE = 30
UNSEEN_RETRY = 15


def attach(turn: Turn, run: Run, job: Job, at: float | None = None) -> None:
    lifecycle.start(
        turn, run, at or (max(job.created, turn.due(run)) if job.staged else job.created), job.name
    )


def _living_pods(view: View, run: Run, job: Job | None) -> list[Pod]:
    pods = view.seen.pods_of(job) if job else view.seen.pods.get(run.job_name or "", {}).values()
    return [pod for pod in pods if not (pod.over or pod.gate_version)]


def _is_abandoned(view: View, run: Run, job: Job | None) -> bool:
    """Whether a run's Pods work on without their Job, which was deleted without them or lost its label."""
    pods = _living_pods(view, run, job) if job is None or job.gone else ()
    return any(pod.progress and not pod.deleted for pod in pods)


def _failure(turn: Turn, run: Run, job: Job | None) -> float | None:
    """If the run's Job has failed, since when its Pods have been stopping."""
    if job and job.stopped:
        since = job.stopped[1]
        is_heeded = job.outcome or job.gone or job.suspended
        return since if is_heeded or not turn.wait_until(since + job.grace + STOP_MARGIN) else None
    if job and job.outcome:
        return job.finished or job.created
    if job is None or job.gone:
        progress = progress_of(turn, run.run_id)
        progress.lost_at = progress.lost_at or turn.now
        return progress.lost_at
    return None


def _why_failed(turn: Turn, run: Run, job: Job | None) -> Problem:
    held_up = run.message if run.reason is Reason.POD_NOT_STARTED else None
    obstacle = held_up and held_up.removeprefix(f"Job {run.job_name}: ")
    if job and job.stopped:
        return cause.stopped(turn, run, job, job.stopped[0], obstacle)
    if job and job.outcome:
        return cause.failed(turn, run, job, obstacle)
    return Problem(Reason.JOB_DELETED, f"Job {run.job_name} was deleted before it finished")


def _why_unsafe(view: View, run: Run, job: Job | None) -> str | None:
    """Why a failed run must not be tried again."""
    if _living_pods(view, run, job):
        return MAY_BE_RUNNING
    return None if job and (job.outcome or job.stopped) else MAY_BE_DONE


def _end(turn: Turn, run: Run, job: Job | None, outcome: Outcome, problem: Problem | None = None) -> None:
    turn.memory[JobMemory].progress.pop(run.run_id, None)
    cause.note_whether_gone(turn, run, job)
    # Kubernetes rounds the Job's end down to a second, which can be before it was stopped.
    at = max(job.finished, run.started_at or 0) if job and job.finished and not job.stopped else None
    lifecycle.end(turn, run, outcome, problem, at, unsafe=_why_unsafe(turn, run, job) if problem else None)


def _watch_start(turn: Turn, run: Run, job: Job) -> Reason | None:
    """Show in status what keeps a run's Pod from starting. Returns why it is to be stopped, if it is."""
    known = turn.memory[JobMemory].progress.get(run.run_id)
    had_obstacle = known and known.obstacle
    stall, obstacle = start.watch(turn, job, run.started_at or 0)
    got_past_it = stall and stall.pulled and run.reason is Reason.POD_NOT_STARTED
    if obstacle:
        lifecycle.hold_up(turn, run, Problem(Reason.POD_NOT_STARTED, f"Job {job.name}: {obstacle}"))
    elif (stall is None or had_obstacle or got_past_it) and run.reason is not Reason.RUNNING_LONG:
        lifecycle.explain(run, None)
    if stall is None:
        lifecycle.set_overdue(run, False)
        return None
    lateness.report_overdue(turn, run, stall.since, "no Pod has started")
    if stall.deadline is None or turn.wait_until(stall.deadline):
        return None
    if start.may_be_pulling(turn, job, stall.deadline):
        return None
    if turn.memory[JobMemory].inspected_up_to >= stall.deadline:
        return stall.reason
    inspect_now(turn)  # The watch of the Pods may be behind.
    return None


class JobRun(Target):
    def launch(self, turn: Turn, run: Run) -> None:
        job = turn.seen.jobs.get(run.run_id)
        if job is None or job.gone:
            super().launch(turn, run)
        elif staging.is_usable(turn, job):  # An unusable one must be removed first, as it has the name.
            attach(turn, run, job, turn.now)
            self.follow(turn, run)

    def accepted(self, turn: Turn, run: Run, receipt: Accepted) -> None:
        job = turn.seen.jobs.get(run.run_id)
        if job is None:
            turn.memory[JobMemory].inspect(turn.now)
            obstacles.retry_at(turn, turn.now + UNSEEN_RETRY)
        elif staging.is_held_back(turn, job):
            return  # The request that staged this Job landed first. The next admission releases it.
        else:
            attach(turn, run, job, None if receipt.repeat else receipt.at)
        if receipt.repeat:
            lifecycle.count_repeat(turn.state)

    def prepare(self, turn: Turn) -> None:
        staging.stage_next(turn)

    def follow(self, turn: Turn, run: Run) -> None:
        job = turn.seen.jobs.get(run.run_id)
        if job and job.outcome is Outcome.SUCCEEDED:
            if not success.is_awaited(turn, run, job):
                doubt = success.doubt(turn, run, job)
                _end(turn, run, job, Outcome.UNKNOWN if doubt else Outcome.SUCCEEDED, doubt)
            return
        if job:
            cause.record(turn, run, job)
        if _is_abandoned(turn, run, job):
            progress_of(turn, run.run_id).lost_at = turn.now
            if not turn.wait_until(timeout_at(turn, run)):
                self.stop(turn, run, TIMED_OUT)
        elif since := _failure(turn, run, job):
            # A Job is marked as failed while its Pods still run.
            patience = (job.grace if job else DEFAULT_GRACE) + STOP_MARGIN
            if _living_pods(turn, run, job) and turn.wait_until(since + patience):
                progress_of(turn, run.run_id).seen_stopping = True
                return
            if not (job and (cause.needs_a_list(turn, job) or cause.is_awaited(turn, run, job))):
                _end(turn, run, job, Outcome.FAILED, _why_failed(turn, run, job))
        elif job and not job.stopped and staging.release(turn, run, job):
            if not turn.wait_until(timeout_at(turn, run)):
                self.stop(turn, run, TIMED_OUT)
            elif reason := _watch_start(turn, run, job):
                self.stop(turn, run, Problem(reason, ""))

    def is_ending(self, view: View, run: Run) -> bool:
        job = view.seen.jobs.get(run.run_id)
        if _is_abandoned(view, run, job):
            return False
        if job is None or job.gone or job.stopped or job.outcome or timeout_at(view, run) <= view.now:
            return True
        stall = start.stall_of(view, job, run.started_at or 0)
        return bool(stall and stall.deadline and stall.deadline <= view.now)

    def stop(self, turn: Turn, run: Run, problem: Problem) -> None:
        job = turn.seen.jobs.get(run.run_id)
        if _is_abandoned(turn, run, job):
            for pod in _living_pods(turn, run, job):
                turn.ask(StopPod(pod.name, pod.uid))
            _end(turn, run, job, Outcome.FAILED, problem)
        elif job and not (job.stopped or job.gone or job.outcome):
            turn.ask(StopJob(job.name, job.uid, problem.reason))

    def maybe_sent_until(self, view: View) -> float:
        return 0

    def may_have_been_sent(self, view: View, run: Run) -> bool:
        """Never, as the Jobs are listed before any slot is given up."""
        return False

    def note_lost_reply(self, turn: Turn, run: Run) -> None:
        turn.memory[JobMemory].inspect(turn.now)
