"""Whether a waiting run may start. `CHECKS` is the specification: the first check that objects decides.

A check changes nothing, so the same chain can be asked about a slot that is still to come.
"""

import math
from collections.abc import Callable, Sequence

from basalt.api.policy import CatchUp, ConcurrencyPolicy
from basalt.api.reasons import WAITS, Outcome, Problem, Reason
from basalt.api.status.run import Run, Trigger
from basalt.core.effects import UpdateCronJob
from basalt.core.groups import membership
from basalt.core.identity import run_of_job
from basalt.core.notices.hook_backlog import hooks_keep_up
from basalt.core.order import upstreams
from basalt.core.requests.pauses import is_skipped, is_stopped
from basalt.core.runs.lifecycle import was_refused
from basalt.core.runs.making_up import is_retry, makes_up
from basalt.core.state import Snapshot, State
from basalt.core.status.conditions import can_launch
from basalt.core.targets.job import leftovers
from basalt.core.targets.table import target_of, target_of_run
from basalt.core.turn import View
from basalt.core.verdicts import START, Replace, Skip, Verdict, Wait, Why

MAX_ACTIVE = 500
"""Keeps status well inside the size of an object."""
MAX_CATCHING_UP = 5
MAX_WAITING = 20
MAX_BACKLOG = 1000
SETTLE = 10
"""How long after a CronJob's suspension its controller may still have a launch under way."""
SUPERSEDED = Problem(Reason.SUPERSEDED, "a later slot came before it could be launched")
BACKLOG_FULL = Problem(Reason.BACKLOG_FULL, f"more than {MAX_BACKLOG} later slots are waiting")
_EARLIER_RUNS = Wait(Why.EARLIER_RUNS)


class Backlog(View):
    """A view that also knows where each waiting run stands among the others."""

    __slots__ = ("blocked", "later", "later_caught_up", "outdated", "places", "upstream_wait")

    def __init__(self, state: State, seen: Snapshot, now: float, runs: Sequence[Run] = ()) -> None:
        super().__init__(state, seen, now)
        self.blocked = False
        """A run that goes before the one being judged is waiting for its turn."""
        self.upstream_wait: Wait | None = None
        """An earlier slot is waiting for an upstream."""
        self.places: dict[Run, int] = {}
        """Under `Wait`, each run's place in the queue."""
        self.later: dict[Run, int] = {}
        """For each slot, how many later ones are waiting."""
        self.later_caught_up: set[Run] = set()
        """The slots after which one waits that is being caught up."""
        self.outdated: set[Run] = set()
        """The slots that a later one may take the place of."""
        if len(runs) < 2:
            return
        if self.plan.policy.concurrency_policy is ConcurrencyPolicy.WAIT:
            self.places = {run: place for place, run in enumerate(r for r in runs if _may_skip(r, self))}
        slots = [r for r in runs if r.trigger is Trigger.SCHEDULE and not self.is_delayed(r)]
        slots = [run for run in slots if not upstreams.is_open(self, run)]
        slots = [run for run in slots if run.caught_up or no_overlap(run, self) is START]
        self.later = {run: count for count, run in enumerate(reversed(slots))}
        self.later_caught_up = set([run for run in slots if run.caught_up][:-1])
        # A slot that gave way is judged as if it had yet to come. It loses nothing, and displaces nothing.
        rivals = [run for run in slots if not run.gave_way]
        self.outdated = {run for run in rivals[:-1] if not membership.is_about_to_start(run, self)}


def is_patient(run: Run) -> bool:
    """Caught-up and backfilled runs come in numbers, so only a few are active at once."""
    return bool(run.caught_up) or run.trigger is Trigger.BACKFILL


def _may_skip(run: Run, view: View) -> bool:
    """A run that makes up, and a slot that has given way to one, wait for their turn instead."""
    if makes_up(run) or run.gave_way:
        return False
    return not (is_held(run, view) or target_of(view).may_have_been_sent(view, run))


def _busy_cron_job(view: View) -> str | None:
    """A CronJob that has a Job of its own going."""
    uid = view.definition.owner.uid
    for cron_job in view.seen.cron_jobs:
        if not cron_job.gone and any(not run_of_job(uid, name) for name, _ in cron_job.active):
            return cron_job.name
    return None


def _is_claimed(run: Run, view: View) -> bool:
    claims = (cron_job.claimed_by(view.definition.owner) for cron_job in view.seen.cron_jobs)
    return run.trigger is Trigger.SCHEDULE and run.scheduled_at <= max(claims, default=0)


def deadline_of(run: Run, view: View) -> float:
    if not (limit := view.plan.policy.starting_deadline) or run.trigger is not Trigger.SCHEDULE:
        return math.inf
    # A round with no time of its own is late only from the moment at which its upstreams had succeeded.
    due = (run.due_at or math.inf) if view.plan.follows_only else run.scheduled_at + view.definition.offset
    settled_at = view.state.cron_job_settled_at or 0
    # The wait at a cut-over is not held against a slot.
    return (settled_at if settled_at - SETTLE - limit < due < settled_at else due) + limit


