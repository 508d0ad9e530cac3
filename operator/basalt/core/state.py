"""What a leader knows of one object: its status, and the little that is safe to lose in a crash."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum

from basalt.api.actions.action import Action
from basalt.api.reasons import Problem
from basalt.api.status.ledger import Ledger
from basalt.api.status.run import Run
from basalt.api.status.summary import Status
from basalt.cadence import Cadence
from basalt.cadence.day_sets import DaySet
from basalt.core.cron_jobs.cron_job import CronJob
from basalt.core.definition import Definition
from basalt.core.effects import Request
from basalt.core.groups.memory import GroupMemory
from basalt.core.groups.places import Member
from basalt.core.herds import Herds
from basalt.core.identity import Owner, request_id
from basalt.core.launch import Launch
from basalt.core.order.graph import Node
from basalt.core.queue_requests import Awaited, WatchQueue
from basalt.core.workloads.item_jobs import NO_ITEM_JOBS, ItemJobs
from basalt.core.workloads.job_progress import JobProgress
from basalt.core.workloads.jobs import Job
from basalt.core.workloads.pod_failures import Cause
from basalt.core.workloads.pods import Pod

MAX_SKEW = 10
"""How many seconds the clock of another replica may be ahead."""


class Urgency(IntEnum):
    """How soon status should be written."""

    NONE = 0
    CAN_WAIT = 1
    """It only adds successful scheduled runs, which a new leader would read from the mark in Redis."""
    ROUTINE = 2
    ONLY_RECORD = 3
    """Until it lands, a new leader would launch its runs again."""
    FIRST = 4
    """It holds a failure, or something waits for the write."""


@dataclass(frozen=True, slots=True)
class Saved:
    """What the status in the cluster holds, and a crash therefore cannot undo."""

    through: float = 0
    sequence: int = 0
    claim: str | None = None
    open: tuple[str, ...] = ()
    """The ids of runs and notices that have no outcome yet."""
    placed: tuple[str, ...] = ()
    """Of those, the runs that hold a place in a group."""
    waits: bool = False
    """It shows a run that waits for more than its receipt."""


def placed_ids(status: Status) -> tuple[str, ...]:
    return tuple(run.run_id for run in (*status.active, *status.waiting) if run.placed)


def open_ids(owner: Owner, status: Status) -> tuple[str, ...]:
    notices = status.ledger.outbox if status.ledger else ()
    incidents = (status.ledger and status.ledger.incidents) or ()
    return (
        *(run.run_id for run in (*status.active, *status.waiting)),
        *(request_id(owner, notice.sequence or 0) for notice in notices),
        *(request_id(owner, incident.sequence) for incident in incidents if not incident.told_to),
    )


@dataclass(frozen=True, slots=True)
class Handover:
    """How a replica came by an object."""

    at: float
    last_seen: float
    """Until when whoever had it before was certainly watching."""
    last_launch: float
    """Until when they may have been launching."""


@dataclass(slots=True)
class Paging:
    """What a leader remembers of an object's pager."""

    action: Action | None = None
    """The hook that has its incidents."""
    last_calls: list[Launch] = field(default_factory=list)
    """The calls that resolve them at a pager which the hook no longer names."""
    next_at: dict[int, float] = field(default_factory=dict)
    """By an incident's sequence, when it is next sent."""


