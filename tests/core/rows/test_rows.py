"""forEach on virtual time: when rows are served, and what status and the hooks say of them."""

import pytest

from basalt.api import names
from basalt.api.instant import instant, stamp
from rig.node_states import ByHand, pod_status
from rig.simulation.by_hand import at
from rig.simulation.rows import SOURCE, simulation_of
from rig.simulation.simulation import HTTP, JOB, QUEUE

TOLD = {"onFailure": {"http": HTTP}}
TOKYO, BERLIN = {"zone": "Asia/Tokyo"}, {"zone": "Europe/Berlin"}


def got(simulation):
    """Each (row, its slot's time in UTC), in the order of delivery."""
    return [(number, stamp(slot)[11:16]) for number, _, slot, _ in simulation.world.table.deliveries]


def last(simulation):
    return simulation.status["recentRuns"][0]


def counts(run):
    return tuple(run["rows"][each] for each in ("sent", "failed", "missed", "skipped"))


def notices(simulation):
    return [each for each in simulation.world.executions if each.origin == "onFailure"]


def ready(simulation):
    return simulation.condition("Ready")["reason"]


def ask(simulation, annotation, value):
    simulation.annotate({annotation: value})
    simulation.wait(5)
    return next(each for each in simulation.status["requests"] if each["annotation"] == annotation)


def test_a_run_is_an_instant_at_which_rows_are_due():
    table = [{}, {**TOKYO, "cron": "5 9 * * *"}, {"cron": "10 0 * * *"}, {"cron": "7 0 * * *", "since": 2e9}]
    simulation = at(simulation_of({"at": "00:10", "queue": QUEUE}, table), "00:01:00")
    assert (simulation.status["nextRunTime"], ready(simulation)) == ("2027-03-01T00:05:00Z", "Scheduled")
    at(simulation, "00:12:00")
    assert got(simulation) == [(1, "00:05"), (0, "00:10"), (2, "00:10")]
    assert [run["result"]["found"] for run in simulation.status["recentRuns"]] == [2, 0, 1]
    assert last(simulation)["rows"] == {"sent": 2, "failed": 0, "missed": 0, "skipped": 0, "total": 2}


def test_with_no_frequency_only_the_rows_that_have_a_cron_are_served():
    simulation = at(simulation_of({"queue": QUEUE}, [{}, {"cron": "2 0 * * *"}]), "00:03:00")
    simulation.run_now()
    assert got(simulation.wait(3)) == [(1, "00:02"), (1, "00:03")]


@pytest.mark.parametrize(
    ("start", "slots"),
    [
        ("2027-03-28T00:55:00Z", [(0, "01:00"), (1, "01:00")]),
        ("2027-10-31T00:25:00Z", [(0, "00:30"), (1, "00:30")]),
    ],
)
def test_a_row_fires_once_through_a_clock_change_in_its_zone(start, slots):
    simulation = simulation_of(
        {"at": "02:30", "queue": QUEUE}, [BERLIN, {**BERLIN, "cron": "30 2 * * *"}], start
    )
    assert got(simulation.wait(70 * 60)) == slots


def test_steady_edits_drop_no_slot_and_each_has_effect_within_a_minute():
    simulation = simulation_of({"queue": QUEUE}, [{"cron": "* * * * *"}, {"cron": "0 12 * * *"}])
    for second in range(300):
        simulation.world.table.put(2, cron=f"{second % 60} 13 * * *")
        if second == 119:
            simulation.world.table.put(1, cron="3 0 * * *")
        simulation.wait(1)
    assert [slot for number, slot in got(simulation) if number == 0] == [f"00:0{n}" for n in range(1, 6)]
    assert (1, "00:03") in got(simulation)


@pytest.mark.parametrize("first", [{}, TOKYO])
def test_a_new_row_gets_no_slot_from_before_it_even_after_a_failover(first):
    simulation = at(simulation_of({"at": "12:00", "queue": QUEUE}, [first]), "00:10:00")
    simulation.crash()
    simulation.world.table.put(1, cron="5,20 0 * * *")
    assert got(at(simulation, "00:21:00")) == [(1, "00:20")]


