"""Who may name a ServiceAccount in `identity`, by the chart's policy on the real API server."""

import time
from types import SimpleNamespace

import pytest

from basalt.cluster import credentials
from basalt.cluster.client import Api, Login
from basalt.egress import Refusal
from basalt.runtime.egress.accounts import ServiceAccounts
from rig import chart
from rig.authors import author, refusal
from rig.cluster import crds
from rig.identities import checked, policy_of, turned_on
from rig.schedules import RARELY, until

CALL = {"http": {"url": "http://receiver"}}
PLAIN = {
    "Schedule": {**RARELY, **CALL},
    "Reconciler": {**RARELY, "find": CALL, "redispatch": CALL},
    "ScheduleGroup": {"selector": {}},
}


def using(key, name):
    identity = {"serviceAccountName": name}
    return {
        "http": {"url": "http://receiver", "identity": {**identity, "audience": "shop"}},
        "queue": {"driver": "sqs", "name": "q", "url": "http://sqs", "identity": identity},
        "postgres": {"url": "postgresql://me@db/shop", "query": "select 1 as id", "identity": identity},
    }[key]


def places(schema, path=()):
    """Every path in a spec that can have an identity."""
    for key, each in schema.get("properties", {}).items():
        yield from [path] if key == "identity" else places(each, (*path, key))


def spec_with(kind, path, name):
    spec, (*outer, key) = dict(PLAIN[kind]), path
    if outer:
        return {**spec, outer[0]: {key: using(key, name)}}
    del spec["http"]
    return {**spec, key: using(key, name)}


def wanted(name):
    return f"acts as ServiceAccount {name}, so that takes permission to create serviceaccounts/token"


@pytest.fixture(scope="module")
def shop(cluster):
    """`writer` may write anything of Basalt's, and create Jobs, and tokens for the account `own` alone."""
    with cluster.fresh_namespace() as namespace:
        writer = author(cluster, namespace, "writer", "basalt.dev", "batch")
        path = f"/apis/{chart.RBAC}/v1/namespaces/{namespace}/roles/writer"
        rule = {"apiGroups": [""], "resources": ["serviceaccounts/token"], "resourceNames": ["own"]}
        cluster.patch(path, {"rules": [*cluster.get(path)["rules"], {**rule, "verbs": ["create"]}]})

        def create(client, kind, spec, name="work", **query):
            thing = {"apiVersion": "basalt.dev/v1", "kind": kind, "spec": spec}
            thing["metadata"] = {"name": name, "namespace": namespace}
            client.create(chart.collection(thing), thing, **query)
            return chart.path_of(thing)

        def tried(kind, spec):
            return refusal(create, writer, kind, spec, dryRun="All")

        objects = turned_on(namespace)
        with checked(cluster, namespace, objects):
            until(lambda: tried("Schedule", spec_with("Schedule", ["http"], "own")) == "")
            yield SimpleNamespace(writer=writer, create=create, tried=tried, policy=policy_of(objects)[0])


def test_the_policy_works_again_once_it_is_installed_anew(cluster, namespace):
    """For most built-in kinds of parameter, the API server stops reading them once no binding is left."""
    objects, path = turned_on(namespace), f"/apis/basalt.dev/v1/namespaces/{namespace}/schedules"
    plain = {"apiVersion": "basalt.dev/v1", "kind": "Schedule", "spec": PLAIN["Schedule"]}
    plain["metadata"] = {"name": "plain"}
    for _ in range(2):
        with checked(cluster, namespace, objects):
            assert refusal(cluster.create, path, plain, dryRun="All") == ""
        time.sleep(1.5)  # The server notices within a second, and nothing shows that it has.


