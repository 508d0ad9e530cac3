"""`identity` on calls and on SQS, with moto as STS and SQS, and accounts that need no cluster."""

import asyncio
import json
import logging
import urllib.request
from contextlib import contextmanager

import boto3
import pytest
from pydantic import ValidationError

from basalt.actions.http import rendered
from basalt.api.actions.action import Action
from basalt.api.reasons import Reason
from basalt.core.launch import Accepted, Failed, Refused
from basalt.egress import Refusal
from basalt.egress.aws import sts_url
from rig.identities import ROLE, WithIdentities, bearer_of, form_of, sts_before, sts_error
from rig.launches import launch_of, new_owner
from rig.webhook import Answer, always, webhook_receiver

BILLING = {"serviceAccountName": "billing"}
BEARER = {**BILLING, "audience": "shop"}
SECRET = {"name": "s", "key": "k"}
OTHER_ROLE = ROLE.replace("billing", "other")


@pytest.fixture
def sts(sqs):
    with sts_before(sqs.meta.endpoint_url) as server:
        yield server


@pytest.fixture
async def outside(sts):
    launchers = WithIdentities(sts.url)
    yield launchers
    await launchers.egress.close()


@pytest.fixture
def url(sqs, request):
    return sqs.create_queue(QueueName=request.node.originalname[:80])["QueueUrl"]


def message(url, owner=None, **identity):
    queue = {"driver": "sqs", "name": url.rpartition("/")[2], "url": url, "identity": {**BILLING, **identity}}
    return launch_of({"queue": queue}, owner)


def call(url, owner=None, **identity):
    return launch_of({"http": {"url": url, "identity": {**BEARER, **identity}}}, owner)


def run_ids(sqs, url):
    messages = sqs.receive_message(QueueUrl=url, MaxNumberOfMessages=10).get("Messages", [])
    return [json.loads(each["Body"])["runId"] for each in messages]


async def test_a_token_is_shared_only_by_one_namespace_account_and_audience(outside, webhook):
    for launch in (
        call(webhook.url),
        call(webhook.url),
        call(webhook.url, new_owner("bank")),
        call(webhook.url, serviceAccountName="payroll"),
        call(webhook.url, audience="mail"),
    ):
        assert isinstance(await outside.send(launch), Accepted)
    assert [*map(bearer_of, webhook.requests)] == [
        *["token:shop:billing:shop:0"] * 2,
        "token:bank:billing:shop:1",
        "token:shop:payroll:shop:2",
        "token:shop:billing:mail:3",
    ]


async def test_a_cached_token_is_not_for_an_object_that_was_not_checked(outside, webhook):
    await outside.send(call(webhook.url))
    outside.accounts.unchecked.add(owner := new_owner())
    assert (await outside.send(call(webhook.url, owner))).problem.reason is Reason.IDENTITY_UNUSABLE
    assert len(webhook.requests) == 1


def test_a_rendered_call_has_a_stand_in_for_the_token():
    shown = rendered(call("https://receiver"))["headers"]["Authorization"]
    assert shown == "Bearer <a token of ServiceAccount billing for shop>"


async def test_a_token_follows_no_redirect(outside, webhook):
    with webhook_receiver() as elsewhere:
        webhook.answers = [Answer(307, {"Location": elsewhere.url})]
        assert isinstance(await outside.send(call(webhook.url)), Failed)
        assert elsewhere.connections == 0


async def test_a_token_that_is_refused_is_renewed_early(outside, webhook, monkeypatch):
    monkeypatch.setattr("basalt.egress.renewals.DOUBT_PAUSE", 0)
    webhook.answers = [Answer(401)]
    await outside.send(call(webhook.url))
    outside.egress.identities.renew()
    await asyncio.sleep(0)
    await outside.send(call(webhook.url))
    assert len({*map(bearer_of, webhook.requests)}) == 2


async def test_nothing_goes_to_a_public_address_in_the_clear(outside, webhook, monkeypatch):
    guard = outside.egress.guard
    assert guard.leaves_the_cluster("8.8.8.8") and not guard.leaves_the_cluster("10.96.0.7")
    monkeypatch.setattr(guard, "leaves_the_cluster", lambda address: True)
    for launch in call(webhook.url), message(f"{webhook.url}/1/q"):
        assert "only over TLS" in (await outside.verify(launch)).message
        assert "only over TLS" in (await outside.send(launch)).problem.message
    assert webhook.connections == 0


