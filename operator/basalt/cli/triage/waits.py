"""What a run waits for, and since when."""

from basalt.api import reasons
from basalt.api.instant import instant
from basalt.cluster.client import Json

IN_TURN = (reasons.IN_TURN | {reasons.Reason.WAITING_TO_RETRY}) - {reasons.Reason.UPSTREAM_FAILED}
"""A run that waits for one of these starts by itself."""


def since(body: Json, run: Json) -> float | None:
    """When a waiting run became due, or last failed. Status does not keep that for a slot of a backfill."""
    if "lastTry" in run:
        return instant(run["lastTry"]["finishedAt"])
    if run.get("trigger") == "backfill":
        return None
    due = instant(run.get("requestedAt") or run.get("dueAt") or run["scheduledAt"])
    if run.get("trigger") == "schedule" and "spread" in body.get("spec", {}):
        from basalt.cli.triage.sources import offset_of  # Slow to import.

        return due + offset_of(body)
    return due
