"""What a leader knows of one object: its status, and the little that is safe to lose in a crash."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import TYPE_CHECKING, TypeVar

from basalt.api.duty import Duty
from basalt.api.reasons import Problem
from basalt.api.status.ledger import Ledger
from basalt.api.status.run import Run
from basalt.api.status.summary import Status
from basalt.cadence.day_sets import DaySet
from basalt.core.definition import Definition
from basalt.core.effects import Request
from basalt.core.herds import Herds
from basalt.core.identity import Owner, request_id
from basalt.core.workloads.item_jobs import NO_ITEM_JOBS, ItemJobs
from basalt.core.workloads.jobs import Job
from basalt.core.workloads.pod_failures import Cause
from basalt.core.workloads.pods import Pod

if TYPE_CHECKING:
    from basalt.core.cron_jobs.cron_job import CronJob
    from basalt.core.groups.places import Member
    from basalt.core.order.graph import Node
    from basalt.core.rulebook import Rules

YOUNG = 60
"""An object that has no status at this age may have had one, which someone erased."""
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
    """It holds a new failure, or something waits for the write."""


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
    self_paused: bool = False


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
    unsaved_slots: frozenset[int] = frozenset()
    """What this replica had launched and not recorded when it found that its status was out of date."""


class Memory:
    """What one feature or target remembers of an object. Only the folder that defines it may change it."""

    __slots__ = ()


_M = TypeVar("_M", bound=Memory)


class Memories(dict[type[Memory], Memory]):
    """Each kind of memory is made when it is first read."""

    __slots__ = ()

    def __missing__(self, kind: type[Memory]) -> Memory:
        return self.setdefault(kind, kind())

    if TYPE_CHECKING:

        def __getitem__(self, kind: type[_M]) -> _M: ...


@dataclass(slots=True, eq=False)
class State:
    status: Status
    ledger: Ledger
    saved: Saved
    handover: Handover
    rules: "Rules"
    """The rules of the features that the object used at its latest turn."""
    new: bool
    """No operator has acted on the object before."""
    inherited_generation: int
    """The generation that the last leader acted on."""
    inherited_missed: int
    """How many slots had been called missed at the handover."""
    resuming: bool = True
    """What happened between the saved status and the handover has yet to be worked out."""
    written: bool = False
    """A write of status has landed in this term, so no earlier leader's write can land any more."""
    unsaved: Urgency = Urgency.NONE
    asked: dict[Request, float] = field(default_factory=dict)
    """Requests not to make again before the given time; infinite while one is unanswered."""
    memory: Memories = field(default_factory=Memories)
    launching: Run | None = None
    maybe_sent: frozenset[str] = frozenset()
    """Waiting runs that may have been launched already."""
    calls: tuple[str, ...] = ()
    """The active runs whose HTTP call or sweep this replica has going."""
    asked_about: Definition | None = None
    unused: tuple[str, ...] = ()
    """The `FEATURES_BY_EDIT` that are not used under the definition `asked_about`."""

    def is_awaiting(self, kind: type[Request]) -> bool:
        """Whether a request of that kind has been made and not answered."""
        return any(isinstance(request, kind) and at == math.inf for request, at in self.asked.items())

    def finish_takeover(self) -> None:
        self.resuming = self.new = False

    def rule_out_unrecorded_launches(self) -> None:
        self.handover = replace(self.handover, last_launch=0)


@dataclass(slots=True)
class Snapshot:
    """The cluster as this replica sees it, as far as one object is concerned."""

    definition: Definition
    version: str
    jobs: Mapping[str, Job]
    """By run id, without the `item_jobs`."""
    pods: Mapping[str, Mapping[str, Pod]]
    """By their Job's name, and their own uid."""
    cron_jobs: Sequence["CronJob"]
    causes: Mapping[tuple[str, str], Cause] = field(default_factory=dict, kw_only=True)
    """Why Pods failed that have just been deleted, by their namespace and their Job's uid."""
    interruptions: Mapping[tuple[str, str], Cause] = field(default_factory=dict, kw_only=True)
    """Likewise, what has stopped Pods that then exited with 0. It is kept for as long as their Job."""
    calendar: DaySet | Problem | None = None
    """The open days of the definition's Calendar, or why there are none. None while they are being read."""
    item_jobs: ItemJobs = field(default=NO_ITEM_JOBS, kw_only=True)
    namesakes: Sequence[tuple[Mapping[str, Job], Mapping[str, Mapping[str, Pod]]]] = field(
        default=(), kw_only=True
    )
    """The `jobs` and `pods` that deleted objects of the same name have left."""
    staging_refused: str | None = field(default=None, kw_only=True)
    """Why no Job is staged in its namespace, if the API server has refused to lift a gate there."""
    member: "Member | None" = None
    """Its standing in the groups that select it, if any do."""
    groups_unseen: Problem | None = None
    """Why it cannot be told whether it is still in the groups that its status names."""
    groups_awaited: bool = field(default=False, kw_only=True)
    """A group may select it by the labels of its namespace, which are on their way."""
    herds: Herds | None = None
    """None if the admin has turned the staging of herds off."""
    node: "Node | None" = None
    """Its upstreams and followers, if it has any."""
    cluster_name: str | None = None
    duty: Duty | None = None

    def pods_of(self, job: Job) -> list[Pod]:
        return [pod for pod in self.pods.get(job.name, {}).values() if pod.job_uid == job.uid]
