"""The operator tells of a handed-over CronJob that no Schedule serves, in any shard."""

import asyncio

from basalt.cluster.resources import EVENTS, custom
from basalt.runtime.cron_jobs import unserved
from basalt.runtime.cron_jobs.unserved import UnservedCronJobs
from rig.api_server import ApiServer
from rig.simulation.cron_job import CronJob
from rig.simulation.simulation import Simulation

SCHEDULES = custom("Schedule").path("ns")


class Shard:
    """The simulation has this shard's objects, and the server has the Schedules of the others."""

    def __init__(self, server):
        self.server, self.simulation, self.leads = server, Simulation({"fromCronJob": {}}), True
        cache, world = self.simulation.leader.controller.cache, self.simulation.world
        self._finder = UnservedCronJobs(server.api(), cache, lambda: self.leads, lambda: world.now)

    async def reported_within(self, seconds):
        seen = set()
        for _ in range(seconds // unserved.POLL):
            self.simulation.wait(unserved.POLL)
            await self._finder.check()
            seen |= {sample.labels["name"] for sample in self._finder.family().samples}
        return seen

    def hand_over(self, name):
        cron_job = CronJob(self.simulation.world, name)
        cron_job.hand_over()
        return cron_job

    @property
    def events(self):
        return [each["involvedObject"]["name"] for each in self.server.objects[EVENTS.path("ns")].values()]


def on_a_shard(story):
    async def play():
        server = ApiServer()
        server.resources.add(EVENTS)
        async with server.serving():
            await story(Shard(server))

    asyncio.run(play())


def test_a_cron_job_is_reported_from_the_loss_of_its_schedule_until_it_is_handed_back():
    async def story(shard):
        cron_job = shard.hand_over("x")
        CronJob(shard.simulation.world, "off", suspend=True)
        assert (await shard.reported_within(120), shard.server.requests) == (set(), [])
        shard.simulation.delete()
        assert (await shard.reported_within(200), shard.events) == ({"x"}, ["x"])
        shard.leads = False
        assert not await shard.reported_within(10)
        shard.leads = True
        assert (await shard.reported_within(80), shard.events) == ({"x"}, ["x"])
        cron_job.edit({})
        assert not await shard.reported_within(10)

    on_a_shard(story)


def test_a_schedule_that_comes_a_little_later_or_to_another_shard_raises_no_alarm():
    async def story(shard):
        shard.hand_over("late")
        shard.hand_over("theirs")
        assert not await shard.reported_within(50)
        shard.simulation.add("late", {"fromCronJob": {}})
        shard.server.put(SCHEDULES, "clock", spec={"fromCronJob": {"name": "theirs"}})
        assert (await shard.reported_within(300), shard.events) == (set(), [])
        assert len(shard.server.requests) <= 3

        shard.server.objects[SCHEDULES].clear()
        assert await shard.reported_within(unserved.RECHECK + 80) == {"theirs"}

    on_a_shard(story)
