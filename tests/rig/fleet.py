"""Hands a fleet of CronJobs over and back, against the real CronJob controller, and checks every slot.

Half of the CronJobs come from a kustomize overlay and half from a Helm release. All fire every minute.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import yaml

from rig.chart import helm
from rig.cluster import EXISTING, existing_cluster, own_cluster
from rig.operators import BASALT
from rig.schedules import job_template, served, slot_of, until

LONG_RUN = 70
"""Longer than a minute, so that `Forbid` has something to hold back."""
_HANDED_OVER = """\
{{- range .Values.cronJobs }}
{{- if and $.Values.handedOver (not .spec.suspend) }}
{{- $_ := set .spec "suspend" true }}
{{- $_ := set .metadata "annotations" (dict "basalt/handed-over" "true") }}
{{- end }}
---
{{ toYaml . }}
{{- end }}
"""


def _cron_job(name, number, folder):
    """Every fifth runs for long under Forbid, and the one after it is turned off."""
    role = {0: "long", 1: "off"}.get(number % 5, "short")
    lock = folder / f"{name}.lock"
    script = f"exec 9> {lock}; flock -n 9 || touch {lock}.overlapped; sleep {LONG_RUN}"
    template = job_template(script if role == "long" else None)
    template["metadata"] = {"labels": {"fleet": name, "role": role}}
    spec = {
        "schedule": "* * * * *",
        "timeZone": "UTC",
        "concurrencyPolicy": "Forbid" if role == "long" else "Allow",
        "successfulJobsHistoryLimit": 100,
        "failedJobsHistoryLimit": 100,
        "jobTemplate": template,
    }
    metadata = {"name": name, "labels": {"role": role}}
    return {"apiVersion": "batch/v1", "kind": "CronJob", "metadata": metadata, "spec": spec}


def _write(path, *documents):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(yaml.safe_dump_all(documents))


def _imported(rendered, *options):
    command = [BASALT, "import", "-f", "-", "--keep-cronjobs", *options]
    return subprocess.run(command, input=rendered, capture_output=True, text=True, check=True).stdout


class Overlay:
    """It renames its CronJobs, and turns some off. The hand-over is the Component that `import` writes."""

    def __init__(self, site, folder, count):
        self._site, self._top = site, folder / "prod-basalt"
        _write(folder / "base/jobs.yaml", *(_cron_job(f"k{n}", n, folder) for n in range(count)))
        _write(folder / "base/kustomization.yaml", {"resources": ["jobs.yaml"]})
        off = json.dumps([{"op": "add", "path": "/spec/suspend", "value": True}])
        patch = {"target": {"kind": "CronJob", "labelSelector": "role=off"}, "patch": off}
        _write(
            folder / "prod/kustomization.yaml",
            {"resources": ["../base"], "namePrefix": "prod-", "patches": [patch]},
        )
        rendered = site.cluster.kubectl("kustomize", folder / "prod").stdout
        self._top.mkdir()
        (self._top / "schedules.yaml").write_text(_imported(rendered, "--component", self._top / "hand-over"))
        self.switch(handed_over=False)

    def switch(self, handed_over):
        components = ["hand-over"] if handed_over else []
        _write(
            self._top / "kustomization.yaml",
            {"resources": ["../prod", "schedules.yaml"], "components": components},
        )
        self._site.kubectl("apply", "-k", self._top)


class Release:
    """The hand-over is `helm upgrade`, and the way back is `helm rollback`."""

    def __init__(self, site, folder, count):
        self._chart = folder / "chart"
        self._options = (f"--namespace={site.namespace}", f"--kubeconfig={site.cluster.kubeconfig}")
        cron_jobs = [_cron_job(f"h{n}", n, folder) for n in range(count)]
        for cron_job in cron_jobs:
            cron_job["spec"]["suspend"] = cron_job["metadata"]["labels"]["role"] == "off"
        _write(self._chart / "Chart.yaml", {"apiVersion": "v2", "name": "fleet", "version": "1.0.0"})
        _write(self._chart / "values.yaml", {"handedOver": False, "cronJobs": cron_jobs})
        (self._chart / "templates").mkdir()
        (self._chart / "templates/jobs.yaml").write_text(_HANDED_OVER)
        helm("install", "fleet", self._chart, *self._options)
        site.kubectl(
            "apply", "-f", "-", stdin=_imported(helm("get", "manifest", "fleet", *self._options).stdout)
        )

    def switch(self, handed_over):
        if handed_over:
            helm("upgrade", "fleet", self._chart, "--set=handedOver=true", *self._options)
        else:
            helm("rollback", "fleet", *self._options)


def _served_by(job):
    if "basalt/owner" in job["metadata"]["labels"]:
        return slot_of(job), "Schedule"
    return int(job["metadata"]["name"].rpartition("-")[2]) * 60, "CronJob"


def _faults(jobs, folder, first, last):
    by_cron_job = defaultdict(list)
    for job in jobs:
        labels = job["metadata"]["labels"]
        by_cron_job[labels["fleet"], labels["role"]].append(_served_by(job)[0])
        if job["status"].get("failed"):
            yield f"{job['metadata']['name']} was killed"
    for (name, role), slots in sorted(by_cron_job.items()):
        if role == "off":
            yield f"{name} was turned off, and ran"
        if len(set(slots)) < len(slots):
            yield f"{name} repeated a slot: {sorted(slots)}"
        if role == "short" and (lost := set(range(first, last + 1, 60)) - set(slots)):
            yield f"{name} lost {sorted(lost)}"
        if role == "long" and len(slots) < (last - first) // (2 * 60):
            yield f"{name} stood idle: {sorted(slots)}"
    yield from (f"{path.stem} overlapped" for path in folder.glob("*.overlapped"))


def play(cluster, folder, size, switches, seed, say=lambda _: None):
    """Returns the faults, and how many Jobs the CronJobs and the Schedules each made."""
    chance = random.Random(seed)
    with served(cluster, folder) as site, ThreadPoolExecutor() as pool:
        fleets = list(pool.map(lambda kind: kind(site, folder, size // 2), (Overlay, Release)))
        first = slot = int(time.time()) // 60 * 60 + 60
        for switch in range(switches):
            moment = slot + chance.uniform(-4, 4)
            time.sleep(max(moment - time.time(), 0))
            handed_over = switch % 2 == 0
            say(f"{time.time() - slot:+.1f} s from a slot: handing {'over' if handed_over else 'back'}")
            switching = [pool.submit(fleet.switch, handed_over) for fleet in fleets]
            time.sleep(chance.uniform(0, 5))
            site.operators.leader(timeout=90).kill()
            site.operators.spawn()
            for each in switching:
                each.result()
            slot = int(time.time() + 25) // 60 * 60 + 60
        last = slot - 60

        def jobs():
            return cluster.list(site.jobs_path, labelSelector="fleet")

        expected = sum(n % 5 > 1 for n in range(size // 2)) * 2
        until(
            lambda: (
                sum(
                    _served_by(job)[0] == last and job["metadata"]["labels"]["role"] == "short"
                    for job in jobs()
                )
                >= expected
            )
        )
        site.operators.leader(timeout=90)
        site.let_slots_pass(12)  # A repeat would come once the new leader has taken over.
        found = jobs()
        faults = list(_faults(found, folder, first, last))
        for schedule in cluster.list(site.path):
            counters = schedule["status"].get("counters", {})
            if any(counters.get(outcome) for outcome in ("failed", "unknown")):
                faults.append(f"{schedule['metadata']['name']}: {schedule['status']['recentProblems']}")
        return faults, Counter(_served_by(job)[1] for job in found)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="scripts/hand-over-run", description=__doc__)
    parser.add_argument("--size", type=int, default=100, help="how many CronJobs")
    parser.add_argument("--switches", type=int, default=6, help="how often they change hands")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    kubeconfig = os.environ.get(EXISTING)
    with existing_cluster(Path(kubeconfig)) if kubeconfig else own_cluster() as plane:
        logs = Path(tempfile.mkdtemp(prefix="basalt-hand-over-"))
        print(f"Logs are kept in {logs}.", flush=True)
        faults, made = play(
            plane, logs, options.size, options.switches, options.seed, lambda text: print(text, flush=True)
        )
    print(f"Jobs made: {dict(made)}")
    sys.exit("\n".join(faults) or None)
