"""Durations as Kubernetes writes them (`90s`, `1h30m`, `1.5h`, `500ms`), plus `d` for 24 hours."""

import re
from fractions import Fraction

NANOSECONDS = {
    "ns": 1,
    "us": 10**3,
    "µs": 10**3,
    "ms": 10**6,
    "s": 10**9,
    "m": 60 * 10**9,
    "h": 3600 * 10**9,
    "d": 86400 * 10**9,
}
_TERM = rf"([0-9]+(?:\.[0-9]*)?|\.[0-9]+)({'|'.join(NANOSECONDS)})"

PATTERN = f"^(?:0|(?:{_TERM})+)$"
"""What `parse` reads, in the syntax that Python, RE2 and OpenAPI share."""

MAX_LENGTH = 32
MAX_SECONDS = 36500 * 86400
UNREADABLE = "is not a duration; write one such as 90s, 1h30m or 2d"
TOO_LONG = "is too long a duration; write at most 36500d"


def parse(text: str) -> float:
    """The seconds that `text` stands for. Raises ValueError if it is no duration."""
    if len(text) > MAX_LENGTH or not re.fullmatch(PATTERN, text):
        raise ValueError(f"{text[:MAX_LENGTH]!r} {UNREADABLE}")
    # Fractions, because 1.1h in floating point is not a whole number of seconds.
    nanoseconds = sum(int(Fraction(number) * NANOSECONDS[unit]) for number, unit in re.findall(_TERM, text))
    if nanoseconds > MAX_SECONDS * 10**9:
        raise ValueError(f"{text!r} {TOO_LONG}")
    return nanoseconds / 10**9


def written(seconds: float) -> str:
    """The inverse of `parse`, to the millisecond, such as `1h30m`."""
    rest, text = max(round(seconds * 1000), 0) * 10**6, ""
    for unit in "h", "m", "s", "ms":
        count, rest = divmod(rest, NANOSECONDS[unit])
        text += f"{count}{unit}" if count else ""
    return text or "0s"
