"""The `sqs` driver, with boto3 as the consumer."""

import json

import pytest
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

from basalt.api.drivers.celery import OnSqs
from basalt.api.drivers.sqs import Sqs, region_of
from basalt.api.reasons import Reason
from basalt.core.launch import NO_MARK, Accepted
from rig.eventually import eventually
from rig.launches import launch_of
from rig.webhook import Answer
from rig.workers import celery_worker


@pytest.fixture(autouse=True)
def credentials(outside):
    outside.secret("aws", AWS_ACCESS_KEY_ID="id\n", AWS_SECRET_ACCESS_KEY="key\n", AWS_SESSION_TOKEN="token")


def message(name, url, secret="aws", options=None, **more):
    options = {"credentialsFrom": {"name": secret}, **(options or {})}
    return launch_of({"queue": {"driver": "sqs", "name": name, "url": url, "options": options, **more}})


def received(sqs, url):
    messages = sqs.receive_message(QueueUrl=url, MaxNumberOfMessages=10).get("Messages", [])
    return [json.loads(each["Body"]) for each in messages]


async def test_the_body_is_the_tick_and_the_payload(outside, sqs):
    url = sqs.create_queue(QueueName="plain")["QueueUrl"]
    launch = message("plain", url, payload={"kind": "é"}, task="t")
    assert isinstance(await outside.send(launch), Accepted)
    (body,) = received(sqs, url)
    assert (body["runId"], body["payload"], body["task"]) == (launch.run_id, {"kind": "é"}, "t")


async def test_a_fifo_queue_drops_a_repeat(outside, sqs):
    url = sqs.create_queue(QueueName="once.fifo", Attributes={"FifoQueue": "true"})["QueueUrl"]
    first, second = message("once.fifo", url), message("once.fifo", url)
    receipts = [*await outside.send_all([first, second]), await outside.send(first)]
    assert all(isinstance(each, Accepted) for each in receipts)
    assert [body["runId"] for body in received(sqs, url)] == [first.run_id, second.run_id]


async def test_a_message_goes_to_the_group_that_is_named(outside, sqs):
    url = sqs.create_queue(QueueName="grouped.fifo", Attributes={"FifoQueue": "true"})["QueueUrl"]
    await outside.send(message("grouped.fifo", url, options={"messageGroupId": "billing"}))
    (got,) = sqs.receive_message(QueueUrl=url, AttributeNames=["All"])["Messages"]
    assert got["Attributes"]["MessageGroupId"] == "billing"


async def test_a_bare_endpoint_finds_the_queue_and_large_messages_go_apart(outside, sqs):
    url = sqs.create_queue(QueueName="large")["QueueUrl"]
    launches = [message("large", sqs.meta.endpoint_url, payload={"pad": "x" * 200_000}) for _ in range(6)]
    assert all(isinstance(each, Accepted) for each in await outside.send_all(launches))
    assert len(received(sqs, url)) == 6


async def test_a_missing_queue_is_named(outside, sqs):
    receipt = await outside.send(message("absent", f"{sqs.meta.endpoint_url}/123456789012/absent"))
    assert (receipt.problem.reason, receipt.maybe_sent) == (Reason.LAUNCH_REFUSED, False)
    assert "Queue" in receipt.problem.message


async def test_the_operators_own_credentials_are_never_used(outside, webhook, monkeypatch):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "ambient")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "ambient")
    launch = message("q", f"{webhook.url}/1/q", secret="absent")
    assert (await outside.verify(launch)).reason is Reason.SECRET_UNUSABLE
    assert (await outside.send(launch)).problem.reason is Reason.SECRET_UNUSABLE
    assert webhook.requests == []


@pytest.mark.parametrize(("options", "region"), [({}, "us-east-1"), ({"region": "eu-west-3"}, "eu-west-3")])
async def test_the_signature_covers_the_request_as_it_arrives(outside, webhook, options, region):
    await outside.send(message("q", f"{webhook.url}/1/q", options=options))
    (request,) = webhook.requests
    names = ("Content-Type", "Host", "X-Amz-Date", "X-Amz-Security-Token", "X-Amz-Target")
    arrived = AWSRequest(
        "POST", webhook.url + request.path, {n: request.headers[n] for n in names}, request.body
    )
    arrived.context["timestamp"] = request.headers["X-Amz-Date"]
    signer = SigV4Auth(Credentials("id", "key", "token"), "sqs", region)
    signature = signer.signature(signer.string_to_sign(arrived, signer.canonical_request(arrived)), arrived)
    assert request.headers["Authorization"].endswith(f"Signature={signature}")