@contextmanager
def checking_signatures(moto):
    def after(requests):
        request = urllib.request.Request(
            f"{moto}/moto-api/reset-auth", requests, {"Content-Type": "text/plain"}
        )
        urllib.request.urlopen(request).close()

    after(b"0")
    try:
        yield
    finally:
        after(b"inf")


async def test_sqs_grants_what_the_role_may_do_and_no_more(outside, sqs, url):
    moto = sqs.meta.endpoint_url
    iam = boto3.client(
        "iam", "us-east-1", endpoint_url=moto, aws_access_key_id="a", aws_secret_access_key="b"
    )
    for role, action in ("billing", "sqs:*"), ("other", "s3:*"):
        policy = {
            "Version": "2012-10-17",
            "Statement": [{"Effect": "Allow", "Action": action, "Resource": "*"}],
        }
        iam.create_role(RoleName=role, AssumeRolePolicyDocument="{}")
        iam.put_role_policy(RoleName=role, PolicyName="p", PolicyDocument=json.dumps(policy))
    plain, other = message(url), message(url, roleArn=OTHER_ROLE)
    celery = {"driver": "celery", "task": "t", "name": url.rpartition("/")[2], "identity": BILLING}
    celery = launch_of({"queue": {**celery, "url": moto.replace("http", "sqs")}})
    assert [await outside.verify(each) for each in (plain, other)] == [None, None]
    with checking_signatures(moto):
        receipts = [await outside.send(each) for each in (plain, celery, other)]
    assert [*map(type, receipts)] == [Accepted, Accepted, Refused], receipts
    assert "AccessDenied" in receipts[2].problem.message


async def test_objects_share_an_exchange_only_within_a_namespace_and_a_role(outside, sts, url):
    launches = [message(url) for _ in range(1000)]
    assert not any(await asyncio.gather(*map(outside.verify, launches)))
    for launch in launches[0], message(url, new_owner("bank")), message(url, roleArn=OTHER_ROLE):
        assert isinstance(await outside.send(launch), Accepted)
    assert [
        (form["RoleArn"], form["RoleSessionName"], form["WebIdentityToken"][:-2])
        for form in map(form_of, sts.requests)
    ] == [
        (ROLE, "basalt.shop.billing", "token:shop:billing:sts.amazonaws.com"),
        (ROLE, "basalt.bank.billing", "token:bank:billing:sts.amazonaws.com"),
        (OTHER_ROLE, "basalt.shop.billing", "token:shop:billing:sts.amazonaws.com"),
    ]


async def test_an_object_that_was_not_checked_cannot_ride_in_anothers_batch(outside, sqs, url):
    launches = [message(url) for _ in range(4)]
    outside.accounts.unchecked = {launches[0].owner, launches[2].owner}
    assert [*map(type, await outside.send_all(launches))] == [Refused, Accepted] * 2
    assert run_ids(sqs, url) == [launches[1].run_id, launches[3].run_id]


async def test_two_identities_never_share_a_batch(outside, sts, url):
    celery = {"driver": "celery", "task": "t", "name": url.rpartition("/")[2]}
    celery["url"] = url.replace("http", "sqs").rsplit("/", 2)[0]
    identities = BILLING, {**BILLING, "roleArn": OTHER_ROLE}
    await outside.send_all([launch_of({"queue": {**celery, "identity": each}}) for each in identities])
    assert {form_of(each)["RoleArn"] for each in sts.requests} == {ROLE, OTHER_ROLE}


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (sts_error(403, "AccessDenied", "token:leak"), Reason.IDENTITY_UNUSABLE),
        (sts_error(400, "token:leak"), Reason.IDENTITY_UNUSABLE),
        (Answer(302, {"Location": "/token:leak"}), Reason.IDENTITY_UNUSABLE),
        (sts_error(400, "IDPCommunicationError", "token:leak"), Reason.BACKEND_UNAVAILABLE),
        (sts_error(503, "token:leak"), Reason.BACKEND_UNAVAILABLE),
        (Answer(body=b"token:leak"), Reason.BACKEND_UNAVAILABLE),
        (
            Answer(body=b"<a><Credentials><Expiration>token:leak</Expiration></Credentials></a>"),
            Reason.BACKEND_UNAVAILABLE,
        ),
        (Answer(body=b"token:leak" * 10_000), Reason.BACKEND_UNAVAILABLE),
        (Answer(raw=b"token:leak"), Reason.BACKEND_UNAVAILABLE),
    ],
)
async def test_a_fault_at_sts_fails_only_its_role_and_quotes_nothing(
    outside, sts, url, caplog, answer, reason
):
    caplog.set_level(logging.DEBUG)
    sts.instead[OTHER_ROLE] = answer
    receipt = await outside.send(failing := message(url, roleArn=OTHER_ROLE))
    assert (receipt.problem.reason, receipt.maybe_sent) == (reason, False)
    assert (await outside.verify(failing) is None) == (reason is Reason.BACKEND_UNAVAILABLE)
    assert isinstance(await outside.send(message(url)), Accepted)
    assert "token:" not in receipt.problem.message + caplog.text


