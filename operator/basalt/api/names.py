"""The names by which the cluster knows Basalt's resources, annotations and labels."""

from enum import StrEnum

GROUP = "basalt.dev"
VERSION = "v1"
API_VERSION = f"{GROUP}/{VERSION}"


class AnyKind(StrEnum):
    @property
    def plural(self) -> str:
        return f"{self.lower()}s"

    @property
    def label(self) -> str:
        """The label that names a Job's parent."""
        return f"basalt/{self.lower()}"


class Kind(AnyKind):
    """The kinds that are scheduled."""

    SCHEDULE = "Schedule"
    RECONCILER = "Reconciler"


class SharedKind(AnyKind):
    """A kind that has a hook, and no runs of its own."""

    GROUP = "ScheduleGroup"


# Annotations on a Schedule or a Reconciler.
RUN_NOW = "basalt/run-now"
RUN_CLAIMED = "basalt/run-claimed"
PAUSED = "basalt/paused"
PAUSED_UNTIL = "basalt/paused-until"
BACKFILL = "basalt/backfill"
RESUME = "basalt/resume"
CANCEL = "basalt/cancel"
RETRY = "basalt/retry"
RUN_WITH = "basalt/run-with"
SKIP = "basalt/skip"
RUN_ITEM = "basalt/run-item"
LOOK_UP = "basalt/look-up"
EVERY_CLUSTER = "basalt/every-cluster"

# The annotation on a CronJob that lets its Schedule serve it.
HANDED_OVER = "basalt/handed-over"

# Labels on a Job.
OWNER = "basalt/owner"
STAGED = "basalt/staged"
"""Also on a staged Job's Pods, and the name of their scheduling gate."""

# Annotations on a Job.
RUN_ID = "basalt/run-id"
JOB_NAME = "basalt/job-name"
SCHEDULED_AT = "basalt/scheduled-at"
ORIGIN = "basalt/lane"
ITEM = "basalt/item"
ITEM_ID = "basalt/item-id"
TTL = "basalt/ttl"
STOPPED = "basalt/stopped"

# The annotation on a run's Pods that names the ScheduleGroups in which it was launched.
GROUPS = "basalt/groups"
# The annotation on a run's Pods that holds what its id begins with, if that is shared in a fleet.
RUN_PREFIX = "basalt/run-prefix"

FIELD_MANAGER = "basalt"


# The label on the operator's Leases and Pods, and the annotations that say what a Lease's holder serves.
OPERATOR_LABELS = {"app.kubernetes.io/name": "basalt"}
OPERATOR_SELECTOR = ",".join(map("=".join, OPERATOR_LABELS.items()))
NAMESPACES = "basalt/namespaces"
SHARD_SELECTOR = "basalt/shard-selector"
DUTY = "basalt/duty"
