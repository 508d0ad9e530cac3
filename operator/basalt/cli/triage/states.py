"""What triage can say of an object, and what it knows besides the object itself."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING

from basalt.api.instant import stamp
from basalt.cli.groups import line
from basalt.cli.live.leases import Leadership, Reach
from basalt.cli.triage import runs
from basalt.cli.triage.links import Dependants
from basalt.cluster.client import Json

if TYPE_CHECKING:
    from basalt.cli.triage.gaps import Undone
    from basalt.cli.triage.sources import Sources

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
    RETRYING = "Retrying"
    WAITING = "Waiting"
    BLOCKING = "Blocking"
    CLOSED = "Closed"
    RECOVERED = "Recovered"
    LAGGING = "Lagging"


RANK = {state: rank for rank, state in enumerate(State)}
_SELF_EXPLAINED = (State.LATE, State.PAUSED, State.RETRYING, State.BLOCKING, State.CLOSED)
_GOING_ON = (State.STALLED, State.UNSERVED, State.STUCK, State.WAITING)


@dataclass(slots=True)
class Concern:
    state: State
    reason: str
    message: str
    at: float | None = None
    """When it happened, or began."""
    run: Json | None = None
    """The run that it is about."""
    undone: "Undone | None" = None
    """The slots that it stands for. They are worked out only for a thorough outlook."""
    waits_for: Sequence[str] = ()
    """The keys of the objects that are in the way."""

    @property
    def slots(self) -> int:
        """How many slots it stands for."""
        return self.undone.slots if self.undone else int((self.run or {}).get("count", 1))

    @property
    def first_slot(self) -> int | None:
        """The oldest of several, if that is known."""
        return self.undone.gaps[0].first if self.undone and self.slots > 1 else None

    @property
    def age(self) -> tuple[str, float] | None:
        """A pattern for its age, and the moment from which that is counted."""
        if self.first_slot:
            return "began {} ago", self.first_slot
        return ("for {}" if self.state in _GOING_ON else "{} ago", self.at) if self.at else None

    @property
    def extent(self) -> str:
        first = self.first_slot
        return f"{self.slots:,} slots{f' since {stamp(first)}' if first else ''}"

    @property
    def cause(self) -> str:
        words = self.message if self.state in _SELF_EXPLAINED else runs.explained(self.reason, self.message)
        return f"{self.extent}: {words}" if self.slots > 1 else words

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
    """Also count undone slots in the long history. That is too slow for any but the objects on screen."""
    reaches: frozenset[Reach] = frozenset()
    """What the replicas that hold a Lease serve."""
    holders: line.Holders = field(default_factory=dict)
    dependants: Dependants = field(default_factory=Dependants)
    sources: "Sources | None" = None
    """Without these, nothing is said of closed days."""

    @classmethod
    def of(cls, seen: Leadership, now: float, window: float, holders: line.Holders) -> "Outlook":
        return cls(now, now - window, seen.leading, reaches=seen.reaches, holders=holders)

    def leaves_out(self, body: Json) -> bool:
        """Whether operators lead, and none of them for this object."""
        return bool(self.reaches) and not any(reach.has(body["metadata"]) for reach in self.reaches)
