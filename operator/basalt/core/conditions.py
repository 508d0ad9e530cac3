"""Loud and early: checking a definition, and the lines of status that sum an object up."""

import math

from basalt.api.instant import stamp
from basalt.api.reasons import Problem, Reason
from basalt.api.status import Condition
from basalt.core.effects import Fault, Report, Verify
from basalt.core.state import Turn, Urgency

RECHECK = 60
CLOCK_TOLERANCE = 300


def set_condition(turn: Turn, kind: str, holds: bool, reason: str, message: str) -> bool:
    """Set a condition, and say whether that changed what it says."""
    conditions, generation = turn.status.conditions, turn.status.observed_generation
    new = Condition(kind, "True" if holds else "False", reason, message, turn.now, max(generation, 0))
    for index, old in enumerate(conditions):
        if old.type == kind:
            if old.status == new.status:
                new.last_transition_time = old.last_transition_time
            if old != new:
                conditions[index] = new
                turn.touch()
            return (old.status, old.reason, old.message) != (new.status, reason, message)
    conditions.append(new)
    turn.touch()
    return True


def stall(turn: Turn, problem: Problem | None) -> None:
    """Note a fault that needs a person, or that there is none. One is looked for again every minute."""
    state = turn.state
    if state.fault and not problem:
        state.retry_at = 0
    state.fault, state.fault_is_hooks = problem, False
    state.verify_at = turn.now + RECHECK if problem else math.inf


def recheck_soon(turn: Turn) -> None:
    """A run has gone through, so any fault has probably been mended."""
    if turn.state.fault:
        turn.state.verify_at = min(turn.state.verify_at, turn.now + 1)


def receive_verdict(turn: Turn, request: Verify, fault: Fault | None) -> None:
    if request.generation != turn.definition.generation:
        return
    turn.status.observed_generation = request.generation
    if fault and fault.hook:
        stall(turn, Problem(fault.problem.reason, f"{fault.hook}: {fault.problem.message}"))
        turn.state.fault_is_hooks = True
    else:
        stall(turn, fault.problem if fault else None)


def can_launch(turn: Turn) -> bool:
    """Whether this generation has been checked, and nothing was found that would refuse its launches."""
    checked = turn.status.observed_generation == turn.definition.generation and not turn.plan.fault
    return checked and (turn.state.fault is None or turn.state.fault_is_hooks)


def verify(turn: Turn) -> None:
    """Check each new generation, and a stalled one again."""
    plan, generation = turn.plan, turn.definition.generation
    if plan.action is None:
        turn.status.observed_generation, turn.state.fault = generation, plan.fault
    elif turn.status.observed_generation != generation or turn.reached(turn.state.verify_at):
        turn.ask(Verify(generation, ((None, plan.action), *plan.hooks), plan.find))


def _fault(turn: Turn) -> Problem | None:
    if turn.state.fault is None and not turn.reached(turn.ledger.through - CLOCK_TOLERANCE):
        return Problem(
            Reason.CLOCK_BEHIND,
            f"slots up to {stamp(turn.ledger.through)} are already served, and the clock is behind that; "
            "nothing runs until then, unless the object is created again",
        )
    return turn.state.fault


def _readiness(turn: Turn) -> tuple[str, str]:
    if turn.definition.paused is not None:
        return "Paused", f"paused: {turn.definition.paused}"
    if turn.plan.suspend:
        return "Suspended", "no slots are served; manual runs still work"
    if turn.ledger.deferring:
        running = (each.name for each in turn.seen.cron_jobs if not (each.suspended or each.gone))
        name = next(running, turn.plan.replaces)
        return "WaitingForCronJob", f"CronJob {name} has the slots until it is suspended"
    if turn.ledger.next is None:
        return "NoMoreSlots", "the last slot has passed"
    return "Scheduled", f"CronJob {turn.plan.replaces} has never been seen" if turn.ledger.never_seen else ""


def sum_up(turn: Turn) -> None:
    status, definition, cadence = turn.status, turn.definition, turn.plan.cadence
    status.active_count = len(status.active)
    if status.observed_generation != definition.generation:
        return  # One write, once the verdict is in, so that Ready is never true of an unchecked spec.
    if fault := _fault(turn):
        set_condition(turn, "Ready", False, fault.reason, fault.message)
        if set_condition(turn, "Stalled", True, fault.reason, fault.message):
            turn.effects.append(Report(fault.reason, fault.message))
            turn.touch(Urgency.FIRST)
    else:
        set_condition(turn, "Ready", True, *_readiness(turn))
        set_condition(turn, "Stalled", False, "Valid", "")
    if turn.state.launching:
        return  # Its receipt brings a write anyway.
    delayed = (turn.due(run) for run in status.waiting if not turn.is_due(run))
    summary = (
        cadence.words if cadence else None,
        cadence.zone if cadence else None,
        turn.plan.suspend or definition.paused is not None,
        next(delayed, None if turn.ledger.next is None else turn.ledger.next + definition.offset),
    )
    if summary != (status.cadence, status.time_zone, status.suspended, status.next_run_time):
        status.cadence, status.time_zone, status.suspended, status.next_run_time = summary
        turn.touch()
