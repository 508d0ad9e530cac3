"""A day's launches by the second, the herds among them, and the spread that would flatten each."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

from basalt.cadence import Cadence, duration
from basalt.cadence.zones import DAY
from basalt.cli.timetable.entries import Entry
from basalt.cli.timetable.holds import Holds
from basalt.core.herds import PODS_A_SECOND
from basalt.core.identity import spread_offset

CALM = PODS_A_SECOND
"""Up to this many launches in a second are no herd."""
_SPREADS = ("10s", "30s", "1m", "2m", "5m", "10m", "15m", "30m", "1h")


@dataclass(frozen=True, slots=True)
class Group:
    """Objects that always launch together."""

    entries: list[Entry]
    launches: list[int]
    gap: int
    """The least time between two of the day's launches."""


@dataclass(frozen=True, slots=True)
class Herd:
    entries: list[Entry]
    seconds: list[int]
    """When exactly these objects launch together."""
    spread: str
    capped: bool
    """Whether some have a period shorter than `spread`. Those are to be spread over that period instead."""
    peak: int
    """The most of them in one second, once they are spread."""


def groups(entries: Iterable[Entry], after: int) -> list[Group]:
    """The launches of the 24 hours that follow `after`."""
    alike: dict[tuple[Cadence, int, Holds], list[Entry]] = defaultdict(list)
    for entry in entries:
        alike[entry.cadence, entry.offset, entry.holds].append(entry)
    found = []
    for (cadence, offset, holds), members in alike.items():
        slots = cadence.newest(*holds.part_of(after - offset, after - offset + DAY), DAY)
        launches = [slot + offset for slot in slots if not holds.skips(slot, offset)]
        if not launches:
            continue
        found.append(Group(members, launches, min((b - a for a, b in pairwise(launches)), default=DAY)))
    return found


def load(day: Iterable[Group]) -> Counter[int]:
    """How many launches each second has."""
    launches: Counter[int] = Counter()
    for group in day:
        for second in group.launches:
            launches[second] += len(group.entries)
    return launches


def _herd(members: list[Group], seconds: list[int]) -> Herd:
    tried = []
    for spread in _SPREADS:
        length = duration.parse(spread)
        offsets = Counter(
            spread_offset(entry.namespace, entry.name, min(length, group.gap))
            for group in members
            for entry in group.entries
        )
        tried.append((max(offsets.values()), length, spread))
    peak, length, spread = min(tried, key=lambda each: max(each[0], CALM))
    entries = [entry for group in members for entry in group.entries]
    return Herd(entries, seconds, spread, any(group.gap < length for group in members), peak)


def worst(day: list[Group], launches: Counter[int], count: int) -> list[Herd]:
    """The largest herds, largest first."""
    present: dict[int, list[int]] = defaultdict(list)
    for index, group in enumerate(day):
        for second in group.launches:
            if launches[second] > CALM:
                present[second].append(index)
    times: dict[tuple[int, ...], list[int]] = defaultdict(list)
    for second in sorted(present, key=lambda second: (-launches[second], second)):
        times[tuple(present[second])].append(second)
    return [_herd([day[index] for index in key], times[key]) for key in list(times)[:count]]
