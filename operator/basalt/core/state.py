"""What a leader knows of one object: its status, and the little that is safe to lose in a crash."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum

from basalt.api.reasons import Problem
from basalt.api.status import Ledger, Run, Status, Trigger
from basalt.cadence import Cadence
from basalt.core.definition import Definition, Plan, Target
from basalt.core.effects import Effect, Request
from basalt.core.identity import request_id, slot_id
from basalt.core.launch import Lane, Launch
from basalt.core.pods import Pod
from basalt.core.views import CronJob, Job

_LANES = {Trigger.SCHEDULE: Lane.SCHEDULE, Trigger.MANUAL: Lane.MANUAL, Trigger.BACKFILL: Lane.BACKFILL}


class Urgency(IntEnum):
    """How soon status should be written."""

    NONE = 0
    ROUTINE = 1
    FIRST = 2
    """It holds a failure, or something waits for the write."""


@dataclass(frozen=True, slots=True)
class Saved:
    """What the status in the cluster holds, and a crash therefore cannot undo."""

    through: float = 0
    sequence: int = 0
    claim: str | None = None
    open: tuple[str, ...] = ()
    """The ids of runs and notices that have no outcome yet."""


@dataclass(frozen=True, slots=True)
class Handover:
    """How a replica came by an object."""

    at: float
    last_seen: float
    """Until when whoever had it before was certainly watching."""
    last_launch: float
    """Until when they may have been launching."""


@dataclass(slots=True)
class Probe:
    """The search for why an active run's Pods have not started."""

    next_at: float
    interval: float
    started: bool = False


@dataclass(slots=True, eq=False)
class State:
    status: Status
    ledger: Ledger
    saved: Saved
    handover: Handover
    unsaved: Urgency = Urgency.NONE
    new: bool = False
    """No operator has acted on the object before."""
    resuming: bool = True
    """What happened between the saved status and the handover has yet to be worked out."""
    asked: dict[Request, float] = field(default_factory=dict)
    """Requests not to make again before the given time; infinite while one is unanswered."""
    inspect_since: float | None = None
    """The view of the Jobs must be brought up to this moment before any is launched or given up."""
    inspected_up_to: float = 0
    lost_jobs: dict[str, float] = field(default_factory=dict)
    """When the Job of each of these active runs was found to be gone."""
    launching: Run | None = None
    calls: tuple[str, ...] = ()
    """The active runs whose HTTP call or sweep this replica has going."""
    doubtful: frozenset[str] = frozenset()
    """Waiting runs that may have been launched already."""
    refusals: int = 0
    retry_at: float = 0
    mark_seen: bool = False
    probes: dict[str, Probe] = field(default_factory=dict)
    fault: Problem | None = None
    fault_is_hooks: bool = False
    cadence: Cadence | None = None
    """The cadence that was being served at the last pass, by which an edit is sorted out."""
    edited: bool = False
    """The cadence has been edited since Redis' mark was last read."""
    inherited_generation: int = 0
    """The generation that the last leader acted on."""
    verify_at: float = math.inf
    asked_at: float | None = None
    """When the run-now that is being claimed was set."""
    cron_job_settled_at: float | None = None


@dataclass(slots=True)
class Snapshot:
    """The cluster as this replica sees it, as far as one object is concerned."""

    definition: Definition
    version: str
    jobs: Mapping[str, Job]
    """By run id."""
    pods: Mapping[str, Mapping[str, Pod]]
    """By their Job's name, and their own uid."""
    cron_jobs: Sequence[CronJob]


class Turn:
    """One pass of the rules over one object: what they read, and what they have asked for so far."""

    __slots__ = (
        "definition",
        "effects",
        "inspected",
        "ledger",
        "now",
        "plan",
        "seen",
        "state",
        "status",
        "wake_at",
    )

    def __init__(self, state: State, seen: Snapshot, now: float) -> None:
        self.state = state
        self.status = state.status
        self.ledger = state.ledger
        self.seen = seen
        self.definition = seen.definition
        self.plan: Plan = seen.definition.plan
        self.now = now
        self.effects: list[Effect] = []
        self.wake_at = math.inf
        self.inspected = False
        """The Jobs have just been listed, so that one that is missing really is."""

    def aims_at(self, target: Target) -> bool:
        """Where launches have been going. An edit takes effect here once no launch is under way."""
        return self.ledger.target.startswith(target)

    def reached(self, moment: float) -> bool:
        """Whether the moment has come. If not, the rules are run again when it does."""
        if moment > self.now and moment < self.wake_at:
            self.wake_at = moment
        return moment <= self.now

    def ask(self, request: Request) -> None:
        """Make a request, unless it is unanswered or has only just failed."""
        if self.reached(self.state.asked.get(request, 0)):
            self.state.asked[request] = math.inf
            self.effects.append(request)

    def touch(self, urgency: Urgency = Urgency.ROUTINE) -> None:
        """Status has changed in a way that is worth a write."""
        if urgency > self.state.unsaved:
            self.state.unsaved = urgency

    def next_sequence(self) -> int:
        """A number for something that is launched only once status holds it."""
        self.ledger.sequence += 1
        self.touch(Urgency.FIRST)
        return self.ledger.sequence

    def is_saved(self, sequence: int | None) -> bool:
        return sequence is None or sequence <= self.state.saved.sequence

    def slot_run(self, slot: float) -> Run:
        return Run(slot_id(self.definition.owner, slot), Trigger.SCHEDULE, slot)

    def requested_run(self, trigger: Trigger, at: float) -> Run:
        sequence = self.next_sequence()
        return Run(request_id(self.definition.owner, sequence), trigger, at, sequence=sequence)

    def due(self, run: Run) -> float:
        return run.scheduled_at + (self.definition.offset if run.trigger is Trigger.SCHEDULE else 0)

    def is_due(self, run: Run) -> bool:
        """A slot waits for its launch time only if an edit came while `spread` was delaying it."""
        return (
            not self.definition.offset or run.trigger is not Trigger.SCHEDULE or self.reached(self.due(run))
        )

    def pods_of(self, job: Job) -> list[Pod]:
        return [pod for pod in self.seen.pods.get(job.name, {}).values() if pod.job_uid == job.uid]

    @property
    def zone(self) -> str:
        return self.plan.cadence.zone if self.plan.cadence else "UTC"

    def launch_of(self, run: Run) -> Launch:
        assert self.plan.action is not None
        return Launch(
            self.definition.owner,
            self.plan.action,
            Lane.ITEM if self.plan.find else _LANES[run.trigger],
            run.sequence or int(run.scheduled_at),
            run.run_id,
            run.trigger,
            run.scheduled_at,
            self.zone,
            id_field=self.plan.id_field,
            timeout=None if self.plan.find else self.plan.timeout,
        )
