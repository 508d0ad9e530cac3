"""The rules, fed with the states that a real node gave. `./scripts/test --node` records them."""

import pytest

from basalt.cli.live import pod_logs
from rig.node.recordings import FOLDER, recorded, state_of
from rig.node.replay import replay
from rig.node.scenarios import SCENARIOS
from rig.simulation.observed import families
from rig.simulation.observed.play import Play
from rig.simulation.simulation import JOB, Simulation
from rig.simulation.world import World

SETTLED = 200


def each(scenarios):
    return pytest.mark.parametrize("scenario", scenarios, ids=lambda scenario: scenario.name)


def only_run(simulation):
    (run,) = simulation.wait(SETTLED).status["recentRuns"]
    return run


def test_every_recording_is_replayed():
    assert {path.stem for path in FOLDER.iterdir()} == {scenario.name for scenario in SCENARIOS}


@each(SCENARIOS)
def test_a_run_ends_as_it_did_on_the_node(scenario):
    scenario.check(only_run(replay(scenario)))


@each(SCENARIOS)
def test_its_cause_outlives_a_crash_of_the_leader_at_any_state(scenario):
    for moment in sorted({int(line["at"]) + 1 for line in recorded(scenario.name)}):
        simulation = replay(scenario).wait(moment)
        simulation.crash()
        scenario.check(only_run(simulation))


class Listing:
    def __init__(self, simulation):
        self._pods = simulation.world.stores["pods"]

    async def list(self, path, **_):
        return [*self._pods.values()]


@each(SCENARIOS)
async def test_basalt_logs_finds_the_log_or_says_why_there_is_none(scenario):
    simulation = replay(scenario)
    run = only_run(simulation)
    located = pod_logs.locate(Listing(simulation), simulation.body, run)
    if scenario.log:
        assert (await located).container == (scenario.run.get("container") or "main")
    else:
        with pytest.raises(pod_logs.NoLog, match=scenario.no_log):
            await located


def container_states(spec, status):
    """Whether a program exits with 1 or 3, or a sidecar with 0 or 143, is the program's own affair."""
    sidecars = {
        each["name"] for each in spec.get("initContainers", ()) if each.get("restartPolicy") == "Always"
    }
    for key in ("initContainerStatuses", "containerStatuses"):
        for container in status.get(key, ()):
            is_sidecar = container["name"] in sidecars
            words = state_of(container).split()[: 1 if is_sidecar else 2]
            yield status["phase"], "sidecar" if is_sidecar else key, *words


def test_the_simulations_pods_take_only_states_that_the_node_gave(monkeypatch):
    real = {
        state
        for scenario in SCENARIOS
        for line in recorded(scenario.name)
        if "pods" in line
        for state in container_states(scenario.template["spec"]["template"]["spec"], line["pods"]["status"])
    }
    simulated, store = set(), World.store

    def noting(world, resource, body, **parts):
        stored = store(world, resource, body, **parts)
        if resource == "pods":
            simulated.update(container_states(stored["spec"], stored["status"]))
        return stored

    monkeypatch.setattr(World, "store", noting)
    for fails in (False, True):
        plain = Simulation({"every": "minute", "jobTemplate": JOB})
        plain.world.job_fails = fails
        plain.wait(70)
    for seed in range(8):
        Play(families.generate("pods", seed)).run()

    assert {state[1] for state in simulated} == {"containerStatuses", "initContainerStatuses", "sidecar"}
    assert simulated <= real
