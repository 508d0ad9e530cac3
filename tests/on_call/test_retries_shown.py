"""What the commands and the page show of a run that waits to be retried."""

from basalt.cli.commands import history, logs
from basalt.cli.page import rows
from basalt.cli.triage import runs
from basalt.cli.triage.concerns import in_detail
from basalt.cli.triage.states import Outlook
from rig.simulation.by_hand import at, cluster, finish
from rig.simulation.simulation import JOB


def failed_once():
    schedule = cluster({"at": "01:00", "jobTemplate": JOB, "retry": {"attempts": 3, "delay": "10m"}})
    at(schedule, "01:05:00")
    first = schedule.status["active"][0]
    finish(schedule, "Failed", then=120)
    return schedule, first


def test_status_shows_the_wait_and_its_cause_and_calls_nobody():
    schedule, _ = failed_once()
    now = schedule.world.now
    (wait,) = in_detail(schedule.body, Outlook(now, now - 3600, True))
    assert (wait.state, wait.needs_a_person, round(now - wait.at, -1)) == ("Retrying", False, 120)
    assert "exit code 1" in wait.cause and "try 2 of 3 is due at 2027-03-01T01:1" in wait.cause


def test_history_and_the_page_show_which_try_it_is():
    schedule, _ = failed_once()
    (run,) = runs.all_runs(schedule.status)
    assert history._row(run, schedule.world.now)[3] == "Waiting (try 2)"
    assert rows.bar_of(run, schedule.world.now)["state"] == "Retrying"
    now = at(schedule, "01:20:00").world.now
    assert in_detail(schedule.body, Outlook(now, now - 3600, True))[0].cause.startswith(
        "try 2 of 3 is active"
    )
    finish(schedule, then=5)
    assert history._row(runs.all_runs(schedule.status)[0], schedule.world.now)[3] == "Succeeded (try 2)"


def test_status_says_why_a_run_got_no_further_try():
    schedule, _ = failed_once()
    schedule.edit(retry={"attempts": 1})
    now = schedule.wait(5).world.now
    failure, *_ = in_detail(schedule.body, Outlook(now, now - 3600, True))
    assert failure.state == "Failed" and "not retried after try 1" in failure.cause


def test_logs_finds_the_try_that_failed():
    schedule, first = failed_once()
    for wanted, failed in (None, False), (None, True), (first["runId"], False), (first["jobName"], False):
        chosen = logs._choose(schedule.body, wanted, failed, follow=False)
        assert (chosen["runId"], chosen["outcome"]) == (first["runId"], "Failed")
    assert runs.find_run(schedule.status, first["runId"])["attempt"] == 2
