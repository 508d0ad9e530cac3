"""What the core hands to an action, and what the action hands back."""

from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from basalt.api.actions.action import Action
from basalt.api.actions.formats import Format
from basalt.api.finders.find import Find
from basalt.api.hooks import Hook
from basalt.api.instant import stamp
from basalt.api.reasons import Problem
from basalt.api.status.ledger import Failure, Routing
from basalt.api.status.run import Item, Result, Trigger
from basalt.core.identity import Owner


class Origin(StrEnum):
    """What a launch is for, unless it is for a hook.

    An object's launches of one origin, or of one hook, go out one at a time and in order of `position`. So a
    broker can refuse a repeat by remembering one position for each. `ITEM` differs: all items of a run
    share the run's position, go out together, and are told apart by their ids.
    """

    SCHEDULE = "schedule"
    MANUAL = "manual"
    BACKFILL = "backfill"
    RETRY = "retry"
    """Each try after the first, whatever triggered its run."""
    ITEM = "item"


RUN_ORIGINS = frozenset({Origin.SCHEDULE, Origin.MANUAL, Origin.BACKFILL, Origin.RETRY})
ALERT_LASTS = 15 * 60
"""How long an Alertmanager keeps an alert firing that it is not reminded of."""


@dataclass(frozen=True, slots=True)
class Page:
    """The incident that a call to a pager is about."""

    number: int | None
    since: float
    resolved_at: float | None
    former: tuple[Routing, ...] = ()
    """The routings that it may have been sent with before."""


@dataclass(slots=True, unsafe_hash=True)
class Launch:
    """Launch an action once, however often this is asked.

    Nothing changes a launch. It is not frozen only because that makes it three times as slow to create.
    """

    owner: Owner
    action: Action
    origin: Origin | Hook
    position: int
    run_id: str
    trigger: Trigger
    scheduled_at: float
    time_zone: str
    previous: int | None = None
    """The cadence's slot before `scheduled_at`, whatever became of it."""
    item: Item | None = None
    id_field: str | None = None
    """Also put the item's id in the payload, under this key."""
    id_is_number: bool = False
    """The finder gave the item's id as a number, so the payload has it as one."""
    payload: dict[str, Any] | None = field(default=None, compare=False)
    """The row's own, which is laid over the action's."""
    args: bytes | None = None
    """The row's own positional arguments as JSON, for a driver that has such."""
    items: Sequence[dict[str, Any]] = field(default=(), compare=False)
    """The entries of a batch, as the tick has them."""
    size: int = 0
    """Roughly how many bytes `payload`, `args` and `items` add to the message."""
    failure: Failure | None = None
    result: Result | None = None
    parameters: tuple[tuple[str, str], ...] = ()
    recovered: bool = False
    """A notice that resolves an incident. Without a `failure`, it is only for chats and pagers."""
    page: Page | None = None
    routing: Routing | None = None
    formats: frozenset[Format] | None = None
    """The call is made only if the hook turns out to have one of these formats."""
    timeout: float | None = None
    """The run's timeout."""
    groups: tuple[str, ...] = ()
    """The ScheduleGroups that the run counts in."""
    maybe_sent: bool = False
    """An earlier try may have reached the backend."""
    attempt: int | None = None
    """Which try of its run this is, if the Schedule has `retry`."""
    fleet: str | None = None
    """Names the mark that the clusters of a fleet share, for a slot or a try of one."""
    on_sent: Callable[[], None] | None = field(default=None, compare=False)
    """The runtime sets this on a call, to learn when its first request is about to go out."""

    def tick(self, fired_at: float) -> dict[str, Any]:
        """What every action is told. `parameters`, `item`, `failure` and `result` are mappings."""
        tick: dict[str, Any] = {
            "scheduleName": self.owner.name,
            "namespace": self.owner.namespace,
            "runId": self.run_id,
            "scheduledAt": stamp(self.scheduled_at),
            "timeZone": self.time_zone,
            "firedAt": stamp(fired_at),
            "trigger": self.trigger.value,
        }
        if self.previous is not None:
            tick["previousScheduledAt"] = stamp(self.previous)
        if self.attempt:
            tick["attempt"] = self.attempt
        if self.parameters:
            tick["parameters"] = dict(self.parameters)
        if self.item:
            tick["item"] = {"id": self.item.id, "tenantId": self.item.tenant_id}
        elif self.items:
            tick["items"] = self.items
        if self.failure:
            tick["failure"] = self.failure.as_json()
        if self.result:
            tick["result"] = self.result.as_json()
        if self.routing:
            tick |= {key: value for key, value in self.routing.as_json().items() if value and key != "until"}
        return tick


@dataclass(frozen=True, slots=True)
class Mark:
    """What Redis remembers of an origin: its highest position, and how many messages it has taken."""

    position: int
    count: int
    manual: int = field(default=0, compare=False)
    """In the answer to `ReadMark`, the highest position of a manual run."""
    backfill: int = field(default=0, compare=False)
    retry: int = field(default=0, compare=False)


NO_MARK = Mark(-1, -1)
"""The answer of a broker that turns out to keep no mark, which only the URL in a Secret could tell."""


@dataclass(frozen=True, slots=True)
class Accepted:
    """The backend has the Job, the message or the call."""

    at: float
    """When the reply came."""
    repeat: bool = False
    """Nothing was added: the position or the id was already taken, or the call was for another format."""
    mark: Mark | None = None
    """The origin's mark after this launch, where the backend keeps one."""
    job_name: str | None = None
    """The Job that now does the work."""
    foreign: bool = False
    """It is a repeat of what another cluster of the fleet has sent, so `mark` does not count it."""


@dataclass(frozen=True, slots=True)
class Refused:
    """The launch did not go through, and may be tried again under the same id."""

    problem: Problem
    maybe_sent: bool = False
    """The request was sent and no reply came, so it may have gone through after all."""


@dataclass(frozen=True, slots=True)
class Failed:
    """The action ran and failed for good, as an HTTP call does once its attempts are used up."""

    problem: Problem
    passing: bool = False
    """The fault looked like an outage, so a notice is worth trying again later."""
    unanswered: bool = False
    """A request got no answer, so the receiver may still be working on it."""


@dataclass(frozen=True, slots=True)
class Sent:
    """A call has its Secrets and its address, and is going out. Its receipt follows."""

    at: float


Receipt = Accepted | Refused | Failed


@dataclass(frozen=True, slots=True)
class Sweep:
    """Do one run of a Reconciler. Asked again after a crash, it adds no duplicate."""

    launch: Launch
    """The run itself, with the origin `ITEM`. Each item's launch is this with its own `item` and `run_id`."""
    find: Find
    limit: int
    resume: str | None
    """Where the run before stopped, as it told us; None for the beginning."""
    timeout: float
    busy: Set[str] = field(compare=False)
    """The `item_key` of each item that is left alone, as its Job is going or its message waits."""
    batch: int | None = None


@dataclass(frozen=True, slots=True)
class Swept:
    """How a sweep ended."""

    result: Result
    resume: str | None
    item: Item | None = None
    """The first item that failed."""
