"""next_after, count and newest: named clock changes, then random definitions against brute force."""

import random
import time
from calendar import isleap
from datetime import date, datetime, timedelta
from functools import cache
from importlib.resources import files
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest

from basalt.cadence import Fields, cadence_of

DAY = 86400


def instant(text):
    return int(datetime.fromisoformat(text).timestamp())


def cadence(**fields):
    return cadence_of(Fields(**fields))


@pytest.mark.parametrize(
    ("cron", "zone", "after", "expected"),
    [
        ("0 2 * * *", "Europe/Berlin", "2023-10-28T12:00Z", ["2023-10-29T00:00Z", "2023-10-30T01:00Z"]),
        ("0 2 * * *", "Europe/Berlin", "2023-10-29T00:30Z", ["2023-10-30T01:00Z"]),
        ("@hourly", "Europe/Berlin", "2023-10-28T23:30Z", ["2023-10-29T00:00Z", "2023-10-29T01:00Z"]),
        ("30 2 * * *", "America/New_York", "2021-03-13T12:00Z", ["2021-03-14T07:00Z", "2021-03-15T06:30Z"]),
        (
            "0 20 * * *",
            "Europe/Paris",
            "2022-10-29T22:00Z",
            ["2022-10-30T19:00Z", "2022-10-31T19:00Z", "2022-11-01T19:00Z"],
        ),
        ("*/30 2 29 10 *", "Europe/Berlin", "2023-10-29T00:45Z", ["2023-10-29T01:00Z", "2023-10-29T01:30Z"]),
        ("0 9 * * *", "Pacific/Apia", "2011-12-29T20:00Z", ["2011-12-30T10:00Z", "2011-12-30T19:00Z"]),
    ],
)
def test_a_clock_change_neither_loses_nor_doubles_a_slot(cron, zone, after, expected):
    subject, t = cadence(cron=cron, time_zone=zone), instant(after)
    assert [t := subject.next_after(t) for _ in expected] == [instant(each) for each in expected]


def test_an_outage_of_eight_hours_holds_480_minutes():
    subject = cadence(cron="* * * * *")
    down, up = instant("2027-01-01T22:00:30Z"), instant("2027-01-02T06:00:30Z")
    assert subject.count(down, up) == 480
    assert subject.newest(down, up, 1) == [up - 30]
    assert subject.next_after(up) == up + 30


def test_a_year_of_seconds_is_counted_without_visiting_them():
    subject = cadence(
        crons=("* * * * * *", "@every 7s", "30 2 * * *"),
        time_zone="Europe/Berlin",
        except_=("2027-10-31", "2027-08-01/2027-08-15"),
    )
    start, end = instant("2027-01-01T00:00Z"), instant("2028-01-01T00:00Z")
    assert subject.count(start, end) == (365 - 16) * DAY - 3600
    assert subject.newest(start, end, 1000) == list(range(end - 999, end + 1))


@pytest.mark.parametrize("cron", ["* * * * * *", "@every 1s"])
def test_thousands_of_closed_years_are_leapt_over(cron):
    closed = cadence(cron=cron, time_zone="Europe/Berlin", except_=("2000-01-01/8999-12-31",))
    assert closed.next_after(instant("2027-01-01T00:00Z")) == instant("9000-01-01T00:00+01:00")
    assert cadence(cron=cron, not_before=10**11).next_after(0) == 10**11
    assert cadence(cron=cron, except_=("0001-01-01/9999-12-31",)).next_after(0) is None


def test_both_bounds_are_included():
    subject = cadence(every="minute", not_before=600, not_after=1200)
    assert subject.newest(0, DAY, 99) == list(range(600, 1201, 60))
    assert subject.count(0, DAY) == 11
    assert subject.next_after(1200) is None


@pytest.mark.parametrize("zone", ["UTC", "Pacific/Kiritimati", "Etc/GMT+12"])
def test_slots_run_from_1970_to_9998(zone):
    subject, last = cadence(every="1s", time_zone=zone), instant("9998-12-30T23:59:59Z")
    assert subject.next_after(-(10**18)) == 0
    assert subject.newest(last - 10, 10**18, 2) == [last - 1, last]
    assert subject.next_after(last) is None
    assert subject.next_after(10**18) is None
    assert cadence(cron="@yearly", time_zone=zone).next_after(instant("9998-06-01T00:00Z")) is None