async def test_keys_that_sqs_calls_expired_are_renewed_early(outside, sts, webhook, monkeypatch):
    monkeypatch.setattr("basalt.egress.renewals.DOUBT_PAUSE", 0)
    always(webhook, Answer(400, body=b"ExpiredToken"))
    async with asyncio.timeout(60):
        while len({each.headers["X-Amz-Security-Token"] for each in webhook.requests}) < 2:
            await outside.send(message(f"{webhook.url}/1/q"))
            outside.egress.identities.renew()


@pytest.mark.parametrize(
    ("fields", "sts"),
    [
        ({"url": "https://sqs.eu-west-1.amazonaws.com/1/q"}, "sts.eu-west-1.amazonaws.com"),
        ({"url": "https://sqs.cn-north-1.amazonaws.com.cn"}, "sts.cn-north-1.amazonaws.com.cn"),
        ({"url": "https://proxy", "options": {"region": "us-gov-west-1"}}, "sts.us-gov-west-1.amazonaws.com"),
        (
            {"driver": "celery", "task": "t", "url": "sqs://?region=ap-south-2"},
            "sts.ap-south-2.amazonaws.com",
        ),
        ({"driver": "celery", "task": "t", "url": "sqs://"}, "sts.us-east-1.amazonaws.com"),
    ],
)
def test_sts_is_that_of_the_queues_region(fields, sts):
    action = Action.model_validate({"queue": {"driver": "sqs", "name": "q", "identity": BILLING, **fields}})
    assert sts_url(action.queue.aws_region) == f"https://{sts}"


@pytest.mark.parametrize("region", ["s3", "s3-us-west-2", "execute-api"])
def test_a_region_cannot_name_another_host_at_amazon(region):
    with pytest.raises(Refusal, match="no AWS region"):
        sts_url(region)


HTTP = {"url": "https://receiver", "identity": BEARER}
SQS = {"driver": "sqs", "name": "q", "url": "https://sqs", "identity": BILLING}


@pytest.mark.parametrize(
    ("action", "words"),
    [
        ({"http": {"urlFrom": SECRET, "identity": BEARER}}, "not urlFrom"),
        ({"http": {**HTTP, "identity": BILLING}}, "audience"),
        ({"http": {**HTTP, "identity": {**BEARER, "roleArn": ROLE}}}, "roleArn"),
        (
            {"http": {**HTTP, "identity": {**BILLING, "audience": "https://kubernetes.default.svc"}}},
            "server's",
        ),
        ({"http": {**HTTP, "identity": {**BILLING, "audience": "sts.amazonaws.com"}}}, "STS's"),
        ({"http": {**HTTP, "identity": {**BEARER, "serviceAccountName": "../../x"}}}, "pattern"),
        ({"http": {**HTTP, "headers": {"AUTHORIZATION": "x"}}}, "no Authorization"),
        ({"http": {**HTTP, "headersFrom": {"Host": SECRET}}}, "no Host"),
        ({"http": {**HTTP, "url": "https://me:pw@receiver"}}, "has credentials"),
        ({"queue": {**SQS, "url": None, "urlFrom": SECRET}}, "not urlFrom"),
        ({"queue": {**SQS, "options": {"credentialsFrom": {"name": "s"}}}}, "credentialsFrom"),
        ({"queue": {**SQS, "driver": "celery", "task": "t", "url": "redis://r"}}, "needs an SQS url"),
        ({"queue": {**SQS, "driver": "celery", "task": "t", "url": "sqs://a:b@"}}, "has an access key"),
        ({"queue": {**SQS, "identity": {**BILLING, "roleArn": "billing"}}}, "pattern"),
    ],
)
def test_an_identity_that_is_unsafe_or_means_nothing_is_refused(action, words):
    with pytest.raises(ValidationError) as refusal:
        Action.model_validate(action)
    assert words in str(refusal.value.errors(include_input=False))


def test_celerys_result_backend_keeps_its_own_login():
    queue = {**SQS, "driver": "celery", "task": "t", "url": "sqs://", "awaitResult": True}
    action = Action.model_validate({"queue": {**queue, "options": {"resultUrl": "redis://:pw@results"}}})
    assert action.queue.result_backend.identity is None
