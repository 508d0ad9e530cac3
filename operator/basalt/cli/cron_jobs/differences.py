"""How an imported Schedule's runs differ from its CronJob's. Equal sentences are grouped by the caller."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from basalt.api.cron_jobs.from_cron_job import MAX_HISTORY
from basalt.api.when.fields import When
from basalt.cadence import Cadence
from basalt.cadence.sources import Interval, Pattern
from basalt.cadence.zones import DAY, era_at
from basalt.cli.cron_jobs.conversion import ORIGINAL
from basalt.cli.cron_jobs.links import CronJobSpec
from basalt.cli.importers import clock_changes
from basalt.cli.importers.report import Json

FOR_ALL = (
    "For all: a run whose Pod has not started after 15 minutes fails once a later slot is due, where a "
    "CronJob's waits for ever. Set podStartTimeout to wait longer."
)


@lru_cache(maxsize=4096)
def _at_clock_changes(cadence: Cadence, start: int) -> list[str]:
    """A CronJob runs whenever the wall clock matches, so compare with the same pattern without `fixed`."""
    source, found = cadence.sources[0], []
    if not isinstance(source, Pattern):
        return []
    theirs = replace(cadence, sources=(Pattern(source.days, source.times, fixed=False),))
    for at, shift, day in clock_changes.in_year(cadence.zone, start):
        window = at - 1, at + abs(shift)
        if cadence.count(*window) > theirs.count(*window):
            found.append(
                f"On {day} the clocks skip the time of a run. The CronJob drops that run; "
                "the Schedule runs as the gap ends."
            )
        elif cadence.count(*window) < theirs.count(*window):
            found.append(
                f"On {day} the clocks repeat the time of a run. The CronJob runs twice; "
                "the Schedule runs once, on the first pass."
            )
        elif shift % 3600 or (shift > 0 and (at + era_at(cadence.zone, at - 1).offset) % DAY == 0):
            found.append(
                f"On {day} the clocks change at midnight or by part of an hour, which can make a CronJob "
                "drop or move a run near that day. The Schedule keeps to its cadence."
            )
    return found


def differences(cron_job: CronJobSpec, schedule: When, start: int) -> Iterator[str]:
    if schedule.not_after:
        yield (
            "The expression never fires. The Schedule is suspended, has no slots and can be run on demand; "
            f"the annotation {ORIGINAL} keeps the expression."
        )
    elif isinstance(schedule.cadence.sources[0], Interval):
        yield (
            "@every: the CronJob counts from its last run, the Schedule from the Unix epoch. "
            "The interval is the same, but the times move once."
        )
    elif schedule.time_zone is None:
        yield (
            "No time zone: the CronJob follows the controller manager's clock, the Schedule UTC. "
            "If that clock is not on UTC, set timeZone."
        )
    else:
        yield from _at_clock_changes(schedule.cadence, start)
    if cron_job.starting_deadline_seconds == 0:
        yield "startingDeadlineSeconds is 0, so the CronJob starts hardly any run; the Schedule has 1s."
    elif cron_job.starting_deadline_seconds in range(10):
        yield "startingDeadlineSeconds is below 10: the CronJob may drop runs that the Schedule starts."
    limits = cron_job.successful_jobs_history_limit, cron_job.failed_jobs_history_limit
    if 0 in limits:
        yield "A history limit of 0: the Schedule keeps a finished Job until it is a minute old."
    if any(limit and limit > MAX_HISTORY for limit in limits):
        yield f"A history limit above {MAX_HISTORY:,}: the Schedule keeps that many Jobs and no more."


def of_a_copy(metadata: Json, cron_job: CronJobSpec) -> Iterator[str]:
    """What differs only for a Schedule that has its own copy of the CronJob's fields."""
    if cron_job.suspend:
        yield (
            "Suspended, so the Schedule is too; remove suspend if that was only for the move. "
            "On resuming, the CronJob runs its latest missed slot; the Schedule does not."
        )
    if metadata.get("ownerReferences"):
        yield (
            "The CronJob has an owner, which the Schedule does not get. The owner's controller may undo the "
            "CronJob's suspension, and will not update or delete the Schedule."
        )
    if metadata.get("finalizers"):
        yield "The CronJob's finalizers are not copied, as nothing would remove them from a Schedule."