async def test_one_refused_entry_fails_alone_and_an_unclear_reply_may_have_been_sent(outside, webhook):
    partial = {"Successful": [{"Id": "1"}], "Failed": [{"Id": "0", "SenderFault": True, "Code": "x"}]}
    webhook.answers = [Answer(body=json.dumps(partial).encode()), Answer(body=b"{}"), Answer(503)]
    launches = [message("q", f"{webhook.url}/1/q") for _ in range(2)]
    bad, good = await outside.send_all(launches)
    assert (bad.problem.reason, type(good)) == (Reason.LAUNCH_REFUSED, Accepted)
    assert (await outside.send(launches[0])).maybe_sent
    assert (await outside.send(launches[0])).maybe_sent


@pytest.mark.parametrize(
    ("host", "region"),
    [
        ("eu-west-1.queue.amazonaws.com", "eu-west-1"),
        ("cn-north-1.queue.amazonaws.com.cn", "cn-north-1"),
        ("queue.amazonaws.com", "us-east-1"),
        ("sqs-fips.us-gov-west-1.amazonaws.com", "us-gov-west-1"),
        ("sqs.eu-north-1.api.aws", "eu-north-1"),
        ("vpce-0a1-b2.sqs.eu-west-2.vpce.amazonaws.com", "eu-west-2"),
        ("sqs.mnq.fr-par.scaleway.com", "fr-par"),
        ("sqs.team-a.svc", "us-east-1"),
    ],
)
def test_the_region_is_read_from_the_host(host, region):
    assert region_of(host) == region


@pytest.mark.parametrize(("driver", "limit"), [("sqs", Sqs.max_payload), ("celery", OnSqs.max_payload)])
async def test_the_largest_payload_fits_with_its_tick_and_a_larger_is_refused_early(
    outside, sqs, driver, limit
):
    name = f"full-{driver}"
    url = sqs.create_queue(QueueName=name, Attributes={"MaximumMessageSize": "262144"})["QueueUrl"]
    address = url if driver == "sqs" else sqs.meta.endpoint_url.replace("http", "sqs")
    pad = "x" * (limit - len('{"pad":""}'))
    launch = message(name, address, driver=driver, task="t" * 512, payload={"pad": pad})
    assert isinstance(await outside.send(launch), Accepted)
    (got,) = sqs.receive_message(QueueUrl=url)["Messages"]
    assert 250 * 1000 < len(got["Body"]) < 256 * 1024 - 1500
    with pytest.raises(ValueError, match="an SQS message has room for"):
        message(name, address, driver=driver, task="t", payload={"pad": pad + "x"})


async def test_a_celery_worker_on_sqs_gets_each_call(outside, sqs, tmp_path):
    sqs.create_queue(QueueName="app-billing-eu")
    url = sqs.meta.endpoint_url.replace("http://", "sqs://id:k%2Fey@")
    queue = {
        "driver": "celery",
        "name": "billing.eu",
        "task": "record",
        "urlFrom": outside.secret("b", url=url),
    }
    launches = [
        launch_of({"queue": {**queue, "options": {"prefix": "app-", "args": [n]}}}) for n in range(12)
    ]
    assert [each.mark for each in await outside.send_all(launches)] == [None] * 12
    assert await outside.mark(launches[0]) is NO_MARK
    settings = {"queue_name_prefix": "app-", "region": "us-east-1", "wait_time_seconds": 1}
    with celery_worker(tmp_path, url, "billing.eu", **settings) as seen:
        eventually(lambda: len(seen()) == 12, timeout=90)
    assert {call["id"]: call["args"] for call in seen()} == {e.run_id: [n] for n, e in enumerate(launches)}

    huge = launch_of({"queue": {**queue, "payload": {"pad": "x" * 200_000}}})
    assert (await outside.verify(huge)).reason is Reason.INVALID_DEFINITION
