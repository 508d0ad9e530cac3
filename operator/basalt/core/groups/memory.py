"""What the leader remembers of a group and of its members. All of it is safe to lose in a crash."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from basalt.api.reasons import Outcome
from basalt.api.status.run import Run
from basalt.api.status.summary import RecentProblem
from basalt.core.groups.places import Member
from basalt.core.state import Memory


class Usage(NamedTuple):
    """A group's use, as its status shows it."""

    members: int = 0
    active: int = 0
    waiting: int = 0
    active_members: tuple[str, ...] = ()
    waiting_members: tuple[str, ...] = ()
    active_namespaces: tuple[str, ...] = ()


@dataclass(slots=True)
class GroupMemory(Memory):
    """Of a group itself."""

    usage: Usage | None = None
    described_at: float = -math.inf
    recovering: bool = True
    """Some members have yet to be searched for failures that the last leader did not tell of."""
    counts: dict[str, dict[tuple[str, Outcome | None], int]] = field(default_factory=dict)
    """By member, the counts of its `recentProblems` when they were last read."""
    untold: dict[str, RecentProblem] = field(default_factory=dict)
    """By member, its latest failure since the last notice, with a count of all of them."""
    tell_at: float = math.inf
    told_at: float = -math.inf
    told: dict[tuple[str, str], float] = field(default_factory=dict)
    """When a notice last named each member with each reason."""
    unpaged: dict[str, RecentProblem] = field(default_factory=dict)
    """By member, the failure that the next incident is for."""
    page_at: float = math.inf
    unwell: set[Member] = field(default_factory=set)
    """The members that were unwell at the last turn."""


@dataclass(slots=True)
class MemberMemory(Memory):
    next_in_line: Run | None = None
    """The first waiting run that lacks only a place."""
