"""Which hooks are told of what. A notice is put in status here, and `outbox` launches it afterwards.

A pager gets no notices of failures. It is told of `incidents`, which are opened and resolved from here.
"""

from basalt.api.actions.action import Action
from basalt.api.actions.formats import CHATS, PAGERS
from basalt.api.hooks import HOOKS, Hook
from basalt.api.reasons import Outcome, Problem, Reason
from basalt.api.status.ledger import Failure, Incident, Notice, Quiet
from basalt.api.status.run import Item, Run, Trigger
from basalt.api.status.summary import RecentProblem, Status
from basalt.core.notices import incidents, threshold
from basalt.core.notices.incidents import MAX_RELAPSES
from basalt.core.status.conditions import if_false
from basalt.core.status.readiness import QUEUE_CONSUMED, is_blocked, is_in_doubt, late_runs
from basalt.core.status.recent_problems import note_problem
from basalt.core.turn import Turn, View

QUIET = 3600
MAX_OUTBOX = 50
MAX_SUCCESSES = 1100
"""Notices of success are small, and a whole backlog of runs may end at once."""
DOWN_AFTER = 5 * 60
"""A hook that has failed for this long is no longer waited for."""
_OVERLAPS = (Reason.OVERLAP, Reason.TOO_MANY_WAITING)


def drop(turn: Turn, notice: Notice, failure: str | None = None) -> None:
    turn.ledger.outbox.remove(notice)
    if failure:
        note_problem(turn, Problem(Reason.HOOK_FAILED, f"{notice.hook}: {failure}"))


def is_down(view: View, notice: Notice) -> bool:
    return view.now >= (notice.failing_since or view.now) + DOWN_AFTER


def _is_small(notice: Notice) -> bool:
    return notice.hook is Hook.ON_SUCCESS and not notice.parameters


def _make_room(turn: Turn) -> None:
    outbox = turn.ledger.outbox
    large = [each for each in outbox if not _is_small(each)]
    if len(large) >= MAX_OUTBOX:
        crowd = large
    elif len(outbox) >= MAX_SUCCESSES or any(is_down(turn, each) for each in outbox if _is_small(each)):
        crowd = outbox
    else:
        return
    # The notice that is being tried stays, as it alone knows since when the hook has been down.
    spare = (each for each in crowd if not (each.failure or each.recovered or each.failing_since))
    oldest = next(spare, crowd[0])
    drop(turn, oldest, f"given up, with {len(crowd)} calls still unfinished")


def post(turn: Turn, notice: Notice) -> None:
    ledger, action = turn.ledger, turn.plan.hook(notice.hook)
    if notice.failure or notice.recovered:
        ledger.incident, ledger.incidents = None if notice.recovered else True, ledger.incidents or []
    if action and is_for_a_pager(notice.hook, action):
        return
    if len(ledger.outbox) >= MAX_OUTBOX:
        _make_room(turn)
    notice.sequence = turn.next_sequence()
    ledger.outbox.append(notice)


def is_for_a_pager(hook: Hook, action: Action) -> bool:
    """Whether the hook is sure to hear of incidents alone, and so has no use for a notice."""
    return HOOKS[hook].of_failures and action.http is not None and action.http.possible_formats <= PAGERS


def _values(run: Run) -> dict[str, str] | None:
    return dict(run.parameters) if run.parameters else None


def tell(
    turn: Turn,
    run: Run,
    problem: Problem | None,
    item: Item | None = None,
    is_a_run: bool = True,
    in_a_row: int | None = None,
) -> None:
    """Give a notice to each hook that hears of this outcome. A run that is overdue or long has none yet.

    `in_a_row` is how many bad slots the run makes. Without it, `afterFailures` holds nothing back.
    """
    reason = problem.reason if problem else None
    for hook, _ in turn.plan.hooks:
        audience = HOOKS[hook]
        if not audience.hears(run.outcome, reason) or not (is_a_run or audience.of_failures):
            continue
        if not audience.of_failures:
            post(
                turn, Notice(hook, run.trigger, run.scheduled_at, result=run.result, parameters=_values(run))
            )
        elif problem and threshold.is_reached(threshold.of(turn.plan), in_a_row, run.outcome, turn.ledger):
            _tell_of_failure(turn, hook, run, problem, item, in_a_row)


