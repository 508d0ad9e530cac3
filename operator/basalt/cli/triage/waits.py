"""What a run waits for and since when, and whom an object holds up."""

from collections.abc import Iterable, Mapping

from basalt.api import reasons
from basalt.api.instant import instant
from basalt.cli.live.bodies import GROUP, salvaging
from basalt.cluster.client import Json

IN_TURN = reasons.IN_TURN - {reasons.Reason.UPSTREAM_FAILED}
"""A run that waits for one of these starts by itself."""
NAMED = 5

Holders = Mapping[tuple[str, str], tuple[str, ...]]
"""By namespace and title, whom each holder of a place in a group keeps waiting. Only the group knows that."""


def since(body: Json, run: Json) -> float | None:
    """When a waiting run became due. Status does not keep that for a slot of a backfill."""
    if run.get("trigger") == "backfill":
        return None
    due = instant(run.get("requestedAt") or run.get("dueAt") or run["scheduledAt"])
    if run.get("trigger") == "schedule" and "spread" in body.get("spec", {}):
        from basalt.cli.triage.coming import offset_of  # Slow to import.

        return due + offset_of(body)
    return due


def _names(status: Json, field: str) -> list[str]:
    return [str(each) for each in status.get(field) or ()]


def listed(names: list[str], total: int = 0) -> str:
    more = max(total, len(names)) - len(names[:NAMED])
    return ", ".join(names[:NAMED]) + (f" and {more:,} more" if more else "")


@salvaging
def _held_up_by_member(group: Json) -> dict[str, list[str]]:
    status = group.get("status") or {}
    waiting = _names(status, "waitingMembers")
    return {name: [each for each in waiting if each != name] for name in _names(status, "activeMembers")}


def holders_in(bodies: Iterable[Json]) -> Holders:
    found: dict[tuple[str, str], tuple[str, ...]] = {}
    for group in (body for body in bodies if body["kind"] == GROUP):
        for name, waiting in _held_up_by_member(group).items():
            if waiting:
                key = group["metadata"]["namespace"], name
                found[key] = (*found.get(key, ()), *waiting)
    return found


def line_of(group_status: Json) -> str | None:
    """Who waits for a place in a group, and who has the places."""
    if not (waiting := _names(group_status, "waitingMembers")):
        return None
    holders = _names(group_status, "activeMembers")
    taken = f"; its places are taken by {listed(holders)}" if holders else ""
    return f"holds up {listed(waiting, group_status.get('waitingCount', 0))}{taken}"


def held_up_by(status: Json, in_groups: Iterable[str]) -> str | None:
    """An object's followers that wait for it, and the members that wait for the place that it has."""
    names = dict.fromkeys((*_names(status, "holdsUp"), *(in_groups if status.get("active") else ())))
    return f"holds up {listed(list(names))}" if names else None
