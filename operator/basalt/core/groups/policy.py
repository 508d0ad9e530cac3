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

NAME_LABEL = "kubernetes.io/metadata.name"
"""The API server gives each namespace this label, so its value is known without reading the namespace."""


@dataclass(frozen=True, slots=True)
class Policy:
    namespace: str
    name: str
    terms: Terms | None = None
    """None if it selects nothing, because a selector is invalid or is not allowed."""
    limit: int | None = None
    has_hook: bool = False
    served: bool = False
    """This shard serves the group."""
    pause: Pause | None = None
    namespace_terms: Terms | None = None
    """None if it stays within its own namespace."""
    misplaced: bool = False
    """It has a `namespaceSelector`, and is not in the operator's own namespace."""

    @property
    def spans(self) -> bool:
        return self.namespace_terms is not None

    @property
    def reads_namespaces(self) -> bool:
        return any(term.key != NAME_LABEL for term in self.namespace_terms or ())

    @property
    def paused_until(self) -> float:
        return math.inf if self.pause is None or self.pause.until is None else self.pause.until

    def name_in(self, namespace: str) -> str:
        """What an object of that namespace calls the group. No group of its own can have the longer form."""
        return self.name if namespace == self.namespace else f"{self.namespace}/{self.name}"

    def covers(self, namespace: str, labels: Mapping[str, str] | None) -> bool | None:
        """Whether it applies in a namespace. None if that depends on labels which are not known."""
        if self.namespace_terms is None:
            return namespace == self.namespace
        if not all(
            term.holds({NAME_LABEL: namespace}) for term in self.namespace_terms if term.key == NAME_LABEL
        ):
            return False
        if labels is None:
            return None if self.reads_namespaces else True
        return selects(self.namespace_terms, {**labels, NAME_LABEL: namespace})

    def selects(self, labels: Mapping[str, str]) -> bool:
        """Whether an object with these labels is a member, if the group covers its namespace."""
        return self.terms is not None and selects(self.terms, labels)

    def pause_at(self, now: float) -> str | None:
        return self.pause.reason if self.pause and self.pause.holds_at(now) else None


def read_policy(body: Mapping[str, Any], shard: Terms = (), home: str | None = None) -> Policy:
    """`home` is the operator's own namespace. Where that is not known, the group is taken to be in it."""
    metadata, spec = body["metadata"], body.get("spec", {})
    namespace = metadata["namespace"]
    misplaced = "namespaceSelector" in spec and home not in (None, namespace)
    terms, limit, namespace_terms = None, None, None
    with suppress(ValidationError):  # The group's own status says what is wrong.
        if not misplaced:
            read = Limit.model_validate(spec, extra="ignore")
            terms, limit = read.selector.terms, read.max_active
            namespace_terms = read.namespace_selector.terms if read.namespace_selector else None
    return Policy(
        namespace,
        metadata["name"],
        terms,
        limit,
        Hook.ON_FAILURE in spec,
        selects(shard, metadata.get("labels", {})),
        read_pause(metadata),
        namespace_terms,
        misplaced,
    )
