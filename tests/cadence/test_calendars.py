"""Business days, cycles, single slots and calendars: named cases, then random ones against brute force."""

import random
import time
from datetime import UTC, date, datetime, timedelta
from importlib.resources import files
from zoneinfo import ZoneInfo

import holidays
import pytest

from basalt.cadence import Fields, cadence_of, day_sets, open_days, plain, public_holidays, with_calendar
from basalt.cadence.open_days import OnClosedDay
from basalt.cadence.versions import in_common, only_in
from rig.whens import WEEKDAYS, ZONES

NEXT, PREVIOUS = OnClosedDay.NEXT, OnClosedDay.PREVIOUS


def instant(text):
    return int(datetime.fromisoformat(text + "Z").timestamp())


def calendar(code=None, weekend=("sat", "sun"), closed=(), opened=()):
    closed, opened = (day_sets.of_ranges(map(plain.closed_days, each)) for each in (closed, opened))
    return open_days.of(
        map(plain.weekday, weekend), closed | (public_holidays.place(code).holidays if code else 0), opened
    )


def cadence(days=None, **fields):
    if days is None:
        return cadence_of(Fields(**fields))
    return with_calendar(cadence_of(Fields(calendar="office", **fields)), days)


def slots(subject, after, count):
    found, t = [], instant(f"{after}T00:00")
    while len(found) < count and (t := subject.next_after(t)) is not None:
        found.append(f"{datetime.fromtimestamp(t, UTC):%Y-%m-%dT%H:%M}".removesuffix("T00:00"))
    return found


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"every": "2w", "starting_on": "2027-01-05"}, ["01-05", "01-19", "02-02"]),
        (
            {"every": "2w", "starting_on": "2027-01-06", "days_of_week": ("mon", "fri")},
            ["01-08", "01-11", "01-22"],
        ),
        ({"every": "10d", "starting_on": "1969-12-31", "at": "7:30"}, ["01-01T07:30", "01-11T07:30"]),
        ({"every": "month", "business_day": "last"}, ["01-29", "02-26", "03-31"]),
        ({"every": "month", "business_day": -2, "months": (2, "Oct")}, ["02-25", "10-28"]),
        ({"every": "month", "business_day": 23}, ["01-29", "02-26", "03-31"]),
        ({"every": "month", "day_of_month": 30, "months": ("feb", "april")}, ["02-28", "04-30"]),
        ({"every": "6h", "months": (3,)}, ["03-01", "03-01T06:00"]),
    ],
)
def test_the_first_slots_of_2027(fields, expected):
    assert slots(cadence(**fields), "2027-01-01", len(expected)) == [f"2027-{each}" for each in expected]


@pytest.mark.parametrize(
    ("once", "slot"),
    [
        ("2027-03-09T03:00", "2027-03-09T02:00"),
        ("2027-03-09T03:00:00-08:00", "2027-03-09T11:00"),
        ("2027-03-28T02:30", "2027-03-28T01:00"),
        ("2027-10-31T02:30", "2027-10-31T00:30"),
        ("2027-10-31T02:30+01:00", "2027-10-31T01:30"),
    ],
)
def test_once_is_one_slot_also_in_a_clock_change(once, slot):
    subject = cadence(once=once, time_zone="Europe/Berlin")
    assert slots(subject, "2020-01-01", 2) == [slot]
    assert (subject.count(0, 2**33), subject.newest(0, 2**33, 9)) == (1, [instant(slot)])


@pytest.mark.parametrize(
    ("days", "fields"),
    [
        (calendar(weekend=WEEKDAYS), {"every": "1s"}),
        (calendar(weekend=WEEKDAYS), {"cron": "@every 7s"}),
        (calendar(weekend=WEEKDAYS), {"at": "9:00", "on_closed_day": PREVIOUS}),
        (calendar(closed=["2020-01-01/9999-12-31"]), {"every": "month", "business_day": 1}),
        (calendar(closed=["2020-01-01/9999-12-31"]), {"every": "week", "on_closed_day": NEXT}),
        (calendar(), {"every": "week"}),
        (calendar(weekend=["thu"]), {"cron": "@every 7d"}),
        (calendar("DE"), {"cron": "0 9 25 12 *"}),
    ],
)
def test_a_cadence_with_no_open_day_left_is_found_out_quickly(days, fields):
    began = time.process_time()
    assert slots(cadence(days, **fields, time_zone="Europe/Berlin"), "2027-01-01", 1) == []
    assert time.process_time() - began < 0.2


