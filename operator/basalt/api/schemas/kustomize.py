"""The kustomize Component that makes kustomize treat Basalt's kinds as it treats a CronJob.

kustomize has built-in lists of where a CronJob names other objects and takes labels, and a built-in schema
that says how its lists merge. The Component adds the same for every `jobTemplate` in the models.
"""

from collections.abc import Iterator
from typing import Any

from basalt.api import field_paths, names
from basalt.api.field_paths import ANY_KEY, Path
from basalt.api.kinds import SPECS
from basalt.api.secret import SecretName

Json = dict[str, Any]

HEADERS = (
    "Authorization", "authorization", "Proxy-Authorization", "Cookie", "X-API-Key", "X-Api-Key", "x-api-key",
    "Api-Key", "api-key", "apikey", "X-Auth-Token",
)  # fmt: skip
"""kustomize has no wildcard for the keys of a mapping, so it follows only these in `headersFrom`."""

_POD = "spec/template/spec"
_CONTAINERS = ("containers", "initContainers")
_IN_POD = {
    "ConfigMap": (
        *(f"{each}/env/valueFrom/configMapKeyRef/name" for each in _CONTAINERS),
        *(f"{each}/envFrom/configMapRef/name" for each in _CONTAINERS),
        "volumes/configMap/name",
        "volumes/projected/sources/configMap/name",
    ),
    "Secret": (
        *(f"{each}/env/valueFrom/secretKeyRef/name" for each in _CONTAINERS),
        *(f"{each}/envFrom/secretRef/name" for each in _CONTAINERS),
        "volumes/secret/secretName",
        "volumes/projected/sources/secret/name",
        "imagePullSecrets/name",
    ),
    "ServiceAccount": ("serviceAccountName",),
    "PersistentVolumeClaim": ("volumes/persistentVolumeClaim/claimName",),
    "PriorityClass": ("priorityClassName",),
}
_TAKE_VARIABLES = ("args", "command", "env/value", "volumeMounts/mountPath")
_GROUPS = {
    "PriorityClass": "scheduling.k8s.io",
    "CronJob": "batch",
    "Schedule": names.GROUP,
    "Calendar": names.GROUP,
}
_NAMED_KINDS = {
    ("replacesCronJob",): "CronJob",
    ("fromCronJob", "name"): "CronJob",
    ("calendar",): "Calendar",
    ("after",): "Schedule",
}


def component() -> dict[str, Json]:
    """The contents of each file, by its path in the Component's folder."""
    head = {"apiVersion": "kustomize.config.k8s.io/v1alpha1", "kind": "Component"}
    return {
        "kustomization.yaml": {
            **head,
            "configurations": ["fields.yaml"],
            "components": ["keep-built-in-schema", "schema"],
        },
        "fields.yaml": _configuration(),
        # A custom schema replaces the built-in one, unless kustomize has first met a kind that it does not
        # know. It would then merge no Deployment's containers. This transformer, which changes nothing, is of
        # such a kind.
        "keep-built-in-schema/kustomization.yaml": {**head, "transformers": ["no-change.yaml"]},
        "keep-built-in-schema/no-change.yaml": {
            "apiVersion": "builtin",
            "kind": "LabelTransformer",
            "metadata": {"name": "no-change"},
        },
        "schema/kustomization.yaml": {**head, "openapi": {"path": "openapi.yaml"}},
        "schema/openapi.yaml": {
            "definitions": {f"dev.basalt.{names.VERSION}.{kind}": _schema(kind) for kind in SPECS}
        },
    }


def _field(kind: str, *path: str) -> Json:
    return {"group": names.GROUP, "kind": kind, "path": "/".join(("spec", *path))}


def _templates() -> Iterator[tuple[str, Path]]:
    return ((kind, path) for kind, model in SPECS.items() for path in field_paths.job_templates(model))


def _configuration() -> Json:
    references = {
        target: [_field(kind, *path, _POD, each) for kind, path in _templates() for each in inside]
        for target, inside in _IN_POD.items()
    }
    for target, field in _own_references():
        references.setdefault(target, []).append(field)
    return {
        "nameReference": [
            {"group": _GROUPS.get(target, ""), "version": "v1", "kind": target, "fieldSpecs": fields}
            for target, fields in references.items()
        ],
        "commonLabels": [
            *_metadata("labels"),
            *(_field(kind, *path, "spec/selector/matchLabels") for kind, path in _templates()),
        ],
        "templateLabels": _metadata("labels"),
        "commonAnnotations": _metadata("annotations"),
        "varReference": [
            _field(kind, *path, _POD, containers, each)
            for kind, path in _templates()
            for containers in _CONTAINERS
            for each in _TAKE_VARIABLES
        ],
    }


def _own_references() -> Iterator[tuple[str, Json]]:
    """The kind that each of Basalt's own fields names, and the field."""
    for kind, spec in SPECS.items():
        for path, model in field_paths.fields(spec):
            if path in _NAMED_KINDS:
                yield _NAMED_KINDS[path], _field(kind, *path)
            elif model and issubclass(model, SecretName):
                for key in HEADERS if ANY_KEY in path else (ANY_KEY,):
                    yield "Secret", _field(kind, *(key if each == ANY_KEY else each for each in path), "name")


def _metadata(key: str) -> list[Json]:
    # kustomize creates each missing step of a path, except those marked []. Without the marks, an object
    # that calls a URL would gain a jobTemplate, and every object would gain its hooks.
    return [
        _field(kind, *(f"{step}[]" for step in path), metadata, key) | {"create": True}
        for kind, path in _templates()
        for metadata in ("metadata", "spec/template/metadata")
    ]


def _schema(kind: str) -> Json:
    """Only what bears on merging. It refers to kustomize's built-in schema, which a CronJob also uses."""
    root: Json = {
        "x-kubernetes-group-version-kind": [{"group": names.GROUP, "version": names.VERSION, "kind": kind}],
        "type": "object",
        "properties": {"metadata": {"$ref": "#/definitions/io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta"}},
    }
    for path in field_paths.job_templates(SPECS[kind]):
        node = root
        for step in ("spec", *path[:-1]):
            node = node["properties"].setdefault(step, {"type": "object", "properties": {}})
        node["properties"][path[-1]] = {"$ref": "#/definitions/io.k8s.api.batch.v1.JobTemplateSpec"}
    return root
