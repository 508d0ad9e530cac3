"""Each place where a team might turn a handed-over CronJob off, with real kustomize and Helm."""

import json
import os
import re
from pathlib import Path

import pytest
import yaml

from basalt.sandbox.programs import Package, program
from rig.files import as_list, basalt

POD = {"restartPolicy": "Never", "containers": [{"name": "m", "image": "i"}]}
SPEC = {"schedule": "0 3 * * *", "jobTemplate": {"spec": {"template": {"spec": POD}}}}
COMPONENT, TRANSFORMERS = {"components": ["hand-over"]}, {"transformers": ["hand-over/transformers.yaml"]}
NAMES = ["values", "base", "beside", "above", "above-by-target", "unmarked", "by-schedule", "untouched"]
"""Each CronJob is named for how it is turned off."""


def cron_job(name, spec=SPEC, **metadata):
    return {"apiVersion": "batch/v1", "kind": "CronJob", "metadata": {"name": name, **metadata}, "spec": spec}


def off(name):
    return {"patch": json.dumps(cron_job(name, {"suspend": True}))}


def off_by_target(kind, name, *operations):
    steps = [{"op": "add", "path": "/spec/suspend", "value": True}, *operations]
    return {"target": {"kind": kind, "name": name}, "patch": json.dumps(steps)}


@pytest.fixture(autouse=True)
def programs(monkeypatch):
    helm = program("helm", Package(("helm",), conda="kubernetes-helm=3", variant="-3"))
    folders = [str(Path(each).parent) for each in (program("kubectl"), helm)]
    monkeypatch.setenv("PATH", os.pathsep.join([*folders, os.environ["PATH"]]))


def repository(root, inclusion):
    """A base with a chart, an overlay with the hand-over, and one above that."""
    unmark = {"op": "remove", "path": "/metadata/annotations/basalt~1handed-over"}
    above = [off("above"), off_by_target("CronJob", ".*-target"), off_by_target("Schedule", "by-schedule")]
    above.append(off_by_target("CronJob", "unmarked", unmark))
    chart = {"name": "shop", "valuesInline": {"stop": True}}
    layers = {
        "base": {"resources": ["jobs.yaml"], "helmCharts": [chart], "patches": [off("base")]},
        "prod": {"resources": ["../base", "schedules.yaml"], "patches": [off("beside")], **inclusion},
        "top": {"resources": ["../prod"], "namePrefix": "eu-", "namespace": "shop", "patches": above},
    }
    if inclusion is COMPONENT:  # Helm is slow where it is emulated, so only one form has the chart.
        layers["base"] = {"resources": ["jobs.yaml", "off.yaml"], "patches": [off("base")]}
    files = {f"{name}/kustomization.yaml": yaml.safe_dump(fields) for name, fields in layers.items()} | {
        "base/jobs.yaml": "---\n".join(yaml.safe_dump(cron_job(name)) for name in NAMES[1:]),
        "base/off.yaml": yaml.dump(cron_job("values", SPEC | {"suspend": True})),
        "base/charts/shop/Chart.yaml": "{apiVersion: v2, name: shop, version: 1.0.0}",
        "base/charts/shop/values.yaml": "stop: false",
        "base/charts/shop/templates/a.yaml": yaml.dump(cron_job("values")) + "  suspend: {{ .Values.stop }}",
    }
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    running = as_list(map(cron_job, NAMES))
    done = basalt("import", "--keep-cronjobs", f"--component={root}/prod/hand-over", stdin=running)
    (root / "prod/schedules.yaml").write_text(done.stdout)


def validate(root):
    before = {each: each.read_bytes() for each in root.rglob("*") if each.is_file()}
    done = basalt("validate", "-f", str(root / "top"), stdin="")
    assert before == {each: each.read_bytes() for each in root.rglob("*") if each.is_file()}
    assert done.exit_code == 1 and "Rendered files cannot show" not in done.stdout
    return done.stdout


def hidden(verdict):
    return set(re.findall(r"CronJob shop/eu-(\S+): its suspend: true turns nothing off", verdict))


@pytest.mark.parametrize(("inclusion", "beside"), [(TRANSFORMERS, set()), (COMPONENT, {"beside"})])
def test_a_suspend_either_turns_the_cron_job_off_or_is_a_fault(tmp_path, inclusion, beside):
    repository(tmp_path, inclusion)
    verdict, faults = validate(tmp_path), {"above", "above-by-target", *beside}
    assert hidden(verdict) == faults, verdict
    assert f"Handed over: {len(faults) + 2} of 8 CronJobs.\n{len(faults)} faults" in verdict


def test_a_component_of_the_first_release_is_seen_to_hide_a_suspend_in_the_base_too(tmp_path):
    repository(tmp_path, COMPONENT)
    patch = cron_job("any", {"suspend": True}, annotations={"basalt/handed-over": "true"})
    (tmp_path / "prod/hand-over/kustomization.yaml").write_text(
        "# Written by basalt import.\napiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\n"
        "patches:\n- target: {kind: CronJob}\n  patch: |\n    " + yaml.dump(patch).replace("\n", "\n    ")
    )
    assert hidden(validate(tmp_path)) == set(NAMES[:5])


def test_a_kustomization_that_cannot_be_rendered_is_a_fault_that_says_why(tmp_path, monkeypatch):
    repository(tmp_path, TRANSFORMERS)
    (tmp_path / "base/kustomization.yaml").write_text("{resources: [gone.yaml, ../top], components: 3}")
    assert re.search("cannot be rendered with kubectl kustomize: .*components", validate(tmp_path))
    monkeypatch.setenv("PATH", "")
    assert "No such file or directory: 'kubectl'" in validate(tmp_path)
