"""A seeded generator of When specs, valid and invalid, whose verdict is known from how they were built."""

import random
from typing import NamedTuple

ZONES = [
    "UTC", "Europe/Berlin", "America/New_York", "Australia/Lord_Howe", "America/Santiago", "America/Nuuk",
    "Pacific/Apia", "Asia/Kolkata", "America/St_Johns", "Etc/GMT-10", "Etc/GMT+1", "America/Port-au-Prince",
]  # fmt: skip
SUB_DAILY = [
    "minute", "hour", "1s", "30s", "60s", "5m", "15m", "60m", "120m", "2h", "12h", "0.5h", "1h60m", "1000ms",
    "0.5d", "3600s", "05m", "1000000us", ".5m",
]  # fmt: skip
DAILY = ["day", "1d", "24h", "1440m", "86400s", "1.0d"]
WEEKDAYS = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"]
MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]

CONFLICT = "SCHEDULE_CONFLICT"
TIME = "SCHEDULE_INVALID_TIME"
INTERVAL = "SCHEDULE_INVALID_INTERVAL"
ZONE = "SCHEDULE_INVALID_TIMEZONE"
CRON = "CRON_INVALID"


class Case(NamedTuple):
    spec: dict
    code: str | None = None
    """None for a valid spec."""
    cel_sees: bool = False
    """Whether the CEL rules refuse it too, with the same code."""


def cron_field(rng, low, high, names=()):
    def value(number):
        if number - low < len(names) and rng.random() < 0.4:
            return rng.choice([str.lower, str.upper, str.title])(names[number - low])
        return f"{number:02}" if rng.random() < 0.1 else str(number)

    def term():
        first, last = sorted(rng.randint(low, high) for _ in range(2))
        step, span = rng.randint(1, high + 1), f"{value(first)}-{value(last)}"
        return rng.choice([value(first), value(last), span, f"{span}/{step}", f"*/{step}", f"{first}/{step}"])

    if rng.random() < 0.35:
        return rng.choice("***?")
    return ",".join(term() for _ in range(rng.choice([1, 1, 1, 2])))


def cron(rng):
    """A valid expression with no zone prefix."""
    if rng.random() < 0.12:
        return rng.choice(
            ["@daily", "@hourly", "@weekly", "@monthly", "@yearly", "@annually", "@midnight", "@DAILY",
             "@every 90m", "@every 1s", "@every 7s", "@every 1h30m", "@every 1.5h", "@every 2d",
             "@every 2000ms", "@every 1.0s", "0 0 29 2 *", "0 0 31 2 mon", "0 0 30,31 2,3 *", "*/90 * * * *"]
        )  # fmt: skip
    fields = [cron_field(rng, 0, 59) for _ in range(rng.choice([1, 1, 2]))]
    fields.append(cron_field(rng, 0, 23))
    fields.append(rng.choice(["*", "*", "L", "15,L", cron_field(rng, 1, 28), cron_field(rng, 1, 28)]))
    fields.append(rng.choice(["*", cron_field(rng, 1, 12, MONTHS)]))
    fields.append(rng.choice(["*", "5L", "1,FRI#2", "7#1", *[cron_field(rng, 0, 7, WEEKDAYS)] * 4]))
    return rng.choice(["", "", " "]) + rng.choice([" ", " ", "  ", "\t"]).join(fields) + rng.choice(["", " "])


def _time(rng):
    return rng.choice(["{:02}:{:02}", "{}:{:02}"]).format(rng.randrange(24), rng.randrange(60))


def _frequency(rng, zone):
    def prefixed():
        return (rng.choice(["", "", f"CRON_TZ={zone} ", f"TZ={zone} "]) + cron(rng)).rstrip()

    def maybe(**fields):
        return fields if rng.random() < 0.5 else {}

    at = maybe(at=_time(rng))
    days = maybe(daysOfWeek=rng.sample([*WEEKDAYS, "Monday", "WEDNESDAY", "Sat"], rng.randint(1, 4)))
    months = maybe(months=rng.sample([*MONTHS, "March", "DEC", 1, 12], rng.randint(1, 12)))
    window = rng.choice([("9:00", "17:00"), ("22:00", "02:30"), ("12:00", "12:00"), ("00:00", "23:59")])
    return rng.choice(
        [
            {"every": rng.choice(SUB_DAILY), **days, **maybe(between={"from": window[0], "to": window[1]})},
            {"every": rng.choice([*DAILY, "week", "week"]), **at, **days},
            {"every": "month", **at, **maybe(dayOfMonth=rng.choice([1, 15, 29, 30, 31, "last"]))},
            {"at": _time(rng), **days, **months},
            {"every": "month", **at, **months, "businessDay": rng.choice([1, 3, 31, "last", -1, -2, -31])},
            {"every": rng.choice(["1w", "2w", "52w"]), "startingOn": "2027-01-05", **at, **days, **months},
            {"every": rng.choice(["1d", "2d", "010d", "9999d"]), "startingOn": "2024-02-29", **at, **months},
            {"at": _time(rng), "calendar": "a", "onClosedDay": rng.choice(["Skip", "Next", "Previous"])},
            {"once": "2027-03-09T03:00" + rng.choice(["", ":05", "Z", ":00Z", ":00.5+05:30", "-08:00"])},
            {"cron": prefixed()},
            {"cron": prefixed()},
            {"crons": [prefixed() for _ in range(rng.choice([1, 2, 3, 16]))]},
        ]
    )


