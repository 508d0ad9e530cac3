"""Status: what people read, and all that a new leader needs in order to carry on.

These are plain dataclasses, because the core changes them at every slot. Pydantic reads and writes them,
and gives the CRD their schema.
"""

from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache
from typing import Any, Literal, cast

from pydantic import ConfigDict, TypeAdapter, ValidationError
from pydantic.alias_generators import to_camel

from basalt.api.hooks import Hook
from basalt.api.instant import Instant
from basalt.api.reasons import Outcome as Outcome
from basalt.api.reasons import Reason
from basalt.api.salvage import salvage


class Trigger(StrEnum):
    SCHEDULE = "schedule"
    MANUAL = "manual"
    BACKFILL = "backfill"


_camel = cache(to_camel)


class _Part:
    __slots__ = ()
    __pydantic_config__ = ConfigDict(alias_generator=to_camel, use_attribute_docstrings=True)

    def as_json(self) -> dict[str, Any]:
        """A part with only plain fields, as workers get it."""
        return {_camel(name): getattr(self, name) for name in cast(tuple[str, ...], self.__slots__)}


@dataclass(frozen=True, slots=True)
class Item(_Part):
    """A stranded piece of work."""

    id: str
    """The item's id."""
    tenant_id: str | None = None
    """The tenant that it belongs to."""


@dataclass(frozen=True, slots=True)
class Result(_Part):
    """What one run of a Reconciler did."""

    name: str
    """The Reconciler's name."""
    found: int
    """Items found."""
    redispatched: int
    """Items dispatched again."""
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


@dataclass(slots=True, eq=False)
class Run(_Part):
    """One slot or request, from being accepted to its outcome."""

    run_id: str
    """Depends only on the object and the slot or request."""
    trigger: Trigger
    """What asked for the run."""
    scheduled_at: Instant
    """The nominal slot, or when a manual run was asked for."""
    started_at: Instant | None = None
    """When the action was launched."""
    finished_at: Instant | None = None
    """When the run ended."""
    outcome: Outcome | None = None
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
    """What a Reconciler's run did."""
    request: str | None = None
    """The token or claim that asked for a manual run."""
    sequence: int | None = None
    """The order of a run that must be in status before it is launched."""
    caught_up: bool | None = None
    """The run is late through an outage, so it waits instead of being skipped."""
    overdue: bool | None = None
    """The run has been reported as not started after 15 minutes."""
    due_at: Instant | None = None
    """With `after` alone, when the upstreams had succeeded. Its scheduledAt is the latest of theirs."""
    placed: bool | None = None
    """The run has a place in its ScheduleGroups, which no Job would show to a new leader."""
    warned: bool | None = None
    """The run has been reported as active for longer than warnAfter."""
    cancelled: bool | None = None
    """The run is being stopped on request."""
    requested_at: Instant | None = None
    """When a retry was asked for. Its scheduledAt is that of the slot."""
    parameters: dict[str, str] | None = None
    """The values that a manual run used, if it overrode any."""
    exit_code: int | None = None
    """The exit code of the container that failed."""
    container: str | None = None
    """The container that failed."""
    pod_reason: str | None = None
    """The kubelet's word for the failure, such as OOMKilled or Evicted."""
    pod_name: str | None = None
    """The Pod that failed last. It may have been deleted since."""


@dataclass(slots=True)
class RecentProblem(_Part):
    """Something that did not succeed, with its repeats."""

    reason: Reason
    """One of a closed list."""
    message: str
    """The latest message."""
    count: int
    """How many times in a row."""
    first_time: Instant
    """When it first happened."""
    last_time: Instant
    """When it last happened."""
    outcome: Outcome | None = None
    """The runs' outcome."""
    run_id: str | None = None
    """The latest run."""
    scheduled_at: Instant | None = None
    """The latest run's slot."""


@dataclass(slots=True)
class Counters(_Part):
    """Totals since the object was created."""

    started: int
    """Runs launched."""
    succeeded: int
    """Runs that succeeded."""
    failed: int
    """Runs that failed."""
    missed: int
    """Slots that were never launched."""
    skipped_overlaps: int
    """Runs skipped because another was active."""
    skipped_by_lock: int
    """Launches held back because the slot was already taken. The run itself is counted as usual."""
    unknown: int
    """Runs that may have been launched, which cannot be checked."""
    cancelled: int | None = None
    """Runs that were cancelled or skipped on request."""
    found: int | None = None
    """Items that a Reconciler found."""
    redispatched: int | None = None
    """Items that a Reconciler dispatched again."""
    failed_items: int | None = None
    """Items whose dispatch failed."""


