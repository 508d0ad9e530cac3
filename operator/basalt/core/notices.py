"""Hooks. A notice is put in status first and launched afterwards, so a crash neither loses nor renames it."""

from dataclasses import replace

from basalt.api.names import Kind
from basalt.api.reasons import NEEDS_A_PERSON, Problem, Reason
from basalt.api.status import Failure, Hook, Item, Notice, Outcome, Quiet, Run
from basalt.core.identity import job_name, request_id
from basalt.core.launch import Accepted, Lane, Launch, Receipt, Refused
from basalt.core.problems import note_problem
from basalt.core.state import Turn

QUIET = 3600
MAX_OUTBOX = 50
MAX_RELAPSES = 2
"""How many times in its quiet hour a reason is told again, for coming back after a recovery."""
PATIENCE = 24 * 3600
REPORT_AFTER = 60
FIRST_RETRY = 5
LAST_RETRY = 120
LANES = frozenset(Lane(hook) for hook in Hook)


def _drop(turn: Turn, notice: Notice, failure: str | None = None) -> None:
    turn.ledger.outbox.remove(notice)
    turn.touch()
    if failure:
        note_problem(turn, Problem(Reason.HOOK_FAILED, f"{notice.hook}: {failure}"))


def _post(turn: Turn, notice: Notice) -> None:
    outbox = turn.ledger.outbox
    if len(outbox) >= MAX_OUTBOX:
        oldest = next((each for each in outbox if each.hook is Hook.ON_RUN), outbox[0])
        _drop(turn, oldest, f"given up, with {MAX_OUTBOX} calls still unfinished")
    notice.sequence = turn.next_sequence()
    outbox.append(notice)


def tell_of_result(turn: Turn, run: Run) -> None:
    if turn.plan.hook(Hook.ON_RUN):
        _post(turn, Notice(Hook.ON_RUN, run.trigger, run.scheduled_at, result=run.result))


def tell_of_failure(turn: Turn, run: Run, problem: Problem, item: Item | None = None) -> None:
    """Give a notice now, or count it towards the one at the end of its reason's quiet hour."""
    hook = Hook.ON_FAILURE if turn.definition.owner.kind is Kind.SCHEDULE else Hook.ON_ERROR
    if not turn.plan.hook(hook) or (hook is Hook.ON_ERROR and run.outcome is not Outcome.FAILED):
        return
    count = run.result.failed if item and run.result else run.count or 1
    quiet = next((each for each in turn.ledger.quiet if each.reason == problem.reason), None)
    if quiet and quiet.held and quiet.held.failure:
        count += quiet.held.failure.count
    failure = Failure(problem.reason, problem.message, count, run.run_id, run.outcome, run.job_name)
    notice = Notice(hook, run.trigger, run.scheduled_at, failure, item)
    if quiet and quiet.recovered and (quiet.relapses or 0) < MAX_RELAPSES:
        quiet.held, quiet.recovered, quiet.relapses = None, None, (quiet.relapses or 0) + 1
        _post(turn, notice)
    elif quiet:
        quiet.held, quiet.recovered = notice, None
    else:
        turn.ledger.quiet.append(Quiet(problem.reason, turn.now + QUIET))
        _post(turn, notice)


def note_recovery(turn: Turn) -> None:
    for quiet in turn.ledger.quiet:
        # The run that others were skipped for may well succeed, and that mends nothing.
        if quiet.reason not in (Reason.OVERLAP, Reason.TOO_MANY_WAITING):
            quiet.recovered = True


def end_quiet_hours(turn: Turn) -> None:
    for quiet in list(turn.ledger.quiet):
        if not turn.reached(quiet.until):
            continue
        if quiet.held:
            _post(turn, quiet.held)
            quiet.held, quiet.until, quiet.relapses = None, turn.now + QUIET, None
            turn.reached(quiet.until)
        else:
            turn.ledger.quiet.remove(quiet)


def _follow_job(turn: Turn, notice: Notice, run_id: str) -> None:
    job = turn.seen.jobs.get(run_id)
    if job is None or job.gone or job.outcome:
        failed = job and job.outcome is Outcome.FAILED
        _drop(turn, notice, f"Job {job.name} failed: {job.message}" if job and failed else None)


def send(turn: Turn) -> None:
    """Launch each hook's oldest notice. One hook never waits for another."""
    busy = {request.lane for request in turn.state.asked if isinstance(request, Launch)}
    owner = turn.definition.owner
    for notice in list(turn.ledger.outbox):
        assert notice.sequence is not None
        run_id, lane, action = (
            request_id(owner, notice.sequence),
            Lane(notice.hook),
            turn.plan.hook(notice.hook),
        )
        if notice.job_name:
            _follow_job(turn, notice, run_id)
        elif action is None:
            if not turn.plan.fault:
                _drop(turn, notice)
        elif lane not in busy and turn.is_saved(notice.sequence):
            busy.add(lane)
            launch = Launch(
                owner, action, lane, notice.sequence, run_id, notice.trigger, notice.scheduled_at, turn.zone
            )
            turn.ask(
                replace(launch, item=notice.item, failure=notice.failure, result=notice.result, in_doubt=True)
            )


def receive(turn: Turn, launch: Launch, receipt: Receipt) -> None:
    """Take a hook's receipt. A notice that could not be delivered is tried for a day."""
    turn.state.asked.pop(launch, None)
    notice = next((each for each in turn.ledger.outbox if each.sequence == launch.position), None)
    if notice is None:
        return
    if isinstance(receipt, Accepted):
        if launch.action.job_template:
            notice.job_name = job_name(launch.owner, launch.run_id)
        else:
            _drop(turn, notice)
        return
    if notice.failing_since is None:
        notice.failing_since = turn.now
        turn.touch()
    failing_for = turn.now - notice.failing_since
    if failing_for >= PATIENCE or not (isinstance(receipt, Refused) or receipt.passing):
        _drop(turn, notice, receipt.problem.message)
        return
    turn.state.asked[launch] = turn.now + min(max(failing_for / 4, FIRST_RETRY), LAST_RETRY)
    reported = (each.last_time for each in turn.status.recent_problems if each.reason is Reason.HOOK_FAILED)
    if (failing_for >= REPORT_AFTER or receipt.problem.reason in NEEDS_A_PERSON) and next(reported, 0) < int(
        notice.failing_since
    ):
        message = f"{notice.hook}: {receipt.problem.message}; it is tried for a day"
        note_problem(turn, Problem(Reason.HOOK_FAILED, message))