def test_a_holiday_that_is_observed_before_new_year_closes_that_day():
    # 1 January 2028 is a Saturday.
    subject = cadence(calendar("US"), every="month", business_day="last")
    assert slots(subject, "2027-12-01", 1) == ["2027-12-30"]


def test_a_moved_slot_may_leave_its_month():
    first = cadence(calendar("DE"), every="month", months=("jan", "may"), on_closed_day=PREVIOUS)
    last = cadence(calendar("DE"), every="month", day_of_month="last", on_closed_day=NEXT)
    assert slots(first, "2026-12-01", 2) == ["2026-12-31", "2027-04-30"]
    assert slots(last, "2027-01-01", 3) == ["2027-02-01", "2027-03-01", "2027-03-31"]


@pytest.mark.parametrize(("saturday", "slot"), [("03-27", "03-28T01:00"), ("10-30", "10-31T00:30")])
def test_a_slot_that_is_moved_into_a_clock_change_fires_once(saturday, slot):
    fields = {"time_zone": "Europe/Berlin", "on_closed_day": NEXT}
    days, after = calendar(weekend=["sat"]), instant(f"2027-{saturday}T00:00")
    for frequency in ({"at": "02:30"}, {"once": f"2027-{saturday}T02:30"}):
        subject = cadence(days, **frequency, **fields)
        assert subject.newest(after, after + 40 * 3600, 9) == [instant(f"2027-{slot}")]


@pytest.mark.parametrize("code", ["DE-BY", "US-CA", "GB-ENG", "NYSE", "IN", "JP"])
def test_a_code_closes_the_days_that_the_package_lists(code):
    place, _, region = code.partition("-")
    listed = getattr(holidays, place)(subdiv=region or None)
    subject, year = cadence(calendar(code, weekend=()), every="day"), days_from(date(2027, 1, 2), 365)
    expected = [str(day) for day in year if day not in listed]
    assert slots(subject, "2027-01-01", len(expected)) == expected


def test_an_edit_of_a_calendar_changes_the_key_only_if_it_changes_the_slots():
    def key(**days):
        return cadence(calendar(**days), every="week", days_of_week=("mon",)).key

    assert key() == key(closed=["2027-01-05"]) != key(closed=["2027-01-04"])


def days_from(first, count):
    return [first + timedelta(each) for each in range(count)]


def random_calendar(rng, span):
    """Its open days as Basalt keeps them, and as a set of dates."""
    weekend = rng.choice([("sat", "sun"), ("fri", "sat"), (), rng.sample(WEEKDAYS, 5)])
    closed = [days_from(rng.choice(span), rng.choice([1, 1, 1, 4, 40])) for _ in range(rng.randint(0, 12))]
    opened = rng.sample(span, 5)
    shut = {day for each in closed for day in each}
    dates = {day for day in span if day.strftime("%a").lower() not in weekend and day not in shut}
    ranges = [f"{each[0]}/{each[-1]}" for each in closed]
    return calendar(None, weekend, ranges, map(str, opened)), dates | {*opened}


def random_frequency(rng, span):
    """Fields, and a function from the open dates to the dates that slots are written for."""
    start, count = rng.choice(span[:500]), rng.randint(1, 20)
    weekdays = tuple(rng.sample(WEEKDAYS, rng.randint(1, 3)))
    nth = rng.choice([1, 2, 21, 31, -1, -2, -25])

    def on_weekdays(day):
        return day.strftime("%a").lower() in weekdays

    def is_business_day(day, opens):
        month = [each for each in days_from(day.replace(day=1), 31) if each.month == day.month]
        ranked = [each for each in (month if nth > 0 else month[::-1]) if each in opens]
        return day in opens and day == ranked[min(abs(nth), len(ranked)) - 1]

    return rng.choice(
        [
            ({"every": "day"}, lambda day, _: True),
            ({"every": "week", "days_of_week": weekdays}, lambda day, _: on_weekdays(day)),
            ({"every": "month", "day_of_month": count}, lambda day, _: day.day == count),
            (
                {"every": "month", "day_of_month": 30},
                lambda day, _: day.day == 30 or (day.month == 2 and (day + timedelta(1)).month == 3),
            ),
            ({"every": "month", "business_day": nth}, is_business_day),
            (
                {"every": f"{count}d", "starting_on": str(start)},
                lambda day, _: day >= start and (day - start).days % count == 0,
            ),
            (
                {"every": f"{count}w", "starting_on": str(start), "days_of_week": weekdays},
                lambda day, _: day >= start and (day - start).days // 7 % count == 0 and on_weekdays(day),
            ),
        ]
    )