def valid(rng):
    """A spec that must be accepted."""
    zone = rng.choice(ZONES)
    extras = {
        "timeZone": zone,
        "spread": rng.choice(["30s", "10m", "1h30m"]),
        "notBefore": rng.choice(["2020-01-01T00:00:00Z", "2027-06-01T11:00:00+02:00"]),
        "notAfter": rng.choice(["2027-06-01T09:00:00Z", "2040-01-01T00:00:00.5Z"]),
        "except": rng.sample(
            ["2027-12-25", "2028-02-29", "2027-08-01/2027-08-15", "2027-01-31/2027-01-31"], rng.randint(0, 3)
        ),
        "calendar": rng.choice(["office", "shared/de.by-1"]),
        "suspend": rng.random() < 0.5,
    }
    return _frequency(rng, zone) | {name: value for name, value in extras.items() if rng.random() < 0.3}


_WINDOW = {"from": "09:00", "to": "17:00"}
_BAD_CRONS = [
    "", "xyz", "* * * *", "* * * * * * *", "60 * * * *", "* 24 * * *", "* * 0 * *", "* * 32 * *", "* * * 0 *",
    "* * * 13 *", "* * * * 8", "*/0 * * * *", "5-1 * * * *", "30-20 * * * * *", "45-41/2 * * * *",
    "0 22-2 * * *", "0 0 * * fri-mon", "0 0 * DEC-feb *", "0 0 30 2 *", "0 0 31 4,6 ?", "0 0 0 31 Apr *",
    "R * * * *", "H * * * *", "0 0 15W * *", "0 0 * * L", "0 0 * * MONL", "0 0 * * 1#6", "0 0 * * 2-4#2",
    "1,,2 * * * *", "* * * * \u00b9", "@reboot", "@daily 5", "@every", "@every 0s", "@every 500ms",
    "@every 1.5s", "@every -1m", "@every 5", "CRON_TZ=UTC",
]  # fmt: skip

