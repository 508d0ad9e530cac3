"""A simulation whose Jobs run until a test ends them."""

from basalt.api import names
from rig.simulation.simulation import Simulation


def cluster(spec):
    """It starts just after midnight. Its first object is named x."""
    simulation = Simulation(spec)
    simulation.world.job_time = 10**7
    return simulation


def at(simulation, time, day=1):
    return simulation.wait_until(f"2027-03-{day:02}T{time}Z")


def running(simulation):
    """The names of the objects whose Jobs are at work, once for each Job."""
    return sorted(uid.split("-")[1] for uid, _ in simulation.world.running.values())


def finish(subject, ending="Complete", which=0, then=1):
    """End the object's oldest Job that is at work, or another, and let `then` seconds pass."""
    world, uid = subject.world, subject.body["metadata"]["uid"]
    jobs = [
        job
        for job in world.stores["jobs"].values()
        if job["metadata"]["uid"] in world.running and job["metadata"]["labels"][names.OWNER] == uid
    ]
    world.finish(jobs[which], ending)
    world.run(then)
