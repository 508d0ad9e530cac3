"""Which slots a cluster of a fleet serves: the operator's setting, and what status keeps of it."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass

from basalt.api.instant import Instant, instant, stamp
from basalt.api.status.part import Part

FORCE = "force-"
"""A request whose token begins with this is followed in a standby too."""
STANDBY = "Standby"

_FLAGS = ("--duty-fleet", "--cluster-name", "--duty-from", "--duty-until")
_NAME = re.compile(r"[A-Za-z0-9][-A-Za-z0-9_.]{0,62}")
_INSTANT = re.compile(r"2[0-9]{3}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(Z|[+-][0-9]{2}:[0-5][0-9])")


def _instant(flag: str, text: str | None) -> int | None:
    if not text:
        return None
    try:
        if _INSTANT.fullmatch(text):
            return int(instant(text))
    except ValueError:
        pass
    raise ValueError(f"{flag}: {text[:64]!r} is no instant; write one such as 2027-03-01T10:00:00Z")


@dataclass(frozen=True, slots=True)
class Duty:
    """The cluster serves the slots at or after `start` and before `until`. With no `start` it stands by."""

    fleet: str
    cluster: str
    start: int | None = None
    until: int | None = None

    @classmethod
    def of(
        cls, fleet: str | None, cluster: str | None, start: str | None, until: str | None
    ) -> "Duty | None":
        """From the texts of the flags. None outside a fleet. Raises ValueError to say what is wrong."""
        first, end = _instant("--duty-from", start), _instant("--duty-until", until)
        if not fleet:
            if start or until:
                raise ValueError("--duty-from and --duty-until need --duty-fleet, the same in each cluster")
            return None
        if not _NAME.fullmatch(fleet):
            raise ValueError(
                "--duty-fleet: write a letter or digit, and up to 62 more letters, digits, -, _ and ."
            )
        if not cluster:
            raise ValueError("--duty-fleet needs --cluster-name, which tells the clusters of a fleet apart")
        if first and end and end < first:
            raise ValueError(
                f"--duty-until, {stamp(end)}, is before --duty-from, {stamp(first)}; "
                "remove it when this cluster takes the duty back"
            )
        return cls(fleet, cluster, first, end)

    @classmethod
    def in_flags(cls, flags: Mapping[str, str]) -> "Duty | None":
        return cls.of(*map(flags.get, _FLAGS))

    @property
    def flags(self) -> str:
        """As on the operator's command line."""
        values = (
            self.fleet,
            self.cluster,
            self.start and stamp(self.start),
            self.until and stamp(self.until),
        )
        return " ".join(f"{flag}={value}" for flag, value in zip(_FLAGS, values, strict=True) if value)

    def holds(self, moment: float) -> bool:
        return self.start is not None and self.start <= moment < (self.until or math.inf)


@dataclass(frozen=True, slots=True)
class Assignment(Part):
    """Which of the object's slots are this cluster's, and how their runs are named."""

    fleet: str | None = None
    """The operator's --duty-fleet. Unset while the object leaves its fleet."""
    start: Instant | None = None
    """The operator's --duty-from."""
    since: Instant | None = None
    """The first moment whose slot is this cluster's. It is later than `start` if duty was regained."""
    until: Instant | None = None
    """The operator's --duty-until."""
    begun: Instant | None = None
    """The latest --duty-from that has come. Only a later one catches anything up."""
    left: Instant | None = None
    """The slots up to here were settled under an earlier assignment."""
    standing_by: bool | None = None
    """The cluster is off duty, and nothing is left of its own slots."""
    prefix: str | None = None
    """What the ids of its slots begin with in every cluster. Unset if they follow from the uid."""
    former_prefix: str | None = None
    """The same for the slots up to `renamed_at`."""
    renamed_at: Instant | None = None
    """When the object last joined or left a fleet."""
    sequence: int | None = None
    """No slot that a change has added or renamed is launched until status holds this number."""

    def holds(self, moment: float) -> bool:
        return self.since is not None and self.since <= moment < (self.until or math.inf)

    def part_of(self, after: int, until: int) -> tuple[int, int]:
        """Narrow (after, until] to this cluster's slots. If there are none, `until` is not above `after`."""
        if self.since is None:
            return after, min(after, until)
        return max(after, math.ceil(self.since) - 1), min(until, int(self.until) - 1) if self.until else until

    def prefix_of(self, slot: float) -> str | None:
        return self.former_prefix if self.renamed_at and slot <= self.renamed_at else self.prefix
