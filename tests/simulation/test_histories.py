"""Random histories of faults keep the promises, and the checks would notice if they did not."""

import json

import pytest

from basalt.core.targets.job import history, records
from basalt.core.targets.queue import marked
from rig.simulation.histories import explain, failure_of, generate, replay
from rig.simulation.simulation import QUEUE


@pytest.mark.parametrize("first_seed", range(0, 600, 100))
def test_random_histories_keep_the_promises(first_seed):
    for seed in range(first_seed, first_seed + 100):
        assert explain(generate(seed, length=25)) is None


def test_a_history_plays_the_same_every_time():
    assert replay(generate(3, 25)).world.executions == replay(generate(3, 25)).world.executions != []


def first_failing(kind, **options):
    histories = (generate(seed, 25) for seed in range(2000))
    return next(each for each in histories if kind in each["spec"] and failure_of(each, **options))


@pytest.mark.parametrize("action", ["jobTemplate", "queue", "redispatch"])
def test_broken_deduplication_is_caught_with_a_short_history_that_replays(action):
    report = explain(first_failing(action, deduplicates=False), deduplicates=False)

    assert "run twice" in report
    short = json.loads(report.split("--replay '")[1].rstrip("'"))
    assert len(short["steps"]) <= 6
    assert "run twice" in failure_of(short, deduplicates=False)
    assert failure_of(short) is None


@pytest.mark.parametrize(
    ("module", "rule", "broken", "action"),
    [
        (history, "_is_recorded", lambda *_: True, "jobTemplate"),
        (records.adopt_unrecorded, "__code__", (lambda *_: None).__code__, "jobTemplate"),
        (marked.MarkedMessage, "may_have_been_sent", lambda *_: False, "queue"),
    ],
)
def test_a_broken_rule_is_caught(monkeypatch, module, rule, broken, action):
    monkeypatch.setattr(module, rule, broken)
    failing = first_failing(action)
    monkeypatch.undo()
    assert failure_of(failing) is None


def test_the_runs_of_a_resumption_that_no_status_recorded_are_counted():
    history = {
        "seed": 1709,
        "start": "2027-10-31T00:55:07.900Z",
        "skew": 0,
        "spec": {"cron": "*/5 * * * * *", "catchUp": "All", "queue": QUEUE},
        "steps": [
            [1.04, "pause", "incident"],
            [15.51, "jam_status", 100],
            [15, "pause", None],
            [20.27, "outage", 8],
            [1.84, "set", "suspend", True],
        ],
    }
    simulation = replay(history)
    assert simulation.status["counters"]["started"] == len(simulation.world.executions) == 4
    assert not simulation.status["counters"].get("missed")


def test_a_slot_launched_before_the_clock_was_set_back_is_not_also_counted_as_missed():
    history = {
        "seed": 2319,
        "start": "2027-10-31T00:55:07.900Z",
        "skew": 1.5,
        "spec": {"cron": "*/15 * * * * *", "catchUp": "Latest", "queue": QUEUE},
        "steps": [
            [135.63, "crash_after", 3],
            [10.38, "step_clock", -80],
            [17.42, "crash"],
            [44.7, "step_clock", 30],
        ],
    }
    simulation = replay(history)
    assert simulation.status["counters"]["started"] == len(simulation.world.executions)


@pytest.mark.parametrize("seed", [43395, 48134])
def test_a_slot_that_one_leader_skipped_and_another_launched_is_counted_once(seed):
    assert explain(generate(seed, length=30)) is None
