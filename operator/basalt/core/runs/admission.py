"""Whether a waiting run may start. `Rules.checks` is the specification: the first check that objects decides.

A check changes nothing, so the same chain can be asked about a slot that is still to come.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from basalt.api.policy import CatchUp, ConcurrencyPolicy
from basalt.api.reasons import REFUSALS, WAITS, Outcome, Problem, Reason
from basalt.api.status.run import Run, Trigger
from basalt.core.definition import MAX_BACKLOG
from basalt.core.runs.making_up import is_retry, makes_up
from basalt.core.runs.obstacles import Obstacles, can_launch
from basalt.core.state import Snapshot, State
from basalt.core.turn import View
from basalt.core.verdicts import EARLIER_RUNS, OTHER_LAUNCH, START, Replace, Skip, Verdict, Wait

MAX_ACTIVE = 500
"""Keeps status well inside the size of an object."""
MAX_CATCHING_UP = 5
MAX_WAITING = 20
SUPERSEDED = Problem(Reason.SUPERSEDED, "a later slot came before it could be launched")
BACKLOG_FULL = Problem(Reason.BACKLOG_FULL, f"more than {MAX_BACKLOG} later slots are waiting")


class Occupant(NamedTuple):
    """Work that no active run stands for, and that a run must not overlap."""

    what: str
    stopping: bool = False
    foreign: bool = False
    """Another scheduler has started it."""


class Backlog(View):
    """A view that also knows where each waiting run stands among the others."""

    __slots__ = ("blocked", "later", "later_caught_up", "outdated", "queued", "slot_wait")

    def __init__(self, state: State, seen: Snapshot, now: float, runs: Sequence[Run] = ()) -> None:
        super().__init__(state, seen, now)
        self.blocked = False
        """A run that goes before the one being judged is waiting for its turn."""
        self.slot_wait: Wait | None = None
        """The wait of an earlier slot that holds the later ones."""
        self.queued: dict[Run, int] = {}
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
            self.queued = {run: place for place, run in enumerate(r for r in runs if _may_skip(r, self))}
        slots = [r for r in runs if r.is_first_of_a_slot and not self.is_delayed(r)]
        slots = [r for r in slots if not self.is_open(r) and (r.caught_up or no_overlap(r, self) is START)]
        self.later = {run: count for count, run in enumerate(reversed(slots))}
        self.later_caught_up = set([run for run in slots if run.caught_up][:-1])
        # A slot that gave way is never superseded, and supersedes no other.
        rivals = [run for run in slots if not run.gave_way]
        self.outdated = {run for run in rivals[:-1] if not _is_about_to_start(run, self)}


def is_patient(run: Run) -> bool:
    """Caught-up and backfilled runs come in numbers, so only a few are active at once."""
    return bool(run.caught_up) or run.trigger is Trigger.BACKFILL


def _may_skip(run: Run, view: View) -> bool:
    """A run that makes up, and a slot that has given way to one, wait for their turn instead."""
    if makes_up(run) or run.gave_way:
        return False
    return not (is_held(run, view) or view.target.may_have_been_sent(view, run))


def _is_about_to_start(run: Run, view: View) -> bool:
    """The run has been given a place. A later slot would have to begin the writes for one all over again."""
    if run.placed:
        return run.run_id not in view.state.maybe_sent
    return view.seen.member is not None and view.seen.member.has_place_for(run.run_id)


def _occupants(view: View) -> list[Occupant]:
    return [each for find in view.rules.occupants for each in find(view)]


def deadline_of(run: Run, view: View) -> float:
    if not (limit := view.plan.policy.starting_deadline) or not run.is_first_of_a_slot:
        return math.inf
    due = run.scheduled_at + view.definition.offset
    for postpone in view.rules.late_from:
        due = postpone(run, view, due)
    return due + limit


def is_due(run: Run, view: View) -> Verdict:
    return Wait(view.due(run)) if view.is_delayed(run) else START


def not_cancelled(run: Run, view: View) -> Verdict:
    """A cancelled run is still waiting only while its broker is asked whether it went out."""
    return Wait() if run.cancelled else START


def no_overlap(run: Run, view: Backlog) -> Verdict:
    """`Forbid` skips a run while another is going, and `Wait` skips it if the queue is full."""
    if view.queued.get(run, 0) >= MAX_WAITING:
        return Skip(Outcome.SKIPPED, Reason.TOO_MANY_WAITING, f"{MAX_WAITING} runs are already waiting")
    if view.plan.policy.concurrency_policy is not ConcurrencyPolicy.FORBID or not _may_skip(run, view):
        return START
    # A run that is being stopped is about to free the Schedule, so a slot waits for that.
    for other in view.status.active:
        if not view.rules.target_of_run(view, other).is_ending(view, other):
            return Skip(
                Outcome.SKIPPED, Reason.OVERLAP, f"run {other.job_name or other.run_id} was still active"
            )
    for occupant in _occupants(view):
        if not occupant.stopping:
            return Skip(Outcome.SKIPPED, Reason.OVERLAP, f"{occupant.what} was still active")
    return START


def newest_in_line(run: Run, view: Backlog) -> Verdict:
    """Under `WaitLatest` one slot waits for the active run, and a later one takes its place."""
    if view.plan.policy.concurrency_policy is not ConcurrencyPolicy.WAIT_LATEST or run not in view.outdated:
        return START
    if run.caught_up and view.plan.policy.catch_up is CatchUp.ALL:
        return START
    is_busy = view.status.active or any(each.foreign for each in _occupants(view))
    if is_busy or not (run.caught_up or run.reason in REFUSALS or run.reason in WAITS):
        return Skip(Outcome.SKIPPED, Reason.OVERLAP, "a later slot came while it waited for an earlier run")
    return START


def within_deadline(run: Run, view: View) -> Verdict:
    if view.now >= deadline_of(run, view):
        return Skip(Outcome.MISSED, Reason.DEADLINE_PASSED, "not launched within startingDeadline")
    return START


def not_superseded(run: Run, view: Backlog) -> Verdict:
    """`catchUp` says how many slots may wait. The queue of `Wait` is for runs that came on time."""
    plan = view.plan
    if view.later.get(run, 0) >= MAX_BACKLOG:
        return Skip(Outcome.MISSED, BACKLOG_FULL.reason, BACKLOG_FULL.message)
    if plan.policy.catch_up is CatchUp.ALL:
        return START
    if view.now >= overtaken_at(run, view):
        return Skip(Outcome.MISSED, Reason.DEFINITION_CHANGED, "suspended before it could be launched")
    if run in view.later_caught_up or (
        run in view.outdated and plan.policy.concurrency_policy is not ConcurrencyPolicy.WAIT
    ):
        return Skip(Outcome.MISSED, SUPERSEDED.reason, SUPERSEDED.message)
    return START


def overtaken_at(run: Run, view: View) -> float:
    """When a slot that a suspension holds is given up. Otherwise a resume would launch it, days later."""
    plan = view.plan
    if not plan.suspend or run.trigger is not Trigger.SCHEDULE or plan.policy.catch_up is CatchUp.ALL:
        return math.inf
    if run.reason in REFUSALS:
        return view.now
    if plan.policy.slots_queue or plan.after or plan.cadence is None:  # A round is overtaken by its own rule.
        return math.inf
    following = plan.cadence.next_after(int(run.scheduled_at))
    return math.inf if following is None else following + view.definition.offset


def follows_in_order(run: Run, view: Backlog) -> Verdict:
    wait = view.slot_wait
    return wait if wait and run.is_first_of_a_slot and view.plan.policy.slots_queue else START


def is_recorded(run: Run, view: View) -> Verdict:
    """A run whose id follows from no slot must be in status first, or a crash would run it again."""
    return START if view.is_saved(run.sequence) or view.target.records_first else Wait(brief=True)


def backend_is_free(run: Run, view: View) -> Verdict:
    """An object's launches go out one at a time, which keeps their order."""
    if view.state.launching:
        return OTHER_LAUNCH
    retry_at = view.memory[Obstacles].retry_at
    return Wait(retry_at) if view.now < retry_at else START


