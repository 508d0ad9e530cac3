"""Whether a Job that has succeeded can be believed.

Many programs exit with 0 when they are told to stop. The Job controller counts such a Pod as a success if it
ends before the controller has seen its deletion, and always under `podReplacementPolicy: Failed` or a
`podFailurePolicy`. Nothing says whether the program finished its work first.
"""

from basalt.api.reasons import Problem, Reason
from basalt.api.status.run import Run
from basalt.core.runs import lifecycle
from basalt.core.targets.job import cause
from basalt.core.targets.job.start import STALE, pods_of
from basalt.core.turn import Turn, View
from basalt.core.workloads.jobs import Job
from basalt.core.workloads.pod_failures import Cause


def _lacks_whole_pods(view: View, run: Run, job: Job) -> bool:
    """Whether too few of the Pods in sight have succeeded undisturbed."""
    whole = sum(
        pod.succeeded and not (pod.cause or (pod.deleted and pod.name == run.pod_name))
        for pod in pods_of(view, job)
    )
    return job.pods_watched and whole < job.completions


def _interruption(view: View, job: Job) -> Cause | None:
    return view.seen.interruptions.get((view.definition.owner.namespace, job.uid))


def is_awaited(turn: Turn, run: Run, job: Job) -> bool:
    """Whether news of how a Pod has ended may be on its way, as the watch of the Pods can be behind."""
    if not _lacks_whole_pods(turn, run, job):
        return False
    is_known = _interruption(turn, job) and all(pod.over for pod in pods_of(turn, job))
    return not is_known and turn.wait_until((job.finished or 0) + STALE)


def doubt(turn: Turn, run: Run, job: Job) -> Problem | None:
    """Why the Job's success proves nothing, if so. The run is left with a cause only in that case."""
    interruption = _interruption(turn, job)
    # An earlier leader saw the only Pod being stopped, and the Job has counted no failure since.
    was_seen = run.pod_name and run.exit_code is None and (job.completions, job.failures) == (1, 0)
    if not ((interruption or was_seen) and _lacks_whole_pods(turn, run, job)):
        lifecycle.blame(run, None)
        return None
    if interruption:
        lifecycle.blame(run, interruption)
    words = f"it then exited with 0, so Job {job.name} has succeeded, but its work may not be done"
    return Problem(Reason.POD_INTERRUPTED, f"{cause.in_words(turn, run, job)}; {words}")
