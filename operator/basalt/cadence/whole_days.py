"""Counting the slots of several whole local days at once, where no clock change falls among them.

Days that the same patterns pick have the same slots, so each such group of days is counted once. Intervals
fall differently on each day: rare ones are listed slot by slot, and frequent ones are merged day by day.
"""

from collections.abc import Iterable, Sequence

from basalt.cadence import bits
from basalt.cadence.days import Closed
from basalt.cadence.sources import Interval, Pattern, Source, Times, unite
from basalt.cadence.zones import DAY

# Up to this many slots of intervals in a day, listing them is cheaper than merging sets of 86,400 bits.
_RARE = 100


def count(sources: Sequence[Source], closed: Closed, midnight: int, offset: int, length: int) -> int:
    """The number of slots in `length` days from the instant `midnight`, on a clock with that `offset`."""
    first_day = (midnight + offset) // DAY
    groups = _group(sources, first_day, length, closed.open_among(first_day, length))
    intervals = [each for each in sources if isinstance(each, Interval)]
    times_on = {day: times for times, days in groups for day in bits.unpack(days)} if intervals else {}
    if sum(DAY / each.seconds for each in intervals) > _RARE:
        return sum(
            unite(
                (*times, *(each.marks(first_day + day, midnight + day * DAY, False) for each in intervals))
            )[1]
            for day, times in times_on.items()
        )

    total = sum(unite(times)[1] * days.bit_count() for times, days in groups)
    beats = (_beats(each, midnight, first_day, length) for each in intervals)
    for since_midnight in set[int]().union(*beats):
        day, second = divmod(since_midnight, DAY)
        total += day in times_on and not any(times.has(second) for times in times_on[day])
    return total


def _beats(interval: Interval, midnight: int, first_day: int, length: int) -> Iterable[int]:
    """An interval's slots in those days, as seconds since `midnight`."""
    beats = range(-midnight % interval.seconds, length * DAY, interval.seconds)
    if interval.listed is None:
        return beats
    picked = interval.listed.among(first_day, length)
    return (beat for beat in beats if picked >> beat // DAY & 1)


def _group(
    sources: Sequence[Source], first_day: int, length: int, open_days: int
) -> list[tuple[tuple[Times, ...], int]]:
    """Split the open days by which patterns pick them. Each group is its times, and its days as a bit set."""
    groups: list[tuple[tuple[Times, ...], int]] = [((), open_days)]
    for pattern in sources:
        if isinstance(pattern, Pattern) and (picked := pattern.picked.among(first_day, length)):
            inside = [((*times, pattern.times), days & picked) for times, days in groups if days & picked]
            groups = inside + [(times, days & ~picked) for times, days in groups if days & ~picked]
    return groups
