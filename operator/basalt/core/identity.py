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


def fleet_prefix(fleet: str, owner: Owner) -> str:
    """Takes the place of `owner.prefix` in the ids of slots, and is the same in every cluster."""
    return digest(fleet, str(owner.kind), owner.namespace, owner.name)


def slot_id(owner: Owner, slot: float, prefix: str | None = None) -> str:
    return f"{prefix or owner.prefix}-{int(slot)}"


def is_shared(owner: Owner, run_id: str) -> bool:
    """Whether every cluster of a fleet gives the run this id."""
    return not run_id.startswith(owner.prefix)


def shared_try_id(first_id: str, attempt: int) -> str:
    """The id of a later try of a slot whose id is shared."""
    return f"{first_id}t{attempt}"


def prefix_of(run_id: str) -> str:
    return run_id.partition("-")[0]


def slot_of(run_id: str) -> int:
    """The slot in an id that has no sequence."""
    return int(run_id.split("-")[1].partition("t")[0])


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
    """At most 56 characters and no dot, which leaves an Indexed Job room for its Pods' host names.

    It follows from the uid in a fleet too, so the Job that a deleted namesake has left takes no slot's name.
    """
    suffix = f"{run_id.partition('-')[2]}-{owner.prefix[:6]}"
    return f"{_fit(re.sub(r'[^a-z0-9]', '-', owner.name), 55 - len(suffix))}-{suffix}"


_JOB_NAME = re.compile(r".+?-((?:r[0-9]{1,15}|[0-9]{1,11}(?:t[0-9]{1,4})?)(?:-[0-9a-f]{16})?)-([0-9a-f]{6})")
_PREFIX = re.compile(r"[0-9a-f]{12}")


def run_of_job(owner_uid: str, name: str, shared_prefix: str | None = None) -> str | None:
    """The inverse of `job_name`. None if that owner would give no Job this name."""
    prefix, match = digest(owner_uid), _JOB_NAME.fullmatch(name)
    if not (match and prefix.startswith(match[2])):
        return None
    return f"{shared_prefix if shared_prefix and _PREFIX.fullmatch(shared_prefix) else prefix}-{match[1]}"


def spread_offset(namespace: str, name: str, spread: float | None) -> float:
    """How long after each slot an object launches: whole seconds below `spread`, the same everywhere."""
    return int(digest(namespace, name), 16) % math.ceil(spread) if spread else 0


def sequence_of(run_id: str) -> int | None:
    """The number in an id that `request_id` made, or in the id of one of that run's items."""
    part = run_id.split("-")[1]
    return int(part[1:]) if part.startswith("r") else None
