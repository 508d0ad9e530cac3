"""Saying what is wrong with a spec, in the same words in status and on the command line."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from basalt.api.actions.http import HEADER_VALUE
from basalt.api.finders.find import QUALIFIED_NAME
from basalt.api.finders.postgres_url import SCHEME
from basalt.api.identity import ROLE_ARN
from basalt.api.secret import OBJECT_NAME
from basalt.cadence.errors import Invalid

_UNKNOWN = "extra_forbidden"
_KEY = "[key]"
IN_YAML_TERMS = {
    _UNKNOWN: "unknown field",
    "invalid_key": "unknown field",
    "missing": "is required",
    "string_type": 'write a text, in "quotes" if it looks like a number or a boolean',
    "string_unicode": "write a text with only whole Unicode characters",
    "string_too_short": "is empty; write a text",
    "string_too_long": "is too long; write at most {max_length:,} characters",
    **dict.fromkeys(("bool_type", "bool_parsing"), "write true or false, without quotes"),
    **dict.fromkeys(
        ("int_type", "int_parsing", "int_parsing_size", "int_from_float", "finite_number"),
        "write a whole number, without quotes",
    ),
    "greater_than_equal": "write {ge:,} or more",
    "less_than_equal": "write {le:,} or less",
    **dict.fromkeys(("enum", "literal_error"), "write {expected}"),
    **dict.fromkeys(("tuple_type", "list_type"), "write a list, as in [a, b]"),
    **dict.fromkeys(("dict_type", "model_type"), "write a mapping of keys to values"),
    "too_short": "is empty; write at least one entry, or leave the field out",
    "too_long": "has too many entries; write at most {max_length:,}",
}
"""By the type of pydantic's error. None repeats the value, which may hold a password."""
_PATTERNS = {
    OBJECT_NAME: "write the name of an object in the same namespace, in lower-case letters, digits, - and .",
    HEADER_VALUE: "write a header's value on one line, with no control characters",
    QUALIFIED_NAME: "write the name of a function, as in find_stuck or app.find_stuck",
    SCHEME: "write a URL that starts with postgres:// or postgresql://",
    ROLE_ARN: "write a role's ARN, as in arn:aws:iam::123456789012:role/billing",
    r"^https?://": "write a URL that starts with http:// or https://",
    r"^[^\x00]*$": "write a text with no NUL character",
    r"^[-._a-zA-Z0-9]+$": "write a key of the Secret, in letters, digits, -, _ and .",
    r"^([a-z0-9.-]+/)?[A-Za-z0-9_.-]+$": "write a label's key, as in team or example.com/team",
    r"^[A-Za-z0-9_.-]*$": "write a label's value, in letters, digits, -, _ and .",
    r"^[-a-z0-9]+$": "write lower-case letters, digits and -, as in eu-west-1",
    r"^[!-~]+$": "write ASCII letters, digits and punctuation, with no spaces",
    r"^[-a-zA-Z0-9_.:@#,/+ ]*$": "write only letters, digits, spaces and the marks -_.:@#,/+",
}
NO_WORDS = "is not allowed here; `kubectl explain` describes the field"


@dataclass(frozen=True, slots=True)
class SpecError:
    path: tuple[str | int, ...]
    """Where in the spec, by YAML names."""
    message: str
    """Starts with the code, where the fault has one."""
    unknown: bool = False
    """Whether the path ends in a field that does not exist."""


def _rule(kind: str, context: Mapping[str, Any]) -> str:
    if kind == "string_pattern_mismatch":
        return _PATTERNS.get(context["pattern"], NO_WORDS)
    return IN_YAML_TERMS.get(kind, NO_WORDS).format_map(context)


def spec_errors(error: ValidationError, root: tuple[str, ...] = ("spec",)) -> list[SpecError]:
    """`root` is what messages call the validated value."""
    found, details = [], error.errors(include_url=False, include_input=False)
    parents = {detail["loc"][:-1] for detail in details}
    for detail in details:
        if detail["type"] == "too_short" and detail["loc"] in parents:
            continue  # pydantic counts only the entries that are valid.
        context, is_key = detail.get("ctx", {}), detail["loc"][-1:] == (_KEY,)
        path, cause = detail["loc"][:-1] if is_key else detail["loc"], context.get("error")
        where = ".".join(map(str, (*root, *path))) + " (the key)" * is_key
        if not isinstance(cause, Invalid):
            message = f"{where}: {cause or _rule(detail['type'], context)}"
        elif path and str(path[-1]) not in cause.detail:
            message = f"{cause.code}: {where}: {cause.detail}"
        else:
            message = str(cause)
        found.append(SpecError(path, message, detail["type"] == _UNKNOWN))
    return found


def summary_of(error: ValidationError) -> str:
    """All that is wrong with a spec, in one message for its status."""
    return "; ".join(each.message for each in spec_errors(error))
