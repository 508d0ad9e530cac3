"""What stays small however many rows there are."""

import json

from rig.simulation.by_hand import at
from rig.simulation.rows import simulation_of
from rig.simulation.simulation import JOB, QUEUE


def test_status_has_a_bound_whatever_the_number_of_good_bad_and_failing_rows(monkeypatch):
    monkeypatch.setattr("rig.simulation.table.PAGE", 500)
    table = [{}, {"zone": "Mars/Olympus"}, {"payload": "[]"}] * 2000
    simulation = at(simulation_of({"at": "00:01", "queue": QUEUE}, table), "00:01:40")
    rows = simulation.status["recentRuns"][0]["rows"]
    assert (rows["sent"], rows["failed"], simulation.status["rows"]["bad"]) == (2000, 2000, 2000)
    assert max(len(json.dumps(status)) for _, status in simulation.world.statuses) < 25_000


def test_ten_jobs_go_at_once_by_default():
    simulation = simulation_of({"at": "00:01", "jobTemplate": JOB}, [{}] * 25)
    simulation.world.job_time = 10
    assert at(simulation, "00:02:00").status["recentRuns"][0]["rows"]["sent"] == 25
    assert simulation.world.most_jobs == 10
