"""What a leader remembers of a Schedule with forEach."""

from dataclasses import dataclass, field

from basalt.api.reasons import Problem
from basalt.cadence import Cadence
from basalt.core.row_requests import FanOut, LookUp, Survey, Surveyed
from basalt.core.runs.obstacles import FIRST_RETRY, LAST_RETRY
from basalt.core.state import Memory, Snapshot, State
from basalt.core.turn import View


@dataclass(slots=True)
class Backoff:
    failures: int = 0
    until: float = 0

    def note_failure(self, now: float) -> None:
        self.until = now + min(FIRST_RETRY * 2 ** min(self.failures, 10), LAST_RETRY)
        self.failures += 1


@dataclass(slots=True)
class Surveying:
    """The survey that is under way, and the latest that was answered."""

    asked: Survey | None = None
    asked_at: float = 0
    answered: tuple[Survey, Surveyed] | None = None
    took: float = 0
    problem: Problem | None = None
    """Why the latest failed."""
    backoff: Backoff = field(default_factory=Backoff)


@dataclass(slots=True)
class Attempts:
    """This leader's work on one active run."""

    sequence: int
    """Nothing is launched until status holds this number, and with it the run."""
    is_exact: bool
    """The run's progress is known to count every launch that the backend has."""
    going: FanOut | None = None
    is_first: bool = False
    """The run has just begun, and nothing has been asked for."""
    backoff: Backoff = field(default_factory=Backoff)
    cut: Problem | None = None
    """Why the rows that are left will not be launched."""
    cut_at: float = 0
    has_asked_the_mark: bool = False
    launched_until: float = 0
    """None of its Jobs is younger than this."""
    doubts: dict[str, Problem | None] = field(default_factory=dict)
    """By uid, for each Job that has succeeded, why that proves nothing."""
    moved_at: float = 0
    """When it last dealt with a row."""


@dataclass(slots=True)
class RowMemory(Memory):
    slots: Surveying = field(default_factory=Surveying)
    backfill: Surveying = field(default_factory=Surveying)
    behind: float | None = None
    """The cursor, if the slots that follow it have come and are not known or not accepted."""
    attempts: dict[str, Attempts] = field(default_factory=dict)
    cadences: dict[str, Cadence] = field(default_factory=dict)
    """By run, the cadence that it was accepted under."""
    looking_up: LookUp | None = None
    saved_at: float = 0
    """When a write was last asked for on account of progress."""
    unsaved: bool = False
    bad_told_at: float | None = None


def is_used(state: State, seen: Snapshot) -> bool:
    follows_rows = seen.node and any(each.plan and each.plan.rows for each in seen.node.upstreams)
    return bool(seen.definition.plan.rows or state.status.rows or follows_rows)


def has_own_times(view: View) -> bool:
    """Whether the rows say when the slots are. Until the source has been read, they may."""
    rows, plan = view.status.rows, view.plan
    if plan.after:
        return False
    if plan.rows is None:
        return bool(plan.fault and rows and rows.own_times)
    return rows is None or rows.own_times is not False
