"""What the view of the coming day shows."""

import time

from basalt.cadence.zones import DAY
from basalt.cli.live.bodies import COMPANIONS, WITHOUT_RUNS
from basalt.cli.page.board import Board
from basalt.cli.triage import coming, rows, sources
from basalt.cluster.client import Api, Json


async def of(api: Api, board: Board) -> Json:
    """Objects that launch alike share one pattern. Each of its entries is a quarter of an hour."""
    companions = [body for body in board.bodies.values() if body["kind"] in COMPANIONS]
    known = await sources.sources_for(api, board.bodies.values(), companions)
    now, patterns = int(time.time()), dict[tuple[coming.Quarter, ...], int]()
    objects, left_out = {}, []
    for key, body in board.bodies.items():
        if body["kind"] in WITHOUT_RUNS:
            continue
        if launches := coming.launches(body, now, known):
            objects[key] = patterns.setdefault(launches, len(patterns))
        if launches is None or (launches and rows.have_own_times(body)):
            left_out.append(key)
    start = (now + 1) // coming.STEP * coming.STEP
    return {
        "start": start,
        "step": coming.STEP,
        "steps": (now + DAY - start) // coming.STEP + 1,
        "patterns": [list(map(tuple, each)) for each in patterns],
        "objects": objects,
        "leftOut": left_out,
    }
