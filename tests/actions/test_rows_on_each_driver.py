"""The rows of forEach reach real consumers through each queue driver."""

import json

import pytest

from rig.brokers import redis_cluster
from rig.eventually import eventually
from rig.rows import Fanner
from rig.webhook import Answer, always
from rig.workers import bullmq_worker, celery_worker

ROWS = [{"id": 1, "payload": {"price": 19.99}}, {"id": 2}]


@pytest.fixture
async def send(webhook):
    fanner = Fanner()
    fanner.outside.secret("aws", AWS_ACCESS_KEY_ID="id", AWS_SECRET_ACCESS_KEY="key")

    async def send(queue, rows=ROWS, **for_each):
        always(webhook, Answer(body=json.dumps({"items": rows}).encode()))
        action = {"queue": {"name": "rows", "payload": {"price": 0, "plan": "pro"}, **queue}}
        done = await fanner.define({"http": {"url": webhook.url}, **for_each}, action, at="08:00").run()
        assert (done.problem, done.progress.sent) == (None, len(rows))

    yield send
    await fanner.outside.egress.close()


async def test_a_bullmq_worker_gets_each_rows_payload_over_the_actions(send, broker, tmp_path):
    await send({"driver": "bullmq", "url": broker.url}, idField="accountId")
    with bullmq_worker(tmp_path, 5, broker.url, "rows") as seen:
        eventually(lambda: len(seen()) == 2, timeout=60)
    fields = [[each["data"][key] for key in ("accountId", "price", "plan")] for each in seen()]
    assert sorted(fields) == [[1, 19.99, "pro"], [2, 0, "pro"]]


async def test_a_celery_worker_gets_each_rows_args(send, broker, tmp_path):
    queue = {"driver": "celery", "url": broker.url, "task": "record", "options": {"args": ["usual"]}}
    await send(queue, [{"id": 1, "args": [42], "payload": {"plan": "free"}}, {"id": 2}])
    with celery_worker(tmp_path, broker.url, "rows") as seen:
        eventually(lambda: len(seen()) == 2, timeout=60)
    assert [(each["args"], each["arguments"]["plan"]) for each in seen()] == [
        ([42], "free"),
        (["usual"], "pro"),
    ]


async def test_a_batch_for_celery_on_rabbitmq_keeps_its_numbers_and_fits_in_a_frame(send, rabbit, tmp_path):
    rabbit.declare("rows")
    rows = [{"id": n, "payload": {"price": 19.99}} for n in range(1000)]
    await send({"driver": "celery", "url": rabbit.url, "task": "record"}, rows, batch=1000)
    with celery_worker(tmp_path, rabbit.url, "rows") as seen:
        eventually(lambda: sum(len(each["tick"]["items"]) for each in seen()) == 1000, timeout=60)
    assert json.loads(seen()[0]["tick"]["items"][0]["payload"]) == {"price": 19.99, "plan": "pro"}


async def test_rabbitmq_gets_a_message_for_each_row(send, rabbit):
    rabbit.declare("plain-rows")
    await send({"driver": "amqp", "url": rabbit.url, "name": "plain-rows"})
    bodies = [json.loads(each.body) for each in rabbit.take("plain-rows")]
    assert {each["item"]["id"]: each["payload"]["price"] for each in bodies} == {"1": 19.99, "2": 0}


async def test_sqs_gets_a_message_for_each_row(send, sqs):
    url = sqs.create_queue(QueueName="rows")["QueueUrl"]
    await send({"driver": "sqs", "url": url, "options": {"credentialsFrom": {"name": "aws"}}})
    messages = sqs.receive_message(QueueUrl=url, MaxNumberOfMessages=10)["Messages"]
    assert sorted(json.loads(each["Body"])["payload"]["price"] for each in messages) == [0, 19.99]


async def test_the_cursor_lies_in_its_queues_slot_of_a_cluster(send, tmp_path):
    with redis_cluster(tmp_path) as nodes:
        await send({"url": nodes[0].url})
        assert sorted(node.client.dbsize() for node in nodes) == [0, 2]
