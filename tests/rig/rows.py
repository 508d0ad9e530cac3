"""A Schedule with forEach, without its clock: the real engine, sources and launchers."""

import json
from dataclasses import replace

from basalt.api.instant import instant
from basalt.api.schedule import ScheduleSpec
from basalt.api.status.rows import RowProgress, Span
from basalt.core.launch import Origin
from basalt.core.row_requests import CatchingUp, Checked, Cursor, FanOut, Gate, LookUp, Survey
from basalt.runtime.launch.dispatch import JOB, Dispatcher
from basalt.runtime.sweeps.runner import Sweeps
from rig.launches import Outside, launch_of, new_owner

EIGHT = int(instant("2027-01-15T08:00:00Z"))
ALL_ROWS = RowProgress(to_do=(Span(),))


class Fanner:
    """One replica's view of one Schedule."""

    def __init__(self, owner=None):
        self.outside, self.owner = Outside(), owner or new_owner()
        self.dispatcher = Dispatcher({**self.outside.launchers, JOB: None})
        self._sweeps = Sweeps(self.dispatcher, self.outside.egress)
        self.reports = []

    def define(self, source, action, **fields):
        self.action = action
        self.spec = ScheduleSpec.model_validate({"forEach": source, **action, **fields})
        return self

    def another_leader(self):
        other = Fanner(self.owner)
        other.action, other.spec = self.action, self.spec
        return other

    async def survey(self, after=EIGHT - 30, until=EIGHT + 29, checked=None, keep=1):
        catching_up, checked = CatchingUp(until - 59, keep), checked or Checked()
        return await self._serve(
            Survey(self.spec.for_each, self.spec.cadence, after, until, 1000, catching_up, checked)
        )

    async def look_up(self, item):
        return await self._serve(LookUp(self.spec.for_each, self.spec.cadence, item, "asked"))

    async def run(self, slot=EIGHT, /, open_before=(), **changes):
        launch = launch_of(self.action, self.owner, slot, Origin.ITEM, id_field=self.spec.for_each.id_field)
        cursor = Cursor("rows", slot, open_before)
        order = FanOut(
            launch,
            self.spec.for_each,
            self.spec.cadence,
            slot,
            None,
            None,
            None,
            cursor,
            ALL_ROWS,
            Gate(launch.run_id, forbids=False),
        )
        return await self._serve(replace(order, **changes))

    def _serve(self, order):
        return self._sweeps.serve(self.owner, order, self.reports.append)


def entries(broker, stream="work"):
    """The messages of a stream, with their JSON fields read."""
    return [
        {
            key: json.loads(text) if key in ("item", "items", "payload") else text
            for key, text in fields.items()
        }
        for _, fields in broker.client.xrange(stream)
    ]
