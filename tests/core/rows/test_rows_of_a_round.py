"""A round serves every row, even if the follower's cadence no longer has that round, or not yet."""

import pytest

from rig.simulation import mix
from rig.simulation.by_hand import at
from rig.simulation.observed.script import ACTIONS
from rig.simulation.rows import SOURCE, simulation_of
from rig.simulation.simulation import JOB


def test_a_follower_that_is_taken_over_before_its_upstream_loses_no_row():
    team = {"labels": {"team": "a"}}
    objects = {
        "extract": {"spec": {"cron": "11,41 * * * *", **ACTIONS["awaited"]}, **team},
        "report": {"spec": {"after": ["extract"], "jobTemplate": JOB, "forEach": SOURCE}, "share": 1},
        "team": {"spec": {"selector": {"matchLabels": team["labels"]}, "maxActive": 1}},
    }
    history = {"family": "retries", "start": "2027-03-01T00:00:00Z", "objects": objects, "seconds": 1500}
    for steps in range(1, 12):
        assert mix.failure_of(history | {"seed": steps, "steps": [[675, "crash_after", steps]]}) is None


@pytest.mark.parametrize("change", ["none", "delete", "edit"])
def test_a_round_that_has_begun_outlasts_a_change_of_its_upstream_in_an_outage(change):
    report = simulation_of({"after": ["extract"], "jobTemplate": JOB}, [{}] * 25)
    extract = report.add("extract", {"cron": "*/30 * * * *", "jobTemplate": JOB})
    report.world.job_time = 100
    at(report, "00:32:00").outage(60)
    assert 0 < len(report.executions) < 25
    {"none": lambda: None, "delete": extract.delete, "edit": lambda: extract.edit(cron="55 * * * *")}[
        change
    ]()
    run = at(report, "00:50:00").status["recentRuns"][0]
    assert (run["outcome"], run["result"]["found"], len(report.executions)) == ("Succeeded", 25, 25)
