"""`basalt render` prints what a real operator launches, for each action and driver."""

import json
import re
import time
from base64 import b64decode
from contextlib import ExitStack
from types import SimpleNamespace

import boto3
import pytest

from basalt.cli.manifests.launches import stand_in_uid
from basalt.core.identity import digest
from rig import identities
from rig.before_the_merge import job, rendered
from rig.brokers import sqs_server
from rig.rabbitmq import rabbitmq_server
from rig.schedules import Declared, served, stamp, until
from rig.webhook import Answer, always, webhook_receiver

PAYLOAD = {"price": 19.99, "text": "é $HOME", "none": None, "list": [True]}
ROWS = [
    {"id": 1, "tenantId": "a", "timeZone": "Asia/Tokyo", "payload": {"price": 5}},
    {"id": "x", "tenantId": "a"},
]
ITEMS = [f"--item={json.dumps(row)}" for row in ROWS]
_FIRED_AT = re.compile(r'(firedAt\\*":\s*\\*"|BASALT_FIRED_AT", "value": ")[-0-9T:.]+Z')
_CLIENTS_OWN_HEADERS = {"Host", "User-Agent", "Accept", "Accept-Encoding", "Content-Length"}


def specs(at):
    """For each object, its spec without a cadence, and how to read its launches in the form of `render`."""
    redis, rows = at.site.redis, {"http": {"url": at.source.url}}

    def jobs(name):
        found = at.site.cluster.list(at.site.jobs_path, labelSelector=f"basalt/schedule={name}")
        return sorted(found, key=lambda each: each["metadata"]["annotations"].get("basalt/item-id", ""))

    def calls(name):
        return [
            {"method": each.method, "url": at.hook.url + each.path}
            | {
                "headers": {
                    key: value for key, value in each.headers.items() if key not in _CLIENTS_OWN_HEADERS
                }
            }
            | ({"body": each.json} if each.body else {})
            for each in at.hook.requests
            if each.path == f"/{name}"
        ]

    def signed_calls(name):
        for call in calls(name):
            token = call["headers"]["Authorization"].removeprefix("Bearer ")
            account = identities.Verifier(at.site.cluster).subject(token, "shop").rpartition(":")[2]
            call["headers"]["Authorization"] = f"Bearer <a token of ServiceAccount {account} for shop>"
            yield call

    def entries(name):
        return [{"stream": key(name), "fields": fields} for _, fields in redis.xrange(key(name))]

    def bull_jobs(name):
        queue = f"bull:{key(name)}"
        stored = {
            each: redis.hgetall(f"{queue}:{each}") for each in redis.lrange(f"{queue}:wait", 0, -1)[::-1]
        }
        return [
            {"queue": queue, "id": job_id, "name": each["name"]}
            | {part: json.loads(each[part]) for part in ("data", "opts")}
            for job_id, each in stored.items()
        ]

    def opened(envelope):
        return envelope | {"body": json.loads(b64decode(envelope["body"]))}

    def tasks(name):
        queue = f"{key(name)}\x06\x163"
        return [{"queue": queue, **opened(json.loads(each))} for each in redis.lrange(queue, 0, -1)]

    def published(name):
        return [
            {"exchange": each.delivery_info["exchange"], "routingKey": each.delivery_info["routing_key"]}
            | {"headers": each.properties.pop("application_headers"), "properties": each.properties}
            | {"body": json.loads(each.body)}
            for each in at.rabbit.take(key(name))
        ]

    def sent(name):
        queue = f"{key(name)}.fifo"
        url = at.sqs.get_queue_url(QueueName=queue)["QueueUrl"]
        for each in at.sqs.receive_message(QueueUrl=url, AttributeNames=["All"]).get("Messages", ()):
            ids = {part: each["Attributes"][part] for part in ("MessageDeduplicationId", "MessageGroupId")}
            body = each["Body"]
            yield {"queue": queue, **ids} | (
                opened(json.loads(b64decode(body))) if "celery" in name else {"body": json.loads(body)}
            )

    def key(name):
        return f"{at.site.namespace}-{name}"

    def queue(name, driver, url, suffix="", **options):
        fields = {"driver": driver, "name": key(name) + suffix, "url": url, "task": "t", "payload": PAYLOAD}
        return {"queue": fields | {"options": options}}

    def http(name, **more):
        return {"http": {"url": f"{at.hook.url}/{name}", "headers": {"X-Team": "a"}, **more}}

    for name in "amqp", "celery-amqp":
        at.rabbit.declare(key(name))
    for name in "sqs", "celery-sqs":
        at.sqs.create_queue(QueueName=f"{key(name)}.fifo", Attributes={"FifoQueue": "true"})
    on_redis, endpoint, aws = (
        at.site.cluster.redis_url,
        at.sqs.meta.endpoint_url,
        {"credentialsFrom": {"name": "aws"}},
    )
    template = job(spec={"ttlSecondsAfterFinished": 3600}, env=[{"name": "A", "value": "$(BASALT_RUN_ID)"}])
    return {
        "job": ({"jobTemplate": template, "parameters": {"day": "$1"}, "retry": {"attempts": 2}}, jobs),
        "job-rows": ({"jobTemplate": job(), "forEach": rows}, jobs),
        "post": (http("post", payload=PAYLOAD) | {"spread": "2s", "timeZone": "Europe/Lisbon"}, calls),
        "get": (http("get", method="GET"), calls),
        "signed": (
            http("signed", identity={"serviceAccountName": "billing", "audience": "shop"}),
            signed_calls,
        ),
        "raw": (http("raw", method="PUT", format="raw", payload=PAYLOAD), calls),
        "call-batch": (http("call-batch", payload=PAYLOAD) | {"forEach": rows | {"batch": 10}}, calls),
        "stream": (queue("stream", "stream", on_redis, maxLength=10), entries),
        "sweep": ({"find": rows, "idField": "id", "redispatch": queue("sweep", "stream", on_redis)}, entries),
        "bullmq": (queue("bullmq", "bullmq", on_redis, attempts=3, removeOnComplete={"count": 5}), bull_jobs),
        "bullmq-rows": (
            queue("bullmq-rows", "bullmq", on_redis) | {"forEach": rows | {"idField": "id"}},
            bull_jobs,
        ),
        "celery": (queue("celery", "celery", on_redis, args=[1], priority=4), tasks),
        "amqp": (queue("amqp", "amqp", at.rabbit.url, priority=2, expires="1h"), published),
        "celery-amqp": (
            queue("celery-amqp", "celery", at.rabbit.url) | {"forEach": rows | {"batch": 10}},
            published,
        ),
        "sqs": (queue("sqs", "sqs", endpoint, ".fifo", **aws), sent),
        "celery-sqs": (queue("celery-sqs", "celery", endpoint.replace("http", "sqs"), ".fifo", **aws), sent),
    }


