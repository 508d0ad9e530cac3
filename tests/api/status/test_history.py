"""The compact record of runs."""

import random

import pytest

from basalt.api.reasons import Outcome, Reason
from basalt.api.status import history
from basalt.api.status.run import Run, Trigger
from basalt.api.status.summary import Status

START = 1_800_000_000


def run(slot, outcome=Outcome.SUCCEEDED, reason=None, duration=0, trigger=Trigger.SCHEDULE, count=None):
    started = None if duration is None else START
    return Run("id", trigger, slot, started, START + (duration or 0), outcome, reason, count=count)


def random_run(rng, slot, reasons):
    outcome = rng.choice(list(Outcome))
    launched = outcome in (Outcome.SUCCEEDED, Outcome.FAILED)
    reason = None if outcome is Outcome.SUCCEEDED else rng.choice(reasons)
    duration = rng.choice((0, 7, 900, 40_000)) if launched else None
    count = 500 if rng.random() < 0.05 else None
    return slot, rng.choice(list(Trigger)), outcome, reason, duration, count or 1


@pytest.mark.parametrize("seed", range(5))
def test_the_last_200_runs_come_back_from_2_kib_however_irregular_they_are(seed):
    rng, slot, expected = random.Random(seed), START, []
    for _ in range(450):
        slot += rng.choice((0, 60, 60, -86400, rng.randrange(600_000)))
        expected.append(random_run(rng, slot, list(Reason)[:12]))
    text = history.encode(run(s, o, r, d, t, c if c > 1 else None) for s, t, o, r, d, c in expected)

    assert len(text.encode()) <= 2048
    assert history.decode(text) == expected[::-1][:200]
    successes = [each.duration for each in history.decode(text) if each.outcome is Outcome.SUCCEEDED]
    assert history.longest_success(text) == max(successes)


def test_punctual_successes_take_a_character_each():
    assert len(history.encode(run(START + 60 * index) for index in range(500))) < 225


def test_the_oldest_runs_make_way_when_the_text_is_full():
    runs = [
        run(START + index**4, Outcome.FAILED, Reason.TIMED_OUT, 10**7, count=10**6) for index in range(200)
    ]
    text = history.encode(runs)
    slots = [entry.slot for entry in history.decode(text)]

    assert 2000 < len(text) <= 2048
    assert slots == [each.scheduled_at for each in runs[::-1][: len(slots)]]


@pytest.mark.parametrize(
    "garbled", ["x", "1 2 3", "a b c d e", "1 1 1 , Z", "1 1 1  D", f"1 1 1 {'x' * 9999} A"]
)
def test_a_garbled_history_still_takes_the_next_run(garbled):
    history.decode(garbled)
    history.longest_success(garbled)

    assert history.decode(history.add(garbled, run(START)))[0].slot == START


def test_a_status_without_a_history_gives_its_recent_runs():
    status = Status(recent_runs=[run(START + 60), run(START, Outcome.FAILED, Reason.JOB_FAILED)])

    assert [entry.outcome for entry in history.entries(status)] == [Outcome.SUCCEEDED, Outcome.FAILED]
    assert (history.to_retry(status, START), history.to_retry(status, START - 1)) == (START, None)