def has_room(run: Run, view: Backlog) -> Verdict:
    """Under `Allow` the active runs are bounded. Under any other policy there is one at a time."""
    policy, active = view.plan.policy.concurrency_policy, view.status.active
    if policy is ConcurrencyPolicy.ALLOW:
        crowded = is_patient(run) and sum(map(is_patient, active)) >= MAX_CATCHING_UP
        return EARLIER_RUNS if crowded or len(active) >= MAX_ACTIVE else START
    if view.blocked:
        return EARLIER_RUNS
    replacing = policy is ConcurrencyPolicy.REPLACE and can_launch(view)
    if replacing and (replaced := [other for other in active if _replaces(run, other, view)]):
        return Replace(replaced)
    # `Replace` cannot stop what belongs to no run, so it waits only for what is stopping anyway.
    left = any(each.stopping or each.foreign or not replacing for each in _occupants(view))
    return EARLIER_RUNS if active or left else START


def _replaces(run: Run, other: Run, view: View) -> bool:
    if run.trigger is Trigger.BACKFILL or is_retry(run) or (run.gave_way and other.gave_way):
        return False
    if run.caught_up and view.plan.policy.catch_up is CatchUp.ALL:
        return not is_patient(other) and other.scheduled_at < run.scheduled_at
    return True


def judge(run: Run, view: Backlog) -> Verdict:
    for check in view.rules.checks:
        if (verdict := check(run, view)) is not START:
            return verdict
    return START


def is_held(run: Run, view: View) -> bool:
    return any(check(run, view) is not START for check in view.rules.holds)


def when_due(run: Run, view: View) -> Backlog:
    """The view that a run will be judged in when it is due, if nothing changes before then."""
    return Backlog(view.state, view.seen, max(view.due(run), view.now))


def will_start(run: Run, view: View) -> bool:
    """Whether the run is sure to start when it is due. In a group, another object may take the place."""
    return not view.is_limited and judge(run, when_due(run, view)) is START
