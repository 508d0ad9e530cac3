"""Keeping each group's members in step with the cache, and waking those that are given a place."""

from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Protocol

from basalt.api import selector
from basalt.api.names import Kind, SharedKind
from basalt.cluster.store import Body
from basalt.core.groups import membership, places
from basalt.core.groups.places import Group, Member
from basalt.core.groups.policy import Policy, read_policy
from basalt.core.state import Snapshot, State
from basalt.runtime.cache.entry import Entry
from basalt.runtime.groups.leavers import Leavers


@lru_cache(maxsize=1024)
def _shared(labels: tuple[tuple[str, str], ...]) -> Mapping[str, str]:
    """One mapping for the many objects that have the same labels."""
    return dict(labels)


class Listener(Protocol):
    def now(self) -> float: ...

    def redefining(self, entry: Entry) -> None:
        """The entry is about to be paused or resumed."""


class Groups:
    def __init__(
        self,
        listener: Listener,
        entries_in: Callable[[str], Iterable[Entry]],
        wake: Callable[[str], None],
        leavers: Leavers,
    ) -> None:
        """`wake` takes an object's uid."""
        self._listener, self._entries_in, self._wake = listener, entries_in, wake
        self._leavers = leavers
        self._shard: selector.Terms = ()
        self.by_namespace: dict[str, dict[str, Group]] = {}
        self.unseen: set[str | None] = set()
        """The namespaces whose groups cannot be watched. None stands for all."""

    def serve_shard(self, shard_selector: str | None) -> None:
        with suppress(ValueError):  # The API server refuses it too, and every watch then says so.
            self._shard = selector.parse(shard_selector)

    def is_unseen(self, namespace: str) -> bool:
        return None in self.unseen or namespace in self.unseen

    # Groups come, change and go.

    def put(self, body: Body) -> Group:
        namespace, uid = body["metadata"]["namespace"], body["metadata"]["uid"]
        policy, groups = read_policy(body, self._shard), self.by_namespace.setdefault(namespace, {})
        group = groups.get(uid)
        if group is None:
            group = groups[uid] = Group(uid, Policy(policy.name, None, None, False, False))
            for owner in self._leavers.owners_in(namespace):
                self._leavers.count(group, namespace, owner, None, self._listener.now())
        if policy != group.policy:
            self._change(namespace, group, policy)
        return group

    def remove(self, namespace: str, uid: str) -> None:
        groups = self.by_namespace.get(namespace, {})
        if group := groups.get(uid):
            self._change(namespace, group, Policy(group.policy.name, None, None, False, False))
            self._leavers.forget(group)
            del groups[uid]
            if not groups:
                del self.by_namespace[namespace]

    def _change(self, namespace: str, group: Group, policy: Policy) -> None:
        entries = [each for each in self._entries_in(namespace) if _can_be_a_member(each)]
        selected = {entry: None for entry in entries if policy.selects(entry.labels or {})}
        affected = [entry for entry in entries if entry in selected or entry.member in group.members]
        for entry in affected if policy.pause or group.policy.pause else ():
            self._listener.redefining(entry)
        group.policy, touched = policy, {group: None}
        for entry in affected:
            others = [each for each in entry.member.groups if each is not group] if entry.member else []
            touched |= dict.fromkeys(others)
            self._move(entry, [*others, group] if entry in selected else others)
        self._settle(touched)

    # Members come, change and go.

    def label(self, entry: Entry, labels: Mapping[str, str] | None) -> None:
        """The entry is new, or may have other labels."""
        entry.labels = labels and _shared(tuple(labels.items()))
        if (groups := self.by_namespace.get(entry.namespace)) and _can_be_a_member(entry):
            self._regroup(
                entry, [each for each in groups.values() if each.policy.selects(entry.labels or {})]
            )

    def leave(self, entry: Entry) -> None:
        self._regroup(entry, [])

    def _regroup(self, entry: Entry, groups: list[Group]) -> None:
        earlier = entry.member.groups if entry.member else ()
        if changed := set(groups) ^ set(earlier):
            if any(group.policy.pause for group in changed):
                self._listener.redefining(entry)
            self._move(entry, groups)
            self._settle((*earlier, *groups))

    def _move(self, entry: Entry, groups: list[Group]) -> None:
        owner = entry.definition.owner
        name = f"reconciler:{owner.name}" if owner.kind is Kind.RECONCILER else owner.name
        member = entry.member or Member(owner.uid, name)
        changed = set(groups) ^ set(member.groups)
        places.regroup(member, groups)
        for group in changed:
            self._leavers.count(group, entry.namespace, owner.uid, member, self._listener.now())
        entry.member = member if groups else None
        self._wake(owner.uid)

    def _settle(self, groups: Collection[Group]) -> None:
        for member in places.grant(groups, self._listener.now()):
            self._wake(member.uid)
        for group in groups:
            self._wake(group.uid)

    # What objects leave running when they go.

    def recount(self, namespace: str, uid: str, member: Member | None) -> None:
        """A Job or a Pod has changed that was launched in a group."""
        groups, now = self.by_namespace.get(namespace, {}).values(), self._listener.now()
        if changed := [each for each in groups if self._leavers.count(each, namespace, uid, member, now)]:
            self._settle(changed)

    def expire(self, namespace: str, group: Group) -> float:
        """Before a group's turn. Returns when it needs another, for a Pod that will then stop counting."""
        if self._leavers.expire(group, namespace, self._listener.now()):
            self._settle([group])
        return self._leavers.next_expiry(group)

    # What the controller tells of a member.

    def report(self, member: Member, state: State, seen: Snapshot, now: float) -> None:
        membership.report(member, state, seen, now)
        self._settle(member.groups)

    def interrupt(self, entry: Entry) -> None:
        """It is not being served. It keeps the places that it holds, and waits for none."""
        if entry.member:
            places.withdraw(entry.member)
            self._settle(entry.member.groups)

    def forget(self, entry: Entry) -> None:
        """It is about to be taken over. Until then, nobody knows how many places it holds."""
        if entry.member:
            places.withdraw(entry.member)
            places.set_reported(entry.member, False)
            entry.member.problems = None

    def do_without(self, entry: Entry) -> None:
        """The rules fail on it, which must not stop the other members. Its runs are taken to be going."""
        if member := entry.member:
            places.hold(member, max(member.held, len(entry.state.status.active) if entry.state else 0))
            places.set_reported(member, True)
            self._settle(member.groups)


def _can_be_a_member(entry: Entry) -> bool:
    return entry.definition.owner.kind is not SharedKind.GROUP