@pytest.fixture(scope="module")
def at(cluster, tmp_path_factory):
    folder = tmp_path_factory.mktemp("render")
    with ExitStack() as stack:
        duty = "--cluster-name=west", "--duty-fleet=shop", "--duty-from=2020-01-01T00:00:00Z"
        site = stack.enter_context(served(cluster, folder, *duty, replicas=0))
        identities.grant(cluster, site.namespace, objects := identities.turned_on(site.namespace))
        identities.account(cluster, site.namespace, "billing")
        operator = site.operators.spawn()
        stack.enter_context(identities.checked(cluster, site.namespace, objects))
        site.secret("aws", AWS_ACCESS_KEY_ID="a", AWS_SECRET_ACCESS_KEY="b")
        endpoint = stack.enter_context(sqs_server(folder / "sqs"))
        sqs = boto3.client(
            "sqs", "us-east-1", endpoint_url=endpoint, aws_access_key_id="a", aws_secret_access_key="b"
        )
        hook, source = (stack.enter_context(webhook_receiver()) for _ in range(2))
        always(source, Answer(body=json.dumps({"items": ROWS}).encode()))
        rabbit = stack.enter_context(rabbitmq_server(folder / "rabbitmq"))
        operator.wait_until_ready()
        yield SimpleNamespace(site=site, sqs=sqs, hook=hook, source=source, rabbit=rabbit)


