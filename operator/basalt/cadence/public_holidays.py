"""Public holidays by country, region or market, from the `holidays` package.

The package is imported at the first use, so a process that meets no such code never loads it. The first use
of a code takes some tens of milliseconds, which is why the operator reads Calendars in a thread.
"""

import warnings
from collections.abc import Iterable
from difflib import get_close_matches
from functools import lru_cache
from typing import TYPE_CHECKING

from basalt.cadence import bits, day_sets, days
from basalt.cadence.errors import Code, Invalid, quoted

if TYPE_CHECKING:
    from holidays import HolidayBase

MAX_LENGTH = 32
ADVICE = "write a country (DE), a region (DE-BY) or a market (NYSE), in capitals"


def _places() -> list[str]:
    from holidays.registry import EntityLoader

    return [*EntityLoader.get_country_codes(), *EntityLoader.get_financial_codes()]


def _load(place: str, region: str | None = None, years: Iterable[int] = ()) -> "HolidayBase":
    import holidays

    # The package warns of the years for which it lacks a lunar calendar.
    with warnings.catch_warnings(action="ignore"):
        found: HolidayBase = getattr(holidays, place)(subdiv=region, years=years, language="en_US")
    return found


def _codes_in(place: str) -> list[str]:
    """ISO 3166-2 puts a region only after a country's two letters."""
    regions = _load(place).subdivisions if len(place) == 2 else ()
    return [place, *(f"{place}-{region}" for region in regions if region.isascii() and region.isalnum())]


def codes() -> list[str]:
    """Every code. This loads every country, which is slow."""
    return [code for place in _places() for code in _codes_in(place)]


def named(code: str, years: Iterable[int]) -> dict[int, str]:
    """The holidays of those years by day, with their English names. Raises `Invalid`."""
    if code == "False":
        raise Invalid(Code.CALENDAR_INVALID, 'publicHolidays: YAML reads NO as false; write "NO" in quotes')
    place, _, region = code.partition("-")
    known = _codes_in(place.upper()) if place.upper() in _places() else _places()
    if code not in known:
        nearest = get_close_matches(code[:MAX_LENGTH].upper(), known, n=1)
        hint = f"; the nearest is {nearest[0]}" if nearest else ""
        raise Invalid(Code.CALENDAR_INVALID, f"publicHolidays: {quoted(code)} is unknown; {ADVICE}{hint}")
    return {days.number(day): name for day, name in _load(place, region or None, years).items()}


@lru_cache(maxsize=1024)
def closed(code: str) -> int:
    """The holidays as the bits of a day set. Raises `Invalid`."""
    return bits.pack(day for day in named(code, day_sets.YEARS) if 0 <= day < day_sets.LENGTH)
