"""CEL rules with which the API server refuses bad When fields at `kubectl apply`.

They never refuse what the models accept; what they cannot see is left to the models. No rule may fail to
evaluate, as its message would then not start with its code. The cron rules are plain regular expressions,
which the server compiles once and whose cost it can bound.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from basalt.api.base import Rule
from basalt.api.conflicts import has
from basalt.api.when.conflicts import CEL_DURATION, IN_CYCLES, ONE_DAY
from basalt.cadence import cron, days, duration, frequencies, plain, zones
from basalt.cadence.errors import Code

Rules = tuple[Rule, ...]


def _rule(code: Code, message: str, rule: str, field: str | None = None) -> Rule:
    return Rule(rule, f"{code}: {message}", field)


def _matches(pattern: str, subject: str = "self") -> str:
    return f"{subject}.matches(r'{pattern}')"


def _either(patterns: Iterable[str]) -> str:
    return f"(?:{'|'.join(patterns)})"


def is_one_of(words: Iterable[str], subject: str) -> str:
    """One search in one text, which costs the server far less than a list of thousands."""
    return f"' {' '.join(sorted(words))} '.contains(' ' + {subject} + ' ')"


def _is_zone(name: str) -> str:
    # The server's own zone files may be older than ours, and its look-up admits Local and offsets.
    return is_one_of(zones.names(), name)


def _prefix(expression: str) -> str:
    """`TZ=` and the zone that the expression names, or the empty string."""
    return rf"{expression}.find(r'TZ=\S*')"


_CYCLE = f"^{plain.CYCLE_PATTERN}$"
_LENGTHS = ", ".join(f"duration('{seconds}s')" for seconds in (*plain.SUB_DAILY, zones.DAY))


def _time_of_day(path: str) -> Rule:
    """The rule for `at`, or for an end of `between`."""
    message = f'{path} must be a time of day; write HH:mm, from "00:00" to "23:59"'
    return _rule(
        Code.SCHEDULE_INVALID_TIME, message, _matches(f"^{plain.TIME_PATTERN}$"), path.split(".")[-1]
    )


_WEEKDAY = _either(f"{name[:3]}(?:{name[3:]})?" for name in days.WEEKDAYS)

_ALL_ARE_WEEKDAYS = f"self.all(day, {_matches(f'(?i)^{_WEEKDAY}$', 'day')})"


_LABEL = "[a-z0-9](?:[-a-z0-9]*[a-z0-9])?"
CALENDAR_PATTERN = f"^(?:{_LABEL}/)?{_LABEL}(?:[.]{_LABEL})*$"
BAD_CALENDAR = "calendar must name a Calendar; write NAME or NAMESPACE/NAME, in lower case"


_NO_SUCH_DAY = "-(?:02-30|(?:0[2469]|11)-31)|(?:[02468][1235679]|[13579][01345789])-02-29"


def days_entry(field: str) -> Rules:
    """The rules for an entry of `except`, or of a Calendar's `closed` or `open`."""
    return (
        _rule(
            Code.SCHEDULE_INVALID_TIME,
            f"{field} takes days, or ranges with the earlier day first; "
            "write the likes of 2027-12-25 or 2027-08-01/2027-08-15",
            f"{_matches(f'^{plain.DATE_PATTERN}(?:/{plain.DATE_PATTERN})?$')} && !{_matches(_NO_SUCH_DAY)} "
            "&& (size(self) == 10 || self.substring(0, 10) <= self.substring(11))",
        ),
    )


def _cron_field(value: str, extra: str = "") -> str:
    term = f"(?:(?:[*?]|{value}(?:-{value})?)(?:/0*[1-9][0-9]*)?{extra})"
    return f"{term}(?:,{term})*"


def _descending(values: Sequence[str]) -> list[str]:
    """Every range from one of the values back to an earlier one."""
    return [f"{value}-{_either(values[:index])}" for index, value in enumerate(values) if index]


