"""The runbook's own commands, on two real control planes that share one Redis."""

import os
import re
import shutil
import signal
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
import yaml

from basalt.sandbox.control_plane import Sandbox, install_crds
from basalt.sandbox.programs import program
from rig import chart
from rig.cluster import own_cluster
from rig.deployment import site, start_replica
from rig.operators import BASALT
from rig.schedules import RARELY, every_slot, job_template, seconds, stamp, until

pytestmark = pytest.mark.long

RUNBOOK = (chart.ROOT / "docs/admin/two-regions.md").read_text()
HANDED_OVER = {"name": "old", "annotations": {"basalt/handed-over": "true"}}


def commands_under(heading):
    section = RUNBOOK.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    return [
        line for block in re.findall(r"```sh\n(.*?)```", section, re.DOTALL) for line in block.splitlines()
    ]


class BareControlPlane(Sandbox):
    """Only etcd and an API server, so its Jobs are stored and never run."""

    def _start(self):
        self.etcd.start(wait=False)
        self.api_server.start()
        install_crds(self.api, self._crds)


class Region:
    """A release with no replicas. A gated Pod and a process stand in for its Deployment's Pod."""

    def __init__(self, name, here):
        self.name, self.site, self.replica = name, here, None
        self._deployment = f"/apis/apps/v1/namespaces/{here.namespace}/deployments/basalt"

    def start(self):
        deployment = self.site.cluster.get(self._deployment)
        self.replica = start_replica(self.site.operators, deployment, (), os.environ).wait_until_ready()
        self.site.operators.leader()

    def replace_pod(self):
        cluster, pods = self.site.cluster, self.site.core("pods")
        pod = cluster.get(self._deployment)["spec"]["template"]
        cluster.delete(pods, labelSelector="app.kubernetes.io/name=basalt")
        pod["metadata"]["generateName"], pod["spec"]["schedulingGates"] = "basalt-", [{"name": "test/never"}]
        cluster.create(pods, pod)

    def stop(self):
        if self.replica and self.replica.alive:
            self.replica.stop()

    def declare(self, queue):
        here = self.site
        self.ticks = here.create("ticks", every="1s", catchUp="All", queue=queue)
        self.jobs = here.create(
            "jobs", every="5s", catchUp="All", jobTemplate=job_template(), jobHistory={"succeeded": 100}
        )
        self.rare = here.create("rare", **RARELY, queue={**queue, "name": f"{queue['name']}.rare"})
        spec = {"schedule": "0 0 29 2 *", "suspend": True, "jobTemplate": job_template()}
        here.cluster.create(
            here.jobs_path.replace("/jobs", "/cronjobs"), {"metadata": HANDED_OVER, "spec": spec}
        )

    def job_slots(self):
        """Where no Job ever ends, most of a catch-up goes on waiting."""
        waiting = [int(seconds(run["scheduledAt"])) for run in self.jobs.status().get("waiting", ())]
        return {*waiting, *self.jobs.job_slots()}

    def on_duty(self):
        sample = rf'^basalt_on_duty{{cluster_name="{self.name}",fleet="shop"}} (\d)'
        return re.search(sample, self.replica.get("/metrics")[1], re.MULTILINE)[1] == "1"


class Admin:
    def __init__(self, folder, namespace, clusters):
        light = shutil.copytree(chart.CHART, folder / "chart", ignore=shutil.ignore_patterns("crds"))
        config = {"apiVersion": "v1", "kind": "Config", "clusters": [], "users": [], "contexts": []}
        for name, cluster in clusters.items():
            config["clusters"].append({**chart.server_entry(cluster), "name": name})
            config["users"].append(
                {**yaml.safe_load(Path(cluster.kubeconfig).read_text())["users"][0], "name": name}
            )
            config["contexts"].append({"name": name, "context": {"cluster": name, "user": name}})
        (folder / "kubeconfig").write_text(yaml.safe_dump(config))
        path = os.pathsep.join((str(Path(program("helm")).parent), str(BASALT.parent), os.environ["PATH"]))
        variables = {"KUBECONFIG": folder / "kubeconfig", "CHART": light, "NS": namespace, "PATH": path}
        self._environment = {**os.environ, **variables, "COLUMNS": "200"}

    def types(self, line, code=0, **variables):
        # Other tests have their own operators in other namespaces of this cluster.
        line = re.sub(" -A$", ' -n "$NS"', line)
        done = subprocess.run(
            ["sh", "-c", line], env={**self._environment, **variables}, capture_output=True, text=True
        )
        assert code in (None, done.returncode), done.stdout + done.stderr
        return done.stdout + done.stderr


