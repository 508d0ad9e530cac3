"""Delivering notices. Each is launched only once status holds it, so a crash neither loses nor renames it."""

from basalt.api.ledger import Notice
from basalt.api.reasons import NEEDS_A_PERSON, Outcome, Problem, Reason
from basalt.core import notices
from basalt.core.identity import request_id
from basalt.core.launch import Accepted, Launch, Receipt, Refused
from basalt.core.problems import note_problem
from basalt.core.turn import Turn

PATIENCE = 24 * 3600
REPORT_AFTER = 60
FIRST_RETRY = 5
LAST_RETRY = 120


def _follow_job(turn: Turn, notice: Notice, run_id: str) -> None:
    job = turn.seen.jobs.get(run_id)
    if job is None or job.gone or job.outcome:
        failed = job and job.outcome is Outcome.FAILED
        notices.drop(turn, notice, f"Job {job.name} failed: {job.message}" if job and failed else None)


def send(turn: Turn) -> None:
    """Launch each hook's oldest notice. One hook never waits for another."""
    if turn.ledger.quiet:
        notices.end_quiet_hours(turn)
    if not turn.ledger.outbox:
        return
    busy = {request.origin for request in turn.state.asked if isinstance(request, Launch)}
    owner = turn.definition.owner
    for notice in list(turn.ledger.outbox):
        assert notice.sequence is not None
        run_id, action = request_id(owner, notice.sequence), turn.plan.hook(notice.hook)
        if notice.job_name:
            _follow_job(turn, notice, run_id)
        elif action is None:
            if not turn.plan.fault:
                notices.drop(turn, notice)
        elif notice.hook not in busy and turn.is_saved(notice.sequence):
            busy.add(notice.hook)
            launch = Launch(
                owner,
                action,
                notice.hook,
                notice.sequence,
                run_id,
                notice.trigger,
                notice.scheduled_at,
                turn.zone,
                item=notice.item,
                failure=notice.failure,
                result=notice.result,
                parameters=turn.parameters(notice.parameters),
                recovered=bool(notice.recovered),
                maybe_sent=True,
            )
            turn.ask(launch)


def receive(turn: Turn, launch: Launch, receipt: Receipt) -> float | None:
    """Take a hook's receipt. Returns how soon to try again, for a notice that is tried for a day."""
    notice = next((each for each in turn.ledger.outbox if each.sequence == launch.position), None)
    if notice is None:
        return None
    if isinstance(receipt, Accepted):
        notice.job_name = receipt.job_name
        if notice.job_name is None:
            notices.drop(turn, notice)
        return None
    since = notice.failing_since = notice.failing_since or turn.now
    if turn.now >= since + PATIENCE or not (isinstance(receipt, Refused) or receipt.passing):
        notices.drop(turn, notice, receipt.problem.message)
        return None
    reported = (each.last_time for each in turn.status.recent_problems if each.reason is Reason.HOOK_FAILED)
    lasting = turn.now >= since + REPORT_AFTER or receipt.problem.reason in NEEDS_A_PERSON
    if lasting and next(reported, 0) < int(since):
        message = f"{notice.hook}: {receipt.problem.message}; it is tried for a day"
        note_problem(turn, Problem(Reason.HOOK_FAILED, message))
    return min(max((turn.now - since) / 4, FIRST_RETRY), LAST_RETRY)