def _notice_of_failure(hook: Hook, run: Run, problem: Problem, count: int, item: Item | None) -> Notice:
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
    return Notice(hook, run.trigger, run.scheduled_at, failure, item, parameters=_values(run))


def tell_at_once(turn: Turn, run: Run, problem: Problem) -> None:
    """For news that nothing may hold back, not even a quiet hour."""
    if turn.plan.hook(Hook.ON_FAILURE):
        post(turn, notice := _notice_of_failure(Hook.ON_FAILURE, run, problem, 1, None))
        incidents.note_failure(turn, notice, is_news=True)


def _tell_of_failure(
    turn: Turn, hook: Hook, run: Run, problem: Problem, item: Item | None, in_a_row: int | None
) -> None:
    """Give a notice now, or count it towards the one at the end of its reason's quiet hour."""
    slots = threshold.with_those_held_back(threshold.of(turn.plan), in_a_row, run.count or 1)
    count = run.result.failed if item and run.result else slots
    quiet = next((each for each in turn.ledger.quiet if each.reason == problem.reason), None)
    if quiet and quiet.held and quiet.held.failure:
        count += quiet.held.failure.count
    notice = _notice_of_failure(hook, run, problem, count, item)
    if quiet and quiet.recovered and (quiet.relapses or 0) < MAX_RELAPSES:
        quiet.held, quiet.recovered, quiet.relapses = None, None, (quiet.relapses or 0) + 1
        post(turn, notice)
    elif quiet:
        quiet.held, quiet.recovered = notice, None
    else:
        turn.ledger.quiet.append(Quiet(problem.reason, turn.now + QUIET))
        post(turn, notice)
    incidents.note_failure(turn, notice, is_news=not (quiet and quiet.held))


def _overlaps(status: Status) -> bool:
    """Whether slots are being skipped. That is over once the run in their way has ended."""
    skipped_last = any(run.outcome is Outcome.SKIPPED for run in status.recent_runs[:1])
    return status.ledger is not None and status.ledger.skips > 1 and (bool(status.active) or skipped_last)


def _lasts(problem: RecentProblem, status: Status) -> bool:
    match problem.outcome, problem.reason:
        case Outcome.UNKNOWN, _:
            return is_in_doubt(problem, status)
        case Outcome.SKIPPED, _:
            return _overlaps(status)
        case Outcome.FAILED | Outcome.MISSED, reason:
            failed = if_false(status, "LastRunSucceeded")
            return failed is not None and failed.reason == reason
        case None, Reason.NOT_CONSUMED:
            return if_false(status, QUEUE_CONSUMED) is not None
        case None, Reason.SELF_PAUSED:
            return status.self_paused is not None
        case None, Reason.LATE:
            return bool(late_runs(status))
        case None, Reason.RUNNING_LONG:
            return any(run.warned for run in status.active)
        case None, Reason.OVERDUE | Reason.WAITING_FOR_GROUP:
            return any(each and each.overdue for each in (*status.active, *status.waiting, status.rows))
        case None, Reason.BAD_ROWS:
            return bool(status.rows and status.rows.bad)
    return False


def lasting(status: Status, hook: Hook, after_failures: int = 1) -> RecentProblem | None:
    """The latest problem that the hook hears of, and that is not over."""
    heard = (each for each in status.recent_problems if HOOKS[hook].hears(each.outcome, each.reason))
    due = (each for each in heard if not threshold.holds_back(after_failures, each, status))
    return next((each for each in due if _lasts(each, status)), None)


