"""The environment of a Job's container, as lines that a shell can read."""

import re
import shlex
from collections.abc import Iterator
from typing import Any

from basalt.cli.manifests.launches import NoLaunch
from basalt.cli.manifests.objects import printable
from basalt.sandbox.kubelet.environment import KEY_SOURCES, SUBSCRIPT, WHOLE_SOURCES, expand

Json = dict[str, Any]

_DEFAULT_CONTAINER = "kubectl.kubernetes.io/default-container"
_SHELL_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


def container_of(job: Json, name: str | None) -> Json:
    """By default the one that kubectl would take. Raises NoLaunch."""
    template = job["spec"]["template"]
    containers = {
        each["name"]: each
        for key in ("containers", "initContainers")
        for each in template["spec"].get(key) or ()
    }
    default = (template["metadata"].get("annotations") or {}).get(_DEFAULT_CONTAINER)
    chosen = name or (default if default in containers else next(iter(containers)))
    if chosen not in containers:
        raise NoLaunch(f"has no container {chosen}; write one of {', '.join(containers)}")
    container: Json = containers[chosen]
    return container


def _comment(text: str) -> str:
    return f"# {printable(text)}"


def _field(job: Json, namespace: str, path: str) -> str | None:
    """What the downward API gives, where the Job settles that."""
    if found := SUBSCRIPT.fullmatch(path):
        value: str | None = (job["spec"]["template"]["metadata"].get(found[1]) or {}).get(found[2])
        return value
    return namespace if path == "metadata.namespace" else None


def _source(reference: Json) -> str:
    for field, kind in KEY_SOURCES.items():
        if named := reference.get(field):
            return f"key {named.get('key')} of {kind} {named.get('name')}"
    return "the running Pod"


def lines(job: Json, container: Json, namespace: str) -> Iterator[str]:
    """Values are as the program gets them. What only the cluster knows is named in a comment, and not set."""
    for source in container.get("envFrom") or ():
        for field, kind in WHOLE_SOURCES.items():
            if named := source.get(field):
                yield _comment(f"More variables come from {kind} {named.get('name')}.")
    known: dict[str, str] = {}
    for entry in container["env"]:
        name, reference = entry["name"], entry.get("valueFrom")
        value: str | None = expand(entry.get("value") or "", known)
        if reference:
            value = _field(job, namespace, (reference.get("fieldRef") or {}).get("fieldPath") or "")
        if value is None:
            known.pop(name, None)
            yield _comment(f"{name} comes from {_source(reference)}.")
            continue
        known[name] = value
        if _SHELL_NAME.fullmatch(name):
            yield f"{name}={shlex.quote(value)}"
        else:
            yield _comment(f"A shell cannot set {name}={value}")
