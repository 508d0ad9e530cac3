"""The ConfigMaps and Secrets that change under a run that reads them. No value of either is shown."""

import json
from base64 import b64encode
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel

from basalt.api.secret import SecretKey, SecretName
from basalt.cli.changes.change import Change, Gravity, say
from basalt.cli.changes.fleet import key_of
from basalt.cli.manifests.review import Review
from basalt.cli.output import listed
from basalt.core.identity import Reference

_Use = tuple[str, str, str | None]
"""A kind, a name, and the key that is read, or None for all."""

_CONFIG_MAP, _SECRET = "ConfigMap", "Secret"
_KINDS = {
    **dict.fromkeys(("configMap", "configMapRef", "configMapKeyRef"), _CONFIG_MAP),
    **dict.fromkeys(("secret", "secretRef", "secretKeyRef"), _SECRET),
}


def _contents(review: Review) -> dict[Reference, dict[str, object]]:
    found: dict[Reference, dict[str, object]] = {}
    for manifest in review.manifests:
        body = manifest.body
        if body.get("apiVersion") == "v1" and body.get("kind") in (_CONFIG_MAP, _SECRET):
            data, binary, text = (
                part if isinstance(part := body.get(name), dict) else {}
                for name in ("data", "binaryData", "stringData")
            )
            encoded = {
                key: b64encode(str(value).encode(errors="replace")).decode() for key, value in text.items()
            }
            found[key_of(manifest, review.namespace)] = data | binary | encoded
    return found


def _uses(value: Any) -> Iterator[_Use]:
    match value:
        case SecretName():
            yield _SECRET, value.name, value.key if isinstance(value, SecretKey) else None
        case BaseModel():
            for name, each in value:
                yield from _in_template(json.loads(each)) if name == "job_template" and each else _uses(each)
        case dict():
            for each in value.values():
                yield from _uses(each)


def _in_template(value: Any) -> Iterator[_Use]:
    for name, each in value.items() if isinstance(value, dict) else enumerate(value):
        if name in _KINDS and isinstance(each, dict):
            items = each["items"] if isinstance(each.get("items"), list) else ()
            keys = [item.get("key") for item in items if isinstance(item, dict)]
            for key in keys or [each.get("key")]:
                yield _KINDS[name], str(each.get("name") or each.get("secretName")), str(key) if key else None
        elif isinstance(each, dict | list):
            yield from _in_template(each)


class Inputs:
    def __init__(self, old: Review, new: Review) -> None:
        was, will_be = _contents(old), _contents(new)
        self._removed = was.keys() - will_be.keys()
        self._changed = {
            key: [name for name in was[key] | data if was[key].get(name) != data.get(name)]
            for key, data in will_be.items()
            if key in was and was[key] != data
        }
        self._namespaces = {key.namespace for key in (*self._removed, *self._changed)}

    def changes(self, spec: BaseModel | None, namespace: str) -> Iterator[Change]:
        if namespace not in self._namespaces:
            return
        read: dict[Reference, set[str | None]] = {}
        for kind, name, key in _uses(spec):
            read.setdefault(Reference(kind, namespace, name), set()).add(key)
        for source, keys in read.items():
            if source in self._removed:
                yield say(Gravity.STOPS, f"reads {source.kind} {{}}, which is removed", source.name)
            elif found := [key for key in self._changed.get(source, ()) if keys & {key, None}]:
                words = f"reads {source.kind} {{}}, in which {{}} {'change' if found[1:] else 'changes'}"
                yield say(Gravity.SETTING, words, source.name, listed(found, 5))
