"""Instants: Unix seconds in memory, RFC 3339 in UTC wherever people or workers read them."""

from datetime import UTC, datetime
from functools import lru_cache
from typing import Annotated

from pydantic import BeforeValidator, PlainSerializer, WithJsonSchema

_FIRST = datetime.min.replace(tzinfo=UTC).timestamp()
_LAST = datetime.max.replace(microsecond=0, tzinfo=UTC).timestamp()


@lru_cache(maxsize=4096)  # A herd shares its instants.
def stamp(instant: float) -> str:
    """`2027-01-01T07:30:00Z`, with milliseconds if the instant has a fraction.

    RFC 3339 has only the years 1 to 9999, so an instant outside them is given as the nearest one inside.
    """
    instant = min(max(instant, _FIRST), _LAST)
    precision = "milliseconds" if instant % 1 else "seconds"
    return datetime.fromtimestamp(instant, UTC).isoformat(timespec=precision)[:-6] + "Z"


@lru_cache(maxsize=4096)
def instant(text: str) -> float:
    """The inverse of `stamp`. Takes any offset, and raises ValueError if there is none."""
    moment = datetime.fromisoformat(text)
    if moment.tzinfo is None:
        raise ValueError(f"{text!r} has no offset; end it with Z or one such as +01:00")
    return moment.timestamp()


Instant = Annotated[
    float,
    BeforeValidator(lambda text: instant(str(text))),
    PlainSerializer(stamp),
    WithJsonSchema({"type": "string", "format": "date-time"}),
]
