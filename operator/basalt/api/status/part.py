"""The base of every part of status."""

from functools import cache
from typing import Any, cast

from pydantic import ConfigDict
from pydantic.alias_generators import to_camel

_camel = cache(to_camel)


class Part:
    __slots__ = ()
    __pydantic_config__ = ConfigDict(alias_generator=to_camel)

    def as_json(self) -> dict[str, Any]:
        """A part with only plain fields, as workers get it."""
        return {_camel(name): getattr(self, name) for name in cast(tuple[str, ...], self.__slots__)}
