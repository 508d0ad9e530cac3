"""Keeping on a run why its Pods have failed. It is saved at once, as a Pod may soon be gone."""

from basalt.api.run import Run
from basalt.core.causes import DELETED, Cause, latest
from basalt.core.effects import Inspect
from basalt.core.jobs import Job
from basalt.core.turn import Turn, View

WATCH_LAG = 3
"""How long a failed Job waits for news of a Pod that has been deleted."""


def _seen(view: View, job: Job) -> Cause | None:
    deleted = view.seen.causes.get((view.definition.owner.namespace, job.uid))
    return latest(deleted, *(pod.cause for pod in view.seen.pods_of(job)))


def record(turn: Turn, run: Run, job: Job) -> None:
    cause = _seen(turn, job)
    if cause and job.stopped and cause.at >= job.stopped[1]:
        return  # How a Pod ends once its Job has been stopped explains nothing.
    if cause and not (cause.reason == DELETED and (run.pod_name or job.stopped or job.gone)):
        run.exit_code, run.container = cause.exit_code, cause.container
        run.pod_reason, run.pod_name = cause.reason, cause.pod_name


def forget(run: Run) -> None:
    run.exit_code = run.container = run.pod_reason = run.pod_name = None


def is_awaited(turn: Turn, run: Run, job: Job) -> bool:
    """Whether a failed Job's cause may still be on its way, as the watch of the Pods can be behind."""
    if job.stopped or job.finished is None or not (job.failures and job.pods_watched):
        return False
    if sum(pod.over for pod in turn.seen.pods_of(job)) >= job.failures:
        return False
    if turn.state.inspected_up_to < min(job.finished, turn.now - 1):
        turn.state.inspect_since = turn.now
        turn.ask(Inspect(turn.now))
        return True
    return run.pod_name is None and turn.wait_until(job.finished + WATCH_LAG)


def in_words(view: View, run: Run, job: Job) -> str:
    """Such as `OOMKilled (exit code 137) in container main of Pod x`. Empty if no Pod has failed."""
    if run.pod_name is None:
        return ""
    what = run.pod_reason
    if run.exit_code is not None:
        what = f"exit code {run.exit_code}" if what == "Error" else f"{what} (exit code {run.exit_code})"
    where = f"container {run.container} of Pod" if run.container else "Pod"
    cause = _seen(view, job)
    detail = f": {cause.detail}" if cause and cause.detail and cause.pod_name == run.pod_name else ""
    return f"{what} in {where} {run.pod_name}{detail}"
