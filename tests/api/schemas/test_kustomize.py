"""With the Component, real kustomize does to a Schedule's templates what it does to a CronJob's."""

import os
import subprocess
from pathlib import Path

import pytest
import yaml

from basalt.sandbox.programs import program
from rig.files import as_list, basalt, called, schedule

COMPONENT = Path(__file__).parents[3] / "kustomize"

CONTAINER = """
image: app:1
command: [run]
resources: {limits: {cpu: 1}}
env:
  - {name: A, valueFrom: {configMapKeyRef: {name: settings, key: a}}}
  - {name: B, valueFrom: {secretKeyRef: {name: keys, key: b}}}
envFrom: [{configMapRef: {name: settings}}, {secretRef: {name: keys}}]
volumeMounts: [{name: data, mountPath: /data}]
"""
POD = """
restartPolicy: Never
serviceAccountName: runner
priorityClassName: low
imagePullSecrets: [{name: keys}]
volumes:
  - {name: data, persistentVolumeClaim: {claimName: data}}
  - {name: settings, configMap: {name: settings}}
  - {name: keys, secret: {secretName: keys}}
  - {name: both, projected: {sources: [{configMap: {name: settings}}, {secret: {name: keys}}]}}
"""
POD_PATCH = """
containers:
  - name: main
    env: [{name: C, value: c}, {name: A, $patch: delete}]
    volumeMounts: [{name: keys, mountPath: /keys}]
  - {name: sidecar, image: proxy}
initContainers: [{name: init, args: [--quick]}]
volumes: [{name: scratch, emptyDir: {}}]
"""
OVERLAY = """
resources: [../base]
namespace: prod
namePrefix: prod-
images: [{name: app, newTag: "2"}]
commonAnnotations: {owner: data}
labels:
  - {pairs: {selected: "yes"}, includeSelectors: true}
  - {pairs: {templated: "yes"}, includeTemplates: true}
  - {pairs: {outer: "yes"}}
"""


def template_of(pod):
    return {"spec": {"template": {"spec": pod}}}


def manifest(api_version, kind, name, **rest):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, **rest}


def whole_template():
    container = yaml.safe_load(CONTAINER)
    containers = {
        "containers": [container | {"name": "main"}],
        "initContainers": [container | {"name": "init"}],
    }
    return template_of(yaml.safe_load(POD) | containers)


def build(folder, objects, patches=(), included_by=("base",)):
    """Render an overlay with patches, on a base with generators. Returns the objects by kind and name."""
    named = [
        manifest("v1", "ServiceAccount", "runner"),
        manifest("v1", "PersistentVolumeClaim", "data"),
        manifest("scheduling.k8s.io/v1", "PriorityClass", "low"),
    ]
    layers = {
        "base": {
            "resources": ["objects.json"],
            "configMapGenerator": [{"name": "settings", "literals": ["a=1"]}],
            "secretGenerator": [{"name": "keys", "literals": ["b=2"]}],
        },
        "overlay": yaml.safe_load(OVERLAY)
        | {"patches": [{"patch": yaml.safe_dump(each)} for each in patches]},
    }
    for name, kustomization in layers.items():
        if name in included_by:
            kustomization["components"] = [os.path.relpath(COMPONENT, folder / name)]
        (folder / name).mkdir(parents=True)
        (folder / name / "kustomization.yaml").write_text(yaml.safe_dump(kustomization))
    (folder / "base/objects.json").write_text(as_list([*named, *objects]))
    done = subprocess.run(
        [program("kubectl"), "kustomize", folder / "overlay"], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    return {(each["kind"], each["metadata"]["name"]): each for each in yaml.safe_load_all(done.stdout)}


WHOLE, PATCH = whole_template(), template_of(yaml.safe_load(POD_PATCH))
DEPLOYMENT = [manifest("apps/v1", "Deployment", "a", **each) for each in (WHOLE, PATCH)]
CRON_JOB = [
    manifest("batch/v1", "CronJob", "a", spec={"schedule": "@daily", "jobTemplate": each})
    for each in (WHOLE, PATCH)
]
HOOKS = {"Schedule": ["onFailure"], "Reconciler": ["redispatch", "onError", "onRun"]}
VELERO = manifest("velero.io/v1", "Schedule", "velero", spec={"jobTemplate": {"spec": {}}})


def with_hooks(template):
    return [
        schedule("hooks", kind, **{key: {"jobTemplate": template} for key in HOOKS[kind]}) for kind in HOOKS
    ]


def without_templates(secret):
    key = {"name": secret, "key": "b"}
    http = {"urlFrom": key, "caFrom": key, "headersFrom": {"Authorization": key}}
    queue = {"urlFrom": key, "options": {"credentialsFrom": {"name": secret}}}
    return [
        schedule("refers", http=http, onFailure={"queue": queue}),
        schedule("refers", "Reconciler", find={"postgres": {"urlFrom": key}}, redispatch={"http": http}),
        called("calls"),
    ]


# The tests share their builds, as one takes seconds where kubectl runs under emulation.
@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    """The built-in kinds, with no Component."""
    return build(tmp_path_factory.mktemp("plain"), *zip(DEPLOYMENT, CRON_JOB, strict=True), included_by=())


@pytest.fixture(scope="module")
def expected(plain):
    template = plain["CronJob", "prod-a"]["spec"]["jobTemplate"]
    main = template["spec"]["template"]["spec"]["containers"][0]
    assert (main["image"], main["command"], len(main["env"])) == ("app:2", ["run"], 2)
    return template


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    imported = yaml.safe_load(basalt("import", stdin=as_list(CRON_JOB[:1])).stdout)
    objects = [DEPLOYMENT[0], CRON_JOB[0], imported, *with_hooks(WHOLE), *without_templates("keys"), VELERO]
    objects += [schedule("office", "Calendar"), called("payroll", at="9:00", calendar="office")]
    patches = [DEPLOYMENT[1], CRON_JOB[1], schedule(jobTemplate=PATCH), *with_hooks(PATCH)]
    return build(tmp_path_factory.mktemp("built"), objects, patches)


def test_an_overlay_gives_a_cron_job_and_its_imported_schedule_the_same_job(built, expected):
    assert built["Schedule", "prod-a"]["spec"]["jobTemplate"] == expected
    assert built["Schedule", "prod-a"]["spec"]["replacesCronJob"] == "prod-a"


def test_the_templates_of_hooks_and_reconcilers_are_treated_alike(built, expected):
    for each in with_hooks(expected):
        assert built[each["kind"], "prod-hooks"]["spec"] == each["spec"]


def test_basalts_own_references_follow_a_secret_and_nothing_else_is_added(built):
    (secret,) = (name for kind, name in built if kind == "Secret")
    for each in without_templates(secret):
        assert built[each["kind"], f"prod-{each['metadata']['name']}"]["spec"] == each["spec"]


def test_a_reference_to_a_calendar_follows_its_new_name(built):
    assert built["Schedule", "prod-payroll"]["spec"]["calendar"] == "prod-office"


def test_other_kinds_come_out_as_they_do_without_the_component(built, plain):
    assert {key: built[key] for key in plain} == plain
    assert built["Schedule", "prod-velero"]["spec"] == VELERO["spec"]


def test_built_in_kinds_still_merge_in_a_build_with_no_custom_resource(tmp_path, plain):
    assert build(tmp_path, *zip(DEPLOYMENT, CRON_JOB, strict=True), included_by=("base", "overlay")) == plain