def test_an_empty_or_backward_range_has_no_slots():
    subject = cadence(every="1s")
    assert (subject.count(9, 9), subject.count(9, 1)) == (0, 0)
    assert subject.newest(9, 1, 5) == subject.newest(1, 3, 0) == []


CHANGES = [
    ("UTC", "2024-02-29T00:00Z"),
    ("Europe/Berlin", "2024-03-31T01:00Z"),
    ("Europe/Berlin", "2024-10-27T01:00Z"),
    ("Australia/Lord_Howe", "2024-04-06T15:00Z"),
    ("Australia/Lord_Howe", "2024-10-05T15:30Z"),
    ("America/Santiago", "2024-04-07T03:00Z"),
    ("America/Santiago", "2024-09-08T04:00Z"),
    ("America/Nuuk", "2024-03-31T01:00Z"),
    ("America/Nuuk", "2024-10-27T01:00Z"),
    ("America/Havana", "2024-11-03T05:00Z"),
    ("Antarctica/Troll", "2024-10-27T01:00Z"),
    ("Pacific/Apia", "2011-12-30T10:00Z"),
    ("America/St_Johns", "2010-11-07T02:31Z"),
    ("Europe/Berlin", "2500-10-31T01:00Z"),
]


@cache
def wall_clock(zone, centre):
    """What the clock shows at each minute of the five days around `centre`."""
    with files("tzdata").joinpath(f"zoneinfo/{zone}").open("rb") as file:
        rules = ZoneInfo.from_file(file)
    minutes = range(centre - 5 * DAY // 2, centre + 5 * DAY // 2, 60)
    return [(t, datetime.fromtimestamp(t, rules).replace(tzinfo=None)) for t in minutes]


def brute_force(clock, matches, fixed, seconds):
    """The clock-change rule, applied to one minute after another."""
    found = set()
    for (_, before), (t, wall) in pairwise(clock):
        if matches(wall) and not (fixed and wall.fold):
            found.update(t + second for second in seconds)
        skipped = range(1, (wall - before) // timedelta(minutes=1))
        if fixed and any(matches(before + timedelta(minutes=each)) for each in skipped):
            found.add(t)
    return found


def random_cron(rng, clock, closed):
    if rng.random() < 0.2:
        period = rng.choice([97, 5400, 7000, DAY, 100_000])
        beats = ((t + -t % period, t, wall) for t, wall in clock)
        return f"@every {period}s", {at for at, t, wall in beats if at < t + 60 and wall.date() not in closed}
    second, seconds = rng.choice([("0", [0]), ("0", [0]), ("59", [59]), ("*/30", [0, 30])])
    minute, minutes = rng.choice([("*/15", {0, 15, 30, 45}), ("0", {0}), ("30", {30}), ("1,59", {1, 59})])
    hour, hours = rng.choice(
        [("*", range(24)), ("*/2", range(0, 24, 2)), ("0-3", range(4)), ("0", [0]), ("2", [2]), ("23", [23])]
    )
    weekday, weekdays = rng.choice([("*", range(7)), ("*", range(7)), ("sun", [6]), ("5,6", [4, 5])])

    def matches(wall):
        return (
            wall.minute in minutes
            and wall.hour in hours
            and wall.weekday() in weekdays
            and wall.date() not in closed
        )

    fixed = "*" not in minute + hour
    return f"{second} {minute} {hour} * * {weekday}", brute_force(clock, matches, fixed, seconds)


def random_window(rng, clock, closed):
    every = rng.choice([30, 300, 3600, 7200])
    opens, closes = rng.choice([(0, 150), (1320, 120), (120, 120), (1380, 0), (125, 124)])

    def kept(wall, second):
        of_day = wall.hour * 3600 + wall.minute * 60 + second
        return (
            of_day % every == 0
            and (of_day - opens * 60) % DAY <= (closes - opens) * 60 % DAY
            and wall.weekday() != 5
            and wall.date() not in closed
        )

    fields = {
        "every": f"{every}s",
        "between": tuple(f"{minute // 60}:{minute % 60:02}" for minute in (opens, closes)),
        "days_of_week": ("sun", "mon", "tue", "wed", "thu", "fri"),
    }
    return fields, {t + second for t, wall in clock for second in (0, 30) if kept(wall, second)}


@pytest.mark.parametrize(("zone", "change"), CHANGES)
def test_slots_around_a_clock_change_are_those_that_brute_force_finds(zone, change):
    rng, centre = random.Random(zone + change), instant(change)
    clock = wall_clock(zone, centre)
    for _ in range(20):
        near = date.fromisoformat(change[:10])
        closed = {near + timedelta(rng.randint(-1, 1)) for _ in range(rng.choice([0, 0, 1, 2]))}
        if rng.random() < 0.2:
            fields, found = random_window(rng, clock, closed)
        else:
            crons, sets = zip(
                *(random_cron(rng, clock, closed) for _ in range(rng.randint(1, 3))), strict=True
            )
            fields, found = {"crons": crons}, set().union(*sets)
        subject = cadence(**fields, time_zone=zone, except_=tuple(map(str, closed)))
        slots = sorted(found)

        walked, t = [], centre - 2 * DAY
        while (t := subject.next_after(t)) <= centre + 2 * DAY:
            walked.append(t)
        assert walked == [slot for slot in slots if centre - 2 * DAY < slot <= centre + 2 * DAY], fields

        for _ in range(10):
            reach = rng.choice([1, 3600, 7200, 2 * DAY])
            after, until = sorted(centre + rng.randint(-span, span) for span in (reach, 2 * DAY))
            expected, limit = [slot for slot in slots if after < slot <= until], rng.choice([1, 7, 1000])
            assert subject.count(after, until) == len(expected), (fields, after, until)
            assert subject.newest(after, until, limit) == expected[-limit:], (fields, after, until)
            if expected:
                assert subject.next_after(after) == expected[0], (fields, after)


@pytest.mark.parametrize(("zone", "change"), CHANGES)
def test_months_are_counted_and_listed_as_next_after_walks_them(zone, change):
    rng, centre = random.Random(change + zone), instant(change)
    crons = ["0 0 * * *", "30 2 * * sun", "0 */12 1,L * 5#2", "0 0 1 1,7 *", "*/30 0 * 3,4,10 0L"]
    crons += ["@every 1d", "@every 12h", "@every 100003s", "@every 40d"]
    for _ in range(4):
        near = [date.fromisoformat(change[:10]) + timedelta(rng.randint(-200, 200)) for _ in range(3)]
        closed = tuple(f"{day}/{day + timedelta(rng.choice([0, 3, 90]))}" for day in near)
        chosen = rng.sample(crons, rng.randint(1, 4)) + ["@every 14m"] * (rng.random() < 0.1)
        subject = cadence(crons=tuple(chosen), time_zone=zone, except_=closed)
        after, until = centre - rng.randrange(200 * DAY), centre + rng.randrange(200 * DAY)
        walked, t = [], after
        while (t := subject.next_after(t)) <= until:
            walked.append(t)
        assert subject.count(after, until) == len(walked), (chosen, closed)
        assert subject.count(after, until, limit=len(walked)) == len(walked)
        assert subject.count(after, until, limit=len(walked) - 1) > len(walked) - 1
        assert subject.newest(after, until, 1000) == walked[-1000:], (chosen, closed)


@pytest.mark.parametrize(
    "crons",
    [
        [f"@every {seconds}s" for seconds in range(2, 18)],
        [f"@every {33 * DAY + seconds}s" for seconds in range(16)],
        [f"0 3 {n + 1} * {n % 7}#{n % 5 + 1}" for n in range(16)],
    ],
    ids=["frequent intervals", "rare intervals", "daily patterns"],
)
def test_counting_to_a_limit_is_quick_however_long_the_range(crons):
    subject, began = cadence(crons=tuple(crons), time_zone="Europe/Berlin"), time.process_time()
    assert subject.count(0, instant("2100-01-01T00:00Z"), limit=10_000) > 10_000
    assert time.process_time() - began < 1


def test_a_search_across_millennia_is_not_repeated_as_time_passes():
    # March's fifth Sunday always has a gap at 02:00, and February's is closed.
    leap_days = (date(year, 2, 29) for year in range(2028, 9999) if isleap(year))
    closed = tuple(str(day) for day in leap_days if day.weekday() == 6)
    subject = cadence(cron="* 2 * 2,3 0#5", time_zone="Europe/Berlin", except_=closed)
    now = instant("2027-01-01T00:00Z")
    assert subject.next_after(now) is None
    began = time.process_time()
    assert {subject.next_after(now + second) for second in range(100)} == {None}
    assert time.process_time() - began < 0.5