@dataclass(slots=True)
class Condition(_Part):
    """Ready, Stalled or LastRunSucceeded."""

    type: str
    """The condition's name."""
    status: Literal["True", "False"]
    """Whether it holds."""
    reason: str
    """Why, in a word."""
    message: str
    """Why, for a person."""
    last_transition_time: Instant
    """When it last changed."""
    observed_generation: int
    """The generation that it was judged on."""


@dataclass(slots=True)
class Backfill(_Part):
    """The latest backfill request, and its progress."""

    request: str
    """The annotation's value."""
    total: int
    """Slots in the range."""
    finished: int
    """Of those, how many have an outcome."""
    failed: int
    """Of those, how many did not succeed."""
    through: Instant | None = None
    """Slots up to here have been accepted. Unset once all have."""
    to: Instant | None = None
    """The end of the range."""
    refused: str | None = None
    """Why the request started nothing."""


@dataclass(frozen=True, slots=True)
class Answer(_Part):
    """What came of the latest value of an annotation that asks for something."""

    annotation: str
    """The annotation's name."""
    request: str
    """The annotation's value."""
    message: str
    """What was done, or why nothing was."""
    refused: bool | None = None
    """Nothing was done."""
    run_id: str | None = None
    """The run that the request started."""


@dataclass(frozen=True, slots=True)
class Failure(_Part):
    """What `onFailure` and `onError` are told."""

    reason: Reason
    """One of a closed list."""
    message: str
    """The reason, for a person."""
    count: int
    """How many times it has happened since the last notice."""
    run_id: str
    """The run that it happened to."""
    outcome: Outcome | None = None
    """That run's outcome, if it has one."""
    job_name: str | None = None
    """That run's Job."""
    exit_code: int | None = None
    """The exit code of the container that failed."""
    container: str | None = None
    """The container that failed."""
    pod_reason: str | None = None
    """The kubelet's word for the failure, such as OOMKilled or Evicted."""
    pod_name: str | None = None
    """The Pod that failed last. It may have been deleted since."""


@dataclass(slots=True, eq=False)
class Notice(_Part):
    """A call of a hook."""

    hook: Hook
    """Which hook."""
    trigger: Trigger
    """The trigger of the run that it is about."""
    scheduled_at: Instant
    """The slot of that run."""
    failure: Failure | None = None
    """What went wrong."""
    item: Item | None = None
    """The item that failed."""
    result: Result | None = None
    """What the run did."""
    sequence: int | None = None
    """Its order, from which its id follows."""
    job_name: str | None = None
    """The hook's Job, once it exists."""
    failing_since: Instant | None = None
    """When the first try to deliver it failed."""
    recovered: bool | None = None
    """The object has recovered, so the notice resolves an incident."""
    parameters: dict[str, str] | None = None
    """The parameters of the run, if it overrode any."""


@dataclass(slots=True)
class Quiet(_Part):
    """An hour in which a reason gives no further notice."""

    reason: Reason
    """The reason."""
    until: Instant
    """The end of the hour."""
    held: Notice | None = None
    """The latest repeat, with their count, to be sent then."""
    recovered: bool | None = None
    """A run has succeeded since the last notice, so the next failure is news."""
    relapses: int | None = None
    """How many notices such failures have given in this hour."""


@dataclass(frozen=True, slots=True)
class Served(_Part):
    """How a slot ended, and with it any others up to the next entry."""

    at: Instant
    """The slot."""
    outcome: Outcome | None = None
    """Unset if it was not served, as in a suspension."""
    on_request: bool | None = None
    """It succeeded in a retry or a backfill."""


@dataclass(slots=True)
class SlotRecord(_Part):
    """What the objects that name this one in `after` need to know of it."""

    slots: list[Served] = field(default_factory=list)
    """Its latest slots, oldest first."""
    newest_success: Instant | None = None
    """The newest scheduledAt of a run that succeeded, other than a repeat of an older slot."""
    manual_success: Instant | None = None
    """The newest scheduledAt of a manual run that succeeded. It stands in for the failures before it."""


