"""The rounds of a follower with no frequency, against a plain search through the upstreams' slots."""

import random
from bisect import bisect_right

import pytest

from basalt.api.instant import instant, stamp
from basalt.api.when.fields import When
from basalt.cadence import rounds

OWN = When.model_validate({"after": ["a"]}).cadence
START, DAY = int(instant("2027-03-20T00:00:00Z")), 86400


def cadence(**when):
    return When.model_validate(when).cadence


def slots(of, after, until):
    found = []
    while (after := of.next_after(after)) and after <= until:
        found.append(after)
    return found


def times(*upstreams, days=2):
    found = slots(
        rounds.rounds_of(OWN, tuple(cadence(**each) for each in upstreams)), START, START + days * DAY
    )
    return [stamp(each)[8:16] for each in found]


def random_cadence(rng):
    zone, time = (
        rng.choice(("UTC", "Europe/Berlin", "Asia/Kolkata")),
        f"{rng.randrange(24)}:{rng.randrange(60):02}",
    )
    when = rng.choice(
        (
            {"at": time},
            {"at": time},
            {"at": time, "daysOfWeek": ["mon", "thu"]},
            {"every": rng.choice(("hour", "6h", "30m"))},
            {"cron": "0 9-17 * * mon-fri"},
        )
    )
    return cadence(**when, timeZone=zone)


@pytest.mark.parametrize("seed", range(60))
def test_each_slot_of_the_least_frequent_has_one_round_with_the_closest_of_the_others(seed):
    rng = random.Random(seed)
    upstreams = tuple(random_cadence(rng) for _ in range(rng.randrange(1, 4)))
    made = rounds.rounds_of(OWN, upstreams)
    known = {each: slots(each, START - 9 * DAY, START + 30 * DAY) for each in upstreams}
    assert len(known[made.pace]) <= min(map(len, known.values())) + 1

    expected = []
    for paced, following in zip(known[made.pace][3:-3], known[made.pace][4:], strict=False):
        partners = {
            each: min((s for s in theirs if s < following), key=lambda s: (abs(s - paced), s))
            for each, theirs in known.items()
        }
        expected.append(time := max(partners.values()))
        assert {each: rounds.needed(made, each, time) for each in upstreams} == partners
    assert slots(made, expected[0] - 1, expected[-1]) == expected
    for _ in range(20):
        after, until = sorted(rng.choice(expected[1:-1]) + rng.choice((-1, 0, 1, 900)) for _ in range(2))
        inside = expected[bisect_right(expected, after) : bisect_right(expected, until)]
        assert (made.count(after, until), made.newest(after, until, 3)) == (len(inside), inside[-3:])
    assert rounds.rounds_of(OWN, upstreams[::-1]).pace.key == made.pace.key


def test_of_three_daily_upstreams_a_round_takes_those_that_lie_closest_together():
    assert times({"at": "01:00"}, {"at": "07:00"}, {"at": "14:00"}) == ["20T14:00", "21T14:00"]


def test_a_round_may_span_midnight():
    assert times({"at": "23:30"}, {"at": "00:15"}) == ["20T00:15", "21T00:15"]


def test_there_is_no_round_before_an_upstream_begins_or_after_it_has_ended():
    brief = {"every": "hour", "notBefore": "2027-03-21T00:00:00Z", "notAfter": "2027-03-22T01:00:00Z"}
    assert times({"at": "01:10"}, brief, days=5) == ["21T01:10", "22T01:10"]


@pytest.mark.parametrize(
    ("own", "theirs", "first"),
    [
        ({"at": "04:00", "timeZone": "Europe/Berlin"}, {"at": "02:30"}, "2027-03-28T02:00:00Z"),
        ({"at": "02:00"}, {"at": "03:30", "timeZone": "Europe/Berlin"}, "2027-03-20T02:00:00Z"),
        (
            {"at": "07:00", "timeZone": "Europe/Berlin"},
            {"at": "01:30", "timeZone": "America/New_York"},
            "2027-03-28T05:00:00Z",
        ),
        ({"at": "05:00", "timeZone": "Europe/Berlin"}, {"at": "02:30"}, None),
        ({"at": "03:00", "timeZone": "Europe/Berlin"}, {"at": "02:30"}, None),
        ({"at": "04:00", "timeZone": "Europe/Berlin"}, {"cron": "30 2,14 * * *"}, None),
    ],
)
def test_a_reversal_is_found_only_where_a_clock_change_makes_it(own, theirs, first):
    found = rounds.first_reversal(cadence(**own), cadence(**theirs), START, START + 366 * DAY)
    assert (found and stamp(found[0])) == first
