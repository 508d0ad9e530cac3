"""Names that follow from the object and the slot alone, so that every attempt at a run is the same run."""

import math
import re
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import NamedTuple

from basalt.api.names import AnyKind
from basalt.api.status.run import Item

CRON_JOB = "CronJob"
"""The kind of a `Reference` to one."""


@dataclass(frozen=True, slots=True)
class Owner:
    """A Schedule, a Reconciler or a ScheduleGroup. One that is deleted and created again is another owner."""

    kind: AnyKind
    namespace: str
    name: str
    uid: str
    prefix: str = field(init=False, compare=False)
    """What the id of each of its runs begins with."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "prefix", digest(self.uid))


class Reference(NamedTuple):
    """An object that another reads."""

    kind: str
    namespace: str
    name: str


def digest(*parts: object, size: int = 6) -> str:
    """A hex digest of strings, bytes and numbers, the same in every process and release."""
    return blake2b(repr(parts).encode(), digest_size=size).hexdigest()


def slot_id(owner: Owner, slot: float) -> str:
    return f"{owner.prefix}-{int(slot)}"


def request_id(owner: Owner, sequence: int) -> str:
    """The id of a manual run, a backfilled run or a notice, each of which has a number in status."""
    return f"{owner.prefix}-r{sequence}"


def item_key(item: Item) -> str:
    """The same for an item in every run."""
    return digest(item.tenant_id, item.id, size=8)


def item_id(run_id: str, item: Item) -> str:
    return f"{run_id}-{item_key(item)}"


def _fit(name: str, length: int) -> str:
    return name if len(name) <= length else f"{name[: length - 7].rstrip('-.')}-{digest(name, size=3)}"


def label_value(owner: Owner) -> str:
    return _fit(owner.name, 63)


def job_name(owner: Owner, run_id: str) -> str:
    """At most 56 characters and no dot, which leaves an Indexed Job room for its Pods' host names."""
    prefix, _, run = run_id.partition("-")
    suffix = f"{run}-{prefix[:6]}"
    return f"{_fit(re.sub(r'[^a-z0-9]', '-', owner.name), 55 - len(suffix))}-{suffix}"


_JOB_NAME = re.compile(r".+?-((?:r[0-9]{1,15}|[0-9]{1,11})(?:-[0-9a-f]{16})?)-([0-9a-f]{6})")


def run_of_job(owner_uid: str, name: str) -> str | None:
    """The inverse of `job_name`. None if that owner would give no Job this name."""
    prefix, match = digest(owner_uid), _JOB_NAME.fullmatch(name)
    return f"{prefix}-{match[1]}" if match and prefix.startswith(match[2]) else None


def spread_offset(namespace: str, name: str, spread: float | None) -> float:
    """How long after each slot an object launches: whole seconds below `spread`, the same everywhere."""
    return int(digest(namespace, name), 16) % math.ceil(spread) if spread else 0


def sequence_of(run_id: str) -> int | None:
    """The number in an id that `request_id` made, or in the id of one of that run's items."""
    part = run_id.split("-")[1]
    return int(part[1:]) if part.startswith("r") else None
