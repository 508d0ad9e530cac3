"""What a release has written into status must mean the same to every later one."""

import json
from functools import partial
from pathlib import Path

import pytest

from basalt.api.names import Kind
from basalt.api.status import summary as status
from basalt.api.status.run import Item
from basalt.core import definition
from basalt.core.identity import Owner, item_id, job_name, request_id, slot_id, spread_offset
from basalt.core.launch import RUN_ORIGINS, Mark
from rig.simulation.simulation import Simulation

STORED = json.loads(Path(__file__).with_name("stored_status.json").read_text())
IN_FLIGHT = json.loads(Path(__file__).with_name("stored_in_flight.json").read_text())
"""Objects, Jobs and marks as release 0.1.0 left them in the simulation, and the runs that it launched."""


def test_a_stored_status_opens_whole():
    assert json.loads(status.dump(status.load(json.dumps(STORED["status"])))) == STORED["status"]


def test_its_digests_still_match_its_spec_so_that_an_upgrade_is_no_edit():
    read, ledger = definition.read(Kind.SCHEDULE, STORED), STORED["status"]["ledger"]
    assert (read.when, read.plan.target) == (ledger["when"], ledger["target"])


def test_ids_and_names_never_change():
    owner = Owner(Kind.SCHEDULE, "team", "nightly.backup", "4f6c")
    run_id = slot_id(owner, 1_800_000_000)
    assert [run_id, request_id(owner, 7), item_id(run_id, Item("42", "acme")), job_name(owner, run_id)] == [
        "0925c075d96e-1800000000",
        "0925c075d96e-r7",
        "0925c075d96e-1800000000-f50fe819edbebfad",
        "nightly-backup-1800000000-0925c0",
    ]
    assert spread_offset("team", "nightly.backup", 600) == 347


@pytest.mark.parametrize("moment", IN_FLIGHT)
def test_work_that_the_first_release_left_in_flight_is_finished_once(moment):
    stored = IN_FLIGHT[moment]
    spec, uid = stored["object"]["spec"], stored["object"]["metadata"]["uid"]
    upgraded = Simulation(spec, stored["time"], leader=False)
    world = upgraded.world
    upgraded.delete()
    world.store("objects", stored["object"], kind=upgraded.kind)
    for job in stored["jobs"]:
        world.later(40, partial(world.finish, world.store("jobs", job), "Complete"))
    for queue, origin, position, count in stored["marks"]:
        prefix = spec.get("queue", {}).get("options", {}).get("prefix") if queue == "work" else None
        world.marks[uid, world.redis_server, queue, prefix, origin] = Mark(position, count), frozenset()
    upgraded.outage(1)
    upgraded.wait(200).edit(suspend=True)
    after = upgraded.wait(200).status

    ran = stored["ran"] + [each.run_id for each in world.executions if each.origin in RUN_ORIGINS]
    counters, before = after["counters"], stored["object"]["status"]
    assert len(set(ran)) == len(ran)
    assert not (after["active"] or after["waiting"] or after["ledger"]["outbox"] or counters["unknown"])
    assert counters["failed"] == before["counters"]["failed"]
    assert (
        counters["started"] == (counters["found"] // 3 if "find" in spec else len(ran)) > len(stored["ran"])
    )
    notices = [each for each in world.executions if each.origin == "onFailure"]
    assert len(notices) >= len(before["ledger"]["outbox"])
