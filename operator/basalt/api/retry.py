"""The `retry` field of a Schedule: how often a failed run is tried, and after what pauses."""

from typing import Annotated

from pydantic import Field

from basalt.api.base import Model, PositiveDuration
from basalt.api.conflicts import Conflict, is_longer

MAX_ATTEMPTS = 100
_DEFAULT_DELAY, _DEFAULT_MAX_DELAY = 60, 3600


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
            is_longer("delay", "maxDelay", _DEFAULT_DELAY, _DEFAULT_MAX_DELAY),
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
