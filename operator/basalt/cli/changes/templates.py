"""Where two jobTemplates make different Jobs. What the API server would make the same is no difference."""

import json
from collections.abc import Iterator
from typing import Any

from basalt.api.cron_jobs.template_drift import ADDED_BY_THE_SERVER, QUANTITIES, quantity
from basalt.cli.changes.change import Change, Gravity, say
from basalt.cli.changes.values import ABSENT, difference
from basalt.cli.manifests.retries import DEFAULT_BACKOFF_LIMIT

_Path = tuple[str, ...]

_POD = ("spec", "template", "spec")
_DEFAULTS: dict[str, object] = {
    **{key: values[0] for key, values in ADDED_BY_THE_SERVER.items() if len(values) == 1},
    **dict.fromkeys(("hostNetwork", "hostPID", "hostIPC", "readOnly", "stdin", "tty", "suspend"), False),
    **dict.fromkeys(("optional", "privileged", "readOnlyRootFilesystem"), False),
    "completionMode": "NonIndexed",
    "serviceAccountName": "default",
}
_USERS_KEYS = frozenset(
    {"labels", "annotations", "nodeSelector", "matchLabels", "volumeAttributes", "options"}
)
_COUNT_IF_EMPTY = frozenset({"labelSelector", "namespaceSelector", "storageClassName"})
_IN_ANY_ORDER = frozenset(
    {"containers", "env", "imagePullSecrets", "ports", "tolerations", "volumes", "volumeMounts"}
)


def differences(prefix: str, old: bytes, new: bytes) -> Iterator[Change]:
    """`prefix` names the hook or the like that has the template."""
    yield from _walk(prefix, (), _used(old), _used(new))


def _used(template: bytes) -> Any:
    """A Job takes only the labels and annotations of its template's metadata."""
    job = json.loads(template)
    if isinstance(metadata := job.get("metadata"), dict):
        job["metadata"] = {key: metadata.get(key) for key in ("labels", "annotations")}
    return job


def _name(prefix: str, path: _Path) -> str:
    """The Pod's fields are the ones that change most, and are known by their own names."""
    steps = path[len(_POD) :] if path[: len(_POD)] == _POD and path[len(_POD) :] else ("jobTemplate", *path)
    return prefix + ".".join(steps).replace(".[", "[")


def _is_empty(value: Any) -> bool:
    if isinstance(value, dict):
        return all(each is None or (each == {} and key not in _COUNT_IF_EMPTY) for key, each in value.items())
    return value is None or value in ("", [])


def _field(parent: dict[str, Any], key: str, path: _Path) -> Any:
    value = parent.get(key)
    if path and path[-1] in _USERS_KEYS:
        return ABSENT if value is None else value
    if not _is_empty(value) or (value is not None and key in _COUNT_IF_EMPTY):
        return value
    if key == "imagePullPolicy":
        name, _, digest = str(parent.get("image")).partition("@")
        tag = name.rpartition("/")[2].partition(":")[2]
        return "Always" if tag == "latest" or not (tag or digest) else "IfNotPresent"
    if key == "backoffLimit" and "backoffLimitPerIndex" not in parent:
        return DEFAULT_BACKOFF_LIMIT
    if key == "serviceAccountName" and parent.get("serviceAccount"):
        return parent["serviceAccount"]
    return _DEFAULTS.get(key, ABSENT)


def _by_name(entries: list[Any], key: str) -> dict[str, Any] | None:
    names = [each.get(key) if isinstance(each, dict) else None for each in entries]
    is_keyed = all(isinstance(name, str) for name in names) and len({*names}) == len(names)
    return {f"[{name}]": each for name, each in zip(names, entries, strict=True)} if is_keyed else None


def _walk(prefix: str, path: _Path, old: Any, new: Any) -> Iterator[Change]:
    if old == new:
        return
    is_whole = bool(path) and (path[-1].startswith("[") or path[-1] in _COUNT_IF_EMPTY)
    if not is_whole:
        old, new = (type(other)() if one is ABSENT and isinstance(other, dict | list) else one
                    for one, other in ((old, new), (new, old)))  # fmt: skip
    if isinstance(old, dict) and isinstance(new, dict):
        for key in {**old, **new}:
            if old.get(key) != new.get(key):
                yield from _walk(prefix, (*path, key), _field(old, key, path), _field(new, key, path))
    elif isinstance(old, list) and isinstance(new, list):
        yield from _of_lists(prefix, path, old, new)
    elif not (any(step in QUANTITIES for step in path[-2:]) and quantity(old) == quantity(new)):
        yield difference(_name(prefix, path), old, new)


def _of_lists(prefix: str, path: _Path, old: list[Any], new: list[Any]) -> Iterator[Change]:
    key = "mountPath" if path[-1] == "volumeMounts" else "name"
    was, will_be = _by_name(old, key), _by_name(new, key)
    # A variable can refer only to those before it.
    is_ordered = path[-1] not in _IN_ANY_ORDER or (path[-1] == "env" and "$(" in json.dumps([old, new]))
    if was is not None and will_be is not None:
        if path[-1] in ("containers", "initContainers") and len(was) == len(will_be):
            # One that is renamed in its place is still compared field by field.
            pairs = zip(was.items(), will_be, strict=True)
            was = {b if a not in will_be and b not in was else a: each for (a, each), b in pairs}
        for name in {**was, **will_be}:
            yield from _walk(prefix, (*path, name), was.get(name, ABSENT), will_be.get(name, ABSENT))
        if is_ordered and [each for each in was if each in will_be] != [
            each for each in will_be if each in was
        ]:
            yield say(Gravity.SETTING, "{} changes its order", _name(prefix, path))
    elif (
        not is_ordered and path[-1] != "env" and sorted(map(json.dumps, old)) == sorted(map(json.dumps, new))
    ):
        return
    elif len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from _walk(prefix, (*path, f"[{index}]"), *pair)
    else:
        yield difference(_name(prefix, path), old or ABSENT, new or ABSENT)