@pytest.mark.parametrize(("catch_up", "slots"), [("Latest", ["00:30"]), ("All", ["00:10", "00:20", "00:30"])])
def test_catch_up_applies_to_each_row(catch_up, slots):
    table = [{"cron": "*/10 * * * *"}, {"cron": "10 0 * * *"}, {"cron": "15 0 * * *"}]
    simulation = simulation_of({"queue": QUEUE, "catchUp": catch_up}, table).wait(60)
    simulation.outage(33 * 60)
    at(simulation, "00:36:00")
    assert [slot for number, slot in got(simulation) if number == 0] == slots
    assert {(1, "00:10"), (2, "00:15")} < {*got(simulation)}
    ended = {run["scheduledAt"][11:16]: run for run in simulation.status["recentRuns"]}
    if catch_up == "Latest":
        assert (counts(ended["00:10"]), ended["00:20"]["outcome"]) == ((1, 0, 1, 0), "Missed")


def test_an_outage_of_more_instants_than_may_wait_loses_no_rows_newest_slot():
    table = [{"cron": "* * * * *"}, {"cron": "5 0 1 * *"}]
    simulation = simulation_of({"queue": QUEUE}, table).wait(30)
    simulation.outage(2 * 86400)
    assert sorted(got(simulation.wait(2 * 86400 + 20))) == [(0, "00:00"), (1, "00:05")]
    assert simulation.status["counters"]["missed"] == 2 * 1440 - 2


@pytest.mark.parametrize("row", [{}, {"cron": "5 0 * * *"}])
def test_a_slot_waits_for_an_unreadable_source_and_is_told(row):
    simulation = simulation_of({"at": "00:05", "queue": QUEUE, **TOLD}, [row]).wait(60)
    simulation.disturb("rows", "refused", 25 * 60)
    at(simulation, "00:06:00")
    assert (ready(simulation), simulation.status["recentRuns"], notices(simulation)) == ("Blocked", [], [])
    assert len(notices(at(simulation, "00:21:00"))) == 1
    at(simulation, "00:27:00")
    assert (got(simulation), last(simulation)["outcome"], ready(simulation)) == (
        [(0, "00:05")],
        "Succeeded",
        "Scheduled",
    )


def test_slots_that_a_pause_passes_while_the_source_is_unreadable_are_counted():
    simulation = simulation_of({"queue": QUEUE}, [{"cron": "5 0 * * *"}]).wait(60)
    simulation.disturb("rows", "refused", 600)
    at(simulation, "00:07:00").annotate({names.PAUSED: "incident"})
    assert (last(simulation.wait(1))["reason"], simulation.status["counters"]["missed"]) == (
        "DefinitionChanged",
        1,
    )


def test_bad_rows_are_counted_named_and_told_once_and_stop_no_other():
    table = [{"zone": "Mars"}, {"cron": "61 * * * *"}, {}]
    simulation = at(simulation_of({"cron": "*/2 * * * *", "queue": QUEUE, **TOLD}, table), "00:05:00")
    rows = simulation.status["rows"]
    assert (rows["bad"], [each["id"] for each in rows["badRows"]], ready(simulation)) == (
        2,
        ["0", "1"],
        "BadRows",
    )
    assert (got(simulation), len(notices(simulation))) == ([(2, "00:02"), (2, "00:04")], 1)
    simulation.world.table.delete(0)
    simulation.world.table.put(1, cron="")
    assert (ready(simulation.wait(60)), simulation.status["rows"]["bad"]) == ("Scheduled", 0)


def test_spread_paces_the_rows_evenly_and_overlapping_runs_lose_none():
    simulation = at(
        simulation_of({"cron": "1,2 0 * * *", "spread": "100s", "queue": QUEUE}, [{}] * 10), "00:01:45"
    )
    assert (
        simulation.status["active"][0]["rows"] | {"sent": 5, "total": 10}
        == simulation.status["active"][0]["rows"]
    )
    at(simulation, "00:05:00")
    delays = [
        (stamp(slot)[11:16], round((when - slot) / 5) * 5)
        for *_, slot, when in simulation.world.table.deliveries
    ]
    assert sorted(delays) == [(slot, delay) for slot in ("00:01", "00:02") for delay in range(0, 100, 10)]


def test_a_pause_holds_back_the_rest_of_a_slot():
    simulation = at(simulation_of({"at": "00:01", "spread": "100s", "queue": QUEUE}, [{}] * 10), "00:01:25")
    simulation.annotate({names.PAUSED: "incident"})
    assert len(got(simulation.wait(200))) == 3
    simulation.annotate({names.PAUSED: None})
    assert (len(got(simulation.wait(5))), last(simulation)["outcome"]) == (10, "Succeeded")


