"""Starting runs, and taking their receipts. Jobs and messages go out one at a time, to keep their order."""

from dataclasses import replace

from basalt.api.names import Kind
from basalt.api.reasons import NEEDS_A_PERSON, Problem
from basalt.api.status import Outcome, Run, Trigger
from basalt.core import accounts, doubt, job_runs, overlap, staging, stopping
from basalt.core.conditions import recheck_soon, stall
from basalt.core.definition import Target
from basalt.core.effects import Rejoin
from basalt.core.identity import digest
from basalt.core.launch import Accepted, Failed, Launch, Receipt, Refused, Sent, Sweep, Swept
from basalt.core.problems import hold_up
from basalt.core.state import State, Turn, Urgency

FIRST_RETRY = 0.25
LAST_RETRY = 15
LONG_CALL = 1
"""A call that lasts this long is recorded at once, so that the next leader does not send it again."""


def start_runs(turn: Turn) -> None:
    state, plan = turn.state, turn.plan
    if state.launching or not turn.reached(state.retry_at):
        return
    for run in overlap.startable(turn):
        job = turn.seen.jobs.get(run.run_id)
        if plan.fault:
            _refuse(turn, run, Refused(plan.fault))
        elif job and not job.gone:
            if not staging.is_usable(turn, job):
                return  # Its staged Job has the name until it has been removed.
            job_runs.attach(turn, run, job, turn.now)
            continue
        elif turn.aims_at(Target.SWEEP):
            run.sequence = run.sequence or turn.next_sequence()
            accounts.begin(turn, run, turn.now)
            continue
        else:
            state.launching = run
            turn.effects.append(replace(turn.launch_of(run), in_doubt=doubt.in_doubt(turn, run)))
        return


def report_waiting(turn: Turn) -> None:
    """Show in status the runs that have to wait, and tell of the first if it has waited too long."""
    state = turn.state
    waiting = [run for run in turn.status.waiting if run is not state.launching]
    if waiting and waiting[-1].run_id not in state.saved.open and not state.launching:
        turn.touch()
    first = next((run for run in waiting if run.trigger is not Trigger.BACKFILL), None)
    if first and not overlap.is_held(turn, first):
        stopping.report_overdue(
            turn, first, max(turn.due(first), state.handover.at if first.caught_up else 0)
        )


def _sweep_of(turn: Turn, run: Run) -> Sweep:
    plan, ledger = turn.plan, turn.ledger
    assert plan.find is not None and plan.timeout is not None
    if ledger.finder != (finder := digest(plan.find.model_dump_json(exclude_defaults=True))):
        ledger.finder, ledger.resume = finder, None
    busy = frozenset(
        job.item
        for job in turn.seen.jobs.values()
        if job.item and not (job.outcome or job.gone or job.run_id.startswith(f"{run.run_id}-"))
    )
    return Sweep(turn.launch_of(run), plan.find, plan.max_per_run, ledger.resume, plan.timeout, busy)


def make_calls(turn: Turn) -> None:
    """See to each active run that has no call or sweep going: a new sweep, or one whose leader has gone."""
    state = turn.state
    for run in [run for run in turn.status.active if not run.job_name]:
        if run.run_id in state.calls:
            if run.run_id not in state.saved.open and turn.reached((run.started_at or 0) + LONG_CALL):
                turn.touch(Urgency.FIRST)
        elif turn.definition.owner.kind is Kind.SCHEDULE:
            state.calls += (run.run_id,)
            turn.effects.append(Rejoin(run.run_id))
        elif turn.plan.find is None:
            doubt.call_unknown(turn, run, "its leader went, and the action has changed since")
        elif turn.is_saved(run.sequence):
            state.calls += (run.run_id,)
            turn.effects.append(_sweep_of(turn, run))


def recover_call(turn: Turn, run_id: str) -> None:
    """The replica that sent a call has gone. The receiver may still be working on it."""
    run = next((run for run in turn.status.active if run.run_id == run_id), None)
    http = turn.plan.action.http if turn.plan.action else None
    if run is None:
        return
    if (
        http
        and http.attempts
        and http.attempts > 1
        and turn.definition.generation == turn.state.inherited_generation
    ):
        turn.effects.append(replace(turn.launch_of(run), in_doubt=True))
    else:
        _end_call(turn, run_id)
        doubt.call_unknown(turn, run, "the leader that made the call went before its reply came")


