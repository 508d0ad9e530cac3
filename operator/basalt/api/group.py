"""A ScheduleGroup: a limit, a failure hook and a pause, which the objects that it selects share."""

from dataclasses import dataclass, field
from functools import cache

from pydantic import Field, TypeAdapter

from basalt.api.actions.action import Action
from basalt.api.base import Model
from basalt.api.conflicts import Conflict, has
from basalt.api.notices import Notices
from basalt.api.selector import Selector
from basalt.api.status.ledger import Ledger
from basalt.api.status.part import Part
from basalt.api.status.summary import Condition, RecentProblem

MAX_LISTED = 20
MAX_NAMESPACES = 1000


class Limit(Model):
    """The part of a group that still applies while its hook is invalid."""

    selector: Selector
    """The members: Schedules and Reconcilers, by their own labels. {} selects all."""
    namespace_selector: Selector | None = None
    """The namespaces of the members, by their labels. {} selects all. Only a group in the operator's own
    namespace may have it. Unset: the group's own namespace."""
    max_active: int | None = Field(default=None, ge=1, le=100_000, strict=True)
    """The most runs that the members may have active together, manual runs and backfills included. Other
    runs wait. Namespaces take turns, and the run that has been due longest goes first. Unset: no limit."""


class GroupSpec(Limit):
    """Which objects belong to the group, and what they share."""

    on_failure: Action | None = None
    """An action that is told of every member's failures, beside the member's own hook. Members that fail
    together are named in one notice."""
    notices: Notices | None = None
    """When onFailure first hears of failures, and the severity, runbook and labels of the notices."""

    conflicts = (
        Conflict(has("onFailure.queue.awaitResult"), "awaitResult means nothing in a hook; remove it"),
    )


@dataclass(slots=True)
class GroupStatus(Part):
    """Who belongs to the group, and who has its places."""

    observed_generation: int = -1
    """The generation of the spec that has been checked."""
    member_count: int = 0
    """How many objects the group selects."""
    active_count: int = 0
    """How many runs of members are active."""
    waiting_count: int = 0
    """How many members have a run that waits for a place."""
    active_members: list[str] = field(default_factory=list)
    """Up to 20 members that have an active run. A Reconciler is written reconciler:NAME, and a member in
    another namespace NAMESPACE/NAME."""
    active_namespaces: list[str] | None = None
    """With namespaceSelector, up to 1,000 namespaces that have an active run."""
    waiting_members: list[str] = field(default_factory=list)
    """The first 20 members that wait for a place, in turn."""
    suspended: bool = False
    """Whether the annotation basalt/paused is pausing the members."""
    paused_by: str | None = None
    """Who set basalt/paused, and why."""
    recent_problems: list[RecentProblem] = field(default_factory=list)
    """The last 10 problems of the group's own hook, newest first."""
    conditions: list[Condition] = field(default_factory=list)
    """Ready and Stalled. LimitApplies is there while maxActive cannot count a member's runs, and ReachesAll
    while the operator does not serve all that namespaceSelector selects."""
    ledger: Ledger | None = None
    """The operator's own bookkeeping."""


@cache
def _adapter() -> TypeAdapter[GroupStatus]:
    return TypeAdapter(GroupStatus)


def dump(status: GroupStatus) -> bytes:
    return _adapter().dump_json(status, by_alias=True, exclude_none=True)
