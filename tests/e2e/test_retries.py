"""Real operators retry a Job, a call and a worker's job, across a failover."""

from rig.schedules import job_template, served, until
from rig.webhook import Answer, webhook_receiver
from rig.workers import bullmq_worker


def test_each_action_is_tried_again_under_a_new_id_and_only_the_last_failure_is_told(cluster, tmp_path):
    with (
        served(cluster, tmp_path) as site,
        webhook_receiver() as service,
        webhook_receiver() as hook,
        bullmq_worker(tmp_path / "worker", 6, cluster.redis_url, site.namespace) as worked,
    ):
        service.answers += [Answer(503)]
        policy = {"retry": {"attempts": 2, "delay": "2s"}, "onFailure": {"http": {"url": hook.url}}}
        template = job_template('test "$BASALT_ATTEMPT" = 2', backoffLimit=0)
        queue = {"driver": "bullmq", "name": site.namespace, "url": cluster.redis_url, "awaitResult": True}
        job = site.declare("Schedule", "job", **policy, jobTemplate=template)
        call = site.declare("Schedule", "call", **policy, http={"url": service.url, "attempts": 1})
        task = site.declare("Schedule", "task", **policy, queue={**queue, "payload": {"failures": 9}})
        for each in call, job, task:
            each.condition("Ready")
        call.ask()
        call.reaches("succeeded", 1)
        job.ask()
        task.ask()
        task.event("WaitingToRetry")
        site.operators.leader().stop()

        assert job.reaches("succeeded", 1)["recentRuns"][0]["attempt"] == 2
        counters = task.reaches("failed", 1)["counters"]
        until(lambda: hook.requests)
        assert len(job.jobs()) == 2
    assert (counters["started"], counters["retries"]) == (1, 1)
    assert [each.json["attempt"] for each in service.requests] == [1, 2]
    assert len({each.headers["Idempotency-Key"] for each in service.requests}) == 2
    first, second = worked()
    assert first["id"] != second["id"] and second["data"]["tick"]["attempt"] == 2
    assert {each.json["failure"]["runId"] for each in hook.requests} == {second["id"]}
