"""Rounds: which slot of each upstream goes with a slot of their follower. It follows from the cadences alone.

A follower with no frequency has one round for each slot of its least frequent upstream, which sets the pace.
The round takes the other upstreams' closest slots, and its time is the latest of them. `Rounds` is the
cadence of those times, so such a follower is served as any other object is.
"""

from dataclasses import dataclass, field
from functools import lru_cache
from hashlib import sha256

from basalt.cadence.definition import cadence_of
from basalt.cadence.slots import HORIZON, Cadence
from basalt.cadence.sources import Interval
from basalt.cadence.zones import DAY, era_at

MAX_DEPTH = 50
"""How many followers in a row may each join upstreams whose cadences differ."""

# Frequencies are compared over the years 2024 to 2051, in which each date falls on each weekday.
_FROM, _SPAN = 1_704_067_200, 10_227 * DAY
_A_DAY_AT_LEAST = DAY - 2 * 3600
"""A clock change shortens a day by no more than this allows."""


@dataclass(frozen=True, eq=False, slots=True)
class Rounds(Cadence):
    """`start` and `end` bound the slots of `pace` that have a round."""

    pace: Cadence = field(repr=False, kw_only=True)
    others: tuple[Cadence, ...] = field(repr=False, kw_only=True)
    depth: int = field(repr=False, kw_only=True)

    def next_after(self, t: int) -> int | None:
        slot = self.pace.next_after(self._passed(t))
        return _time(self, slot) if slot is not None and slot < self.end else None

    def holds(self, t: int) -> bool:
        return self.next_after(t - 1) == t

    def count(self, after: int, until: int, *, limit: int | None = None) -> int:
        return self.pace.count(self._passed(after), min(self._passed(until), self.end - 1), limit=limit)

    def newest(self, after: int, until: int, limit: int) -> list[int]:
        slots = self.pace.newest(self._passed(after), min(self._passed(until), self.end - 1), limit)
        return [_time(self, slot) for slot in slots]

    def _passed(self, t: int) -> int:
        """The moment up to which the slots of `pace` have had their round's time by `t`."""
        slot = latest(self.pace, t) if self.others else None
        return max(slot - 1 if slot is not None and _time(self, slot) > t else t, self.start - 1)


@lru_cache(maxsize=4096)
def latest(cadence: Cadence, t: int) -> int | None:
    """The latest slot at or before `t`."""
    if cadence.holds(t):
        return t
    return next(iter(cadence.newest(-1, t, 1)), None)


def _closest(cadence: Cadence, pace: Cadence, slot: int) -> int:
    """The nearest slot of `cadence`. The earlier wins a tie, or if the later falls in the next round."""
    before, after = latest(cadence, slot), cadence.next_after(slot)
    if after is None or after >= (pace.next_after(slot) or HORIZON):
        return slot if before is None else before
    return after if before is None or after - slot < slot - before else before


@lru_cache(maxsize=4096)
def _time(rounds: Rounds, slot: int) -> int:
    return max((slot, *(_closest(other, rounds.pace, slot) for other in rounds.others)))


def _plain(cadence: Cadence) -> Cadence:
    """The rounds of a lone upstream are its slots, so a chain of any length nests nothing."""
    return cadence.pace if isinstance(cadence, Rounds) and not cadence.others else cadence


@lru_cache(maxsize=1024)
def _period(cadence: Cadence) -> float:
    """The mean time between slots, whatever `notBefore` and `notAfter` say."""
    if isinstance(cadence, Rounds):
        return _period(cadence.pace)
    if cadence.fields.once is not None:
        return HORIZON
    unbounded = cadence_of(cadence.fields._replace(not_before=None, not_after=None))
    return _SPAN / max(unbounded.count(_FROM, _FROM + _SPAN), 1)


def _width(pace: Cadence, upstreams: list[Cadence]) -> int:
    """How far apart the slots of one round would lie. Of equally frequent upstreams, the narrowest wins."""
    slot = pace.next_after(_FROM) or 0
    slots = [_closest(each, pace, slot) for each in upstreams]
    return max(slots) - min(slots)


