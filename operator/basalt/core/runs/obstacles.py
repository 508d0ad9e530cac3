"""What keeps all of an object's launches back: a fault that needs a person, or a backend that refuses."""

import math
from dataclasses import dataclass

from basalt.api.instant import stamp
from basalt.api.names import SharedKind
from basalt.api.reasons import Problem, Reason
from basalt.core.effects import Fault, Verify
from basalt.core.state import Memory, State
from basalt.core.turn import Turn, View

RECHECK = 60
FIRST_RETRY = 0.25
LAST_RETRY = 15
CLOCK_TOLERANCE = 300


@dataclass(slots=True)
class Obstacles(Memory):
    fault: Problem | None = None
    fault_is_hooks: bool = False
    verify_at: float = math.inf
    refusals: int = 0
    """How many launches in a row have been refused."""
    retry_at: float = 0


def inherit(state: State) -> None:
    """An object that a new leader finds `Stalled` stays so until it has been checked again."""
    for condition in state.status.conditions:
        if condition.type == "Stalled" and condition.status == "True":
            reason = Reason(condition.reason) if condition.reason in set(Reason) else Reason.INTERNAL_ERROR
            state.memory[Obstacles] = Obstacles(
                Problem(reason, condition.message), verify_at=state.handover.at
            )


def stall(turn: Turn, problem: Problem | None, of_a_hook: bool = False) -> None:
    """Note a fault that needs a person, or that there is none. One is looked for again every minute."""
    known = turn.memory[Obstacles]
    if known.fault and not problem:
        known.retry_at = 0
    known.fault, known.fault_is_hooks = problem, of_a_hook
    known.verify_at = turn.now + RECHECK if problem else math.inf


def recheck_at(state: State, moment: float) -> None:
    state.memory[Obstacles].verify_at = moment


def recheck_soon(turn: Turn) -> None:
    """A run has gone through, so any fault has probably been mended."""
    if (known := turn.memory[Obstacles]).fault:
        known.verify_at = min(known.verify_at, turn.now + 1)


def verify(turn: Turn) -> None:
    """Check each new generation, and a stalled one again. A group has only its hook to be checked."""
    plan, generation, known = turn.plan, turn.definition.generation, turn.memory[Obstacles]
    if plan.action is None and not (plan.hooks and turn.definition.owner.kind is SharedKind.GROUP):
        turn.status.observed_generation, known.fault = generation, plan.fault
    elif turn.status.observed_generation != generation or not turn.wait_until(known.verify_at):
        turn.ask(
            Verify(generation, ((None, plan.action), *plan.hooks) if plan.action else plan.hooks, plan.find)
        )


def receive_verdict(turn: Turn, request: Verify, fault: Fault | None) -> None:
    if request.generation != turn.definition.generation:
        return
    turn.status.observed_generation = request.generation
    if fault and fault.hook:
        stall(turn, Problem(fault.problem.reason, f"{fault.hook}: {fault.problem.message}"), of_a_hook=True)
    else:
        stall(turn, fault.problem if fault else None)


def can_launch(view: View) -> bool:
    """Whether this generation has been checked, and nothing was found that would refuse its launches."""
    checked = view.status.observed_generation == view.definition.generation and not view.plan.fault
    return checked and (view.memory[Obstacles].fault is None or view.memory[Obstacles].fault_is_hooks)


def fault(turn: Turn) -> Problem | None:
    """Why the object is `Stalled`."""
    if (found := turn.memory[Obstacles].fault) or not turn.wait_until(turn.ledger.through - CLOCK_TOLERANCE):
        return found
    return Problem(
        Reason.CLOCK_BEHIND,
        f"slots up to {stamp(turn.ledger.through)} are already served, and the clock is behind that; "
        "nothing runs until then, unless the object is created again",
    )


def back_off(turn: Turn) -> None:
    known = turn.memory[Obstacles]
    known.retry_at = turn.now + min(FIRST_RETRY * 2 ** min(known.refusals, 10), LAST_RETRY)
    known.refusals += 1
    turn.wait_until(known.retry_at)


def retry_at(turn: Turn, moment: float) -> None:
    turn.memory[Obstacles].retry_at = moment


def forget_refusals(turn: Turn) -> None:
    turn.memory[Obstacles].refusals = 0
