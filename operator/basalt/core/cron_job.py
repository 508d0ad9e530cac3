"""`replacesCronJob`: every slot goes to the CronJob or to the Schedule, and never to both."""

from basalt.api.reasons import Problem, Reason
from basalt.core import slots
from basalt.core.launching import give_up
from basalt.core.problems import note_problem
from basalt.core.turn import Turn

SETTLE = 10
"""The CronJob controller may have a launch under way at the suspension, and records it a moment later."""


def _report_absence(turn: Turn) -> None:
    """A CronJob that goes by another name than the Schedule expects would run every slot a second time."""
    ledger, name = turn.ledger, turn.plan.replaces
    if turn.plan.fault:
        return
    if ledger.replaces != name or (ledger.never_seen and turn.seen.cron_jobs):
        ledger.replaces, ledger.never_seen = name, (bool(name) and not turn.seen.cron_jobs) or None
    if not ledger.never_seen or turn.wait_until(turn.state.handover.at + SETTLE):
        return
    message = (
        f"CronJob {name} has never been seen, so the Schedule serves its slots; "
        "if that CronJob runs under another name, correct replacesCronJob"
    )
    if all(each.message != message for each in turn.status.recent_problems):
        note_problem(turn, Problem(Reason.CRON_JOB_NOT_FOUND, message))


def defer(turn: Turn) -> None:
    ledger, state, cron_jobs = turn.ledger, turn.state, turn.seen.cron_jobs
    if not (turn.plan.replaces or ledger.replaces or ledger.deferring):
        return
    _report_absence(turn)
    last_slot = max((each.last_slot or 0 for each in cron_jobs), default=0)
    if last_slot > ledger.through:
        for run in slots.waiting_slots(turn):
            give_up(
                turn, run, Problem(Reason.SUPERSEDED, f"CronJob {turn.plan.replaces} has run a later slot")
            )
        slots.move_past(turn, last_slot)
    deferring = ledger.deferring
    if any(not (each.suspended or each.gone) for each in cron_jobs):
        deferring, state.cron_job_settled_at = True, None
    elif deferring and not cron_jobs:
        until = turn.now if state.resuming else ledger.through
        slots.write_off(turn, until, "the CronJob went while no operator was watching")
        slots.move_past(turn, turn.now)
        deferring = False
    elif deferring:
        state.cron_job_settled_at = state.cron_job_settled_at or turn.now + SETTLE
        deferring = turn.wait_until(state.cron_job_settled_at)
    ledger.deferring = deferring
