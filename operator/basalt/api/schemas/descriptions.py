"""The docstring under each field becomes its description in the CRD.

Pydantic can do this too, but then it parses the source of every model each time that a process starts.
"""

import ast
import inspect
from itertools import pairwise

from pydantic.alias_generators import to_camel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core.core_schema import DataclassSchema, ModelSchema


def docstrings(cls: type) -> dict[str, str]:
    """By the name of each field or member that the class itself declares."""
    (definition,) = ast.parse(inspect.getsource(cls)).body
    assert isinstance(definition, ast.ClassDef)
    found = {}
    for pair in pairwise(definition.body):
        match pair:
            case (
                ast.AnnAssign(target=ast.Name(name)) | ast.Assign(targets=[ast.Name(name)]),
                ast.Expr(ast.Constant(str(text))),
            ):
                found[name] = text
    return found


def _described(schema: JsonSchemaValue, cls: type) -> JsonSchemaValue:
    for ancestor in cls.__mro__:
        if ancestor.__module__.startswith("basalt."):
            for name, text in docstrings(ancestor).items():
                schema["properties"].get(to_camel(name.rstrip("_")), {}).setdefault("description", text)
    return schema


class WithDescriptions(GenerateJsonSchema):
    def model_schema(self, schema: ModelSchema) -> JsonSchemaValue:
        return _described(super().model_schema(schema), schema["cls"])

    def dataclass_schema(self, schema: DataclassSchema) -> JsonSchemaValue:
        return _described(super().dataclass_schema(schema), schema["cls"])
