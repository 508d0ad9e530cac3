"""The Jobs of a Reconciler's items or of the rows of forEach, and their Pods.

There can be 100,000, so no turn may read them all.
Each list here is kept in order as the Jobs change, and a turn reads only its first few.
"""

from bisect import bisect_left, insort
from collections.abc import Collection, Iterator, Set

from basalt.api.reasons import Outcome
from basalt.core.workloads.job_progress import idleness
from basalt.core.workloads.jobs import Job
from basalt.core.workloads.pods import Pod

Line = list[tuple[float, float, str]]
"""Jobs in the order of some time, and then of their slots. The last part is the uid."""


class RunJobs:
    """Those of one run, by uid."""

    def __init__(self) -> None:
        self.going: dict[str, Job] = {}
        self.ended: dict[Outcome, dict[str, Job]] = {Outcome.SUCCEEDED: {}, Outcome.FAILED: {}}

    def __len__(self) -> int:
        return len(self.going) + sum(map(len, self.ended.values()))

    def those_like(self, job: Job) -> dict[str, Job]:
        return self.ended[job.outcome] if job.outcome else self.going


def run_of(job: Job) -> str:
    """The id of the run that the Job's item belongs to."""
    return job.run_id.rpartition("-")[0]


class ItemJobs:
    def __init__(self) -> None:
        self.by_uid: dict[str, Job] = {}
        self.by_item: dict[str, tuple[Job, ...]] = {}
        self.by_run: dict[str, RunJobs] = {}
        self.running: Line = []
        """In the order in which they were created."""
        self.starting: Line = []
        """Of those, the ones that have a start deadline, by when they last made progress."""
        self.waiting: Line = []
        """The others that have no Pod at work, such as suspended ones, in the same order."""
        self.ended: dict[Outcome, Line] = {Outcome.SUCCEEDED: [], Outcome.FAILED: []}
        """In the order in which they ended."""
        self.expiring: Line = []
        """The ended Jobs that have a `ttl`, in the order in which it runs out."""
        self.unreported: Line = []
        """The Jobs that have failed by themselves, until the rules take them off."""
        self._pods: dict[str, dict[str, Pod]] = {}
        """By their Job's uid, and their own."""
        self._places: dict[str, list[tuple[Line, float]]] = {}

    def __bool__(self) -> bool:
        return bool(self.by_uid or self._pods)

    def first(self, line: Line, count: int) -> list[Job]:
        return [self.by_uid[uid] for _, _, uid in line[:count]]

    def pods_of(self, job: Job) -> Collection[Pod]:
        return self._pods.get(job.uid, {}).values()

    def is_going(self, job: Job, now: float) -> bool:
        pods = () if job.settled and job.outcome is Outcome.SUCCEEDED else self.pods_of(job)
        return not job.outcome or any(not pod.over and pod.counts_until > now for pod in pods)

    def _lines_for(self, job: Job) -> Iterator[tuple[Line, float]]:
        if job.outcome:
            yield self.ended[job.outcome], job.finished or 0
            if job.ttl is not None:
                yield self.expiring, (job.finished or 0) + job.ttl
            return
        yield self.running, job.created
        if job.suspended:
            yield self.waiting, job.suspended
        elif not job.stopped and (idle := idleness(job, self.pods_of(job))):
            yield self.waiting if idle.started and not idle.lost else self.starting, idle.since

    def _line_up(self, job: Job) -> None:
        self._places[job.uid] = list(self._lines_for(job))
        for line, at in self._places[job.uid]:
            insort(line, (at, job.scheduled_at, job.uid))

    def _leave_lines(self, job: Job) -> None:
        for line, at in self._places.pop(job.uid):
            del line[bisect_left(line, (at, job.scheduled_at, job.uid))]

    def _unreported_at(self, job: Job) -> int | None:
        at = bisect_left(self.unreported, entry := (job.finished or 0, job.scheduled_at, job.uid))
        return at if self.unreported[at : at + 1] == [entry] else None

    def is_unreported(self, job: Job) -> bool:
        return self._unreported_at(job) is not None

    def put(self, job: Job) -> bool:
        """Returns whether that has changed anything."""
        known = self.by_uid.get(job.uid)
        if known == job:
            return False
        is_news = known is None or known.outcome is None or self.is_unreported(known)
        self.remove(job.uid)
        self.by_uid[job.uid] = job
        self.by_item[job.item or ""] = (*self.by_item.get(job.item or "", ()), job)
        self.by_run.setdefault(run_of(job), RunJobs()).those_like(job)[job.uid] = job
        self._line_up(job)
        if is_news and job.outcome is Outcome.FAILED and not job.stopped:
            insort(self.unreported, (job.finished or 0, job.scheduled_at, job.uid))
        return True

    def remove(self, uid: str) -> None:
        if (job := self.by_uid.pop(uid, None)) is None:
            return
        self._leave_lines(job)
        del self.by_run[run_of(job)].those_like(job)[uid]
        if not self.by_run[run_of(job)]:
            del self.by_run[run_of(job)]
        if (at := self._unreported_at(job)) is not None:
            del self.unreported[at]
        if others := tuple(each for each in self.by_item.pop(job.item or "") if each is not job):
            self.by_item[job.item or ""] = others

    def pod(self, job_uid: str, uid: str) -> Pod:
        return self._pods[job_uid][uid]

    def put_pod(self, pod: Pod) -> None:
        self._pods.setdefault(pod.job_uid, {})[pod.uid] = pod
        self._line_up_again(pod.job_uid)

    def remove_pod(self, pod: Pod) -> None:
        del self._pods[pod.job_uid][pod.uid]
        if not self._pods[pod.job_uid]:
            del self._pods[pod.job_uid]
        self._line_up_again(pod.job_uid)

    def _line_up_again(self, uid: str) -> None:
        if (job := self.by_uid.get(uid)) and not job.outcome:
            self._leave_lines(job)
            self._line_up(job)


class Busy(Set[str]):
    """The items that a sweep leaves alone, as the Job of an earlier one has not ended or still has a Pod."""

    def __init__(self, jobs: ItemJobs, run_id: str, now: float) -> None:
        self._jobs, self._own, self._now = jobs, f"{run_id}-", now

    def __contains__(self, item: object) -> bool:
        jobs = self._jobs.by_item.get(str(item), ())
        return any(
            not job.run_id.startswith(self._own) and self._jobs.is_going(job, self._now) for job in jobs
        )

    def __iter__(self) -> Iterator[str]:
        return filter(self.__contains__, self._jobs.by_item)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __bool__(self) -> bool:
        """False if it is certainly empty."""
        return bool(self._jobs.by_item)

    @classmethod
    def _from_iterable(cls, items: Iterator[str]) -> frozenset[str]:  # type: ignore[override]
        return frozenset(items)


NO_ITEM_JOBS = ItemJobs()
NO_JOBS = RunJobs()
