"""What every model of a spec shares: its spelling in YAML, its CEL rules, and a few field types."""

from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Annotated, Any, ClassVar, Self

import orjson
from pydantic import BaseModel, BeforeValidator, ConfigDict, WithJsonSchema, model_validator
from pydantic.alias_generators import to_camel

from basalt.api.conflicts import Conflict
from basalt.cadence import duration
from basalt.cadence.errors import Code, Invalid


@dataclass(frozen=True, slots=True)
class Rule:
    """A CEL rule by which the API server refuses a definition at `kubectl apply`."""

    rule: str
    message: str
    field: str | None = None
    """Put the rule on this field, by its YAML name, which makes `self` the field's value."""

    def as_json(self) -> dict[str, Any]:
        return {"rule": self.rule, "message": self.message}


@cache
def _conflicts_of(model: type["Model"]) -> list[Conflict]:
    """A model's conflict replaces one of its bases' that has the same message."""
    inherited = (each for ancestor in reversed(model.__mro__) for each in vars(ancestor).get("conflicts", ()))
    return list({each.message: each for each in inherited}.values())


@lru_cache(maxsize=1024)
def _possible_conflicts(model: type["Model"], written: frozenset[str]) -> list[Conflict]:
    return [conflict for conflict in _conflicts_of(model) if conflict.when.given(written) is not False]


def _attach_rules(schema: dict[str, Any], model: type["Model"]) -> None:
    rules = [rule for ancestor in reversed(model.__mro__) for rule in vars(ancestor).get("rules", ())]
    rules += [
        Rule((~each.when).cel, f"{Code.SCHEDULE_CONFLICT}: {each.message}") for each in _conflicts_of(model)
    ]
    for rule in rules:
        target = schema["properties"][rule.field] if rule.field else schema
        target.setdefault("x-kubernetes-validations", []).append(rule.as_json())


class Model(BaseModel):
    """A part of a spec. A subclass's `rules` and `conflicts` add to those of its bases."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        defer_build=True,
        extra="forbid",
        frozen=True,
        json_schema_extra=_attach_rules,
    )
    rules: ClassVar[tuple[Rule, ...]] = ()
    conflicts: ClassVar[tuple[Conflict, ...]] = ()

    @model_validator(mode="after")
    def _has_no_conflict(self) -> Self:
        values = self.__dict__
        written = frozenset([name for name in self.__pydantic_fields_set__ if values[name] is not None])
        for conflict in _possible_conflicts(type(self), written):
            if conflict.when.holds(self):
                raise Invalid(Code.SCHEDULE_CONFLICT, conflict.message)
        return self


def _seconds(value: object) -> float:
    if not isinstance(value, str):
        raise ValueError("write a duration with its unit, such as 90s, 1h30m or 2d")
    return duration.parse(value)


_ABOVE_ZERO = Rule("self.matches('[1-9]')", "write a duration above zero, or leave the field out")


def _positive_seconds(value: object) -> float:
    if seconds := _seconds(value):
        return seconds
    raise ValueError(_ABOVE_ZERO.message)


_DURATION_SCHEMA = {"type": "string", "pattern": duration.PATTERN, "maxLength": duration.MAX_LENGTH}

Duration = Annotated[float, BeforeValidator(_seconds), WithJsonSchema(_DURATION_SCHEMA)]
"""Written as `1h30m`, held as seconds."""

PositiveDuration = Annotated[
    float,
    BeforeValidator(_positive_seconds),
    WithJsonSchema({**_DURATION_SCHEMA, "x-kubernetes-validations": [_ABOVE_ZERO.as_json()]}),
]

MAX_DOCUMENT_BYTES = 256 * 1024
MAX_DOCUMENT_DEPTH = 100


def _is_too_deep(value: dict[str, Any]) -> bool:
    level: list[Any] = [value]
    for _ in range(MAX_DOCUMENT_DEPTH):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, (dict, list))
        ]
        if not level:
            return False
    return True


def as_json(value: object, option: int = 0) -> bytes:
    """JSON that is to be kept in memory. It is copied, because orjson over-allocates."""
    try:
        return bytes(memoryview(orjson.dumps(value, option=option)))
    except orjson.JSONEncodeError as error:
        raise ValueError(f"cannot be written as JSON ({error})") from None


def _document(value: object) -> bytes:
    if not isinstance(value, dict):
        raise ValueError("write a mapping of keys to values")
    if _is_too_deep(value):
        raise ValueError(f"is nested more than {MAX_DOCUMENT_DEPTH} deep")
    if len(encoded := as_json(value, orjson.OPT_SORT_KEYS)) > MAX_DOCUMENT_BYTES:
        raise ValueError(f"is {len(encoded)} bytes as JSON; the limit is {MAX_DOCUMENT_BYTES}")
    return encoded


Document = Annotated[
    bytes,
    BeforeValidator(_document),
    WithJsonSchema({"type": "object", "x-kubernetes-preserve-unknown-fields": True}),
]
"""A mapping that Basalt passes on whole, held as JSON: small, hashable and ready to send."""
