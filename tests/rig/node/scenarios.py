"""What can happen to one run's Pod, and what Basalt must then say.

Each is played on a real node, on the stand-in kubelet, and from its recording on virtual time.
"""

from dataclasses import dataclass, field

from basalt.sandbox.node import BUSYBOX
from rig.node.registry import SLOW_IMAGE, registry_pod
from rig.pods import EXEC, UNPULLABLE

HANGS = "trap 'exit 143' TERM; echo working; sleep 600 & wait"
ENDS_POLITELY = "trap 'exit 0' TERM; echo working; sleep 600 & wait"
IGNORES_SIGTERM = "trap '' TERM; echo working; sleep 600"
RATIONED = "example.com/licence"
"""A resource of which the namespace's quota allows none."""
PATIENCE = "30s"
FAILS = {"exec": {"command": ["false"]}, "initialDelaySeconds": 5, "periodSeconds": 5}
GONE = "the run's Pod has been deleted"


def container(script, name="main", **fields):
    return {"name": name, "image": BUSYBOX, "command": ["sh", "-c", script], **fields}


def sidecar(script, **fields):
    return container(script, "sidecar", restartPolicy="Always", **fields)


def template(script, *, main=None, job=None, **pod):
    """A real node ignores the annotation that has the stand-in run the script."""
    spec = {"restartPolicy": "Never", "containers": [container(script, **(main or {}))], **pod}
    body = {"metadata": {"annotations": EXEC}, "spec": spec}
    return {"spec": {"backoffLimit": 0, "template": body, **(job or {})}}


@dataclass(frozen=True)
class Scenario:
    name: str
    template: dict
    run: dict
    """Fields of the run once it has ended. None means that it lacks the field."""
    says: str = ""
    """Part of the run's message."""
    log: str = ""
    """What `basalt logs` prints."""
    no_log: str = ""
    """Part of its error, if it has nothing to print."""
    policy: dict = field(default_factory=dict)
    deed: str | None = None
    """What someone does once the main container runs."""
    needs: dict | None = None
    """A Pod that must be at work before the run is asked for."""
    stand_in: bool = True
    """Whether the stand-in can play it."""

    def check(self, run):
        assert {key: run.get(key) for key in self.run} == self.run, run
        assert self.says in run.get("message", ""), run


def failed(pod_reason, exit_code, container="main", *, gone=None):
    cause = {"podReason": pod_reason, "exitCode": exit_code, "container": container, "podGone": gone}
    return {"outcome": "Failed", "reason": "JobFailed", **cause}


def stopped(reason, outcome="Failed"):
    return {"outcome": outcome, "reason": reason, "podReason": None}


def interrupted(name, job, pod_reason, deed):
    """A Job that waits for a deleted Pod to end takes exit code 0 for a success."""
    run = {"outcome": "Unknown", "reason": "PodInterrupted", "podReason": pod_reason, "podGone": True}
    return Scenario(name, template(ENDS_POLITELY, job=job), run, "exited with 0", no_log=GONE, deed=deed)


def never_starts(name, template, says, **more):
    more = {
        "policy": {"podStartTimeout": PATIENCE},
        "no_log": "none of the run's containers has started",
        **more,
    }
    return Scenario(name, template, stopped("NeverStarted"), says, **more)


SUCCEEDED = {"outcome": "Succeeded", "podReason": None, "message": None}