def is_due(run: Run, view: View) -> Verdict:
    return Wait(Why.SPREAD, view.due(run)) if view.is_delayed(run) else START


def not_skipped(run: Run, view: View) -> Verdict:
    if is_skipped(view, run):
        return Skip(Outcome.CANCELLED, Problem(Reason.SKIPPED_ON_REQUEST, "basalt/skip names this slot"))
    return START


def not_cancelled(run: Run, view: View) -> Verdict:
    """A cancelled run is still waiting only while its broker is asked whether it went out."""
    return Wait(Why.MARK) if run.cancelled else START


def no_overlap(run: Run, view: Backlog) -> Verdict:
    """`Forbid` skips a run while another is going, and `Wait` skips it if the queue is full."""
    if view.places.get(run, 0) >= MAX_WAITING:
        return Skip(
            Outcome.SKIPPED, Problem(Reason.TOO_MANY_WAITING, f"{MAX_WAITING} runs are already waiting")
        )
    if view.plan.policy.concurrency_policy is not ConcurrencyPolicy.FORBID or not _may_skip(run, view):
        return START
    # A run that is being stopped is about to free the Schedule, so a slot waits for that.
    for other in view.status.active:
        if not target_of_run(view, other).is_ending(view, other):
            return Skip(
                Outcome.SKIPPED,
                Problem(Reason.OVERLAP, f"run {other.job_name or other.run_id} was still active"),
            )
    for left in leftovers.in_the_way(view):
        if not left.stopping:
            return Skip(
                Outcome.SKIPPED, Problem(Reason.OVERLAP, f"{left.what} of an earlier run was still active")
            )
    if cron_job := _busy_cron_job(view):
        return Skip(
            Outcome.SKIPPED,
            Problem(Reason.OVERLAP, f"a Job of CronJob {cron_job} was still active"),
        )
    return START


def newest_in_line(run: Run, view: Backlog) -> Verdict:
    """Under `WaitLatest` one slot waits for the active run, and a later one takes its place."""
    if view.plan.policy.concurrency_policy is not ConcurrencyPolicy.WAIT_LATEST or run not in view.outdated:
        return START
    if run.caught_up and view.plan.policy.catch_up is CatchUp.ALL:
        return START
    if (
        view.status.active
        or _busy_cron_job(view)
        or not (run.caught_up or was_refused(run) or run.reason in WAITS)
    ):
        return Skip(
            Outcome.SKIPPED, Problem(Reason.OVERLAP, "a later slot came while it waited for an earlier run")
        )
    return START


def within_deadline(run: Run, view: View) -> Verdict:
    if view.now >= deadline_of(run, view):
        return Skip(Outcome.MISSED, Problem(Reason.DEADLINE_PASSED, "not launched within startingDeadline"))
    return START


def not_superseded(run: Run, view: Backlog) -> Verdict:
    """`catchUp` says how many slots may wait. The queue of `Wait` is for runs that came on time."""
    plan = view.plan
    if view.later.get(run, 0) >= MAX_BACKLOG:
        return Skip(Outcome.MISSED, BACKLOG_FULL)
    if plan.policy.catch_up is CatchUp.ALL:
        return START
    if view.now >= _overtaken_at(run, view):
        return Skip(
            Outcome.MISSED, Problem(Reason.DEFINITION_CHANGED, "suspended before it could be launched")
        )
    if run in view.later_caught_up or (
        run in view.outdated and plan.policy.concurrency_policy is not ConcurrencyPolicy.WAIT
    ):
        return Skip(Outcome.MISSED, SUPERSEDED)
    return START


def _overtaken_at(run: Run, view: View) -> float:
    """No later slot supersedes one that a suspension holds, and it must not surface on some other day."""
    plan = view.plan
    if not plan.suspend or run.trigger is not Trigger.SCHEDULE or plan.policy.catch_up is CatchUp.ALL:
        return math.inf
    if was_refused(run):
        return view.now
    if slots_queue(view) or plan.after or plan.cadence is None:  # A round is overtaken by its own rule.
        return math.inf
    following = plan.cadence.next_after(int(run.scheduled_at))
    return math.inf if following is None else following + view.definition.offset


def not_paused(run: Run, view: View) -> Verdict:
    return Wait(Why.PAUSE, _overtaken_at(run, view)) if is_stopped(view, run) else START


def cron_job_has_stopped(run: Run, view: View) -> Verdict:
    return Wait(Why.CRON_JOB) if view.ledger.deferring and not _is_claimed(run, view) else START


def upstreams_succeeded(run: Run, view: View) -> Verdict:
    problem = view.plan.after and upstreams.obstacle(run, view)
    return Wait(Why.UPSTREAM, problem=problem) if problem else START


def slots_queue(view: View) -> bool:
    """Whether a slot that has to wait is kept when the next one comes."""
    policy = view.plan.policy
    return policy.catch_up is CatchUp.ALL or policy.concurrency_policy is ConcurrencyPolicy.WAIT


