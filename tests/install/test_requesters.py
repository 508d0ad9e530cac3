"""Who made a request, with two users and the chart's admission policy on the real API server."""

import json
import os
import subprocess

from basalt.api.signatures import POLICY_MESSAGE
from rig import chart
from rig.authors import author, refusal
from rig.deployment import installed
from rig.operators import BASALT
from rig.schedules import RARELY, served, until


def test_a_request_has_its_own_users_name_or_none(cluster, tmp_path):
    with served(cluster, tmp_path, replicas=1) as site:
        namespace, schedule = site.namespace, site.create("payout", **RARELY)
        schedule.condition("Ready")
        author(cluster, namespace, "alice", "basalt.dev")
        bob = author(cluster, namespace, "bob", "basalt.dev", "batch")
        alice = f"system:serviceaccount:{namespace}:alice"
        environment = {
            **os.environ,
            "KUBECONFIG": str(chart.account_kubeconfig(cluster, tmp_path, namespace, "alice")),
        }

        def as_alice(*arguments):
            return subprocess.check_output([BASALT, *arguments, "-n", namespace], env=environment, text=True)

        def run(reason):
            return json.loads(
                as_alice("run", "payout", "--wait", "--pickup-timeout=90", "--reason", reason, "-o", "json")
            )

        assert run("no policy")["requestedBy"] == f"{alice} (unverified)"

        objects = chart.render(namespace, namespaces=[namespace])
        with installed(
            cluster, chart.of_kind(objects, "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding")
        ):
            forged = {"annotations": {"basalt/retry-by": f"{alice}\n\n\nlatest/a"}}
            until(
                lambda: (
                    POLICY_MESSAGE in refusal(bob.patch, schedule.path, {"metadata": forged}, dryRun="All")
                )
            )
            signed = run('ticket "7" $(id)')
            assert (signed["requestedBy"], signed["requestReason"]) == (alice, 'ticket "7" $(id)')

            bare = {"metadata": {"annotations": {"basalt/run-now": "true"}}}
            bob.patch(schedule.path, bare, fieldManager="kubectl-annotate")
            schedule.reaches("succeeded", 3)
            newest = schedule.status()["recentRuns"][0]
            assert "requestedBy" not in newest and newest["requestManager"] == "kubectl-annotate"

            as_alice("pause", "payout", "--reason", "audit")
            until(lambda: schedule.status().get("pausedBy") == f"{alice}: audit")
            history = as_alice("history", "payout")
            assert f"Run {signed['runId']} was requested by {alice}: ticket" in history
            assert f"Paused by {alice}: audit" in history

            restored = site.manifest("restored", forged, **RARELY)
            assert bob.create(schedule.path.rpartition("/")[0], restored)["metadata"]["annotations"]

        def events():
            return [
                each for each in cluster.get(site.core("events"))["items"] if each["reason"] == "Requested"
            ]

        until(lambda: len(events()) == 4)
        assert f"pause requested by {alice}: audit" in [each["message"] for each in events()]
        assert [
            (each.get("requestedBy"), each["request"]) for each in site.operators.all[0].events("request")
        ] == [
            (f"{alice} (unverified)", "run-now"),
            (alice, "run-now"),
            (None, "run-now"),
            (alice, "pause"),
        ]
