"""What is said of an object: its concerns, or else its calm state and its next launch."""

from dataclasses import replace

from basalt.api.instant import instant
from basalt.cli.live import leader
from basalt.cli.live.bodies import salvaging
from basalt.cli.triage import links
from basalt.cli.triage.checks import CHECKS
from basalt.cli.triage.states import RANK, Concern, Outlook, State
from basalt.cli.triage.subject import Subject, succeeded_at
from basalt.cluster.client import Json

ALL_WELL = ("Scheduled", "Following")
"""The calm states of an object whose work is being done."""
_OVER = (State.FAILED, State.MISSED, State.UNKNOWN, State.RECOVERED)


def _still_counts(problem: Json, body: Json, outlook: Outlook) -> bool:
    """A run that may not have happened counts, as a failure does, at least until another has succeeded."""
    if (at := instant(problem["lastTime"])) >= outlook.since:
        return True
    undone = problem.get("outcome") == "Unknown" and not body.get("spec", {}).get("suspend")
    return undone and succeeded_at(body["status"]) < at


@salvaging
def concerns_of(body: Json, outlook: Outlook) -> list[Concern]:
    """Worst first."""
    status = body.get("status") or {}
    conditions = {each["type"]: each for each in status.get("conditions", ())}
    problems = [each for each in status.get("recentProblems", ()) if _still_counts(each, body, outlook)]
    subject = Subject(body, status, conditions, problems, outlook)
    found = [concern for check in CHECKS for concern in check(subject)]
    for concern in found:
        if concern.state not in _OVER and not concern.waits_for:
            why = concern.run if concern.state is State.LATE and concern.run else {}
            message = why.get("message", concern.message)
            concern.waits_for = links.awaited(body, why.get("reason", concern.reason), message)
    return sorted(found, key=lambda concern: RANK[concern.state]) if found else found


def summed_up(concerns: list[Concern]) -> str:
    """The worst concern's cause, the slots that were lost besides, and whom the object holds up."""
    worst, *others = concerns
    lost = (f"has missed {each.extent}" for each in others if each.state is State.MISSED and each.slots > 1)
    holds_up = (each.cause for each in others if each.state is State.BLOCKING)
    return "; it ".join((worst.cause, *lost, *holds_up))


def in_detail(body: Json, outlook: Outlook) -> list[Concern]:
    return concerns_of(body, replace(outlook, thorough=True))


@salvaging
def calm_state(body: Json) -> str:
    """A word for an object with no concern, such as Scheduled or Suspended."""
    status = body.get("status") or {}
    ready = (str(each["reason"]) for each in status.get("conditions", ()) if each["type"] == "Ready")
    state = next(ready, "Pending")
    # Nobody need look at a run that a person has cancelled, but its work has not been done.
    undone = not status.get("active") and (status.get("recentRuns") or [{}])[0].get("reason") == "Cancelled"
    return "Cancelled" if undone and state in ALL_WELL else state


@salvaging
def next_launch(body: Json, outlook: Outlook) -> float | None:
    """`nextRunTime`, or what it would say if status did not lag, or once a timed pause has ended."""
    status = body.get("status") or {}
    due = instant(status["nextRunTime"]) if status.get("nextRunTime") else None
    if due is None and "pausedUntil" not in status.get("ledger", ()):
        return None
    if due and (due > outlook.now - leader.LATE or outlook.leading is False):
        return due
    from basalt.cli.triage import coming, sources  # Slow to import.

    return coming.launch_after(body, outlook.now, outlook.sources or sources.Sources()) or due
