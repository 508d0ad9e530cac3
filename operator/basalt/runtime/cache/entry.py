"""All that a replica holds of one Schedule, Reconciler or ScheduleGroup."""

import math
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field

from basalt.core.definition import Definition
from basalt.core.effects import Reply
from basalt.core.groups.places import Group, Member
from basalt.core.order.graph import Node
from basalt.core.runs.target import Prepared
from basalt.core.state import Handover, State


@dataclass(slots=True, eq=False)
class Entry:
    definition: Definition
    version: str
    namespace: str = field(init=False)
    spec_bytes: int = 0
    admitted: bool = True
    """Its namespace's share of the cache has room for it."""
    partial: bool = False
    """The definition lacks the spec's actions, because there was no room for them or they were unreadable."""
    stored: bytes | None = None
    """The status in the cluster, as JSON, until it is read into `state`."""
    stored_writer: str | None = None
    next_run: float = math.inf
    """By the stored status."""
    state: State | None = None
    lineage: str = ""
    """What the `writer` of every status that comes from this `state` begins with."""
    not_before: float = 0
    handover: Handover | None = None
    """Set when a term begins, until the rules have first been run in it."""
    replies: tuple[Reply, ...] = ()
    prepared: Prepared | None = None
    wake_at: float = math.inf
    saving: bool = False
    reported: dict[str, float] | None = None
    """When each reason last gave an Event."""
    labels: Mapping[str, str] | None = None
    member: Member | None = None
    node: Node | None = None
    group: Group | None = None
    """If the object is itself a group."""

    def __post_init__(self) -> None:
        self.namespace = sys.intern(self.definition.owner.namespace)
