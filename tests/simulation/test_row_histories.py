"""Random histories of forEach keep the promises for each row, and the checks would notice if they did not."""

import pytest

from basalt.core.rows import fanning, instants, outcomes
from basalt.runtime.sweeps import fan_out
from rig.simulation.rows import SOURCE, explain, failure_of, generate
from rig.simulation.simulation import JOB, QUEUE

JOBS = {"jobTemplate": JOB, "concurrencyPolicy": "Allow", "forEach": {**SOURCE, "parallelism": 1}}
OUTAGE = [10, "outage", 200]


def test_random_histories_keep_the_promises():
    for seed in range(10):
        assert explain(generate(seed, length=25)) is None


def history(*steps, **spec):
    """Its rows are due every minute, except for the first, which is due every third."""
    action = {} if "jobTemplate" in spec else {"queue": QUEUE}
    spec = {"cron": "* * * * *", "catchUp": "Latest", "forEach": SOURCE, **action, **spec}
    table = [["", "*/3 * * * *"], ["", ""], ["", ""]]
    return {
        "seed": 0,
        "start": "2027-03-01T00:01:30Z",
        "skew": 0,
        "spec": spec,
        "table": table,
        "steps": steps,
    }


def test_a_mark_that_compares_nothing_is_caught():
    assert "run twice" in failure_of(history([35, "two_leaders", 30], spread="40s"), deduplicates=False)


@pytest.mark.parametrize(
    ("module", "rule", "broken", "played", "caught"),
    [
        (
            outcomes,
            "_verdict",
            lambda *_: (outcomes.Outcome.SUCCEEDED, None),
            history(OUTAGE),
            "succeeded without",
        ),
        (instants, "Lost", lambda run, _: instants.Passed(run.scheduled_at), history(OUTAGE), "in silence"),
        (
            fanning,
            "_keep_the_gate",
            lambda *_: None,
            history([35, "pause", "why"], spread="40s"),
            "in a pause",
        ),
        (fan_out._Run, "_room", lambda _: 100, history(**JOBS), "too many Jobs"),
    ],
)
def test_a_broken_rule_is_caught(monkeypatch, module, rule, broken, played, caught):
    monkeypatch.setattr(module, rule, broken)
    assert caught in failure_of(played)
