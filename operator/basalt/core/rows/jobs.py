"""The Jobs of a run's rows. They are kept until status has the run's outcome, so they can be counted."""

from basalt.api.reasons import Outcome, Problem, Reason
from basalt.api.status.rows import NamedRow, RowProgress
from basalt.api.status.run import Run
from basalt.core.effects import StopJob
from basalt.core.rows.memory import Attempts
from basalt.core.runs.retry_policy import MAY_BE_DONE, MAY_BE_RUNNING
from basalt.core.targets.job import errands, start
from basalt.core.turn import Turn, View
from basalt.core.workloads.item_jobs import NO_JOBS, RunJobs
from basalt.core.workloads.jobs import Job
from basalt.core.workloads.pods import STOP_MARGIN


def of(view: View, run: Run) -> RunJobs:
    return view.seen.item_jobs.by_run.get(run.run_id, NO_JOBS)


def stop(turn: Turn, run: Run, reason: Reason) -> None:
    for job in of(turn, run).going.values():
        if not job.stopped:
            turn.ask(StopJob(job.name, job.uid, reason))


def judge_successes(turn: Turn, run: Run, attempts: Attempts) -> None:
    """A Job's Pod may have been interrupted, which is known for only a while."""
    succeeded = of(turn, run).ended[Outcome.SUCCEEDED]
    for uid in succeeded.keys() - attempts.doubts.keys():
        is_known, doubt = errands.judge_success(turn, succeeded[uid])
        if is_known:
            attempts.doubts[uid] = doubt


def _own(progress: RowProgress) -> int:
    return progress.sent - (progress.sent_earlier or 0)


def _with_living_pods(view: View, run: Run) -> list[Job]:
    """A Job is marked as failed while its Pods still run."""
    pods_of = view.seen.item_jobs.pods_of
    failed = of(view, run).ended[Outcome.FAILED].values()
    return [job for job in failed if any(not pod.over for pod in pods_of(job))]


def why_unsafe(view: View, run: Run, attempts: Attempts) -> str | None:
    """Why the rows that failed must not be tried again."""
    if _with_living_pods(view, run):
        return MAY_BE_RUNNING
    return MAY_BE_DONE if any(attempts.doubts.values()) else None


def are_awaited(turn: Turn, run: Run, progress: RowProgress, attempts: Attempts) -> bool:
    """Jobs that the view lacks are waited for as long as it could be stale."""
    jobs = of(turn, run)
    if jobs.going or not jobs.ended[Outcome.SUCCEEDED].keys() <= attempts.doubts.keys():
        return True
    for job in _with_living_pods(turn, run):
        since = job.stopped[1] if job.stopped else job.finished or job.created
        if turn.wait_until(since + job.grace + STOP_MARGIN):
            return True  # They hold the run's place in a group, and make another try unsafe.
    return len(jobs) < _own(progress) and turn.wait_until(attempts.launched_until + start.STALE)


def outcomes(
    turn: Turn, run: Run, progress: RowProgress, attempts: Attempts
) -> tuple[RowProgress, Problem | None]:
    """The progress, in which a row whose Job did not succeed has become one that failed."""
    jobs = of(turn, run)
    failed, succeeded = list(jobs.ended[Outcome.FAILED].values()), jobs.ended[Outcome.SUCCEEDED]
    doubted, gone = (
        [job for uid, job in succeeded.items() if attempts.doubts[uid]],
        max(_own(progress) - len(jobs), 0),
    )
    rows = [
        (job.item or "", NamedRow.of(job.item_id, None, f"Job {job.name} {what}"))
        for what, each in (("failed", failed), ("was interrupted", doubted))
        for job in each
    ]
    counted = progress.with_failures(rows).plus(
        sent=len(succeeded) - len(doubted) - _own(progress), failed=gone
    )
    if failed or doubted:
        return counted, errands.why_it_failed(turn, failed[0]) if failed else attempts.doubts[doubted[0].uid]
    deleted = Problem(Reason.JOB_DELETED, f"{gone} of its Jobs were deleted before the run ended")
    return counted, deleted if gone else None