def is_well(view: View) -> bool:
    """Whether nothing that a hook would be told of is still going on, or is about to come back."""
    status, ledger = view.status, view.ledger
    if ledger.failed_slot is not None or ledger.unconfirmed or status.self_paused:
        return False
    if if_false(status, QUEUE_CONSUMED):
        return False
    if any(run.warned or run.attempt or is_blocked(run) for run in (*status.active, *status.waiting)):
        return False
    return lasting(status, Hook.ON_FAILURE) is None


def tell_of_recovery(turn: Turn) -> None:
    last = next(iter(turn.status.recent_runs), None)
    trigger, slot = (last.trigger, last.scheduled_at) if last else (Trigger.SCHEDULE, int(turn.now))
    for hook, action in turn.plan.hooks:
        if HOOKS[hook].of_failures and action.http and action.http.possible_formats & CHATS:
            post(turn, Notice(hook, trigger, slot, recovered=True))
    turn.ledger.incident = None


def note_recovery(turn: Turn, run: Run) -> None:
    """A run has succeeded, so the next failure is news."""
    for quiet in turn.ledger.quiet:
        # Overlap skips are not over just because the run in their way has succeeded.
        if quiet.reason not in _OVERLAPS or turn.ledger.skips < 2:
            quiet.recovered = True


def _lacks_words(view: View, incident: Incident | None) -> bool:
    """After a resume, an incident speaks of the failure again instead of the pause."""
    failure = incident.failure if incident else None
    return failure is None or (failure.reason is Reason.SELF_PAUSED and not view.status.self_paused)


def _follow_incident(turn: Turn) -> None:
    incident, pager = next(iter(incidents.open_ones(turn)), None), incidents.pager_of(turn.plan)
    if incident and (is_well(turn) or turn.stands_by):
        incidents.resolve(turn, incident)
    elif pager and not turn.stands_by and _lacks_words(turn, incident):
        if not (problem := lasting(turn.status, pager[0], 1 if incident else threshold.of(turn.plan))):
            return
        # The trouble is older than the hook, or than the release that keeps its words.
        slot, failure = problem.scheduled_at or int(turn.now), incidents.failure_of(problem)
        if incident:
            incident.scheduled_at, incident.failure = slot, failure
        else:
            incidents.note_failure(turn, Notice(pager[0], Trigger.SCHEDULE, slot, failure), is_news=True)


def _would_be_held(quiet: Quiet) -> bool:
    return (quiet.relapses or 0) >= MAX_RELAPSES or (quiet.reason in _OVERLAPS and not quiet.recovered)


def follow_recovery(turn: Turn) -> None:
    """However trouble has ended, say so."""
    ledger = turn.ledger
    may_have_been_told = ledger.incident or ledger.incidents or ledger.quiet
    if not (may_have_been_told or (turn.plan.hooks and turn.status.recent_problems)):
        return
    if ledger.quiet:
        _end_quiet_hours(turn)
    if turn.state.resuming:
        return
    _follow_incident(turn)
    if turn.stands_by:
        ledger.incident = None  # It cannot know of a recovery.
    # A chat is told of a recovery only if it would also be told of the next failure.
    if ledger.incident and is_well(turn) and not any(map(_would_be_held, ledger.quiet)):
        for quiet in ledger.quiet:
            quiet.recovered = True
        tell_of_recovery(turn)


def _end_quiet_hours(turn: Turn) -> None:
    for quiet in list(turn.ledger.quiet):
        if turn.wait_until(quiet.until):
            continue
        if (held := quiet.held) is None:
            turn.ledger.quiet.remove(quiet)
            continue
        held.recovered = (is_well(turn) and not turn.stands_by) or None
        post(turn, held)
        if not held.recovered and incidents.open_ones(turn):
            incidents.note_failure(turn, held, is_news=True)
        quiet.held, quiet.until, quiet.relapses = None, turn.now + QUIET, None
        quiet.recovered = held.recovered
        turn.wait_until(quiet.until)
