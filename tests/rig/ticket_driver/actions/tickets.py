"""How the `tickets` driver sends, and how its result is read."""

import json
import time
from dataclasses import replace

from basalt.actions.base_launcher import BaseLauncher
from basalt.actions.message import plain_message, refused
from basalt.core.launch import Accepted
from basalt.core.queue_requests import Progress, Sighting, Unreadable
from basalt.egress import Refusal


async def _address(egress, owner, queue, run_id=""):
    target = await egress.target(owner.namespace, queue.url, queue.url_from, queue.traits.schemes)
    return replace(target, url=target.url.with_scheme("http") / str(queue.options.desk) / run_id)


class Filing(BaseLauncher):
    batch = parallel = 1

    async def check(self, owner, action):
        await self._egress.resolve(await _address(self._egress, owner, action.queue))

    async def launch(self, launches):
        (launch,) = launches
        try:
            target = await _address(self._egress, launch.owner, launch.action.queue, launch.run_id)
            body = plain_message(launch, time.time())
            await self._egress.request("PUT", target, timeout=30, limit=0, body=body, permit=self._permit)
        except Refusal as refusal:
            return [refused(refusal)]
        return [Accepted(time.time())]


class Asking:
    def __init__(self, egress, permit):
        self._egress = egress

    async def look(self, owner, requests):
        return [await self._look(owner, request) for request in requests]

    async def _look(self, owner, request):
        try:
            target = await _address(self._egress, owner, request.queue, request.run_id)
            reply = await self._egress.request("GET", target, timeout=30, limit=100)
        except Refusal as refusal:
            return Unreadable(refusal.problem)
        return Sighting(Progress(reply.body.decode()))


def rendered(launch, fired_at):
    return {"desk": launch.action.queue.options.desk, "body": json.loads(plain_message(launch, fired_at))}


launcher, reader = Filing, Asking
