"""Real operators await real workers, across a failover."""

import json
import os
import subprocess

from rig.brokers import redis_server
from rig.operators import BASALT
from rig.schedules import served
from rig.webhook import Answer, always, webhook_receiver
from rig.workers import bullmq_worker, celery_worker


def test_runs_take_their_workers_outcomes_after_a_failover_and_nothing_piles_up(cluster, tmp_path):
    with (
        redis_server(tmp_path / "redis") as broker,
        webhook_receiver() as finder,
        served(cluster, tmp_path) as site,
    ):
        always(finder, Answer(body=json.dumps({"items": [{"id": "1"}, {"id": "2"}]}).encode()))
        bull = {"driver": "bullmq", "name": "jobs", "url": broker.url}
        celery = {"driver": "celery", "name": "tasks", "task": "work", "url": broker.url, "awaitResult": True}
        often = {"every": "1s", "suspend": False}
        beat = site.declare("Schedule", "beat", **often, concurrencyPolicy="Forbid", queue=bull)
        find, redispatch = {"http": {"url": finder.url}}, {"queue": {**bull, "name": "items"}}
        sweep = site.declare("Reconciler", "sweep", **often, find=find, redispatch=redispatch)
        raises = site.declare("Schedule", "raises", queue={**celery, "payload": {"error": "zqmarkerzq"}})
        late = site.declare("Schedule", "late", timeout="2s", queue={**bull, "name": "unread"})
        taken = site.declare("Schedule", "taken", queue={**celery, "name": "taken"})
        for each in raises, late, taken:
            each.condition("Ready")
            each.annotate("basalt/run-now", "go")

        assert late.reaches("failed", 1)["recentRuns"][0]["reason"] == "TimedOut"
        assert broker.client.llen("bull:unread:wait") == 0
        taken.reaches("started", 1)
        assert broker.client.rpop("taken")
        command = [BASALT, "cancel", "taken", "-n", site.namespace, "--pickup-timeout=90"]
        said = subprocess.check_output(
            command, env={**os.environ, "KUBECONFIG": str(cluster.kubeconfig)}, text=True
        )
        assert "has ended as Cancelled" in said and "one that has begun goes on" in said

        raises.reaches("started", 1)
        leader = site.operators.leader()
        leader.kill()
        site.operators.leader(but=leader)
        sweep.reaches("succeeded", sweep.count("succeeded") + 3)
        beat.reaches("skippedOverlaps", beat.count("skippedOverlaps") + 3)
        assert [broker.client.llen(f"bull:{name}:wait") for name in ("jobs", "items")] == [1, 2]

        with (
            bullmq_worker(tmp_path / "bullmq", 6, broker.url, "jobs") as jobs,
            celery_worker(tmp_path / "celery", broker.url, "tasks", backend=broker.url) as tasks,
        ):
            beat.reaches("succeeded", 2)
            status = raises.reaches("failed", 1)
    assert status["recentRuns"][0]["message"] == "the worker failed with KeyError"
    assert "zqmarkerzq" not in json.dumps(status)
    assert len(tasks()) == 1 and len({each["id"] for each in jobs()}) == len(jobs())
