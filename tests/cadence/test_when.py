"""The When fields as people write them: their meaning, their words, their key and their refusals."""

import re
from datetime import datetime

import pytest
from pydantic import ValidationError

from basalt.api.when import rules as when_rules
from basalt.api.when.fields import When
from basalt.cadence.errors import Invalid
from rig import whens


def cadence(spec):
    return When.model_validate(spec).cadence


def refusals(spec):
    with pytest.raises(ValidationError) as caught:
        When.model_validate(spec)
    return [error["ctx"]["error"] for error in caught.value.errors()]


def instant(text):
    return int(datetime.fromisoformat(text + "Z").timestamp())


def test_generated_valid_specs_are_accepted():
    for case in whens.cases(seed=1, count=1200):
        if case.code is None:
            subject = cadence(case.spec)
            assert subject.words
            assert subject.zone == case.spec.get("timeZone", subject.zone)


@pytest.mark.parametrize("case", whens.FAULTS, ids=lambda case: str(case.spec))
def test_a_fault_is_refused_with_its_code_and_what_to_write(case):
    (error,) = refusals(case.spec)
    assert isinstance(error, Invalid)
    assert error.code == case.code
    assert re.match(f"{case.code}: .*; write ", str(error))


@pytest.mark.parametrize(
    ("spec", "advice"),
    [
        ({"every": "90m"}, 'cron: "@every 90m"'),
        ({"every": "day", "timeZone": "Europe/Lisbn"}, "write Europe/Lisbon"),
        ({"every": "day", "timeZone": "america/new york"}, "write America/New_York"),
        ({"every": "day", "timeZone": "Tokyo"}, "write Asia/Tokyo"),
        ({"every": "day", "timeZone": "utc"}, "write UTC"),
        ({"at": [[["x"] * 999] * 999] * 999}, "write HH:mm"),
        ({"at": 870}, "write HH:mm"),
        ({"every": "month", "dayOfMonth": True}, "write 1 to 31"),
        ({"every": "day", "notBefore": "2027-01-01"}, "2027-06-01T09:00:00Z"),
        ({"every": "day", "notAfter": "2027-02-30T00:00:00Z"}, "2027-06-01T09:00:00Z"),
        ({"crons": ["@daily"] * 17}, "at most 16"),
        ({"every": "day", "except": ["2027-01-01"] * 367}, "at most 366"),
        ({"cron": "1," * 500_000}, "at most 128"),
    ],
)
def test_a_refusal_is_short_and_gives_advice(spec, advice):
    (error,) = refusals(spec)
    assert advice in str(error)
    assert len(str(error)) < 300


def test_faults_in_several_fields_are_reported_together():
    codes = [error.code for error in refusals({"every": "7m", "at": "25:00", "timeZone": "Local"})]
    assert codes == [whens.INTERVAL, whens.TIME, whens.ZONE]


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ({"every": "week"}, ["01-03T00:00", "01-10T00:00"]),
        ({"every": "week", "daysOfWeek": ["mon", "Friday"], "at": "7:30"}, ["01-01T07:30", "01-04T07:30"]),
        ({"at": "07:30", "daysOfWeek": ["tue"]}, ["01-05T07:30", "01-12T07:30"]),
        ({"every": "month"}, ["02-01T00:00", "03-01T00:00"]),
        ({"every": "month", "dayOfMonth": 30}, ["01-30T00:00", "02-28T00:00", "03-30T00:00"]),
        ({"every": "month", "dayOfMonth": 31}, ["01-31T00:00", "02-28T00:00", "03-31T00:00", "04-30T00:00"]),
        ({"every": "2h", "timeZone": "Asia/Kolkata"}, ["01-01T00:30", "01-01T02:30"]),
        ({"cron": "CRON_TZ=Asia/Tokyo 0 10 * * *"}, ["01-01T01:00"]),
        (
            {"every": "30s", "between": {"from": "09:00", "to": "09:01"}},
            ["01-01T09:00", "01-01T09:00:30", "01-01T09:01", "01-02T09:00"],
        ),
        (
            {"every": "hour", "between": {"from": "23:00", "to": "01:00"}, "daysOfWeek": ["sat"]},
            ["01-02T00:00", "01-02T01:00", "01-02T23:00", "01-09T00:00"],
        ),
        ({"every": "day", "except": ["2027-01-03/2027-01-05", "2027-01-02"]}, ["01-06T00:00"]),
        ({"every": "1s", "notBefore": "2027-03-01T02:00:00.5+02:00"}, ["03-01T00:00:01"]),
    ],
)
def test_the_first_slots_of_2027(spec, expected):
    subject, t = cadence(spec), instant("2027-01-01T00:00")
    assert [t := subject.next_after(t) for _ in expected] == [instant(f"2027-{each}") for each in expected]


