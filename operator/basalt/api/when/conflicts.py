"""The When fields that do not go together."""

from typing import TYPE_CHECKING

from basalt.api.conflicts import Condition, Conflict, exactly_one, has, is_in, matches
from basalt.cadence import plain
from basalt.cadence.frequencies import MOVE_BELOW_A_DAY

if TYPE_CHECKING:
    from basalt.api.when.fields import When

CEL_DURATION = "^(?:[0-9]{1,5}(?:[.][0-9]+)?(?:ms|s|m|h)){1,3}$"
"""What CEL's duration() can read. It knows no d, and overflows on a long number."""

IN_CYCLES = matches("every", f"^{plain.CYCLE_PATTERN}$")
ONE_DAY = matches("every", "^0*1d$") & ~has("startingOn")
"""Without `startingOn`, `1d` is `day`."""


def _is_below_a_day(when: "When") -> bool:
    return when.every is not None and isinstance(plain.every(when.every), int)


def _bounds_are_reversed(when: "When") -> bool:
    return bool(when.not_before and when.not_after and when.not_after < when.not_before)


_READABLE = matches("every", CEL_DURATION).cel
# If CEL cannot read an every, such as 0.5d, both conditions are false there, and the models decide.
_BELOW_A_DAY = Condition(
    f"({is_in('every', ['minute', 'hour']).cel} || {_READABLE} && duration(self.every) < duration('24h'))",
    _is_below_a_day,
)
_DAILY_OR_RARER = Condition(
    f"({(is_in('every', ['day', 'week', 'month'], default='day') | IN_CYCLES).cel} || "
    f"{_READABLE} && duration(self.every) == duration('24h'))",
    lambda when: not _is_below_a_day(when),
)
_SOME_CRONS = has("crons") & Condition("size(self.crons) > 0", lambda when: when.crons)
_REVERSED_BOUNDS = (
    has("notBefore") & has("notAfter") & Condition("self.notAfter < self.notBefore", _bounds_are_reversed)
)
_CRON = has("cron", "crons")
_MONTHLY = is_in("every", ["month"])
_FREQUENCIES = ("every", "cron", "crons", "once")
_A_FREQUENCY = has("every", "at", "cron", "once") | _SOME_CRONS
_EXCEPT = Condition("has(self.except)", lambda when: when.except_ is not None)
_NARROWS_SLOTS = has("daysOfWeek", "months", "spread", "notBefore", "notAfter", "calendar") | _EXCEPT


def after_stands_alone(*stand_ins: str) -> Conflict:
    """`stand_ins` are the fields of a kind that give a frequency in another way, such as `fromCronJob`."""
    return Conflict(
        has("after") & ~(_A_FREQUENCY | has(*stand_ins) if stand_ins else _A_FREQUENCY) & _NARROWS_SLOTS,
        "after with no frequency takes only timeZone and suspend; add a frequency, or remove the rest",
    )


def needs_a_frequency(*stand_ins: str) -> Conflict:
    """A kind may restate this with those of its own fields that can stand in for a frequency."""
    return Conflict(
        ~(_A_FREQUENCY | has("after", *stand_ins)),
        "there is no frequency; write one of every, at, cron, crons or once",
    )


def between_needs_many_slots(*stand_ins: str) -> Conflict:
    """A kind may restate this with those of its own fields that bring more slots."""
    too_few = has("between") & _DAILY_OR_RARER
    return Conflict(
        too_few & ~has(*stand_ins) if stand_ins else too_few,
        "between needs an every below a day; write the likes of every: 15m, or remove between",
    )


CONFLICTS = (
    needs_a_frequency(),
    after_stands_alone(),
    Conflict(
        has(*_FREQUENCIES) & ~exactly_one(*_FREQUENCIES),
        "every, cron, crons and once are each a frequency; write only one of them",
    ),
    Conflict(has("at") & _CRON, "at does not go with cron or crons; write the time in the expression"),
    Conflict(
        has("at") & _BELOW_A_DAY,
        "at does not go with an every below a day; write every: day, or use between or cron",
    ),
    Conflict(
        has("daysOfWeek") & _CRON,
        "daysOfWeek does not go with cron or crons; write the weekdays in the expression",
    ),
    Conflict(
        has("daysOfWeek") & _MONTHLY,
        "daysOfWeek does not go with every: month; write every: week, or use dayOfMonth",
    ),
    Conflict(
        has("daysOfWeek") & IN_CYCLES & matches("every", "d$") & ~ONE_DAY,
        "daysOfWeek does not go with an every in days; write it in weeks, as in every: 2w",
    ),
    Conflict(
        has("months") & _CRON, "months does not go with cron or crons; write the months in the expression"
    ),
    Conflict(
        has("dayOfMonth") & ~_MONTHLY, "dayOfMonth needs every: month; write that, or remove dayOfMonth"
    ),
    Conflict(
        has("businessDay") & ~_MONTHLY, "businessDay needs every: month; write that, or remove businessDay"
    ),
    Conflict(
        has("businessDay") & has("dayOfMonth"),
        "dayOfMonth and businessDay each pick the day; write only one of them",
    ),
    between_needs_many_slots(),
    Conflict(
        has("startingOn") & ~IN_CYCLES,
        "startingOn needs an every in weeks or days; write the likes of every: 2w, or use notBefore",
    ),
    Conflict(
        has("once") & has("at", "daysOfWeek", "months"),
        "at, daysOfWeek and months do not go with once; write the day and the time in once",
    ),
    Conflict(
        has("onClosedDay") & ~has("calendar"),
        "onClosedDay needs a calendar; write its name in calendar, or remove onClosedDay",
    ),
    Conflict(is_in("onClosedDay", ["Next", "Previous"]) & _BELOW_A_DAY, MOVE_BELOW_A_DAY),
    Conflict(
        _REVERSED_BOUNDS, "notAfter is before notBefore; write a later notAfter or an earlier notBefore"
    ),
)
