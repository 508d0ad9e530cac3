"""Fields that must not go together. Each conflict is written once, and is checked in two places.

The API server checks it as CEL at `kubectl apply`. The models check it in Python, for the offline commands.
Fields are named by their YAML paths.
"""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

from pydantic.alias_generators import to_snake

from basalt.cadence import duration

_ROUNDING = 0.0001
"""CEL adds a duration's terms up as doubles, so two that differ by no more seconds than this are equal."""


@dataclass(frozen=True, slots=True)
class Condition:
    """Something that is true or false of a part of a spec. Combine these with `&`, `|` and `~`."""

    cel: str
    holds: Callable[[Any], object]
    given: Callable[[frozenset[str]], bool | None] = lambda _: None
    """Whether it holds, if that follows from which fields are written. It spares most models most checks."""

    def __and__(self, other: "Condition") -> "Condition":
        def given(written: frozenset[str]) -> bool | None:
            both = self.given(written), other.given(written)
            return False if False in both else None if None in both else True

        return Condition(
            f"{self.cel} && {other.cel}", lambda model: self.holds(model) and other.holds(model), given
        )

    def __or__(self, other: "Condition") -> "Condition":
        return Condition(
            f"({self.cel} || {other.cel})",
            lambda model: self.holds(model) or other.holds(model),
            (~(~self & ~other)).given,
        )

    def __invert__(self) -> "Condition":
        return Condition(
            f"!({self.cel})",
            lambda model: not self.holds(model),
            lambda written: None if (known := self.given(written)) is None else not known,
        )


@dataclass(frozen=True, slots=True)
class Conflict:
    when: Condition
    message: str
    """Says what to write instead."""


def _reader(path: str) -> Callable[[Any], Any]:
    steps = [to_snake(step) for step in path.split(".")]

    def read(value: Any) -> Any:
        for step in steps:
            if (value := getattr(value, step)) is None:
                break
        return value

    return read


def has(*paths: str) -> Condition:
    """Any of the fields is written. The model must leave such a field None by default."""
    if len(paths) > 1:
        return has(paths[0]) | has(*paths[1:])
    steps, read = paths[0].split("."), _reader(paths[0])
    cel = " && ".join(f"has(self.{'.'.join(steps[: depth + 1])})" for depth in range(len(steps)))
    name, nested = to_snake(steps[0]), len(steps) > 1
    return Condition(
        cel,
        lambda model: read(model) is not None,
        lambda written: name in written and (None if nested else True),
    )


def exactly_one(*paths: str) -> Condition:
    each = [has(path) for path in paths]
    cel = " + ".join(f"({one.cel} ? 1 : 0)" for one in each)

    def given(written: frozenset[str]) -> bool | None:
        known = [one.given(written) for one in each]
        return None if None in known else known.count(True) == 1

    return Condition(f"{cel} == 1", lambda model: sum(bool(one.holds(model)) for one in each) == 1, given)


def is_in(path: str, values: Collection[str], default: str = "") -> Condition:
    """`default` is what the field means when it is left out."""
    read, listed = _reader(path), [str(value) for value in values]
    return Condition(
        f"({has(path).cel} ? self.{path} : '{default}') in {listed}",
        lambda model: (read(model) or default) in listed,
        lambda written: default in listed if has(path).given(written) is False else None,
    )


def is_true(path: str) -> Condition:
    return has(path) & Condition(f"self.{path}", _reader(path))


def matches(path: str, pattern: str) -> Condition:
    """The pattern must mean the same to RE2 and to Python, and hold no quote or backslash."""
    read = _reader(path)
    return has(path) & Condition(
        f"self.{path}.matches('{pattern}')", lambda model: re.search(pattern, read(model))
    )


def is_a_duration(text: str) -> str:
    """CEL that tests a CEL expression."""
    return f"{text}.matches(r'{duration.PATTERN}')"


def seconds_in(text: str) -> str:
    """CEL that reads a duration. Its own duration() knows no d.

    The terms are taken by index, since the server cannot estimate the cost of searching within a match.
    """
    numbers, units = f"{text}.findAll('[0-9.]+')", f"{text}.findAll('[^0-9.]+')"
    seconds = ",".join(f"'{unit}':{each / 10**9}" for unit, each in duration.NANOSECONDS.items())
    indexes = ",".join(map(str, range(duration.MAX_LENGTH // 2)))
    return f"[{indexes}].map(i, i < size({units}), double({numbers}[i]) * {{{seconds}}}[{units}[i]]).sum()"


def is_longer(first: str, second: str, first_default: int = 0, second_default: int = 0) -> Condition:
    """One duration is longer than another. The defaults are in seconds."""
    one, other = _reader(first), _reader(second)
    readable = (f"(!has(self.{field}) || {is_a_duration(f'self.{field}')})" for field in (first, second))
    seconds = (
        f"(has(self.{field}) ? {seconds_in(f'self.{field}')} : {default}.0)"
        for field, default in ((first, first_default), (second, second_default))
    )
    return Condition(
        f"{' && '.join(readable)} && {' - '.join(seconds)} > {_ROUNDING}",
        lambda model: (one(model) or first_default) - (other(model) or second_default) > _ROUNDING,
    )


def share_a_key(first: str, second: str) -> Condition:
    """Two mappings have a key in common. Only the models can afford to ignore its letter case."""
    one, other = _reader(first), _reader(second)
    shared = Condition(
        f"self.{first}.exists(key, key in self.{second})",
        lambda model: {*map(str.lower, one(model))} & {*map(str.lower, other(model))},
    )
    return has(first) & has(second) & shared
