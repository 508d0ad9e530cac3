"""What really happened in an observed history. Nothing here comes from the operator's rules."""

import math
from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass, field


class Timeline:
    """A value that changes. It is None until it is first set."""

    def __init__(self):
        self.times, self.values = [], []

    def set(self, time, value):
        self.times.append(time)
        self.values.append(value)

    def at(self, time):
        index = bisect_right(self.times, time)
        return self.values[index - 1] if index else None

    def during(self, start, end):
        """Every value that it had in that time."""
        return [self.at(start), *self.values[bisect_right(self.times, start) : bisect_right(self.times, end)]]


@dataclass(frozen=True)
class Conduct:
    """How a piece of work will go."""

    takes: float = 20
    fails: bool = False
    init: float = 1
    """How long its init container works, if it has one."""
    pull: float = 0
    """How long the pull of its image takes, which only Events show."""
    interrupted: bool = False
    """Its Pod is deleted in mid-work and exits with 0 at once, which the Job counts as a success."""
    stuck: bool = False
    """Its image cannot be pulled."""
    lost: str | None = None
    """Its node dies. The Job then `fails`, or `recovers` with a second Pod."""


@dataclass(eq=False)
class Work:
    """A Job, a message, a call or a sweep that really began."""

    name: str
    uid: str | None
    """Its object's. None for a Job that the CronJob controller made."""
    means: str
    origin: str
    tick: dict
    slot: float
    began: float
    conduct: Conduct
    ended: float = math.inf
    """When its outcome was settled."""
    succeeded: bool = False
    gone: float = math.inf
    """When it ceased to count against a limit."""
    stopped: float = math.inf
    """When it was told to stop."""
    rows: list = field(default_factory=list)
    """With forEach, the work of each row that this try began."""
    row: int | None = None

    @property
    def attempt(self):
        return self.tick.get("attempt", 1)

    @property
    def overrides(self):
        return self.tick.get("parameters", {}).get("mode", "real") != "real"

    def end(self, time, succeeded):
        self.ended, self.succeeded, self.gone = time, succeeded, time


@dataclass(frozen=True)
class Delivery:
    """A notice that its receiver has taken."""

    name: str
    hook: str
    at: float
    tick: dict
    pages: tuple = ()
    """The text of each incident that it opened."""
    receiver: str | None = None
    """Which pager took it, if one did."""


@dataclass(frozen=True)
class Request:
    """An annotation that a person has set or removed. With bare kubectl, it has no user and no reason."""

    name: str
    at: float
    key: str
    value: str | None
    user: str | None
    reason: str | None


@dataclass
class Record:
    objects: dict = field(default_factory=lambda: defaultdict(Timeline))
    """By name, each version of a Schedule, a Reconciler or a group."""
    cronjobs: dict = field(default_factory=lambda: defaultdict(Timeline))
    calendars: dict = field(default_factory=lambda: defaultdict(Timeline))
    namespaces: dict = field(default_factory=lambda: defaultdict(Timeline))
    """By name, the labels of each. In a history, objects have different names even across namespaces."""
    cluster_names: Timeline = field(default_factory=Timeline)
    work: list = field(default_factory=list)
    deliveries: list = field(default_factory=list)
    requests: list = field(default_factory=list)
    events: list = field(default_factory=list)
    """Each Event about a request, after its time and the name of its object."""
    steps: list = field(default_factory=list)
    """Each step that was taken, with its time first."""
    faults: list = field(default_factory=list)
    """From when to when the operator could not be expected to see or to act."""
    depositions: list = field(default_factory=list)
    """When a leader went."""
    looks: list = field(default_factory=list)
    """What `basalt status` said."""
