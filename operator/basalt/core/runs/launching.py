"""Acting on admission's verdicts, taking the receipts, and following the runs that have been launched."""

from collections.abc import Sequence

from basalt.api.reasons import IN_TURN, NEEDS_A_PERSON, REFUSALS, WAITS, Outcome, Problem, Reason
from basalt.api.status.run import Run, Trigger
from basalt.core.launch import Accepted, Failed, Launch, Receipt, Refused
from basalt.core.runs import admission, lateness, lifecycle, making_up, obstacles
from basalt.core.runs.admission import Backlog
from basalt.core.runs.lifecycle import Phase, phase_of
from basalt.core.runs.retry_policy import unsafe_after
from basalt.core.runs.unlaunched import give_up
from basalt.core.state import State
from basalt.core.turn import Turn
from basalt.core.verdicts import EARLIER_RUNS, START, Replace, Skip, Verdict, Wait

_REPLACED = Problem(Reason.REPLACED, "stopped to make way for a later run")


def follow(turn: Turn, runs: Sequence[Run]) -> None:
    for run in runs:
        turn.rules.target_of_run(turn, run).follow(turn, run)


def follow_active(turn: Turn) -> None:
    if turn.status.active:
        follow(turn, list(turn.status.active))


def follow_adopted(turn: Turn) -> None:
    if turn.adopted:
        follow(turn, turn.adopted)


def admit(turn: Turn) -> None:
    """Judge each waiting run, after the one before it has been launched."""
    if not turn.status.waiting:
        return
    runs = [run for run in turn.status.waiting if run is not turn.state.launching]
    if making_up.may_be_in_the_way(turn):
        making_up.mark(
            turn, [r for r in runs if making_up.came_on_time(r) and not admission.is_held(r, turn)]
        )
    view, backlog_waits = Backlog(turn.state, turn.seen, turn.now, runs), False
    for run in making_up.in_turn(runs, turn) if len(runs) > 1 else runs:
        if run.caught_up and backlog_waits:
            continue  # Slots are caught up in order.
        verdict = _make_way(turn, run, view)
        if isinstance(verdict, Skip):
            give_up(turn, run, Problem(verdict.reason, verdict.message), verdict.outcome)
        elif isinstance(verdict, Wait):
            _wait(turn, run, verdict, view)
            if verdict.request:
                turn.ask(verdict.request)
                break
            backlog_waits |= bool(run.caught_up)
        else:
            _launch(turn, run, view)
    _report_overdue(turn)


def _make_way(turn: Turn, run: Run, view: Backlog) -> Verdict:
    """Judge a run, stop the runs that it replaces, and take what it needs in order to start."""
    verdict = admission.judge(run, view)
    if isinstance(verdict, Replace):
        for other in verdict.runs:
            turn.rules.target_of_run(turn, other).stop(turn, other, _REPLACED)
        if isinstance(verdict := admission.judge(run, view), Replace):
            return EARLIER_RUNS
    for reserve in turn.rules.reserve:
        if verdict is START:
            verdict = reserve(turn, run)
    return verdict


def _wait(turn: Turn, run: Run, wait: Wait, view: Backlog) -> None:
    """Say on the run what it waits for, and let the runs behind it know."""
    turn.wait_until(min(wait.until, admission.deadline_of(run, turn)))
    problem = wait.problem
    for line_up in () if run.placed else turn.rules.line_up:
        problem = line_up(turn, run, wait, view) or problem
    if not wait.brief and run.run_id not in turn.state.maybe_sent:
        lifecycle.set_placed(run, False)
    elif run.placed and turn.target.ends_with_its_leader and admission.is_held(run, turn):
        lifecycle.set_placed(run, False)
        lifecycle.record_doubt(run, True)
    if problem and run.reason not in REFUSALS:
        lifecycle.explain(run, problem)
    elif run.reason in WAITS and not wait.brief:
        lifecycle.explain(run, None)
    view.blocked |= wait.blocks
    if wait.holds_later_slots:
        view.slot_wait = wait


def _launch(turn: Turn, run: Run, view: Backlog) -> None:
    if turn.plan.fault:
        if not turn.target.may_have_been_sent(turn, run):
            lifecycle.record_doubt(run, False)
        _refuse(turn, run, Refused(turn.plan.fault))
    else:
        turn.target.launch(turn, run)
    if phase_of(turn.state, run) is Phase.WAITING:
        view.blocked = True
        turn.wait_until(admission.deadline_of(run, turn))


def _report_overdue(turn: Turn) -> None:
    """Tell of the first waiting run, if it has waited too long."""
    state = turn.state
    waiting = (
        r for r in turn.status.waiting if r is not state.launching and r.trigger is not Trigger.BACKFILL
    )
    first = next((r for r in waiting if r.sequence or not r.attempt), None)
    if first and first.reason not in IN_TURN and not admission.is_held(first, turn):
        since = max(turn.due(first), state.handover.at if first.caught_up else 0)
        lateness.report_overdue(turn, first, since, "it is waiting for earlier runs")


def _refuse(turn: Turn, run: Run, refusal: Refused) -> None:
    problem = refusal.problem
    obstacles.back_off(turn)
    if refusal.maybe_sent:
        turn.target.note_lost_reply(turn, run)
    if problem.reason in NEEDS_A_PERSON:
        obstacles.stall(turn, problem)
        # Whoever asked is waiting for an answer, not for a run at some later date.
        if run.trigger is Trigger.MANUAL and not turn.target.may_have_been_sent(turn, run):
            give_up(turn, run, problem, Outcome.FAILED)
            obstacles.retry_at(turn, 0)
            return
    lifecycle.hold_up(turn, run, problem)


def receive(turn: Turn, run_id: str, receipt: Receipt) -> None:
    if isinstance(receipt, Accepted):
        obstacles.forget_refusals(turn)
        obstacles.recheck_soon(turn)
    if run := lifecycle.end_launch(turn.state, run_id):
        if isinstance(receipt, Refused):
            _refuse(turn, run, receipt)
        elif isinstance(receipt, Failed):
            lifecycle.start(turn, run, turn.now)
            lifecycle.end(turn, run, Outcome.FAILED, receipt.problem, unsafe=unsafe_after(receipt))
        else:
            turn.target.accepted(turn, run, receipt)
    elif run_id in turn.state.calls and (run := turn.active_run(run_id)):
        turn.rules.target_of_run(turn, run).finished(turn, run, receipt)


def is_awaited(state: State, launch: Launch) -> bool:
    """Whether a launch that has had to queue is still wanted. A call may have been abandoned meanwhile."""
    run = state.launching
    return (
        (run is not None and run.run_id == launch.run_id)
        or launch.run_id in state.calls
        or launch in state.asked
    )


def clean_up(turn: Turn) -> None:
    turn.target.clean_up(turn)
