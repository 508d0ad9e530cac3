"""Having the API server refuse a value in the words of `basalt validate`.

The server has words of its own for the bounds and the pattern of a schema, so CEL rules take their place.
"""

from collections.abc import Iterator
from typing import Any

from basalt.api.base import Rule
from basalt.api.conflicts import is_a_duration, seconds_in
from basalt.api.spec_errors import IN_YAML_TERMS
from basalt.cadence import duration

FIELDS = ("finishWithin", "notices", "pauseAfterFailures", "retry")
"""The CRD of a Schedule has no room for such rules on every field."""
SLACK = 32
"""The server estimates a rule's cost from a bound on the value's size. It runs no rule on a value that is
past its bound, so the bound becomes this many times the limit."""

_BOUNDS = {
    "minimum": ("self >=", "greater_than_equal"),
    "maximum": ("self <=", "less_than_equal"),
    "maxLength": ("size(self) <=", "string_too_long"),
    "maxProperties": ("size(self) <=", "too_long"),
}


def _rules(node: dict[str, Any]) -> Iterator[Rule]:
    if node.get("pattern") == duration.PATTERN:
        yield Rule(f"size(self) <= {duration.MAX_LENGTH} && {is_a_duration('self')}", duration.UNREADABLE)
        fits = f"{seconds_in('self')} <= {duration.MAX_SECONDS}.0"
        yield Rule(f"!{is_a_duration('self')} || {fits}", duration.TOO_LONG)
        return
    for keyword, (comparison, error) in _BOUNDS.items():
        if (limit := node.get(keyword)) is not None:
            yield Rule(
                f"{comparison} {limit}", IN_YAML_TERMS[error].format(ge=limit, le=limit, max_length=limit)
            )


def _reword(node: dict[str, Any]) -> dict[str, Any]:
    reworded = {key: value for key, value in node.items() if key not in ("minimum", "maximum")}
    reworded |= {key: node[key] * SLACK for key in ("maxLength", "maxProperties") if key in node}
    if node.get("pattern") == duration.PATTERN:
        del reworded["pattern"]
    if rules := [*(each.as_json() for each in _rules(node)), *node.get("x-kubernetes-validations", ())]:
        reworded["x-kubernetes-validations"] = rules
    if "properties" in node:
        reworded["properties"] = {name: _reword(each) for name, each in node["properties"].items()}
    if "additionalProperties" in node:
        reworded["additionalProperties"] = _reword(node["additionalProperties"])
    return reworded


def in_own_words(spec: dict[str, Any]) -> dict[str, Any]:
    """The structural schema of a spec, as the API server gets it."""
    fields = spec["properties"]
    return {**spec, "properties": fields | {name: _reword(fields[name]) for name in FIELDS if name in fields}}
