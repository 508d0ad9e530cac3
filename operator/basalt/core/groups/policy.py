"""What a ScheduleGroup means for its members. Every shard reads this, whichever of them serves the group."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from basalt.api.group import Limit
from basalt.api.hooks import Hook
from basalt.api.selector import Terms, selects
from basalt.core.annotations import Pause, read_pause


@dataclass(frozen=True, slots=True)
class Policy:
    name: str
    terms: Terms | None
    """None if the selector is invalid."""
    limit: int | None
    has_hook: bool
    served: bool
    """This shard serves the group."""
    pause: Pause | None = None

    @property
    def paused_until(self) -> float:
        return math.inf if self.pause is None or self.pause.until is None else self.pause.until

    def selects(self, labels: Mapping[str, str]) -> bool:
        return self.terms is not None and selects(self.terms, labels)

    def pause_at(self, now: float) -> str | None:
        return self.pause.reason if self.pause and self.pause.holds_at(now) else None


def read_policy(body: Mapping[str, Any], shard: Terms) -> Policy:
    metadata, spec = body["metadata"], body.get("spec", {})
    terms, limit = None, None
    with suppress(ValidationError):  # The group's own status says what is wrong.
        read = Limit.model_validate(spec, extra="ignore")
        terms, limit = read.selector.terms, read.max_active
    served = selects(shard, metadata.get("labels", {}))
    return Policy(metadata["name"], terms, limit, Hook.ON_FAILURE in spec, served, read_pause(metadata))
