"""Real admission policies that refuse a Job, or the update that lifts a staged Pod's gate."""

import time
from contextlib import ExitStack, contextmanager

from rig.schedules import Declared, job_template, stamp, until

ADMISSION = "/apis/admissionregistration.k8s.io/v1"


@contextmanager
def policy(site, group, resource, operation, expression, **how):
    """It holds only in the test's namespace."""
    metadata = {"name": f"{site.namespace}-{resource}"}
    rule = {"apiGroups": [group], "apiVersions": ["v1"], "resources": [resource], "operations": [operation]}
    here = {"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": site.namespace}}}
    specs = {
        "validatingadmissionpolicies": {
            "matchConstraints": {"resourceRules": [rule], **here},
            "validations": [{"expression": expression, "message": "not on our watch", **how}],
        },
        "validatingadmissionpolicybindings": {"policyName": metadata["name"], "validationActions": ["Deny"]},
    }
    with ExitStack() as stack:
        for plural, spec in specs.items():
            site.cluster.create(f"{ADMISSION}/{plural}", {"metadata": metadata, "spec": spec})
            stack.callback(site.cluster.delete, f"{ADMISSION}/{plural}/{metadata['name']}")
        yield


def is_refused(site, *arguments):
    done = site.cluster.kubectl(*arguments, "--dry-run=server", "-n", site.namespace, check=False)
    return "not on our watch" in done.stderr


def test_a_job_that_a_policy_forbids_stalls_its_schedule_before_any_hand_over(site):
    spec = {"schedule": "0 0 1 1 *", "jobTemplate": job_template()}
    path = f"/apis/batch/v1/namespaces/{site.namespace}/cronjobs"
    site.cluster.create(path, {"metadata": {"name": "forbidden"}, "spec": spec})
    with policy(
        site, "batch", "jobs", "CREATE", "!object.metadata.name.startsWith('forbidden')", reason="Forbidden"
    ):
        until(lambda: is_refused(site, "create", "job", "forbidden", "--image=busybox"))
        site.apply({**site.manifest("forbidden"), "spec": {"fromCronJob": {}}})
        stalled = Declared(site, "forbidden").condition("Stalled", reason="LaunchRefused")

    assert "not on our watch" in stalled["message"]


def test_a_slot_whose_gate_cannot_be_lifted_is_launched_unstaged(site):
    # Only the Job controller may update a gated Pod, as it has a finalizer to remove.
    allowed = "!has(oldObject.spec.schedulingGates) || request.userInfo.username.contains('controller')"
    with policy(site, "", "pods", "UPDATE", allowed):
        spec = {"every": "1s", "notBefore": stamp(time.time() + 500), "stageAhead": "10m"}
        schedule = site.create("frozen", **spec, jobTemplate=job_template())
        (pod,) = until(lambda: site.pods(schedule.jobs()[0]))
        until(lambda: is_refused(site, "label", "pod", pod["metadata"]["name"], "a=b"))
        # A cluster too slow to stage in time gets another try, with longer notice.
        for count, notice in enumerate((4, 20, 60), 1):
            slot = stamp(time.time() + notice)
            schedule.edit(notBefore=slot, notAfter=slot)
            if (status := schedule.reaches("succeeded", count)).get("recentProblems"):
                break

    (problem,) = status["recentProblems"]
    assert (problem["reason"], "not on our watch" in problem["message"]) == ("StagingRefused", True)
    assert (status["counters"]["started"], status["counters"]["failed"]) == (count, 0)
    assert "basalt/staged" not in schedule.jobs()[-1]["metadata"]["annotations"]
