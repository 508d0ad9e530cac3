"""Summing an object up in status, and deciding how soon that is written.

Runs that start or end, and problems, show in a turn's effects. Anything else that is worth a write is in the
fingerprint. What is in neither goes along with the next write.
"""

from collections.abc import Iterable

from basalt.api.reasons import Outcome, Problem
from basalt.api.status.run import Trigger
from basalt.api.status.summary import Condition
from basalt.core.destinations import TargetKind
from basalt.core.effects import Ended, ReadMark, Report, Started
from basalt.core.state import Urgency, placed_ids
from basalt.core.status.conditions import set_condition, show_problem
from basalt.core.status.readiness import Readiness
from basalt.core.turn import Turn, View

LONG_CALL = 1
"""A call that lasts this long is recorded at once, so that the next leader does not send it again."""

Fingerprint = tuple[bool, tuple[object, ...], tuple[object, ...], tuple[object, ...], tuple[Condition, ...]]


def fingerprint(view: View) -> Fingerprint:
    """Whether the object is new, three lists of what is worth a write if it changes, and the conditions.

    The lists are what must be written first, what someone may be waiting to see, and what a success changes.
    """
    status, ledger, backfill = view.status, view.ledger, view.status.backfill
    edits: tuple[object, ...] = (
        ledger.when,
        ledger.target,
        ledger.sequence,
        backfill and backfill.request,
        status.requests,
    )
    routine: tuple[object, ...] = (
        status.cadence,
        status.time_zone,
        status.suspended,
        status.last_handled_run_now,
        backfill and backfill.through,
        ledger.deferring and ledger.through,
        ledger.replaces,
        ledger.never_seen,
        ledger.source_generation,
        ledger.source_spec,
        ledger.paused_until,
        ledger.pause,
        ledger.signatures,
        [(notice, notice.failing_since) for notice in ledger.outbox] if ledger.outbox else None,
        ledger.incidents and [(each.told_to, each.failing_since, each.failure) for each in ledger.incidents],
        [(run.reason, run.pod_name, run.pod_reason) for run in status.active] if status.active else None,
        [run.message for run in status.active if run.awaited] if status.active else None,
    )
    progress: tuple[object, ...] = status.next_run_time, ledger.calendar, ledger.unconfirmed
    if view.seen.member or view.seen.node or status.groups:
        # Other members wait until status shows that a place has been taken or freed.
        edits = (*edits, *placed_ids(status))
        routine = (*routine, status.groups, ledger.record is None, ledger.cadence, ledger.by_hand)
        progress = (*progress, status.holds_up, [run.message for run in status.waiting])
    return view.state.new, edits, routine, progress, tuple(status.conditions)


def _but_a_success(conditions: Iterable[Condition]) -> list[Condition]:
    return [each for each in conditions if each.reason != "Succeeded"]


def _is_sending(view: View) -> bool:
    """A launch that is under way, or that only waits for the mark, brings a write anyway with its receipt."""
    return view.state.launching is not None or view.state.is_awaiting(ReadMark)


def urgency_since(turn: Turn, before: Fingerprint) -> Urgency:
    (was_new, edits, routine, progress, conditions), now, state = before, fingerprint(turn), turn.state
    # A herd of new objects is no emergency, unless one has been asked for a run.
    if now[1] != edits and (not was_new or now[1][1:] != edits[1:]):
        return Urgency.FIRST
    is_news, has_moved = now[1] != edits or now[2] != routine, now[3] != progress
    if now[4] != conditions:
        has_moved = True
        is_news |= _but_a_success(now[4]) != _but_a_success(conditions)
    for effect in turn.effects:
        if isinstance(effect, Report) and effect.warning and not effect.is_repeat:
            return Urgency.FIRST
        if isinstance(effect, Started | Ended):
            run, has_moved = effect.run, True
            is_news |= run.outcome is not Outcome.SUCCEEDED or run.trigger is not Trigger.SCHEDULE
    for run in turn.status.active if state.calls else ():
        unrecorded = run.run_id in state.calls and run.run_id not in state.saved.open
        if unrecorded and not turn.wait_until((run.started_at or 0) + LONG_CALL):
            return Urgency.FIRST
    waiting = turn.status.waiting
    if (
        waiting
        and not state.resuming
        and waiting[-1].run_id not in state.saved.open
        and not _is_sending(turn)
    ):
        is_news = True
    return _ordinary_urgency(turn, is_news) if is_news or has_moved else Urgency.NONE


def _ordinary_urgency(view: View, is_news: bool) -> Urgency:
    """That of a write which holds no new failure, and for which nothing waits."""
    ledger = view.ledger
    # A Celery broker whose URL is in a Secret may turn out to be no Redis, and then nothing is counted.
    if ledger.pushed and ledger.target.startswith(TargetKind.MARKED):
        return Urgency.ROUTINE if is_news or view.state.saved.waits else Urgency.CAN_WAIT
    if view.status.counters.started and ledger.target not in (
        TargetKind.JOB,
        TargetKind.SWEEP,
        TargetKind.ROWS,
    ):
        return Urgency.ONLY_RECORD
    return Urgency.ROUTINE


def _readiness(view: View) -> Readiness:
    for rule in view.rules.ready:
        if found := rule(view):
            return found
    return ("NoMoreSlots", "the last slot has passed") if view.ledger.next is None else ("Scheduled", "")


def _next_launch(view: View) -> float | None:
    """When the first slot that is not skipped is due."""
    slot, cadence, skips = view.ledger.next, view.plan.cadence, view.rules.skips
    while skips and slot and cadence and any(is_skipped(view, view.slot_run(slot)) for is_skipped in skips):
        slot = cadence.next_after(int(slot))
    return None if slot is None else slot + view.definition.offset


def show_fault(turn: Turn, fault: Problem) -> None:
    set_condition(turn, "Ready", False, fault.reason, fault.message)
    show_problem(turn, "Stalled", True, fault)


def _show_conditions(turn: Turn) -> None:
    for rule in turn.rules.faults:
        if fault := rule(turn):
            show_fault(turn, fault)
            return
    # A launch that is on its way cannot be called back, so the object is not stopped before its receipt.
    if not (turn.state.launching and turn.is_stopped(turn.state.launching)):
        set_condition(turn, "Ready", True, *_readiness(turn))
        set_condition(turn, "Stalled", False, "Valid", "")


def describe(turn: Turn) -> None:
    status, definition, cadence = turn.status, turn.definition, turn.plan.cadence
    if turn.state.resuming:
        return
    status.active_count = len(status.active)
    if status.observed_generation != definition.generation:
        return  # Ready is never true of a spec that has not been checked.
    _show_conditions(turn)
    if turn.state.launching:
        return  # Its receipt brings a write anyway.
    status.cadence, status.time_zone = (cadence.words, cadence.zone) if cadence else (None, None)
    status.suspended = (turn.plan.suspend or definition.paused is not None) and not turn.ledger.deferring
    status.next_run_time = _next_launch(turn)
    if status.waiting and (delayed := next(filter(turn.is_delayed, status.waiting), None)):
        status.next_run_time = turn.due(delayed)
