"""A row's `@celery` crontab has the minutes and days that Celery's own has."""

from datetime import date, timedelta

import pytest
from celery.schedules import crontab as celerys

from basalt.cadence import bits, crontab, days
from basalt.cadence.errors import Invalid

DAYS = [date(2027, 1, 1) + timedelta(each) for each in range(3 * 365)]


@pytest.mark.parametrize(
    "fields",
    [
        "0 8 * * *",
        "0 12 13 * friday",
        "0 9 1-7 * Tue",
        "5 5 */2 */3 mon-fri",
        "50-10/7 22-1 28-3 nov-February fri-mon",
        "*/7 9-9 31 * 0-6",
        "00,030 1,3-5 1-31 6 */2",
        f"{','.join(map(str, range(59)))} * 29 2 *",
    ],
)
def test_it_picks_what_celery_picks(fields):
    minute, hour, day, month, weekday = fields.split()
    theirs, ours = celerys(minute, hour, weekday, day, month), crontab.parse(crontab.PREFIX + fields)
    assert bits.unpack(ours.times.minutes) == sorted(60 * h + m for h in theirs.hour for m in theirs.minute)
    assert [each for each in DAYS if ours.picked.has(days.number(each))] == [
        each
        for each in DAYS
        if each.day in theirs.day_of_month
        and each.month in theirs.month_of_year
        and each.isoweekday() % 7 in theirs.day_of_week
    ]


@pytest.mark.parametrize(
    "fields",
    [
        *("0 8 * *", "0 8 * * 7", "60 * * * *", "5/15 * * * *", "*/0 * * * *", "0 0 31 2 *", "1,,2 * * * *"),
        *("0 0 L * *", "² * * * *", "1," * 400 + "1 * * * *"),
    ],
)
def test_what_celery_cannot_run_is_refused(fields):
    with pytest.raises(Invalid, match="CRON_INVALID"):
        crontab.parse(crontab.PREFIX + fields)
