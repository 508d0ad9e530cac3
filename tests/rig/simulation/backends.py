"""The brokers and the endpoints of the simulation, behind the interface of the real launchers."""

from basalt.api.reasons import Problem, Reason
from basalt.core.launch import Accepted, Failed, Mark, Origin, Refused
from basalt.core.queue_requests import FINAL, CheckRun, Unreadable, WatchQueue
from rig.simulation.api_server import Exchange, Unanswered

_DOWN = Problem(Reason.BACKEND_UNAVAILABLE, "down")
_NO_SECRET = Problem(Reason.SECRET_UNUSABLE, "no such Secret")


class Backends:
    """Stands for the dispatcher, for every launcher but that of Jobs, and for egress."""

    def __init__(self, world, clock, jobs):
        self._world, self._clock, self._jobs = world, clock, jobs

    def launcher(self, action):
        return self._jobs if action.job_template else self

    async def launch(self, launches):
        (launch,) = launches
        if self._world.missing_secret:
            return [Refused(_NO_SECRET)]
        return [await (self._push(launch) if launch.action.queue else self._call(launch))]

    async def _push(self, launch):
        try:
            repeat, mark, *foreign = await Exchange("queue", launch.run_id, lambda: self._world.push(launch))
        except Unanswered as error:
            return Refused(_DOWN, maybe_sent=error.sent)
        return Accepted(self._clock(), repeat, mark, foreign=any(foreign))

    async def _call(self, launch):
        if launch.on_sent:
            launch.on_sent()

        def serve():
            status, exchange.takes = self._world.call(launch)
            return status

        exchange = Exchange("http", launch.run_id, serve)
        try:
            status = await exchange
        except Unanswered:
            return Failed(Problem(Reason.HTTP_FAILED, "no reply"), passing=True, unanswered=True)
        if status >= 300:
            return Failed(Problem(Reason.HTTP_FAILED, f"it answered {status}"), passing=status >= 500)
        return Accepted(self._clock())

    async def verify(self, owner, action):
        return _NO_SECRET if self._world.missing_secret else None

    async def mark(self, owner, action):
        def read():
            origins = Origin.SCHEDULE, Origin.MANUAL, Origin.BACKFILL, Origin.RETRY
            keys = (self._world.mark_key(owner, action, origin) for origin in origins)
            slots, *others = (self._world.marks.get(key, (Mark(0, 0),))[0] for key in keys)
            return Mark(slots.position, slots.count, *(each.position for each in others))

        try:
            return await Exchange("queue", owner.uid, read)
        except Unanswered:
            return None

    def watch(self, request, listen, wanted, later, run):
        """As `QueueWatch`. A long wait is polled less and less often, so that a simulated day stays cheap."""
        queues, began = self._world.queues, self._world.elapsed
        failures = 0

        def look_at_queue():
            answer = queues.consumption(request.queue)
            if wanted() and (answer.stuck_since is None) != request.consumed:
                listen(answer)
            elif wanted():
                later(60, look_at_queue)

        async def look_at_run():
            nonlocal failures
            is_check = isinstance(request, CheckRun)
            arguments = request.queue, request.run_id, is_check and request.withdraw
            try:
                answer = await Exchange("queue", f"look {request.run_id}", lambda: queues.look(*arguments))
                failures, is_news = 0, is_check or request.unreadable or answer.progress in FINAL
            except Unanswered:
                failures += 1
                answer, is_news = Unreadable(_DOWN), is_check or (failures >= 10 and not request.unreadable)
            if is_news:
                listen(answer)
            else:
                poll()

        def poll():
            quiet = 0 if isinstance(request, CheckRun) else queues.quiet_for(request.run_id)
            pause = max(0.5, (self._world.elapsed - began) / 100, quiet)
            later(pause, lambda: wanted() and run(look_at_run()))

        later(60, look_at_queue) if isinstance(request, WatchQueue) else poll()

    async def endpoint(self, namespace, spec):
        return None, {}

    async def check(self, owner, spec, target):
        """Every address is open."""