def test_a_run_keeps_its_rows_through_an_edit_of_the_cadence():
    simulation = at(simulation_of({"at": "00:01", "spread": "100s", "queue": QUEUE}, [{}] * 10), "00:01:25")
    simulation.edit(at="09:00")
    simulation.disturb("queue", "refused", 20)
    assert (len(got(simulation.wait(100))), last(simulation)["outcome"]) == (10, "Succeeded")


def test_a_run_whose_cadence_no_leader_remembers_does_not_pass_for_done():
    simulation = at(simulation_of({"at": "00:01", "spread": "100s", "queue": QUEUE}, [{}] * 10), "00:01:25")
    simulation.edit(at="09:00")
    simulation.crash()
    assert (last(simulation.wait(100))["outcome"], last(simulation)["reason"]) == (
        "Failed",
        "DefinitionChanged",
    )


def test_a_run_of_jobs_keeps_to_its_parallelism_and_names_those_that_failed():
    spec = {"at": "00:01", "jobTemplate": JOB, "forEach": {**SOURCE, "parallelism": 3}, **TOLD}
    simulation = simulation_of(spec, [{}] * 8)
    simulation.world.failing, simulation.world.job_time = {2, 5}, 10
    assert simulation.status.get("recentRuns", []) == at(simulation, "00:01:25").status["recentRuns"] == []
    run = last(at(simulation, "00:02:00"))
    assert (run["reason"], counts(run), simulation.world.most_jobs) == ("JobFailed", (6, 2, 0, 0), 3)
    assert [each["id"] for each in run["rows"]["failures"]] == ["2", "5"]
    assert len(notices(simulation)) == 1
    assert len(at(simulation, "00:04:00").world.stores["jobs"]) == 4


def test_forbid_skips_only_the_row_whose_job_is_still_going():
    spec = {"cron": "2 0 * * *", "jobTemplate": JOB, "concurrencyPolicy": "Forbid"}
    simulation = simulation_of(spec, [{"cron": "1,2 0 * * *"}, {}])
    simulation.world.job_time = 90
    at(simulation, "00:04:00")
    assert (got(simulation), counts(last(simulation))) == ([(0, "00:01"), (1, "00:02")], (1, 0, 0, 1))


def test_under_forbid_a_slot_waits_for_its_rows_backfill():
    spec = {"cron": "* * * * *", "jobTemplate": JOB, "concurrencyPolicy": "Forbid"}
    simulation = at(simulation_of(spec, [{}]), "00:01:50")
    simulation.world.job_time = 20
    simulation.annotate({names.BACKFILL: "2027-03-01T00:01:00Z/2027-03-01T00:01:00Z/a"})
    at(simulation, "00:02:50")
    assert (got(simulation), simulation.world.most_jobs_of_a_row) == (
        [(0, "00:01"), (0, "00:01"), (0, "00:02")],
        1,
    )


def test_too_many_jobs_are_refused_before_any_is_made(monkeypatch):
    monkeypatch.setattr("basalt.runtime.sweeps.fan_out.MAX_JOBS", 2)
    simulation = at(simulation_of({"at": "00:01", "jobTemplate": JOB}, [{}] * 3), "00:01:02")
    assert (got(simulation), last(simulation)["outcome"]) == ([], "Failed")
    assert "over 2 rows are due" in last(simulation)["message"]


@pytest.mark.parametrize("action", [{"http": HTTP}, {"jobTemplate": JOB}])
def test_a_retry_repeats_only_the_rows_that_failed_and_whose_next_slot_has_not_come(action):
    simulation = simulation_of({"at": "00:01", **action}, [{}, {}, {"cron": "1,2 0 * * *"}, {}])
    simulation.world.failing = {1, 2}
    at(simulation, "00:01:30").world.failing = set()
    at(simulation, "00:02:30")
    ask(simulation, names.RETRY, "2027-03-01T00:01:00Z/a")
    assert (got(simulation)[4:], counts(last(simulation))) == ([(2, "00:02"), (1, "00:01")], (1, 0, 1, 0))
    assert len({run_id for _, run_id, *_ in simulation.world.table.deliveries}) == 6
    assert ask(simulation, names.RETRY, "2027-03-01T00:02:00Z/b")["refused"]


def test_a_retry_is_refused_if_too_many_rows_failed(monkeypatch):
    monkeypatch.setattr("basalt.api.status.rows.MAX_FAILED_KEYS", 2)
    simulation = simulation_of({"at": "00:01", "queue": QUEUE}, [{"payload": "[]"}] * 3 + [{}])
    assert ask(at(simulation, "00:01:30"), names.RETRY, "latest/a")["refused"]


