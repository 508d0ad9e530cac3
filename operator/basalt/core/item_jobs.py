"""The Jobs of a Reconciler's items. There can be 100,000, so no turn may read them all."""

from bisect import bisect_left, insort

from basalt.api.reasons import Outcome
from basalt.core.jobs import Job


def _ending(job: Job) -> tuple[float, float, str]:
    return job.finished or 0, job.scheduled_at, job.uid


def _expiry(job: Job) -> tuple[float, float, str]:
    return (job.finished or 0) + (job.ttl or 0), job.scheduled_at, job.uid


class ItemJobs:
    def __init__(self) -> None:
        self.by_uid: dict[str, Job] = {}
        self.running: dict[str, Job] = {}
        """By uid."""
        self.ended: dict[Outcome, list[Job]] = {Outcome.SUCCEEDED: [], Outcome.FAILED: []}
        """In the order in which they ended."""
        self.expiring: list[Job] = []
        """The ended Jobs that have a `ttl`, in the order in which it runs out."""

    def __len__(self) -> int:
        return len(self.by_uid)

    def put(self, job: Job) -> bool:
        """Returns whether that has changed anything."""
        if self.by_uid.get(job.uid) == job:
            return False
        self.remove(job.uid)
        self.by_uid[job.uid] = job
        if job.outcome is None:
            self.running[job.uid] = job
            return True
        insort(self.ended[job.outcome], job, key=_ending)
        if job.ttl is not None:
            insort(self.expiring, job, key=_expiry)
        return True

    def remove(self, uid: str) -> None:
        job = self.by_uid.pop(uid, None)
        if job is None or job.outcome is None:
            self.running.pop(uid, None)
            return
        ended = self.ended[job.outcome]
        del ended[bisect_left(ended, _ending(job), key=_ending)]
        if job.ttl is not None:
            del self.expiring[bisect_left(self.expiring, _expiry(job), key=_expiry)]


NO_ITEM_JOBS = ItemJobs()
