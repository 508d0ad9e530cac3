"""What the rules ask about messages that a broker already has, and the answers.

These requests stand until there is news. So an object costs nothing while it waits, and the runtime can serve
all the requests about one queue with one read.
"""

from dataclasses import dataclass, field
from enum import StrEnum

from basalt.api.actions.queue import Queue
from basalt.api.reasons import Problem

NOT_CONSUMED_AFTER = 15 * 60


class Progress(StrEnum):
    """How far a run's message has got."""

    WAITING = "waiting"
    RUNNING = "running"
    """A worker has it, or the queue is going to hand it out again."""
    TAKEN = "taken"
    """A worker has taken it, and the broker would not notice if that worker died."""
    UNSEEN = "unseen"
    """There is no trace of it, as there is none of a Celery task that is running."""
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    REVOKED = "revoked"
    WITHDRAWN = "withdrawn"
    LOST = "lost"
    """Its outcome can no longer be read."""


FINAL = frozenset({Progress.SUCCEEDED, Progress.FAILED, Progress.REVOKED, Progress.WITHDRAWN, Progress.LOST})


@dataclass(frozen=True, slots=True)
class Sighting:
    """What a broker knows of a run. A worker's error text and return value are never read."""

    progress: Progress
    attempts: int | None = None
    exception: str | None = None
    """The name of the exception's type."""
    evidence: str = field(default="", compare=False)
    """The driver's own words for a success or a missing result: where it looked, and what that can prove."""


@dataclass(frozen=True, slots=True)
class Unreadable:
    """The broker or the result backend cannot be asked."""

    problem: Problem


@dataclass(frozen=True, slots=True)
class AwaitEnd:
    """Answered by a `Sighting` that is final, or by `Unreadable` once that has lasted a while."""

    queue: Queue = field(compare=False)
    run_id: str
    unreadable: bool = False
    """The rules know that it is unreadable, so any `Sighting` is news."""


@dataclass(frozen=True, slots=True)
class CheckRun:
    """Look for a message once, among the waiting ones too. Answered by a `Sighting` or by `Unreadable`."""

    queue: Queue = field(compare=False)
    run_id: str
    withdraw: bool
    """Remove the message if it is still waiting."""


@dataclass(frozen=True, slots=True)
class WatchQueue:
    """Answered by a `Consumption` that differs from `consumed`."""

    queue: Queue = field(compare=False)
    generation: int
    consumed: bool


@dataclass(frozen=True, slots=True)
class Consumption:
    stuck_since: float | None
    """When the oldest of Basalt's waiting messages was launched, if that is too long ago."""


RunRequest = AwaitEnd | CheckRun
Seen = Sighting | Unreadable
QueueRequest = RunRequest | WatchQueue
QueueAnswer = Seen | Consumption
