"""Time zones, seen as eras: stretches of real time in which the wall clock keeps one offset.

Wall time is a number too: an instant plus the offset. The rules come from the tzdata package, so every
replica and every laptop agrees whatever its own system files say.
"""

from datetime import datetime
from difflib import get_close_matches
from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple
from zoneinfo import ZoneInfo

from basalt.cadence.errors import Code, Invalid, quoted

DAY = 86400
MAX_NAME = 64

_PAGE = 64 * DAY
# No offset, and no change of offset, is as large as this.
_MARGIN = 2 * DAY


class Era(NamedTuple):
    """The instants from `start` up to, but without, `end`. A long era is cut into several."""

    start: int
    end: int
    offset: int
    unseen: int
    """The wall time that the previous era would have shown at `start`.

    After a gap, the clock skipped the times from `unseen` up to `start + offset`. In a fold, it repeats the
    times from `start + offset` up to `unseen`.
    """

    def leap(self, t: int, wall: int) -> int:
        """The instant at which a search goes on, when the next match after `t` is `wall`, beyond this era."""
        # Near the era's end nothing may be skipped, as a fold can repeat wall times from before `t`.
        return self.end if self.end - t < _MARGIN else max(self.end, wall - _MARGIN)


@cache
def names() -> frozenset[str]:
    """Every IANA name."""
    return frozenset(files("tzdata").joinpath("zones").read_text("ascii").split())


def check(name: str, field: str) -> str:
    """Return `name` if it is an IANA name, letter case included; otherwise refuse it with the nearest one."""
    if name in names():
        return name
    raise Invalid(
        Code.SCHEDULE_INVALID_TIMEZONE,
        f"{field}: {quoted(name)} is not an IANA time zone; write {_nearest(name[:MAX_NAME].lower())}",
    )


def _nearest(name: str) -> str:
    if name == "local":
        return "the zone's own name, such as Europe/Lisbon, as the machine's zone is never used"
    known = {zone.rpartition("/")[2].lower(): zone for zone in sorted(names(), reverse=True)}
    known |= {zone.lower(): zone for zone in names()}
    close = get_close_matches(name, known, n=1, cutoff=0.7)
    return known[close[0]] if close else "a name such as Europe/Lisbon or UTC"


def era_at(zone: str, t: int) -> Era:
    """The era that holds the instant `t`."""
    eras = _eras(zone, t // _PAGE)
    return eras[0] if t < eras[0].end else next(era for era in eras if t < era.end)


def local_time(zone: str, t: int) -> datetime:
    return datetime.fromtimestamp(t, _rules(zone))


@cache
def _rules(zone: str) -> ZoneInfo:
    with files("tzdata").joinpath(f"zoneinfo/{zone}").open("rb") as file:
        return ZoneInfo.from_file(file, key=zone)


def _offset(rules: ZoneInfo, t: int) -> int:
    offset = datetime.fromtimestamp(t, rules).utcoffset()
    assert offset is not None
    return offset.days * DAY + offset.seconds


@lru_cache(maxsize=8192)
def _eras(zone: str, page: int) -> tuple[Era, ...]:
    """The eras of one page of time. zoneinfo lists no clock changes, so sample each day and bisect."""
    rules = _rules(zone)
    start, end = page * _PAGE - _MARGIN, (page + 1) * _PAGE
    offset = _offset(rules, start)
    unseen = start + offset
    eras = []
    for late in range(start + DAY, end + 1, DAY):
        if _offset(rules, late) == offset:
            continue
        early = late - DAY
        while late - early > 1:
            middle = (early + late) // 2
            early, late = (middle, late) if _offset(rules, middle) == offset else (early, middle)
        eras.append(Era(start, late, offset, unseen))
        start, unseen, offset = late, late + offset, _offset(rules, late)
    return (*eras, Era(start, end, offset, unseen))