@pytest.fixture
def fleet(cluster, namespace, tmp_path):
    with ExitStack() as stack:
        clusters = {"east": cluster, "west": stack.enter_context(own_cluster(BareControlPlane))}
        clusters["west"].create("/api/v1/namespaces", {"metadata": {"name": namespace}})
        admin, regions = Admin(tmp_path, namespace, clusters), []
        off = ",".join(f"{part}.enabled=false" for part in ("crds", "admissionPolicy", "aggregatedRoles"))
        for name, each in clusters.items():
            values = f'--set "{off},replicas=0,namespaces={{$NS}}"'
            admin.types(f'helm install basalt "$CHART" --kube-context {name} -n "$NS" {values}')
            (folder := tmp_path / name).mkdir()
            kubeconfig = chart.account_kubeconfig(each, folder, namespace)
            regions.append(Region(name, stack.enter_context(site(each, folder, namespace, kubeconfig))))
        yield admin, *regions


def switch(admin, old, new):
    """The old operator is stopped while its values change, so the machine's speed decides nothing."""
    set_until, look, set_from = commands_under("A planned switch")
    old.stop()
    at = int(time.time()) + 2
    given = {"OLD": old.name, "NEW": new.name, "AT": stamp(at)}
    admin.types(set_until, **given)
    old.start()
    assert "Not every replica has this duty" in admin.types(look, code=1, **given)
    old.replace_pod()
    shown = admin.types(look, code=None, **given)
    assert f"Every replica has until {stamp(at)}" in shown
    admin.types(set_from, **given)
    new.stop(), new.replace_pod(), new.start()
    new.ticks.reaches("succeeded", new.ticks.count("succeeded") + 2)
    until(lambda: new.on_duty() and not old.on_duty())
    old.ticks.condition("Ready", reason="Standby")
    return at, shown


def test_a_planned_switch_a_disaster_and_the_way_back_send_each_slot_once(fleet):
    admin, east, west = fleet
    for line in commands_under("Set it up"):
        admin.types(line, OLD="east", NEW="west")
    for region in (west, east):
        region.replace_pod(), region.start()
        region.declare({"name": east.site.stream("ticks"), "url": east.site.cluster.redis_url})
    east.ticks.sends(2)
    west.ticks.condition("Ready", reason="Standby")
    assert (east.on_duty(), west.on_duty(), west.ticks.count("started"), west.jobs.jobs()) == (
        True,
        False,
        0,
        [],
    )

    for command in ("run rare", "hand-back"):
        assert "stands by" in admin.types(f'basalt {command} --context west -n "$NS"', code=1)
    assert "Succeeded" in admin.types('basalt run rare --force --wait --context west -n "$NS"')
    assert "Would hand back 1" in admin.types('basalt hand-back --force --dry-run --context west -n "$NS"')

    east.rare.annotate("basalt/paused", "an incident")
    planned, shown = switch(admin, east, west)
    assert "Stays behind: rare: it is paused by hand: an incident" in shown
    assert max(east.jobs.job_slots(), default=0) < planned <= min(until(west.jobs.job_slots))

    east.ticks.sends(2, after=planned + 1)
    west.replica.signal(signal.SIGKILL)
    lost = max(east.ticks.message_slots())  # West has sent this slot, and east takes over from it.
    given = {"OLD": "west", "NEW": "east", "AT": stamp(lost)}
    take_over, look = commands_under("A disaster")
    admin.types(take_over, **given)
    east.stop(), east.replace_pod(), east.start()
    assert "Cluster east of the fleet shop is on duty" in admin.types(look, code=None, **given)
    east.ticks.reaches("skippedByLock", 1)

    (fence,) = commands_under("The way back")
    admin.types(fence, **given)
    west.replace_pod(), west.start()
    west.ticks.condition("Ready", reason="Standby")
    back, _ = switch(admin, east, west)

    slots = east.ticks.sends(2, after=back)
    assert sorted(slots) == every_slot(slots, 1)
    assert len({message["runId"].split("-")[0] for message in east.ticks.messages()}) == 1
    assert [region.ticks.count("missed") + region.ticks.count("unknown") for region in (east, west)] == [0, 0]
    assert not [slot for slot in east.jobs.job_slots() if planned <= slot < lost or slot >= back]
    until(lambda: (jobs := sorted(east.job_slots() | west.job_slots())) == every_slot(jobs, 5))
