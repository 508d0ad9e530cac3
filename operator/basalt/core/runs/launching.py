"""Acting on admission's verdicts: launching runs, giving others up, and taking the receipts."""

from collections.abc import Iterator

from basalt.api.policy import ConcurrencyPolicy
from basalt.api.reasons import IN_TURN, NEEDS_A_PERSON, WAITS, Outcome, Problem, Reason
from basalt.api.status.run import Run, Trigger
from basalt.core.groups import membership
from basalt.core.launch import Accepted, Failed, Launch, Receipt, Refused
from basalt.core.notices import hooks
from basalt.core.runs import admission, lifecycle, making_up
from basalt.core.runs.admission import Backlog
from basalt.core.state import State
from basalt.core.status.conditions import recheck_soon, stall
from basalt.core.targets.table import target_of, target_of_run
from basalt.core.turn import Turn
from basalt.core.verdicts import START, Replace, Skip, Wait, Why

FIRST_RETRY = 0.25
LAST_RETRY = 15
_REPLACED = Problem(Reason.REPLACED, "stopped to make way for a later run")
_BRIEF_WAITS = (Why.PLACE_WRITE, Why.STATUS_WRITE, Why.OTHER_LAUNCH, Why.CLAIM)
_OUT_OF_TIME = (Reason.SUPERSEDED, Reason.DEADLINE_PASSED, Reason.BACKLOG_FULL)


def give_up(turn: Turn, run: Run, problem: Problem) -> None:
    """A slot, or the `run.count` slots up to it, will not be launched."""
    if lifecycle.was_refused(run):
        problem = Problem(problem.reason, f"{problem.message}; last refusal: {run.message}")
    elif run.reason in WAITS and problem.reason in _OUT_OF_TIME:
        reason = problem.reason if run.reason is Reason.WAITING_FOR_GROUP else Reason(run.reason)
        problem = Problem(reason, f"{run.message}; {problem.message}")
    # A slot that was launched is never called missed.
    if (target := target_of(turn)).may_have_been_sent(turn, run):
        target.give_up_unconfirmed(turn, run, problem)
    else:
        lifecycle.end(turn, run, Outcome.MISSED, problem)


def _skip(turn: Turn, run: Run, skip: Skip) -> None:
    target = target_of(turn)
    if skip.outcome is Outcome.MISSED:
        give_up(turn, run, skip.problem)
    # The last leader left a slot alone if it knew of the skip. `answers` notes those that it did not know of.
    elif target.may_have_been_sent(turn, run) and (
        skip.outcome is Outcome.SKIPPED or run.run_id in turn.state.maybe_sent
    ):
        target.give_up_unconfirmed(turn, run, skip.problem)
    else:
        lifecycle.end(turn, run, skip.outcome, skip.problem)


def admit(turn: Turn) -> Iterator[Run]:
    """Yield the waiting runs that may start. Each is judged after the one before has been launched."""
    state = turn.state
    runs = [run for run in turn.status.waiting if run is not state.launching]
    limited = membership.is_limited(turn)
    if making_up.has_a_say(turn):
        slots = [run for run in runs if making_up.came_on_time(run) and not admission.is_held(run, turn)]
        making_up.mark(turn, slots, limited)
    view = Backlog(state, turn.seen, turn.now, runs)
    if len(runs) > 1:
        runs = making_up.in_turn(runs, turn, limited)
    if turn.seen.member:
        runs.sort(key=lambda run: not run.placed)  # None may wait for a place that a run behind it holds.
    backlog_waits, state.next_in_line = False, None
    for run in runs:
        if run.caught_up and backlog_waits:
            continue  # Slots are caught up in order.
        verdict = admission.judge(run, view)
        if isinstance(verdict, Replace):
            for other in verdict.runs:
                target_of_run(turn, other).stop(turn, other, _REPLACED)
            if isinstance(verdict := admission.judge(run, view), Replace):
                verdict = Wait(Why.EARLIER_RUNS)
        if verdict is START and turn.seen.member and membership.must_be_placed(run, turn):
            membership.place(turn, run)
            verdict = verdict if target_of(turn).records_first else Wait(Why.PLACE_WRITE)
        if isinstance(verdict, Skip):
            _skip(turn, run, verdict)
        elif isinstance(verdict, Wait):
            turn.wait_until(min(verdict.until, admission.deadline_of(run, turn)))
            _note_wait(turn, run, verdict, view)
            if verdict.request:
                turn.ask(verdict.request)
                return  # Nothing may overtake it.
            view.blocked |= verdict.why in (Why.EARLIER_RUNS, Why.PLACE, Why.PLACE_WRITE)
            if verdict.why is Why.UPSTREAM:
                view.upstream_wait = verdict
            backlog_waits |= bool(run.caught_up)
        else:
            yield run
            if lifecycle.phase_of(state, run) is lifecycle.Phase.WAITING:
                view.blocked = True
                turn.wait_until(admission.deadline_of(run, turn))


