"""What the rules ask the outside world to do. `Launch` and `Sweep` are effects too.

A `Request` is answered by exactly one `Reply`, unless the replica stops leading first. A call's
launch is also answered by `Sent`, before its receipt. Other effects get no answer.
"""

from dataclasses import dataclass, field
from enum import Enum

from basalt.api.actions.action import Action
from basalt.api.finders.find import Find
from basalt.api.hooks import Hook
from basalt.api.reasons import Problem, Reason
from basalt.api.status.rows import Lookup
from basalt.api.status.run import Requester, Run
from basalt.core.launch import Launch, Mark, Receipt, Sent, Sweep, Swept
from basalt.core.queue_requests import QueueAnswer, QueueRequest
from basalt.core.row_requests import Progressed, RowRequest, Surveyed


@dataclass(frozen=True, slots=True)
class Verify:
    """Look for what would refuse every launch. Answered by a `Fault`, or None."""

    generation: int
    actions: tuple[tuple[Hook | None, Action], ...]
    """The object's own action, and then those of its hooks."""
    find: Find | None


@dataclass(frozen=True, slots=True)
class Fault:
    problem: Problem
    hook: Hook | None = None
    """The hook that has the fault. Runs can be launched all the same."""


@dataclass(frozen=True, slots=True)
class Rejoin:
    """Wait for a call that this replica sent in an earlier term. Answered by its receipt, or by None."""

    run_id: str


@dataclass(frozen=True, slots=True)
class Inspect:
    """Bring the view of the object's Jobs, their Pods and then the object itself up to `since`."""

    since: float


@dataclass(frozen=True, slots=True)
class ReadMark:
    """Ask Redis how many slots it has taken. Answered by a `Mark`."""

    action: Action


@dataclass(frozen=True, slots=True)
class Claim:
    """Swap a run-now that was set by hand for a claim, if the object is still at this version."""

    version: str


@dataclass(frozen=True, slots=True)
class EndPause:
    """Remove the annotations of a pause that has ended, if the object is still at this version."""

    version: str


@dataclass(frozen=True, slots=True)
class CheckSignatures:
    """Try, as a dry run, to sign for another user. Answered by the policy's refusal, if there is one."""

    signatures: str
    """A digest of those that wait for the answer."""


@dataclass(frozen=True, slots=True)
class Diagnose:
    """Read the Events about a run's Job or Pod. Answered by a `Diagnosis`."""

    run_id: str
    uid: str
    container: str | None = None
    """Look instead for a probe that has had this container of the Pod killed. Answered by a Pod reason."""


@dataclass(frozen=True, slots=True)
class Diagnosis:
    """What the Events about a Job or a Pod say of its start."""

    obstacle: str | None = None
    pulls_until: float = 0
    """Until when the pulls of its images count as progress. While one is under way, this is still to come."""


@dataclass(frozen=True, slots=True)
class StopJob:
    """End a Job's Pods, and note why on the Job, which stays as the record of its slot."""

    name: str
    uid: str
    reason: Reason


@dataclass(frozen=True, slots=True)
class StopPod:
    """Delete a Pod that works on without its Job."""

    name: str
    uid: str


@dataclass(frozen=True, slots=True)
class DeleteJob:
    name: str
    uid: str


@dataclass(frozen=True, slots=True)
class StageJob:
    """Create a slot's Job ahead of time, with its Pods gated."""

    launch: Launch
    due: float
    digest: str
    requested: bool = True
    """If not, a quota in the namespace prevents it."""


@dataclass(frozen=True, slots=True)
class UnstageJob:
    """Delete a staged Job, unless one of its Pods turns out to have been released."""

    name: str
    uid: str


@dataclass(frozen=True, slots=True)
class Release:
    """Lift a staged Pod's gate, if it is still at this version. Answered by admission's refusal, or None."""

    name: str
    version: str
    keep_managers: bool


@dataclass(frozen=True, slots=True)
class DeletePod:
    """Delete a gated Pod that has lost its Job, if it is still at this version."""

    name: str
    version: str


@dataclass(frozen=True, slots=True)
class ReadCronJob:
    """Put a CronJob in the cache with its template."""

    name: str


@dataclass(frozen=True, slots=True)
class UpdateCronJob:
    """Write these fields of a CronJob's status, if it is still at this version."""

    name: str
    version: str
    last_slot: float | None = None
    last_success: float | None = None
    active: tuple[tuple[str, str], ...] | None = None


@dataclass(frozen=True, slots=True)
class RepairCronJob:
    """Record in a CronJob's status any Job that it made for these slots.

    A suspension that comes between the controller's creating a Job and its writing status makes that
    write fail, and the controller does not try it again.
    """

    name: str
    slots: tuple[int, ...]


CronJobRequest = ReadCronJob | UpdateCronJob | RepairCronJob
Staging = StageJob | UnstageJob | Release | DeletePod
Stop = StopJob | StopPod
OnObject = Claim | EndPause | CheckSignatures
Operation = Verify | Inspect | ReadMark | OnObject | Diagnose | Stop | DeleteJob | Staging | CronJobRequest
Request = Launch | Sweep | RowRequest | QueueRequest | Rejoin | Operation


@dataclass(frozen=True, slots=True)
class Abandon:
    """Stop waiting for an HTTP call."""

    run_id: str


@dataclass(frozen=True, slots=True)
class Started:
    run: Run
    lateness: float


@dataclass(frozen=True, slots=True)
class Ended:
    run: Run


@dataclass(frozen=True, slots=True)
class Report:
    """Something unusual, for an Event, the log and a metric."""

    reason: str
    message: str
    warning: bool = True
    is_repeat: bool = field(default=False, kw_only=True)
    """A slot has ended as one did a moment ago, so status already says what is wrong."""


@dataclass(frozen=True, slots=True)
class Requested(Report):
    """A person has asked for something. Unlike other reports, each gets an Event of its own."""

    request: str = ""
    who: Requester = field(default_factory=Requester)

    @classmethod
    def of(cls, annotation: str, who: Requester) -> "Requested":
        request = annotation.removeprefix("basalt/").replace("paused", "pause").replace("resumed", "resume")
        return cls("Requested", f"{request} requested by {who.in_words}", False, request, who)


Effect = Request | Abandon | Started | Ended | Report


class Unanswered(Enum):
    """The request could not be carried out, and may be made again."""

    UNANSWERED = None


UNANSWERED = Unanswered.UNANSWERED
RowAnswer = Surveyed | Progressed | Lookup | Problem
Answer = Receipt | QueueAnswer | Sent | Swept | RowAnswer | Fault | Mark | Diagnosis | str | Unanswered | None


@dataclass(slots=True)
class Reply:
    request: Request
    answer: Answer
