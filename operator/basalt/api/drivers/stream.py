"""The `stream` driver: a Redis Stream."""

from pydantic import Field

from basalt.api.conflicts import Conflict, has
from basalt.api.drivers.driver import OnRedis, driver_is


class Options:
    max_length: int | None = Field(default=None, ge=1, le=1_000_000_000, strict=True)
    """stream: trim to about this many entries, read or not. By default nothing is trimmed."""


class Stream(OnRedis):
    name, title = "stream", "a Redis Stream"
    own_options, shared_options = Options, (*OnRedis.shared_options, "group")
    awaiting_conflicts = (
        Conflict(
            driver_is(name, path="queue.driver") & ~has("queue.options.group"),
            "which on a stream needs options.group, the consumer group that acknowledges it",
        ),
    )

    def retention_advice(self, options: Options) -> str | None:
        advice = "the stream keeps them all; set options.maxLength, unless a consumer trims it"
        return None if options.max_length else advice
