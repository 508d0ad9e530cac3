"""Public holidays and working weeks by country, region or market, from the `holidays` package.

The package is imported at the first use, so a process that meets no such code never loads it. The first use
of a code takes about a tenth of a second, which is why the operator reads Calendars in a thread.
"""

import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import date
from difflib import get_close_matches
from functools import lru_cache, partial
from typing import TYPE_CHECKING, NamedTuple

from basalt.cadence import bits, day_sets, days
from basalt.cadence.errors import Code, Invalid, quoted

if TYPE_CHECKING:
    from holidays import HolidayBase

MAX_LENGTH = 32
ADVICE = "write a country (DE), a region (DE-BY) or a market (NYSE), in capitals"
ALWAYS = frozenset({"public", "de_facto"})
"""The categories that every Calendar closes. The law treats a `de_facto` day as it does a public holiday."""
_WORKED = frozenset({"half_day", "restricted_settlement", "school", "unofficial", "workday"})
"""The categories on whose days offices are open."""
_FIRST_FORECAST = 2026
_YEARS_COMPARED = 5
_Categories = frozenset[str]


def _places() -> list[str]:
    from holidays.registry import EntityLoader

    return [*EntityLoader.get_country_codes(), *EntityLoader.get_financial_codes()]


def _load(code: str, years: Iterable[int] = (), added: _Categories = frozenset()) -> "HolidayBase":
    """A category that the place does not have adds nothing."""
    import holidays

    place, _, region = code.partition("-")
    make = partial(getattr(holidays, place), subdiv=region or None, language="en_US")
    # The package warns of the years for which it lacks a lunar calendar.
    with warnings.catch_warnings(action="ignore"):
        found: HolidayBase = make(years=years, categories=(ALWAYS | added) & {*make().supported_categories})
    found.expand = False
    return found


def _codes_in(place: str) -> list[str]:
    """ISO 3166-2 puts a region only after a country's two letters."""
    regions = _load(place).subdivisions if len(place) == 2 else ()
    return [place, *(f"{place}-{region}" for region in regions if region.isascii() and region.isalnum())]


def codes() -> list[str]:
    """Every code. This loads every country, which is slow."""
    return [code for place in _places() for code in _codes_in(place)]


@lru_cache(maxsize=1)
def categories() -> list[str]:
    """The name of every category, in any place."""
    from holidays import constants

    values = (value for name, value in vars(constants).items() if name.isupper() and isinstance(value, str))
    return sorted(value for value in values if value.isidentifier())


def check_category(name: str) -> None:
    if name not in categories():
        raise Invalid(
            Code.CALENDAR_INVALID,
            f"categories: {quoted(name)} is unknown; write one of {', '.join(categories())}",
        )


def categories_of(code: str) -> _Categories:
    return frozenset(_load(code).supported_categories)


def check(code: str) -> None:
    if code == "False":
        raise Invalid(Code.CALENDAR_INVALID, 'publicHolidays: YAML reads NO as false; write "NO" in quotes')
    place = code.partition("-")[0].upper()
    known = _codes_in(place) if place in _places() else _places()
    if code not in known:
        nearest = get_close_matches(code[:MAX_LENGTH].upper(), known, n=1)
        hint = f"; the nearest is {nearest[0]}" if nearest else ""
        raise Invalid(Code.CALENDAR_INVALID, f"publicHolidays: {quoted(code)} is unknown; {ADVICE}{hint}")


def named(code: str, years: Iterable[int], added: _Categories = frozenset()) -> dict[int, str]:
    """The holidays of those years by day, with their English names."""
    return {days.number(day): name for day, name in _load(code, years, added).items()}


class Place(NamedTuple):
    """What the package knows of a code. The first three are the bits of day sets."""

    holidays: int
    weekend: int
    worked: int
    """Weekend days that a government has declared working days."""
    unknown_from: int | None
    """The first year for which the holidays, or a third of them, are missing."""

    @property
    def days_off(self) -> int:
        return (self.holidays | self.weekend) & ~self.worked


def _bits(dates: Iterable[date]) -> int:
    return bits.pack(day for day in map(days.number, dates) if 0 <= day < day_sets.LENGTH)


def _unknown_from(found: "HolidayBase") -> int | None:
    """The package states only where all of a place's data ends. Lunar holidays may stop before that."""
    counts = Counter(day.year for day in found)
    for year in range(_FIRST_FORECAST, day_sets.YEARS.stop - _YEARS_COMPARED):
        before = min(counts[each] for each in range(year - _YEARS_COMPARED, year))
        after = max(counts[each] for each in range(year, year + _YEARS_COMPARED))
        if year > found.end_year or after < before * 2 / 3:
            return year
    return None


@lru_cache(maxsize=1024)
def place(code: str, added: _Categories = frozenset()) -> Place:
    found = _load(code, day_sets.YEARS, added)
    # Each day is asked about, as several countries have changed their weekend.
    weekend = _bits(filter(found.is_weekend, map(days.calendar_date, range(day_sets.LENGTH))))
    return Place(_bits(found), weekend, _bits(found.weekend_workdays) & weekend, _unknown_from(found))


def left_open(
    codes: tuple[str, ...], added: _Categories, years: range
) -> Iterator[tuple[str, dict[int, str]]]:
    """The categories and the regions that these codes leave out, each with its holidays."""
    for code in codes:
        for category in sorted(categories_of(code) - added - ALWAYS - _WORKED):
            yield f"the category {category}", named(code, years, frozenset({category}))
    for code in codes:
        if "-" not in code and not any(each.startswith(f"{code}-") for each in codes):
            yield from ((region, named(region, years, added)) for region in _codes_in(code)[1:])
