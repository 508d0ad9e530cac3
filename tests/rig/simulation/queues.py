"""The simulation's workers, and what a broker can tell of the messages that it has."""

from dataclasses import dataclass

from basalt.core.launch import RUN_ORIGINS
from basalt.core.queue_requests import NOT_CONSUMED_AFTER, Consumption, Progress, Sighting


@dataclass
class Message:
    uid: str
    queue: str
    at: float
    is_awaited: bool
    progress: Progress = Progress.WAITING
    is_given_up: bool = False


class Queues:
    """Jobs take as long, and fail as often, as the world's Jobs do."""

    def __init__(self, world):
        self._world = world
        self.messages = {}
        """By run id, those that are awaited or that no worker has taken."""
        self.workers_are_up = True
        self.shows_running = True
        """Celery does not."""
        self.keeps_results = True

    def add(self, launch):
        queue, world = launch.action.queue, self._world
        is_awaited = bool(queue.await_result) and launch.origin in RUN_ORIGINS
        if is_awaited or not self.workers_are_up:
            message = Message(launch.owner.uid, queue.name, world.now, is_awaited)
            if is_awaited:
                going = [key for key, other in self.messages.items() if _overlaps(message, other)]
                world.overlaps += [(message.uid, key, launch.run_id) for key in going]
            self.messages[launch.run_id] = message
            self._work()

    def start_workers(self):
        self.workers_are_up = True
        self._work()

    def _work(self):
        world = self._world
        for message in self.messages.values() if self.workers_are_up else ():
            if message.progress is Progress.WAITING:
                message.progress = Progress.RUNNING
                ending = Progress.FAILED if world.job_fails else Progress.SUCCEEDED
                world.later(world.job_time, lambda each=message, to=ending: setattr(each, "progress", to))

    def quiet_for(self, run_id):
        """For how long a look at the message is known to find nothing new."""
        return 0

    def look(self, queue, run_id, withdraw):
        message = self.messages.get(run_id)
        if message is None or message.queue != queue.name:
            return Sighting(Progress.LOST if self.shows_running else Progress.UNSEEN)
        if withdraw and message.progress is Progress.WAITING:
            message.progress = Progress.WITHDRAWN
        # A worker cannot be stopped, so a policy no longer counts a run that was cancelled or timed out.
        message.is_given_up |= bool(withdraw)
        is_running = message.progress is Progress.RUNNING
        has_ended = message.progress in (Progress.SUCCEEDED, Progress.FAILED)
        if not self.shows_running and (is_running or (has_ended and not self.keeps_results)):
            return Sighting(Progress.UNSEEN)
        if has_ended and not self.keeps_results:
            return Sighting(Progress.LOST)
        return Sighting(message.progress, *((3, "KeyError") if message.progress is Progress.FAILED else ()))

    def consumption(self, queue):
        waiting = [
            e.at for e in self.messages.values() if (e.queue, e.progress) == (queue.name, Progress.WAITING)
        ]
        return Consumption(
            min((at for at in waiting if at + NOT_CONSUMED_AFTER <= self._world.now), default=None)
        )


def _overlaps(message, other):
    return (
        other.is_awaited
        and not other.is_given_up
        and other.uid == message.uid
        and other.progress in (Progress.WAITING, Progress.RUNNING)
    )
