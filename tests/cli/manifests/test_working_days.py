"""A Calendar's open days are the working days of its places, and `validate` says what they leave out."""

import json
import time
from datetime import date, timedelta

import holidays
import pytest
import yaml

from basalt.api.calendar import CalendarSpec
from basalt.api.instant import instant
from basalt.cadence import days
from basalt.cli.triage.concerns import concerns_of
from basalt.cli.triage.states import Outlook
from basalt.runtime.calendars.store import Reading
from basalt.runtime.calendars.worker import status_of
from rig.files import basalt, called

PAYROLL = {"every": "month", "businessDay": "last", "at": "18:00", "timeZone": "Asia/Tokyo"}


@pytest.fixture(autouse=True)
def early_in_2027(monkeypatch):
    monkeypatch.setattr(time, "time", lambda: instant("2027-01-04T00:00:00Z"))


def run(command, when, **spec):
    office = {"apiVersion": "basalt.dev/v1", "kind": "Calendar", "metadata": {"name": "office"}, "spec": spec}
    return basalt(*command.split(), stdin=yaml.safe_dump_all([office, called(calendar="office", **when)]))


@pytest.mark.parametrize(
    ("spec", "paid_on"),
    [
        ({"publicHolidays": ["SE"]}, "12-30"),
        ({"publicHolidays": ["SE"], "open": ["2027-12-31"]}, "12-31"),
        ({"publicHolidays": ["JP"]}, "12-31"),
        ({"publicHolidays": ["JP"], "categories": ["bank"]}, "12-30"),
        ({"publicHolidays": ["LU", "GB"], "categories": ["bank"]}, "12-30"),
        ({"publicHolidays": ["IL"]}, "12-30"),
        ({"publicHolidays": ["IL", "DE"], "closed": ["2027-12-27/2027-12-30"]}, "12-23"),
        ({"publicHolidays": ["IL"], "weekend": ["sat", "sun"]}, "12-31"),
    ],
    ids=str,
)
def test_the_last_business_day_of_the_year(spec, paid_on):
    done = run("next --from 2027-12-02T00:00:00Z --count 1 -o json", PAYROLL, **spec)
    assert json.loads(done.stdout)[0]["next"][0][5:10] == paid_on


@pytest.mark.parametrize("code", ["CN", "HU", "AE", "MY-01", "HK", "NYSE"])
def test_open_days_are_the_packages_working_days(code):
    place, _, region = code.partition("-")
    theirs = getattr(holidays, place)(subdiv=region or None, years=range(2020, 2029))
    ours = CalendarSpec.model_validate({"publicHolidays": [code]}).open_days
    span = [date(2021, 1, 1) + timedelta(each) for each in range(7 * 365)]
    assert [day for day in span if ours.has(days.number(day)) != theirs.is_working_day(day)] == []


def test_a_written_weekend_closes_a_saturday_that_the_government_made_a_working_day():
    specs = (
        CalendarSpec.model_validate({"publicHolidays": ["CN"], **more}) for more in ({}, {"weekend": ["sat"]})
    )
    assert [spec.open_days.has(days.number(date(2026, 2, 14))) for spec in specs] == [True, False]


@pytest.mark.parametrize(
    ("code", "when", "named", "cure"),
    [
        ("JP", PAYROLL, "2027-12-31 (Bank Holiday, in the category bank)", {"categories": ["bank"]}),
        ("LU", PAYROLL, "2027-12-31 (New Year's Eve, in the category bank)", {"open": ["2027-12-31"]}),
        (
            "GB",
            {"cron": "0 9 26 3 *", "onClosedDay": "Next"},
            "2027-03-29 (Easter Monday, in GB-ENG and 2 more)",
            {"publicHolidays": ["GB", "GB-SCT"]},
        ),
    ],
)
def test_validate_names_a_slot_that_a_category_or_a_region_closes(code, when, named, cure):
    done = run("validate", when, publicHolidays=[code])
    assert done.exit_code == 0 and named in done.stdout
    assert "warning" not in run("validate", when, **{"publicHolidays": [code], **cure}).stdout.lower()


def test_a_category_must_exist_and_should_close_something():
    unknown = run("validate", PAYROLL, publicHolidays=["JP"], categories=["banks"])
    assert unknown.exit_code == 1 and "CALENDAR_INVALID" in unknown.stdout and " bank, " in unknown.stdout
    assert "closes nothing" in run("validate", PAYROLL, publicHolidays=["GB-ENG"], categories=["bank"]).stdout


def test_validate_names_holiday_data_that_ends():
    assert "LK ends before 2028" in run("validate", PAYROLL, publicHolidays=["LK"]).stdout
    assert "ends before" not in run("validate", PAYROLL, publicHolidays=["LK"], closed=["2028-02-04"]).stdout


@pytest.mark.parametrize(("code", "last_year"), [("LK", 2027), ("IN", 2035), ("NP", 2035)])
def test_a_calendar_needs_a_person_shortly_before_its_data_ends(code, last_year):
    def reasons(today):
        status = status_of(
            Reading(1, CalendarSpec.model_validate({"publicHolidays": [code]})), None, today, 1
        )
        body = {"kind": "Calendar", "metadata": {"namespace": "ns", "name": "office"}, "status": status}
        return [each.reason for each in concerns_of(body, Outlook(1, 0)) if each.needs_a_person]

    assert reasons(date(last_year, 10, 1)) == []
    assert reasons(date(last_year, 12, 1)) == reasons(date(last_year + 2, 6, 1)) == ["HolidaysUnknown"]
