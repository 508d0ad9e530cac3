"""What status says of the rows of a Schedule with `forEach`. Nothing here grows with the number of rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from basalt.api.instant import Instant
from basalt.api.status.part import Part

MAX_NAMED = 5
MAX_FAILED_KEYS = 1000
"""A retry can repeat the rows that failed if there are at most this many."""
KEY_LENGTH = 16
NOT_KEPT = "-"
"""Stands for the digests of failed rows if they cannot all be kept."""


@dataclass(frozen=True, slots=True)
class NamedRow(Part):
    """A row, and what is wrong with it."""

    id: str
    """The row's id, cut short if it is long."""
    message: str
    """What is wrong, for a person."""
    tenant_id: str | None = None
    """The tenant that it belongs to."""

    @classmethod
    def of(cls, key: str | None, tenant: str | None, message: str) -> "NamedRow":
        return cls((key or "")[:64], message[:160], tenant and tenant[:64])

    def __str__(self) -> str:
        tenant = f" of tenant {self.tenant_id!r}" if self.tenant_id else ""
        return f"row {self.id!r}{tenant}: {self.message}"


@dataclass(frozen=True, slots=True)
class Span(Part):
    """The rows between two places in the source's order."""

    after: str | None = None
    """It begins after this place. Unset at the beginning of the source."""
    until: str | None = None
    """It ends with this place. Unset at the end of the source."""
    only: str | None = None
    """For a retry, a digest of each of its rows that is to be taken. Unset for all."""


@dataclass(frozen=True, slots=True)
class RowProgress(Part):
    """How far a run has got with its rows."""

    sent: int = 0
    """Rows whose Job was created, whose message the broker has, or whose call got a 2xx."""
    failed: int = 0
    """Rows with a bad id or payload, and rows whose call or Job failed."""
    missed: int = 0
    """Rows that were left out because their next slot had come."""
    skipped: int = 0
    """Rows that were left out under Forbid, because their last Job was still going."""
    total: int | None = None
    """How many rows are due. Unset until they have been counted."""
    failures: tuple[NamedRow, ...] | None = None
    """The first few rows that failed."""
    failed_keys: str | None = None
    """A digest of each row that failed, for a retry."""
    to_do: tuple[Span, ...] | None = None
    """The rows that are still to be dealt with."""
    order: str | None = None
    """A digest of how the source is sorted. The places in toDo mean nothing in another order."""
    cadence: str | None = None
    """A digest of the cadence by which the rows were due."""
    sent_earlier: int | None = None
    """How many of `sent` were sent by the run's earlier tries."""
    unanswered: bool | None = None
    """A call that failed may still be running."""
    target: str | None = None
    """A digest of where the rows go."""
    every_row: bool | None = None
    """The run takes every row, as a manual run does, and not those that are due at its slot."""

    @property
    def counts(self) -> dict[str, int]:
        return {"sent": self.sent, "failed": self.failed, "missed": self.missed, "skipped": self.skipped}

    @property
    def done(self) -> int:
        return self.sent + self.failed + self.missed + self.skipped

    @property
    def summary(self) -> "RowProgress":
        """What a run keeps once it has ended."""
        return RowProgress(self.sent, self.failed, self.missed, self.skipped, self.total, self.failures)

    def plus(self, sent: int = 0, failed: int = 0, missed: int = 0, skipped: int = 0) -> "RowProgress":
        return replace(
            self,
            sent=self.sent + sent,
            failed=self.failed + failed,
            missed=self.missed + missed,
            skipped=self.skipped + skipped,
        )

    def with_failures(self, rows: Sequence[tuple[str, NamedRow]]) -> "RowProgress":
        """Each row is given with its digest."""
        named = (*(self.failures or ()), *(row for _, row in rows[:MAX_NAMED]))[:MAX_NAMED]
        failed, keys = self.failed + len(rows), NOT_KEPT
        if failed <= MAX_FAILED_KEYS and self.failed_keys != NOT_KEPT:
            keys = (self.failed_keys or "") + "".join(key for key, _ in rows)
        return replace(self, failed=failed, failures=named or None, failed_keys=keys or None)


@dataclass(frozen=True, slots=True)
class Unfinished(Part):
    """What a retry of a slot has to repeat."""

    slot: Instant
    """The slot."""
    rest: RowProgress | None = None
    """Where the retry begins. Unset if the rows that are left are not known."""


@dataclass(frozen=True, slots=True)
class Lookup(Part):
    """The answer to basalt/look-up."""

    request: str
    """The annotation's value."""
    message: str
    """The answer, for a person."""
    refused: bool | None = None
    """The row could not be found, or cannot be served."""
    time_zone: str | None = None
    """The zone in which the row's cadence is read."""
    cron: str | None = None
    """The row's own cron, if it has one."""
    next_run_time: Instant | None = None
    """The row's next slot."""


@dataclass(slots=True)
class RowsStatus(Part):
    """What was found when the source was last read."""

    own_times: bool | None = None
    """Some rows have a zone or a cron of their own."""
    bad: int | None = None
    """How many rows have a zone or a cron that cannot be read."""
    bad_rows: tuple[NamedRow, ...] | None = None
    """The first few of those."""
    unreadable: str | None = None
    """Why the source cannot be read, if it cannot."""
    overdue: bool | None = None
    """The slots have been reported as waiting for the source for 15 minutes."""
    lookup: Lookup | None = None
    """The answer to basalt/look-up."""
