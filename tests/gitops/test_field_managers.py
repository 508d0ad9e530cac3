"""What the manual and the commands tell people to do outlasts a sync by Flux."""

import re
import shlex
from pathlib import Path

import pytest
import yaml

from basalt.cli.triage.advice import Setting, steps
from basalt.cli.triage.states import Concern, State
from basalt.core.annotations import read_pause

ROOT = Path(__file__).parents[2]
FLUX = "kustomize-controller"
SCHEDULE = {
    "apiVersion": "basalt.dev/v1",
    "kind": "Schedule",
    "metadata": {"name": "payouts"},
    "spec": {"every": "day", "http": {"url": "http://hook"}},
}


def test_each_annotation_in_the_manual_is_set_under_a_manager_that_flux_leaves_alone():
    for page in (
        *ROOT.glob("docs/**/*.md"),
        *ROOT.glob("examples/**/*.md"),
        *ROOT.glob("examples/**/*.yaml"),
    ):
        for command in re.findall(r"kubectl annotate (?!--local)[^`\n]*", page.read_text()):
            assert re.search(r"--field-manager=(?!kubectl)", command), f"{page.name}: {command}"


def test_the_guides_pause_outlasts_a_sync_and_a_plain_one_does_not(cluster, namespace):
    path = f"/apis/basalt.dev/v1/namespaces/{namespace}/schedules/payouts"

    def pause_after_a_sync(*command):
        """Flux makes the fields of kubectl's managers its own, and then applies Git without them."""
        cluster.apply(path, SCHEDULE, fieldManager=FLUX)
        cluster.kubectl(*command, "-n", namespace)
        entries = cluster.get(path)["metadata"]["managedFields"]
        (its_own,) = (each for each in entries if each["manager"] == FLUX)
        for each in [each for each in entries if each["manager"].startswith("kubectl")]:
            its_own["fieldsV1"] |= each["fieldsV1"]
            entries.remove(each)
        cluster.patch(path, {"metadata": {"managedFields": entries}})
        return read_pause(cluster.apply(path, SCHEDULE, fieldManager=FLUX)["metadata"])

    assert pause_after_a_sync("annotate", "bsched", "payouts", "basalt/paused=plain") is None
    (documented,) = re.findall(
        r"^kubectl (annotate .*)", (ROOT / "docs/guides/incident-pause.md").read_text(), re.M
    )
    pause = pause_after_a_sync(*shlex.split(documented))
    assert pause.by_hand and pause.until


@pytest.mark.parametrize(
    ("marks", "spec", "words"),
    [
        (
            "labels: {kustomize.toolkit.fluxcd.io/name: apps, kustomize.toolkit.fluxcd.io/namespace: flux}",
            {},
            "flux/apps",
        ),
        (
            "annotations: {argocd.argoproj.io/tracking-id: 'shop:basalt.dev/Schedule:a/b'}",
            {},
            "Application shop",
        ),
        ("labels: {helm.toolkit.fluxcd.io/name: shop}", {"fromCronJob": {}}, "cronjob payouts"),
    ],
)
def test_no_edit_is_advised_that_a_sync_would_undo(marks, spec, words):
    body = SCHEDULE | {
        "metadata": {"name": "payouts", "namespace": "a", **yaml.safe_load(marks)},
        "spec": spec,
    }
    (step,) = steps(body, Concern(State.STALLED, "InvalidTemplate", ""), Setting())
    assert not step.command and words in step.remark and "correct the jobTemplate" in step.remark
