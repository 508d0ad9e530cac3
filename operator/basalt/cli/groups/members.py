"""The members of a live group, and whether its pause holds them."""

import re
import time
from collections.abc import Iterable
from copy import copy

from basalt.api.reasons import Reason
from basalt.cli.groups.selection import Selection
from basalt.cli.live.bodies import status_of
from basalt.cli.live.connection import Cluster, ignoring
from basalt.cluster.client import Json
from basalt.core.groups.policy import read_policy

_BY_A_GROUP = re.compile(r"by ScheduleGroup ([a-z0-9./-]+): ")
_GAPS = (Reason.NOT_OPERATOR_NAMESPACE, Reason.NAMESPACES_UNREADABLE, Reason.OUT_OF_REACH)


def members_of(cluster: Cluster, group: Json) -> list[Json]:
    """A user who may not list them gets none."""
    selection, where = Selection([group]), copy(cluster)
    if read_policy(group).spans:
        where.namespace = None
    with ignoring(403):
        return [each for each in where.each() if any(found.certain for found in selection.of(each))]
    return []


def why_it_may_not_hold(group: Json) -> str | None:
    """What keeps the pause of a group across namespaces from some of what it selects."""
    if not read_policy(group).spans:
        return None
    if not (conditions := status_of(group).conditions):
        return (
            "no operator has taken the group up; a release that serves some namespaces must serve its own too"
        )
    return next((each.message for each in conditions if each.reason in _GAPS), None)


def paused_by(member: Json, groups: Iterable[Json] = ()) -> str | None:
    """The name of a group whose pause holds the object back. Its status tells of one that is not given."""
    known = list(Selection(groups).of(member))
    for group in known:
        if group.certain and group.policy.pause_at(time.time()) is not None:
            return group.name
    ready = next((each for each in status_of(member).conditions if each.type == "Ready"), None)
    told = _BY_A_GROUP.search(ready.message) if ready else None
    return told[1] if told and all(group.name != told[1] for group in known) else None


def as_argument(name: str) -> str:
    """How a command takes the group that a member calls by this name."""
    namespace, _, own = name.rpartition("/")
    return f"group:{own} -n {namespace}" if namespace else f"group:{own}"
