"""Label selectors: the structured kind in a spec, and the text kind that `-l` and a shard take."""

import re
from collections.abc import Mapping
from enum import StrEnum
from typing import Annotated, NamedTuple

from pydantic import Field

from basalt.api.base import Model
from basalt.api.conflicts import Condition, Conflict, is_in

MAX_TERMS = 64
MAX_VALUES = 256

_Key = Annotated[str, Field(min_length=1, max_length=317, pattern=r"^([a-z0-9.-]+/)?[A-Za-z0-9_.-]+$")]
_Value = Annotated[str, Field(max_length=63, pattern=r"^[A-Za-z0-9_.-]*$")]
_BETWEEN_COMMAS = re.compile(r"(?:^|,)((?:\([^()]*\)|[^,])*)")
_TERM = re.compile(
    r"!\s*(?P<absent>[\w./-]+)"
    r"|(?P<key>[\w./-]+)(?:"
    r"\s*(?P<sign>==?|!=)\s*(?P<value>[\w.-]*)"
    r"|\s+(?P<word>in|notin)\s*\((?P<values>[\w\s.,-]*)\)"
    r"|\s*<\s*(?P<below>\d+)"
    r"|\s*>\s*(?P<above>\d+)"
    r")?"
)


class Operator(StrEnum):
    IN = "In"
    NOT_IN = "NotIn"
    EXISTS = "Exists"
    DOES_NOT_EXIST = "DoesNotExist"


class Term(NamedTuple):
    key: str
    values: frozenset[str] | range | None
    """None stands for any value."""
    negated: bool = False

    def holds(self, labels: Mapping[str, str]) -> bool:
        value = labels.get(self.key)
        if value is None or self.values is None:
            return (value is not None) != self.negated
        if isinstance(self.values, range):
            return value.isdecimal() and int(value) in self.values
        return (value in self.values) != self.negated


Terms = tuple[Term, ...]


def selects(terms: Terms, labels: Mapping[str, str]) -> bool:
    return all(term.holds(labels) for term in terms)


def _term(text: str) -> Term:
    if (term := _TERM.fullmatch(text.strip())) is None:
        raise ValueError(f"{text!r} is no label selector; write the likes of team=billing or 'tier in (a,b)'")
    if term["absent"]:
        return Term(term["absent"], None, negated=True)
    if term["below"]:
        return Term(term["key"], range(int(term["below"])))
    if term["above"]:
        return Term(term["key"], range(int(term["above"]) + 1, 2**63))
    if not (term["sign"] or term["word"]):
        return Term(term["key"], None)
    values = frozenset(value.strip() for value in (term["value"] or term["values"] or "").split(","))
    return Term(term["key"], values, negated=term["sign"] == "!=" or term["word"] == "notin")


def split(selector: str | None) -> list[str]:
    """The text of each term."""
    return _BETWEEN_COMMAS.findall(selector) if selector and not selector.isspace() else []


def parse(selector: str | None) -> Terms:
    """Read a selector as `kubectl get -l` takes it. Raises ValueError."""
    return tuple(_term(text) for text in split(selector))


_TAKES_VALUES = is_in("operator", [Operator.IN, Operator.NOT_IN])
_HAS_VALUES = Condition("has(self.values) && size(self.values) > 0", lambda model: model.values)


class Expression(Model):
    """A requirement on one label."""

    key: _Key
    """The label's key."""
    operator: Operator
    """In, NotIn, Exists or DoesNotExist."""
    values: Annotated[tuple[_Value, ...], Field(max_length=MAX_VALUES)] | None = None
    """The values, for In and NotIn."""

    conflicts = (
        Conflict(_TAKES_VALUES & ~_HAS_VALUES, "In and NotIn need values; write at least one"),
        Conflict(~_TAKES_VALUES & _HAS_VALUES, "Exists and DoesNotExist take no values; remove them"),
    )


class Selector(Model):
    """A Kubernetes label selector. An object must meet every part of it, so {} selects all."""

    match_labels: Annotated[dict[_Key, _Value], Field(max_length=MAX_TERMS)] | None = None
    """Labels that an object must have, with these values."""
    match_expressions: Annotated[tuple[Expression, ...], Field(max_length=MAX_TERMS)] | None = None
    """Requirements that an object's labels must meet."""

    @property
    def terms(self) -> Terms:
        negated = (Operator.NOT_IN, Operator.DOES_NOT_EXIST)
        return (
            *(Term(key, frozenset([value])) for key, value in (self.match_labels or {}).items()),
            *(
                Term(each.key, frozenset(each.values) if each.values else None, each.operator in negated)
                for each in self.match_expressions or ()
            ),
        )
