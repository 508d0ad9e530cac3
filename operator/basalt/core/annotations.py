"""Reading the annotations that ask for something, and who set them.

Whether a person or a GitOps tool set one decides what Basalt may do with it, and `managedFields` is the
only witness of that.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from basalt.api import names
from basalt.api.instant import instant, stamp
from basalt.api.requests import MAX_REQUEST
from basalt.api.signatures import KEYS, MAX_REASON, Signature

MAX_VALUE = 256
FIRST_CLAIM = "first-"
"""Begins the claim that `basalt run` makes on an object that has no status yet."""
ANSWERED = (
    names.CANCEL,
    names.RESUME,
    names.RETRY,
    names.RUN_WITH,
    names.SKIP,
    names.RUN_ITEM,
    names.LOOK_UP,
)
"""The annotations that get an answer in `status.requests`."""
_KUBECTL_BY_HAND = frozenset({"kubectl-annotate", "kubectl-patch", "kubectl-edit"})


@dataclass(frozen=True, slots=True)
class Annotation:
    value: str
    by_hand: bool
    """Set on the live object, by a writer that does not apply its spec."""
    managers: tuple[str, ...]
    at: float | None
    """When its managers last wrote."""

    @property
    def is_basalts(self) -> bool:
        """Basalt wrote it on this object. It is no copy that came with a restore, or from Git."""
        return self.by_hand and self.managers == (names.FIELD_MANAGER,)


def _by_hand(entry: Mapping[str, Any], created: float) -> bool:
    # A restore brings the old object's entries along, dated before this one's creation.
    return (
        entry.get("operation") == "Update"
        and (entry.get("manager") in _KUBECTL_BY_HAND or "f:spec" not in entry["fieldsV1"])
        and "time" in entry
        and instant(entry["time"]) >= created
    )


def read(metadata: Mapping[str, Any], key: str, limit: int = MAX_VALUE) -> Annotation | None:
    value = metadata.get("annotations", {}).get(key)
    if value is None:
        return None
    owners = [
        entry
        for entry in metadata.get("managedFields", ())
        if f"f:{key}" in entry.get("fieldsV1", {}).get("f:metadata", {}).get("f:annotations", {})
    ]
    created = instant(metadata["creationTimestamp"]) if owners else 0
    return Annotation(
        value[:limit],
        by_hand=bool(owners) and all(_by_hand(entry, created) for entry in owners),
        managers=tuple(entry.get("manager", "") for entry in owners),
        at=max((instant(entry["time"]) for entry in owners if "time" in entry), default=None),
    )


@dataclass(frozen=True, slots=True)
class Pause:
    reason: str
    until: float | None
    by_hand: bool
    """Its annotations may be removed once it has ended."""

    def holds_at(self, now: float) -> bool:
        return self.until is None or now < self.until


def read_pause(metadata: Mapping[str, Any]) -> Pause | None:
    """A pause whose end cannot be trusted has none, and says why."""
    paused, end = read(metadata, names.PAUSED, MAX_REASON), read(metadata, names.PAUSED_UNTIL)
    if paused and paused.value == "false":
        return None
    # An end that was left behind in Git must not lift the pause of a later incident.
    if end is None or (paused and paused.by_hand and not end.by_hand):
        return Pause(paused.value, None, paused.by_hand) if paused else None
    reason, by_hand = paused.value if paused else "", end.by_hand and (paused is None or paused.by_hand)
    try:
        until = instant(end.value)
    except ValueError:
        fault = f"with no end, as {names.PAUSED_UNTIL} is no instant such as 2027-01-01T06:00:00Z"
        return Pause(f"{reason} ({fault})".lstrip(), None, by_hand)
    return Pause(f"{reason} (until {stamp(until)})".lstrip(), until, by_hand)


@dataclass(frozen=True, slots=True)
class Requests:
    """What is asked of an object, besides a run-now and a backfill. Most objects have none."""

    asked: Mapping[str, Annotation]
    """By the annotation's name."""
    skipped: frozenset[float]
    timed_pause: Pause | None
    resumes_at: float | None
    """When the last pause ends. `pauses.as_of` takes those of the object's groups into account."""
    pause: Annotation | None = None
    """The annotation that sets the object's own pause."""
    signatures: Mapping[str, Signature] = field(default_factory=dict)
    """By the name of the request's annotation."""


def skipped_slots(value: str) -> list[float]:
    """Raises ValueError unless every one is an instant."""
    return [instant(each.strip()) for each in value.split(",")]


def read_requests(metadata: Mapping[str, Any], pause: Pause | None) -> Requests | None:
    if "annotations" not in metadata:
        return None
    # One character more than the limit is kept, by which a request is known to be too long.
    asked = {key: found for key in ANSWERED if (found := read(metadata, key, MAX_REQUEST + 1))}
    timed_pause = pause if pause and pause.until is not None else None
    notes = metadata["annotations"]
    signed = {key: Signature.parse(notes[by][: 2 * MAX_REQUEST]) for key, by in KEYS.items() if by in notes}
    if not (asked or pause or signed):
        return None
    skipped: list[float] = []
    with suppress(KeyError, ValueError):
        skipped = skipped_slots(asked[names.SKIP].value)
    pausing = read(metadata, names.PAUSED, MAX_REASON) or read(metadata, names.PAUSED_UNTIL)
    resumes_at = pause.until if pause else None
    return Requests(asked, frozenset(skipped), timed_pause, resumes_at, pausing if pause else None, signed)
