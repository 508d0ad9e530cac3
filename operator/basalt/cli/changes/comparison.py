"""Pairs the objects of two fleets, and says of each what the change does to its runs."""

from collections.abc import Iterator, Sequence

from basalt.api.group import GroupSpec
from basalt.api.hooks import hooks_of
from basalt.api.names import Kind, SharedKind
from basalt.api.policy import ConcurrencyPolicy
from basalt.api.when.fields import When
from basalt.cli.changes import fields, requests, shared, timing, values
from basalt.cli.changes.change import Change, Gravity, say
from basalt.cli.changes.fleet import ORPHANED, Fleet, Work
from basalt.cli.changes.herds import Herds
from basalt.cli.changes.inputs import Inputs
from basalt.core.identity import CRON_JOB, Reference

# The fields of a spec that are not reported as fields. Any other is, so a new one cannot be passed over.
_GIVE_THE_SLOTS = frozenset({
    "every", "starting_on", "at", "days_of_week", "day_of_month", "business_day", "months", "between", "cron",
    "crons", "once", "time_zone", "not_before", "not_after", "except_",
})  # fmt: skip
_APPLY_A_CALENDAR = frozenset({"calendar", "on_closed_day"})
_TOLD_IN_WORDS = frozenset({"after", "suspend", "from_cron_job"})
_CHANGE_NO_RUN = frozenset({"job_history"})


def _accounted_for(old: Work, new: Work, fleets: Sequence[Fleet]) -> set[str]:
    found, is_stopped = {*_TOLD_IN_WORDS, *_CHANGE_NO_RUN}, bool(old.stop or new.stop)
    if not (old.has_rows or new.has_rows):
        found.add("spread")
    if is_stopped or (old.cadence and new.cadence):
        found |= _GIVE_THE_SLOTS
        if is_stopped or not (old.calendar in old.absent or new.calendar in new.absent):
            found |= _APPLY_A_CALENDAR
    if not new.cron_jobs or any(key in fleet.work for key in new.cron_jobs for fleet in fleets):
        found.add("replaces_cron_job")
    if new.key.kind != CRON_JOB:
        hooks = [getattr(new.spec, hook.attribute) for hook in hooks_of(Kind(new.key.kind))]
        if not (any(hooks) or any(group.spec.on_failure for group in new.groups)):
            found.add("notices")
    return found


def _in_its_own_terms(cron_job: When) -> When:
    if getattr(cron_job, "concurrency_policy", None) is ConcurrencyPolicy.WAIT_LATEST:
        return cron_job.model_copy(update={"concurrency_policy": ConcurrencyPolicy.FORBID})
    return cron_job


