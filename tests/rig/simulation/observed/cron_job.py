"""A CronJob of an observed history. It has slots at some minutes of each hour, and rests between them."""

from rig.simulation.cron_job import CronJob


class HourlyCronJob(CronJob):
    _is_resting = False

    def edit(self, annotations=None, **spec):
        super().edit(annotations, **spec)
        self._world.later(0.1, self._wake)

    @property
    def _minutes(self):
        return [int(minute) for minute in self.body["spec"]["schedule"].split()[0].split(",")]

    def _latest_slot(self):
        minute = int(self._world.now) // 60
        return 60 * (minute - min((minute - each) % 60 for each in self._minutes))

    def _rest(self):
        world, self._is_resting = self._world, True
        self._uid, minute = self.body["metadata"]["uid"], int(world.now) // 60 + 1
        until = 60 * (minute + min((each - minute) % 60 for each in self._minutes))
        world.later(
            min(until - world.now + 0.01, 5 if self.body["status"].get("active") else 3600), self._wake
        )

    def _wake(self):
        if self._is_resting and self.body and self.body["metadata"]["uid"] == self._uid:
            self._is_resting = False
            self._sync()

    def _run(self, job, slot):
        self._world.start_for_cron_job(self._name, job, slot)
