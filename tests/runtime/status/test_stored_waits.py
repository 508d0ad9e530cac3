"""Status from the release with groups and order opens whole, with its waits, places and open incidents."""

import json
from pathlib import Path

import pytest

from basalt.api import names
from basalt.api.status import summary as status
from basalt.core.queue_requests import Progress
from rig.simulation.by_hand import at, finish
from rig.simulation.queues import Message
from rig.simulation.simulation import Simulation

STORED = json.loads(Path(__file__).with_name("stored_waits.json").read_text())
"""At 02:10, x has failed and paged, and report waits for it. One member has the place, and two wait."""


@pytest.mark.parametrize("name", [name for name in STORED if name != "group"])
def test_each_status_opens_whole(name):
    stored = STORED[name]["status"]
    assert json.loads(status.dump(status.load(json.dumps(stored)))) == stored


def test_a_new_leader_keeps_the_place_the_line_the_wait_and_the_incident():
    x = Simulation(STORED["x"]["spec"], leader=False)
    for name, stored in STORED.items():
        (x.subjects.get(name) or x.add(name, stored["spec"])).label(**stored["labels"])
    at(x, "02:10:00").world.job_time = 10**7
    for name, stored in STORED.items():
        x.subjects[name].store_status(stored["status"])
    (held,) = x.subjects["holder"].status["active"]
    message = Message("uid-holder-1", "work", x.world.now, True, Progress.RUNNING)
    x.world.queues.messages[held["runId"]] = message

    def launched():
        return [each.uid.split("-")[1] for each in x.world.executions if not each.origin.startswith("on")]

    def incident_is_open():
        return [not each.get("resolvedAt") for each in x.status["ledger"]["incidents"]] == [True]

    x.outage(8)
    assert x.wait(120) and launched() == [] and incident_is_open()

    message.progress = Progress.SUCCEEDED
    assert x.wait(60) and launched() == ["second"]
    finish(x.subjects["second"], then=10)
    x.annotate({names.RETRY: "latest/1"})
    finish(x.wait(5), then=10)
    assert launched() == ["second", "third", "x", "report"]
    assert not incident_is_open()
