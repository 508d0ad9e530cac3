"""Launches, and the launchers that take them, with Secrets held in a dict in place of a cluster."""

from uuid import uuid4

from basalt.actions.outside import launchers
from basalt.api.actions.action import Action
from basalt.api.names import Kind
from basalt.api.status.run import Trigger
from basalt.core.identity import Owner, item_id, slot_id
from basalt.core.launch import Launch, Origin
from basalt.egress import Egress, Guard, Secrets

SLOT = 1_800_000_000
SLOT_TEXT = "2027-01-15T08:00:00Z"


def new_owner(namespace="shop"):
    return Owner(Kind.SCHEDULE, namespace, "digest", str(uuid4()))


def launch_of(action, owner=None, position=SLOT, origin=Origin.SCHEDULE, item=None, **more):
    """`action` is written as in YAML. With `item`, the launch is in the item origin."""
    owner = owner or new_owner()
    run_id = slot_id(owner, position)
    if item:
        origin, run_id = Origin.ITEM, item_id(run_id, item)
    action = Action.model_validate(action)
    return Launch(
        owner, action, origin, position, run_id, Trigger.SCHEDULE, position, "UTC", item=item, **more
    )


class Outside:
    """The real launchers, which may dial only `allowed`."""

    def __init__(self, allowed=("127.0.0.1/32",)):
        self.secrets = {}
        self.leads = True
        self.egress = Egress(Guard(allowed), Secrets(self._fetch))
        self.launchers = launchers(self.egress, lambda: self.leads)

    def secret(self, name, **data):
        """Write a Secret, and return a reference to its first key."""
        self.secrets[name] = {key: value.encode() for key, value in data.items()}
        return {"name": name, "key": next(iter(data))}

    def launcher(self, launch):
        return self.launchers[launch.action.queue.driver if launch.action.queue else "http"]

    async def send(self, launch):
        (receipt,) = await self.send_all([launch])
        return receipt

    async def send_all(self, launches):
        return await self.launcher(launches[0]).launch(launches)

    async def verify(self, launch):
        return await self.launcher(launch).verify(launch.owner, launch.action)

    async def mark(self, launch):
        return await self.launcher(launch).mark(launch.owner, launch.action)

    async def _fetch(self, namespace, name):
        return self.secrets.get(name)
