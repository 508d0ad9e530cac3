"""Taking over from a CronJob, and handing back: every slot goes to one of the two, and never to both.

The CronJob's `lastScheduleTime` says how far it has got, and the Schedule serves the slots after that. With
`fromCronJob` the Schedule also writes that field, onto the version of the CronJob that it saw suspended,
before each launch. So whoever has written a slot there owns it, and the CronJob can be resumed at any moment.
Any other slot that the Schedule has dealt with is written there afterwards, or the CronJob would make it up.
"""

import math

import orjson

from basalt.api import names
from basalt.api.cron_jobs.from_cron_job import GOES_ON
from basalt.api.cron_jobs.template_drift import first_difference
from basalt.api.reasons import Problem, Reason
from basalt.api.status.run import Trigger
from basalt.core.cron_jobs.cron_job import CronJob
from basalt.core.effects import ReadCronJob, RepairCronJob, Report, UpdateCronJob
from basalt.core.identity import run_of_job
from basalt.core.runs import lifecycle
from basalt.core.runs.admission import SETTLE
from basalt.core.runs.launching import give_up
from basalt.core.runs.target import call_unknown
from basalt.core.slots import cursor
from basalt.core.status.conditions import set_condition
from basalt.core.status.recent_problems import note_problem
from basalt.core.turn import Turn, View

IN_SYNC = "TemplateInSync"
MAX_STORED_SPEC = 2048
_TURNED_OFF = Problem(Reason.DEFINITION_CHANGED, "its CronJob was turned off before it could be launched")


def fetch_templates(turn: Turn) -> bool:
    """A template is not in memory until a Schedule names its CronJob. Returns whether the plan is whole."""
    unread = [each for each in turn.seen.cron_jobs if each.template is None and not each.gone]
    if not unread or (turn.plan.fault and turn.plan.fault.reason is Reason.OVER_SHARE):
        return True
    for cron_job in unread:
        turn.ask(ReadCronJob(cron_job.name))
    return turn.plan.source is None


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
    cron_job = next((each for each in turn.seen.cron_jobs if not each.gone), None)
    if ours is None or cron_job is None:
        turn.status.conditions = [each for each in turn.status.conditions if each.type != IN_SYNC]
        turn.state.compared = None
    elif cron_job.template and turn.state.compared != (compared := hash((ours, cron_job.template))):
        turn.state.compared = compared
        if (path := first_difference(orjson.loads(ours), orjson.loads(cron_job.template))) is None:
            set_condition(turn, IN_SYNC, True, "Same", "")
            return
        message = f"the jobTemplate of CronJob {cron_job.name} differs at {'.'.join(path)[:200]}"
        if set_condition(turn, IN_SYNC, False, Reason.TEMPLATE_DIFFERS, message):
            turn.effects.append(Report(Reason.TEMPLATE_DIFFERS, message))


def _yield_slots(turn: Turn, cron_job: CronJob) -> None:
    """The slots up to the CronJob's own latest are the CronJob's."""
    ledger, last_slot = turn.ledger, cron_job.last_slot or 0
    if cron_job.claimed_by(turn.definition.owner):
        return
    for run in cursor.waiting_slots(turn):
        if run.scheduled_at == last_slot:
            lifecycle.withdraw(turn.state, run)
        elif run.scheduled_at < last_slot:
            give_up(turn, run, Problem(Reason.SUPERSEDED, f"CronJob {cron_job.name} has run a later slot"))
    if last_slot <= ledger.through:
        return
    after, cadence = int(ledger.through), turn.plan.cadence
    taken = cursor.move_past(turn, last_slot)
    was_serving = turn.plan.source and ledger.next is not None and turn.state.resuming
    if was_serving and cadence and (count := cadence.count(after, int(last_slot) - 1) - len(taken)) > 0:
        newest = cadence.newest(after, int(last_slot) - 1, 1)[0]
        call_unknown(
            turn, turn.slot_run(newest, count), "the CronJob was resumed while no operator was watching"
        )


