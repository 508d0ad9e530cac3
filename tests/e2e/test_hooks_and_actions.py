"""Notices, HTTP calls and queue messages, from two real replicas to real receivers."""

import json

import boto3
import pytest

from rig.brokers import sqs_server
from rig.schedules import job_template, until
from rig.webhook import Answer, Held, always, keys, webhook_receiver
from rig.workers import bullmq_worker, celery_worker


@pytest.fixture
def webhook():
    with webhook_receiver() as server:
        yield server


def test_a_failing_jobs_notice_reaches_a_webhook_once(site, webhook):
    hook = {"http": {"urlFrom": site.secret("chat", url=webhook.url)}}
    backup = site.declare("Schedule", "backup", jobTemplate=job_template("exit 3"), onFailure=hook)
    losses = site.lease_losses
    run = backup.run()
    until(lambda: webhook.requests and not backup.status()["ledger"].get("outbox"))
    delivered = keys(webhook)
    assert len(set(delivered)) == 1
    assert len(delivered) <= 1 + site.lease_losses - losses

    # Neither a new leader nor a repeat within the hour gives another.
    leader = site.operators.leader()
    leader.stop()
    site.operators.start()
    assert backup.run()["reason"] == "JobFailed"
    until(lambda: not backup.status()["ledger"].get("outbox"))

    assert keys(webhook) == delivered
    notice = webhook.requests[0].json
    assert (notice["failure"]["runId"], notice["failure"]["jobName"]) == (run["runId"], run["jobName"])
    for words in ("backup", site.namespace, "JobFailed", run["jobName"]):
        assert words in notice["text"]


def test_a_call_is_retried_under_one_key(site, webhook):
    webhook.answers = [Answer(503), Answer(429)]
    losses = site.lease_losses
    run = site.declare("Schedule", "retried", http={"url": webhook.url, "payload": {"plan": "pro"}}).run()
    assert run["outcome"] == "Succeeded"
    assert set(keys(webhook)) == {run["runId"]}
    assert 3 <= len(webhook.requests) <= 3 + site.lease_losses - losses
    body = webhook.requests[-1].json
    assert (body["scheduleName"], body["trigger"], body["payload"]) == ("retried", "manual", {"plan": "pro"})


def test_a_call_fails_after_its_last_attempt(site, webhook):
    always(webhook, Answer(502))
    losses = site.lease_losses
    run = site.declare("Schedule", "hopeless", http={"url": webhook.url, "attempts": 2}).run()
    assert (run["outcome"], run["reason"]) == ("Failed", "HttpFailed")
    assert 2 <= len(webhook.requests) <= 2 * (1 + site.lease_losses - losses)
    assert "502" in run["message"]


def test_replace_ends_the_call_that_is_going(site, webhook):
    always(webhook, slow := Held(Answer()))
    call = {"url": webhook.url, "timeout": "4m"}
    schedule = site.declare("Schedule", "replaced", http=call, concurrencyPolicy="Replace")
    schedule.ask()
    until(lambda: webhook.requests)
    schedule.ask()
    first = schedule.ended(1)
    assert (first["runId"], first["outcome"], first["reason"]) == (keys(webhook)[0], "Failed", "Replaced")
    slow.release()
    assert schedule.ended(2)["outcome"] == "Succeeded"


def test_timeout_ends_a_call_that_hangs(site, webhook):
    always(webhook, slow := Held(Answer()))
    run = site.declare("Schedule", "hangs", http={"url": webhook.url, "timeout": "4m"}, timeout="2s").run()
    assert (run["outcome"], run["reason"]) == ("Failed", "TimedOut")
    slow.release()


def test_a_rotated_secret_takes_effect_with_no_restart(site, webhook):
    call = {"url": webhook.url, "headersFrom": {"Authorization": site.secret("api", token="old")}}
    site.declare("Schedule", "rotated", http=call, every="2s", suspend=False)
    until(lambda: webhook.requests[0].headers["Authorization"] == "old")
    site.secret("api", token="new")
    until(lambda: webhook.requests[-1].headers["Authorization"] == "new")


def test_a_bullmq_worker_gets_the_job(site, tmp_path):
    url, name = site.cluster.redis_url, f"{site.namespace}-bullmq"
    queue = {"driver": "bullmq", "name": name, "url": url, "task": "Close", "payload": {"plan": "pro"}}
    with bullmq_worker(tmp_path, 5, url, name) as seen:
        run = site.declare("Schedule", "bullmq", queue=queue).run()
        (job,) = until(seen)
    assert (job["id"], job["name"], job["data"]["plan"]) == (run["runId"], "Close", "pro")


def test_a_celery_worker_gets_the_call(site, tmp_path):
    url, name = site.cluster.redis_url, f"{site.namespace}-celery"
    queue = {"driver": "celery", "name": name, "url": url, "task": "record", "payload": {"plan": "pro"}}
    with celery_worker(tmp_path, url, name) as seen:
        run = site.declare("Schedule", "celery", queue=queue).run()
        (call,) = until(seen)
    assert (call["id"], call["arguments"]) == (run["runId"], {"plan": "pro"})


def test_an_sqs_consumer_gets_the_message(site, tmp_path):
    site.secret("aws", AWS_ACCESS_KEY_ID="id", AWS_SECRET_ACCESS_KEY="key")
    with sqs_server(tmp_path) as endpoint:
        login = {"aws_access_key_id": "id", "aws_secret_access_key": "key"}
        sqs = boto3.client("sqs", "us-east-1", endpoint_url=endpoint, **login)
        url = sqs.create_queue(QueueName="reports")["QueueUrl"]
        queue = {"driver": "sqs", "name": "reports", "url": url, "payload": {"plan": "pro"}}
        queue["options"] = {"credentialsFrom": {"name": "aws"}}
        run = site.declare("Schedule", "sqs", queue=queue).run()
        body = json.loads(until(lambda: sqs.receive_message(QueueUrl=url)["Messages"][0]["Body"]))
    assert (body["runId"], body["payload"]) == (run["runId"], {"plan": "pro"})