@dataclass(slots=True)
class Ledger(_Part):
    """The operator's own bookkeeping."""

    uid: str
    """The object that it belongs to. A restored object starts afresh."""
    through: Instant
    """Every slot up to here has been accepted or counted."""
    generation: int
    """The generation that was last acted on."""
    when: str
    """A digest of the When fields, by which an edit is noticed."""
    target: str
    """A digest of where the action goes."""
    next: Instant | None = None
    """The first slot after `through`, if slots are being served."""
    writer: str | None = None
    """Tells one write of status from every other."""
    sequence: int = 0
    """The latest number given to a run or a notice."""
    pushed: int | None = None
    """How many scheduled messages the mark in Redis had counted."""
    claim: str | None = None
    """The latest claim of a run-now that was accepted."""
    skips: int = 0
    """Overlap skips in a row."""
    unconfirmed: Run | None = None
    """Slots that are missed unless the backend says that they were launched."""
    outbox: list[Notice] = field(default_factory=list)
    """Hooks still to be called."""
    quiet: list[Quiet] = field(default_factory=list)
    """Reasons that gave a notice in the last hour."""
    resume: str | None = None
    """Where a Reconciler's next run begins."""
    finder: str | None = None
    """A digest of the finder that `resume` belongs to."""
    deferring: bool = False
    """The CronJob being replaced still has the slots."""
    replaces: str | None = None
    """The CronJob that was last looked for."""
    never_seen: bool | None = None
    """That CronJob has never been seen."""
    source_uid: str | None = None
    """The CronJob that `fromCronJob` last led to."""
    source_generation: int | None = None
    """The generation of that CronJob that was last acted on."""
    calendar: str | None = None
    """The Calendar's open days around `next`, by which an edit of it is sorted out."""
    stood_for: str | None = None
    """The latest slot that a Calendar placed, and the last day that it stood for."""
    failed_slot: Instant | None = None
    """The newest slot that has failed. The success of an older one is no recovery."""
    record: SlotRecord | None = None
    """How its slots ended, while another object names it in `after`."""
    followed: dict[str, Instant] | None = None
    """With `after` alone, up to which scheduledAt each upstream's successes have had their run."""
    incident: bool | None = None
    """A hook has been told of a failure, and of no recovery since."""
    paused_until: Instant | None = None
    """When the pause that is in force ends."""


@dataclass(slots=True)
class Status(_Part):
    """What has happened, and what comes next."""

    observed_generation: int = -1
    """The generation of the spec that has been checked."""
    cadence: str | None = None
    """The cadence, in words."""
    time_zone: str | None = None
    """The zone that the cadence is read in."""
    suspended: bool | None = None
    """Whether `suspend` or the annotation basalt/paused is holding slots back."""
    next_run_time: Instant | None = None
    """When the next scheduled run is launched."""
    last_schedule_time: Instant | None = None
    """The latest slot that was launched."""
    last_successful_time: Instant | None = None
    """When a run last succeeded."""
    last_handled_run_now: str | None = None
    """The latest basalt/run-now token."""
    groups: list[str] | None = None
    """The ScheduleGroups that select the object."""
    active_count: int | None = None
    """How many runs are active."""
    active: list[Run] = field(default_factory=list)
    """Runs that are launched and have no outcome yet."""
    waiting: list[Run] = field(default_factory=list)
    """Runs that are accepted and not launched yet, oldest first."""
    recent_runs: list[Run] = field(default_factory=list)
    """The last 10 runs, newest first. They outlive their Jobs."""
    history: str | None = None
    """The last 200 runs in a compact form, which `basalt history` prints."""
    recent_problems: list[RecentProblem] = field(default_factory=list)
    """The last 10 things that did not succeed, newest first, with repeats collapsed."""
    counters: Counters = field(default_factory=lambda: Counters(0, 0, 0, 0, 0, 0, 0))
    """Totals since the object was created."""
    conditions: list[Condition] = field(default_factory=list)
    """Ready, Stalled and LastRunSucceeded."""
    backfill: Backfill | None = None
    """The latest backfill request, and its progress."""
    requests: list[Answer] | None = None
    """What came of the latest requests to cancel, retry, skip and run with parameters."""
    ledger: Ledger | None = None
    """The operator's own bookkeeping."""


@cache
def adapter() -> TypeAdapter[Status]:
    return TypeAdapter(Status)


def load(stored: bytes) -> Status:
    """Whatever can be read of a stored status."""
    try:
        return adapter().validate_json(stored)
    except ValidationError:
        return salvage(adapter(), stored)


def dump(status: Status) -> bytes:
    return adapter().dump_json(status, by_alias=True, exclude_none=True)
