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

    # Each docstring says where the reason is seen, what it means, and then what to do. scripts/generate
    # makes the manual's table from them.
    INVALID_DEFINITION = "InvalidDefinition"
    """Stalled: The spec has a fault that admission cannot see, such as 30 February.

    Follow the message. `basalt validate` finds these offline."""
    INVALID_TEMPLATE = "InvalidTemplate"
    """Stalled: The API server refuses the `jobTemplate`.

    Fix the field that the message names. The waiting slot then runs."""
    SECRET_UNUSABLE = "SecretUnusable"
    """Stalled: A Secret or its key is missing or unreadable, or holds no usable value.

    Create it in the object's namespace."""
    IDENTITY_UNUSABLE = "IdentityUnusable"
    """Stalled: An `identity` gets no token or no IAM role, or admission has not checked who wrote it.

    Follow the message, which names the chart's value, the ServiceAccount, the role or the command."""
    DESTINATION_REFUSED = "DestinationRefused"
    """Stalled: The address is closed to this namespace.

    Have an admin add the `--allow-destination` that the message names."""
    BACKEND_UNAVAILABLE = "BackendUnavailable"
    """Waiting: The broker or the API server did not answer.

    Bring it back. The launch is being retried."""
    LAUNCH_REFUSED = "LaunchRefused"
    """Waiting, Stalled: The backend said no: a quota, a permission, a password, memory. The object is
    `Stalled` if a policy or a permission refuses the dry run of its Job.

    Follow the message. The launch is being retried."""
    OVER_SHARE = "OverShare"
    """Stalled: The namespace's objects take more memory than one namespace may, or a launch has waited 30 s
    for room.

    Delete some objects, or make their payloads smaller. If calls hang under `Allow`, use `Forbid` or a
    shorter `timeout`."""
    CALENDAR_UNUSABLE = "CalendarUnusable"
    """Stalled: The Calendar that `calendar` names is missing, is invalid, or cannot be watched. The message
    says which.

    Create or mend the Calendar, or correct the name. The newest slot that passed meanwhile then runs, if its
    day is open."""
    INTERNAL_ERROR = "InternalError"
    """Stalled: Basalt met a fault of its own in this object. Other objects go on.

    Report it, with the traceback from the operator's log."""
    SUPERSEDED = "Superseded"
    """Missed: A later slot came first, after an outage or refusals.

    Backfill. If every slot matters, set `catchUp: All`."""
    DEADLINE_PASSED = "DeadlinePassed"
    """Missed: It was not launched within `startingDeadline`.

    Backfill, or allow longer."""
    BACKLOG_FULL = "BacklogFull"
    """Missed: More than 1,000 slots were waiting.

    Backfill."""
    DEFINITION_CHANGED = "DefinitionChanged"
    """Missed: The cadence or `suspend` changed while no operator watched, or between the slot and its launch.
    Or a follower was paused when its round became due.

    Backfill, if the slot was wanted."""
    OVERLAP = "Overlap"
    """Skipped: The run that the message names was still active.

    If it is stuck, as behind a sidecar, set `timeout`. To queue, use `Wait`."""
    TOO_MANY_WAITING = "TooManyWaiting"
    """Skipped: Twenty runs were already queued.

    Make runs shorter or rarer."""
    JOB_FAILED = "JobFailed"
    """Failed: The Job failed. The message begins with its Pod's reason and the exit code.

    Read `basalt logs NAME --failed`, unless the run has `podGone`. For `OOMKilled`, raise the memory limit.
    Then use `basalt retry`."""
    JOB_DELETED = "JobDeleted"
    """Failed: Something else deleted the Job before it finished.

    Find out what; the audit log knows."""
    NEVER_STARTED = "NeverStarted"
    """Failed: No Pod started in time.

    The message has the Pod's reason."""
    TIMED_OUT = "TimedOut"
    """Failed: The run reached its `timeout`.

    Allow longer, or find what hangs."""
    REPLACED = "Replaced"
    """Failed: A later run stopped it, under `Replace`.

    Nothing, if that is what you meant."""
    HTTP_FAILED = "HttpFailed"
    """Failed: The call got no 2xx reply in its attempts.

    Look up the `runId` in the service's log."""
    FIND_FAILED = "FindFailed"
    """Failed: The query or the service of a Reconciler or of `forEach` failed, or passed a limit. With
    `forEach`, the slots wait for it.

    Follow the message. Basalt tries again."""
    ITEM_FAILED = "ItemFailed"
    """Failed: Some of a Reconciler's items or of the rows of `forEach` could not be dispatched, or an item's
    Job is stuck.

    For a Reconciler, `result.error` has the first, and later runs find them again. With `forEach`, mend the
    rows in `rows.failures`, and retry."""
    TASK_FAILED = "TaskFailed"
    """Failed: A worker failed the job for the last time, or the task expired or was revoked.

    Read the worker's log. Status has only the attempts and the exception's type."""
    RESULT_LOST = "ResultLost"
    """Unknown: The job was launched, and its result was never seen or can no longer be read.

    The message says where Basalt looked. Check the workers' log before a retry, as the work may have been
    done."""
    REPLY_LOST = "ReplyLost"
    """Unknown: It may have been launched, and nothing can say.

    Look for its `runId` or slot at the consumer before you backfill."""
    POD_INTERRUPTED = "PodInterrupted"
    """Unknown: The run's Pod was deleted or evicted while it worked, and then exited with 0.

    Check whether the work was done before you use `basalt retry`. Let the program exit with another code when
    it stops early."""
    CANCELLED = "Cancelled"
    """Cancelled: Someone cancelled the run. Nobody is paged.

    `basalt retry`, if it is wanted after all."""
    SKIPPED_ON_REQUEST = "SkippedOnRequest"
    """Cancelled: The annotation `basalt/skip` named the slot.

    `basalt retry --run`, if it is wanted after all."""
    UPSTREAM_NOT_DONE = "UpstreamNotDone"
    """Waiting, missed: The upstream's slot has not finished, or was not served.

    Look at the Schedule that the message names."""
    UPSTREAM_FAILED = "UpstreamFailed"
    """Waiting, missed: The upstream's slot did not succeed.

    Retry the upstream, or run it by hand. A waiting run then starts."""
    UPSTREAM_UNUSABLE = "UpstreamUnusable"
    """Stalled, waiting, missed: A Schedule in `after` is missing, is in another shard, is part of a cycle,
    does not await its queue's result, or has not taken over from its CronJob.

    Follow the message."""
    GROUP_UNUSABLE = "GroupUnusable"
    """Stalled, missed: Another shard serves one of the object's ScheduleGroups, or groups or the labels of
    namespaces cannot be read.

    Give the group and its members the labels of one shard. Otherwise read the operator's `/readyz`."""
    WAITING_FOR_GROUP = "WaitingForGroup"
    """Waiting: The ScheduleGroup that the message names has no free place. `onFailure` is told once nothing
    in the group has ended for an hour.

    Nothing, or raise `maxActive`. The group's `status.activeMembers` has the holders."""
    WAITING_FOR_HOOK = "WaitingForHook"
    """Waiting: A backfill or a catch-up is ahead of its hook, and waits so that no notice is dropped.

    Nothing. If it lasts, see whether the hook's receiver is slow or its Jobs hang."""
    WAITING_TO_RETRY = "WaitingToRetry"
    """Waiting: A try has failed, and `retry` gives the run another. The message has the cause and the time.

    Nothing. `basalt logs` prints the failed try's log, and `basalt cancel` ends the tries."""
    RUNNING_LONG = "RunningLong"
    """Active: The run has been active for longer than `warnAfter`, or hangs in a place of a group across
    namespaces. It goes on.

    Read `basalt logs`. If it hangs, use `basalt cancel`."""
    LATE = "Late"
    """Waiting, active: The slot had not succeeded within `finishWithin`. It goes on.

    See to what the message names: the run itself, an upstream, a group or a failed try."""
    SELF_PAUSED = "SelfPaused"
    """Ready: As many slots in a row as `pauseAfterFailures` says have failed, so no more are run.

    Put the last failure right. Then use `basalt retry`, or `basalt resume` to go on with the next slot."""
    REQUEST_REFUSED = "RequestRefused"
    """Problem: A request to cancel, retry, skip or run with parameters could not be followed.

    Follow the message, which is also in `status.requests`."""
    POD_NOT_STARTED = "PodNotStarted"
    """Active: The Job exists, but an image, a ConfigMap, a quota or a node is lacking.

    Supply it. If the template must change, the stuck run ends by `podStartTimeout`."""
    OVERDUE = "Overdue"
    """Waiting, active: The run has not started after 15 minutes.

    The message has the cause."""
    STAGING_REFUSED = "StagingRefused"
    """Problem: Admission refused to lift the gate of a staged Pod. The slot was launched the ordinary way,
    and this replica stages no more Jobs in that namespace.

    Nothing. To have staging back, let the policy admit the update of a Pod, and restart the operator."""
    NOT_CONSUMED = "NotConsumed"
    """The condition `QueueConsumed`: One of Basalt's messages has waited in the queue for 15 minutes.

    Check that workers run, and that they read the queue under this `name` and `prefix`."""
    HOOK_FAILED = "HookFailed"
    """Problem: A hook, such as `onFailure`, could not be delivered.

    Fix the hook. Basalt goes on trying, unless the receiver refused the notice or the hook's Job failed."""
    BACKFILL_REFUSED = "BackfillRefused"
    """Problem: The request is malformed, empty or too large, or was cut short by another.

    Follow the message."""
    CLOCK_BEHIND = "ClockBehind"
    """Stalled: The clock was once far ahead, and later slots are already served.

    Fix the clock, then wait, or create the object again."""
    CRON_JOB_NOT_FOUND = "CronJobNotFound"
    """Stalled, problem: The CronJob in `fromCronJob` does not exist. Its slots wait for it, and are missed as
    `catchUp` says. Or neither the CronJob in `replacesCronJob` nor one of the Schedule's own name has ever
    been seen.

    With `fromCronJob`, create the CronJob again or delete the Schedule. With `replacesCronJob`, correct the
    field at once if the CronJob runs under another name, as both serve the slots. If it is gone, remove the
    field."""
    TEMPLATE_DIFFERS = "TemplateDiffers"
    """The condition `TemplateInSync`: The CronJob in `replacesCronJob` has another template than the
    Schedule, as after a chart upgrade.

    Copy the change to the Schedule, or use `fromCronJob`."""
    NOT_AWAITED = "NotAwaited"
    """The condition `LimitApplies`: A member of a ScheduleGroup sends messages and awaits no result, so
    `maxActive` cannot count its runs. They go on, with no limit.

    Give it `queue.awaitResult`, or leave it out of the group's selector."""
    NOT_OPERATOR_NAMESPACE = "NotOperatorNamespace"
    """Stalled: A ScheduleGroup has a `namespaceSelector` outside the operator's own namespace, and so selects
    nothing.

    Move it to the namespace that the message names, or remove the field."""
    NAMESPACES_UNREADABLE = "NamespacesUnreadable"
    """Stalled: A ScheduleGroup selects namespaces by labels, which the operator cannot read.

    Grant the permission that the message names, or select by `kubernetes.io/metadata.name` alone."""
    OUT_OF_REACH = "OutOfReach"
    """Stalled, and the condition `ReachesAll`: This operator does not serve the namespace of a ScheduleGroup,
    or some that the group selects.

    Serve them, or leave them out of `namespaceSelector`."""
    BAD_ROWS = "BadRows"
    """Ready: Rows of `forEach` have a zone or a cron that cannot be read, so they are never due. The others
    are served.

    Mend the rows that `status.rows.badRows` names."""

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
        Reason.IDENTITY_UNUSABLE,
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
