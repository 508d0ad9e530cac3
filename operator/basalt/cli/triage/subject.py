"""What each check is given, and the concerns that it can make of that."""

from dataclasses import dataclass

from basalt.api.instant import instant
from basalt.cli.triage import runs
from basalt.cli.triage.states import Concern, Outlook, State
from basalt.cluster.client import Json


@dataclass(slots=True)
class Subject:
    body: Json
    status: Json
    conditions: dict[str, Json]
    problems: list[Json]
    """Those of `recentProblems` that are recent enough."""
    outlook: Outlook


def of_condition(state: State, condition: Json) -> Concern:
    at = instant(condition["lastTransitionTime"])
    return Concern(state, condition["reason"], condition.get("message", ""), at)


def of_run(state: State, run: Json) -> Concern:
    """`run` may also be an entry of `recentProblems`."""
    at = run.get("lastTime") or run.get("finishedAt") or run.get("startedAt") or run["scheduledAt"]
    if "lastTime" in run:  # Its count covers all repeats of the reason, and not one range of slots.
        run = run | {"count": 1}
    return Concern(state, runs.cause_of(run), run.get("message", ""), instant(at), run)


def succeeded_at(status: Json) -> float:
    return instant(status["lastSuccessfulTime"]) if status.get("lastSuccessfulTime") else 0
