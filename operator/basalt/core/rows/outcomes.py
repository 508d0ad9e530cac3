"""How a run of forEach ends, and what is kept of it for a retry."""

from dataclasses import replace

from basalt.api.reasons import Outcome, Problem, Reason
from basalt.api.status.rows import KEY_LENGTH, MAX_FAILED_KEYS, NOT_KEPT, RowProgress, Span, Unfinished
from basalt.api.status.run import Item, Result, Run, Trigger
from basalt.core.destinations import TargetKind
from basalt.core.runs import lateness, lifecycle, obstacles
from basalt.core.runs.retry_policy import MAY_BE_RUNNING
from basalt.core.runs.unlaunched import reply_lost
from basalt.core.status.recent_problems import note_problem
from basalt.core.turn import Turn, View

MAX_UNFINISHED = 50
MAX_KEPT_BYTES = 5 * MAX_FAILED_KEYS * KEY_LENGTH
"""For what the ledger keeps of ended runs, and again for the failures of active runs, and for their tries."""
_NO_LONGER_DUE = Problem(Reason.ITEM_FAILED, "a row was deleted or got another schedule before its next try")


def _of_all(count: int, progress: RowProgress) -> str:
    total = max(progress.total or 0, progress.done)
    return f"{count} of {total} row{'' if total == 1 else 's'}"


def _verdict(
    progress: RowProgress, cut: Problem | None, of_jobs: Problem | None
) -> tuple[Outcome, Problem | None]:
    if cut:
        if cut.reason is Reason.REPLY_LOST:
            return Outcome.UNKNOWN, cut
        is_missed = cut.reason is Reason.DEADLINE_PASSED and not (progress.sent or progress.failed)
        counted = (
            f"{cut.message}; {_of_all(progress.sent, progress)} went out" if progress.done else cut.message
        )
        return Outcome.MISSED if is_missed else Outcome.FAILED, Problem(cut.reason, counted)
    if progress.failed:
        named = [*([of_jobs.message] if of_jobs else ()), *map(str, progress.failures or ())]
        message = f"{_of_all(progress.failed, progress)} failed: {'; '.join(named)}"
        reason = of_jobs.reason if of_jobs else Reason.ITEM_FAILED
        return Outcome.UNKNOWN if reason is Reason.POD_INTERRUPTED else Outcome.FAILED, Problem(
            reason, message
        )
    if progress.missed:
        message = f"for {_of_all(progress.missed, progress)}, a later slot came before the launch"
        return Outcome.FAILED if progress.sent else Outcome.MISSED, Problem(Reason.SUPERSEDED, message)
    if progress.skipped and not progress.sent:
        return Outcome.SKIPPED, _overlap(progress)
    return Outcome.SUCCEEDED, None


def _may_have_gone_out(progress: RowProgress, is_exact: bool) -> bool:
    """A Job shows that its row was launched. A call or a message that was under way leaves no trace."""
    return progress.target != TargetKind.JOB and bool(progress.unanswered or not is_exact)


def _overlap(progress: RowProgress) -> Problem:
    return Problem(
        Reason.OVERLAP, f"for {_of_all(progress.skipped, progress)}, an earlier Job was still active"
    )


def _rest(progress: RowProgress, is_exact: bool) -> RowProgress | None:
    """Where a retry begins. None if it could launch a row again that has had the slot."""
    keys, left = progress.failed_keys or "", progress.to_do or ()
    if (left and not is_exact) or not (keys or left) or keys == NOT_KEPT:
        return None
    return RowProgress(
        # A row with no usable id, or whose Job was deleted, cannot be told. The retry then fails too.
        failed=progress.failed - len(keys) // KEY_LENGTH,
        total=progress.total and progress.failed + max(progress.total - progress.done, 0),
        to_do=(Span(only=keys), *left) if keys else left,
        order=progress.order,
        every_row=progress.every_row,
    )


def _size(progress: RowProgress | None) -> int:
    spans = (progress and progress.to_do) or ()
    return sum(len(f"{each.after}{each.until}{each.only}") for each in spans)


