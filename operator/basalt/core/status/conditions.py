"""Loud and early: checking a definition, and the conditions that say what was found."""

import math
from typing import Literal

from basalt.api.reasons import Problem
from basalt.api.status.summary import Condition
from basalt.core.effects import Fault, Verify
from basalt.core.turn import Turn, View

RECHECK = 60


def set_condition(turn: Turn, kind: str, holds: bool, reason: str, message: str) -> bool:
    """Set a condition, and say whether that changed what it says."""
    conditions, generation = turn.status.conditions, max(turn.status.observed_generation, 0)
    status: Literal["True", "False"] = "True" if holds else "False"
    for index, old in enumerate(conditions):
        if old.type == kind:
            changed = old.status != status or old.reason != reason or old.message != message
            if changed or old.observed_generation != generation:
                since = old.last_transition_time if old.status == status else turn.now
                conditions[index] = Condition(kind, status, reason, message, since, generation)
            return changed
    conditions.append(Condition(kind, status, reason, message, turn.now, generation))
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


def can_launch(view: View) -> bool:
    """Whether this generation has been checked, and nothing was found that would refuse its launches."""
    checked = view.status.observed_generation == view.definition.generation and not view.plan.fault
    return checked and (view.state.fault is None or view.state.fault_is_hooks)


def verify(turn: Turn) -> None:
    """Check each new generation, and a stalled one again."""
    plan, generation = turn.plan, turn.definition.generation
    if plan.action is None:
        turn.status.observed_generation, turn.state.fault = generation, plan.fault
    elif turn.status.observed_generation != generation or not turn.wait_until(turn.state.verify_at):
        turn.ask(Verify(generation, ((None, plan.action), *plan.hooks), plan.find))
