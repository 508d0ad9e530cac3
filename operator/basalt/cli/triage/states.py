"""What triage can say of an object, and what it knows besides the object itself."""

from dataclasses import dataclass, field
from enum import StrEnum

from basalt.cli.groups import line
from basalt.cli.live.leases import Leadership, Reach
from basalt.cli.triage import runs
from basalt.cluster.client import Json

RECENT = 12 * 3600
"""How far back to look, unless the user says."""


class State(StrEnum):
    """Worst first."""

    STALLED = "Stalled"
    UNSERVED = "Unserved"
    HALTED = "Halted"
    LATE = "Late"
    STUCK = "Stuck"
    FAILED = "Failed"
    MISSED = "Missed"
    UNKNOWN = "Unknown"
    WARNING = "Warning"
    PAUSED = "Paused"
    WAITING = "Waiting"
    BLOCKING = "Blocking"
    RECOVERED = "Recovered"
    LAGGING = "Lagging"


RANK = {state: rank for rank, state in enumerate(State)}
_SELF_EXPLAINED = (State.LATE, State.PAUSED, State.BLOCKING)


@dataclass(slots=True)
class Concern:
    state: State
    reason: str
    message: str
    at: float | None = None
    """When it happened, or began."""
    run: Json | None = None
    """The run that it is about."""

    @property
    def slots(self) -> int:
        """How many slots in a row it stands for."""
        return int((self.run or {}).get("count", 1))

    @property
    def cause(self) -> str:
        words = self.message if self.state in _SELF_EXPLAINED else runs.explained(self.reason, self.message)
        return f"{words} ({self.slots:,} slots)" if self.slots > 1 else words

    @property
    def needs_a_person(self) -> bool:
        return RANK[self.state] < RANK[State.PAUSED]


@dataclass(frozen=True, slots=True)
class Outlook:
    """What holds for all objects alike."""

    now: float
    since: float
    """What happened before this, and is over, is left out."""
    leading: bool | None = None
    """Whether any replica holds a Lease, if the user may know."""
    thorough: bool = False
    """Also count missed slots in the long history. That is too slow for any but the objects on screen."""
    reaches: frozenset[Reach] = frozenset()
    """What the replicas that hold a Lease serve."""
    holders: line.Holders = field(default_factory=dict)

    @classmethod
    def of(cls, seen: Leadership, now: float, window: float, holders: line.Holders) -> "Outlook":
        return cls(now, now - window, seen.leading, reaches=seen.reaches, holders=holders)

    def leaves_out(self, body: Json) -> bool:
        """Whether operators lead, and none of them for this object."""
        return bool(self.reaches) and not any(reach.has(body["metadata"]) for reach in self.reaches)