FAULTS = [
    *(
        Case(spec, CONFLICT, cel_sees=True)
        for spec in [
            {},
            {"daysOfWeek": ["mon"]},
            {"crons": []},
            {"every": "day", "cron": "@daily"},
            {"every": "5m", "crons": ["@daily"]},
            {"cron": "@daily", "crons": ["@hourly"]},
            {"every": "5m", "at": "07:30"},
            {"every": "hour", "at": "07:30"},
            {"cron": "@daily", "at": "07:30"},
            {"crons": ["@daily"], "at": "07:30"},
            {"cron": "@daily", "daysOfWeek": ["mon"]},
            {"every": "month", "daysOfWeek": ["mon"]},
            {"every": "week", "dayOfMonth": 3},
            {"at": "07:30", "dayOfMonth": "last"},
            {"every": "day", "between": _WINDOW},
            {"every": "24h", "between": _WINDOW},
            {"at": "10:00", "between": _WINDOW},
            {"cron": "* * * * *", "between": _WINDOW},
            {"every": "2w", "startingOn": "2027-01-05", "between": _WINDOW},
            {"every": "14d", "startingOn": "2027-01-05", "daysOfWeek": ["mon"]},
            {"every": "1d", "startingOn": "2027-01-05", "daysOfWeek": ["mon"]},
            {"every": "week", "startingOn": "2027-01-05"},
            {"cron": "@daily", "months": ["jan"]},
            {"every": "day", "businessDay": 1},
            {"every": "month", "businessDay": 1, "dayOfMonth": 1},
            {"every": "day", "onClosedDay": "Next"},
            {"every": "15m", "calendar": "office", "onClosedDay": "Next"},
            {"once": "2027-03-09T03:00", "every": "day"},
            {"once": "2027-03-09T03:00", "cron": "@daily"},
            {"once": "2027-03-09T03:00", "at": "03:00"},
            {"once": "2027-03-09T03:00", "months": [3]},
            {"every": "day", "notBefore": "2027-01-02T00:00:00Z", "notAfter": "2027-01-01T23:59:59Z"},
            {"cron": "CRON_TZ=Asia/Tokyo @daily", "timeZone": "UTC"},
            {"crons": ["@hourly", "TZ=Asia/Tokyo @daily"], "timeZone": "Europe/Berlin"},
            {"crons": ["TZ=UTC @hourly", "@weekly", "TZ=Asia/Tokyo @daily"]},
        ]
    ),
    *(
        Case({"cron": text, "calendar": "office", "onClosedDay": "Previous"}, CONFLICT)
        for text in ["*/5 * * * *", "0 9,17 * * *", "@every 1h", "@every 2d"]
    ),
    *(
        Case({"every": "day", "calendar": name}, "CALENDAR_INVALID", cel_sees=True)
        for name in ["", "Office", "a/b/c", "/a", "a.b/c"]
    ),
    Case({"every": "0.5d", "at": "07:30"}, CONFLICT),
    Case({"every": "6h", "between": {"from": "07:00", "to": "11:00"}}, CONFLICT),
    *(
        Case({"every": every}, INTERVAL, cel_sees=True)
        for every in [
            "7m",
            "90m",
            "0m",
            "0",
            "45s",
            "5h",
            "48h",
            "2d",
            "7d",
            "2w",
            "0w",
            "1.5w",
            "10000d",
            "500ms",
            "",
            "daily",
            "5",
            "-5m",
        ]
    ),
    Case({"every": "1.5d"}, INTERVAL),
    *(Case({"at": at}, TIME, cel_sees=True) for at in ["24:00", "7:5", "07:60", "7pm", "07:30:00", ""]),
    Case({"every": "5m", "between": {"from": "9", "to": "17:00"}}, TIME, cel_sees=True),
    Case({"every": "5m", "between": {"from": "09:00", "to": "24:00"}}, TIME, cel_sees=True),
    *(
        Case({"every": "week", "daysOfWeek": days}, TIME, cel_sees=True)
        for days in [[], ["mo"], ["mon", "1"]]
    ),
    *(Case({"every": "month", "dayOfMonth": day}, TIME, cel_sees=True) for day in [0, 32, -1, "first", "15"]),
    *(
        Case({"every": "day", "except": ["2027-01-01", entry]}, TIME, cel_sees=True)
        for entry in ["25/12/2027", "2027-13-01", "2027-02-29", "2027-04-31", "2027-08-15/2027-08-01", ""]
    ),
    *(
        Case({"every": "month", "businessDay": day}, TIME, cel_sees=True)
        for day in [0, 32, -32, "first", "1"]
    ),
    *(Case({"at": "9:00", "months": each}, TIME, cel_sees=True) for each in [[], [0], [13], ["1"], ["janv"]]),
    *(
        Case({"every": "2w", "startingOn": day}, TIME, cel_sees=True)
        for day in ["2027-02-29", "2027-1-5", "2027-01-05T00:00:00Z", ""]
    ),
    *(
        Case({"once": text}, TIME, cel_sees=True)
        for text in [
            "2027-03-09",
            "2027-03-09 03:00",
            "2027-04-31T03:00",
            "2027-03-09T24:00",
            "1969-12-31T00:00",
        ]
    ),
    Case({"every": "day", "except": ["2100-02-29"]}, TIME),
    *(
        Case({"every": "day", "timeZone": zone}, ZONE, cel_sees=True)
        for zone in ["Local", "Mars/Olympus", "europe/berlin", "utc", "+01:00", "", "../UTC", "Europe"]
    ),
    Case({"cron": "CRON_TZ=Local @daily"}, ZONE, cel_sees=True),
    Case({"crons": ["TZ=Europe/Berln 0 3 * * *"]}, ZONE, cel_sees=True),
    *(Case({"cron": text}, CRON, cel_sees=True) for text in _BAD_CRONS),
    *(Case({"crons": ["@daily", text]}, CRON, cel_sees=True) for text in _BAD_CRONS[::5]),
    *(Case({"cron": text}, CRON) for text in ["0 0 * * 5-mon", "0 0 30/5 2 *", "@every 1m500ms"]),
    Case({"cron": "* 2 * 3 0#2", "timeZone": "America/New_York"}, CRON),
]
"""Specs with exactly one fault each."""


def cases(seed, count):
    """`count` cases, about half of them valid."""
    rng = random.Random(seed)
    faults = rng.sample(FAULTS, len(FAULTS))
    return [Case(valid(rng)) if index % 2 else faults[index // 2 % len(faults)] for index in range(count)]
