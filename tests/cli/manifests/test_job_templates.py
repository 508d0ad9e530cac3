"""validate checks the inside of each jobTemplate against Kubernetes' schema."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from rig.files import basalt, called, schedule


def template(job=(), pod=(), container=()):
    containers = [{"name": "main", "image": "i", **dict(container)}]
    return {"spec": {"template": {"spec": {"containers": containers, **dict(pod)}}, **dict(job)}}


def validated(job_template):
    return basalt("validate", stdin=json.dumps(schedule(at="1:00", jobTemplate=job_template), indent=1))


@pytest.mark.parametrize(
    ("job_template", "fault"),
    [
        (
            template(pod={"backoffLimit": 1}),
            "backoffLimit: unknown field here; it belongs in jobTemplate.spec",
        ),
        (template() | {"backoffLimit": 1}, "it belongs in jobTemplate.spec"),
        (template(job={"restartPolicy": "Never"}), "it belongs in jobTemplate.spec.template.spec"),
        (template(job={"concurrencyPolicy": "Forbid"}), "outside the jobTemplate"),
        (template(pod={"env": []}), "it belongs in a container"),
        (template(pod={"securityContext": {"capabilities": {}}}), "in a container's securityContext"),
        (template(container={"limits": {"cpu": 1}}), "it belongs inside resources"),
        (template(container={"resources": {"command": []}}), "it belongs one level up"),
        (template(job={"backofLimit": 1}), "did you mean backoffLimit?"),
        (template(container={"imagepullpolicy": "Always"}), "did you mean imagePullPolicy?"),
        (template(container={"volume_mounts": []}), "did you mean volumeMounts?"),
        (template(container={"agrs": []}), "did you mean args?"),
        (template(container={"env": [{"name": "A", "value": 8080}]}), "env.0.value: write a text"),
        (template(job={"backoffLimit": "3"}), "write a whole number"),
        (template(job={"backoffLimit": True}), "write a whole number"),
        (template(container={"command": "ls -l"}), "command: write a list"),
        (template(pod={"nodeSelector": {"spot": True}}), "nodeSelector.spot: write a text"),
        (template(container={"resources": {"limits": {"memory": "512MB"}}}), "write a quantity"),
        (template(container={"volumeMounts": [{"name": "a"}]}), "mountPath: is required"),
        (template(container={"name": None}), "containers.0.name: is required"),
        (template(container={"image": None}), "containers.0.image: is required"),
        (template(pod={"restartPolicy": "Always"}), "write Never or OnFailure"),
    ],
)
def test_a_mistake_in_a_template_is_one_fault(job_template, fault):
    done = validated(job_template)
    assert done.exit_code == 1
    assert fault in done.stdout and "1 fault," in done.stdout


def test_what_the_api_server_takes_has_no_finding():
    container = {
        "resources": {"limits": {"cpu": 1, "memory": "1e3"}, "requests": {"cpu": 0.5, "memory": "1.5Gi"}},
        "livenessProbe": {"httpGet": {"port": "http", "httpHeaders": [{"name": "A"}]}},
        "startupProbe": {"tcpSocket": {"port": 80}},
        "env": [{"name": "A", "value": None}],
    }
    whole = template(container=container) | {"metadata": {"creationTimestamp": None}}
    assert validated(whole).stdout == "0 faults, 1 valid object.\n"


@pytest.mark.parametrize(
    "field", ["quantumAffinity", "hostUTS", "hostMounts", "nodeSelectorPolicy", "volumeGroups"]
)
def test_a_field_from_a_newer_kubernetes_is_only_a_warning(field):
    done = validated(template(pod={field: {"a": 1}}))
    assert done.exit_code == 0
    assert "warning: " in done.stdout and "1 valid object" in done.stdout


def test_the_templates_of_hooks_and_reconcilers_are_checked_at_their_lines():
    bad = {"jobTemplate": template(pod={"backoffLimit": 1})}
    find = {"http": {"url": "http://orders/stuck"}}
    reconciler = schedule("b", "Reconciler", at="1:00", find=find, redispatch=bad, onError=bad, onRun=bad)
    text = "\n".join(json.dumps(each, indent=1) for each in (called(at="1:00", onFailure=bad), reconciler))
    lines = [int(each.split(":")[1]) for each in basalt("validate", stdin=text).stdout.splitlines()[:-1]]
    assert lines == [n for n, line in enumerate(text.splitlines(), 1) if "backoffLimit" in line]


def test_validate_does_not_import_the_kubernetes_package():
    code = "import sys; from basalt.cli import main; main(standalone_mode=False); print(*sys.modules)"
    manifest = json.dumps(schedule(at="1:00", jobTemplate=template()))
    command = [sys.executable, "-c", code, "validate", "-f", "-"]
    said = subprocess.run(command, input=manifest, capture_output=True, text=True, check=True).stdout
    assert "1 valid object" in said and "kubernetes" not in said.split()


def test_generated_files_are_current():
    script = Path(__file__).parents[3] / "scripts/generate"
    done = subprocess.run([sys.executable, script, "--check"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