def yield_unseen(turn: Turn) -> None:
    """Before an edit that nobody saw is sorted out, which would call the slots that a CronJob ran missed."""
    for cron_job in turn.seen.cron_jobs if turn.state.resuming else ():
        if turn.ledger.source_uid in (None, cron_job.uid):
            _yield_slots(turn, cron_job)


def _give_up_gap(turn: Turn, cron_job: CronJob) -> None:
    """A running CronJob has been made again. It makes up no slot from before its creation."""
    if not (turn.definition.halted or turn.ledger.deferring):
        cursor.accept_up_to(turn, int(cron_job.created))
    gap = Problem(Reason.CRON_JOB_NOT_FOUND, f"there was no CronJob {cron_job.name} at the slot")
    for run in cursor.waiting_slots(turn):
        if run.scheduled_at <= cron_job.created:
            give_up(turn, run, gap)


def _follow_source(turn: Turn, cron_job: CronJob) -> None:
    ledger, state = turn.ledger, turn.state
    if ledger.source_uid != cron_job.uid or ledger.source_generation != cron_job.generation:
        state.verify_at = turn.now
        # It may have been resumed for a while, in changes that were not seen one by one.
        seen = not state.resuming and cron_job.generation == (ledger.source_generation or 0) + 1
        if not seen or ledger.source_uid != cron_job.uid:
            ledger.deferring, state.cron_job_settled_at = True, None
        ledger.source_uid, ledger.source_generation = cron_job.uid, cron_job.generation
    if cron_job.suspended and not cron_job.handed_over:
        for run in cursor.waiting_slots(turn):
            if run.scheduled_at > cron_job.claimed_by(turn.definition.owner):
                give_up(turn, run, _TURNED_OFF)


def _settle(turn: Turn) -> bool:
    """The CronJob has been suspended. Returns True once it is certain how far it got."""
    state, cadence, ledger = turn.state, turn.plan.cadence, turn.ledger
    if state.cron_job_settled_at is None:
        state.cron_job_settled_at, state.cron_job_repaired = turn.now + SETTLE, ()
        claimed = any(each.claimed_by(turn.definition.owner) > ledger.through for each in turn.seen.cron_jobs)
        if cadence and not (state.resuming or claimed) and turn.plan.source:
            # Of the slots that the CronJob was holding back, it would have run only the newest.
            for newest in cadence.newest(int(ledger.through), int(turn.now), 1):
                cursor.move_past(turn, newest - 1)
    if turn.wait_until(state.cron_job_settled_at):
        return False
    unchecked = [
        each for each in turn.seen.cron_jobs if not each.gone and each.name not in state.cron_job_repaired
    ]
    checking = [each for each in unchecked if _slots_at_the_suspension(turn, each)]
    for cron_job in checking:
        turn.ask(RepairCronJob(cron_job.name, _slots_at_the_suspension(turn, cron_job)))
    return not checking


def _slots_at_the_suspension(view: View, cron_job: CronJob) -> tuple[int, ...]:
    """Those whose Job the CronJob controller may have been creating, and then been unable to record."""
    cadence, suspended_at = view.plan.cadence, int(view.state.cron_job_settled_at or 0) - SETTLE
    if cadence is None:
        return ()
    after = int(cron_job.last_slot or view.ledger.through)
    first = cadence.next_after(after)
    newest = cadence.newest(after, suspended_at + 1, 2) if first and first <= suspended_at + 1 else []
    return tuple(sorted({first or 0, *newest})) if newest else ()


def note_repair(turn: Turn, request: RepairCronJob, _: None) -> None:
    turn.state.cron_job_repaired += (request.name,)


