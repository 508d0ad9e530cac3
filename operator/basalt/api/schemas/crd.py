"""The CustomResourceDefinitions, made from the models.

Kubernetes takes only structural schemas: no references, no null type, and no choice of types but one.
"""

from typing import Any

from pydantic import TypeAdapter

from basalt.api import names
from basalt.api.kinds import CUSTOM_KINDS, Column, CustomKind
from basalt.api.schemas.descriptions import WithDescriptions
from basalt.api.schemas.own_words import in_own_words

Json = dict[str, Any]

# Defaults are applied by the operator, so that the stored spec stays exactly what Git has.
_NOT_IN_SPEC = frozenset({"title", "default", "propertyNames"})
# Nothing may refuse the operator's own write.
_NOT_IN_STATUS = _NOT_IN_SPEC | {"enum", "required", "format"}


def _structural(node: Json, shared: Json, dropped: frozenset[str]) -> Json:
    node = dict(node)
    if "$ref" in node:
        return _structural({**shared[node.pop("$ref").rpartition("/")[2]], **node}, shared, dropped)
    if "anyOf" in node:
        choices = [choice for choice in node.pop("anyOf") if choice.get("type") != "null"]
        if len(choices) > 1:
            return _structural({**node, "x-kubernetes-int-or-string": True}, shared, dropped)
        inner = _structural(choices[0], shared, dropped)
        rules = [*inner.get("x-kubernetes-validations", ()), *node.get("x-kubernetes-validations", ())]
        outer = _structural(node, shared, dropped)
        return {**inner, **outer, **({"x-kubernetes-validations": rules} if rules else {})}
    if "description" in node:
        node["description"] = " ".join(node["description"].split())
    if "const" in node:
        node["enum"] = [node.pop("const")]
    if patterned := node.pop("patternProperties", None):
        node["additionalProperties"] = next(iter(patterned.values()))
    if node.get("additionalProperties") is False:
        del node["additionalProperties"]
    for key in ("items", "additionalProperties"):
        if isinstance(node.get(key), dict):
            node[key] = _structural(node[key], shared, dropped)
    if "properties" in node:
        node["properties"] = {
            key: _structural(each, shared, dropped) for key, each in node["properties"].items()
        }
    return {key: value for key, value in node.items() if key not in dropped}


def _flatten(schema: Json, dropped: frozenset[str]) -> Json:
    return _structural(schema, schema.pop("$defs", {}), dropped)


def _column(column: Column) -> Json:
    priority = {"priority": 1} if column.wide else {}
    return {"name": column.name, "type": column.type, "jsonPath": column.path, **priority}


def schema_of(kind: CustomKind) -> Json:
    spec = _flatten(kind.spec.model_json_schema(schema_generator=WithDescriptions), _NOT_IN_SPEC)
    state = _flatten(TypeAdapter(kind.status).json_schema(schema_generator=WithDescriptions), _NOT_IN_STATUS)
    return {
        "type": "object",
        "description": kind.description,
        "required": ["spec"],
        "properties": {
            "apiVersion": {"type": "string", "description": names.API_VERSION},
            "kind": {"type": "string", "description": kind.name},
            "metadata": {"type": "object"},
            "spec": spec,
            # Atomic, or managedFields would repeat its every key, in each list and each watch event.
            "status": {**state, "default": {"observedGeneration": -1}, "x-kubernetes-map-type": "atomic"},
        },
    }


def _definition(kind: CustomKind) -> Json:
    schema = schema_of(kind)
    schema["properties"]["spec"] = in_own_words(schema["properties"]["spec"])
    # A client-side apply keeps the CRD in an annotation, so there is no room to describe the ledger's parts.
    if ledger := schema["properties"]["status"]["properties"].get("ledger"):
        ledger["properties"] = _flatten(ledger, frozenset({"description"}))["properties"]
    version = {
        "name": names.VERSION,
        "served": True,
        "storage": True,
        "subresources": {"status": {}},
        "additionalPrinterColumns": [_column(column) for column in kind.columns],
        "schema": {"openAPIV3Schema": schema},
    }
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{kind.plural}.{names.GROUP}"},
        "spec": {
            "group": names.GROUP,
            "scope": "Namespaced",
            "names": {
                "kind": kind.name,
                "listKind": f"{kind.name}List",
                "plural": kind.plural,
                "singular": kind.name.lower(),
                "shortNames": [kind.short_name],
                "categories": ["basalt"],
            },
            "versions": [version],
        },
    }


def definitions() -> list[Json]:
    return [_definition(kind) for kind in CUSTOM_KINDS]