def with_stand_ins(launches, body):
    """Put the stand-in in place of the uid, and of the parts of ids and names that follow from it."""
    metadata = body["metadata"]
    uid, stand_in = metadata["uid"], stand_in_uid(body["kind"], metadata["namespace"], metadata["name"])
    text = json.dumps(launches).replace(uid, stand_in).replace(digest(uid), digest(stand_in))
    return json.loads(text.replace(f'-{digest(uid)[:6]}"', f'-{digest(stand_in)[:6]}"'))


def without_fired_at(launches):
    return json.loads(_FIRED_AT.sub(r"\1", json.dumps(launches)))


def as_stored(site, manifest, real):
    """The Job as the API server would store it. Its own uid is the real Job's."""
    created = site.cluster.create(site.jobs_path, manifest, dryRun="All")
    return json.loads(json.dumps(created).replace(created["metadata"]["uid"], real["metadata"]["uid"]))


def of_a_job(body):
    kept = ("name", "labels", "annotations", "ownerReferences")
    return {"metadata": {key: body["metadata"][key] for key in kept}, "spec": body["spec"]}


def with_one_slot(site, name, spec):
    """Create an object whose only slot comes soon afterwards. Gives what is written, and what is stored."""
    kind, slot = "Reconciler" if "find" in spec else "Schedule", int(time.time()) + 12
    # The slot is the same in the zone of each row.
    when = {"cron": f"{slot % 60} {slot // 60 % 60} * * * *", "notAfter": stamp(slot)}
    written = site.manifest(name) | {"kind": kind, "spec": spec | when}
    if name in ("job-rows", "get", "bullmq", "celery-sqs"):  # Their ids follow from the uid, not the fleet.
        written["metadata"]["annotations"] = {"basalt/every-cluster": "true"}
    return written, site.cluster.create(site.path.replace("schedules", f"{kind.lower()}s"), written)


def test_each_action_and_driver_launches_what_was_rendered(at):
    site, cases = at.site, specs(at)
    own = {"matchLabels": {"kubernetes.io/metadata.name": site.namespace}}
    groups = [
        site.manifest(name) | {"kind": "ScheduleGroup", "spec": {"selector": {}, **more}}
        for name, more in (("all", {}), ("wide", {"namespaceSelector": own}))
    ]
    for group in groups:
        site.cluster.create(site.path.replace("schedules", "schedulegroups"), group)
    made = {name: with_one_slot(site, name, spec) for name, (spec, _) in cases.items()}
    for name, (spec, read) in cases.items():
        written, stored = made[name]
        items = ITEMS if spec.keys() & {"find", "forEach"} else ()
        expected = rendered(
            [*groups, written], f"--at={written['spec']['notAfter']}", "--duty-fleet=shop", *items
        )
        real = with_stand_ins(arrived(read, Declared(site, name, stored["kind"]), len(expected)), stored)
        if "jobTemplate" in spec:
            expected = [of_a_job(as_stored(site, *pair)) for pair in zip(expected, real, strict=True)]
            real = list(map(of_a_job, real))
        elif "http" not in spec:
            expected = [{key: each[key] for key in each.keys() - {"driver", "url"}} for each in expected]
        assert without_fired_at(real) == without_fired_at(expected), name


def arrived(read, declared, count):
    def launches():
        found = list(read(declared.name))
        assert len(found) >= count, json.dumps(declared.get())
        return found

    return until(launches)
