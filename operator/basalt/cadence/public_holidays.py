"""Public holidays by country, region or market, from the `holidays` package.

The package is imported at the first use, so a process that meets no such code never loads it. The first use
of a code takes some tens of milliseconds, which is why the operator reads Calendars in a thread.
"""

import re
import warnings
from collections.abc import Iterable
from difflib import get_close_matches
from functools import lru_cache

from basalt.cadence import bits, day_sets, days
from basalt.cadence.errors import Code, Invalid, quoted

MAX_LENGTH = 32
PATTERN = "[A-Z][A-Z0-9]{1,5}(?:-[A-Za-z0-9]+)?"
ADVICE = "write a country (DE), a region (DE-BY) or a market (NYSE), in capitals"


def _refuse(code: str, advice: str) -> Invalid:
    return Invalid(Code.CALENDAR_INVALID, f"publicHolidays: {quoted(code)} is not known; {advice}")


def named(code: str, years: Iterable[int]) -> dict[int, str]:
    """The holidays of those years by day, with their English names. Raises `Invalid`."""
    if len(code) > MAX_LENGTH or not re.fullmatch(PATTERN, code):
        raise _refuse(code, ADVICE)
    from holidays import country_holidays, financial_holidays
    from holidays.registry import EntityLoader

    place, _, region = code.partition("-")
    if place in EntityLoader.get_country_codes():
        load = country_holidays
    elif place in EntityLoader.get_financial_codes():
        load = financial_holidays  # type: ignore[assignment]
    else:
        raise _refuse(code, ADVICE)
    # The package warns of years for which it lacks a lunar calendar, and of codes that ISO has withdrawn.
    with warnings.catch_warnings(action="ignore"):
        try:
            found = load(place, subdiv=region or None, years=years, language="en_US")
        except NotImplementedError:
            regions = [each for each in load(place).subdivisions if each.isalnum()]
            nearest = get_close_matches(region.upper(), regions, cutoff=0.5) or regions[:3]
            likes = f", or a region such as {', '.join(f'{place}-{each}' for each in nearest)}"
            raise _refuse(code, f"write {place}{likes if nearest else ''}") from None
    return {days.number(day): name for day, name in found.items()}


@lru_cache(maxsize=1024)
def closed(code: str) -> int:
    """The holidays as the bits of a day set. Raises `Invalid`."""
    return bits.pack(day for day in named(code, day_sets.YEARS) if 0 <= day < day_sets.LENGTH)
