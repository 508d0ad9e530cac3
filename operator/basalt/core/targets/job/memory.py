"""What a leader remembers of an object's Jobs."""

from dataclasses import dataclass, field

from basalt.core.effects import Inspect
from basalt.core.state import Memory
from basalt.core.turn import Turn
from basalt.core.workloads.job_progress import Idle

FIRST_LOOK = 3


@dataclass(slots=True)
class JobProgress(Memory):
    """What a leader has learnt of a Job, beyond what it and its Pods show. It is safe to lose."""

    next_look: float
    """When Events may next be searched for what keeps its Pods from starting."""
    interval: float
    started: bool = False
    idle: Idle | None = None
    """As at the last turn."""
    obstacle: str | None = None
    """What has kept its Pods from starting, since they last made progress."""
    looked: float = 0
    """When Events were last searched."""
    pulled: float = 0
    """When one of its Pods was last known to be pulling an image."""
    unanswered_since: float | None = None
    """Since when its stop has waited for a search of Events."""
    probed: tuple[str, str | None] | None = None
    """The uid of a failed Pod whose Events have been read, and the reason that they gave."""
    lost_at: float | None = None
    """When the Job was found to be gone."""
    seen_stopping: bool = False
    """A Pod was in view after the Job had failed, so the watch will have every other by the time it ends."""
    told: bool = False
    """For a hook or an item, that it is stuck has been reported."""
    written_at: int = 0
    """For a staged Job whose run was put back, the `sequence` that status must reach to show that."""


@dataclass(slots=True)
class JobMemory(Memory):
    progress: dict[str, JobProgress] = field(default_factory=dict)
    """By run id."""
    inspect_since: float | None = None
    """The view of the Jobs must be brought up to this moment before any is launched or given up."""
    inspected_up_to: float = 0
    ahead: int = 0
    """Jobs at work that status lacks, and whose slots are still to come by this leader's clock."""
    awaits_write: bool = False
    """A staged Job is to be removed once a write of status has landed in this term."""

    def inspect(self, since: float) -> None:
        self.inspect_since = since


def inspect_now(turn: Turn) -> None:
    turn.memory[JobMemory].inspect(turn.now)
    turn.ask(Inspect(turn.now))


def progress_of(turn: Turn, run_id: str) -> JobProgress:
    if (progress := turn.memory[JobMemory].progress.get(run_id)) is None:
        progress = turn.memory[JobMemory].progress[run_id] = JobProgress(turn.now + FIRST_LOOK, FIRST_LOOK)
    return progress