def _note_wait(turn: Turn, run: Run, wait: Wait, view: Backlog) -> None:
    """Say on the run which other object it waits for, and put it in line if it lacks only a place."""
    state, problem, brief = turn.state, wait.problem, wait.why in _BRIEF_WAITS
    if run.placed:
        if not brief and run.run_id not in state.maybe_sent:
            run.placed = None
    elif (member := turn.seen.member) and membership.is_limited(turn):
        # A run behind its object's own launch stands in line meanwhile, or later runs would pass it.
        next_out = (
            wait.why is Why.OTHER_LAUNCH and turn.plan.policy.concurrency_policy is ConcurrencyPolicy.ALLOW
        )
        if next_out and admission.has_room(run, view) is START:
            problem = membership.why_it_waits(member)
        if wait.why is Why.CLAIM or (problem and problem.reason is Reason.WAITING_FOR_GROUP):
            state.next_in_line = state.next_in_line or run
    if problem and not lifecycle.was_refused(run):
        run.reason, run.message = problem.reason, problem.message
    elif run.reason in WAITS and not brief:
        run.reason = run.message = None


def _is_backfill(run: Run) -> bool:
    return run.trigger is Trigger.BACKFILL


def launch(turn: Turn, run: Run) -> None:
    if turn.plan.fault:
        _refuse(turn, run, Refused(turn.plan.fault))
    else:
        target_of(turn).launch(turn, run)


def report_overdue(turn: Turn) -> None:
    """Tell of the first waiting run, if it has waited too long."""
    state = turn.state
    waiting = (run for run in turn.status.waiting if run is not state.launching and not _is_backfill(run))
    first = next(waiting, None)
    if first and first.reason not in IN_TURN and not admission.is_held(first, turn):
        since = max(turn.due(first), state.handover.at if first.caught_up else 0)
        hooks.report_overdue(turn, first, since, "it is waiting for earlier runs")


def _refuse(turn: Turn, run: Run, refusal: Refused) -> None:
    state, problem = turn.state, refusal.problem
    state.retry_at = turn.now + min(FIRST_RETRY * 2 ** min(state.refusals, 10), LAST_RETRY)
    state.refusals += 1
    turn.wait_until(state.retry_at)
    if refusal.maybe_sent:
        target_of(turn).note_lost_reply(turn, run)
    if problem.reason in NEEDS_A_PERSON:
        stall(turn, problem)
        # Whoever asked is waiting for an answer, not for a run at some later date.
        if run.trigger is Trigger.MANUAL and not target_of(turn).may_have_been_sent(turn, run):
            lifecycle.end(turn, run, Outcome.FAILED, problem)
            state.retry_at = 0
            return
    lifecycle.hold_up(turn, run, problem)


def receive(turn: Turn, run_id: str, receipt: Receipt) -> None:
    state = turn.state
    if isinstance(receipt, Accepted):
        state.refusals = 0
        recheck_soon(turn)
    if run := lifecycle.end_launch(state, run_id):
        if isinstance(receipt, Refused):
            _refuse(turn, run, receipt)
        elif isinstance(receipt, Failed):
            lifecycle.start(turn, run, turn.now)
            lifecycle.end(turn, run, Outcome.FAILED, receipt.problem)
        else:
            target_of(turn).accepted(turn, run, receipt)
    elif run_id in state.calls and (run := turn.active_run(run_id)):
        target_of_run(turn, run).finished(turn, run, receipt)


def is_awaited(state: State, launch: Launch) -> bool:
    """Whether a launch that has had to queue is still wanted. A call may have been abandoned meanwhile."""
    run = state.launching
    return (
        (run is not None and run.run_id == launch.run_id)
        or launch.run_id in state.calls
        or launch in state.asked
    )
