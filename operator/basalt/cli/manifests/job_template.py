"""Checking the inside of a `jobTemplate` against Kubernetes' schema, which scripts/generate writes down.

The cluster may be newer than that schema. So an unknown field is a fault only if it is a known name misspelt
or in the wrong place. Any other gets a warning.
"""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher, get_close_matches
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from basalt.api.cron_jobs.from_cron_job import SETTINGS
from basalt.api.spec_errors import IN_YAML_TERMS
from basalt.cadence.errors import quoted

FieldPath = tuple[str | int, ...]

_ROOT = "JobTemplateSpec"
_POD = ("spec", "template", "spec")
# Most misplaced fields belong to one of these, and are indented wrongly.
_LEVELS = {
    "JobSpec": "jobTemplate.spec",
    "PodSpec": "jobTemplate.spec.template.spec",
    "Container": "a container",
    "PodTemplateSpec": "jobTemplate.spec.template",
}
_SECURITY = {
    "SecurityContext": "a container's securityContext",
    "PodSecurityContext": "the Pod's securityContext",
}
_QUANTITY = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?")
_SCALARS: dict[str, tuple[tuple[type, ...], str]] = {
    "string": ((str,), IN_YAML_TERMS["string_type"]),
    "integer": ((int,), IN_YAML_TERMS["int_type"]),
    "boolean": ((bool,), IN_YAML_TERMS["bool_type"]),
    "port": ((int, str), "write a port's number or name"),
    "quantity": ((int, float, str), "write a quantity, such as 500m, 2 or 512Mi"),
}


class Mistake(NamedTuple):
    path: FieldPath
    """Where it is in the manifest. The message does not repeat that."""
    message: str
    warning: bool = False


@cache
def _schema() -> dict[str, Any]:
    schema: dict[str, Any] = orjson.loads(Path(__file__).with_name("job_schema.json").read_bytes())
    return schema


def mistakes(template: dict[str, Any], path: FieldPath) -> list[Mistake]:
    return [*_check(template, _ROOT, None, path), *_pod_mistakes(template, (*path, *_POD))]


def _pod_mistakes(template: dict[str, Any], path: FieldPath) -> Iterator[Mistake]:
    """What the schema leaves open, but no Job can do without."""
    match template:
        case {"spec": {"template": {"spec": {"containers": [_, *_] as containers} as pod}}}:
            if pod.get("restartPolicy") not in (None, "", "Never", "OnFailure"):
                yield Mistake((*path, "restartPolicy"), "write Never or OnFailure")
            for index, container in enumerate(containers):
                if isinstance(container, dict) and not container.get("image"):
                    yield Mistake((*path, "containers", index, "image"), "is required")
        case _:
            yield Mistake((*path, "containers"), "write at least one container")


def _check(value: Any, type_: str, parent: str | None, path: FieldPath) -> Iterator[Mistake]:
    """What is wrong with a value. `parent` is the type of the object that holds it."""
    if value is None or type_ == "any":
        return
    if scalar := _SCALARS.get(type_):
        is_quantity_text = type_ == "quantity" and isinstance(value, str)
        if type(value) not in scalar[0] or (is_quantity_text and not _QUANTITY.fullmatch(value.strip())):
            yield Mistake(path, scalar[1])
    elif type_.startswith("[]"):
        if not isinstance(value, list):
            yield Mistake(path, IN_YAML_TERMS["list_type"])
            return
        for index, each in enumerate(value):
            yield from _check(each, type_[2:], parent, (*path, index))
    elif not isinstance(value, dict):
        yield Mistake(path, IN_YAML_TERMS["dict_type"])
    elif type_.startswith("{}"):
        for key, each in value.items():
            yield from _check(each, type_[2:], parent, (*path, key))
    else:
        entry = _schema()["types"][type_]
        for key, each in value.items():
            if key in entry["fields"]:
                yield from _check(each, entry["fields"][key], type_, (*path, key))
            else:
                yield Mistake((*path, key), *_unknown(key, type_, parent))
        for key in entry["required"]:
            if value.get(key) in (None, "") and key not in ("template", "containers"):  # See _pod_mistakes.
                yield Mistake((*path, key), "is required")


@lru_cache(maxsize=1024)
def _unknown(key: str, type_: str, parent: str | None) -> tuple[str, bool]:
    """What to say of a field that its type does not have, and whether that is only a warning."""
    if home := _home(key, type_, parent):
        return f"unknown field here; it belongs {home}", False
    known = {name.lower(): name for name in _fields(type_)}
    written = key[:64].lower().replace("_", "").replace("-", "")
    close = get_close_matches(written, known, n=1)
    guess = f"; did you mean {known[close[0]]}?" if close else ""
    if close and _is_slip(written, close[0]):
        return f"unknown field{guess}", False
    return f"Kubernetes {_schema()['kubernetes']} has no {quoted(key)}, so it needs a newer one{guess}", True


def _is_slip(written: str, name: str) -> bool:
    """Whether two names differ by one letter, or by two if they are long. A new field differs by a word."""
    most = 1 if len(name) < 12 else 2
    same = sum(block.size for block in SequenceMatcher(None, written, name).get_matching_blocks())
    return max(len(written), len(name)) - same <= most


def _home(key: str, type_: str, parent: str | None) -> str | None:
    """Where a field of that name exists nearby."""
    at_a_level = type_ in _LEVELS or type_ == _ROOT
    if at_a_level and key in SETTINGS:
        return "to a CronJob's spec, outside the jobTemplate"
    for other, words in (_LEVELS if at_a_level else _SECURITY if type_ in _SECURITY else {}).items():
        if key in _fields(other):
            return f"in {words}"
    if key in _fields(parent):
        return "one level up"
    inside = [name for name, inner in _fields(type_).items() if key in _fields(inner.removeprefix("[]"))]
    return f"inside {' or '.join(inside[:3])}" if inside else None


def _fields(type_: str | None) -> dict[str, str]:
    fields: dict[str, str] = _schema()["types"].get(type_, {}).get("fields", {})
    return fields
