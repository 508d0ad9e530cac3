"""The places that are held by the Jobs and Pods of objects that have left a group, or have been deleted.

A run's Pods name the groups in which it was launched. So any replica can count them, even a new one.
Anyone can write such a name, so it is believed only in a namespace that has had a right to the places.
"""

import math

from basalt.core.groups import places
from basalt.core.groups.places import Group, Member
from basalt.core.targets.job import leftovers
from basalt.runtime.cache.workloads import Workloads


class Leavers:
    def __init__(self, workloads: Workloads) -> None:
        self._workloads = workloads
        self._holders: dict[Group, dict[tuple[str, str], tuple[Member, float]]] = {}
        """By the object's namespace and uid: who stands in for it, and when a Pod next stops counting."""

    def count(
        self, group: Group, namespace: str, uid: str, member: Member | None, now: float, believed: bool
    ) -> bool:
        """Bring what an object holds in a group up to date. Returns whether the group needs a turn."""
        holders, key, held = self._holders.get(group, {}), (namespace, uid), []
        is_member = member is not None and group in member.groups  # A member reports its own places.
        if not is_member and (believed or key in holders):
            at_work = leftovers.at_work(*self._workloads.of_owner(namespace, uid), now)
            held = [each for each in at_work if group.policy.name_in(namespace) in each.groups]
        if not held and key not in holders:
            return False
        if key in holders:
            holder = holders[key][0]
        else:
            kind, _, name = held[0].what.partition(" ")
            holder = Member(uid, namespace, f"{kind} {name}", f"{kind} {namespace}/{name}", (group,))
        places.hold(holder, len(held))
        if held:
            self._holders.setdefault(group, {})[key] = holder, min(each.until for each in held)
        else:
            del holders[key]
            if not holders:
                del self._holders[group]
        return True

    def expire(self, group: Group, now: float) -> bool:
        """Stop counting the Pods that are well past their grace period. Returns whether there were any."""
        expired = [key for key, (_, until) in self._holders.get(group, {}).items() if until <= now]
        for namespace, uid in expired:
            self.count(group, namespace, uid, None, now, believed=True)
        return bool(expired)

    def next_expiry(self, group: Group) -> float:
        return min((until for _, until in self._holders.get(group, {}).values()), default=math.inf)

    def forget(self, group: Group) -> None:
        self._holders.pop(group, None)
