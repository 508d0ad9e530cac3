"""Every metric's name, labels and meaning. scripts/generate makes the manual's table from this file."""

from dataclasses import dataclass

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily


@dataclass(frozen=True, slots=True)
class Series:
    name: str
    meaning: str
    labels: tuple[str, ...] = ()


class Gauge(Series):
    def family(self, value: float | None = None) -> GaugeMetricFamily:
        """Give the value of a gauge with no labels. To any other, add its samples."""
        return GaugeMetricFamily(self.name, self.meaning, value, self.labels or None)


class Counter(Series):
    def family(self) -> CounterMetricFamily:
        return CounterMetricFamily(self.name, self.meaning, labels=self.labels)


class Histogram(Series):
    pass


# Prometheus gives the label `namespace` to the target, which is the operator.
_NAMED = ("object_namespace", "name")
_OBJECT = ("kind", *_NAMED)

RUNS = Counter("basalt_runs_total", "Runs and slots that have their outcome.", ("kind", "outcome"))
PROBLEMS = Counter("basalt_problems_total", "Problems that were reported.", ("kind", "reason"))
LATENESS = Histogram(
    "basalt_launch_lateness_seconds", "From when a scheduled run was due to its launch.", ("kind",)
)
DURATION = Histogram(
    "basalt_run_duration_seconds",
    "From a run's launch to its outcome. Queue runs whose result is not awaited are left out.",
    ("kind",),
)
ROWS = Counter(
    "basalt_rows_total",
    "Rows of forEach that were sent, failed, missed or skipped. They are counted as their run ends.",
    ("result",),
)
ITEMS = Counter(
    "basalt_reconciler_items_total",
    "Items of Reconcilers that were found, redispatched or failed.",
    ("result",),
)
NAMESPACE_SLOTS = Counter(
    "basalt_namespace_slots_total",
    "Slots that have their outcome. A slot that is retried counts once. Past 1,000 namespaces, the rest are "
    "counted together as (others).",
    ("object_namespace", "outcome"),
)
NAMESPACE_LATE_SLOTS = Counter(
    "basalt_namespace_late_slots_total",
    "Slots that succeeded after they were caught up, or after their finishWithin.",
    ("object_namespace",),
)

LEADER = Gauge("basalt_leader", "1 on the leader.")
IN_SYNC = Gauge("basalt_in_sync", "1 while the replica has a current view of one kind in one namespace.")
ON_DUTY = Gauge(
    "basalt_on_duty",
    "In a fleet, 1 while the replica's flags put its cluster on duty, and 0 in a standby.",
    ("fleet", "cluster_name"),
)
OBJECTS = Gauge("basalt_objects", "Schedules, Reconcilers and ScheduleGroups in the replica's view.")
BACKLOG = Gauge("basalt_backlog", "Launches to make, objects to look at, and statuses to write.", ("queue",))
INTERNAL_ERROR = Gauge(
    "basalt_internal_error",
    "Present while the operator fails at reading, deciding or writing an object. Each stage names up to 500.",
    (*_OBJECT, "stage"),
)
WATCH_FAILING = Gauge(
    "basalt_watch_failing",
    "Present while a resource cannot be watched, so that the objects that need it are halted.",
    ("resource", "served_namespace"),
)
UNREADABLE_OBJECTS = Gauge(
    "basalt_unreadable_objects",
    "Objects that the cache could not take, if any. The log event cache:crashed names them.",
    ("resource", "served_namespace"),
)
OVERLAP = Gauge("basalt_overlap", "Present while another operator serves it too.", ("served_namespace",))

CRON_JOB_UNSERVED = Gauge(
    "basalt_cronjob_unserved",
    "Present while a CronJob is handed over and no Schedule in any shard serves it. It names up to 500.",
    _NAMED,
)
CALENDAR_STALLED = Gauge("basalt_calendar_stalled", "1 while the Calendar is invalid.", _NAMED)
CALENDAR_USERS = Gauge("basalt_calendar_users", "This leader's objects that name the Calendar.", _NAMED)
GROUP_MEMBERS = Gauge("basalt_group_members", "Objects that a group selects.", _NAMED)
GROUP_MAX_ACTIVE = Gauge("basalt_group_max_active", "A group's limit, if it has one.", _NAMED)
GROUP_ACTIVE_RUNS = Gauge("basalt_group_active_runs", "Runs that are active among a group's members.", _NAMED)
GROUP_WAITING_MEMBERS = Gauge("basalt_group_waiting_members", "Members that wait for a place.", _NAMED)

NEXT_RUN = Gauge(
    "basalt_object_next_run_timestamp_seconds",
    "When the next scheduled run is due. It is absent while no slots are served.",
    _OBJECT,
)
LAST_SUCCESS = Gauge(
    "basalt_object_last_success_timestamp_seconds", "When a run last succeeded, if one has.", _OBJECT
)
FAILING = Gauge("basalt_object_failing", "1 while LastRunSucceeded is false.", _OBJECT)
STALLED = Gauge("basalt_object_stalled", "1 while Stalled is true.", _OBJECT)
NOT_CONSUMED = Gauge(
    "basalt_object_not_consumed",
    "Present while a message has waited 15 minutes in the queue that the object feeds.",
    _OBJECT,
)
SUSPENDED = Gauge(
    "basalt_object_suspended",
    "Present while a person has the object suspended or paused, unless its CronJob still runs by itself.",
    _OBJECT,
)
SELF_PAUSED = Gauge(
    "basalt_object_self_paused", "Present while pauseAfterFailures holds the slots back.", _OBJECT
)
WAITING_SINCE = Gauge(
    "basalt_object_waiting_since_timestamp_seconds",
    "Since when the oldest run that has not started has waited. Backfills and runs on hold are left out.",
    _OBJECT,
)
LATE_SLOTS = Gauge(
    "basalt_object_late_slots", "Slots that have passed finishWithin and are not done, if any.", _OBJECT
)
CONSECUTIVE_SKIPS = Gauge(
    "basalt_object_consecutive_skips", "Runs skipped for overlap since the last launch, if any.", _OBJECT
)
LAST_PROBLEM = Gauge(
    "basalt_object_last_problem_timestamp_seconds",
    "When a run last ended with this outcome and reason, other than in success. An object has up to 10.",
    (*_OBJECT, "outcome", "reason"),
)
