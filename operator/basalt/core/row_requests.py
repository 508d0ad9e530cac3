"""What the rules ask about the rows of `forEach`, and the answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from basalt.api.finders.for_each import ForEach
from basalt.api.reasons import Problem
from basalt.api.status.rows import NamedRow, RowProgress
from basalt.api.status.run import Item
from basalt.cadence import Cadence
from basalt.core.launch import Launch
from basalt.core.workloads.item_jobs import ItemJobs, run_of

Timing = tuple[str, str]
"""A row's zone and its cron. The empty text stands for NULL."""


@dataclass(frozen=True, slots=True)
class CatchingUp:
    """A row's slot is overtaken if `keep` later slots of that row had come by the moment `by`."""

    by: int
    keep: int


@dataclass(frozen=True, slots=True)
class Checked:
    """What a survey leaves for the next, if the source has too many timings to check each time."""

    bad: Sequence[Timing] = ()
    up_to: str | None = None
    """The place in the source's order of timings after which the next survey goes on."""


@dataclass(frozen=True, slots=True, eq=False)
class Survey:
    """Find the instants in (after, until] at which rows are due."""

    source: ForEach
    cadence: Cadence
    after: int
    until: int
    most: int
    """It stops early once it has found this many."""
    catching_up: CatchingUp
    checked: Checked


@dataclass(frozen=True, slots=True)
class Surveyed:
    until: int
    """How far it got."""
    due: Sequence[int]
    """The instants, oldest first."""
    overtaken: frozenset[int]
    """Those at which each row that is due has been overtaken."""
    next: int | None
    """The first instant after `until` that was seen."""
    own_times: bool
    bad: int
    bad_rows: tuple[NamedRow, ...]
    checked: Checked


@dataclass(frozen=True, slots=True, eq=False)
class LookUp:
    """Say when one row is next due. The answer is a `Lookup`."""

    source: ForEach
    cadence: Cadence
    item: Item
    request: str


class Obstacle(Enum):
    """What a row's other Jobs mean for the one that a run is about to create."""

    EXISTS = auto()
    WAIT = auto()
    SKIP = auto()


@dataclass(slots=True)
class Gate:
    """What a run asks between its launches. The rules keep it current."""

    run_id: str
    forbids: bool
    """A row gets no Job beside its last."""
    is_open: bool = True
    """False once the run must launch no more, as in a pause."""
    making_up: frozenset[str] = frozenset()
    """The runs that are caught up, backfilled or retried. Those neither skip a row nor cause a skip."""

    def obstacle(self, jobs: ItemJobs, item_key: str, now: float) -> Obstacle | None:
        runs = {run_of(job): job for job in jobs.by_item.get(item_key, ())}
        if self.run_id in runs:
            return Obstacle.EXISTS
        going = {run_id: job for run_id, job in runs.items() if self.forbids and jobs.is_going(job, now)}
        if not going:
            return None
        blocks = (not (job.outcome or job.stopped or run in self.making_up) for run, job in going.items())
        return Obstacle.SKIP if self.run_id not in self.making_up and any(blocks) else Obstacle.WAIT


@dataclass(frozen=True, slots=True)
class Cursor:
    """Names a run's field in the mark. A run with a lower position that is not in `open_before` is over."""

    series: str
    position: int
    open_before: tuple[int, ...]


@dataclass(frozen=True, slots=True, eq=False)
class FanOut:
    """Launch a run's rows, from where its progress says. `Progressed` answers come until one is final."""

    launch: Launch
    """The run itself, with the origin `ITEM`. Each row's launch is made from this."""
    source: ForEach
    cadence: Cadence
    slot: int | None
    """It takes the rows that are due at this instant. With None it takes every row, or only `item`."""
    item: Item | None
    catching_up: CatchingUp | None
    spread: float | None
    cursor: Cursor
    progress: RowProgress
    gate: Gate


@dataclass(frozen=True, slots=True)
class Progressed:
    progress: RowProgress
    final: bool = False
    """The `FanOut` is over. If rows are left, the rules may ask again."""
    problem: Problem | None = None
    """What is in the way of the rows that are left."""
    hopeless: bool = False
    """Asking again would not help."""
    is_exact: bool | None = None
    """Whether `progress` is known to be the mark's. None if no mark has been asked."""


@dataclass(frozen=True, slots=True)
class Step:
    """Move a run's cursor in the mark from one text to another, and push messages in the same script."""

    cursor: Cursor
    expected: bytes
    new: bytes


@dataclass(frozen=True, slots=True)
class Stepped:
    """The cursor was moved."""

    pushed: int
    problem: Problem | None = None
    """Why the messages after the first `pushed` are not in the queue."""


@dataclass(frozen=True, slots=True)
class Elsewhere:
    """Nothing was pushed, as the cursor is not where it was expected."""

    found: bytes | None
    """None if the mark has closed the run."""


RowRequest = Survey | LookUp | FanOut
