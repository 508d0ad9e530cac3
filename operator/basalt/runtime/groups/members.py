"""Keeping each group's members in step with the cache, and waking those that are given a place."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Protocol

from basalt.api import selector
from basalt.api.names import Kind, SharedKind
from basalt.api.status import summary as statuses
from basalt.cluster.store import Body
from basalt.core.groups import membership, numbering, places
from basalt.core.groups.places import Group, Member
from basalt.core.groups.policy import Policy, read_policy
from basalt.core.groups.reach import Reach
from basalt.core.state import Snapshot, State
from basalt.runtime.cache.entry import Entry
from basalt.runtime.cache.workloads import Workloads
from basalt.runtime.groups.leavers import Leavers

_Touched = dict[Group, None]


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
        entries: Mapping[str, Entry],
        entries_in: Mapping[str, Iterable[Entry]],
        wake: Callable[[str], None],
        workloads: Workloads,
    ) -> None:
        """`entries` and `wake` go by an object's uid, and `entries_in` by its namespace."""
        self._listener, self._entries, self._entries_in, self._wake = listener, entries, entries_in, wake
        self._workloads, self._leavers = workloads, Leavers(workloads)
        self.reach = Reach()
        self.by_namespace: dict[str, dict[str, Group]] = {}
        self.spanning: dict[str, Group] = {}
        """By uid, the groups across namespaces."""
        self.unseen: set[str | None] = set()
        """The namespaces whose groups cannot be watched. None stands for all."""
        self.on_unknown_namespace: Callable[[], None] = lambda: None

    def serve(self, home: str, namespaces: Sequence[str] = (), shard_selector: str | None = None) -> None:
        self.reach = Reach(home, tuple(namespaces))
        with suppress(ValueError):  # The API server refuses it too, and every watch then says so.
            self.reach.shard = selector.parse(shard_selector)

    # Who belongs to a group.

    def _near(self, namespace: str) -> Collection[Group]:
        """The groups that could have members in a namespace."""
        own = self.by_namespace.get(namespace, {})
        return (own | self.spanning if self.spanning else own).values()

    def _covers(self, policy: Policy, namespace: str) -> bool | None:
        if (covers := policy.covers(namespace, self.reach.labels.get(namespace))) is None:
            self.on_unknown_namespace()
        return covers

    def _selects(self, group: Group, policy: Policy, entry: Entry) -> bool:
        """While the labels of its namespace are not known, an object neither joins nor leaves."""
        if not policy.selects(entry.labels or {}):
            return False
        covers = self._covers(policy, entry.namespace)
        return entry.member in group.members if covers is None else covers

    def _members_to_be(self, namespaces: Iterable[str]) -> list[Entry]:
        entries = (entry for each in namespaces for entry in self._entries_in.get(each, ()))
        return list(filter(_can_be_a_member, entries))

    def note_doubts(self, entry: Entry, seen: Snapshot) -> None:
        """Say in an object's snapshot what cannot be known of its groups."""
        namespace, named = entry.namespace, (entry.state and entry.state.status.groups) or ()
        homes = {name.rpartition("/")[0] for name in named} if self.unseen else ()
        if not self.unseen.isdisjoint((None, namespace, *homes)):
            seen.groups_unseen = membership.UNSEEN
        elif namespace not in self.reach.labels and _can_be_a_member(entry):
            for group in self.spanning.values():
                policy = group.policy
                if policy.reads_namespaces and policy.selects(entry.labels or {}):
                    if policy.covers(namespace, None) is False:
                        continue
                    seen.groups_awaited = not self.reach.unreadable
                    if policy.name_in(namespace) in named:
                        seen.groups_unseen = membership.undecided(policy.name_in(namespace))

    # Groups come, change and go.

    def put(self, body: Body) -> Group:
        uid, policy = body["metadata"]["uid"], read_policy(body, self.reach.shard, self.reach.home)
        groups = self.by_namespace.setdefault(policy.namespace, {})
        if (group := groups.get(uid)) is None:
            group = groups[uid] = Group(uid, Policy(policy.namespace, policy.name))
        earlier, group.recorded = group.recorded, _active_namespaces(body) if policy.spans else frozenset()
        if policy != group.policy:
            self._change(group, policy)
        elif gone := [each for each in group.recorded - earlier if not self._covers(policy, each)]:
            self._count_leavers(group, gone)
            self._settle([group])
        return group

    def remove(self, namespace: str, uid: str) -> None:
        groups = self.by_namespace.get(namespace, {})
        if group := groups.get(uid):
            self._change(group, Policy(namespace, group.policy.name))
            self._leavers.forget(group)
            del groups[uid]
            if not groups:
                del self.by_namespace[namespace]

    def _change(self, group: Group, policy: Policy) -> None:
        earlier = group.policy
        namespaces = self._in_use() if policy.spans or earlier.spans else [policy.namespace]
        entries = self._members_to_be(namespaces)
        selected = {entry: None for entry in entries if self._selects(group, policy, entry)}
        affected = [entry for entry in entries if entry in selected or entry.member in group.members]
        for entry in affected if policy.pause or earlier.pause else ():
            self._listener.redefining(entry)
        group.policy, touched = policy, {group: None}
        self.spanning.pop(group.uid, None)
        if policy.spans:
            self.spanning[group.uid] = group
        else:
            group.had_turn.clear()
        for entry in affected:
            others = [each for each in entry.member.groups if each is not group] if entry.member else []
            touched |= dict.fromkeys(others)
            self._move(entry, [*others, group] if entry in selected else others)
        self._count_leavers(group, namespaces)
        if policy.reads_namespaces or earlier.reads_namespaces:
            self.on_unknown_namespace()
            self._wake_the_undecided()
        self._settle(touched)

    # Namespaces come, change and go.

    def _in_use(self) -> list[str]:
        return list({**dict.fromkeys(self._entries_in), **self._workloads.grouped})

    def namespaces_to_read(self) -> set[str]:
        """Only the labels of those that are in use are kept, so a first object has them read afresh."""
        needed = any(group.policy.reads_namespaces for group in self.spanning.values())
        return {self.reach.home, *self._in_use()} if needed else set()

    def put_namespaces(self, found: Mapping[str, Mapping[str, str]], unreadable: str | None) -> None:
        """Take the labels that have been read. Those of other namespaces stay as they were last known."""
        wanted, earlier = self.namespaces_to_read(), self.reach.labels
        self.reach.labels = {name: each for name, each in {**earlier, **found}.items() if name in wanted}
        changed = [name for name, each in self.reach.labels.items() if each != earlier.get(name)]
        if not changed and unreadable == self.reach.unreadable:
            return
        self.reach.unreadable, touched = unreadable, dict.fromkeys(self.spanning.values())
        for entry in self._members_to_be(changed):
            touched |= self._regroup(entry, self._groups_of(entry))
            if entry.namespace not in earlier:
                self._wake(entry.definition.owner.uid)
        for group in self.spanning.values():
            self._count_leavers(group, changed)
        self._wake_the_undecided()
        self._settle(touched)

    def _wake_the_undecided(self) -> None:
        for entry in self._members_to_be(each for each in self._entries_in if each not in self.reach.labels):
            self._wake(entry.definition.owner.uid)

    # Members come, change and go.

    def label(self, entry: Entry, labels: Mapping[str, str] | None) -> None:
        """The entry is new, or may have other labels."""
        entry.labels = labels and _shared(tuple(labels.items()))
        if (self.spanning or entry.namespace in self.by_namespace) and _can_be_a_member(entry):
            self._settle(self._regroup(entry, self._groups_of(entry)))

    def leave(self, entry: Entry) -> None:
        if entry.member:
            self._settle(self._regroup(entry, []))

    def _groups_of(self, entry: Entry) -> list[Group]:
        return [each for each in self._near(entry.namespace) if self._selects(each, each.policy, entry)]

    def _regroup(self, entry: Entry, groups: list[Group]) -> _Touched:
        earlier = entry.member.groups if entry.member else ()
        if not (changed := set(groups) ^ set(earlier)):
            return {}
        if any(group.policy.pause for group in changed):
            self._listener.redefining(entry)
        self._move(entry, groups)
        return dict.fromkeys((*earlier, *groups))

    def _move(self, entry: Entry, groups: list[Group]) -> None:
        owner, is_new = entry.definition.owner, entry.member is None
        prefix = "reconciler:" if owner.kind is Kind.RECONCILER else ""
        member = entry.member or Member(
            owner.uid, entry.namespace, prefix + owner.name, f"{prefix}{entry.namespace}/{owner.name}"
        )
        changed = set(groups) ^ set(member.groups)
        places.regroup(member, groups)
        for group in changed:
            self._leavers.count(
                group, entry.namespace, owner.uid, member, self._listener.now(), believed=True
            )
        entry.member = member if groups else None
        # A stream of new members must not keep the group from serving the other namespaces.
        if is_new and member.spans and entry.handover is None and (entry.state or not entry.stored_writer):
            self._estimate(entry, member)
        self._wake(owner.uid)

    def _settle(self, groups: Collection[Group]) -> None:
        for member in places.grant(groups, self._listener.now()):
            self._wake(member.uid)
        for group in groups:
            self._wake(group.uid)

    # What objects leave running when they go.

    def _count(self, group: Group, namespace: str, uid: str) -> bool:
        believed = namespace in group.recorded or bool(self._covers(group.policy, namespace))
        member = entry.member if (entry := self._entries.get(uid)) else None
        return self._leavers.count(group, namespace, uid, member, self._listener.now(), believed)

    def _count_leavers(self, group: Group, namespaces: Iterable[str]) -> None:
        for namespace in namespaces:
            for uid in self._workloads.grouped.get(namespace, ()):
                self._count(group, namespace, uid)

    def recount(self, namespace: str, uid: str) -> None:
        """A Job or a Pod has changed that was launched in a group."""
        if changed := [each for each in self._near(namespace) if self._count(each, namespace, uid)]:
            self._settle(changed)

    def prepare(self, group: Group) -> float:
        """Before a group's turn. Returns when it needs another, as for a Pod that will then stop counting."""
        now = self._listener.now()
        if self._leavers.expire(group, now):
            self._settle([group])
        moved, renumber_at = numbering.renumber(group, now)
        for member in moved:
            self._wake(member.uid)
        return min(self._leavers.next_expiry(group), renumber_at)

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
            places.set_unserved(entry.member, False)
            entry.member.problems = None

    def do_without(self, entry: Entry) -> None:
        """The rules fail on it, which must not stop the other members. Its runs are taken to be going."""
        if member := entry.member:
            places.hold(member, max(member.held, len(entry.state.status.active) if entry.state else 0))
            places.set_reported(member, True)
            self._settle(member.groups)

    def stand_in(self, entry: Entry) -> None:
        """It has changed while it is halted, which must not stop the members in other namespaces."""
        if (member := entry.member) and member.spans:
            self._estimate(entry, member)
            places.set_unserved(member, True)
            self._settle(member.groups)

    def _estimate(self, entry: Entry, member: Member) -> None:
        status = entry.state.status if entry.state else statuses.load(entry.stored or b"{}")
        jobs, pods = self._workloads.of_owner(entry.namespace, member.uid)
        launching = entry.state.launching if entry.state else None
        membership.stand_in(member, status, launching, jobs, pods, self._listener.now())


def _can_be_a_member(entry: Entry) -> bool:
    return entry.definition.owner.kind is not SharedKind.GROUP


def _active_namespaces(body: Body) -> frozenset[str]:
    with suppress(KeyError, TypeError):
        return frozenset(map(str, body["status"]["activeNamespaces"]))
    return frozenset()
