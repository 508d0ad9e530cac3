"""The real code that resolves a deleted object's incidents, on virtual time."""

from basalt.core.notices import pager
from basalt.runtime.launch import last_calls
from rig.simulation.table import Nap


class LastCalls:
    """Stands in for the dispatcher. An object of the simulation never moves to another shard."""

    def __init__(self, later, run, launch):
        self._later, self._run, self._launch = later, run, launch
        self.calling = {}

    def make(self, entry):
        if entry.state and (calls := pager.last_calls(entry.definition, entry.state)):
            self._run(last_calls.make(self, calls, self._is_deleted, self._sleep))

    async def send(self, launches):
        receipts = []
        for launch in launches:
            self.calling[id(launch)] = launch
            receipts.append(await self._launch(launch))
            self.calling.pop(id(launch), None)
        return receipts

    async def _is_deleted(self):
        return True

    async def _sleep(self, seconds):
        nap = Nap()
        self._later(seconds, lambda: nap.resume())
        await nap
