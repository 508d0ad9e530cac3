"""A run as status holds it."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated

from basalt.api.instant import Instant
from basalt.api.reasons import Outcome, Reason
from basalt.api.status.part import AS_TEXT, Part
from basalt.api.status.rows import RowProgress


class Trigger(StrEnum):
    SCHEDULE = "schedule"
    MANUAL = "manual"
    BACKFILL = "backfill"


@dataclass(frozen=True, slots=True)
class Item(Part):
    """A stranded piece of work, or a row of forEach."""

    id: str
    """The item's id."""
    tenant_id: str | None = None
    """The tenant that it belongs to."""


@dataclass(frozen=True, slots=True)
class Result(Part):
    """What one run of a Reconciler, or of a Schedule with forEach, did."""

    name: str
    """The object's name."""
    found: int
    """Items found."""
    redispatched: int
    """Items dispatched."""
    failed: int
    """Items whose dispatch failed."""
    skipped: bool
    """Whether the whole run was skipped."""
    truncated: bool
    """Whether the run stopped before the end, so that the next goes on from there."""
    duration_ms: int
    """How long the run took."""
    reason: Reason | None = None
    """Why the run did not succeed."""
    error: str | None = None
    """The first error."""


@dataclass(frozen=True, slots=True)
class Requester(Part):
    """Who made a request."""

    name: str | None = None
    """The user, if the request was signed."""
    reason: str | None = None
    """Why, in that user's words."""
    manager: str | None = None
    """The field manager of a request that was not signed. A caller can choose it, so it is only a hint."""

    @property
    def in_words(self) -> str:
        if self.name:
            return f"{self.name}: {self.reason}" if self.reason else self.name
        return (
            f"an unnamed user, with the field manager {self.manager}" if self.manager else "an unnamed user"
        )


@dataclass(frozen=True, slots=True)
class FailedTry(Part):
    """A try that failed, and after which the run waited to be retried."""

    run_id: str
    """The id that it had."""
    started_at: Instant
    """When it was launched."""
    finished_at: Instant
    """When it failed."""
    reason: Reason
    """Why it failed."""
    message: str
    """The reason, for a person."""
    job_name: str | None = None
    """Its Job."""


@dataclass(slots=True, eq=False)
class Run(Part):
    """One slot or request, from being accepted to its outcome."""

    run_id: str
    """Depends only on the object and the slot or request."""
    trigger: Annotated[Trigger, AS_TEXT]
    """What asked for the run."""
    scheduled_at: Instant
    """The nominal slot, or when a manual run was asked for."""
    started_at: Instant | None = None
    """When the action was launched."""
    finished_at: Instant | None = None
    """When the run ended."""
    outcome: Annotated[Outcome, AS_TEXT] | None = None
    """How the run ended."""
    reason: Reason | None = None
    """Why the run did not succeed, or has not started."""
    message: str | None = None
    """The reason, for a person."""
    job_name: str | None = None
    """The run's Job."""
    awaited: str | None = None
    """A digest of the queue from which the run's result is awaited."""
    count: int | None = None
    """How many slots the entry stands for, if more than this one."""
    result: Result | None = None
    """What the run did with its items."""
    rows: RowProgress | None = None
    """With forEach, how far the run has got with its rows."""
    item: Item | None = None
    """The one row that a manual run is for."""
    request: str | None = None
    """The token or claim that asked for a manual run."""
    requested_by: str | None = None
    """The user who asked for the run. The name ends in (unverified) if no admission policy checked it."""
    request_reason: str | None = None
    """Why, in that user's words."""
    request_manager: str | None = None
    """The field manager of a request with no name. A caller can choose it, so it is only a hint."""
    cancelled_by: str | None = None
    """Who cancelled the run, and why."""
    sequence: int | None = None
    """The order of a run that must be in status before it is launched."""
    caught_up: bool | None = None
    """The run is late through an outage, so it waits instead of being skipped."""
    gave_way: bool | None = None
    """The slot came on time and is late through a backfill, a catch-up or a retry, so it is not skipped."""
    overdue: bool | None = None
    """The run has been reported as not started after 15 minutes."""
    due_at: Instant | None = None
    """With `after`, when the slot had come and the upstreams had succeeded. Unset until then."""
    placed: bool | None = None
    """The run has a place in its ScheduleGroups, which no Job would show to a new leader."""
    in_doubt: bool | None = None
    """Whether a waiting run may have been launched. It is set only where a new leader could not tell."""
    warned: bool | None = None
    """The run has been reported as active for longer than warnAfter."""
    late: bool | None = None
    """The slot had not succeeded within finishWithin."""
    cancelled: bool | None = None
    """The run is being stopped on request."""
    requested_at: Instant | None = None
    """When a retry was asked for. Its scheduledAt is that of the slot."""
    parameters: dict[str, str] | None = None
    """The values that a manual run used, if it overrode any."""
    mends: bool | None = None
    """It is a retry of a slot with other parameters, so its success counts as that slot's."""
    exit_code: int | None = None
    """The exit code of the container that failed."""
    container: str | None = None
    """The container that failed."""
    pod_reason: str | None = None
    """The kubelet's word for the failure, such as OOMKilled or Evicted."""
    pod_name: str | None = None
    """The Pod that failed last. It may have been deleted since."""
    pod_gone: bool | None = None
    """When the run ended, Kubernetes had deleted that Pod and its log."""
    attempt: int | None = None
    """Which try this is under `retry`, from the second on."""
    retry_at: Instant | None = None
    """When that try is due."""
    first_run_id: str | None = None
    """The id of the first try."""
    last_try: FailedTry | None = None
    """The try before this one."""

    @property
    def is_first_of_a_slot(self) -> bool:
        """Whether its id, and its place in a mark, follow from its slot. Any other run has a number."""
        return self.trigger is Trigger.SCHEDULE and self.attempt is None

    def has_had(self, run_id: str) -> bool:
        """Whether the id is that of its present try, its first or the one before."""
        return run_id in (self.run_id, self.first_run_id, self.last_try and self.last_try.run_id)

    @property
    def is_trial(self) -> bool:
        """A manual run with other parameters or for one row, or its retry, is no success of its Schedule."""
        return (bool(self.parameters) and not self.mends) or self.item is not None