def test_a_retry_of_a_run_that_was_cancelled_across_a_failover_takes_just_the_rest():
    simulation = at(simulation_of({"at": "00:01", "spread": "100s", "queue": QUEUE}, [{}] * 10), "00:01:05")
    simulation.jam_status(22)
    simulation.wait(20).crash()
    simulation.annotate({names.CANCEL: "all/a"})
    assert (last(simulation.wait(10))["outcome"], counts(last(simulation))) == ("Cancelled", (3, 0, 0, 0))
    ask(simulation, names.RETRY, "2027-03-01T00:01:00Z/a")
    assert got(simulation) == [(number, "00:01") for number in range(10)]


def test_a_timeout_stops_the_jobs_of_a_run():
    spec = {"at": "00:01", "jobTemplate": JOB, "timeout": "30s", "forEach": {**SOURCE, "parallelism": 2}}
    simulation = simulation_of(spec, [{}] * 3)
    simulation.world.job_time = 600
    assert (last(at(simulation, "00:01:40"))["reason"], len(simulation.world.stopped)) == ("TimedOut", 2)


def test_rows_that_are_not_out_by_the_starting_deadline_are_missed():
    simulation = simulation_of({"at": "00:01", "queue": QUEUE, "startingDeadline": "30s"}, [{}]).wait(30)
    simulation.disturb("queue", "refused", 120)
    assert (last(simulation.wait(200))["outcome"], got(simulation)) == ("Missed", [])


def test_a_backfill_runs_each_rows_own_slots_and_spares_newer_rows():
    since = instant("2027-02-28T00:00:00Z")
    simulation = simulation_of({"at": "08:00", "queue": QUEUE}, [TOKYO, {"since": since}]).wait(5)
    simulation.annotate({names.BACKFILL: "2027-02-27T00:00:00Z/2027-02-28T12:00:00Z/a"})
    assert sorted(got(simulation.wait(10))) == [(0, "23:00"), (1, "08:00")]
    assert (simulation.status["backfill"]["total"], simulation.status["backfill"]["finished"]) == (3, 3)


def test_one_row_can_be_run_and_looked_up():
    simulation = simulation_of({"at": "08:00", "queue": QUEUE}, [{}, TOKYO]).wait(5)
    assert ask(simulation, names.RUN_ITEM, '{"id":"1"}/a')["runId"] == last(simulation)["runId"]
    assert (got(simulation), "lastSuccessfulTime" in simulation.status) == ([(1, "00:00")], False)
    ask(simulation, names.RUN_ITEM, '{"id":7}/b')
    assert "no row with the id '7'" in last(simulation)["message"]
    assert ask(simulation, names.RUN_ITEM, "7/c")["refused"]
    ask(simulation, names.LOOK_UP, '{"id":"1"}/a')
    assert simulation.status["rows"]["lookup"]["nextRunTime"] == "2027-03-01T23:00:00Z"


def test_each_round_serves_every_row():
    simulation = simulation_of({"after": ["extract"], "queue": QUEUE}, [{}, {}])
    simulation.add("extract", {"cron": "*/2 * * * *", "jobTemplate": JOB})
    assert got(at(simulation, "00:05:00")) == [(n, slot) for slot in ("00:02", "00:04") for n in (0, 1)]


def test_rows_with_times_of_their_own_are_stalled_on_either_side_of_after():
    follower = simulation_of({"after": ["extract"], "queue": QUEUE}, [{}, TOKYO])
    follower.add("extract", {"cron": "*/2 * * * *", "jobTemplate": JOB})
    assert (got(at(follower, "00:05:00")), follower.condition("Stalled")["status"]) == ([], "True")
    upstream = simulation_of({"cron": "*/2 * * * *", "http": HTTP}, [{}, TOKYO])
    report = upstream.add("report", {"after": ["x"], "jobTemplate": JOB})
    at(upstream, "00:05:00")
    assert (report.slots, *(each.condition("Stalled")["status"] for each in (report, upstream))) == (
        [],
        "True",
        "True",
    )


def test_adding_for_each_to_a_schedule_gives_no_row_a_slot_from_before():
    simulation = simulation_of({"at": "12:00", "queue": QUEUE}, [{"cron": "5,20 0 * * *"}], leader=False)
    simulation.edit(forEach=None)
    simulation.outage(1)
    at(simulation, "00:10:00").edit(forEach=SOURCE)
    assert got(at(simulation, "00:21:00")) == [(0, "00:20")]


