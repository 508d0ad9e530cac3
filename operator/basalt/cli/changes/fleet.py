"""One side of a comparison: what runs, when, and what keeps the rest from running."""

import math
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from pydantic import ValidationError

from basalt.api import names
from basalt.api.base import Model
from basalt.api.calendar import CALENDAR, home_and_name
from basalt.api.cron_jobs.from_cron_job import is_handed_over, merged_spec, names_served_by
from basalt.api.names import Kind
from basalt.api.schedule import ScheduleSpec
from basalt.api.when.fields import When
from basalt.cadence import Cadence, rounds
from basalt.cli.changes.change import Change, Gravity, say
from basalt.cli.cron_jobs.links import cron_job_findings, is_cron_job
from basalt.cli.manifests.memberships import Group, Memberships
from basalt.cli.manifests.objects import Manifest
from basalt.cli.manifests.review import Review
from basalt.cli.timetable.calendars import Unusable
from basalt.core.annotations import read_pause, skipped_slots
from basalt.core.identity import CRON_JOB, Reference, spread_offset


class Defined(NamedTuple):
    """An object of a kind that has no runs of its own."""

    manifest: Manifest
    spec: Model


@dataclass(slots=True, eq=False)
class Work:
    """A Schedule, a Reconciler or a CronJob. A CronJob has the spec of the Schedule that would serve it."""

    key: Reference
    manifest: Manifest
    spec: When | None
    """None for a CronJob that no Schedule could stand for."""
    cadence: Cadence | None = None
    """None if the files do not say."""
    groups: tuple[Group, ...] = ()
    stop: Change | None = None
    """Why none of its slots is served."""
    stops_after: int = 0
    """A follower can still run until the first slot that its stopped upstream leaves out."""
    served_after: int = 0
    """The present, or the end of its pause."""
    offset: int = 0
    skipped: frozenset[int] = frozenset()
    absent: list[Reference] = field(default_factory=list)
    """What it names, and the files do not have."""

    @property
    def annotations(self) -> Mapping[str, str]:
        return self.manifest.annotations

    @property
    def has_rows(self) -> bool:
        return self.spec is not None and self.spec.leaves_slots_to_rows()

    @property
    def upstreams(self) -> list[Reference]:
        after = self.spec and self.spec.after
        return [Reference(Kind.SCHEDULE, self.key.namespace, name) for name in dict.fromkeys(after or ())]

    @property
    def calendar(self) -> Reference | None:
        name = self.spec and self.spec.calendar
        return Reference(CALENDAR, *home_and_name(name, self.key.namespace)) if name else None

    @property
    def cron_jobs(self) -> list[Reference]:
        """Those that it takes its slots over from."""
        named = sorted(names_served_by(self.manifest.body))
        return [Reference(CRON_JOB, self.key.namespace, name) for name in named]


ORPHANED = say(Gravity.STOPS, "is handed over, with no Schedule")


def _stop(words: str, *values: str) -> Change:
    return say(Gravity.STOPS, words, *values)


def key_of(manifest: Manifest, namespace: str) -> Reference:
    return Reference(str(manifest.body.get("kind")), *manifest.key(namespace))


def _as_a_schedule(cron_job: Manifest) -> ScheduleSpec | None:
    with suppress(ValidationError):
        if not cron_job_findings(cron_job):
            return ScheduleSpec.model_validate(merged_spec({}, cron_job.body))
    return None


