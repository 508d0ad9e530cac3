"""A run whose Pod is taken from it ends with the cause, and gives way to the runs that it held up."""

import pytest

from basalt.sandbox.node import BUSYBOX
from basalt.sandbox.node.images import file, folder, from_archive
from basalt.sandbox.node.root import root_files
from rig.node import recordings
from rig.node.archives import oci_archive
from rig.node.scenarios import DRAINED, NODE_LOST, PREEMPTED, REBOOTED, RETRIED_ELSEWHERE, Scenario, template
from rig.node.stage import PATIENCE, check_logs
from rig.schedules import RARELY, seconds, until

pytestmark = pytest.mark.timeout(420)
QUICK = template("true")


class HeldUp:
    """Two runs at work. One makes its own Schedule skip slots, and one has its group's only place."""

    def __init__(self, stage, scenario):
        self._stage, self._scenario = stage, scenario
        labels = stage.group(scenario.name, maxActive=1)
        self.forbidding = stage.begin(scenario)
        self.holder = stage.begin(scenario, f"{scenario.name}-holder", labels)
        for schedule in (self.forbidding, self.holder):
            stage.working_pod(schedule)
        self.waiter = stage.site.create(
            f"{scenario.name}-waiter", {"labels": labels}, **RARELY, jobTemplate=QUICK
        )
        self.waiter.ask()
        self.forbidding.edit(
            cron=None, notBefore=None, every="5s", concurrencyPolicy="Forbid", jobTemplate=QUICK
        )
        self.forbidding.reaches("skippedOverlaps", 1)
        assert self.waiter.status()["waiting"][0]["reason"] == "WaitingForGroup"

    def ends(self, **how):
        self._played = [self._stage.conclude(each, **how) for each in (self.forbidding, self.holder)]
        recordings.keep(self._scenario, self._played[0])

    def gives_way(self):
        until(lambda: self.forbidding.count("succeeded"), PATIENCE)
        self.forbidding.settle()
        assert self.waiter.ended(1)["outcome"] == "Succeeded"
        for played, successor in zip(self._played, (self.forbidding, self.waiter), strict=True):
            self._scenario.check(played.run)
            check_logs(self._scenario, played.logs)
            later = [job for job in successor.jobs() if job["metadata"]["name"] != played.run["jobName"]]
            launched = min(seconds(job["metadata"]["creationTimestamp"]) for job in later)
            assert launched >= int(_given_up_at(played))


def _given_up_at(played):
    """When its container ended, or else when the grace period of its deletion did."""
    pod = [body for _, resource, _, body in played.changes if resource == "pods"][-1]
    ending = pod["status"]["containerStatuses"][0]["state"].get("terminated")
    return seconds(ending["finishedAt"] if ending else pod["metadata"]["deletionTimestamp"])


@pytest.fixture(autouse=True)
def _free_node(stage):
    """A test that has failed leaves its Pods at work."""
    stage.site.clear()


def test_a_drain(stage, node):
    runs = HeldUp(stage, DRAINED)
    try:
        node.kubectl("drain", "node-1", "--timeout=90s")
        runs.ends()
    finally:
        node.kubectl("uncordon", "node-1")
    runs.gives_way()


def test_a_preemption(stage, node):
    runs = HeldUp(stage, PREEMPTED)
    node.create("/apis/scheduling.k8s.io/v1/priorityclasses", {"metadata": {"name": "urgent"}, "value": 1000})
    main = {"name": "main", "image": BUSYBOX, "command": ["true"], "resources": {"requests": {"cpu": "900m"}}}
    spec = {"priorityClassName": "urgent", "restartPolicy": "Never", "containers": [main]}
    node.create(stage.site.core("pods"), {"metadata": {"name": "urgent"}, "spec": spec})
    runs.ends()
    runs.gives_way()


def test_a_reboot(stage, node):
    runs = HeldUp(stage, REBOOTED)
    guest = node.sandbox.guests[0]
    # What the guest has not yet written to its disk is lost with the power, and the test wants the log.
    pod = stage.pods(runs.holder)[0]["metadata"]["name"]
    stage.site.kubectl("exec", pod, "--", "sync")
    guest.kill()
    guest.start()
    runs.ends()
    runs.gives_way()


def test_a_node_holds_an_added_image_after_its_next_boot(stage, node, tmp_path):
    program = (root_files(node.sandbox.version) / "bin/busybox").read_bytes()
    private = file("home/note", b"only mine\n", 0o600)
    private[0].uid = 65532
    lower = [folder("bin"), file("bin/busybox", program, 0o755), folder("home"), file("home/old", b"")]
    layers = [lower, [file("home/.wh.old", b""), private]]
    config = {"User": "65532", "Entrypoint": ["/bin/busybox", "sh", "-c", "id -u; ls /home; cat /home/note"]}
    node.sandbox.images.append(from_archive("app:1", oci_archive(tmp_path / "app.tar", layers, config)))
    node.sandbox.guests[0].restart()

    confined = {"runAsNonRoot": True, "readOnlyRootFilesystem": True}
    job = template("", containers=[{"name": "main", "image": "app:1", "securityContext": confined}])
    assert stage.play(Scenario("added", job, {})).logs.stdout == "65532\nnote\nonly mine\n"


def test_a_node_that_never_comes_back(stage, node):
    # Kubernetes evicts nothing while every Node is down, so the one that is lost is a second.
    survivor, lost = node.sandbox.guests
    lost.start()
    node.patch(survivor.path, {"spec": {"unschedulable": True}})
    try:
        retrying = stage.begin(RETRIED_ELSEWHERE)
        runs = HeldUp(stage, NODE_LOST)
        stage.working_pod(retrying)
    finally:
        lost.kill()
        node.patch(lost.path, {"spec": {"unschedulable": True}})
        node.patch(survivor.path, {"spec": {"unschedulable": False}})

    runs.ends(pods_end=False)
    retried = stage.conclude(retrying, pods_end=False)
    recordings.keep(RETRIED_ELSEWHERE, retried)
    runs.gives_way()
    RETRIED_ELSEWHERE.check(retried.run)
    check_logs(RETRIED_ELSEWHERE, retried.logs)
    # Kubernetes itself still waits for the lost node.
    for schedule, condition in ((runs.holder, "FailureTarget"), (retrying, "SuccessCriteriaMet")):
        assert [each["type"] for each in schedule.jobs()[0]["status"]["conditions"]] == [condition]
