"""Errors that nobody foresaw. Each is kept with the one object that caused it."""

from enum import StrEnum

from basalt.api.reasons import Problem, Reason
from basalt.api.status.summary import Condition
from basalt.core.state import State, Urgency


class Activity(StrEnum):
    """What the operator was doing with an object when it failed."""

    READING = "reading"
    DECIDING = "deciding"
    WRITING = "writing"


def internal_error(activity: Activity, error: Exception) -> Problem:
    """The error's text is left out, as it might hold a secret."""
    return Problem(
        Reason.INTERNAL_ERROR,
        f"the operator met a {type(error).__name__} in {activity} this object, which does not run meanwhile; "
        "the operator's log has the details",
    )


def show_in_status(state: State, generation: int, problem: Problem, now: float) -> None:
    """Make an object Stalled without the rules, which cannot be run on it."""
    conditions = {condition.type: condition for condition in state.status.conditions}
    stalled = conditions.get("Stalled")
    if stalled and (stalled.message, stalled.observed_generation) == (problem.message, generation):
        return
    conditions["Ready"] = Condition("Ready", "False", problem.reason, problem.message, now, generation)
    conditions["Stalled"] = Condition("Stalled", "True", problem.reason, problem.message, now, generation)
    state.status.conditions = list(conditions.values())
    state.unsaved = Urgency.FIRST
