"""A Schedule that leaves its definition in a CronJob, and the spec that the two amount to."""

import re
from collections.abc import Mapping
from typing import Any

from pydantic import Field

from basalt.api import names
from basalt.api.base import Model
from basalt.api.policy import ConcurrencyPolicy
from basalt.api.secret import OBJECT_NAME
from basalt.api.when.fields import FREQUENCIES
from basalt.cadence import duration

Json = dict[str, Any]

MAX_HISTORY = 1000
SETTINGS = (
    "schedule", "timeZone", "concurrencyPolicy", "startingDeadlineSeconds", "successfulJobsHistoryLimit",
    "failedJobsHistoryLimit",
)  # fmt: skip
"""The fields of a CronJob's spec, other than `suspend` and the template."""
GOES_ON = "goes on running"
"""What `Ready` says of a CronJob that a pause or a suspension of its Schedule has not stopped."""
NO_SCHEDULE = "NoSchedule"
NO_SCHEDULE_MESSAGE = "the CronJob is handed over and no Schedule serves it, so it does not run"
_PREFIX = re.compile(r"(?:CRON_)?TZ=(\S*) ")
_POLICIES = {"Forbid": ConcurrencyPolicy.WAIT_LATEST.value, "Replace": ConcurrencyPolicy.REPLACE.value}
"""A CronJob's Forbid starts the newest held slot late."""


class FromCronJob(Model):
    """Serve a CronJob of this namespace, once it is suspended and annotated basalt/handed-over: "true"."""

    name: str | None = Field(default=None, max_length=253, pattern=OBJECT_NAME)
    """The CronJob's name. The default is the Schedule's own, so a namePrefix keeps the two paired."""


def cadence_of(schedule: str, time_zone: str | None) -> tuple[str, str | None]:
    """A CronJob's expression and zone. The CronJob controller lets a prefix win over timeZone."""
    expression = " ".join(schedule.split())
    prefix = _PREFIX.match(expression)
    return (expression[prefix.end() :], prefix[1]) if prefix else (expression, time_zone)


def policy_of(cron_job: Mapping[str, Any]) -> Json:
    """The run policy that a CronJob's spec asks for, less what is a Schedule's default."""
    policy: Json = {}
    if concurrency := _POLICIES.get(cron_job.get("concurrencyPolicy") or ""):
        policy["concurrencyPolicy"] = concurrency
    if (seconds := cron_job.get("startingDeadlineSeconds")) is not None:
        policy["startingDeadline"] = duration.written(seconds or 1)
    limits = (
        ("succeeded", cron_job.get("successfulJobsHistoryLimit"), 3),
        ("failed", cron_job.get("failedJobsHistoryLimit"), 1),
    )
    if history := {key: min(n, MAX_HISTORY) for key, n, usual in limits if n is not None and n != usual}:
        policy["jobHistory"] = history
    return policy


def merged_spec(spec: Mapping[str, Any], cron_job: Mapping[str, Any]) -> Json:
    """The Schedule's own fields over the CronJob's. `cron_job` is the whole object, and must be valid."""
    theirs = cron_job["spec"]
    expression, zone = cadence_of(theirs["schedule"], theirs.get("timeZone"))
    own = {key: value for key, value in spec.items() if key != "fromCronJob" and value is not None}
    merged = {
        **policy_of(theirs),
        "jobTemplate": theirs["jobTemplate"],
        **({"timeZone": zone} if zone else {}),
    }
    if not any(frequency in own for frequency in FREQUENCIES):
        merged["cron"] = expression
    merged |= own
    if theirs.get("suspend") and not is_handed_over(cron_job):
        merged["suspend"] = True  # A CronJob that an overlay has turned off stays off.
    return merged


def source_name(reference: Mapping[str, Any], own_name: object) -> str:
    """The CronJob that a Schedule's `fromCronJob` names."""
    return str(reference.get("name") or own_name)


def names_served_by(schedule: Mapping[str, Any]) -> set[str]:
    """The names of the CronJobs whose slots a Schedule would serve. Any other object serves none."""
    match schedule:
        case {"metadata": {"name": str(own)}, "spec": {"fromCronJob": dict(reference)}}:
            return {source_name(reference, own)}
        case {"metadata": {"name": str(own)}, "spec": {"replacesCronJob": str(name)}}:
            return {name, own}
    return set()


def is_handed_over(cron_job: Mapping[str, Any]) -> bool:
    annotations = cron_job.get("metadata", {}).get("annotations") or {}
    return bool(cron_job["spec"].get("suspend")) and annotations.get(names.HANDED_OVER) == "true"
