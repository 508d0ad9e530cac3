"""The stand-in for the kubelet takes a Pod through the states that the real node did.

`test_pods.py` holds the node to the same recordings, so the two cannot drift apart.
"""

import pytest

from rig.cluster import own_cluster
from rig.node.recordings import ending, pod_states, recorded, trimmed
from rig.node.scenarios import CAUSES, LIFECYCLES
from rig.node.stage import selected, staged

SCENARIOS = [scenario for scenario in (*CAUSES, *LIFECYCLES) if scenario.stand_in]


@pytest.fixture(scope="module")
def plays(request, tmp_path_factory):
    with (
        own_cluster() as cluster,
        staged(cluster, tmp_path_factory.mktemp("operators")) as stage,
        stage.side_by_side(selected(request), at_once=len(SCENARIOS)) as futures,
    ):
        yield futures


@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda scenario: scenario.name)
def test_the_stand_in_passes_through_the_nodes_states(plays, scenario):
    played = plays[scenario.name].result()
    ours, nodes = trimmed(played.changes), recorded(scenario.name)

    assert not set(pod_states(nodes)) - set(pod_states(ours))
    # A real kubelet looks once a second, and so can miss that a brief container runs.
    assert not [state for state in set(pod_states(ours)) - set(pod_states(nodes)) if "running" not in state]
    assert ending(ours) == ending(nodes)
    assert {key: played.run.get(key) for key in scenario.run} == scenario.run
