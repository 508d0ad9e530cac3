"""`spec.notices`: when an object's hooks first hear of failures, and what a receiver can route them by."""

import re
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import AfterValidator, Field, GetJsonSchemaHandler, GetPydanticSchema

from basalt.api.base import Model, Rule
from basalt.api.conflicts import Condition, Conflict, has

MAX_AFTER_FAILURES = 1000
MAX_LABELS = 16
MAX_LABEL_VALUE = 128
MAX_RUNBOOK = 500
SEVERITIES = ["critical", "error", "warning", "info"]
"""PagerDuty takes no others."""
OWN_LABELS = ["alertname", "cluster", "incident", "kind", "name", "namespace", "severity"]

_LABEL_NAME = "^[A-Za-z][A-Za-z0-9_]{0,62}$"
_LABEL_VALUE = r"^[^\x00-\x1f\x7f]+$"
# It has none of the marks by which a chat ends a link, or gives it another text.
_RUNBOOK = r"^https?://[A-Za-z0-9\[][!#-;=?-\[\]-_a-{}~]*$"

NEVER_REACHED = Conflict(
    has("once")
    & has("notices.afterFailures")
    & Condition("self.notices.afterFailures > 1", lambda spec: spec.notices.after_failures > 1),
    "once has a single slot, so its failure would never be told; remove notices.afterFailures",
)


def _must(cel: str, holds: Callable[[Any], object], message: str) -> GetPydanticSchema:
    """One rule for a value, which the API server checks as CEL and the model checks in Python."""

    def check(value: object) -> object:
        if not holds(value):
            raise ValueError(message)
        return value

    def describe(schema: Any, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        described = handler(schema)
        rules = [*described.get("x-kubernetes-validations", ()), Rule(cel, message).as_json()]
        return {**described, "x-kubernetes-validations": rules}

    return GetPydanticSchema(AfterValidator(check).__get_pydantic_core_schema__, describe)


_Severity = Annotated[
    str,
    Field(max_length=63),
    _must(f"self in {SEVERITIES}", SEVERITIES.__contains__, f"write one of {', '.join(SEVERITIES)}"),
]
_Runbook = Annotated[
    str,
    Field(max_length=MAX_RUNBOOK),
    _must(
        f"self.matches(r'{_RUNBOOK}')",
        re.compile(_RUNBOOK).fullmatch,
        "write an http:// or https:// URL, and percent-encode any space, quote, backslash, <, >, | "
        "or letter that is not ASCII",
    ),
]
_LabelValue = Annotated[
    str,
    Field(max_length=MAX_LABEL_VALUE),
    _must(
        f"self.matches(r'{_LABEL_VALUE}')",
        re.compile(_LABEL_VALUE).fullmatch,
        "write a label's value as one line of text that is not empty",
    ),
]
_Labels = Annotated[
    dict[str, _LabelValue],
    Field(max_length=MAX_LABELS),
    _must(
        f"self.all(name, name.matches('{_LABEL_NAME}'))",
        lambda labels: all(re.fullmatch(_LABEL_NAME, name) for name in labels),
        "a label's name is a letter and up to 62 more letters, digits and _",
    ),
    _must(
        f"!self.exists(name, name in {OWN_LABELS})",
        lambda labels: labels.keys().isdisjoint(OWN_LABELS),
        f"Basalt sets the labels {', '.join(OWN_LABELS)} itself; choose another name",
    ),
]


class Notices(Model):
    """When the hooks first hear of failures, and what a receiver can route their notices by."""

    after_failures: int | None = Field(default=None, ge=1, le=MAX_AFTER_FAILURES, strict=True)
    """How many bad slots in a row, overlap skips included, make the first notice, up to 1,000. Default 1.
    A group counts them for each member, and by default goes by the member's own value."""
    severity: _Severity | None = None
    """critical, error, warning or info. Unset: critical at an Alertmanager, and error at PagerDuty."""
    runbook: _Runbook | None = None
    """The http:// or https:// URL of the page that says what to do about a failure."""
    labels: _Labels | None = None
    """Names and values to route by, such as team: payments. A name is a letter and up to 62 more letters,
    digits and _. A value is one line of up to 128 characters. The names alertname, cluster, incident, kind,
    name, namespace and severity are refused, since Basalt sets those."""
