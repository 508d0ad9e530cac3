"""`status.conditions`."""

from typing import Literal

from basalt.api.reasons import Problem
from basalt.api.status.summary import Condition, Status
from basalt.core.effects import Report
from basalt.core.turn import Turn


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


def show_problem(turn: Turn, kind: str, holds: bool, problem: Problem) -> None:
    """Set a condition to a problem, and report that unless the condition says so already."""
    if set_condition(turn, kind, holds, problem.reason, problem.message):
        turn.effects.append(Report(problem.reason, problem.message))


def remove_condition(turn: Turn, kind: str) -> None:
    turn.status.conditions = [each for each in turn.status.conditions if each.type != kind]


def if_false(status: Status, kind: str) -> Condition | None:
    for condition in status.conditions:
        if condition.type == kind and condition.status == "False":
            return condition
    return None
