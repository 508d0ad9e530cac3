"""CronJobs that stay where they are: the Component with real kustomize, and the offline commands."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
import yaml

from basalt.sandbox.programs import Package, program
from rig.chart import ROOT
from rig.files import as_list, basalt, called, schedule

POD = {"restartPolicy": "Never", "containers": [{"name": "m", "image": "i"}]}
HANDED_OVER = {"basalt/handed-over": "true"}


def cron_job(name, annotations=None, **spec):
    spec = {"schedule": "0 3 * * *", "jobTemplate": {"spec": {"template": {"spec": POD}}}, **spec}
    metadata = {"name": name, **({"annotations": annotations} if annotations else {})}
    return {"apiVersion": "batch/v1", "kind": "CronJob", "metadata": metadata, "spec": spec}


def kustomization(folder, objects=(), **fields):
    folder.mkdir(exist_ok=True)
    if objects:
        (folder / "objects.yaml").write_text(yaml.safe_dump_all(objects))
        fields["resources"] = ["objects.yaml"]
    (folder / "kustomization.yaml").write_text(yaml.safe_dump(fields))
    return folder


def render(folder):
    done = subprocess.run([program("kubectl"), "kustomize", folder], capture_output=True, text=True)
    return done.stdout or done.stderr


def keep(rendered, folder):
    """Put the Schedules and the Component in `folder`, and return what import said."""
    done = basalt("import", "--keep-cronjobs", f"--component={folder / 'hand-over'}", stdin=rendered)
    (folder / "schedules.yaml").write_text(done.stdout)
    return " ".join(done.stderr.split())


def handed_over(rendered):
    return {
        each["metadata"]["name"]
        for each in yaml.safe_load_all(rendered)
        if each["metadata"].get("annotations") == HANDED_OVER and each["spec"]["suspend"]
    }


def test_exactly_the_running_cron_jobs_of_an_overlay_are_handed_over(tmp_path):
    base = [*map(cron_job, ["a.b", "a-b", "a.b-2"]), cron_job("never", schedule="0 0 31 2 *")]
    kustomization(tmp_path / "base", [*base, cron_job("bad", schedule="61 * * * *")])
    off = {"target": {"name": "a-b|a.b-2"}, "patch": json.dumps(cron_job("x", suspend=True))}
    prod = kustomization(
        tmp_path / "prod", resources=["../base"], namespace="ns", namePrefix="p-", patches=[off]
    )
    top = kustomization(tmp_path / "top", resources=["../prod", "schedules.yaml"], components=["hand-over"])
    before = render(prod)
    assert "stays off. 2 CronJobs: ns/p-a-b, ns/p-a.b-2" in keep(before, top)
    after = render(top)
    assert handed_over(after) == {"p-a.b"}
    verdict = basalt("validate", stdin=after).stdout
    count, reminder, faults = verdict.splitlines()
    assert (count, faults[:17]) == ("Handed over: 1 of 3 CronJobs.", "0 faults, 3 valid")
    assert "Setting that again turns nothing off" in reminder

    component = (top / "hand-over/kustomization.yaml").read_text()
    keep(after, top)
    assert (top / "hand-over/kustomization.yaml").read_text() == component
    assert "renames objects" in keep(before, prod)


def test_the_component_works_inside_an_overlay_that_only_sets_the_namespace(tmp_path):
    kustomization(tmp_path / "base", [cron_job("a"), cron_job("b", suspend=True)])
    prod = kustomization(tmp_path / "prod", resources=["../base"], namespace="ns")
    keep(
        as_list(each | {"metadata": each["metadata"] | {"namespace": "ns"}} for each in (cron_job("a"),)),
        prod,
    )
    kustomization(prod, resources=["../base", "schedules.yaml"], namespace="ns", components=["hand-over"])
    assert handed_over(render(prod)) == {"a"}


def test_a_copy_that_once_had_the_same_name_is_not_handed_over(tmp_path):
    kustomization(tmp_path / "base", [cron_job("a")])
    kustomization(tmp_path / "copy", resources=["../base"], namePrefix="old-")
    top = kustomization(tmp_path / "top", resources=["../base", "../copy"], components=["hand-over"])
    keep(as_list([cron_job("a")]), top)
    assert handed_over(render(top)) == {"a"}


def placed(namespace, name, **spec):
    return cron_job(name, **spec) | {
        "metadata": {"name": name, **({"namespace": namespace} if namespace else {})}
    }


def test_a_cron_job_that_is_added_later_goes_on_running_by_itself(tmp_path):
    imported = [placed("stats", "backup"), placed("wiki", "dump")]
    keep(as_list(imported), tmp_path)
    later = [
        placed("wiki", "backup"),
        placed("default", "backup"),
        placed(None, "dump"),
        placed("stats", "new"),
    ]
    objects = list(
        yaml.safe_load_all(render(kustomization(tmp_path, imported + later, components=["hand-over"])))
    )
    changed = [each["metadata"] for each in objects if each not in later]
    assert changed == [each["metadata"] | {"annotations": HANDED_OVER} for each in imported]


def test_a_large_fleet_takes_one_patch_for_each_namespace(tmp_path):
    keep(as_list(placed(f"team-{n % 30}", f"job-{n}") for n in range(300)), tmp_path)
    patches = yaml.safe_load((tmp_path / "hand-over/kustomization.yaml").read_text())["patches"]
    assert sum("handed-over" in each["patch"] for each in patches) == 30


@pytest.mark.parametrize(
    ("where", "inclusion"),
    [
        ("prod", {"components": ["hand-over"]}),
        ("prod", {"transformers": ["hand-over/transformers.yaml"]}),
        ("top", {"transformers": ["hand-over/transformers.yaml"]}),
    ],
)
def test_a_team_turns_a_handed_over_cron_job_off_as_it_always_has(tmp_path, where, inclusion):
    kustomization(tmp_path / "base", [cron_job("a"), cron_job("b", suspend=False)])
    layers = {
        "prod": {"resources": ["../base"]},
        "top": {"resources": ["../prod", "schedules.yaml"], **inclusion},
    }
    prod, top = (kustomization(tmp_path / name, **fields) for name, fields in layers.items())
    keep(render(prod), top)
    assert handed_over(render(top)) == {"a", "b"}

    off = {"patch": json.dumps(cron_job("a", suspend=True))}
    kustomization(tmp_path / where, **layers[where], patches=[off])
    slots = json.loads(basalt("next", "-ojson", "--count=1", stdin=render(top)).stdout)
    assert {each["name"]: len(each["next"]) for each in slots} == {"a": 0, "b": 1}
    assert ("cannot turn a CronJob off" in keep(render(prod), top)) == (where == "top")


def test_a_cron_job_that_a_lower_layer_has_handed_over_stays_so(tmp_path):
    objects = [cron_job("a", HANDED_OVER, suspend=True)]
    keep(as_list(objects), tmp_path)
    assert handed_over(render(kustomization(tmp_path, objects, components=["hand-over"]))) == {"a"}


def test_a_schedule_has_the_teams_labels_and_none_of_the_release():
    labels = {"team": "billing", "app.kubernetes.io/name": "shop"}
    release = {
        "helm.sh/chart": "shop-1.0",
        "app.kubernetes.io/instance": "a",
        "helm.toolkit.fluxcd.io/name": "a",
    }
    source = cron_job("a") | {"metadata": {"name": "a", "labels": labels | release}}
    done = basalt("import", "--keep-cronjobs", stdin=as_list([source]))
    assert yaml.safe_load(done.stdout)["metadata"] == {"name": "a", "labels": labels}


def test_validate_warns_that_a_suspended_schedule_does_not_stop_a_running_cron_job():
    clock = schedule("a", fromCronJob={}, suspend=True)
    assert "goes on running" in basalt("validate", stdin=as_list([clock, cron_job("a")])).stdout
    assert "warning" not in basalt("validate", stdin=as_list([clock, cron_job("a", suspend=True)])).stdout


HELMS = {3: Package(("helm",), conda="kubernetes-helm=3", variant="-3"), 4: None}


@pytest.mark.parametrize("version", HELMS)
def test_the_guides_post_renderer_hands_over_a_charts_cron_job(tmp_path, version):
    templates = tmp_path / "chart/templates"
    templates.mkdir(parents=True)
    (templates.parent / "Chart.yaml").write_text("{apiVersion: v2, name: shop, version: 1.0.0}")
    (templates / "a.yaml").write_text(yaml.safe_dump(cron_job("a")))
    keep(as_list([cron_job("a")]), tmp_path)
    guide = (ROOT / "docs/guides/from-cronjob.md").read_text().partition("### The post-renderer")[2]
    files, row = re.search(r"```sh(.*?)```", guide, re.S)[1], re.search(rf"(?m)^\| {version} \|.*", guide)[0]
    option, *install = re.findall("`(.*?)`", row)
    folders = [str(Path(each).parent) for each in (program("helm", HELMS[version]), program("kubectl"))]
    environment = {"HOME": str(tmp_path), "PATH": os.pathsep.join([*folders, os.environ["PATH"]])}
    steps = (files, *(f"{each} >&2" for each in install), f"helm version --short | grep -q ^v{version}")
    script = "\n".join((*steps, f"helm template chart {option}"))
    done = subprocess.run(
        ["sh", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert handed_over(done.stdout) == {"a"}, done.stderr


def test_someone_elses_kustomization_is_not_overwritten(tmp_path):
    kustomization(tmp_path, resources=[])
    done = basalt("import", "--keep-cronjobs", f"--component={tmp_path}", stdin=as_list([cron_job("a")]))
    assert (done.exit_code, (tmp_path / "kustomization.yaml").read_text()) == (1, "resources: []\n")


@pytest.mark.parametrize(
    ("source", "own", "slots"),
    [
        (cron_job("a", timeZone="Asia/Tokyo"), {}, ["2027-01-01T18:00:00Z"]),
        (cron_job("a", HANDED_OVER, suspend=True), {}, ["2027-01-01T03:00:00Z"]),
        (cron_job("a", HANDED_OVER, suspend=True), {"at": "05:00"}, ["2027-01-01T05:00:00Z"]),
        (cron_job("a", suspend=True), {}, []),
    ],
)
def test_next_reads_the_cron_job_from_the_same_files(source, own, slots):
    files = as_list([schedule("clock", fromCronJob={"name": "a"}, **own), source])
    done = basalt("next", "-ojson", "--count=1", "--from=2027-01-01T00:00:00Z", stdin=files)
    assert [each["next"] for each in json.loads(done.stdout)] == [slots]


@pytest.mark.parametrize(
    ("others", "words", "code"),
    [
        ([], "CronJob a is not in these files, so the slots are not known\n0 faults, 1 valid", 0),
        ([cron_job("a", schedule="61 * * * *")], "with the fields of CronJob a: CRON_INVALID", 1),
        ([cron_job("a") | {"spec": None}], "CronJob a:", 1),
        ([cron_job("a"), cron_job("b", HANDED_OVER)], "CronJob b: warning: has basalt/handed-over", 0),
        ([cron_job("a"), cron_job("b", HANDED_OVER, suspend=True)], "so it never runs", 1),
        (
            [cron_job("b", HANDED_OVER, suspend=True), called("c", at="1:00", replacesCronJob="b")],
            "0 faults",
            0,
        ),
        ([cron_job("a"), schedule("b", fromCronJob={"name": "a"})], "names the same CronJob", 0),
    ],
)
def test_validate_checks_a_schedule_together_with_its_cron_job(others, words, code):
    done = basalt("validate", stdin=as_list([schedule("a", fromCronJob={}), *others]))
    assert (words in done.stdout, done.exit_code) == (True, code)


@pytest.mark.parametrize("signal", ["`Degraded`", "kube_job_status_start_time", "last_schedule_time"])
def test_the_guide_gives_a_replacement_that_exists_for_each_signal_that_a_hand_over_changes(signal):
    rows = [
        line
        for line in (ROOT / "docs/guides/from-cronjob.md").read_text().splitlines()
        if line.startswith("| ")
    ]
    replacement = next(row for row in rows if signal in row.split("|")[1]).split("|")[-2]
    rules = (ROOT / "charts/basalt/monitoring/rules.yaml").read_text()
    named = re.findall(r"Basalt[A-Z]\w+|basalt_\w+|warnAfter", replacement)
    assert named and all(each == "warnAfter" or each in rules for each in named)
