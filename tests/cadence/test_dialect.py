"""The cron dialect, against published vectors and against two other implementations."""

import json
import os
import random
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from croniter import croniter
from cronsim import CronSim

from basalt.cadence import Fields, bits, cadence_of, cron, duration
from basalt.cadence.errors import Code, Invalid
from rig import whens

DATA = Path(os.environ.get("BASALT_TEST_DATA", Path(__file__).parents[3] / "shared"))


def instant(text):
    return int(datetime.fromisoformat(text).timestamp())


def slots(expression, after, count, zone=None):
    cadence = cadence_of(Fields(cron=expression, time_zone=zone))
    return [after := cadence.next_after(after) for _ in range(count)]


def days_of(expression, month):
    first = instant(f"{month}-01T00:00Z")
    dates = [f"{datetime.fromtimestamp(slot, UTC):%Y-%m-%d}" for slot in slots(expression, first - 1, 31)]
    return [int(date[-2:]) for date in dates if date.startswith(month)]


def test_every_published_vector_passes():
    path = DATA / "cron-vectors.jsonl"
    if not path.exists():
        pytest.skip(f"{path} is absent; set BASALT_TEST_DATA")
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    assert rows
    for row in rows:
        if "invalid" in row:
            with pytest.raises(Invalid, match=r"^CRON_INVALID: cron: "):
                cron.parse(row["cron"])
        else:
            expected = [instant(each) for each in row["next"]]
            assert slots(row["cron"], instant(row["after"]), len(expected), row["timeZone"]) == expected, row


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("0 18 1-7,15-21 * TUE", [*range(1, 8), 9, *range(15, 22), 23, 30]),
        ("0 0 */10 * tue", [1, 2, 9, 11, 16, 21, 23, 30, 31]),
        ("0 0 */1 * tue", [2, 9, 16, 23, 30]),
        ("0 0 *,5 * tue", [2, 9, 16, 23, 30]),
        ("0 0 5 * */1", [5]),
        ("0 0 1-31 * tue", list(range(1, 32))),
        ("0 0 5 * 0-6", list(range(1, 32))),
        ("0 0 1 * 5#2", [1, 12]),
        ("0 0 15,L * 5L", [15, 26, 31]),
        ("0 0 ? * 1,5#1,7L", [1, 5, 8, 15, 22, 28, 29]),
        ("0 0 9-9 * *", [9]),
        ("0 0 * * 6/1", [6, 13, 20, 27]),
        ("0 0 * * 7-7", [7, 14, 21, 28]),
        ("0 0 */45 * *", [1]),
    ],
)
def test_the_day_fields_pick_these_days_of_july_2024(expression, expected):
    assert days_of(expression, "2024-07") == expected


def test_every_range_and_step_expands_as_counting_would():
    for low in range(8):
        for high in range(low, 8):
            for step in range(1, 9):
                listed = ",".join(map(str, range(low, high + 1, step)))
                assert cron.parse(f"0 0 * * {low}-{high}/{step}") == cron.parse(f"0 0 * * {listed}")
    rng = random.Random(1)
    for _ in range(300):
        low, high = sorted(rng.choice([1, rng.randint(1, 31), 31]) for _ in range(2))
        step = rng.choice([1, rng.randint(1, 40)])
        term, expected = f"{low}-{high}/{step}", bits.pack(range(low, high + 1, step))
        pattern = cron.parse(f"{term} {term} 0 {term} * *").source
        assert (pattern.times.seconds, pattern.times.minutes, pattern.days.dates) == (expected,) * 3


def common_field(rng, low, high):
    """A field that all three implementations read alike."""
    first, last = sorted(rng.sample(range(low + 1, high + 1), 2))
    return rng.choice(["*", str(first), f"{first},{last}", f"{first}-{last}", f"{first}-{last}/2"])


