"""The `http` action, and the fields that everything with a URL shares."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Annotated, ClassVar, Literal, Self, TypeVar

from pydantic import AfterValidator, Field, model_validator
from pydantic.alias_generators import to_snake

from basalt.api.actions.formats import RECEIVERS, Format, format_at
from basalt.api.base import Document, Model, PositiveDuration, Rule
from basalt.api.conflicts import Condition, Conflict, exactly_one, has, is_in, share_a_key
from basalt.api.identity import URL_IN_SPEC, BearerIdentity
from basalt.api.secret import SecretKey
from basalt.cadence.errors import quoted

MAX_URL = 8192
MAX_HEADERS = 32
MAX_TIMEOUT = 3600.0
DEFAULT_TIMEOUT = 300.0
DEFAULT_ATTEMPTS = 3
HEADER_VALUE = r"^[^\x00-\x08\x0a-\x1f\x7f]*$"

PAGERDUTY_URL = "https://events.pagerduty.com/v2/enqueue"

_ANY_FORMAT = frozenset(Format)
_ONE_URL = "write exactly one of url and urlFrom"
_HEADER_NAME = r"^[-A-Za-z0-9_.]{1,128}$"
_OWN_HEADERS = ["connection", "content-length", "idempotency-key", "transfer-encoding", "upgrade"]
_GOOD_NAMES = f"self.all(h, h.matches('{_HEADER_NAME}') && !(h.lowerAscii() in {_OWN_HEADERS}))"
_BAD_NAME = f"a header's name is letters, digits, -, _ and ., and is none of {', '.join(_OWN_HEADERS)}"

V = TypeVar("V")


class _FrozenMap(dict[str, V]):
    """Lets a model that holds a map be hashed."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))


@lru_cache(maxsize=256)
def _shared(key: SecretKey) -> SecretKey:
    """One instance for the many objects that name the same Secret."""
    return key


def _headers(headers: Mapping[str, V]) -> Mapping[str, V]:
    for name in headers:
        if not re.fullmatch(_HEADER_NAME, name) or name.lower() in _OWN_HEADERS:
            raise ValueError(f"{quoted(name)} cannot be set: {_BAD_NAME}")
    return _FrozenMap(headers)


_Value = Annotated[str, Field(max_length=8192, pattern=HEADER_VALUE)]
Headers = Annotated[dict[str, _Value], Field(max_length=MAX_HEADERS), AfterValidator(_headers)]
HeadersFrom = Annotated[dict[str, SecretKey], Field(max_length=MAX_HEADERS), AfterValidator(_headers)]


def _sets(field: str, *names: str) -> Condition:
    """The mapping has one of these headers, in any letter case."""
    return has(field) & Condition(
        f"self.{field}.exists(h, h.lowerAscii() in {list(names)})",
        lambda model: any(name.lower() in names for name in getattr(model, to_snake(field))),
    )


class Addressed(Model):
    """Something that is reached at a URL."""

    url: str | None = Field(default=None, min_length=1, max_length=MAX_URL)
    """The URL. A host without a dot is a Service of this namespace. Keep one with credentials in urlFrom."""
    url_from: Annotated[SecretKey, AfterValidator(_shared)] | None = None
    """The Secret key that holds the URL, in place of url."""
    ca_from: SecretKey | None = None
    """The Secret key that holds the PEM certificates to trust for TLS, in place of the public ones."""

    conflicts: ClassVar[tuple[Conflict, ...]] = (Conflict(~exactly_one("url", "urlFrom"), _ONE_URL),)