def defer(turn: Turn) -> None:
    """Work out which slots are the CronJob's, and whether it still takes them."""
    ledger, state, cron_jobs = turn.ledger, turn.state, turn.seen.cron_jobs
    last = turn.plan.source and turn.plan.source.last
    ledger.source_spec = last if last and len(last) <= MAX_STORED_SPEC else None
    if not (cron_jobs or turn.plan.policy.replaces_cron_job or ledger.replaces or ledger.deferring):
        return
    if not turn.plan.fault:
        _report_absence(turn)
        _report_drift(turn)
    for cron_job in cron_jobs:
        if turn.plan.source and not cron_job.suspended and ledger.source_uid not in (None, cron_job.uid):
            _give_up_gap(turn, cron_job)
        _yield_slots(turn, cron_job)
        if turn.plan.source and not cron_job.gone:
            _follow_source(turn, cron_job)
    if any(not (each.suspended or each.gone) for each in cron_jobs):
        ledger.deferring, state.cron_job_settled_at = True, None
    elif ledger.deferring and not cron_jobs:
        until = turn.now if state.resuming else ledger.through
        cursor.write_off(turn, until, "the CronJob went while no operator was watching")
        cursor.move_past(turn, turn.now)
        ledger.deferring = False
    elif ledger.deferring:
        ledger.deferring = not _settle(turn)
    if ledger.deferring and turn.plan.source and not turn.definition.halted:
        # A leader may have claimed a slot, and died before its launch.
        for cron_job in cron_jobs:
            cursor.accept_up_to(turn, int(cron_job.claimed_by(turn.definition.owner)))


def why_it_waits(view: View) -> str:
    """The message of `WaitingForCronJob`. Nothing on the Schedule can stop a CronJob that has the slots."""
    name = next((each.name for each in view.seen.cron_jobs if not (each.suspended or each.gone)), None)
    if name is None:
        return "the CronJob has just been suspended, and its controller may have a launch under way"
    if view.definition.paused is not None or view.plan.suspend:
        stop = "suspend: true" if view.definition.paused is None else "the pause"
        return f"CronJob {name} {GOES_ON}, as {stop} holds back only the Schedule; suspend the CronJob"
    annotated = f" and annotated {names.HANDED_OVER}" if view.plan.source else ""
    return f"CronJob {name} has the slots until it is suspended{annotated}"


def _slot_dealt_with(turn: Turn, cron_job: CronJob) -> int | None:
    """The newest slot, if it is no longer to be run and the CronJob does not know that."""
    cadence, definition, until = turn.plan.cadence, turn.definition, int(turn.ledger.through)
    if cadence is None or turn.ledger.deferring:
        return None
    if definition.halted:
        # With replacesCronJob, a pause is also the first step of a rollback by hand, which drops no slot.
        if not (turn.plan.source and cron_job.handed_over):
            return None
        until = int(turn.now - definition.offset)
        turn.wait_until((cadence.next_after(until) or math.inf) + definition.offset)
    after = int(max(cron_job.last_slot or 0, definition.created))
    slot = max(cadence.newest(after, until, 1), default=None) if after < until else None
    waiting = [run.scheduled_at for run in turn.status.waiting if run.trigger is Trigger.SCHEDULE]
    return None if slot in waiting else slot


def keep_current(turn: Turn) -> None:
    """Tell a CronJob of its Schedule's slots, successes and Jobs, which it goes by if it is resumed."""
    for cron_job in turn.seen.cron_jobs:
        if cron_job.gone or any(isinstance(request, UpdateCronJob) for request in turn.state.asked):
            continue
        slot, succeeded, active = _slot_dealt_with(turn, cron_job), None, cron_job.active
        if turn.plan.source:
            success = int(turn.status.last_successful_time or 0)
            succeeded = success if success > (cron_job.last_success or 0) else None
            active = _active_jobs(turn, cron_job)
        if slot or succeeded or set(active) != set(cron_job.active):
            turn.ask(UpdateCronJob(cron_job.name, cron_job.version, slot, succeeded, active))


def _active_jobs(view: View, cron_job: CronJob) -> tuple[tuple[str, str], ...]:
    """Its own Jobs, and those of the Schedule that its policy must count."""
    jobs, uid = view.seen.jobs, view.definition.owner.uid
    running = (job for run in view.status.active if (job := jobs.get(run.run_id)) and not job.gone)
    # Under Allow, only `basalt hand-back` lists a Job, which it has given to the CronJob.
    ours = [(job.name, job.uid) for job in running]
    ours = [each for each in ours if each in cron_job.active or not cron_job.allows_overlap]
    return (*(each for each in cron_job.active if not run_of_job(uid, each[0])), *ours)