def _bounds(others: tuple[Cadence, ...]) -> tuple[int, int]:
    """There is no round before an upstream has begun, or once it has ended."""
    start, end = 0, HORIZON
    for other in others:
        first, reach = other.next_after(-1), int(_period(other) / 2)
        if first is None:
            return 0, 0
        start = max(start, first - reach)
        if other.end < HORIZON:
            end = min(end, (latest(other, HORIZON) or 0) + reach + 1)
    return start, end


@lru_cache(maxsize=4096)
def rounds_of(own: Cadence, upstreams: tuple[Cadence, ...]) -> Rounds:
    """The rounds of a follower with no frequency. Its `own` cadence gives only the words and the zone."""
    distinct = sorted({each.key: each for each in map(_plain, upstreams)}.values(), key=lambda each: each.key)
    pace = distinct[0]
    if len(distinct) > 1:
        pace = min(distinct, key=lambda each: (-_period(each), _width(each, distinct)))
    others = tuple(each for each in distinct if each is not pace)
    start, end = _bounds(others)
    return Rounds(
        own.words,
        own.zone,
        sha256("|".join(each.key for each in distinct).encode()).hexdigest()[:16] if others else pace.key,
        own.fields,
        (),
        own.closed,
        start,
        min(end, pace.end),
        pace=pace,
        others=others,
        depth=max(each.depth if isinstance(each, Rounds) else 0 for each in distinct) + bool(others),
    )


def _clock(cadence: Cadence, slot: int) -> str:
    """The zone whose clock changes move this slot."""
    while isinstance(cadence, Rounds):
        pace = cadence.pace
        cadence = next((each for each in cadence.others if each.holds(slot) and not pace.holds(slot)), pace)
    return "UTC" if all(isinstance(each, Interval) for each in cadence.sources) else cadence.zone


@lru_cache(maxsize=256)
def _least_lead(zone: str, other: str, month: int) -> int:
    """The least by which one zone's clock is ahead of another's, in the year before and after a month."""
    days = range(max(month * 30 - 366, 2), min(month * 30 + 396, HORIZON // DAY - 2))
    return min(era_at(zone, day * DAY).offset - era_at(other, day * DAY).offset for day in days)


def reversed_partner(own: Cadence, upstream: Cadence, slot: int) -> int | None:
    """The upstream's next slot, if only a clock change has put that after the follower's."""
    partner = upstream.next_after(slot)
    if partner is None or (zone := _clock(own, slot)) == (other := _clock(upstream, partner)):
        return None
    lead = era_at(zone, slot).offset - era_at(other, partner).offset
    unshifted = slot + lead - _least_lead(zone, other, slot // (30 * DAY))
    # A follower that runs every hour has no partner to keep: its next slot takes the place of this one.
    if partner > unshifted or (own.next_after(slot) or HORIZON) <= unshifted:
        return None
    return partner if upstream.count(partner - _A_DAY_AT_LEAST, partner + _A_DAY_AT_LEAST) == 1 else None


def needed(own: Cadence, upstream: Cadence, slot: int) -> int:
    """A slot of the follower needs the upstream's latest slot at or before this moment."""
    if not isinstance(own, Rounds):
        return reversed_partner(own, upstream, slot) or slot
    paced = latest(own.pace, slot)
    return slot if paced is None else _closest(upstream, own.pace, paced)


@lru_cache(maxsize=256)
def first_reversal(own: Cadence, upstream: Cadence, after: int, until: int) -> tuple[int, int] | None:
    """The follower's first slot in (after, until] that waits for a later slot, and that slot."""
    if not isinstance(_plain(upstream), Rounds) and _clock(own, after) == _clock(upstream, after):
        return None
    since = after
    while (partner := upstream.next_after(after)) and partner <= until:
        slot = latest(own, partner - 1)
        if slot and slot > since and reversed_partner(own, upstream, slot) == partner:
            return slot, partner
        after = partner + _A_DAY_AT_LEAST - 1  # A slot that comes sooner is not the only one of its day.
    return None
