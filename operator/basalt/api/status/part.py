"""The base of every part of status."""

from functools import cache
from typing import Any, cast

from pydantic import ConfigDict, GetPydanticSchema
from pydantic.alias_generators import to_camel
from pydantic_core.core_schema import simple_ser_schema

_camel = cache(to_camel)

AS_TEXT = GetPydanticSchema(
    lambda kind, handler: {**handler(kind), "serialization": simple_ser_schema("str")}
)
"""Writes a StrEnum as the text that it is. Pydantic would ask for its `value`, which runs Python code."""


class Part:
    __slots__ = ()
    __pydantic_config__ = ConfigDict(alias_generator=to_camel)

    def as_json(self) -> dict[str, Any]:
        """A part with only plain fields, as workers get it."""
        return {_camel(name): getattr(self, name) for name in cast(tuple[str, ...], self.__slots__)}