_CRON_WEEKDAY = _either(["0*[0-7]", *days.SHORT_WEEKDAYS])
_CRON_FIELDS = r"\s+".join(
    [
        rf"(?:{_cron_field('0*[1-5]?[0-9]')}\s+){{1,2}}{_cron_field('0*(?:1?[0-9]|2[0-3])')}",
        _cron_field("0*(?:[1-9]|[12][0-9]|3[01])", "|l"),
        _cron_field(_either(["0*[1-9]", "0*1[0-2]", *days.MONTHS])),
        _cron_field(_CRON_WEEKDAY, f"|0*[0-7]l|{_CRON_WEEKDAY}#0*[1-5]"),
    ]
)
_CRON_FORMS = _either([*cron.MACROS, rf"@every\s+{duration.PATTERN[1:-1]}", _CRON_FIELDS])
_CRON = rf"^\s*(?:(?:CRON_)?TZ=\S*\s+)?(?i:{_CRON_FORMS})\s*$"

_REVERSED_RANGES = [
    "[1-5][0-9]-0*[0-9]",
    *(f"{tens}[0-9]-0*[1-{tens - 1}][0-9]" for tens in range(2, 6)),
    *(
        f"{tens}{_either(f'{unit}-0*{tens}[0-{unit - 1}]' for unit in range(1, 10))}"
        for tens in ("", *"12345")
    ),
    *_descending(days.SHORT_WEEKDAYS),
    *_descending(days.MONTHS),
]
_REVERSED = rf"(?i)(?:^|[\s,])0*{_either(_REVERSED_RANGES)}(?:$|[\s,/])"

_SHORT_MONTH = "(?:0?[2469]|11|feb|apr|jun|sep|nov)"
_NEVER = rf"(?i)\s(?:3[01](?:[,-]31)?\s+(?:0?2|feb)|31\s+{_SHORT_MONTH}(?:,{_SHORT_MONTH})*)\s+[*?]\s*$"
_TOO_QUICK = r"(?i)@every\s+(?:0+[a-z]*|[0-9]{1,3}[mun]s|[0-9]*\.[0-9]{0,8}[1-9]s)\s*$"


def _cron_expression(field: str) -> Rules:
    """The rules for `cron`, or for an entry of `crons`."""
    return (
        _rule(
            Code.CRON_INVALID,
            f"{field} has bad syntax, a value out of range or a step of zero; write five fields "
            "(minute 0-59, hour 0-23, day 1-31, month 1-12, weekday 0-7), six with seconds first, "
            "or the likes of @daily or @every 90m",
            _matches(_CRON),
        ),
        _rule(
            Code.CRON_INVALID,
            f"{field} has a reversed range; write the lower value first, as in 22-23,0-2, or 5-7 for fri-sun",
            f"!self.contains('-') || !{_matches(_REVERSED)}",
        ),
        _rule(
            Code.CRON_INVALID,
            f"{field} names a date that never comes; write a day that the month has, or L for its last",
            f"!self.contains('3') || !{_matches(_NEVER)}",
        ),
        _rule(
            Code.CRON_INVALID,
            f"{field} has a bad interval; write a whole number of seconds, at least 1s",
            f"!self.contains('@') || !{_matches(_TOO_QUICK)}",
        ),
        _rule(
            Code.SCHEDULE_INVALID_TIMEZONE,
            f"{field} has a prefix that is not an IANA time zone; write a name such as Europe/Lisbon or UTC",
            f"!self.contains('TZ=') || {_is_zone(_prefix('self') + '.substring(3)')}",
        ),
    )


_OTHER_ZONE = _rule(
    Code.SCHEDULE_CONFLICT,
    "a CRON_TZ or TZ prefix contradicts timeZone; write the zone once, in timeZone",
    "!has(self.timeZone) || "
    f"((!has(self.cron) || {_prefix('self.cron')} in ['', 'TZ=' + self.timeZone]) && "
    f"(!has(self.crons) || self.crons.all(c, {_prefix('c')} in ['', 'TZ=' + self.timeZone])))",
)

