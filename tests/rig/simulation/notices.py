"""A simulation whose hooks' launches can be read."""

from rig.simulation.simulation import QUEUE, Simulation

ALERTS = {"queue": {**QUEUE, "name": "alerts"}}


def recording(spec):
    """A simulation, and the launches that Redis took for its hooks."""
    simulation, sent = Simulation(spec), []
    push = simulation.world.push

    def record(launch):
        repeat, mark = push(launch)
        if not repeat and launch.action.queue.name == "alerts":
            sent.append(launch)
        return repeat, mark

    simulation.world.push = record
    return simulation, sent
