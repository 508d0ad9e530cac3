"""What keeps an object's coming slots from being served: a suspension, pauses, skips and a standby."""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import orjson

from basalt.api import names
from basalt.api.requests import answer_to
from basalt.api.status import summary
from basalt.cadence import Cadence
from basalt.cadence.slots import HORIZON
from basalt.cli.groups.selection import Selecting, Selection
from basalt.core.annotations import Pause, read_pause, skipped_slots


class Holds(NamedTuple):
    resumes: int = 0
    """No slot before this is served. It is `HORIZON` if no end is set."""
    skipped: frozenset[float] = frozenset()
    """Slots, or the times of their launches, that `basalt/skip` names."""
    duty: tuple[int, int] = (0, HORIZON)
    """The first and the last moment whose slots are this cluster's."""

    def part_of(self, after: int, until: int) -> tuple[int, int]:
        """Narrow (after, until] to the time in which slots are served. It may then be empty."""
        after = max(after, self.resumes - 1, self.duty[0] - 1)
        return min(after, until), max(min(until, self.duty[1]), min(after, until))

    def skips(self, slot: int, offset: int) -> bool:
        return slot in self.skipped or slot + offset in self.skipped

    def slots(self, cadence: Cadence, offset: int, after: int, until: int = HORIZON) -> Iterator[int]:
        """The slots in (after, until] that will be served."""
        after, until = self.part_of(after, until)
        while after < min(until, HORIZON - 1) and (slot := cadence.next_after(after)) and slot <= until:
            if not self.skips(after := slot, offset):
                yield slot


def _end(pause: Pause | None) -> float:
    return 0 if pause is None else HORIZON if pause.until is None else pause.until


def _skipped(value: str, stored: Any) -> frozenset[float]:
    answer = answer_to(summary.load(orjson.dumps(stored)), names.SKIP) if stored else None
    if not (answer and answer.refused and answer.request == value):
        with suppress(ValueError):
            return frozenset(skipped_slots(value))
    return frozenset()


def _end_of_unseen_pauses(stored: Any, seen: list[Selecting]) -> float:
    """The user may not be allowed to read every group. The member's status then says what they amount to."""
    status = summary.load(orjson.dumps(stored))
    if set(status.groups or ()) <= {group.name for group in seen}:
        return 0
    return (status.ledger and status.ledger.paused_until) or HORIZON


def _duty(body: Mapping[str, Any]) -> tuple[int, int]:
    match body:
        case {"status": {"ledger": {"duty": {"fleet": str()}}}}:
            ledger = summary.load(orjson.dumps(body["status"])).ledger
            if ledger and ledger.duty:
                after, until = ledger.duty.part_of(-1, HORIZON)
                return (after + 1, until) if after < until else (HORIZON, 0)
    return 0, HORIZON


def holds_on(body: Mapping[str, Any], suspend: bool, selection: Selection) -> Holds:
    """`suspend` is that of the whole spec, which for `fromCronJob` includes the CronJob's."""
    metadata, status = body["metadata"], body.get("status") or {}
    if suspend or "selfPaused" in status:
        return Holds(HORIZON)
    groups = [group for group in selection.of(body) if group.certain]
    ends = [_end(read_pause(metadata)), *(_end(group.policy.pause) for group in groups)]
    if status.get("suspended") and status.get("groups"):
        ends.append(_end_of_unseen_pauses(status, groups))
    skip = metadata.get("annotations", {}).get(names.SKIP)
    skipped = _skipped(skip, status) if skip else frozenset()
    return Holds(min(math.ceil(max(ends)), HORIZON), skipped, _duty(body))
