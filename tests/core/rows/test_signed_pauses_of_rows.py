"""`basalt pause` and `basalt resume` sign their requests, so the turn that takes one waits for a check."""

import pytest

from basalt.api import names
from basalt.api.instant import stamp
from basalt.api.signatures import KEYS, RESUMED, Signature
from rig.simulation.by_hand import at
from rig.simulation.rows import simulation_of
from rig.simulation.simulation import QUEUE


@pytest.mark.parametrize("resumed_at", ["00:01:05", "00:03:05"])
def test_a_resume_neither_serves_nor_misses_the_slots_of_the_pause(resumed_at):
    x = at(simulation_of({"queue": QUEUE}, [{"cron": "* * * * *"}]), "00:00:50")
    x.annotate({names.PAUSED: "cut-over"})
    at(x, resumed_at)
    x.annotate({names.PAUSED: None, KEYS[RESUMED]: str(Signature("alice", stamp(x.world.now), "", ""))})
    x.wait(60)
    assert [x.world.now - slot < 10 for _, _, slot, _ in x.world.table.deliveries] == [True]
    assert [run["outcome"] for run in x.status["recentRuns"]] == ["Succeeded"]