def test_slots_agree_with_croniter_where_the_clock_never_changes():
    rng = random.Random(2)
    for _ in range(300):
        limits = [(0, 59), (0, 59), (0, 23), (1, 28), (1, 12), (0, 6)]
        expression = " ".join(common_field(rng, *each) for each in limits)
        after = rng.randrange(4_000_000_000)
        theirs = croniter(expression, datetime.fromtimestamp(after, UTC), second_at_beginning=True)
        assert slots(expression, after, 6) == [theirs.get_next(float) for _ in range(6)], expression


def test_slots_agree_with_cronsim_across_clock_changes():
    rng = random.Random(3)
    eves = {
        "Europe/Berlin": ["2024-03-30T22:00Z", "2024-10-26T22:00Z"],
        "America/New_York": ["2024-03-10T03:00Z", "2024-11-03T03:00Z"],
        "America/Santiago": ["2024-04-07T00:00Z", "2024-09-08T00:00Z"],
        "America/Nuuk": ["2024-03-30T22:00Z", "2024-10-26T22:00Z"],
    }
    for _ in range(300):
        zone = rng.choice(list(eves))
        after = instant(rng.choice(eves[zone]))
        minute = rng.choice(["*/20", "0", "30", "15,45"])
        hour = rng.choice(["*", "*/2", "0", "1", "2", "23", "0-3", "0,23", common_field(rng, 0, 23)])
        # cronsim overlooks a weekday whose midnight is skipped, as in Santiago. Brute force covers that.
        weekday = "*" if zone == "America/Santiago" else rng.choice(["*", "*", "0", "6", "0L", "0#2"])
        expression = f"{minute} {hour} * * {weekday}"
        theirs = CronSim(expression, datetime.fromtimestamp(after, ZoneInfo(zone)))
        expected = [int(slot.timestamp()) for slot in islice(theirs, 12)]
        assert slots(expression, after, 12, zone) == expected, (expression, zone, after)


def test_an_interval_counts_from_the_epoch_in_any_zone():
    assert slots("@every 90m", 5400 * 300_000 + 1, 2, "Asia/Kolkata") == [5400 * 300_001, 5400 * 300_002]


def test_a_date_that_never_comes_is_refused_but_a_leap_day_is_not():
    with pytest.raises(Invalid, match=r"^CRON_INVALID: .*never comes"):
        cron.parse("0 0 31 4 *")
    assert slots("0 0 29 2 *", instant("2096-03-01T00:00Z"), 1) == [instant("2104-02-29T00:00Z")]


def test_a_reversed_range_is_told_its_replacement():
    with pytest.raises(Invalid, match=r"write 22-23,0-2$"):
        cron.parse("0 22-2 * * *")


def test_an_expression_may_have_128_characters_and_no_more():
    assert cron.parse("@daily".ljust(128)) == cron.parse("0 0 * * *")
    with pytest.raises(Invalid, match="at most 128 characters"):
        cron.parse("@daily".ljust(129))


def test_a_mangled_expression_gives_a_slot_or_a_code():
    rng = random.Random(4)
    for _ in range(3000):
        letters = list(whens.cron(rng))
        letters[rng.randrange(len(letters))] = rng.choice([*"0139*?/-,#Ll@ \0\u0663\u212a", "", "99"])
        try:
            assert slots("".join(letters), 0, 1)[0] > 0
        except Invalid as error:
            assert error.code is Code.CRON_INVALID


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("0", 0), ("90s", 90), ("1h30m", 5400), ("1.1h", 3960), ("500ms", 0.5), ("2d12h", 216_000), (".5m", 30)],
)
def test_a_duration_is_read_exactly(text, seconds):
    assert duration.parse(text) == seconds


@pytest.mark.parametrize("text", ["", "5", "-1s", "1w", "1 s", "1s\n", "1H", "\u0663s", "36501d", "1s" * 17])
def test_anything_else_is_no_duration(text):
    with pytest.raises(ValueError, match="duration"):
        duration.parse(text)
