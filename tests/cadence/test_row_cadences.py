"""A row's slots, and the specs that may have rows."""

import pytest
from pydantic import ValidationError

from basalt.api.instant import instant, stamp
from basalt.api.reconciler import ReconcilerSpec
from basalt.api.schedule import ScheduleSpec
from basalt.cadence import open_days, with_calendar
from basalt.cadence.errors import Invalid
from basalt.cadence.rows import EVERY_MINUTE, RowCadences, may_be_due, minutes_shown

SOURCE = {"http": {"url": "http://app/customers"}}
QUEUE = {"name": "work", "url": "redis://redis"}
FRIDAY = int(instant("2027-01-15T00:00:00Z"))


def slots(zone, cron, /, count=2, **fields):
    cadence = ScheduleSpec.model_validate({"forEach": SOURCE, "queue": QUEUE, **fields}).cadence
    cadences = RowCadences(with_calendar(cadence, open_days.of()) if "calendar" in fields else cadence)
    found = [FRIDAY]
    while len(found) <= count and (slot := cadences.next_after(zone, cron, found[-1])):
        found.append(slot)
    return [stamp(slot)[8:16] for slot in found[1:]]


@pytest.mark.parametrize(
    ("zone", "cron", "fields", "expected"),
    [
        ("Asia/Tokyo", "", {"cron": "CRON_TZ=Europe/Paris 0 8 * * *"}, ["15T23:00", "16T23:00"]),
        ("Asia/Tokyo", "", {"once": "2027-01-20T08:00"}, ["19T23:00"]),
        ("", "0 8 * * *", {"every": "month", "timeZone": "Asia/Tokyo"}, ["15T23:00", "16T23:00"]),
        ("Asia/Tokyo", "", {}, []),
        ("Asia/Tokyo", "0 8 * * *", {"except": ["2027-01-16"]}, ["16T23:00", "17T23:00"]),
        ("Asia/Tokyo", "0 8 * * *", {"notAfter": "2027-01-16T00:00:00Z"}, ["15T23:00"]),
        ("Asia/Tokyo", "0 8 * * *", {"calendar": "office"}, ["17T23:00", "18T23:00"]),
        ("", "0 8 16 * *", {"calendar": "office", "onClosedDay": "Next"}, ["18T08:00", "16T08:00"]),
        ("", "0 8,9 16 * *", {"calendar": "office", "onClosedDay": "Next"}, ["16T08:00", "16T09:00"]),
        ("Asia/Tokyo", "0 * * * *", {"between": {"from": "12:00", "to": "13:00"}}, ["15T03:00", "15T04:00"]),
        ("", "0 8 * * *", {"between": {"from": "22:00", "to": "06:00"}}, []),
    ],
)
def test_the_schedules_limits_apply_to_each_row_in_its_zone(zone, cron, fields, expected):
    assert slots(zone, cron, **fields) == expected


@pytest.mark.parametrize("cron", ["* * * * * *", "TZ=UTC 0 8 * * *", "0 0 31 2 *", "daily"])
def test_a_rows_cron_has_five_fields_and_no_zone(cron):
    with pytest.raises(Invalid):
        slots("", cron)


@pytest.mark.parametrize("zone", ["", "Europe/Lisbon", "America/Havana", "Australia/Lord_Howe"])
def test_the_quick_look_at_a_crons_time_of_day_passes_every_slot_and_little_else(zone):
    spec = {"forEach": SOURCE, "queue": QUEUE, "timeZone": "Asia/Kathmandu"}
    cadences = RowCadences(ScheduleSpec.model_validate(spec).cadence)
    for cron in (
        "30 0-2 * * sun",
        " */30\t1 * 3,4,10 0 ",
        "@celery 15 23-2 * * sunday",
        "@weekly",
        "@every 99h",
    ):
        slot = FRIDAY
        while (slot := cadences.next_after(zone, cron, slot)) < FRIDAY + 365 * 86400:
            assert cadences.may_be_due(zone, cron, slot - 1, slot)
    assert not cadences.may_be_due(zone, "7 8 15 * *", FRIDAY, FRIDAY + 3600)


def test_only_minutes_that_some_clock_shows_can_be_due_unless_a_clock_changes():
    shown = minutes_shown(FRIDAY + 59, FRIDAY + 60)
    assert [word for word in ("1", "2", "31", "46", "*/2", "01", "x") if may_be_due(word, shown)] == [
        *("1", "31", "46", "*/2", "01", "x")
    ]
    change = int(instant("2027-03-28T01:00:00Z"))
    assert minutes_shown(change - 1, change) == EVERY_MINUTE


@pytest.mark.parametrize(
    ("for_each", "fields"),
    [
        ({"batch": 5}, {"jobTemplate": {}}),
        ({"batch": 5, "idField": "id"}, {"queue": QUEUE}),
        ({"batch": 5}, {"http": {"url": "http://app", "format": "raw"}}),
        ({"idField": "id"}, {"jobTemplate": {}}),
        ({"parallelism": 5}, {"queue": QUEUE}),
        ({}, {"queue": {**QUEUE, "awaitResult": True}}),
        ({}, {"queue": QUEUE, "concurrencyPolicy": "Forbid"}),
        ({}, {"jobTemplate": {}, "concurrencyPolicy": "Replace"}),
        ({}, {"jobTemplate": {}, "stageAhead": "1m"}),
        ({}, {"fromCronJob": {}}),
    ],
)
def test_what_means_nothing_beside_for_each_is_refused(for_each, fields):
    with pytest.raises(ValidationError, match="SCHEDULE_CONFLICT"):
        ScheduleSpec.model_validate({"forEach": SOURCE | for_each, **fields})


def test_a_reconcilers_batch_does_not_go_with_an_id_field():
    spec = {"every": "5m", "find": SOURCE, "redispatch": {"queue": QUEUE}, "batch": 5, "idField": "id"}
    with pytest.raises(ValidationError, match="batch does not go with idField"):
        ReconcilerSpec.model_validate(spec)
