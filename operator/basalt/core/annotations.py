"""Reading the annotations that ask for something, and who set them.

Whether a person or a GitOps tool set one decides what Basalt may do with it, and `managedFields` is the
only witness of that.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from basalt.api.instant import instant

MAX_VALUE = 256
_KUBECTL_BY_HAND = frozenset({"kubectl-annotate", "kubectl-patch", "kubectl-edit"})


@dataclass(frozen=True, slots=True)
class Annotation:
    value: str
    by_hand: bool
    """Set on the live object, by a writer that does not apply its spec."""
    managers: tuple[str, ...]
    at: float | None
    """When its managers last wrote."""


def _by_hand(entry: Mapping[str, Any], created: float) -> bool:
    # A restore brings the old object's entries along, dated before this one's creation.
    return (
        entry.get("operation") == "Update"
        and (entry.get("manager") in _KUBECTL_BY_HAND or "f:spec" not in entry["fieldsV1"])
        and "time" in entry
        and instant(entry["time"]) >= created
    )


def read(metadata: Mapping[str, Any], key: str) -> Annotation | None:
    value = metadata.get("annotations", {}).get(key)
    if value is None:
        return None
    owners = [
        entry
        for entry in metadata.get("managedFields", ())
        if f"f:{key}" in entry.get("fieldsV1", {}).get("f:metadata", {}).get("f:annotations", {})
    ]
    created = instant(metadata["creationTimestamp"])
    return Annotation(
        value[:MAX_VALUE],
        by_hand=bool(owners) and all(_by_hand(entry, created) for entry in owners),
        managers=tuple(entry.get("manager", "") for entry in owners),
        at=max((instant(entry["time"]) for entry in owners if "time" in entry), default=None),
    )
