"""The run policy: what becomes of a slot that is late, overlaps another, or does not finish."""

from enum import StrEnum
from typing import Annotated

from pydantic import Field

from basalt.api.base import Duration, Model, PositiveDuration
from basalt.api.retry import Retry
from basalt.api.secret import OBJECT_NAME

_Kept = Annotated[int, Field(ge=0, le=1000, strict=True)]


class ConcurrencyPolicy(StrEnum):
    ALLOW = "Allow"
    FORBID = "Forbid"
    REPLACE = "Replace"
    WAIT = "Wait"
    WAIT_LATEST = "WaitLatest"


class CatchUp(StrEnum):
    LATEST = "Latest"
    ALL = "All"


class JobHistory(Model):
    """How many finished Jobs to keep. No Job is removed before it is a minute old."""

    succeeded: _Kept = 3
    """Succeeded Jobs to keep. Default 3."""
    failed: _Kept = 1
    """Failed Jobs to keep. Default 1."""


class RunPolicy(Model):
    """The policy fields of a Schedule."""

    concurrency_policy: ConcurrencyPolicy = ConcurrencyPolicy.ALLOW
    """What a slot does while a run is active. Allow (the default) starts anyway, Forbid skips the slot,
    Replace stops the old run first, and Wait queues up to 20 runs. WaitLatest lets the newest slot wait, as
    a CronJob's Forbid does."""
    catch_up: CatchUp = CatchUp.LATEST
    """What runs after an outage. Latest (the default) runs the newest slot and counts the others as
    missed. All runs each, oldest first, up to the newest 1,000."""
    starting_deadline: PositiveDuration | None = None
    """A slot not launched this long after its time is missed."""
    pod_start_timeout: PositiveDuration | None = None
    """A run fails as NeverStarted if its Pod has not started, and has made no progress for this long.
    By default it fails after 15 minutes, once a later slot is due, and never under catchUp: All."""
    timeout: PositiveDuration | None = None
    """This long after its launch, a run is stopped and fails as TimedOut."""
    warn_after: PositiveDuration | None = None
    """A run that has been active this long is reported as RunningLong, and goes on."""
    finish_within: PositiveDuration | None = None
    """A slot that has not succeeded this long after its scheduledAt is reported as Late, whether it waits or
    runs. It is not stopped."""
    retry: Retry | None = None
    """Try a failed run again for the same slot, until the next slot comes. onFailure is told after the last
    try. A failure whose work may still be running is not tried again."""
    pause_after_failures: int | None = Field(default=None, ge=1, le=1000, strict=True)
    """After this many failed slots in a row the Schedule pauses itself, and says so to onFailure. Only
    basalt resume or a successful basalt retry lifts that."""
    job_history: JobHistory | None = None
    """How many finished Jobs to keep: by default 3 that succeeded and 1 that failed. The Jobs of hooks are
    counted separately. A Job that was replaced is not kept."""
    stage_ahead: Duration | None = None
    """Create the next Job this long before its slot, with its Pod gated until the slot. Unset: only in a
    herd of Jobs, and as early as the herd needs. 0s: never."""
    replaces_cron_job: str | None = Field(default=None, max_length=253, pattern=OBJECT_NAME)
    """A CronJob in this namespace to take over from. Nothing is launched while it exists unsuspended."""

    @property
    def slots_queue(self) -> bool:
        """Whether a slot that has to wait is kept when the next one comes."""
        return self.catch_up is CatchUp.ALL or self.concurrency_policy is ConcurrencyPolicy.WAIT
