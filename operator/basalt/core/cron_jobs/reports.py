"""What a Schedule's status says of its CronJob."""

import orjson

from basalt.api import names
from basalt.api.cron_jobs.from_cron_job import GOES_ON
from basalt.api.cron_jobs.template_drift import first_difference
from basalt.api.reasons import Problem, Reason
from basalt.core.cron_jobs.cut_over import SETTLE, CutOver, running
from basalt.core.status.conditions import remove_condition, set_condition, show_problem
from basalt.core.status.readiness import Readiness
from basalt.core.status.recent_problems import note_problem
from basalt.core.turn import Turn, View

IN_SYNC = "TemplateInSync"


def _report_absence(turn: Turn) -> None:
    """A CronJob that goes by another name than the Schedule expects would run every slot a second time."""
    ledger, name = turn.ledger, turn.plan.policy.replaces_cron_job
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


def _report_drift(turn: Turn) -> None:
    """A chart upgrade changes the CronJob's template, and not the copy in a Schedule that replaces it."""
    ours = turn.plan.action.job_template if turn.plan.action and turn.plan.policy.replaces_cron_job else None
    memory = turn.memory[CutOver]
    cron_job = next((each for each in turn.seen.cron_jobs if not each.gone), None)
    if ours is None or cron_job is None:
        remove_condition(turn, IN_SYNC)
        memory.compared = None
    elif cron_job.template and memory.compared != (compared := hash((ours, cron_job.template))):
        memory.compared = compared
        if (path := first_difference(orjson.loads(ours), orjson.loads(cron_job.template))) is None:
            set_condition(turn, IN_SYNC, True, "Same", "")
            return
        message = f"the jobTemplate of CronJob {cron_job.name} differs at {'.'.join(path)[:200]}"
        show_problem(turn, IN_SYNC, False, Problem(Reason.TEMPLATE_DIFFERS, message))


def compare(turn: Turn) -> None:
    if not turn.plan.fault:
        _report_absence(turn)
        _report_drift(turn)


def _why_it_waits(view: View) -> str:
    """The message of `WaitingForCronJob`. Nothing on the Schedule can stop a CronJob that has the slots."""
    if (name := running(view)) is None:
        return "the CronJob has just been suspended, and its controller may have a launch under way"
    if view.definition.paused is not None or view.plan.suspend:
        stop = "suspend: true" if view.definition.paused is None else "the pause"
        return f"CronJob {name} {GOES_ON}, as {stop} holds back only the Schedule; suspend the CronJob"
    annotated = f" and annotated {names.HANDED_OVER}" if view.plan.source else ""
    return f"CronJob {name} has the slots until it is suspended{annotated}"


def stopped(view: View) -> Readiness | None:
    if view.ledger.deferring:
        return "WaitingForCronJob", _why_it_waits(view)
    is_off = any(each.suspended and not each.handed_over for each in view.seen.cron_jobs)
    if view.plan.source and is_off and view.definition.paused is None:
        return (
            "Suspended",
            f"CronJob {view.plan.source.name} is suspended, and not annotated {names.HANDED_OVER}",
        )
    return None


def never_seen(view: View) -> Readiness | None:
    if view.ledger.never_seen and view.ledger.next is not None:
        return "Scheduled", f"CronJob {view.plan.policy.replaces_cron_job} has never been seen"
    return None
