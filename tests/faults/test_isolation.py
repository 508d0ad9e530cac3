"""An unreadable object, a lost namespace and an overlapping operator, on the real API server."""

import time

import orjson

from rig import chart
from rig.api_server import nested
from rig.operators import Operators
from rig.schedules import RARELY, Site, every_slot, served, until
from rig.webhook import Answer, always, keys, webhook_receiver


def test_a_deep_schedule_is_stalled_and_a_lost_namespace_halts_only_itself(cluster, tmp_path):
    with cluster.fresh_namespace() as lost, served(cluster, tmp_path, replicas=0) as site:

        def deep(name):
            queue = {"name": "unused", "url": cluster.redis_url, "payload": {"lists": nested(1100)}}
            manifest = site.manifest(name, **RARELY, queue=queue)
            site.kubectl("create", "-f", "-", stdin=orjson.dumps(manifest).decode())

        deep("listed")
        healthy = site.create("healthy", every="1s", catchUp="All")
        operator = site.operators.spawn(f"--namespace={lost}").wait_until_ready()
        deep("watched")
        healthy.sends(2)
        assert f"in namespace {lost}" in operator.get("/readyz")[1]
        series = f'basalt_watch_failing{{resource="jobs.batch",served_namespace="{lost}"}} 1'
        assert series in operator.get("/metrics")[1]
        assert {line["namespace"] for line in operator.events("watch:failed")} == {lost}
        for name in ("listed", "watched"):
            stalled = 'jsonpath={.status.conditions[?(@.type=="Stalled")].message}'
            assert "100" in until(
                lambda name=name, stalled=stalled: site.kubectl("get", "schedule", name, "-o", stalled)
            )

        waiting = Site(cluster, lost, site.operators, site.redis).create("waiting", every="1s")
        chart.grant(cluster, site.namespace, lost)
        waiting.sends()
        until(lambda: operator.get("/readyz") == (200, "ok\n"))
        slots = healthy.message_slots()
        assert slots == every_slot(slots, 1)


def test_a_rolling_upgrade_that_adds_a_namespace_repeats_no_call(cluster, tmp_path):
    with (
        cluster.fresh_namespace() as added,
        served(cluster, tmp_path, replicas=1) as site,
        webhook_receiver() as endpoint,
    ):
        (old,) = site.operators.all
        always(endpoint, Answer(delay=1.5))
        call = site.create("call", every="2s", http={"url": endpoint.url})
        steady = site.create("steady", every="1s", catchUp="All")
        elsewhere = Site(cluster, added, None, site.redis).create("elsewhere", every="1s")
        with Operators.serving(cluster, tmp_path, site.namespace, f"--namespace={added}") as upgraded:
            (new,) = upgraded.start()
            elsewhere.sends(4)
            assert f"namespace {site.namespace} is served under the Lease" in new.get("/readyz")[1]
            for operator in old, new:
                assert operator.events("overlap:found")[0]["namespaces"] == [site.namespace]
                assert (
                    f'basalt_overlap{{served_namespace="{site.namespace}"}} 1' in operator.get("/metrics")[1]
                )
            assert {line["namespace"] for line in new.events("run:started", "run:ended")} == {added}

            assert old.stop() == 0
            steady.sends(2, after=time.time())
            call.reaches("succeeded", call.count("succeeded") + 1)
            assert not old.events("status:contested") and not new.events("status:contested")
        assert len(keys(endpoint)) == len(set(keys(endpoint)))
        slots = steady.message_slots()
        assert slots == every_slot(slots, 1)


def test_a_release_in_a_served_namespace_gets_it_from_another(cluster, tmp_path):
    with served(cluster, tmp_path, replicas=0) as home, served(cluster, tmp_path, replicas=0) as team:
        chart.grant(cluster, home.namespace, team.namespace)
        central, own = home.operators.spawn(f"--namespace={team.namespace}"), team.operators.spawn()
        steady = team.create("steady", every="1s", catchUp="All")
        until(lambda: f"served under the Lease {team.namespace}/" in central.get("/readyz")[1])
        assert central.events("status:contested")
        runs = len(central.events("run:ended"))
        steady.sends(2, after=time.time())
        assert len(central.events("run:ended")) <= runs + 1

        assert own.stop() == 0
        steady.sends(2, after=time.time())
        slots = steady.message_slots()
        assert slots == every_slot(slots, 1)
