"""The slots that one cadence has and another lacks, however the two are written.

The coming days are sorted into classes by which sources have slots on them. A class in which the other
cadence has every time of day needs no look. The days of the rest are compared slot by slot.
"""

from collections.abc import Iterator
from functools import lru_cache
from heapq import merge
from itertools import islice

from basalt.cadence import Cadence, bits, day_sets
from basalt.cadence.rounds import Rounds
from basalt.cadence.sources import Interval, Source
from basalt.cadence.zones import DAY, Era, era_at

DAYS_OF_A_CLASS = 400
"""The days of a class differ only in their clock changes, and this many include a whole year's."""
ROUNDS = 1000
_STEPPED = 8
_MARGIN = 3 * 3600
"""A clock change moves midnight by less than this."""


def lacking(cadence: Cadence, other: Cadence, after: int) -> Iterator[int]:
    """The slots of `cadence` after that instant which `other` does not have, in order."""
    cadence, other = _plain(cadence), _plain(other)
    if _meaning(cadence) == _meaning(other):
        return
    if isinstance(cadence, Rounds) or isinstance(other, Rounds):
        yield from (slot for slot in islice(coming(cadence, after), ROUNDS) if not other.holds(slot))
        return
    for day in merge(*(islice(members(each), DAYS_OF_A_CLASS) for each in _doubtful(cadence, other, after))):
        midnight = day * DAY - era_at(cadence.zone, day * DAY).offset
        after, until = max(after, midnight - _MARGIN), midnight + DAY + _MARGIN
        yield from _between(cadence, other, after, until)
        after = max(after, until)
    # Sets of days end with 2099. `once` and the bounds may lie beyond.
    after = max(after, day_sets.LENGTH * DAY)
    if cadence.fields.once:
        yield from (slot for slot in coming(cadence, after) if not other.holds(slot))


def coming(cadence: Cadence, after: int) -> Iterator[int]:
    while (slot := cadence.next_after(after)) is not None:
        yield (after := slot)


def _meaning(cadence: Cadence) -> tuple[object, ...]:
    """The key alone will not do, as the cadence of a row borrows its key."""
    return cadence.key, cadence.zone, cadence.sources, cadence.end


def _plain(cadence: Cadence) -> Cadence:
    """The rounds of a lone upstream are its slots."""
    return cadence.pace if isinstance(cadence, Rounds) and not cadence.others else cadence


def _between(cadence: Cadence, other: Cadence, after: int, until: int) -> Iterator[int]:
    for _ in range(_STEPPED):
        if (slot := cadence.next_after(after)) is None or slot > until:
            return
        if not other.holds(after := slot):
            yield slot
    yield from (
        after + 1 + bit for bit in members(cadence.seconds(after, until) & ~other.seconds(after, until))
    )


def members(rest: int) -> Iterator[int]:
    """Those of a bit set, lowest first."""
    position = -1
    while rest:
        step = (rest & -rest).bit_length()
        rest, position = rest >> step, position + step
        yield position


def _doubtful(cadence: Cadence, other: Cadence, after: int) -> Iterator[int]:
    """Each class of days on which `other` may lack a slot, as a bit set."""
    first = max(max(after, cadence.start) // DAY - 1, 0)
    span = day_sets.of_ranges([(first, cadence.end // DAY + 1)]) & ~day_sets.of_ranges(cadence.closed.ranges)
    # A bound cuts a day in two, so the days around it are a class in which `other` has nothing.
    within = (other.start // DAY + 2 if other.start > max(cadence.start, after) else 0,
              other.end // DAY - 2 if other.end < cadence.end else day_sets.LENGTH)  # fmt: skip
    their_span = day_sets.of_ranges([within] if within[0] <= within[1] else [])
    their_span &= ~day_sets.of_ranges(other.closed.ranges)
    classes: list[tuple[int, tuple[tuple[bool, Source], ...]]] = [(span, ())]
    for is_ours, each in (True, cadence), (False, other):
        for source in each.sources:
            picked = day_sets.of(source.picked) if is_ours else day_sets.of(source.picked) & their_span
            inside = [(days & picked, (*active, (is_ours, source))) for days, active in classes]
            outside = [(days & ~picked, active) for days, active in classes]
            classes = [each for each in (*inside, *outside) if each[0]]
        classes = [each for each in classes if each[1]]
    today = max(after // DAY - 1, 0)
    same_clock, shifted = _have_one_clock(cadence.zone, other.zone, today), _shifted(cadence.zone, today)
    for days, active in classes:
        ours, theirs = ([source for side, source in active if side is wanted] for wanted in (True, False))
        if not (same_clock and all(_is_covered(source, theirs, shifted) for source in ours)):
            yield days


def _is_covered(source: Source, others: list[Source], shifted: int) -> bool:
    """True only if the others are sure to have each of its slots, on any day."""
    if isinstance(source, Interval):
        return any(isinstance(each, Interval) and source.seconds % each.seconds == 0 for each in others)
    minutes = source.times.minutes
    for each in others:
        if not (isinstance(each, Interval) or source.times.seconds & ~each.times.seconds):
            minutes &= ~each.times.minutes | (0 if each.fixed == source.fixed else shifted)
    return not minutes


def _eras(zone: str, day: int) -> Iterator[Era]:
    t = day * DAY
    while t < (day + 2 * DAYS_OF_A_CLASS) * DAY:
        yield (era := era_at(zone, t))
        t = era.end


@lru_cache(maxsize=1024)
def _have_one_clock(zone: str, other: str, day: int) -> bool:
    return zone == other or list(_eras(zone, day)) == list(_eras(other, day))


@lru_cache(maxsize=1024)
def _shifted(zone: str, day: int) -> int:
    """The minutes of the day that a clock change skips or repeats, as a bit set."""
    spans = (sorted((era.unseen, era.start + era.offset)) for era in _eras(zone, day))
    return bits.pack({wall % DAY // 60 for first, end in spans for wall in range(first, end, 60)})
