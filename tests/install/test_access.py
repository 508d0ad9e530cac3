"""What the real API server makes of the chart's policies and roles."""

import copy

from rig import chart
from rig.authors import author, bind, refusal
from rig.deployment import installed
from rig.schedules import RARELY, served, until

CALL = {"http": {"url": "https://example.invalid/"}}
SPECS = {
    "Schedule": {**RARELY, **CALL},
    "Reconciler": {**RARELY, "find": CALL, "redispatch": CALL},
}


def test_only_an_author_who_may_create_jobs_can_write_a_spec(cluster, tmp_path):
    with served(cluster, tmp_path, replicas=1) as site:
        namespace = site.namespace
        objects = chart.render(namespace, namespaces=[namespace])
        weak = author(cluster, namespace, "weak", "basalt.dev")
        strong = author(cluster, namespace, "strong", "basalt.dev", "batch")
        advice = f"permission to create jobs.batch in namespace {namespace}"
        policy = chart.of_kind(objects, "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding")
        with installed(cluster, policy):
            for kind, spec in SPECS.items():
                metadata = {"name": "work", "namespace": namespace}
                thing = {"apiVersion": "basalt.dev/v1", "kind": kind, "metadata": metadata, "spec": spec}
                path = chart.path_of(thing)
                until(lambda t=thing: advice in refusal(weak.create, chart.collection(t), t, dryRun="All"))
                strong.create(chart.collection(thing), thing)
                assert advice in refusal(weak.patch, path, {"spec": {"suspend": True}})
                assert weak.patch(path, {"metadata": {"labels": {"team": "a"}}})["metadata"]["labels"]
                assert strong.patch(path, {"spec": {"suspend": True}})["spec"]["suspend"]

            # The operator's claim of a run-now and its status writes pass too.
            schedule = site.create("by-hand", **RARELY)
            schedule.condition("Ready")
            run_now = {"metadata": {"annotations": {"basalt/run-now": "true"}}}
            weak.patch(schedule.path, run_now, fieldManager="kubectl-annotate")
            schedule.reaches("succeeded", 1)
            assert "basalt/run-now" not in schedule.get()["metadata"].get("annotations", {})


def test_the_built_in_roles_gain_every_kind_but_never_the_writing_of_status(cluster, namespace):
    users = {role: bind(cluster, namespace, role, "ClusterRole", role) for role in ("view", "edit", "admin")}

    def who_may(verb, resource):
        return [
            role for role in users if chart.may(cluster, users[role], verb, "basalt.dev", resource, namespace)
        ]

    with installed(cluster, chart.of_kind(chart.render(namespace, namespaces=[namespace]), "ClusterRole")):
        for plural in ("schedules", "reconcilers", "calendars", "schedulegroups"):
            until(lambda plural=plural: who_may("list", plural) == ["view", "edit", "admin"])
            until(lambda plural=plural: who_may("create", plural) == ["edit", "admin"])
            assert who_may("update", f"{plural}/status") == who_may("patch", f"{plural}/status") == []


def test_the_pod_meets_the_restricted_profile(cluster, namespace):
    objects = chart.render(namespace, networkPolicy={"enabled": True, "metricsFrom": [{"podSelector": {}}]})
    for thing in objects:
        cluster.apply(chart.path_of(thing), thing, dryRun="All", fieldValidation="Strict")
    labels = {"pod-security.kubernetes.io/enforce": "restricted"}
    cluster.patch(f"/api/v1/namespaces/{namespace}", {"metadata": {"labels": labels}})
    pods = f"/api/v1/namespaces/{namespace}/pods"
    [deployment] = chart.of_kind(objects, "Deployment")
    pod = deployment["spec"]["template"]
    pod["metadata"]["name"] = "basalt"
    lax = copy.deepcopy(pod)
    del lax["spec"]["securityContext"]
    with installed(cluster, chart.of_kind(objects, "ServiceAccount")):
        until(lambda: "violates PodSecurity" in refusal(cluster.create, pods, lax, dryRun="All"))
        assert refusal(cluster.create, pods, pod, dryRun="All") == ""
