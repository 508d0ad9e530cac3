"""The marks that release 0.1.0 (commit e8879f0) wrote keep their meaning. Never regenerate the fixture."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from basalt.api.hooks import Hook
from basalt.api.names import Kind
from basalt.api.status.run import Item
from basalt.core.identity import Owner
from basalt.core.launch import Mark, Origin
from rig.launches import SLOT, launch_of

STORED = json.loads(Path(__file__).with_name("stored_marks.json").read_text())
OWNER = Owner(Kind.SCHEDULE, "shop", "digest", "6f1c2a0e-5b7d-4c39-9a41-0d8e3f2b7c15")


@pytest.mark.parametrize("stored", STORED, ids=lambda stored: stored["queue"]["name"])
async def test_a_stored_mark_stops_repeats_and_lets_the_next_launch_through(outside, broker, stored):
    broker.client.hset(stored["key"], mapping=stored["fields"])
    action = {"queue": {**stored["queue"], "url": broker.url}}
    origins = [Origin.MANUAL, Origin.BACKFILL, Hook.ON_FAILURE, Hook.ON_ERROR, Hook.ON_RUN]

    def launches(step):
        numbered = [
            replace(launch_of(action, OWNER, 7 + step, origin), run_id=origin.value) for origin in origins
        ]
        item = launch_of(action, OWNER, item=Item(str(50 + step)))
        return [launch_of(action, OWNER, SLOT + 60 * step), item, *numbered]

    mark = await outside.mark(launches(0)[0])
    assert (mark, mark.manual, mark.backfill) == (Mark(SLOT, 2), 7, 7)
    assert [each.repeat for each in await outside.send_all(launches(0))] == [True] * 7
    assert broker.client.keys() == [stored["key"]]

    receipts = await outside.send_all(launches(1))
    assert [each.repeat for each in receipts] == [False] * 7
    assert [each.mark for each in receipts] == [Mark(SLOT + 60, 3), Mark(SLOT, 2), *[Mark(8, 2)] * 5]
