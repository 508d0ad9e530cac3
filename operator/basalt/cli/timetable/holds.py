"""What keeps an object's coming slots from being served: a suspension, pauses and skips."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import orjson

from basalt.api import names
from basalt.api.requests import answer_to
from basalt.api.status import summary
from basalt.cadence import Cadence
from basalt.cadence.slots import HORIZON
from basalt.core.annotations import Pause, read_pause, skipped_slots
from basalt.core.groups.policy import Policy, read_policy


class Holds(NamedTuple):
    resumes: int = 0
    """No slot before this is served. It is `HORIZON` if no end is set."""
    skipped: frozenset[float] = frozenset()
    """Slots, or the times of their launches, that `basalt/skip` names."""

    def skips(self, slot: int, offset: int) -> bool:
        return slot in self.skipped or slot + offset in self.skipped

    def slots(self, cadence: Cadence, offset: int, after: int, until: int = HORIZON) -> Iterator[int]:
        """The slots in (after, until] that will be served."""
        after = max(after, self.resumes - 1)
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


def _end_of_unseen_pauses(stored: Any, seen: list[Policy]) -> float:
    """The user may not be allowed to read every group. The member's status then says what they amount to."""
    status = summary.load(orjson.dumps(stored))
    if set(status.groups or ()) <= {group.name for group in seen}:
        return 0
    return (status.ledger and status.ledger.paused_until) or HORIZON


class Groups:
    """The ScheduleGroups among `bodies`, whose pauses hold their members back."""

    def __init__(self, bodies: Iterable[Mapping[str, Any]] = ()) -> None:
        self._by_namespace: dict[str, list[Policy]] = defaultdict(list)
        for body in bodies:
            if body["kind"] == names.SharedKind.GROUP:
                self._by_namespace[body["metadata"]["namespace"]].append(read_policy(body, ()))

    def holds_on(self, body: Mapping[str, Any], suspend: bool) -> Holds:
        """`suspend` is that of the whole spec, which for `fromCronJob` includes the CronJob's."""
        metadata, status = body["metadata"], body.get("status") or {}
        if suspend or "selfPaused" in status:
            return Holds(HORIZON)
        groups, labels = self._by_namespace.get(metadata["namespace"], []), metadata.get("labels") or {}
        ends = [_end(group.pause) for group in groups if group.pause and group.selects(labels)]
        if status.get("suspended") and status.get("groups"):
            ends.append(_end_of_unseen_pauses(status, groups))
        resumes = min(math.ceil(max([_end(read_pause(metadata)), *ends])), HORIZON)
        skip = metadata.get("annotations", {}).get(names.SKIP)
        return Holds(resumes, _skipped(skip, status) if skip else frozenset())
