"""Slots that were left undone, joined into the ranges that `basalt backfill` takes.

A backfill runs every slot of its range, also one that has run. So a gap never covers such a slot.
"""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from basalt.api.instant import instant
from basalt.cadence import Cadence
from basalt.cli.triage import runs
from basalt.cluster.client import Json

_Range = tuple[int, int]
"""The first and the last moment."""


class Gap(NamedTuple):
    first: int | None
    """Status keeps only the last of slots that were lost together. Without the cadence, this is unknown."""
    last: int
    slots: int


class Undone(NamedTuple):
    """Each list is oldest first."""

    gaps: list[Gap]
    to_run: list[Gap]
    """The same, less the slots that are being run again."""
    earlier: list[Gap]
    """Those of `to_run`, less the latest slot of all."""

    @property
    def slots(self) -> int:
        return sum(gap.slots for gap in self.gaps)


def slot_of(run: Json) -> int:
    return int(instant(run["scheduledAt"]))


def backfilled(status: Json, *, done: bool) -> list[_Range]:
    """The latest backfill's range, if all its slots have succeeded; or with `done` false, if it goes on."""
    backfill = status.get("backfill", {})
    if backfill.get("total") and (backfill["finished"] >= backfill["total"]) == done:
        with suppress(ValueError):
            first, last = instant(backfill["request"].partition("/")[0]), instant(backfill.get("to", ""))
            return [] if done and backfill["failed"] else [(math.ceil(first), int(last))]
    return []


def _gap(run: Json, cadence: Cadence | None) -> Gap:
    last, count = slot_of(run), run.get("count", 1)
    if count == 1:
        return Gap(last, last, 1)
    slots = cadence.newest(0, last, count) if cadence and cadence.holds(last) else []
    return Gap(slots[0] if len(slots) == count else None, last, count)


def _without(gap: Gap, ranges: list[_Range], cadence: Cadence | None) -> Iterator[Gap]:
    """`ranges` are sorted."""
    if gap.first is None or gap.slots == 1 or cadence is None:
        if gap.slots > 1 or not any(low <= gap.last <= high for low, high in ranges):
            yield gap
        return
    after = gap.first - 1
    for low, high in (*ranges, (gap.last + 1, gap.last + 1)):
        if after < (until := min(low - 1, gap.last)) and (count := cadence.count(after, until)):
            yield Gap(cadence.next_after(after), cadence.newest(after, until, 1)[0], count)
        after = max(after, high)


def _joined(gaps: Iterable[Gap], following: dict[int, int], cadence: Cadence | None) -> list[Gap]:
    """Without a cadence, slots are neighbours if status knows none between them."""
    found: list[Gap] = []
    for gap in gaps:
        if not found:
            touches = False
        elif cadence:
            touches = cadence.holds(found[-1].last) and cadence.next_after(found[-1].last) == gap.first
        else:
            touches = following.get(found[-1].last) == gap.last
        if touches:
            found[-1] = Gap(found[-1].first, gap.last, found[-1].slots + gap.slots)
        else:
            found.append(gap)
    return found


def _before_the_history(status: Json, known: list[Json], lost: list[Json]) -> Json | None:
    """An outage can be longer than the history. Its problem then has the number of its slots."""
    latest = lost[-1]
    for problem in status.get("recentProblems", ()):
        if (problem.get("scheduledAt"), problem["reason"]) == (latest["scheduledAt"], latest.get("reason")):
            count = min(problem["count"], problem.get("inARow", 0))
            is_unbroken = all(run in lost for run in known if slot_of(run) <= slot_of(latest))
            if count > sum(run.get("count", 1) for run in lost) and is_unbroken:
                return latest | {"count": count}
    return None


def undone(status: Json, known: list[Json], lost: Iterable[Json], cadence: Cadence | None) -> Undone:
    """`known` are all finished runs, and `lost` those among them that left their slot undone."""
    by_slot = {slot_of(run): run for run in sorted(lost, key=lambda run: run.get("count", 1))}
    ordered = [by_slot[slot] for slot in sorted(by_slot)]
    if cadence and ordered and (whole := _before_the_history(status, known, ordered)):
        ordered = [whole]
    # A rerun that ended in another way is a concern of its own, and may have done some of the work.
    others = {"Succeeded", "Failed", "Unknown"} - {run.get("outcome") for run in ordered}
    done = [(slot_of(run), slot_of(run)) for run in known if run.get("outcome") in others]
    done += backfilled(status, done=True)
    going = [(slot_of(run), slot_of(run)) for run in runs.unfinished(status)] + backfilled(status, done=False)
    following = dict(pairwise(sorted({slot_of(run) for run in known if runs.has_a_slot(run)})))
    gaps: list[Gap] = []
    for gap in (_gap(run, cadence) for run in reversed(ordered)):
        # A slot of a range has an entry of its own too, if its rerun was lost as well.
        if not gaps or gap.last < (gaps[-1].first or gaps[-1].last):
            gaps.append(gap)

    def left(ranges: list[_Range]) -> list[Gap]:
        parts = (part for gap in reversed(gaps) for part in _without(gap, ranges, cadence))
        return _joined(parts, following, cadence)

    latest = [(gap.last, gap.last) for gap in gaps[:1]]
    return Undone(left(sorted(done)), left(sorted(done + going)), left(sorted(done + going + latest)))
