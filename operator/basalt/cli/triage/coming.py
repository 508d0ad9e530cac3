"""The launches that a live object has ahead of it."""

from collections import Counter
from functools import lru_cache
from typing import TYPE_CHECKING

import orjson
from pydantic import ValidationError

from basalt.api.instant import instant
from basalt.api.when.fields import When
from basalt.cadence import Cadence, duration
from basalt.cadence.zones import DAY
from basalt.cli.live.bodies import salvaging
from basalt.cli.triage import rows
from basalt.cluster.client import Json
from basalt.core.identity import spread_offset

if TYPE_CHECKING:
    from basalt.cli.triage.sources import Sources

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


def cadence_of(body: Json, sources: "Sources | None" = None) -> Cadence | None:
    """None if the spec is invalid, leaves the times to its rows, or needs what is not among `sources`."""
    if rows.have_own_times(body):
        return None
    spec = sources.spec_of(body) if sources else body.get("spec", {})
    when = _read(orjson.dumps({key: each for key, each in spec.items() if key in _FIELDS}))
    if when is None or when.calendar is None:
        return when.cadence if when else None
    return sources.cadence(when, body["metadata"]["namespace"]) if sources else None


def offset_of(body: Json) -> int:
    if rows.has_rows(body):
        return 0
    metadata, spread = body["metadata"], body["spec"].get("spread")
    return int(spread_offset(metadata["namespace"], metadata["name"], spread and duration.parse(spread)))


def launch_after(body: Json, now: float) -> int | None:
    if (cadence := cadence_of(body)) is None:
        return None
    offset = offset_of(body)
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
def launches(body: Json, start: int, sources: "Sources") -> Launches:
    """In the 24 hours from `start`. Status knows whether slots are served, and which is the next."""
    if not (following := (body.get("status") or {}).get("nextRunTime")):
        return ()
    first = int(instant(following) - start) // STEP
    if (cadence := cadence_of(body, sources)) is None:
        return ((first, 1),) if 0 <= first < STEPS else ()
    found = _per_step(cadence, offset_of(body), start)
    return tuple(each for each in found if each[0] >= first) if found and found[0][0] < first else found
