"""`finishWithin` and `pauseAfterFailures`, from real replicas to a pager, kubectl and the command line."""

import os
import subprocess

from rig.operators import BASALT
from rig.schedules import until
from rig.webhook import Answer, always, webhook_receiver


def basalt(site, *arguments):
    environment = os.environ | {"KUBECONFIG": str(site.cluster.kubeconfig)}
    command = [BASALT, *arguments, "-n", site.namespace]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)


def test_a_slow_failing_call_is_late_and_pauses_its_schedule_until_a_resume(site):
    with webhook_receiver() as service, webhook_receiver() as pager:
        always(service, Answer(400, delay=2.5))
        spec = {
            "every": "3s",
            "http": {"url": service.url},
            "concurrencyPolicy": "Forbid",
            "finishWithin": "1s",
            "pauseAfterFailures": 1,
            "onFailure": {"http": {"url": pager.url, "keyFrom": site.secret("pager", key="a" * 32)}},
        }

        def pages():
            return [each.json.get("payload", {}).get("class", "resolved") for each in pager.requests]

        # A slot from before the leader has seen the object would get the benefit of the doubt.
        (payout,) = site.apply(site.manifest("payout", **spec, suspend=True))
        payout.condition("Ready", reason="Suspended")
        site.apply(site.manifest("payout", **spec))
        payout.condition("Ready", reason="SelfPaused")
        assert "Late" in [each["reason"] for each in payout.status()["recentProblems"]]
        until(lambda: pages()[-1:] == ["SelfPaused"])

        always(service, Answer())
        synced = {"annotations": {"basalt/resume": "from-git"}}
        site.apply(site.manifest("payout", synced, **spec | {"finishWithin": "1m"}))
        until(lambda: payout.status()["requests"][0]["refused"])
        payout.condition("SelfPaused")
        status = basalt(site, "status")
        assert status.returncode == 1 and "Halted" in status.stdout, status

        resumed = basalt(site, "resume", "payout", "--reason=the service is back", "--pickup-timeout=90")
        assert resumed.returncode == 0 and "resumed" in resumed.stdout, resumed
        assert "the service is back" in payout.event("Requested")["message"]
        until(lambda: pages()[-1] == "resolved")
        assert "selfPaused" not in payout.status()
