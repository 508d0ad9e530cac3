"""Status: what people read, and all that a new leader needs in order to carry on.

These are plain dataclasses, because the core changes them at every slot. Pydantic reads and writes them,
and gives the CRD their schema.
"""

from dataclasses import dataclass, field
from functools import cache
from typing import Literal

from pydantic import TypeAdapter, ValidationError

from basalt.api.instant import Instant
from basalt.api.reasons import Outcome, Reason
from basalt.api.status.ledger import Ledger
from basalt.api.status.part import Part
from basalt.api.status.rows import RowsStatus
from basalt.api.status.run import Requester, Run
from basalt.api.status.salvage import salvage


@dataclass(slots=True)
class RecentProblem(Part):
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
    in_a_row: int | None = None
    """How many bad slots in a row, for any reason, that run made."""


@dataclass(slots=True)
class Counters(Part):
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
    retries: int | None = None
    """Tries after the first that `retry` has launched. Their run counts once in `started`."""
    found: int | None = None
    """Items that a Reconciler found."""
    redispatched: int | None = None
    """Items that a Reconciler dispatched again."""
    failed_items: int | None = None
    """Items whose dispatch failed."""


@dataclass(slots=True)
class Condition(Part):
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
class Backfill(Part):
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
    requester: Requester | None = None
    """Who asked for it."""


@dataclass(frozen=True, slots=True)
class Answer(Part):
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
    requested_by: str | None = None
    """Who made the request and why, if it was signed."""


@dataclass(frozen=True, slots=True)
class SelfPause(Part):
    """A pause that pauseAfterFailures has set."""

    since: Instant
    """When it began."""
    message: str
    """Why, for a person."""


@dataclass(slots=True)
class Status(Part):
    """What has happened, and what comes next."""

    observed_generation: int = -1
    """The generation of the spec that has been checked."""
    cadence: str | None = None
    """The cadence, in words."""
    time_zone: str | None = None
    """The zone that the cadence is read in."""
    suspended: bool | None = None
    """Whether `suspend` or a pause is holding slots back."""
    paused_by: str | None = None
    """Who set basalt/paused, and why."""
    self_paused: SelfPause | None = None
    """The Schedule has paused itself, until basalt resume or a successful basalt retry."""
    consecutive_failures: int | None = None
    """With pauseAfterFailures, how many slots in a row have failed."""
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
    holds_up: list[str] | None = None
    """Up to 20 objects that name this one in `after`, and are waiting for it."""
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
    rows: RowsStatus | None = None
    """With forEach, what was found when the source was last read."""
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
