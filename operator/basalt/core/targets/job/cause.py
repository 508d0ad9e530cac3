"""Why a Job has failed. A run keeps the cause in its fields, saved at once, as a Pod may soon be gone."""

from dataclasses import replace

from basalt.api.reasons import Problem, Reason
from basalt.api.status.run import Run
from basalt.core.effects import Diagnose
from basalt.core.runs import lifecycle
from basalt.core.targets.job.memory import JobMemory, inspect_now, progress_of
from basalt.core.targets.job.start import pods_of
from basalt.core.turn import Turn, View
from basalt.core.workloads.jobs import Job
from basalt.core.workloads.pod_failures import DELETED, PROBES, Cause, latest

WATCH_LAG = 3
"""How long a failed Job waits for news of a Pod that has been deleted."""
EVENTS_LAG = 15
"""How long it waits to learn whether a probe has had a container killed."""
_STOPPED = {
    Reason.REPLACED: "was stopped to make way for a later run",
    Reason.TIMED_OUT: "was stopped at its timeout",
    Reason.NEVER_STARTED: "was stopped, as none of its Pods had started",
    Reason.JOB_FAILED: "was stopped, as it had lost a Pod and no other had started",
    Reason.CANCELLED: "was cancelled on request",
}


def _seen(view: View, job: Job) -> Cause | None:
    deleted = view.seen.causes.get((view.definition.owner.namespace, job.uid))
    return latest(deleted, *(pod.cause for pod in pods_of(view, job)))


def _reason(turn: Turn, run: Run, job: Job, cause: Cause) -> str:
    """Only an Event says that a probe was why a container ended."""
    if cause.probed_pod is None:
        return cause.reason
    if run.pod_name == cause.pod_name and run.pod_reason and run.pod_reason in PROBES.values():
        return run.pod_reason
    probed = progress_of(turn, job.run_id).probed
    if probed and probed[0] == cause.probed_pod:
        return probed[1] or cause.reason
    turn.ask(Diagnose(job.run_id, cause.probed_pod, cause.container))
    return cause.reason


def record(turn: Turn, run: Run, job: Job) -> None:
    cause = _seen(turn, job)
    if cause is None or (job.stopped and cause.at >= job.stopped[1]):
        return  # How a Pod ends once its Job has been stopped explains nothing.
    if cause.reason == DELETED and (job.stopped or job.gone or run.pod_reason not in (None, DELETED)):
        return
    lifecycle.blame(run, replace(cause, reason=_reason(turn, run, job, cause)))


def _lacks_pods(view: View, job: Job) -> bool:
    return job.pods_watched and sum(pod.over for pod in pods_of(view, job)) < job.failures


def is_awaited(turn: Turn, run: Run, job: Job) -> bool:
    """Whether a failed Job's cause may still be on its way, as the watch of the Pods can be behind."""
    if job.stopped or job.finished is None:
        return False
    asking = (each for each in turn.state.asked if isinstance(each, Diagnose) and each.container)
    if any(each.run_id == job.run_id for each in asking) and turn.wait_until(job.finished + EVENTS_LAG):
        return True
    return run.pod_name is None and _lacks_pods(turn, job) and turn.wait_until(job.finished + WATCH_LAG)


def needs_a_list(turn: Turn, job: Job) -> bool:
    """List a failed Job's Pods if the watch may lack some of them. Returns whether the run waits for that."""
    if job.stopped:  # A Pod that is not in view yet may still be running.
        is_unseen = job.pods_watched and not progress_of(turn, job.run_id).seen_stopping
        since = job.stopped[1] if is_unseen else None
    else:
        since = job.finished if _lacks_pods(turn, job) else None
    if since is None or turn.memory[JobMemory].inspected_up_to >= min(since, turn.now - 1):
        return False
    inspect_now(turn)
    return True


def in_words(view: View, run: Run, job: Job) -> str:
    """Such as `OOMKilled (exit code 137) in container main of Pod x`. Empty if no Pod has failed."""
    if run.pod_name is None:
        return ""
    what = run.pod_reason
    if run.exit_code is not None:
        what = f"exit code {run.exit_code}" if what == "Error" else f"{what} (exit code {run.exit_code})"
    where = f"container {run.container} of Pod" if run.container else "Pod"
    words, cause = f"{what} in {where} {run.pod_name}", _seen(view, job)
    if cause and cause.pod_name == run.pod_name:
        words += (f" on node {cause.node}" if cause.node else "") + (
            f": {cause.detail}" if cause.detail else ""
        )
    return words


def stopped(view: View, run: Run, job: Job, reason: Reason, obstacle: str | None) -> Problem:
    """Why Basalt has stopped a Job, and what had gone wrong before."""
    cause = in_words(view, run, job)
    lost = next((pod for pod in pods_of(view, job) if not pod.over and pod.counts_until <= view.now), None)
    if cause:
        obstacle = f"it had met {cause}"
    elif lost and lost.node and not obstacle:
        obstacle = f"node {lost.node} has not stopped Pod {lost.name}"
    return Problem(reason, f"Job {job.name} {_STOPPED[reason]}{f'; {obstacle}' if obstacle else ''}")


def failed(turn: Turn, run: Run, job: Job, obstacle: str | None) -> Problem:
    """Why a Job has failed by itself."""
    if run.pod_reason == DELETED and (job.message or "").startswith("DeadlineExceeded"):
        lifecycle.blame(run, None)  # A Job that runs out of time deletes its Pods itself.
    message, cause = f"Job {job.name} failed: {job.message}", in_words(turn, run, job)
    return Problem(Reason.JOB_FAILED, "; ".join(filter(None, (cause, message, None if cause else obstacle))))


def note_whether_gone(turn: Turn, run: Run, job: Job | None) -> None:
    """The log of the Pod that is blamed can be read only while that Pod exists."""
    kept = [pod.name for pod in pods_of(turn, job) if not pod.deleted] if job else ()
    lifecycle.set_pod_gone(run, run.pod_name is not None and run.pod_name not in kept)
