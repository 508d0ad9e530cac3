"""A group that two teams share, on the real API server and under the chart's own roles."""

import json
import os
import subprocess
from functools import partial

import pytest

from basalt.api.names import API_VERSION, SharedKind
from basalt.cluster import credentials
from basalt.cluster.client import Api, Login
from basalt.runtime.controller import Controller
from basalt.runtime.groups import unserved
from basalt.runtime.groups.namespaces import NamespaceReader
from rig import chart
from rig.operators import BASALT
from rig.schedules import RARELY, Declared, Site, job_template, served, until
from rig.webhook import webhook_receiver


def group(name, **spec):
    spec = {"selector": {}, **spec}
    return {"apiVersion": API_VERSION, "kind": "ScheduleGroup", "metadata": {"name": name}, "spec": spec}


def basalt(site, *arguments):
    environment = {**os.environ, "KUBECONFIG": str(site.cluster.kubeconfig)}
    command = [BASALT, *arguments, "-n", site.namespace]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


def label(cluster, namespace, value):
    cluster.patch(f"/api/v1/namespaces/{namespace}", {"metadata": {"labels": {"database": value}}})


@pytest.fixture(scope="module")
def sites(cluster, tmp_path_factory):
    """The operator's own namespace, and two teams'."""
    with cluster.fresh_namespace() as one, cluster.fresh_namespace() as other:
        teams = (f"--namespace={one}", f"--namespace={other}")
        with served(cluster, tmp_path_factory.mktemp("teams"), *teams) as home:
            yield home, *(Site(cluster, each, home.operators, home.redis) for each in (one, other))


def test_two_teams_share_a_limit_a_hook_and_a_freeze_through_a_failover(sites, cluster, tmp_path):
    home, shop, billing = sites
    for site in (shop, billing):
        label(cluster, site.namespace, home.namespace)
    with webhook_receiver() as pager:
        home.secret("pager", url=pager.url)
        hook = {"http": {"urlFrom": {"name": "pager", "key": "url"}}}
        selector = {"matchLabels": {"database": home.namespace}}
        home.apply(group("db", namespaceSelector=selector, maxActive=1, onFailure=hook))
        billing.apply(group("db", namespaceSelector={}, maxActive=9))
        shared, name = Declared(home, "db", "ScheduleGroup"), f"{home.namespace}/db"
        template = job_template(f"until [ -e {tmp_path}/go ]; do sleep 0.1; done; exit 1")
        first = shop.create("export", **RARELY, jobTemplate=template)
        second = billing.create("invoices", **RARELY, jobTemplate=template)
        first.ask()
        first.reaches("started", 1)
        second.ask()
        until(lambda: shared.status()["waitingMembers"] == [f"{billing.namespace}/invoices"])
        Declared(billing, "db", "ScheduleGroup").condition("Stalled", reason="NotOperatorNamespace")

        home.operators.leader().stop()
        home.let_slots_pass()
        assert (second.status()["groups"], second.jobs()) == ([name], [])
        _, shown = basalt(billing, "status")
        assert f"{name} (number 1 in line)" in " ".join(shown.split())
        (tmp_path / "go").touch()
        second.reaches("failed", 1)
        seen = shown + json.dumps([second.get(), second.jobs(), cluster.list(billing.core("events"))])
        assert "export" not in seen and shop.namespace not in seen

        code, said = basalt(home, "pause", "group:db", "--reason=migration")
        assert (code, "the pause is set, but this release serves only" in said) == (1, True)
        for member in (first, second):
            assert f"{name}: migration" in member.condition("Ready", reason="Paused")["message"]
        code, said = basalt(billing, "resume", "invoices")
        assert (code, f"resume group:db -n {home.namespace} instead" in said) == (1, True)

        (request,) = until(lambda: pager.requests)
        assert f"{shop.namespace}/export" in request.json["failure"]["message"]
    label(cluster, shop.namespace, None)
    until(lambda: "groups" not in first.status() and not first.status()["suspended"])
    assert second.status()["suspended"]


async def test_a_group_is_told_that_its_release_does_not_serve_its_own_namespace(
    cluster, namespace, tmp_path, monkeypatch
):
    home = Site(cluster, namespace, None, None)
    home.apply(group("wide", namespaceSelector={}), group("plain"))
    with cluster.fresh_namespace() as team:
        chart.grant(cluster, namespace, team)
        monkeypatch.setenv("KUBECONFIG", str(chart.account_kubeconfig(cluster, tmp_path, namespace)))
        api = Api(Login(partial(credentials.load, None)))
        try:
            await unserved.tell(api, namespace)
        finally:
            await api.close()

    stalled = Declared(home, "wide", "ScheduleGroup").condition("Stalled", reason="OutOfReach")
    assert f"add {namespace} to namespaces" in stalled["message"]
    assert "conditions" not in Declared(home, "plain", "ScheduleGroup").status()


async def test_a_release_for_all_namespaces_lists_their_labels(cluster, namespace, monkeypatch):
    label(cluster, namespace, "listed")
    monkeypatch.setenv("KUBECONFIG", str(cluster.kubeconfig))
    api, cache = Api(Login(partial(credentials.load, None))), Controller(None, lambda: 0, "r").cache
    cache.groups.serve("default")
    metadata = {"generation": 1, "resourceVersion": "1", "creationTimestamp": "2027-01-01T00:00:00Z"}
    shared = group("db", namespaceSelector={"matchLabels": {"database": "listed"}})
    shared["metadata"] |= {**metadata, "namespace": "default", "uid": "db"}
    cache.object_stores[SharedKind.GROUP].put(shared)
    for each in (namespace, "default", "deleted"):
        body = {"metadata": {**metadata, "namespace": each, "name": "a", "uid": each}, "spec": RARELY}
        cache.object_stores["Schedule"].put(body)
    try:
        assert await NamespaceReader(api, cache.groups).read()
    finally:
        await api.close()

    assert [each.namespace for each in cache.groups.spanning["db"].members] == [namespace]
    assert not any(cache.snapshot(each).groups_awaited for each in cache.entries.values())