class Fleet:
    def __init__(self, review: Review, other: Review, now: int) -> None:
        """What neither side's files have is taken to be applied from elsewhere, and to be unchanged."""
        self.review, self.now, self._other = review, now, other
        self.work: dict[Reference, Work] = {}
        self.defined: dict[Reference, Defined] = {}
        namespace = review.namespace
        for manifest, spec, _ in review.checked:
            key = key_of(manifest, namespace)
            if spec is None:  # Its CronJob is not in the files.
                self.work[key] = Work(key, manifest, ScheduleSpec.model_validate(manifest.spec))
            elif isinstance(spec, When):
                self.work[key] = Work(key, manifest, spec)
            else:
                self.defined[key] = Defined(manifest, spec)
        self.served_by: defaultdict[Reference, list[Work]] = defaultdict(list)
        for each in self.work.values():
            for key in each.cron_jobs:
                self.served_by[key].append(each)
        for manifest in review.manifests:
            if is_cron_job(manifest.body):
                self._add_cron_job(key_of(manifest, namespace), manifest)
        self._memberships = Memberships(review)
        self._visited: set[Reference] = set()
        for each in self.work.values():
            self._complete(each)

    def _add_cron_job(self, key: Reference, manifest: Manifest) -> None:
        work = self.work[key] = Work(key, manifest, None)
        if manifest.spec.get("suspend") is True:
            handed_over = is_handed_over(
                {"metadata": {"annotations": work.annotations}, "spec": manifest.spec}
            )
            work.stop = _stop("is suspended")
            if handed_over:
                work.stop = _stop("is handed over") if key in self.served_by else ORPHANED
        else:
            work.spec = _as_a_schedule(manifest)
        work.cadence, work.served_after = work.spec.cadence if work.spec else None, self.now

    def _complete(self, first: Work) -> None:
        """Upstreams go before their followers. A chain can be longer than Python's stack is deep."""
        pending = [first] if first.key.kind != CRON_JOB and first.key not in self._visited else []
        while pending:
            self._visited.add((work := pending[-1]).key)
            unseen = (key for key in work.upstreams if key in self.work and key not in self._visited)
            if key := next(unseen, None):
                pending.append(self.work[key])
            else:
                self._settle(pending.pop())

    def _settle(self, work: Work) -> None:
        spec, key = work.spec, work.key
        assert spec is not None
        work.groups = self._memberships.of(work.manifest)
        work.absent = [each for each in work.upstreams if each not in self.work]
        if spec.borrows_its_frequency():
            work.absent += work.cron_jobs
        else:
            work.cadence = self._cadence(work, spec)
        if spec.spread and not work.has_rows:  # With rows, spread paces a slot and does not delay it.
            work.offset = int(spread_offset(key.namespace, key.name, spec.spread))
        work.served_after, work.stop = self.now, _stop("is suspended") if spec.suspend else None
        own = read_pause({"annotations": work.annotations}) if work.annotations else None
        for pause, by in (
            (own, None),
            *((each.policy.pause, each.name) for each in work.groups if each.certain),
        ):
            if pause and pause.until is not None:
                work.served_after = max(work.served_after, math.ceil(pause.until) - 1)
            elif pause:
                work.stop = work.stop or (
                    _stop("is paused by ScheduleGroup {}", by) if by else _stop("is paused")
                )
        work.stop = work.stop or self._obstacle(work)
        if names.SKIP in work.annotations:
            work.skipped = _skipped(work)

    def _cadence(self, work: Work, spec: When) -> Cadence | None:
        if spec.follows_only:
            theirs = [self.work[each].cadence for each in work.upstreams if each in self.work]
            known = tuple(each for each in theirs if each)
            is_deep = any(
                isinstance(each, rounds.Rounds) and each.depth >= rounds.MAX_DEPTH for each in known
            )
            return (
                None if is_deep or len(known) < len(work.upstreams) else rounds.rounds_of(spec.cadence, known)
            )
        try:
            return self.review.calendars.cadence(spec, work.key.namespace)
        except Unusable:
            assert work.calendar
            work.absent.append(work.calendar)
            return spec.cadence

    def _obstacle(self, work: Work) -> Change | None:
        for key in work.absent:
            if self._other.has(key):
                what = "upstream" if key.kind == Kind.SCHEDULE else key.kind
                return _stop(f"loses its {what} {{}}", key.name)
        for key in work.upstreams:
            if (upstream := self.work.get(key)) and upstream.stop:
                slot = upstream.cadence and upstream.cadence.next_after(max(upstream.stops_after, self.now))
                work.stops_after = slot - 1 if slot else 0
                return _stop("waits for its upstream {}, which does not run", key.name)
        for key in work.cron_jobs:
            if key in self.work and not self.work[key].stop:
                return _stop("leaves its slots to CronJob {}, which is not suspended", key.name)
        return None


def _skipped(work: Work) -> frozenset[int]:
    """The operator refuses the whole annotation if one of its instants is no slot."""
    cadence, slots = work.cadence, set()
    with suppress(ValueError):
        for moment in map(int, skipped_slots(work.annotations[names.SKIP])):
            named = {moment, moment - work.offset}
            if not (found := {each for each in named if work.has_rows or not cadence or cadence.holds(each)}):
                return frozenset()
            slots |= found
    return frozenset(slot for slot in slots if slot > work.served_after)