def test_every_place_for_an_identity_takes_the_right_to_create_that_accounts_tokens(shop):
    found = [
        (crd["spec"]["names"]["kind"], path)
        for crd in crds()
        for path in places(crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"])
    ]
    assert {kind for kind, _ in found} == set(PLAIN)
    for kind, path in found:
        assert wanted("payroll") in shop.tried(kind, spec_with(kind, path, "payroll")), (kind, path)
        assert shop.tried(kind, spec_with(kind, path, "own")) == "", (kind, path)


def test_each_of_an_objects_identities_is_checked(shop):
    parts = ["find", "redispatch", "onError", "onRun"]
    for foreign in (*parts, None):
        spec = {part: {"http": using("http", "payroll" if part == foreign else "own")} for part in parts}
        refused = shop.tried("Reconciler", {**RARELY, **spec})
        assert wanted("payroll") in refused if foreign else refused == "", refused


def test_an_object_without_an_identity_needs_no_such_right(shop):
    for kind, spec in PLAIN.items():
        assert shop.tried(kind, spec) == ""
    lookalikes = {"parameters": {"http": "identity"}, "http": {"url": "http://r", "payload": {"identity": 1}}}
    assert shop.tried("Schedule", {**RARELY, **lookalikes}) == ""


def test_a_writer_cannot_choose_what_anothers_identity_sends_or_where(cluster, shop):
    spec = {**spec_with("Schedule", ["http"], "payroll"), "parameters": {"to": "staff"}}
    spec["http"]["payload"] = {"times": 1}
    path = shop.create(cluster, "Schedule", spec, "payout")

    def noted(**notes):
        return {"metadata": {"annotations": {f"basalt/{k.replace('_', '-')}": v for k, v in notes.items()}}}

    for patch in (
        {"spec": {"http": {"url": "http://elsewhere"}}},
        {"spec": {"http": {"identity": {"audience": "bank"}}}},
        {"spec": {"http": {"payload": {"to": "me"}}}},
        {"spec": {"http": {"payload": {"times": 1.0}}}},
        {"spec": {"onFailure": CALL}},
        noted(run_with='{"to":"me"}/a'),
        noted(retry='latest{"to":"me"}/a'),
        noted(identity_approved="by me"),
    ):
        assert wanted("payroll") in refusal(shop.writer.patch, path, patch), patch
        assert refusal(cluster.patch, path, patch, dryRun="All") == ""
    assert wanted("payroll") in refusal(shop.writer.patch, f"{path}/status", {"status": {"suspended": True}})

    cluster.patch(path, noted(run_with='{"to":"board"}/a'))
    for patch in (
        noted(run_now="true"),
        noted(retry="latest/a"),
        noted(paused="incident"),
        {"metadata": {"labels": {"team": "a"}}},
        {"spec": {"http": {"identity": None, "url": "http://elsewhere"}}},
    ):
        assert refusal(shop.writer.patch, path, patch) == "", patch


def test_the_api_server_refuses_an_identity_that_could_go_astray(shop):
    secret = {"name": "s", "key": "k"}
    for key, fields, words in (
        ("http", {"url": None, "urlFrom": secret}, "not urlFrom"),
        ("queue", {"url": None, "urlFrom": secret}, "not urlFrom"),
        ("http", {"headersFrom": {"HOST": secret}}, "no Host in headersFrom"),
        ("http", {"identity": {"serviceAccountName": "own"}}, "audience: Required"),
        ("http", {"identity": {"serviceAccountName": "own", "audience": "sts.amazonaws.com"}}, "STS's"),
        ("queue", {"driver": "stream", "url": "redis://redis"}, "needs an SQS url"),
    ):
        assert words in shop.tried("Schedule", {**RARELY, key: {**using(key, "own"), **fields}}), fields


async def test_the_api_server_names_its_own_audiences(cluster, namespace, monkeypatch):
    monkeypatch.setenv("KUBECONFIG", str(cluster.kubeconfig))
    review = {"spec": {"token": chart.token(cluster, namespace, "default")}}
    own = cluster.create("/apis/authentication.k8s.io/v1/tokenreviews", review)["status"]["audiences"][0]
    api = Api(Login(credentials.load))
    try:
        with pytest.raises(Refusal, match="which the API server takes"):
            await ServiceAccounts(api, None).token(namespace, "default", own)
    finally:
        await api.close()


def test_the_policy_passes_the_servers_type_check(cluster, shop):
    assert until(lambda: cluster.get(chart.path_of(shop.policy))["status"]["observedGeneration"])
    assert not cluster.get(chart.path_of(shop.policy))["status"].get("typeChecking")