CAUSES = (
    never_starts(
        "missing-volume",
        template(
            "true",
            main={"volumeMounts": [{"name": "settings", "mountPath": "/settings"}]},
            volumes=[{"name": "settings", "configMap": {"name": "absent"}}],
        ),
        'configmap "absent" not found',
        policy={"podStartTimeout": "45s"},
        stand_in=False,
    ),
    Scenario(
        "crash-loop",
        template("echo crashing; exit 3", restartPolicy="OnFailure", job={"backoffLimit": 2}),
        failed("Error", 3, gone=True),
        no_log="under restartPolicy: OnFailure",
    ),
    Scenario(
        "evicted",
        template(
            f"head -c 3000000 /dev/zero >/pod-scratch/full; {HANGS}",
            main={"volumeMounts": [{"name": "scratch", "mountPath": "/pod-scratch"}]},
            volumes=[{"name": "scratch", "emptyDir": {"sizeLimit": "1Mi"}}],
        ),
        {"outcome": "Failed", "reason": "JobFailed", "podReason": "Evicted"},
        'EmptyDir volume "scratch" exceeds',
        no_log="node node-1 has removed it, and its log",
        deed="have the stand-in evict it",
    ),
    never_starts("missing-image", template("true", main={"image": UNPULLABLE}), "ImagePullBackOff"),
    never_starts(
        "missing-secret",
        template("true", main={"envFrom": [{"secretRef": {"name": "absent"}}]}),
        'CreateContainerConfigError: secret "absent" not found',
    ),
    never_starts(
        "unschedulable",
        template("true", nodeSelector={"disk": "none"}),
        "Unschedulable",
        policy={"podStartTimeout": "10s"},
    ),
    never_starts(
        "over-quota",
        template("true", main={"resources": {"limits": {RATIONED: "1"}}}),
        "exceeded quota",
        policy={"podStartTimeout": "15s"},
        stand_in=False,
    ),
    Scenario("succeeds", template("echo done"), SUCCEEDED, log="done\n"),
    Scenario("exit-code", template("echo broken; exit 3"), failed("Error", 3), "exit code 3", log="broken\n"),
    Scenario(
        "out-of-memory",
        template(
            "echo hungry; exec dd if=/dev/zero of=/dev/null bs=64M",
            main={"resources": {"limits": {"memory": "24Mi"}}},
        ),
        failed("OOMKilled", 137),
        "OOMKilled (exit code 137) in container main",
        log="hungry\n",
    ),
    Scenario(
        "missing-program",
        template("", main={"command": ["/no/such/binary"]}),
        failed("StartError", 128),
        "/no/such/binary",
        no_log="/no/such/binary",
    ),
    Scenario(
        "liveness-probe",
        template(HANGS, main={"livenessProbe": FAILS | {"failureThreshold": 1}}),
        failed("LivenessProbeFailed", 143),
        log="working\n",
        stand_in=False,
    ),
    Scenario(
        "startup-probe",
        template(HANGS, main={"startupProbe": FAILS | {"failureThreshold": 1}}),
        failed("StartupProbeFailed", 143),
        log="working\n",
        stand_in=False,
    ),
    Scenario(
        "pod-deleted",
        template(HANGS),
        failed("PodDeleted", 143, gone=True),
        no_log=GONE,
        deed="delete the Pod",
    ),
    Scenario(
        "pod-deleted-exits-0",
        template(ENDS_POLITELY),
        failed("PodDeleted", None, None, gone=True),
        no_log=GONE,
        deed="delete the Pod",
    ),
    interrupted("deleted-and-counted", {"podReplacementPolicy": "Failed"}, "PodDeleted", "delete the Pod"),
    interrupted(
        "drained-and-counted",
        {
            "podFailurePolicy": {
                "rules": [{"action": "Ignore", "onPodConditions": [{"type": "DisruptionTarget"}]}]
            }
        },
        "EvictionByEvictionAPI",
        "evict the Pod",
    ),
    Scenario("job-deleted", template(HANGS), stopped("JobDeleted"), no_log=GONE, deed="delete the Job"),
)

