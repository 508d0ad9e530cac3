"""Reading how far a Pod has got."""

import pytest

from basalt.core.workloads.pods import Progress, read_pod

RUNNING = {"state": {"running": {}}}
DONE = {"state": {"terminated": {"exitCode": 0}}}
GIVEN_UP = {"state": {"terminated": {"exitCode": 137, "reason": "ContainerStatusUnknown"}}}
METADATA = {"name": "a", "uid": "a", "creationTimestamp": "2027-01-01T00:00:00Z"}


def waiting(reason, **more):
    return {"state": {"waiting": {"reason": reason, "message": "why"}}, **more}


@pytest.mark.parametrize(
    ("init", "main", "progress", "obstacle"),
    [
        ([], [waiting("ContainerCreating")], Progress.PENDING, None),
        ([], [waiting("ErrImagePull")], Progress.PENDING, "ImagePullBackOff: why"),
        ([], [waiting("CrashLoopBackOff", restartCount=2)], Progress.STARTED, None),
        ([], [GIVEN_UP], Progress.PENDING, None),
        ([], [RUNNING, waiting("ImagePullBackOff")], Progress.PENDING, "ImagePullBackOff: why"),
        ([RUNNING], [waiting("PodInitializing")], Progress.INITIALIZING, None),
        ([{**RUNNING, "name": "sidecar"}], [waiting("PodInitializing")], Progress.PENDING, None),
        ([DONE], [waiting("ImagePullBackOff")], Progress.PENDING, "ImagePullBackOff: why"),
        ([RUNNING], [waiting("ImagePullBackOff")], Progress.PENDING, "ImagePullBackOff: why"),
        (
            [waiting("InvalidImageName")],
            [waiting("PodInitializing")],
            Progress.PENDING,
            "InvalidImageName: why",
        ),
    ],
)
def test_a_pod_has_started_once_its_own_work_runs(init, main, progress, obstacle):
    spec = {"initContainers": [{"name": "sidecar", "restartPolicy": "Always"}]}
    status = {"phase": "Pending", "initContainerStatuses": init, "containerStatuses": main}
    pod = read_pod({"metadata": METADATA, "spec": spec, "status": status})
    assert (pod.progress, pod.obstacle) == (progress, obstacle)
