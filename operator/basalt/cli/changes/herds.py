"""Which objects a change puts into a herd, as `basalt timeline` counts one."""

from collections import Counter, defaultdict
from functools import cached_property, lru_cache

from basalt.cadence import Cadence
from basalt.cadence.rounds import Rounds
from basalt.cadence.zones import DAY, local_time
from basalt.cli.changes.change import Change, Gravity, say
from basalt.cli.changes.fleet import Fleet, Work
from basalt.core.herds import PODS_A_SECOND

_Timing = tuple[Cadence, int, int]
"""A cadence, the delay of its launches, and the moment after which it is served."""


def _timing(work: Work | None) -> _Timing | None:
    """A follower with no frequency launches when its upstreams end, and so with no one else."""
    if work is None or work.stop or work.cadence is None or isinstance(work.cadence, Rounds):
        return None
    return work.cadence, work.offset, work.served_after


def _launches_at(timing: _Timing, second: int) -> bool:
    cadence, offset, after = timing
    return second - offset > after and cadence.holds(second - offset)


class Herds:
    def __init__(self, fleet: Fleet) -> None:
        self._fleet = fleet
        self._joined = lru_cache(maxsize=None)(self._joined_by)
        self._slots = lru_cache(maxsize=None)(self._slots_of)
        self._size = lru_cache(maxsize=None)(self._size_at)

    def joined(self, old: Work | None, new: Work) -> Change | None:
        was, will_be = _timing(old), _timing(new)
        if will_be is None or was == will_be or len(self._fleet.work) <= PODS_A_SECOND:
            return None
        return self._joined(was, will_be)

    def _slots_of(self, cadence: Cadence, after: int) -> list[int]:
        """Those of the 24 hours from its next slot."""
        first = cadence.next_after(after)
        return [] if first is None else cadence.newest(first - 1, first - 1 + DAY, DAY)

    @cached_property
    def _by_time_of_day(self) -> tuple[dict[int, list[tuple[_Timing, int]]], Counter[int]]:
        """The timings that may launch at each second of the UTC day, and how many objects have them."""
        timings: defaultdict[int, list[tuple[_Timing, int]]] = defaultdict(list)
        counts: Counter[int] = Counter()
        for timing, count in Counter(map(_timing, self._fleet.work.values())).items():
            if timing:
                entry = timing, count
                for slot in self._slots(timing[0], timing[2]):
                    timings[second := (slot + timing[1]) % DAY].append(entry)
                    counts[second] += count
        return timings, counts

    def _size_at(self, second: int) -> int:
        return sum(
            count for timing, count in self._by_time_of_day[0][second % DAY] if _launches_at(timing, second)
        )

    def _joined_by(self, old: _Timing | None, new: _Timing) -> Change | None:
        (cadence, offset, after), at_most = new, self._by_time_of_day[1]
        launches = (slot + offset for slot in self._slots(cadence, after))
        crowded = [second for second in launches if at_most[second % DAY] > PODS_A_SECOND]
        for second in sorted(crowded, key=lambda second: -at_most[second % DAY]):
            if not (old and _launches_at(old, second)) and (size := self._size(second)) > PODS_A_SECOND:
                time = f"{local_time(cadence.zone, second):%H:%M:%S}".removesuffix(":00")
                return say(Gravity.SLOTS, f"joins the {time} herd, in which {size:,} launch at once")
        return None
