"""What a ScheduleGroup means for its members. Every shard reads this, whichever of them serves the group."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from basalt.api import names
from basalt.api.group import Limit
from basalt.api.hooks import Hook
from basalt.api.instant import instant
from basalt.api.selector import Terms, selects


@dataclass(frozen=True, slots=True)
class Policy:
    name: str
    terms: Terms | None
    """None if the selector is invalid."""
    limit: int | None
    has_hook: bool
    served: bool
    """This shard serves the group."""
    paused: str | None = None
    paused_until: float = math.inf

    def selects(self, labels: Mapping[str, str]) -> bool:
        return self.terms is not None and selects(self.terms, labels)

    def pause_at(self, now: float) -> str | None:
        return self.paused if now < self.paused_until else None


def read_policy(body: Mapping[str, Any], shard: Terms) -> Policy:
    metadata, spec = body["metadata"], body.get("spec", {})
    notes, terms, limit, until = metadata.get("annotations", {}), None, None, math.inf
    with suppress(ValidationError):  # The group's own status says what is wrong.
        read = Limit.model_validate(spec, extra="ignore")
        terms, limit = read.selector.terms, read.max_active
    paused = notes.get(names.PAUSED, "false")
    with suppress(KeyError, ValueError):
        until = instant(notes[names.PAUSED_UNTIL])
    served = selects(shard, metadata.get("labels", {}))
    reason = None if paused == "false" else paused[:200]
    return Policy(metadata["name"], terms, limit, Hook.ON_FAILURE in spec, served, reason, until)