def test_the_29th_of_a_leap_february_is_one_slot():
    subject = cadence({"every": "month", "dayOfMonth": 29})
    assert subject.count(instant("2028-01-01T00:00"), instant("2029-01-01T00:00")) == 12


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ({"every": "120m"}, "every 2 hours"),
        ({"every": "12h"}, "daily at 00:00, 12:00"),
        ({"every": "1s"}, "every second"),
        ({"at": "7:30", "timeZone": "Europe/Lisbon"}, "daily at 07:30"),
        ({"every": "week", "daysOfWeek": ["fri", "mon"], "at": "07:30"}, "at 07:30 on Mon,Fri"),
        ({"every": "month", "dayOfMonth": "last"}, "at 00:00 on the last day of the month"),
        ({"every": "month", "dayOfMonth": 30}, "at 00:00 on day 30 (or the last) of the month"),
        ({"every": "5m", "between": {"from": "22:00", "to": "2:00"}}, "every 5 minutes from 22:00 to 02:00"),
        ({"cron": "0 18 1-7,15-21 * TUE"}, "at 18:00 on day 1-7,15-21 or on any Tue"),
        ({"cron": "*/15 9-17 * * 1-5"}, "every 15 minutes from 09:00 to 17:45 on Mon-Fri"),
        ({"cron": "*/90 * * * *"}, "every hour"),
        ({"cron": "15 20,35 * * * *"}, "every hour at second 15 of minute 20,35"),
        ({"cron": "30 * * * * *"}, "every minute at second 30"),
        ({"cron": "*/10 5 3 * * *"}, "every 10 seconds in minute 5 in hour 3"),
        ({"crons": ["@every 90m", "0 3 * * 5#2"]}, "every 90 minutes; at 03:00 on the 2nd Fri"),
        ({"every": "2w", "startingOn": "2027-01-05"}, "every 2 weeks from 2027-01-05 at 00:00 on Tue"),
        (
            {"every": "10d", "startingOn": "2027-01-05", "months": [6, 7, 8]},
            "every 10 days from 2027-01-05 at 00:00 in Jun-Aug",
        ),
        ({"every": "month", "businessDay": "last"}, "at 00:00 on the last business day of the month"),
        (
            {"every": "month", "businessDay": -2, "months": [3]},
            "at 00:00 on business day 2 from the end of Mar",
        ),
        ({"once": "2027-03-09T03:00"}, "once at 2027-03-09T03:00"),
        ({"every": "hour", "except": ["2027-08-01/2027-08-15"]}, "every hour, except 15 days"),
        ({"every": "hour", "notAfter": "2027-06-01T09:00:00Z"}, "every hour, until 2027-06-01T09:00:00Z"),
    ],
)
def test_a_cadence_in_words(spec, words):
    assert cadence(spec).words == words


MEANINGS = [
    [{"every": "2h"}, {"every": "120m", "timeZone": "UTC", "suspend": True}, {"cron": "0 */2 * * *"}],
    [{"every": "day"}, {"every": "1d"}, {"at": "0:00"}, {"cron": "@daily"}, {"cron": "0  0 0 ? * 0-7"}],
    [{"every": "week", "daysOfWeek": ["Mon"]}, {"at": "00:00", "daysOfWeek": ["monday", "mon"]}],
    [{"every": "month", "dayOfMonth": 31}, {"every": "month", "dayOfMonth": "last"}, {"cron": "0 0 L * *"}],
    [{"crons": ["@daily", "@every 90m"]}, {"crons": ["@every 1.5h", "0 0 * * *", "@midnight"]}],
    [{"cron": "TZ=Asia/Tokyo @daily"}, {"every": "day", "timeZone": "Asia/Tokyo"}],
    [
        {"every": "day", "except": ["2027-01-01/2027-01-02"]},
        {"every": "day", "except": ["2027-01-02", "2027-01-01"]},
    ],
    [{"cron": "0 0-23/2 * * *"}],
    [{"every": "2h", "between": {"from": "09:00", "to": "17:00"}}],
    [{"every": "2h", "spread": "10m"}, {"every": "2h", "spread": "600s"}],
    [{"every": "2h", "notBefore": "2027-01-01T00:00:00Z"}],
    [{"every": "2h", "notAfter": "2027-01-01T00:00:00Z"}],
    [{"every": "month", "months": ["July", 1]}, {"cron": "0 0 1 jan,jul *"}],
    [{"every": "2w", "startingOn": "2027-01-05"}, {"every": "14d", "startingOn": "2027-01-05"}],
    [{"every": "month", "businessDay": "last"}, {"every": "month", "businessDay": -1}],
    [{"once": "2027-03-09T03:00"}, {"once": "2027-03-09T04:00:00+01:00"}],
]


def test_the_key_follows_the_meaning_and_not_the_spelling():
    keys = [{cadence(spec).key for spec in spellings} for spellings in MEANINGS]
    assert [len(each) for each in keys] == [1] * len(MEANINGS)
    assert len(set().union(*keys)) == len(MEANINGS)


def test_keys_stay_as_stored_status_has_them():
    assert [cadence(MEANINGS[index][0]).key for index in (0, 2, 4, 6, 9)] == [
        "0e6851449cbc4cb4",
        "9c6a5ce75a0eb0f9",
        "736087a23eb19cfc",
        "9faef59737a6376a",
        "174a5c4fa4916e4f",
    ]


def test_equal_fields_share_one_cadence():
    assert cadence({"cron": "*/10 * * * *"}) is cadence({"cron": "*/10 * * * *", "suspend": True})


def test_an_edited_copy_has_its_own_cadence():
    assert When(every="5m").model_copy(update={"every": "hour"}).cadence.words == "every hour"


def test_the_cron_patterns_of_admission_give_the_models_verdicts():
    grammar, *faults = (re.search(r"matches\(r'(.*)'\)", each.rule)[1] for each in when_rules.CRONS_ENTRY[:4])
    for case in whens.cases(seed=2, count=2000):
        for text in [*case.spec.get("crons", []), *([case.spec["cron"]] if "cron" in case.spec else [])]:
            admitted = re.search(grammar, text) and not any(re.search(fault, text) for fault in faults)
            if case.code is None:
                assert admitted, text
            elif case.code == whens.CRON and case.cel_sees and text != "@daily":
                assert not admitted, text