def follows_in_order(run: Run, view: Backlog) -> Verdict:
    wait = view.upstream_wait
    return wait if wait and run.trigger is Trigger.SCHEDULE and slots_queue(view) else START


def is_recorded(run: Run, view: View) -> Verdict:
    """A run whose id follows from no slot must be in status first, or a crash would run it again."""
    return START if view.is_saved(run.sequence) or target_of(view).records_first else Wait(Why.STATUS_WRITE)


def backend_is_free(run: Run, view: View) -> Verdict:
    """An object's launches go out one at a time, which keeps their order."""
    if view.state.launching:
        return Wait(Why.OTHER_LAUNCH)
    return Wait(Why.REFUSED, view.state.retry_at) if view.now < view.state.retry_at else START


def groups_are_usable(run: Run, view: View) -> Verdict:
    problem = view.status.groups and membership.obstacle(view)
    return Wait(Why.GROUP_FAULT, problem=problem) if problem else START


def has_room(run: Run, view: Backlog) -> Verdict:
    """Under `Allow` the active runs are bounded. Under any other policy there is one at a time."""
    policy, active = view.plan.policy.concurrency_policy, view.status.active
    if policy is ConcurrencyPolicy.ALLOW:
        crowded = is_patient(run) and sum(map(is_patient, active)) >= MAX_CATCHING_UP
        return _EARLIER_RUNS if crowded or len(active) >= MAX_ACTIVE else START
    if view.blocked or view.state.jobs_ahead:
        return _EARLIER_RUNS
    replacing = policy is ConcurrencyPolicy.REPLACE and can_launch(view)
    if replacing and (replaced := [other for other in active if _replaces(run, other, view)]):
        return Replace(replaced)
    # `Replace` cannot stop what belongs to no run, so it waits only for what is stopping anyway.
    left = any(each.stopping or not replacing for each in leftovers.in_the_way(view))
    return _EARLIER_RUNS if active or left or _busy_cron_job(view) else START


def has_a_place(run: Run, view: Backlog) -> Verdict:
    """This comes after every check that could keep a run waiting for long, so no such run holds a place."""
    member = view.seen.member
    if member is None or not membership.is_limited(view):
        return START
    if run.placed or run.run_id in view.state.saved.placed:
        return START if run.placed and run.run_id in view.state.saved.placed else Wait(Why.PLACE_WRITE)
    if not view.blocked and membership.has_place(run, view, member):
        return START
    return Wait(Why.PLACE, problem=membership.why_it_waits(member))


def slot_is_claimed(run: Run, view: View) -> Verdict:
    """With `fromCronJob`, a slot is first written into the CronJob, so that resuming it repeats nothing."""
    if (
        not view.plan.source
        or view.plan.fault
        or run.trigger is not Trigger.SCHEDULE
        or _is_claimed(run, view)
    ):
        return START
    (cron_job,) = view.seen.cron_jobs
    return Wait(Why.CLAIM, request=UpdateCronJob(cron_job.name, cron_job.version, last_slot=run.scheduled_at))


def _replaces(run: Run, other: Run, view: View) -> bool:
    if run.trigger is Trigger.BACKFILL or is_retry(run) or (run.gave_way and other.gave_way):
        return False
    if run.caught_up and view.plan.policy.catch_up is CatchUp.ALL:
        return not is_patient(other) and other.scheduled_at < run.scheduled_at
    return True


CHECKS: tuple[Callable[[Run, Backlog], Verdict], ...] = (
    not_cancelled,
    is_due,
    not_skipped,
    no_overlap,
    newest_in_line,
    within_deadline,
    not_superseded,
    not_paused,
    cron_job_has_stopped,
    upstreams_succeeded,
    follows_in_order,
    groups_are_usable,
    is_recorded,
    backend_is_free,
    has_room,
    hooks_keep_up,
    has_a_place,
    slot_is_claimed,
)

HOLDS: tuple[Callable[[Run, View], Verdict], ...] = (
    not_cancelled,
    is_due,
    not_skipped,
    not_paused,
    cron_job_has_stopped,
    upstreams_succeeded,
)
"""The checks that keep a run back on purpose. Such a run is not skipped for overlap, overdue or staged."""


def judge(run: Run, view: Backlog) -> Verdict:
    for check in CHECKS:
        if (verdict := check(run, view)) is not START:
            return verdict
    return START


def is_held(run: Run, view: View) -> bool:
    return any(check(run, view) is not START for check in HOLDS)


class Outlook:
    """A `Forecast`: what the chain would say of a run when it is due, if nothing changed before then."""

    __slots__ = ("_view",)

    def __init__(self, view: View) -> None:
        self._view = view

    def _when_due(self, run: Run) -> Backlog:
        return Backlog(self._view.state, self._view.seen, max(self._view.due(run), self._view.now))

    def starts(self, run: Run) -> bool:
        """Never in a group with a limit, whose places other objects take meanwhile."""
        limited = self._view.seen.member and membership.is_limited(self._view)
        return not limited and judge(run, self._when_due(run)) is START

    def is_held(self, run: Run) -> bool:
        return is_held(run, self._when_due(run))