class Endpoint(Addressed):
    """An HTTP URL, and the headers that go with every request to it."""

    url: str | None = Field(default=None, max_length=MAX_URL, pattern=r"^https?://")
    """An http:// or https:// URL. A host without a dot is a Service of this namespace."""
    headers: Headers | None = None
    """Headers to send, by name."""
    headers_from: HeadersFrom | None = None
    """Headers to send, by name, each with the Secret key that holds its whole value."""
    identity: BearerIdentity | None = None
    """Send a ServiceAccount's token as the bearer token."""

    rules: ClassVar[tuple[Rule, ...]] = (
        Rule(_GOOD_NAMES, _BAD_NAME, "headers"),
        Rule(_GOOD_NAMES, _BAD_NAME, "headersFrom"),
    )
    conflicts: ClassVar[tuple[Conflict, ...]] = (
        Conflict(
            share_a_key("headers", "headersFrom"), "a header is in both headers and headersFrom; keep one"
        ),
        URL_IN_SPEC,
        # Behind a shared proxy, a Host from a Secret would choose who gets the token.
        Conflict(
            has("identity")
            & (_sets("headers", "authorization") | _sets("headersFrom", "authorization", "host")),
            "identity takes no Authorization header, and no Host in headersFrom",
        ),
    )

    @model_validator(mode="after")
    def _has_one_login(self) -> Self:
        if self.identity and re.match(r"https?://[^/?#]*@", self.url or ""):
            raise ValueError("url has credentials, though identity is set too; remove them")
        return self


class Http(Endpoint):
    """Call a URL with the tick and the payload as JSON, and the run's id as Idempotency-Key."""

    method: Literal["POST", "PUT", "PATCH", "DELETE", "GET"] = "POST"
    """The method. A GET has no body, and carries the tick in the header Basalt-Tick."""
    payload: Document | None = None
    """Any mapping, sent as the body's `payload`."""
    format: Format | None = None
    """The body. basalt is the tick with `payload`, and raw is `payload` alone. A hook can also have slack,
    teams, discord, pagerduty or alertmanager. The default is basalt, but a hook whose URL is that of a known
    receiver gets that receiver's format."""
    key_from: SecretKey | None = None
    """The Secret key that holds PagerDuty's routing key. With it, url defaults to PagerDuty's own."""
    timeout: PositiveDuration | None = None
    """How long each attempt may take, up to 1h. The default is the run's timeout, or else 5m."""
    attempts: int | None = Field(default=None, ge=1, le=10, strict=True)
    """How many times to try, on connection errors, 408, 429 and 5xx. The default is 3. A call that may still
    be running, as after a timeout, is repeated only if this is written."""

    conflicts = (
        Conflict((has("url") & has("urlFrom")) | ~has("url", "urlFrom", "keyFrom"), _ONE_URL),
        Conflict(
            has("payload") & is_in("method", ["GET"]),
            "payload means nothing with method GET, which has no body; remove it, or use POST",
        ),
        Conflict(
            is_in("format", RECEIVERS) & (has("payload") | ~is_in("method", ["POST"], default="POST")),
            "a chat or a pager takes a POST with a body of its own; remove payload and method",
        ),
        Conflict(
            is_in("format", [Format.PAGERDUTY]) & ~has("keyFrom"),
            "format pagerduty needs keyFrom, the Secret key that holds the routing key",
        ),
        Conflict(
            has("keyFrom") & ~is_in("format", [Format.PAGERDUTY], default=Format.PAGERDUTY),
            "keyFrom means nothing unless the format is pagerduty; remove it",
        ),
    )

    @model_validator(mode="before")
    @classmethod
    def _has_pagerdutys_url_by_default(cls, fields: object) -> object:
        if isinstance(fields, dict) and "keyFrom" in fields and not {"url", "urlFrom"} & fields.keys():
            return {**fields, "url": PAGERDUTY_URL}
        return fields

    def hook_format(self, url: str) -> Format:
        """The format that a hook sends to its URL, which may have come from a Secret."""
        if self.format:
            return self.format
        if self.key_from:
            return Format.PAGERDUTY
        return format_at(url) if self.method == "POST" else Format.BASALT

    @property
    def possible_formats(self) -> frozenset[Format]:
        """The formats that it may have as a hook. A URL in a Secret is read only at launch."""
        if self.url is None and self.format is None and self.key_from is None and self.method == "POST":
            return _ANY_FORMAT
        return frozenset({self.hook_format(self.url or "")})

    @model_validator(mode="after")
    def _ends_within_an_hour(self) -> Self:
        if self.timeout and self.timeout > MAX_TIMEOUT:
            raise ValueError("timeout is at most 1h; let a longer call answer 202 and work on")
        return self


def only_for_hooks(path: str) -> Conflict:
    """For the `http` at this path, which is no hook's."""
    return Conflict(
        is_in(f"{path}.format", RECEIVERS) | has(f"{path}.keyFrom"),
        "only a hook can have the format of a chat or a pager; write the body as payload, with format raw",
    )
