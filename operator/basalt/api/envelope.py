"""What the API server asks of an object around its spec, so that files can be checked without one."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator

from basalt.api.base import Model
from basalt.api.secret import OBJECT_NAME
from basalt.cadence.errors import quoted

_WORD = r"[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?"
_WORD_RULE = "up to 63 letters, digits, -, _ and ., with a letter or digit at each end"


def _shaped(pattern: str, length: int, rule: str) -> AfterValidator:
    def check(text: str) -> str:
        if len(text) > length or not re.fullmatch(pattern, text):
            raise ValueError(f"{quoted(text)} is not allowed; write {rule}")
        return text

    return AfterValidator(check)


_Name = Annotated[str, _shaped(OBJECT_NAME, 253, "up to 253 lower-case letters, digits, - and .")]
_Namespace = Annotated[
    str, _shaped(r"([a-z0-9]([-a-z0-9]*[a-z0-9])?)?", 63, "up to 63 lower-case letters, digits and -")
]
_Key = Annotated[
    str, _shaped(rf"([-A-Za-z0-9.]+/)?{_WORD}", 317, f"an optional domain and /, then {_WORD_RULE}")
]
_LabelValue = Annotated[str, _shaped(f"({_WORD})?", 63, _WORD_RULE)]


class Metadata(Model):
    name: _Name
    namespace: _Namespace | None = None
    labels: dict[_Key, _LabelValue] | None = None
    annotations: dict[_Key, str] | None = None
    finalizers: list[str] | None = None
    owner_references: list[dict[str, Any]] | None = None
    generate_name: str | None = None
    creation_timestamp: str | None = None
    deletion_grace_period_seconds: int | None = None
    deletion_timestamp: str | None = None
    generation: int | None = None
    managed_fields: list[Any] | None = None
    resource_version: str | None = None
    self_link: str | None = None
    uid: str | None = None


class Envelope(Model):
    api_version: Literal["basalt.dev/v1"]
    kind: str
    metadata: Metadata
    spec: dict[str, Any]
    status: dict[str, Any] | None = None
