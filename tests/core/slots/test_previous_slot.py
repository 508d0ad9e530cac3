"""`previousScheduledAt` in the tick. All on virtual time."""

import pytest

from basalt.api import names
from basalt.api.instant import instant
from rig.simulation.observed.play import Play

QUEUE = {"queue": {"name": "work", "url": "redis://redis"}}
JOB = {"jobTemplate": {"spec": {"template": {"spec": {"containers": [{"name": "main", "image": "work"}]}}}}}
DAY = 86400


def intervals(spec, start, seconds, *steps, **more):
    history = {"seed": 1, "start": start, "objects": {"x": {"spec": spec}}, "steps": steps, **more}
    ticks = [each.tick for each in Play({**history, "seconds": seconds}).run().record.work]
    return [(each.get("previousScheduledAt", "")[5:16], each["scheduledAt"][5:16]) for each in ticks]


@pytest.mark.parametrize(
    "action", [QUEUE, JOB, {"http": {"url": "http://work"}}], ids=lambda a: next(iter(a))
)
def test_the_intervals_of_a_catch_up_leave_no_gap(action):
    spec = {"cron": "0 * * * *", "catchUp": "All", **action}

    found = intervals(spec, "2027-03-01T00:10:00Z", 3 * 3600, (60, "outage", 2 * 3600))

    assert sorted(found) == [(f"03-01T0{hour}:00", f"03-01T0{hour + 1}:00") for hour in range(3)]


def test_a_slot_that_was_missed_is_still_the_previous_one():
    found = intervals({"cron": "0 * * * *", **QUEUE}, "2027-03-01T00:10:00Z", 8000, (60, "outage", 7200))

    assert found == [("03-01T01:00", "03-01T02:00")]


def test_a_manual_run_has_the_last_slot_before_it():
    found = intervals({"at": "02:00", **QUEUE}, "2027-03-01T09:00:00Z", 600, (65, "run_now", "x"))

    assert found == [("03-01T02:00", "03-01T09:01")]


def test_a_backfill_has_the_slots_before_its_own(monkeypatch):
    def backfill(play, subject):
        subject.annotate({names.BACKFILL: "2027-01-01T00:00:00Z/2027-02-02T00:00:00Z/a"})

    monkeypatch.setattr(Play, "_on_fill", backfill, raising=False)

    found = intervals({"cron": "0 2 1 * *", **QUEUE}, "2027-03-05T00:00:00Z", 600, (60, "fill", "x"))

    assert found == [("12-01T02:00", "01-01T02:00"), ("01-01T02:00", "02-01T02:00")]


def test_a_closed_day_lies_within_the_next_interval():
    spec, closed = {"at": "02:00", "calendar": "office", **QUEUE}, ["2027-03-02", "2027-03-03"]

    found = intervals(spec, "2027-03-01T09:00:00Z", 3 * DAY, calendar=closed)

    assert found == [("03-01T02:00", "03-04T02:00")]


@pytest.mark.parametrize(
    ("start", "expected"),
    [
        ("2027-03-27T12:00:00Z", [("03-27T01:30", "03-28T01:00"), ("03-28T01:00", "03-29T00:30")]),
        ("2027-10-30T12:00:00Z", [("10-30T00:30", "10-31T00:30"), ("10-31T00:30", "11-01T01:30")]),
    ],
)
def test_the_intervals_meet_across_a_clock_change(start, expected):
    assert intervals({"at": "02:30", "timeZone": "Europe/Berlin", **QUEUE}, start, 2 * DAY) == expected


def test_the_only_slot_has_no_previous_one():
    spec = {"once": "2027-03-01T00:05:00Z", **QUEUE}

    assert intervals(spec, "2027-03-01T00:00:00Z", 600) == [("", "03-01T00:05")]


def test_a_leap_day_finds_the_one_before_it():
    (found,) = (
        Play(
            {
                "seed": 1,
                "start": "2028-02-28T23:00:00Z",
                "objects": {"x": {"spec": {"cron": "0 0 29 2 *", **QUEUE}}},
                "steps": [],
                "seconds": 7200,
            }
        )
        .run()
        .record.work
    )

    assert instant(found.tick["previousScheduledAt"]) == instant("2024-02-29T00:00:00Z")