def test_a_slot_in_a_failover_is_served_though_the_calendar_has_changed_meanwhile():
    simulation = simulation_of({"queue": QUEUE, "calendar": "office"}, [{"cron": "5 0 * * *"}])
    calendar = {"kind": "Calendar", "metadata": {"name": "office", "generation": 1}, "spec": {}}
    simulation.world.store("calendars", calendar)
    at(simulation, "00:04:50").outage(30)
    edited = {"metadata": {"name": "office", "generation": 2}, "spec": {"closed": ["2027-12-24"]}}
    edited["metadata"] = simulation.world.stores["calendars"]["office"]["metadata"] | edited["metadata"]
    simulation.world.store("calendars", calendar | edited)
    assert (got(at(simulation, "00:06:00")), simulation.status["counters"]["missed"]) == ([(0, "00:05")], 0)


@pytest.mark.parametrize("action", [{"http": HTTP}, {"jobTemplate": JOB}])
def test_each_try_takes_only_the_rows_that_failed_and_the_last_speaks_for_the_slot(action):
    simulation = simulation_of(
        {"at": "00:01", "retry": {"attempts": 3}, **action, **TOLD}, [{}, {}, {}, TOKYO]
    )
    simulation.world.failing = {1, 2}
    at(simulation, "00:01:30").world.failing = {2}
    at(simulation, "00:03:00").world.failing = set()
    at(simulation, "00:06:00")
    assert sorted(number for number, _ in got(simulation)) == [0, 1, 1, 2, 2, 2]
    assert (last(simulation)["outcome"], counts(last(simulation)), notices(simulation)) == (
        "Succeeded",
        (3, 0, 0, 0),
        [],
    )


def test_the_tries_of_a_row_end_at_its_own_next_slot():
    spec = {"http": HTTP, "retry": {"attempts": 3, "delay": "2m"}}
    simulation = simulation_of(spec, [{"cron": "1,2 0 * * *"}, {"cron": "1 0 * * *"}])
    simulation.world.failing = {0, 1}
    at(simulation, "00:01:30").world.failing = set()
    at(simulation, "00:09:00")
    assert got(simulation)[2:] == [(0, "00:02"), (1, "00:01")]
    assert (last(simulation)["reason"], counts(last(simulation))) == ("Superseded", (1, 0, 1, 0))


def test_status_keeps_only_so_many_rows_for_their_next_try(monkeypatch):
    monkeypatch.setattr("basalt.core.rows.outcomes.MAX_KEPT_BYTES", 40)
    spec = {"http": HTTP, "retry": {"attempts": 2, "delay": "1h"}}
    simulation = simulation_of(spec, [{"cron": f"{minute} 0 * * *"} for minute in (1, 2, 3)])
    simulation.world.failing = {0, 1, 2}
    assert len(at(simulation, "00:04:00").status["waiting"]) == 2
    assert "status has no room" in last(simulation)["message"]


def test_a_row_that_keeps_failing_does_not_pause_the_others():
    simulation = simulation_of({"every": "minute", "http": HTTP, "pauseAfterFailures": 2}, [{}, {}])
    simulation.world.failing = {0}
    assert not at(simulation, "00:03:30").status["suspended"]
    simulation.world.failing = {0, 1}
    assert at(simulation, "00:05:30").status["suspended"]


def test_a_rows_job_whose_pod_was_interrupted_is_no_success():
    simulation = simulation_of({"at": "00:01", "jobTemplate": JOB}, [{}])
    simulation.world.job_time = 10**6
    job = ByHand(at(simulation, "00:02:00"))
    job.pod_is_deleted()
    job.pod_is(pod_status("Succeeded", job.ended(0)))
    job.job_ends(succeeded=True)
    run = last(simulation.wait(70))
    assert (run["outcome"], run["reason"], counts(run)) == ("Unknown", "PodInterrupted", (0, 1, 0, 0))


def test_a_row_with_a_bad_zone_cannot_be_run_alone():
    simulation = simulation_of({"at": "08:00", "jobTemplate": JOB}, [{"zone": "Mars"}]).wait(5)
    ask(simulation, names.RUN_ITEM, '{"id":"0"}/a')
    assert (got(simulation), last(simulation)["reason"]) == ([], "ItemFailed")
