"""The launches that a live object has ahead of it."""

from collections import Counter
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING

import orjson
from pydantic import ValidationError

from basalt.api.instant import instant
from basalt.api.when import When
from basalt.cadence import Cadence, duration
from basalt.cadence.zones import DAY
from basalt.cli.live.bodies import salvaging
from basalt.cluster.client import Json
from basalt.core.identity import spread_offset

if TYPE_CHECKING:
    from basalt.cli.calendars import Calendars

STEP = 15 * 60
STEPS = DAY // STEP
Launches = tuple[tuple[int, int], ...]
"""Each quarter of an hour that has launches, by its number, with how many it has."""
_FIELDS = frozenset(info.alias or name for name, info in When.model_fields.items())


@lru_cache(maxsize=16384)
def _read(fields: bytes) -> When | None:
    try:
        return When.model_validate(orjson.loads(fields))
    except ValidationError:
        return None


def cadence_of(body: Json, calendars: "Calendars | None" = None) -> Cadence | None:
    """None if the spec has no valid cadence of its own, or needs a Calendar that is not among `calendars`."""
    when = _read(orjson.dumps({key: each for key, each in body.get("spec", {}).items() if key in _FIELDS}))
    if when is None or when.calendar is None:
        return when.cadence if when else None
    with suppress(ValueError):
        return calendars.cadence(when, body["metadata"]["namespace"]) if calendars else None
    return None


def _offset(body: Json) -> int:
    metadata, spread = body["metadata"], body["spec"].get("spread")
    return int(spread_offset(metadata["namespace"], metadata["name"], spread and duration.parse(spread)))


def launch_after(body: Json, now: float) -> int | None:
    if (cadence := cadence_of(body)) is None:
        return None
    offset = _offset(body)
    slot = cadence.next_after(int(now) - offset)
    return slot and slot + offset


@lru_cache(maxsize=16384)
def _per_step(cadence: Cadence, offset: int, start: int) -> Launches:
    after = start - offset - 1
    if offset and len(_slots(cadence, start)) > STEPS:
        return _per_step(cadence, 0, start)  # So dense a cadence looks the same however it is spread.
    slots = cadence.newest(after, after + DAY, STEPS + 1) if offset else _slots(cadence, start)
    if len(slots) <= STEPS:
        return tuple(Counter((slot + offset - start) // STEP for slot in slots).items())
    counts = (cadence.count(after + step * STEP, after + (step + 1) * STEP) for step in range(STEPS))
    return tuple((step, count) for step, count in enumerate(counts) if count)


@lru_cache(maxsize=16384)
def _slots(cadence: Cadence, start: int) -> list[int]:
    return cadence.newest(start - 1, start - 1 + DAY, STEPS + 1)


@salvaging
def launches(body: Json, start: int, calendars: "Calendars") -> Launches:
    """In the 24 hours from `start`. Status knows whether slots are served at all."""
    if not (following := (body.get("status") or {}).get("nextRunTime")):
        return ()
    if cadence := cadence_of(body, calendars):
        return _per_step(cadence, _offset(body), start)
    step = int(instant(following) - start) // STEP
    return ((step, 1),) if 0 <= step < STEPS else ()
