"""The places that are held by the Jobs and Pods of objects that have left a group, or have been deleted.

A run's Pods name the groups in which it was launched. So any replica can count them, even a new one.
"""

import math
from collections.abc import Iterable

from basalt.core.groups import places
from basalt.core.groups.places import Group, Member
from basalt.core.targets.job import leftovers
from basalt.runtime.cache.workloads import Workloads


class Leavers:
    def __init__(self, workloads: Workloads) -> None:
        self._workloads = workloads
        self._holders: dict[Group, dict[str, tuple[Member, float]]] = {}
        """By the object's uid: who stands in for it, and when one of its Pods next stops counting."""

    def count(self, group: Group, namespace: str, uid: str, member: Member | None, now: float) -> bool:
        """Bring what an object holds in a group up to date. Returns whether the group needs a turn."""
        holders, held = self._holders.get(group, {}), []
        if member is None or group not in member.groups:  # A member reports its own places.
            at_work = leftovers.at_work(*self._workloads.of_owner(namespace, uid), now)
            held = [each for each in at_work if group.policy.name in each.groups]
        if not held and uid not in holders:
            return False
        holder = holders[uid][0] if uid in holders else Member(uid, held[0].what, (group,))
        places.hold(holder, len(held))
        if held:
            self._holders.setdefault(group, {})[uid] = holder, min(each.until for each in held)
        else:
            del holders[uid]
            if not holders:
                del self._holders[group]
        return True

    def owners_in(self, namespace: str) -> Iterable[str]:
        """The objects that may hold places in a group that is new."""
        return list(self._workloads.grouped.get(namespace, ()))

    def expire(self, group: Group, namespace: str, now: float) -> bool:
        """Stop counting the Pods that are well past their grace period. Returns whether there were any."""
        expired = [uid for uid, (_, until) in self._holders.get(group, {}).items() if until <= now]
        for uid in expired:
            self.count(group, namespace, uid, None, now)
        return bool(expired)

    def next_expiry(self, group: Group) -> float:
        return min((until for _, until in self._holders.get(group, {}).values()), default=math.inf)

    def forget(self, group: Group) -> None:
        self._holders.pop(group, None)
