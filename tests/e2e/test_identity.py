"""`identity` with a real operator and real tokens, which a receiver and STS verify by the published keys."""

import itertools
import shlex
from pathlib import Path
from types import SimpleNamespace

import boto3
import pytest

from rig.authors import refusal
from rig.brokers import sqs_server
from rig.identities import (
    ROLE,
    Verifier,
    account,
    bearer_of,
    checked,
    form_of,
    grant,
    sts_before,
    sts_error,
    turned_on,
)
from rig.postgres import running_postgres
from rig.schedules import RARELY, served, until
from rig.webhook import Answer, answer_by, page, webhook_receiver

UNUSABLE = "IdentityUnusable"
AS_BILLING = {"serviceAccountName": "billing"}


@pytest.fixture(scope="module")
def parties(cluster, tmp_path_factory):
    verifier = Verifier(cluster)

    def answer(request):
        if not verifier.subject(bearer_of(request), "shop"):
            return Answer(401)
        if request.path == "/fails":
            return Answer(400, body=bearer_of(request).encode())
        return page(1, 2) if request.method == "GET" else Answer()

    with (
        sqs_server(tmp_path_factory.mktemp("aws")) as moto,
        sts_before(moto, lambda token: verifier.subject(token, "sts.amazonaws.com")) as sts,
        webhook_receiver() as receiver,
    ):
        answer_by(receiver, answer)

        def call(path, name="billing", audience="shop"):
            return {
                "url": f"{receiver.url}/{path}",
                "identity": {"serviceAccountName": name, "audience": audience},
            }

        def callers(path):
            requests = [each for each in receiver.requests if each.path == f"/{path}"]
            return [verifier.subject(bearer_of(each), "shop") for each in requests]

        sqs = boto3.client(
            "sqs", "us-east-1", endpoint_url=moto, aws_access_key_id="a", aws_secret_access_key="b"
        )
        yield SimpleNamespace(sts=sts, sqs=sqs, moto=moto, receiver=receiver, call=call, callers=callers)


@pytest.fixture(scope="module")
def site(cluster, parties, tmp_path_factory):
    folder = tmp_path_factory.mktemp("operator")
    arguments = f"--sts-endpoint={parties.sts.url}", "--log-level=debug"
    with served(cluster, folder, *arguments, replicas=0) as site:
        grant(cluster, site.namespace, objects := turned_on(site.namespace))
        account(cluster, site.namespace, "billing", ROLE)
        site.billing = f"system:serviceaccount:{site.namespace}:billing"
        site.old = site.create("old", **RARELY, http={"url": parties.receiver.url})
        operator = site.operators.spawn()
        with checked(cluster, site.namespace, objects):
            operator.wait_until_ready()
            yield site


def stalled(declared):
    return declared.condition("Stalled", reason=UNUSABLE)["message"]


def test_calls_finders_and_every_kind_of_hook_carry_the_accounts_token(site, parties):
    call = parties.call
    group = {"selector": {"matchLabels": {"team": "a"}}, "onFailure": {"http": call("group")}}
    manifest = {
        "apiVersion": "basalt.dev/v1",
        "kind": "ScheduleGroup",
        "metadata": {"name": "a"},
        "spec": group,
    }
    site.cluster.create(site.path.replace("schedules", "schedulegroups"), manifest)
    team = {"labels": {"team": "a"}}
    everything = [
        site.create("plain", **RARELY, http=call("plain"), onSuccess={"http": call("success")}),
        site.create("fails", team, **RARELY, http=call("fails"), onFailure={"http": call("failure")}),
        site.create("rows", **RARELY, forEach={"http": call("rows")}, http=call("row")),
        site.declare(
            "Reconciler",
            "stuck",
            find={"http": call("stuck")},
            redispatch={"http": call("item")},
            onRun={"http": call("ran")},
        ),
    ]
    for each in everything:
        each.ask()
    assert [each.ended(1)["outcome"] for each in everything] == ["Succeeded", "Failed", *["Succeeded"] * 2]
    for path in "plain", "success", "fails", "failure", "group", "rows", "row", "stuck", "item", "ran":
        assert set(until(lambda path=path: parties.callers(path))) == {site.billing}, path
    assert len(parties.callers("row")) == len(parties.callers("item")) == 2


def test_sqs_and_celery_share_one_exchange_and_a_refused_role_stalls_only_its_own(site, parties):
    denied = ROLE.replace("billing", "payroll")
    parties.sts.instead[denied] = sts_error(403, "AccessDenied")
    url = parties.sqs.create_queue(QueueName="work")["QueueUrl"]
    queue = {"driver": "sqs", "name": "work", "url": url, "identity": AS_BILLING}
    celery = {**queue, "driver": "celery", "task": "t", "url": parties.moto.replace("http", "sqs")}
    refused = site.create("refused", **RARELY, queue={**queue, "identity": {**AS_BILLING, "roleArn": denied}})
    both = [site.create("sqs", **RARELY, queue=queue), site.create("celery", **RARELY, queue=celery)]
    assert "trust policy" in stalled(refused)
    assert [each.run()["outcome"] for each in both] == ["Succeeded"] * 2
    assert len(parties.sqs.receive_message(QueueUrl=url, MaxNumberOfMessages=10)["Messages"]) == 2
    assert [form_of(each)["RoleArn"] for each in parties.sts.requests].count(ROLE) == 1


