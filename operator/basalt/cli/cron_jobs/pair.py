"""A CronJob, its Schedule and that one's Jobs, and what follows from them for a hand-back.

The CronJob controller runs the newest slot after `lastScheduleTime`, and no earlier one. So a hand-back
repeats nothing if that field covers what the Schedule has dealt with, and it loses the other slots between.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from basalt.api.cron_jobs.from_cron_job import merged_spec
from basalt.api.names import Kind
from basalt.api.policy import ConcurrencyPolicy
from basalt.cadence import Cadence
from basalt.cli.live.bodies import status_of
from basalt.cluster.client import Json
from basalt.core import definition as definitions
from basalt.core.cron_jobs import from_cron_job
from basalt.core.cron_jobs.cron_job import read_cron_job
from basalt.core.launch import RUN_ORIGINS, Origin
from basalt.core.requests import pauses
from basalt.core.workloads.jobs import Job, has_gate, read_job
from basalt.core.workloads.pods import read_pod

NAMED = 3


class Lost(NamedTuple):
    """Slots that have not run, and that the CronJob will not make up."""

    total: int
    newest: list[int]


class Pair:
    """Either the CronJob or the Schedule may be missing."""

    def __init__(
        self,
        cron_job: Json | None,
        schedule: Json | None,
        jobs: Iterable[Json],
        pods: Iterable[Json],
        now: float,
    ) -> None:
        self.now = int(now)
        self.cron_job = read_cron_job(cron_job, keep_template=True) if cron_job else None
        self._spec = cron_job["spec"] if cron_job else {}
        self._theirs = _cadence_of(cron_job) if cron_job else None
        self.status = status_of(schedule or {})
        self.definition = pauses.as_of(definitions.read(Kind.SCHEDULE, schedule), now) if schedule else None
        if self.definition and self.definition.plan.source:
            self.definition = from_cron_job.follow(self.definition, self.cron_job)
        self._ours = (self.definition and self.definition.plan.cadence) or self._theirs
        self.jobs = [job for job in map(read_job, jobs) if job and job.origin in RUN_ORIGINS]
        self.pods: dict[str, list[Json]] = defaultdict(list)
        """By their Job's uid."""
        for pod in pods:
            self.pods[read_pod(pod).job_uid].append(pod)
        self.unreleased = [job for job in self.jobs if not (job.gone or self._has_begun(job))]
        self.running = [job for job in self.jobs if not (job.outcome or job.gone or job in self.unreleased)]
        self._launched = {
            int(job.scheduled_at)
            for job in self.jobs
            if job.origin is Origin.SCHEDULE and self._has_begun(job)
        }

    @property
    def _claimed(self) -> float:
        return self.cron_job.claimed_by(self.definition.owner) if self.cron_job and self.definition else 0

    @property
    def skipped(self) -> set[int]:
        """The slots that `basalt/skip` names, whether by their own time or by the one that `spread` gives."""
        if not (self.definition and self.definition.requests and self._ours):
            return set()
        named, offset = self.definition.requests.skipped, self.definition.offset
        return {int(at) for each in named for at in (each, each - offset) if self._ours.holds(int(at))}

    def _was_released(self, job: Job) -> bool:
        if job.staged is None or job.ready or job.succeeded:
            return True
        if any(not has_gate(pod["spec"]) for pod in self.pods[job.uid]):
            return True
        if self.cron_job and (job.name, job.uid) in self.cron_job.active:
            return True
        return self.definition is None or any(run.run_id == job.run_id for run in self.status.active)

    def _has_begun(self, job: Job) -> bool:
        """A staged Job is also a run if its slot was claimed, and the leader died before lifting its gate."""
        if self._was_released(job):
            return True
        assert self.definition is not None
        if job.outcome:
            return (job.finished or 0) >= job.scheduled_at + self.definition.offset
        # `lastScheduleTime` also moves for a skipped or missed slot, so it alone does not prove a launch.
        ended = any(run.run_id == job.run_id for run in self.status.recent_runs)
        if (
            ended
            or job.scheduled_at > self._claimed
            or job.scheduled_at in self.skipped
            or self.definition.halted
        ):
            return False
        busy = any(
            not (each is job or each.outcome or each.gone) and self._was_released(each) for each in self.jobs
        )
        return not busy or self.definition.plan.policy.concurrency_policy is ConcurrencyPolicy.ALLOW

    def gated_pods(self, job: Job) -> list[Json]:
        """Those of a run that has begun, unless it is being stopped."""
        cancelled = any(run.run_id == job.run_id and run.cancelled for run in self.status.active)
        pods = () if cancelled or job.stopped else self.pods[job.uid]
        return [pod for pod in pods if has_gate(pod["spec"]) and "deletionTimestamp" not in pod["metadata"]]

    @property
    def _waiting(self) -> set[int]:
        return {int(run.scheduled_at) for run in self.status.waiting if run.is_first_of_a_slot}

    @property
    def _through(self) -> int:
        """Up to here, status has an outcome or a waiting run for each slot."""
        assert self.cron_job is not None
        theirs = 0 if self._claimed else self.cron_job.last_slot or 0
        if self.definition is None:
            return int(max(theirs, self.cron_job.created))
        ledger = self.status.ledger
        through = max(ledger.through, (ledger.paused_until or 0) - 1) if ledger else self.definition.created
        return int(min(max(through, theirs), self.now))

    def last_slot(self, is_current: bool) -> int:
        """What `lastScheduleTime` must be. `is_current` is whether status is known to have every launch."""
        assert self.cron_job is not None
        last = int(max(self.cron_job.last_slot or 0, self.status.last_schedule_time or 0, *self._launched))
        if self.definition is None or self._ours is None:
            return last
        # A message or a call leaves nothing in the cluster, so any slot since the last status may have gone.
        plan = self.definition.plan
        unsure = not (is_current or plan.source or (plan.action and plan.action.job_template))
        for slot in self._ours.newest(int(max(last, self.definition.created)), self.now, 1):
            if unsure or slot in self.skipped or (slot <= self._through and slot not in self._waiting):
                return slot
        return last

    def made_up(self, last_slot: int) -> int | None:
        """The past slot that the CronJob runs once it is resumed."""
        assert self.cron_job is not None
        after, deadline = last_slot or int(self.cron_job.created), self._spec.get("startingDeadlineSeconds")
        if deadline is not None:
            after = max(after, self.now - deadline)
        return max(self._theirs.newest(after, self.now, 1), default=None) if self._theirs else None

    def lost(self, last_slot: int) -> Lost:
        if self._ours is None:
            return Lost(0, [])
        after, covered = self._through, self._launched | self.skipped
        if self.made_up(last_slot):
            covered |= set(self._ours.newest(0, self.now, 1))
        earlier = {slot for slot in self._waiting - covered if slot <= after}
        covered = {slot for slot in covered if after < slot <= self.now and self._ours.holds(slot)}
        newest = {*self._ours.newest(after, self.now, NAMED + len(covered)), *earlier} - covered
        return Lost(self._ours.count(after, self.now) - len(covered) + len(earlier), sorted(newest)[-NAMED:])


def _cadence_of(cron_job: Json) -> Cadence | None:
    return definitions.read_plan(Kind.SCHEDULE, merged_spec({}, cron_job)).cadence
