"""Who has the places of a group, and whom an object holds up."""

import re
from collections.abc import Iterable, Mapping

from basalt.cli.live.bodies import GROUP, salvaging
from basalt.cli.output import listed
from basalt.cluster.client import Json

NAMED = 5
_ELSEWHERE = re.compile(r"(reconciler:)?([^/ ]+)/(.+)")

Holders = Mapping[tuple[str, str], tuple[str, ...]]
"""By namespace and title, whom each holder of a place in a group keeps waiting. Only the group knows that."""


def _names(status: Json, field: str) -> list[str]:
    return [str(each) for each in status.get(field) or ()]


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
                far = _ELSEWHERE.fullmatch(name)
                key = (far[2], f"{far[1] or ''}{far[3]}") if far else (group["metadata"]["namespace"], name)
                found[key] = (*found.get(key, ()), *waiting)
    return found


def line_of(group_status: Json) -> str | None:
    """Who waits for a place in a group, and who has the places."""
    if not (waiting := _names(group_status, "waitingMembers")):
        return None
    holders = _names(group_status, "activeMembers")
    taken = f"; its places are taken by {listed(holders, NAMED)}" if holders else ""
    return f"holds up {listed(waiting, NAMED, group_status.get('waitingCount', 0))}{taken}"


def held_up_by(status: Json, in_groups: Iterable[str]) -> str | None:
    """An object's followers that wait for it, and the members that wait for the place that it has."""
    names = dict.fromkeys((*_names(status, "holdsUp"), *(in_groups if status.get("active") else ())))
    return f"holds up {listed(list(names), NAMED)}" if names else None
