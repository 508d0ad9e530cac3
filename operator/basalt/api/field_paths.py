"""Where a spec has fields of some sort, found by walking its model, so that a new field is never left out."""

from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple, get_args, get_origin

from pydantic import BaseModel

Path = tuple[str, ...]

ANY_KEY = "*"
"""In a path, this stands for every key of a mapping. A list adds nothing to a path."""


class Field(NamedTuple):
    path: Path
    """From the spec, by YAML names."""
    model: type[BaseModel] | None
    """The model of the field's value, if it has one."""


def fields(model: type[BaseModel], path: Path = ()) -> Iterator[Field]:
    """Every field of a model, at any depth."""
    for name, info in model.model_fields.items():
        own = (*path, info.alias or name)
        inner = list(models(info.annotation, own))
        if all(each.path != own for each in inner):
            yield Field(own, None)
        for each in inner:
            yield each
            yield from fields(each.model, each.path) if each.model else ()


def models(annotation: Any, path: Path = ()) -> Iterator[Field]:
    """The models that a type names, each with its path."""
    if get_origin(annotation) is dict:
        path = (*path, ANY_KEY)
    elif isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield Field(path, annotation)
    for argument in get_args(annotation):
        yield from models(argument, path)


@cache
def job_templates(model: type[BaseModel]) -> tuple[Path, ...]:
    """The path of each `jobTemplate`, those of hooks included."""
    return tuple(each.path for each in fields(model) if each.path[-1] == "jobTemplate")