class Comparison:
    def __init__(self, old: Fleet, new: Fleet) -> None:
        self._old, self._new, self._now = old, new, new.now
        self._herds, self._inputs = Herds(new), Inputs(old.review, new.review)

    def changes(self) -> Iterator[tuple[Reference, list[Change]]]:
        """Only the objects of which there is something to say."""
        for key, (old, new) in self._pairs().items():
            if found := list(self._of_work(old, new)):
                yield key, found
        yield from self._of_shared_kinds()

    def _pairs(self) -> dict[Reference, tuple[Work | None, Work | None]]:
        """Slots that pass between a CronJob and a Schedule are compared across the two."""
        old, new = self._old.work, self._new.work
        pairs = {key: (old.get(key), new.get(key)) for key in {**old, **new}}

        def runs(side: dict[Reference, Work], key: Reference) -> bool:
            return key in side and not side[key].stop

        for key in [key for key in pairs if key.kind == CRON_JOB and runs(old, key) != runs(new, key)]:
            named = (each.key for fleet in (self._new, self._old) for each in fleet.served_by.get(key, ()))
            for other in (*named, key._replace(kind=Kind.SCHEDULE)):
                if other in pairs and runs(old, key) == runs(new, other) != runs(old, other):
                    del pairs[key], pairs[other]
                    giver, taker = (key, other) if runs(old, key) else (other, key)
                    pairs[taker] = old[giver], new[taker]
                    break
        return pairs

    def _of_work(self, old: Work | None, new: Work | None) -> Iterator[Change]:
        now = self._now
        if new is None:
            assert old
            if not (old.stop or timing.is_over(old)):
                yield timing.ending(old, say(Gravity.STOPS, "is removed"), now)
            elif old.key.kind != CRON_JOB:
                yield say(Gravity.SETTING, "is removed, and had no slot to come")
            return
        if old is None:
            yield from self._of_a_new_object(new)
        else:
            yield from self._of_slots(old, new)
            if not (new.key.kind == CRON_JOB and (old.stop or new.stop)):
                yield from self._of_launches(old, new)
        for key in new.absent:
            if (old is None or key not in old.absent) and not self._old.review.has(key):
                yield say(Gravity.STOPS, f"needs {key.kind} {{}}, which is not in these files", key.name)
        if herd := self._herds.joined(old, new):
            yield herd

    def _of_a_new_object(self, new: Work) -> Iterator[Change]:
        added, is_ours = say(Gravity.STARTS, "is added"), new.key.kind != CRON_JOB
        if new.stop is ORPHANED:
            yield ORPHANED
        elif new.stop is None:
            yield timing.beginning(new, added, self._now)
        elif is_ours:
            yield added.then(f", but {new.stop.words}", *new.stop.values)
        if is_ours and new.spec and not new.stop:
            yield from shared.of_membership(None, new, self._now)
            yield from requests.of_settings({}, new.annotations)
            for key in () if new.spec.follows_only else new.upstreams:
                yield say(Gravity.SETTING, "waits for the upstream {}", key.name)

    def _of_slots(self, old: Work, new: Work) -> Iterator[Change]:
        now = self._now
        if old.key != new.key:
            yield say(Gravity.STARTS, f"takes over the slots of {old.key.kind} {{}}", old.key.name)
        if new.stop:
            if not (old.stop or timing.is_over(old)):
                yield timing.ending(old, new.stop, now, new.stops_after)
            elif new.stop is ORPHANED and old.stop is not ORPHANED:
                yield ORPHANED
            return
        if not old.stop:
            yield from timing.changes(old, new, now)
            yield from timing.of_rounds(old, new, (self._old, self._new))
        elif not timing.is_over(new):
            yield timing.beginning(new, say(Gravity.STARTS, "starts to run"), now)
        if old.spec is not new.spec:
            for one, other, words in (old, new, "loses its upstream {}"), (new, old, "gains the upstream {}"):
                changed = (key for key in one.upstreams if key not in other.upstreams)
                yield from (say(Gravity.SLOTS, words, key.name) for key in changed)

    def _of_launches(self, old: Work, new: Work) -> Iterator[Change]:
        """These count even while the slots are stopped, since a manual run still works."""
        if old.spec is None or new.spec is None:
            yield from values.differences("spec", old.manifest.spec, new.manifest.spec)
        elif old.key.kind == new.key.kind == CRON_JOB:
            specs = _in_its_own_terms(old.spec), _in_its_own_terms(new.spec)
            yield from fields.differences(*specs, _accounted_for(old, new, ()))
        elif old.spec is not new.spec:
            yield from self._of_specs(old, old.spec, new, new.spec)
        if old.key == new.key and new.key.kind != CRON_JOB and old.annotations != new.annotations:
            yield from requests.changes(old, new, self._now)
        if old.groups or new.groups:
            yield from shared.of_membership(old, new, self._now)
        yield from self._inputs.changes(new.spec, new.key.namespace)

    def _of_specs(self, old: Work, was: When, new: Work, will_be: When) -> Iterator[Change]:
        if (old.stop or new.stop) and was.borrows_its_frequency() != will_be.borrows_its_frequency():
            return  # One side has lost its CronJob, and with it every field.
        yield from fields.differences(was, will_be, _accounted_for(old, new, (self._old, self._new)))
        if old.cadence and new.cadence and old.cadence.zone != new.cadence.zone:
            yield say(
                Gravity.SETTING, "the tick's timeZone: {} becomes {}", old.cadence.zone, new.cadence.zone
            )

    def _of_shared_kinds(self) -> Iterator[tuple[Reference, list[Change]]]:
        old, new = self._old, self._new
        keys = {**old.defined, **new.defined}
        work = [
            each for fleet in (old, new) for each in fleet.work.values() if keys and each.key.kind != CRON_JOB
        ]
        inhabited = {each.key.namespace for each in work}
        joined = {group.key for each in work for group in each.groups}
        for key in keys:
            pair = old.defined.get(key), new.defined.get(key)
            spans = any(
                each and isinstance(each.spec, GroupSpec) and each.spec.namespace_selector for each in pair
            )
            # A namespace that has a Schedule or a Reconciler in the files is taken to have all of them there.
            used_elsewhere = spans or key.namespace not in inhabited
            if used_elsewhere or key.kind != SharedKind.GROUP or key in joined:
                found = list(shared.changes(*pair, self._now, used_elsewhere=used_elsewhere))
                if found := [*found, *self._inputs.changes(pair[1] and pair[1].spec, key.namespace)]:
                    yield key, found
