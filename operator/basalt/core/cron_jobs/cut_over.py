"""Taking over from a CronJob, and handing back: every slot goes to one of the two, and never to both.

The CronJob's `lastScheduleTime` says how far it has got, and the Schedule serves the slots after that. With
`fromCronJob` the Schedule also writes that field, onto the version of the CronJob that it saw suspended,
before each launch. So whoever has written a slot there owns it, and the CronJob can be resumed at any moment.
Any other slot that the Schedule has dealt with is written there afterwards, or the CronJob would make it up.
"""

from dataclasses import dataclass

from basalt.api.reasons import Outcome, Problem, Reason
from basalt.core.cron_jobs.cron_job import CronJob
from basalt.core.effects import ReadCronJob, RepairCronJob
from basalt.core.runs import obstacles
from basalt.core.runs.unlaunched import reply_lost
from basalt.core.slots import timetable
from basalt.core.slots.cursor import Ceded, Findings, Held, Lost, Passed
from basalt.core.state import Memory, Snapshot, State
from basalt.core.turn import Turn, TurnView, View

SETTLE = 10
"""How long after a CronJob's suspension its controller may still have a launch under way."""
MAX_STORED_SPEC = 2048
_TURNED_OFF = Problem(Reason.DEFINITION_CHANGED, "its CronJob was turned off before it could be launched")


@dataclass(slots=True)
class CutOver(Memory):
    settled_at: float | None = None
    """When it is certain how far the suspended CronJob has got."""
    repaired: tuple[str, ...] = ()
    """The CronJobs whose last Job before the suspension has been looked for."""
    compared: int | None = None
    """A hash of the two templates that were last compared."""


def is_used(state: State, seen: Snapshot) -> bool:
    plan, ledger = seen.definition.plan, state.ledger
    named = plan.source or plan.policy.replaces_cron_job
    return bool(named or ledger.replaces or ledger.deferring or ledger.source_spec or CutOver in state.memory)


def running(view: View) -> str | None:
    """A CronJob that still launches the slots."""
    return next((each.name for each in view.seen.cron_jobs if not (each.suspended or each.gone)), None)


def awaits_template(turn: Turn) -> bool:
    """A template is not in memory until a Schedule names its CronJob. With `fromCronJob` it is the plan."""
    unread = [each for each in turn.seen.cron_jobs if each.template is None and not each.gone]
    if not unread or (turn.plan.fault and turn.plan.fault.reason is Reason.OVER_SHARE):
        return False
    for cron_job in unread:
        turn.ask(ReadCronJob(cron_job.name))
    return turn.plan.source is not None


def _run_by(view: TurnView, cron_job: CronJob) -> Findings:
    """The slots up to the CronJob's own latest are the CronJob's."""
    ledger, last_slot = view.ledger, cron_job.last_slot or 0
    if cron_job.claimed_by(view.definition.owner):
        return
    for run in view.waiting_slots():
        if run.scheduled_at == last_slot:
            yield Ceded(run)
        elif run.scheduled_at < last_slot:
            yield Lost(run, Problem(Reason.SUPERSEDED, f"CronJob {cron_job.name} has run a later slot"))
    if last_slot <= ledger.through:
        return
    after, before, cadence = int(ledger.through), int(last_slot) - 1, view.plan.cadence
    yield Passed(last_slot)
    taken = sum(slot > after for slot in view.taken)
    was_serving = view.plan.source and ledger.next is not None and view.state.resuming
    if was_serving and cadence and (count := cadence.count(after, before) - taken) > 0:
        problem = reply_lost("the CronJob was resumed while no operator was watching")
        yield Lost(view.slot_run(cadence.newest(after, before, 1)[0], count), problem, Outcome.UNKNOWN)


def slots_run_unseen(view: TurnView) -> Findings:
    """This comes before the edits that nobody saw, which would call the slots that a CronJob ran missed."""
    for cron_job in view.seen.cron_jobs if view.state.resuming else ():
        if view.ledger.source_uid in (None, cron_job.uid):
            yield from _run_by(view, cron_job)


def _in_the_gap(view: TurnView, cron_job: CronJob) -> Findings:
    """A running CronJob has been made again. It makes up no slot from before its creation."""
    if not (view.definition.halted or view.ledger.deferring):
        yield from timetable.up_to(view, int(cron_job.created))
    gap = Problem(Reason.CRON_JOB_NOT_FOUND, f"there was no CronJob {cron_job.name} at the slot")
    yield from (Lost(run, gap) for run in view.waiting_slots() if run.scheduled_at <= cron_job.created)