def first_instant_that_shows(wall, rules):
    t = int(wall.replace(tzinfo=rules).timestamp())
    while datetime.fromtimestamp(t - 60, rules).replace(tzinfo=None) >= wall:  # The clock skips `wall`.
        t -= 60
    return t


def brute_force(fields, is_written, opens, span, rules):
    step = timedelta({NEXT: 1, PREVIOUS: -1}.get(fields["on_closed_day"], 0))
    found = set()
    for day in span:
        if day.month in fields["months"] and str(day) not in fields["except_"] and is_written(day, opens):
            while step and day not in opens and span[0] <= day <= span[-1]:
                day += step
            if day in opens and str(day) not in fields["except_"]:
                found.add(first_instant_that_shows(datetime.fromisoformat(f"{day}T{fields['at']}"), rules))
    return found


def assert_has_slots(subject, found, rng, fields):
    after, until = instant("2027-01-01T00:00"), instant("2028-04-01T00:00")
    walked, t = [], after
    while (t := subject.next_after(t)) is not None and t <= until:
        walked.append(t)
    assert walked == sorted(slot for slot in found if after < slot <= until), fields
    low, high = sorted(rng.randint(after, until) for _ in range(2))
    expected = [slot for slot in walked if low < slot <= high]
    assert subject.count(low, high) == len(expected), fields
    assert subject.newest(low, high, 7) == expected[-7:], fields


@pytest.mark.parametrize("zone", ZONES)
def test_slots_are_those_that_brute_force_finds(zone):
    rng, span = random.Random(zone), days_from(date(2026, 7, 1), 850)
    with files("tzdata").joinpath(f"zoneinfo/{zone}").open("rb") as file:
        rules = ZoneInfo.from_file(file)
    for _ in range(15):
        frequency, is_written = random_frequency(rng, span)
        fields = frequency | {
            "at": rng.choice(["00:00", "02:15", "02:30", "09:00", "23:30"]),
            "months": tuple(rng.sample(range(1, 13), rng.choice([12, 12, 4]))),
            "except_": tuple(map(str, rng.sample(span, rng.choice([0, 40])))),
            "on_closed_day": rng.choice([None, *OnClosedDay]),
            "time_zone": zone,
        }
        versions = [random_calendar(rng, span) for _ in range(2)]
        old, new = (cadence(days, **fields) for days, _ in versions)
        before, after = (brute_force(fields, is_written, opens, span, rules) for _, opens in versions)
        assert_has_slots(new, after, rng, fields)
        assert_has_slots(in_common(old, new), before & after, rng, fields)
        assert_has_slots(only_in(old, new), before - after, rng, fields)


@pytest.mark.parametrize("zone", ZONES[:4])
@pytest.mark.parametrize("crons", [("0 */8 * * *",), ("@every 100003s", "@every 7h", "30 9 * * 1-6")])
def test_a_calendar_skips_what_except_would(zone, crons):
    rng, span = random.Random(zone), days_from(date(2026, 12, 1), 520)
    days, opens = random_calendar(rng, span)
    listed = cadence(crons=crons, time_zone=zone, except_=tuple(str(day) for day in span if day not in opens))
    found = listed.newest(instant("2026-12-20T00:00"), instant("2028-04-10T00:00"), 9999)
    assert_has_slots(cadence(days, crons=crons, time_zone=zone), found, rng, crons)


def test_frequent_intervals_are_counted_on_open_days_only():
    subject = cadence(calendar(), cron="@every 10s")
    assert subject.count(instant("2027-01-03T12:00"), instant("2027-01-31T12:00")) == 20 * 8640
