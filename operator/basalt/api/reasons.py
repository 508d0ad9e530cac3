"""The closed lists of outcomes and reasons that status, Events, logs, metrics and notices give."""

from dataclasses import dataclass
from enum import StrEnum

MAX_MESSAGE = 400


class Outcome(StrEnum):
    SUCCEEDED = "Succeeded"
    FAILED = "Failed"
    SKIPPED = "Skipped"
    MISSED = "Missed"
    UNKNOWN = "Unknown"
    CANCELLED = "Cancelled"


class Reason(StrEnum):
    """Why a run did not succeed, or has not started."""

    # A launch was refused.
    INVALID_DEFINITION = "InvalidDefinition"
    INVALID_TEMPLATE = "InvalidTemplate"
    SECRET_UNUSABLE = "SecretUnusable"
    DESTINATION_REFUSED = "DestinationRefused"
    BACKEND_UNAVAILABLE = "BackendUnavailable"
    LAUNCH_REFUSED = "LaunchRefused"
    OVER_SHARE = "OverShare"
    CALENDAR_UNUSABLE = "CalendarUnusable"
    INTERNAL_ERROR = "InternalError"
    # Missed.
    SUPERSEDED = "Superseded"
    DEADLINE_PASSED = "DeadlinePassed"
    BACKLOG_FULL = "BacklogFull"
    DEFINITION_CHANGED = "DefinitionChanged"
    # Skipped.
    OVERLAP = "Overlap"
    TOO_MANY_WAITING = "TooManyWaiting"
    # Failed.
    JOB_FAILED = "JobFailed"
    JOB_DELETED = "JobDeleted"
    NEVER_STARTED = "NeverStarted"
    TIMED_OUT = "TimedOut"
    REPLACED = "Replaced"
    HTTP_FAILED = "HttpFailed"
    FIND_FAILED = "FindFailed"
    ITEM_FAILED = "ItemFailed"
    TASK_FAILED = "TaskFailed"
    # Unknown.
    RESULT_LOST = "ResultLost"
    REPLY_LOST = "ReplyLost"
    POD_INTERRUPTED = "PodInterrupted"
    # Cancelled.
    CANCELLED = "Cancelled"
    SKIPPED_ON_REQUEST = "SkippedOnRequest"
    # Waiting, and missed if the wait is given up.
    UPSTREAM_NOT_DONE = "UpstreamNotDone"
    UPSTREAM_FAILED = "UpstreamFailed"
    UPSTREAM_UNUSABLE = "UpstreamUnusable"
    GROUP_UNUSABLE = "GroupUnusable"
    # No run's outcome.
    WAITING_FOR_GROUP = "WaitingForGroup"
    WAITING_FOR_HOOK = "WaitingForHook"
    WAITING_TO_RETRY = "WaitingToRetry"
    RUNNING_LONG = "RunningLong"
    LATE = "Late"
    SELF_PAUSED = "SelfPaused"
    REQUEST_REFUSED = "RequestRefused"
    POD_NOT_STARTED = "PodNotStarted"
    OVERDUE = "Overdue"
    STAGING_REFUSED = "StagingRefused"
    NOT_CONSUMED = "NotConsumed"
    HOOK_FAILED = "HookFailed"
    BACKFILL_REFUSED = "BackfillRefused"
    CLOCK_BEHIND = "ClockBehind"
    CRON_JOB_NOT_FOUND = "CronJobNotFound"
    TEMPLATE_DIFFERS = "TemplateDiffers"
    NOT_AWAITED = "NotAwaited"
    BAD_ROWS = "BadRows"

    @classmethod
    def _missing_(cls, value: object) -> "Reason | None":
        """Keep a reason that a later release stored, so that a rollback loses nothing."""
        if not (isinstance(value, str) and value.isascii() and value.isalnum() and len(value) <= 64):
            return None
        reason = str.__new__(cls, value)
        reason._name_ = reason._value_ = value
        return reason


NEEDS_A_PERSON = frozenset(
    {
        Reason.INVALID_DEFINITION,
        Reason.INVALID_TEMPLATE,
        Reason.SECRET_UNUSABLE,
        Reason.DESTINATION_REFUSED,
        Reason.OVER_SHARE,
        Reason.CALENDAR_UNUSABLE,
        Reason.INTERNAL_ERROR,
        Reason.CRON_JOB_NOT_FOUND,
    }
)
"""Refusals that no retry will cure, and that therefore make an object `Stalled`."""
REFUSALS = NEEDS_A_PERSON | {Reason.BACKEND_UNAVAILABLE, Reason.LAUNCH_REFUSED}
IN_TURN = frozenset(
    {Reason.WAITING_FOR_GROUP, Reason.WAITING_FOR_HOOK, Reason.UPSTREAM_NOT_DONE, Reason.UPSTREAM_FAILED}
)
"""A run that waits for one of these is not overdue."""
UPSTREAM_WAITS = frozenset({Reason.UPSTREAM_NOT_DONE, Reason.UPSTREAM_FAILED, Reason.UPSTREAM_UNUSABLE})
WAITS = IN_TURN | {Reason.UPSTREAM_UNUSABLE, Reason.GROUP_UNUSABLE}
"""What a run says while other objects keep it waiting."""


@dataclass(frozen=True, slots=True)
class Problem:
    """A reason, with a message that is safe to show: it holds no secret."""

    reason: Reason
    """One of a closed list."""
    message: str
    """What happened, for a person."""

    def __post_init__(self) -> None:
        if len(self.message) > MAX_MESSAGE:
            object.__setattr__(self, "message", self.message[: MAX_MESSAGE - 3] + "...")
