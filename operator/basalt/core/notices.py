"""Which hooks are told of what. A notice is put in status here, and `outbox` launches it afterwards."""

from basalt.api.hooks import HOOKS, Hook
from basalt.api.ledger import Failure, Notice, Quiet
from basalt.api.reasons import Outcome, Problem, Reason
from basalt.api.run import Item, Run, Trigger
from basalt.core.problems import note_problem
from basalt.core.trouble import stuck_queue
from basalt.core.turn import Turn, View

OVERDUE = 15 * 60
QUIET = 3600
MAX_OUTBOX = 50
MAX_RELAPSES = 2
"""How many times in its quiet hour a reason is told again, for coming back after a recovery."""


def drop(turn: Turn, notice: Notice, failure: str | None = None) -> None:
    turn.ledger.outbox.remove(notice)
    if failure:
        note_problem(turn, Problem(Reason.HOOK_FAILED, f"{notice.hook}: {failure}"))


def post(turn: Turn, notice: Notice) -> None:
    outbox = turn.ledger.outbox
    if len(outbox) >= MAX_OUTBOX:
        oldest = next((each for each in outbox if not (each.failure or each.recovered)), outbox[0])
        drop(turn, oldest, f"given up, with {MAX_OUTBOX} calls still unfinished")
    notice.sequence = turn.next_sequence()
    outbox.append(notice)
    if notice.failure or notice.recovered:
        turn.ledger.incident = None if notice.recovered else True


def tell(turn: Turn, run: Run, problem: Problem | None, item: Item | None = None) -> None:
    """Give a notice to each hook that hears of this outcome. A run that is overdue or long has none yet."""
    for hook, _ in turn.plan.hooks:
        if run.outcome not in HOOKS[hook].outcomes:
            continue
        if not HOOKS[hook].of_failures:
            post(
                turn,
                Notice(hook, run.trigger, run.scheduled_at, result=run.result, parameters=run.parameters),
            )
        elif problem and (run.outcome is not Outcome.SKIPPED or turn.ledger.skips > 1):
            _tell_of_failure(turn, hook, run, problem, item)


def _tell_of_failure(turn: Turn, hook: Hook, run: Run, problem: Problem, item: Item | None) -> None:
    """Give a notice now, or count it towards the one at the end of its reason's quiet hour."""
    count = run.result.failed if item and run.result else run.count or 1
    quiet = next((each for each in turn.ledger.quiet if each.reason == problem.reason), None)
    if quiet and quiet.held and quiet.held.failure:
        count += quiet.held.failure.count
    failure = Failure(
        problem.reason,
        problem.message,
        count,
        run.run_id,
        run.outcome,
        run.job_name,
        exit_code=run.exit_code,
        container=run.container,
        pod_reason=run.pod_reason,
        pod_name=run.pod_name,
    )
    notice = Notice(hook, run.trigger, run.scheduled_at, failure, item, parameters=run.parameters)
    if quiet and quiet.recovered and (quiet.relapses or 0) < MAX_RELAPSES:
        quiet.held, quiet.recovered, quiet.relapses = None, None, (quiet.relapses or 0) + 1
        post(turn, notice)
    elif quiet:
        quiet.held, quiet.recovered = notice, None
    else:
        turn.ledger.quiet.append(Quiet(problem.reason, turn.now + QUIET))
        post(turn, notice)


def report_overdue(turn: Turn, run: Run, since: float, presumed_cause: str) -> None:
    if not run.overdue and not turn.wait_until(since + OVERDUE):
        run.overdue = True
        problem = Problem(Reason.OVERDUE, f"not started after 15 minutes: {run.message or presumed_cause}")
        note_problem(turn, problem, run)
        tell(turn, run, problem)


def report_long_runs(turn: Turn) -> None:
    limit = turn.plan.policy.warn_after
    for run in turn.status.active:
        if limit is None or run.cancelled or turn.wait_until((run.started_at or 0) + limit):
            continue
        problem = Problem(
            Reason.RUNNING_LONG, f"run {run.run_id} has been active for longer than its warnAfter"
        )
        if run.reason is None:  # Whatever keeps it from starting says more.
            run.reason, run.message = problem.reason, problem.message
        if not run.warned:
            run.warned = True
            note_problem(turn, problem, run)
            tell(turn, run, problem)


def is_well(view: View) -> bool:
    """Whether nothing that a hook would be told of is still going on."""
    unfinished = (*view.status.active, *view.status.waiting)
    held_up = view.ledger.skips > 1 or any(run.overdue or run.warned for run in unfinished)
    return view.ledger.failed_slot is None and not held_up and not stuck_queue(view)


def resolve(turn: Turn, trigger: Trigger, scheduled_at: float) -> None:
    for hook, action in turn.plan.hooks:
        if HOOKS[hook].of_failures and action.http and action.http.may_go_to_a_receiver:
            post(turn, Notice(hook, trigger, scheduled_at, recovered=True))
    turn.ledger.incident = None


def note_recovery(turn: Turn, run: Run) -> None:
    flapping = False
    for quiet in turn.ledger.quiet:
        # The run that others were skipped for may well succeed, and that mends nothing.
        if quiet.reason not in (Reason.OVERLAP, Reason.TOO_MANY_WAITING):
            quiet.recovered = True
        flapping |= (quiet.relapses or 0) >= MAX_RELAPSES
    # The next failure of an object that flaps is not told at once, so its incident stays open meanwhile.
    if turn.ledger.incident and not flapping and is_well(turn):
        resolve(turn, run.trigger, run.scheduled_at)


def end_quiet_hours(turn: Turn) -> None:
    for quiet in list(turn.ledger.quiet):
        if turn.wait_until(quiet.until):
            continue
        last = next(iter(turn.status.recent_runs), None)
        succeeded = quiet.recovered and last is not None and last.outcome is Outcome.SUCCEEDED
        mended = is_well(turn) and (succeeded or not turn.ledger.incident)
        if quiet.held:
            quiet.held.recovered = mended or None  # Then its count must not open an incident.
            post(turn, quiet.held)
            quiet.held, quiet.until, quiet.relapses = None, turn.now + QUIET, None
            turn.wait_until(quiet.until)
        else:
            turn.ledger.quiet.remove(quiet)
            if mended and last and turn.ledger.incident:
                resolve(turn, last.trigger, last.scheduled_at)