def receive_sent(turn: Turn, run_id: str, sent: Sent) -> None:
    state = turn.state
    if (run := state.launching) and run.run_id == run_id:
        state.launching, state.refusals = None, 0
        state.calls += (run_id,)
        accounts.begin(turn, run, sent.at)


def _refuse(turn: Turn, run: Run, refusal: Refused) -> None:
    state, problem = turn.state, refusal.problem
    state.retry_at = turn.now + min(FIRST_RETRY * 2 ** min(state.refusals, 10), LAST_RETRY)
    state.refusals += 1
    turn.reached(state.retry_at)
    if refusal.in_doubt:
        state.doubtful |= {run.run_id}
        if turn.aims_at(Target.JOB):
            state.inspect_since = turn.now
    if problem.reason in NEEDS_A_PERSON:
        stall(turn, problem)
        # Whoever asked is waiting for an answer, not for a run at some later date.
        if run.trigger is Trigger.MANUAL and not doubt.in_doubt(turn, run):
            accounts.end(turn, run, Outcome.FAILED, problem)
            state.retry_at = 0
            return
    hold_up(turn, run, problem)


def _receive_launch(turn: Turn, run: Run, receipt: Receipt) -> None:
    if isinstance(receipt, Refused):
        _refuse(turn, run, receipt)
    elif isinstance(receipt, Failed):
        accounts.begin(turn, run, turn.now)
        accounts.end(turn, run, Outcome.FAILED, receipt.problem)
    elif turn.aims_at(Target.JOB):
        job = turn.seen.jobs.get(run.run_id)
        if job is None:
            turn.state.inspect_since, turn.state.retry_at = turn.now, turn.now + LAST_RETRY
        elif staging.is_held_back(turn, job):
            return  # Its staging crossed with its slot, and it is released like any other.
        else:
            job_runs.attach(turn, run, job, None if receipt.repeat else receipt.at)
    elif receipt.mark and run.trigger is Trigger.SCHEDULE:
        doubt.absorb(turn, receipt.mark, receipt.at)
    else:
        accounts.deliver(turn, run, receipt.at)
    if isinstance(receipt, Accepted) and receipt.repeat:
        turn.status.counters.skipped_by_lock += 1


def _end_call(turn: Turn, run_id: str) -> Run | None:
    turn.state.calls = tuple(each for each in turn.state.calls if each != run_id)
    return next((run for run in turn.status.active if run.run_id == run_id), None)


def receive(turn: Turn, run_id: str, receipt: Receipt) -> None:
    state = turn.state
    if isinstance(receipt, Accepted):
        state.refusals = 0
        recheck_soon(turn)
    if (run := state.launching) and run.run_id == run_id:
        state.launching = None
        if run.outcome is None:
            _receive_launch(turn, run, receipt)
    elif run_id in state.calls and (run := _end_call(turn, run_id)):
        if isinstance(receipt, Accepted):
            accounts.end(turn, run, Outcome.SUCCEEDED, at=receipt.at)
        elif isinstance(receipt, Failed):
            accounts.end(turn, run, Outcome.FAILED, receipt.problem)
        else:
            doubt.call_unknown(turn, run, receipt.problem.message)


def receive_sweep(turn: Turn, sweep: Sweep, swept: Swept) -> None:
    run = _end_call(turn, sweep.launch.run_id)
    if run is None:
        return
    run.result, turn.ledger.resume = swept.result, swept.resume
    if swept.result.reason is None:
        accounts.end(turn, run, Outcome.SUCCEEDED)
        recheck_soon(turn)
        return
    problem = Problem(swept.result.reason, swept.result.error or "")
    if problem.reason in NEEDS_A_PERSON:
        stall(turn, problem)
    accounts.end(turn, run, Outcome.FAILED, problem, item=swept.item)


def is_awaited(state: State, launch: Launch) -> bool:
    """Whether a launch that has had to queue is still wanted. A call may have been abandoned meanwhile."""
    run = state.launching
    return (
        (run is not None and run.run_id == launch.run_id)
        or launch.run_id in state.calls
        or launch in state.asked
    )