def _keep_for_a_retry(turn: Turn, run: Run, outcome: Outcome, rest: RowProgress | None) -> None:
    if run.item or (run.is_trial and outcome is Outcome.SUCCEEDED):
        return
    kept = [each for each in turn.ledger.unfinished or () if each.slot != run.scheduled_at]
    if outcome is not Outcome.SUCCEEDED:
        kept.append(Unfinished(run.scheduled_at, rest))
    while len(kept) > MAX_UNFINISHED or sum(_size(each.rest) for each in kept) > MAX_KEPT_BYTES:
        del kept[0]
    turn.ledger.unfinished = kept or None


def _why_no_next_try(
    view: View, progress: RowProgress, rest: RowProgress | None, cut: Problem | None
) -> str | None:
    if progress.unanswered:
        return MAY_BE_RUNNING
    if cut and cut.reason is not Reason.TIMED_OUT:
        return "another try would end in the same way"
    waiting = (_rest(each.rows, True) for each in view.status.waiting if each.rows)
    if sum(map(_size, (*waiting, *(each.rows for each in view.status.active)))) > MAX_KEPT_BYTES:
        return "status has no room for more rows that wait to be retried"
    return None if rest else f"no row is left that it could take, or more than {MAX_FAILED_KEYS} failed"


def for_the_next_try(progress: RowProgress) -> RowProgress:
    """The counts go on, so that the last try speaks for the whole slot."""
    if (rest := _rest(progress, True)) is None:
        return progress
    counted = rest.plus(sent=progress.sent, missed=progress.missed, skipped=progress.skipped)
    return replace(counted, total=progress.total, sent_earlier=progress.sent, cadence=progress.cadence)


def finish(
    turn: Turn,
    run: Run,
    progress: RowProgress,
    cut: Problem | None,
    of_jobs: Problem | None,
    is_exact: bool,
    unsafe: str | None,
) -> None:
    """`unsafe` says why the Jobs that failed must not be tried again."""
    if run.attempt and not cut and (unmended := (progress.total or 0) - progress.done) > 0:
        progress, of_jobs = progress.plus(failed=unmended), of_jobs or _NO_LONGER_DUE
    outcome, problem = _verdict(progress, cut, of_jobs)
    if problem and outcome is Outcome.MISSED and _may_have_gone_out(progress, is_exact):
        outcome, problem = Outcome.UNKNOWN, reply_lost(problem.message)
    outcome = Outcome.FAILED if run.attempt and outcome is Outcome.MISSED else outcome
    rest = _rest(progress, is_exact)
    _keep_for_a_retry(turn, run, outcome, rest)
    total = progress.total if cut else progress.done
    # The rows that a try did not come to have still failed.
    left_out = max((total or 0) - progress.done, 0) if run.attempt and cut else 0
    lifecycle.set_rows(run, replace(progress, total=total).plus(failed=left_out).summary)
    result = Result(
        turn.definition.owner.name,
        found=max(total or 0, progress.done),
        redispatched=progress.sent,
        failed=progress.failed + left_out,
        skipped=outcome is Outcome.SKIPPED,
        truncated=bool(progress.to_do),
        duration_ms=round((turn.now - (run.started_at or turn.now)) * 1000),
        reason=problem.reason if problem else None,
    )
    lifecycle.set_result(run, result)
    earlier = next((each for each in turn.status.recent_runs if each.trigger is Trigger.SCHEDULE), None)
    first = progress.failures[0] if progress.failures and not cut else None
    item = Item(first.id, first.tenant_id) if first else None
    lifecycle.end(
        turn, run, outcome, problem, item=item, unsafe=unsafe or _why_no_next_try(turn, progress, rest, cut)
    )
    if run.outcome is None:  # It ends with these counts if its next try is never launched.
        lifecycle.set_rows(run, replace(progress, total=total))
    if progress.sent:
        obstacles.recheck_soon(turn)
    if progress.skipped and not problem:
        is_second = earlier and earlier.rows and earlier.rows.skipped
        if is_second:
            lateness.report(turn, turn.slot_run(run.scheduled_at), _overlap(progress))
        else:
            note_problem(turn, _overlap(progress))
