"""What becomes of a run of forEach, and of its rows, while it waits for its next try."""

import pytest

from basalt.api import names
from rig.simulation.by_hand import at
from rig.simulation.rows import simulation_of
from rig.simulation.simulation import HTTP, JOB

ENDINGS = {
    "cancelled": (lambda x: x.annotate({names.CANCEL: "all/a"}), "Cancelled"),
    "retry is removed": (lambda x: x.edit(retry=None), "Failed"),
    "forEach is removed": (lambda x: x.edit(forEach=None), "Failed"),
    "the next slot comes in an outage": (lambda x: x.outage(600), "Failed"),
}


def waiting_for_a_third_try(action, **more):
    """One row of three has failed twice, and another once."""
    x = simulation_of({"cron": "1,12 0 * * *", "retry": {"attempts": 3}, **action, **more}, [{}, {}, {}])
    x.world.failing = {1, 2}
    at(x, "00:01:30").world.failing = {2}
    return at(x, "00:03:00")


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("action", [{"http": HTTP}, {"jobTemplate": JOB}], ids=["calls", "jobs"])
def test_a_run_that_is_given_up_keeps_the_counts_of_its_tries(action, ending):
    x, (give_up, outcome) = waiting_for_a_third_try(action), ENDINGS[ending]
    give_up(x)
    run = at(x, "00:14:00").status["recentRuns"][-1]

    assert [each["id"] for each in run["rows"].pop("failures")] == ["2"]
    assert (run["outcome"], run["rows"]) == (
        outcome,
        {"sent": 2, "failed": 1, "missed": 0, "skipped": 0, "total": 3},
    )
    assert [run["result"][each] for each in ("found", "redispatched", "failed")] == [3, 2, 1]


def test_the_rows_that_went_out_keep_it_from_pausing_the_schedule():
    x = waiting_for_a_third_try({"http": HTTP}, pauseAfterFailures=1)
    x.edit(retry=None)
    assert x.wait(5).status["counters"]["failed"] == 1 and "selfPaused" not in x.status


@pytest.mark.parametrize("change", [lambda t: t.delete(2), lambda t: t.put(2, zone="Asia/Tokyo")])
def test_a_failed_row_that_is_no_longer_due_stays_failed(change):
    x = waiting_for_a_third_try({"http": HTTP})
    change(x.world.table)
    run = at(x, "00:06:00").status["recentRuns"][0]
    assert (run["outcome"], run["rows"]["sent"], run["rows"]["failed"]) == ("Failed", 2, 1)
    assert "deleted or got another schedule" in run["message"]
