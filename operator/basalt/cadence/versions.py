"""Comparing the slots that one definition has under two versions of its Calendar."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

from basalt.cadence import day_sets
from basalt.cadence.day_sets import DaySet
from basalt.cadence.slots import Cadence
from basalt.cadence.sources import Interval, Source


@lru_cache(maxsize=256)
def in_common(cadence: Cadence, other: Cadence) -> Cadence:
    """The slots that both have."""
    return _narrowed(cadence, other, lambda ours, theirs: ours & theirs)


@lru_cache(maxsize=256)
def only_in(cadence: Cadence, other: Cadence) -> Cadence:
    """The slots that `other` lacks."""
    return _narrowed(cadence, other, lambda ours, theirs: ours & ~theirs)


def _narrowed(cadence: Cadence, other: Cadence, keep: Callable[[int, int], int]) -> Cadence:
    """A calendar changes the days of each source and never its times. It moves the bounds only of `once`."""
    theirs: dict[object, int] = {}
    for source in other.sources if (cadence.start, cadence.end) == (other.start, other.end) else ():
        theirs[_times(source)] = theirs.get(_times(source), 0) | day_sets.of(source.picked)
    sources = (
        each._replace(listed=DaySet(keep(day_sets.of(each.picked), theirs.get(_times(each), 0))))
        for each in cadence.sources
    )
    return replace(cadence, sources=tuple(sources))


def _times(source: Source) -> object:
    return source.seconds if isinstance(source, Interval) else source.times
