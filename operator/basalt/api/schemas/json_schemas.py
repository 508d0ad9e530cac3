"""JSON Schemas for editors and kubeconform, made from the CRDs. They hold all but the CEL rules."""

from typing import Any

from basalt.api import names
from basalt.api.kinds import CUSTOM_KINDS
from basalt.api.schemas.crd import Json, schema_of


def _plain(node: Json) -> Json:
    plain: dict[str, Any] = {key: value for key, value in node.items() if not key.startswith("x-kubernetes-")}
    if node.get("x-kubernetes-int-or-string"):
        plain["type"] = ["integer", "string"]
    for key in ("items", "additionalProperties"):
        if key in node:
            plain[key] = _plain(node[key])
    if "properties" in node:
        required = node.get("required", ())
        plain["properties"] = {
            key: _plain(each) if key in required else _nullable(_plain(each))
            for key, each in node["properties"].items()
        }
        plain["additionalProperties"] = False
    return plain


def _nullable(node: Json) -> Json:
    """To the API server, a null field is an absent one."""
    types = node["type"] if isinstance(node["type"], list) else [node["type"]]
    return {**node, "type": [*types, "null"], **({"enum": [*node["enum"], None]} if "enum" in node else {})}


def json_schemas() -> dict[str, Json]:
    """Each schema, by the file name under which kubeconform looks for it."""
    schemas = {}
    for each in CUSTOM_KINDS:
        kind, schema = each.name, _plain(schema_of(each))
        schema["required"] = ["apiVersion", "kind", "metadata", "spec"]
        schema["properties"] |= {
            "apiVersion": {"const": names.API_VERSION},
            "kind": {"const": kind},
            "status": {"description": "Written by the operator."},
        }
        name = f"{kind.lower()}_{names.VERSION}.json"
        schemas[name] = {"$schema": "http://json-schema.org/draft-07/schema#", "title": kind, **schema}
    return schemas