CRONS_ENTRY = _cron_expression("crons")

BETWEEN: Rules = (_time_of_day("between.from"), _time_of_day("between.to"))
WEEKEND = _rule(
    Code.SCHEDULE_INVALID_TIME,
    "weekend must list weekdays; write names such as sat",
    _ALL_ARE_WEEKDAYS,
    "weekend",
)
WHEN: Rules = (
    _OTHER_ZONE,
    _rule(
        Code.SCHEDULE_INVALID_INTERVAL,
        frequencies.CYCLE_WITHOUT_START,
        (has("startingOn") | ~IN_CYCLES | ONE_DAY).cel,
    ),
    _rule(
        Code.SCHEDULE_INVALID_INTERVAL,
        "every must be minute, hour, day, week, month, seconds or minutes that divide 60, hours that divide "
        '24, or whole days or weeks (10d, 2w); for another interval write the likes of cron: "@every 90m"',
        f"self in ['minute', 'hour', 'day', 'week', 'month'] || {_matches(_CYCLE)} || "
        f"({_matches(CEL_DURATION)} ? duration(self) in [{_LENGTHS}] : "
        f"{_matches(duration.PATTERN)} && !{_matches('^(?:0|[0-9]+d)$')})",
        "every",
    ),
    _rule(
        Code.SCHEDULE_INVALID_TIME,
        "startingOn must be a day; write the likes of 2027-01-05",
        f"{_matches(f'^{plain.DATE_PATTERN}$')} && !{_matches(_NO_SUCH_DAY)}",
        "startingOn",
    ),
    _rule(
        Code.SCHEDULE_INVALID_TIME,
        "once must be a local time or an instant; write the likes of 2027-03-09T03:00, or with Z for UTC",
        f"{_matches(f'^{plain.ONCE_PATTERN}$')} && !{_matches(_NO_SUCH_DAY)} && "
        "self >= '1970' && self < '9999'",
        "once",
    ),
    _rule(
        Code.SCHEDULE_INVALID_TIME,
        "businessDay must be an open day of the month; write 1 to 31 without quotes, last, or -2 to -31",
        "type(self) == string ? self == 'last' : (self != 0 && self >= -31 && self <= 31)",
        "businessDay",
    ),
    _rule(Code.CALENDAR_INVALID, BAD_CALENDAR, _matches(CALENDAR_PATTERN), "calendar"),
    _rule(
        Code.SCHEDULE_INVALID_TIME,
        "months must list one or more months; write names such as jan, or 1 to 12 without quotes",
        "size(self) > 0 && self.all(month, type(month) == string ? "
        f"month.lowerAscii() in {sorted({*days.MONTHS, *days.MONTH_NAMES})} : (month >= 1 && month <= 12))",
        "months",
    ),
    _time_of_day("at"),
    _rule(
        Code.SCHEDULE_INVALID_TIME,
        "daysOfWeek must list one or more weekdays; write names such as mon or Monday",
        f"size(self) > 0 && {_ALL_ARE_WEEKDAYS}",
        "daysOfWeek",
    ),
    _rule(
        Code.SCHEDULE_INVALID_TIME,
        "dayOfMonth must be a day of the month; write 1 to 31 without quotes, or last",
        "type(self) == string ? self == 'last' : (self >= 1 && self <= 31)",
        "dayOfMonth",
    ),
    *(replace(each, field="cron") for each in _cron_expression("cron")),
    _rule(
        Code.SCHEDULE_CONFLICT,
        "crons names more than one zone; write the zone once, in timeZone",
        f"self.all(a, !a.contains('TZ=') || self.all(b, {_prefix('b')} in ['', {_prefix('a')}]))",
        "crons",
    ),
    _rule(
        Code.SCHEDULE_INVALID_TIMEZONE,
        "timeZone must be an IANA time zone in its exact letter case, and not Local; "
        "write a name such as Europe/Lisbon or UTC",
        _is_zone("self"),
        "timeZone",
    ),
)