async def test_rows_go_from_rds_to_sqs_under_one_role(site, parties):
    """This server takes any login. tests/finders/test_rds_login.py checks the login itself."""
    role, url = ROLE.replace("billing", "digest"), parties.sqs.create_queue(QueueName="mail")["QueueUrl"]
    identity = {**AS_BILLING, "roleArn": role}
    with running_postgres() as db:
        ((rules,),) = await db.fetch("show hba_file")
        Path(rules).write_text(f"hostssl all digest 127.0.0.1/32 trust\n{Path(rules).read_text()}")
        await db.execute("create role digest login; select pg_reload_conf()")
        source = {"url": f"postgresql://digest@127.0.0.1:{db.port}/postgres", "identity": identity}
        source |= {"caFrom": site.secret("rds", ca=db.ca), "query": "select generate_series(1, 3) as id"}
        queue = {"driver": "sqs", "name": "mail", "url": url, "identity": identity}
        digest = site.create("digest", **RARELY, forEach={"postgres": source}, queue=queue)
        assert digest.run()["outcome"] == "Succeeded"
        digest.delete()
    assert len(parties.sqs.receive_message(QueueUrl=url, MaxNumberOfMessages=10)["Messages"]) == 3
    assert [form_of(each)["RoleArn"] for each in parties.sts.requests].count(role) == 1


def test_an_identity_that_cannot_be_had_says_why(site, parties):
    account(site.cluster, site.namespace, "roleless")
    queue = {
        "driver": "sqs",
        "name": "q",
        "url": parties.moto,
        "identity": {"serviceAccountName": "roleless"},
    }
    faults = {
        "there is no ServiceAccount absent": {"http": parties.call("never", "absent")},
        "the operator's own": {"http": parties.call("never", "basalt")},
        "onFailure: there is no": {"onFailure": {"http": parties.call("never", "absent")}},
        "eks.amazonaws.com/role-arn": {"queue": queue},
    }
    made = [site.create(f"fault-{index}", **RARELY, **spec) for index, spec in enumerate(faults.values())]
    for words, schedule in zip(faults, made, strict=True):
        assert words in stalled(schedule)
    assert made[1].run()["reason"] == UNUSABLE
    assert parties.callers("never") == []


def test_no_token_reaches_status_an_event_or_the_log(site, parties):
    echoing = site.create("echo", **RARELY, http=parties.call("fails"))
    assert echoing.run()["outcome"] == "Failed"
    echoing.event("HttpFailed")
    tokens = [*map(bearer_of, parties.receiver.requests)]
    tokens += [form_of(each)["WebIdentityToken"] for each in parties.sts.requests]
    told = site.kubectl("get", "basalt,events", "-o", "json") + site.operators.all[0].log.read_text()
    assert tokens and not [each for each in tokens if each.rpartition(".")[2] in told]


def test_an_object_that_is_older_than_the_policy_can_be_given_an_identity(site, parties):
    def is_ready_after_an_edit():
        """The operator cannot date the edits of the policy's first seconds."""
        site.old.edit(http={**parties.call("old"), "payload": {"edit": next(edits)}})
        until(lambda: site.old.status()["observedGeneration"] == site.old.get()["metadata"]["generation"])
        return "basalt/identity-approved" in site.old.get()["metadata"].get("annotations", {})

    edits = itertools.count()
    until(is_ready_after_an_edit)
    assert site.old.run()["outcome"] == "Succeeded"


def test_it_fails_closed_until_the_policy_the_right_and_an_approval_are_there(cluster, parties, tmp_path):
    with served(cluster, tmp_path, f"--sts-endpoint={parties.sts.url}", replicas=1) as site:
        namespace, objects = site.namespace, turned_on(site.namespace)
        account(cluster, namespace, "billing")
        forged = {"annotations": {"basalt/identity-approved": "true"}}
        early = site.create("early", forged, **RARELY, http=parties.call("early"))
        assert "admissionPolicy.enabled=true" in stalled(early)
        assert early.run()["reason"] == UNUSABLE

        with checked(cluster, namespace, objects):
            later = site.create("later", **RARELY, http=parties.call("later"))
            assert "identity.enabled=true" in stalled(later) and "may not use" in stalled(later)
            grant(cluster, namespace, objects)
            until(lambda: later.run()["outcome"] == "Succeeded")

            refused = early.run()
            assert "older than the admission policy" in refused["message"] and parties.callers("early") == []
            cluster.kubectl(*shlex.split(refused["message"].partition("run: kubectl ")[2]))
            assert early.run()["outcome"] == "Succeeded"

        probe = {"metadata": {"annotations": {"basalt/identity-probe": ""}}}
        until(lambda: not refusal(cluster.patch, later.path, probe, dryRun="All"))
        later.edit(http={"url": f"{parties.receiver.url}/elsewhere"})
        assert "admissionPolicy.enabled=true" in stalled(later)
        assert later.run()["reason"] == UNUSABLE and parties.callers("elsewhere") == []