@dataclass(slots=True, eq=False)
class State:
    status: Status
    ledger: Ledger
    saved: Saved
    unsaved: Urgency = Urgency.NONE
    asked: dict[Request, float] = field(default_factory=dict)
    """Requests not to make again before the given time; infinite while one is unanswered."""

    # Taking over, and edits.
    handover: Handover = field(kw_only=True)
    new: bool = False
    """No operator has acted on the object before."""
    resuming: bool = True
    """What happened between the saved status and the handover has yet to be worked out."""
    inherited_generation: int = 0
    """The generation that the last leader acted on."""
    cadence: Cadence | None = None
    """The cadence that was being served at the last pass, by which an edit is sorted out."""

    # Taking over from a CronJob.
    cron_job_settled_at: float | None = None
    cron_job_repaired: tuple[str, ...] = ()
    """The CronJobs whose last Job before the suspension has been looked for."""
    compared: int | None = None
    """A hash of the two templates that were last compared."""

    # Checking the spec.
    fault: Problem | None = None
    fault_is_hooks: bool = False
    verify_at: float = math.inf

    # Launching.
    asked_at: float | None = None
    """When the run-now that is being claimed was set."""
    launching: Run | None = None
    refusals: int = 0
    retry_at: float = 0
    never_due: frozenset[str] = frozenset()
    """Rounds from before this term that were still open in it, so no earlier leader launched them."""
    maybe_sent: frozenset[str] = frozenset()
    """Waiting runs that may have been launched already."""

    # Hooks.
    paging: Paging | None = None

    # Groups.
    next_in_line: Run | None = None
    """The first waiting run that lacks only a place in a group."""
    group: GroupMemory | None = None
    """If the object is itself a group."""

    # Jobs.
    inspect_since: float | None = None
    """The view of the Jobs must be brought up to this moment before any is launched or given up."""
    inspected_up_to: float = 0
    jobs_ahead: int = 0
    """Jobs at work that status lacks, and whose slots are still to come by this leader's clock."""
    written: bool = False
    """A write of status has landed in this term, which voids what any earlier leader had left unsaved."""
    awaits_write: bool = False
    """A staged Job is to be removed once that is so."""
    progress: dict[str, JobProgress] = field(default_factory=dict)

    # Marked messages.
    mark_seen: bool = False
    inherited_missed: int = 0
    """How many slots had been called missed at the handover."""
    mark_is_stale: bool = True
    """Redis has not been asked since the handover, or since a reply was lost."""
    edited: bool = False
    """The cadence has been edited since the mark was last read."""

    # Messages that a broker has.
    following: dict[str, Awaited] | None = None
    """By run id, the active runs whose result is awaited."""
    queue_watch: WatchQueue | None = None

    # Calls and sweeps.
    calls: tuple[str, ...] = ()
    """The active runs whose HTTP call or sweep this replica has going."""


@dataclass(slots=True)
class Snapshot:
    """The cluster as this replica sees it, as far as one object is concerned."""

    definition: Definition
    version: str
    jobs: Mapping[str, Job]
    """By run id, without the `item_jobs`."""
    pods: Mapping[str, Mapping[str, Pod]]
    """By their Job's name, and their own uid."""
    cron_jobs: Sequence[CronJob]
    causes: Mapping[tuple[str, str], Cause] = field(default_factory=dict, kw_only=True)
    """Why Pods failed that have just been deleted, by their namespace and their Job's uid."""
    calendar: DaySet | Problem | None = None
    """The open days of the definition's Calendar, or why there are none. None while they are being read."""
    item_jobs: ItemJobs = field(default=NO_ITEM_JOBS, kw_only=True)
    namesakes: Sequence[tuple[Mapping[str, Job], Mapping[str, Mapping[str, Pod]]]] = field(
        default=(), kw_only=True
    )
    """The `jobs` and `pods` that deleted objects of the same name have left."""
    staging_refused: str | None = field(default=None, kw_only=True)
    """Why no Job is staged in its namespace, if the API server has refused to lift a gate there."""
    member: Member | None = None
    """Its standing in the groups that select it, if any do."""
    groups_unseen: bool = False
    """The groups of its namespace cannot be watched."""
    herds: Herds | None = None
    """None if the admin has turned the staging of herds off."""
    node: Node | None = None
    """Its upstreams and followers, if it has any."""

    def pods_of(self, job: Job) -> list[Pod]:
        return [pod for pod in self.pods.get(job.name, {}).values() if pod.job_uid == job.uid]
