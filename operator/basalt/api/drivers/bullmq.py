"""The `bullmq` driver."""

from typing import Literal

from pydantic import Field

from basalt.api.base import Model, PositiveDuration
from basalt.api.conflicts import Conflict, matches
from basalt.api.drivers.driver import OnRedis, driver_is


class Backoff(Model):
    """How long BullMQ waits before another attempt."""

    type: Literal["fixed", "exponential"] = "fixed"
    """Whether the wait stays the same, or doubles each time."""
    delay: PositiveDuration
    """The first wait."""


class Removal(Model):
    """Which of a queue's finished jobs BullMQ keeps."""

    count: int | None = Field(default=None, ge=0, le=1_000_000_000, strict=True)
    """Keep at most this many. 0 removes each job as it ends."""
    age: PositiveDuration | None = None
    """Keep none that is older than this."""


class Options:
    attempts: int | None = Field(default=None, ge=1, le=1_000_000, strict=True)
    """bullmq: how many times workers try the job. The default is once."""
    backoff: Backoff | None = None
    """bullmq: the wait between attempts."""
    remove_on_complete: Removal | None = None
    """bullmq: which completed jobs to keep. By default the workers decide."""
    remove_on_fail: Removal | None = None
    """bullmq: which failed jobs to keep. By default the workers decide."""


class BullMq(OnRedis):
    name, title = "bullmq", "BullMQ"
    own_options, shared_options = Options, (*OnRedis.shared_options, "prefix")
    conflicts = (
        Conflict(
            driver_is(name) & matches("name", ":"),
            "the name of a bullmq queue has no colon; put what comes before it in options.prefix",
        ),
    )

    def retention_advice(self, options: Options) -> str | None:
        advice = (
            "BullMQ keeps them all, as defaultJobOptions do not reach Basalt's jobs; "
            "set options.removeOnComplete, unless the Worker has it"
        )
        return None if options.remove_on_complete else advice
