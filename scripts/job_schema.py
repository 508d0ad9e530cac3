"""Kubernetes' schema of a jobTemplate, taken from the models of the `kubernetes` package.

Importing those models takes longer than a whole `basalt validate`, so scripts/generate writes them down as
JSON. A type is the name of a scalar or of another entry, `[]T` for a list, or `{}T` for a mapping.
"""

import re
from importlib.metadata import version

from kubernetes import client

_SCALARS = {"str": "string", "datetime": "string", "int": "integer", "bool": "boolean", "object": "any"}
# The models call a quantity a string, but the API server also takes a number.
_QUANTITIES = {"limits", "requests", "overhead", "sizeLimit", "divisor"}
# The models require these, but the API server takes their zero value when they are left out.
_ZERO_IS_VALID = {"value", "lun", "preference"}


def job_schema() -> dict:
    types: dict[str, dict] = {}
    _type("V1JobTemplateSpec", types)
    return {
        "kubernetes": f"1.{version('kubernetes').partition('.')[0]}",
        "types": dict(sorted(types.items())),
    }


def _type(written: str, types: dict[str, dict]) -> str:
    """Translate a type as the models write it, and add to `types` every model that it refers to."""
    if inner := re.fullmatch(r"List\[(.*)\]", written):
        return "[]" + _type(inner[1], types)
    if inner := re.fullmatch(r"Dict\[str, (.*)\]", written):
        return "{}" + _type(inner[1], types)
    if written in _SCALARS:
        return _SCALARS[written]
    name, model = re.sub("^V1(?=[A-Z])", "", written), getattr(client, written)
    if name not in types:
        entry = types[name] = {"fields": {}, "required": []}
        for attribute, field in model.attribute_map.items():
            found = _type(model.openapi_types[attribute], types)
            if field in _QUANTITIES:
                found = found.replace("string", "quantity")
            elif found == "any" and field == "port":
                found = "port"
            entry["fields"][field] = found
        required = (
            info.serialization_alias or key for key, info in model.model_fields.items() if info.is_required()
        )
        entry["required"] = [field for field in required if field not in _ZERO_IS_VALID]
    return name
