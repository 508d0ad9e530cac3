"""The kinds that have a CRD. Those in `Kind` are scheduled, and any other is only referred to by them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from basalt.api.base import Model
from basalt.api.calendar import CALENDAR, CalendarSpec, CalendarStatus
from basalt.api.group import GroupSpec, GroupStatus
from basalt.api.names import Kind, SharedKind
from basalt.api.reconciler import ReconcilerSpec
from basalt.api.schedule import ScheduleSpec
from basalt.api.status.summary import Status


@dataclass(frozen=True, slots=True)
class Column:
    """A column of `kubectl get`."""

    name: str
    path: str
    type: str = "string"
    wide: bool = False


@dataclass(frozen=True, slots=True)
class CustomKind:
    name: str
    short_name: str
    description: str
    spec: type[Model]
    status: type[Any]
    """A dataclass with an `observed_generation`."""
    columns: Sequence[Column]

    @property
    def plural(self) -> str:
        return f"{self.name.lower()}s"


READY = (
    Column("Ready", '.status.conditions[?(@.type=="Ready")].status'),
    Column("Reason", '.status.conditions[?(@.type=="Ready")].reason'),
    Column("Age", ".metadata.creationTimestamp", "date", wide=True),
    Column("Message", '.status.conditions[?(@.type=="Ready")].message', wide=True),
)


def _run_columns(*results: str) -> list[Column]:
    return [
        Column("Cadence", ".status.cadence"),
        Column("Zone", ".status.timeZone", wide=bool(results)),
        Column("Suspend", ".status.suspended", "boolean"),
        Column("Active", ".status.activeCount", "integer", wide=bool(results)),
        *(Column(name.title(), f".status.recentRuns[0].result.{name}", "integer") for name in results),
        Column("Last outcome", ".status.recentRuns[0].outcome"),
        Column("Last run", ".status.recentRuns[0].scheduledAt", "date"),
        Column("Next run", ".status.nextRunTime"),  # A date column shows a time to come as <invalid>.
        *READY,
    ]


CUSTOM_KINDS = (
    CustomKind(
        Kind.SCHEDULE.value,
        "bsched",
        "Launches a Job, a queue message or an HTTP call at each slot of a cadence.",
        ScheduleSpec,
        Status,
        _run_columns(),
    ),
    CustomKind(
        Kind.RECONCILER.value,
        "brec",
        "Finds stranded items on a cadence, and dispatches each again.",
        ReconcilerSpec,
        Status,
        _run_columns("found", "redispatched", "failed"),
    ),
    CustomKind(
        CALENDAR,
        "bcal",
        "Says which days are open, for the Schedules and Reconcilers that name it.",
        CalendarSpec,
        CalendarStatus,
        [
            Column("Next closed", ".status.nextClosedDays[0].day"),
            Column("Occasion", ".status.nextClosedDays[0].name"),
            *READY,
        ],
    ),
    CustomKind(
        SharedKind.GROUP.value,
        "bgroup",
        "Gives the Schedules and Reconcilers that it selects one limit, one failure hook and one pause.",
        GroupSpec,
        GroupStatus,
        [
            Column("Members", ".status.memberCount", "integer"),
            Column("Max active", ".spec.maxActive", "integer"),
            Column("Active", ".status.activeCount", "integer"),
            Column("Waiting", ".status.waitingCount", "integer"),
            Column("Paused", ".status.suspended", "boolean"),
            *READY,
        ],
    ),
)
SPECS = {kind.name: kind.spec for kind in CUSTOM_KINDS}