def slots_taken(view: TurnView) -> Findings:
    """The slots that a CronJob has run, or that it has lost by being absent or turned off."""
    source = view.plan.source
    for cron_job in view.seen.cron_jobs:
        if source and not cron_job.suspended and view.ledger.source_uid not in (None, cron_job.uid):
            yield from _in_the_gap(view, cron_job)
        yield from _run_by(view, cron_job)
        if source and cron_job.suspended and not (cron_job.handed_over or cron_job.gone):
            claimed = cron_job.claimed_by(view.definition.owner)
            yield from (Lost(run, _TURNED_OFF) for run in view.waiting_slots() if run.scheduled_at > claimed)


def defer(turn: Turn) -> None:
    """Leave the slots to a CronJob that is running, or that may have been."""
    ledger, source, may_have_run = turn.ledger, turn.plan.source, False
    ledger.source_spec = (
        source.last if source and source.last and len(source.last) <= MAX_STORED_SPEC else None
    )
    for cron_job in turn.seen.cron_jobs if source else ():
        is_same, known = ledger.source_uid == cron_job.uid, ledger.source_generation
        if not cron_job.gone and not (is_same and known == cron_job.generation):
            obstacles.recheck_at(turn.state, turn.now)
            # It may have been resumed for a while, in changes that were not seen one by one.
            may_have_run = turn.state.resuming or not is_same or cron_job.generation != (known or 0) + 1
            ledger.source_uid, ledger.source_generation = cron_job.uid, cron_job.generation
    if may_have_run or running(turn):
        ledger.deferring, turn.memory[CutOver].settled_at = True, None


def slots_left_behind(view: TurnView) -> Findings:
    """The slots that a CronJob has not run by the time that it is suspended or deleted."""
    ledger, cadence, cron_jobs = view.ledger, view.plan.cadence, view.seen.cron_jobs
    if not ledger.deferring or running(view):
        return
    if not cron_jobs:
        until = view.now if view.state.resuming else ledger.through
        yield from timetable.unknown_up_to(view, until, "the CronJob went while no operator was watching")
        yield Passed(view.now)
        return
    is_news = view.memory[CutOver].settled_at is None and not view.state.resuming
    claimed = any(each.claimed_by(view.definition.owner) > ledger.through for each in cron_jobs)
    if is_news and cadence and view.plan.source and not claimed:
        # Of the slots that the CronJob was holding back, it would have run only the newest.
        yield from (Passed(slot - 1) for slot in cadence.newest(int(ledger.through), int(view.now), 1))


def settle(turn: Turn) -> None:
    """Stop deferring once it is certain how far a CronJob that has been suspended or deleted got."""
    if turn.ledger.deferring and not running(turn):
        turn.ledger.deferring = bool(turn.seen.cron_jobs) and not _has_settled(turn, turn.memory[CutOver])


def _has_settled(turn: Turn, memory: CutOver) -> bool:
    if memory.settled_at is None:
        memory.settled_at, memory.repaired = turn.now + SETTLE, ()
    if turn.wait_until(memory.settled_at):
        return False
    unchecked = [each for each in turn.seen.cron_jobs if not each.gone and each.name not in memory.repaired]
    repairs = [
        RepairCronJob(e.name, slots) for e in unchecked if (slots := _slots_at_the_suspension(turn, e))
    ]
    for repair in repairs:
        turn.ask(repair)
    return not repairs


def _slots_at_the_suspension(view: View, cron_job: CronJob) -> tuple[int, ...]:
    """Those whose Job the CronJob controller may have been creating, and then been unable to record."""
    cadence, suspended_at = view.plan.cadence, int(view.memory[CutOver].settled_at or 0) - SETTLE
    if cadence is None:
        return ()
    after = int(cron_job.last_slot or view.ledger.through)
    first = cadence.next_after(after)
    newest = cadence.newest(after, suspended_at + 1, 2) if first and first <= suspended_at + 1 else []
    return tuple(sorted({first or 0, *newest})) if newest else ()


def note_repair(turn: Turn, request: RepairCronJob, _: None) -> None:
    turn.memory[CutOver].repaired += (request.name,)


def slots_held(view: TurnView) -> Findings:
    """While the CronJob has the slots they wait, except one that a leader claimed and did not launch."""
    if view.ledger.deferring:
        for cron_job in view.seen.cron_jobs if view.plan.source and not view.definition.halted else ():
            yield from timetable.up_to(view, int(cron_job.claimed_by(view.definition.owner)))
        yield Held()
