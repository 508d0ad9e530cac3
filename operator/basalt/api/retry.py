"""The `retry` field of a Schedule: how often a failed run is tried, and after what pauses."""

from typing import Annotated

from pydantic import Field

from basalt.api.base import Model, PositiveDuration
from basalt.api.conflicts import Condition, Conflict

MAX_ATTEMPTS = 100
_DEFAULT_DELAY, _DEFAULT_MAX_DELAY = 60, 3600
_TERM = "[0-9]{1,5}(?:[.][0-9]+)?(?:ms|s|m|h)"


def _is_readable(field: str) -> str:
    """Whether `_seconds` can read the field. If it cannot, as with 0.5d, the models alone decide."""
    return f"(!has(self.{field}) || self.{field}.matches('^(?:[0-9]{{1,5}}d)?(?:{_TERM}){{0,3}}$'))"


def _seconds(field: str, default: int) -> str:
    """CEL's duration() knows no d, so the days are read apart."""
    days = f"(self.{field}.contains('d') ? int(self.{field}.find('^[0-9]+')) * 86400 : 0)"
    rest = f"duration('0s' + self.{field}.find('(?:{_TERM})*$')).getSeconds()"
    return f"(has(self.{field}) ? {days} + {rest} : {default})"


_DELAY_IS_ABOVE_ITS_LIMIT = Condition(
    f"{_is_readable('delay')} && {_is_readable('maxDelay')} && "
    f"{_seconds('delay', _DEFAULT_DELAY)} > {_seconds('maxDelay', _DEFAULT_MAX_DELAY)}",
    lambda retry: retry.first_pause > retry.longest_pause,
)


class Retry(Model):
    """Try a failed run again for the same slot."""

    attempts: Annotated[int, Field(ge=1, le=MAX_ATTEMPTS, strict=True)]
    """How many tries a run gets in all, the first one included."""
    delay: PositiveDuration | None = None
    """The pause after the first failure. It doubles after each further one. Default 1m."""
    max_delay: PositiveDuration | None = None
    """The longest pause. Default 1h."""

    conflicts = (
        Conflict(
            _DELAY_IS_ABOVE_ITS_LIMIT,
            "delay (by default 1m) is above maxDelay (by default 1h); lower delay, or raise maxDelay",
        ),
    )

    @property
    def first_pause(self) -> float:
        return self.delay or _DEFAULT_DELAY

    @property
    def longest_pause(self) -> float:
        return self.max_delay or _DEFAULT_MAX_DELAY

    def pause_after(self, attempt: int) -> float:
        """The pause after that try has failed, before any jitter."""
        return min(self.first_pause * 2.0 ** min(attempt - 1, MAX_ATTEMPTS), self.longest_pause)