LIFECYCLES = (
    Scenario(
        "slow-init",
        template("echo done", initContainers=[container("sleep 35", "init")]),
        SUCCEEDED,
        log="done\n",
        policy={"podStartTimeout": PATIENCE},
    ),
    Scenario(
        "init-with-restart-policy",
        template("echo done", initContainers=[container("sleep 35", "init", restartPolicy="Never")]),
        SUCCEEDED,
        log="done\n",
        policy={"podStartTimeout": PATIENCE},
        stand_in=False,
    ),
    Scenario(
        "slow-pull",
        template(
            "",
            main={
                "image": SLOW_IMAGE,
                "command": ["/busybox", "echo", "done"],
                "volumeMounts": [{"name": "program", "mountPath": "/busybox", "readOnly": True}],
            },
            volumes=[{"name": "program", "hostPath": {"path": "/bin/busybox"}}],
        ),
        SUCCEEDED,
        log="done\n",
        policy={"podStartTimeout": PATIENCE},
        needs=registry_pod(),
        stand_in=False,
    ),
    Scenario(
        "crashing-sidecar",
        # The probe keeps the main container from slipping in while the sidecar is up.
        template("true", initContainers=[sidecar("exit 9", startupProbe=FAILS | {"failureThreshold": 99})]),
        {"outcome": "Failed", "reason": "NeverStarted", "container": "sidecar", "exitCode": 9},
        "exit code 9 in container sidecar",
        no_log=GONE,
        policy={"podStartTimeout": "40s"},
        stand_in=False,
    ),
    Scenario(
        "lingering-container",
        template("", containers=[container("echo done"), container(HANGS, "proxy")]),
        stopped("TimedOut"),
        no_log="basalt logs -f",
        policy={"timeout": PATIENCE},
    ),
    Scenario(
        "ignores-sigterm",
        template(IGNORES_SIGTERM, terminationGracePeriodSeconds=10),
        stopped("TimedOut"),
        no_log="basalt logs -f",
        policy={"timeout": PATIENCE},
    ),
    Scenario(
        "timeout-exits-0",
        template(ENDS_POLITELY),
        stopped("TimedOut"),
        no_log="basalt logs -f",
        policy={"timeout": "25s"},
    ),
    Scenario(
        "job-deadline",
        template(HANGS, job={"activeDeadlineSeconds": 25}),
        stopped("JobFailed"),
        "DeadlineExceeded",
        no_log="basalt logs -f",
    ),
    Scenario(
        "pod-deadline",
        template(HANGS, activeDeadlineSeconds=25),
        {"outcome": "Failed", "reason": "JobFailed", "podReason": "DeadlineExceeded"},
        log="working\n",
    ),
    Scenario(
        "init-fails",
        template("echo done", initContainers=[container("echo no schema; exit 4", "init")]),
        failed("Error", 4, "init"),
        log="no schema\n",
    ),
    Scenario("sidecar", template("echo done", initContainers=[sidecar(HANGS)]), SUCCEEDED, log="done\n"),
    Scenario(
        "fails-beside-sidecar",
        template("echo broken; exit 3", initContainers=[sidecar(HANGS)]),
        failed("Error", 3),
        log="broken\n",
    ),
    Scenario(
        "cancelled",
        template(HANGS),
        stopped("Cancelled", "Cancelled"),
        no_log="basalt logs -f",
        deed="cancel",
    ),
    Scenario(
        "cancelled-exits-0",
        template(ENDS_POLITELY),
        stopped("Cancelled", "Cancelled"),
        no_log="basalt logs -f",
        deed="cancel",
    ),
)

HOLDS = template(HANGS, main={"resources": {"requests": {"cpu": "300m"}}}, terminationGracePeriodSeconds=5)
"""Its request leaves no room for a Pod that needs most of the node."""
_LEAVES_AT_ONCE = {
    "terminationGracePeriodSeconds": 5,
    "tolerations": [
        {
            "key": "node.kubernetes.io/unreachable",
            "effect": "NoExecute",
            "operator": "Exists",
            "tolerationSeconds": 1,
        }
    ],
}
_DISRUPTED = {"outcome": "Failed", "reason": "JobFailed"}
DRAINED = Scenario(
    "drained", HOLDS, _DISRUPTED | {"podReason": "EvictionByEvictionAPI"}, "on node node-1", no_log=GONE
)
PREEMPTED = Scenario(
    "preempted", HOLDS, _DISRUPTED | {"podReason": "PreemptionByScheduler"}, "on node node-1", no_log=GONE
)
REBOOTED = Scenario("rebooted", HOLDS, failed("NodeRestarted", 255), "on node node-1", log="working\n")
NODE_LOST = Scenario(
    "node-lost",
    template(HANGS, **_LEAVES_AT_ONCE),
    _DISRUPTED | {"podReason": "DeletionByTaintManager"},
    "on node node-2",
    no_log="is on node node-2, which has stopped reporting",
)
RETRIED_ELSEWHERE = Scenario(
    "retried-elsewhere",
    template(
        f'[ "$NODE" = node-1 ] && echo done && exit; {HANGS}',
        main={"env": [{"name": "NODE", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}}]},
        job={"backoffLimit": 1},
        **_LEAVES_AT_ONCE,
    ),
    SUCCEEDED,
    log="done\n",
)
DISRUPTIONS = (DRAINED, PREEMPTED, REBOOTED, NODE_LOST, RETRIED_ELSEWHERE)
SCENARIOS = (*CAUSES, *LIFECYCLES, *DISRUPTIONS)
