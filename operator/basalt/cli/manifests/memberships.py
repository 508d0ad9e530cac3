"""Which of the ScheduleGroups in some files select an object, by the operator's own rule."""

from collections import defaultdict
from typing import NamedTuple

from basalt.api.group import GroupSpec
from basalt.cli.manifests.objects import Manifest
from basalt.cli.manifests.review import Review
from basalt.core.groups.policy import Policy, read_policy


class Group(NamedTuple):
    namespace: str
    name: str
    """As its members' status has it."""
    spec: GroupSpec
    policy: Policy


class Memberships:
    def __init__(self, review: Review) -> None:
        self._namespace = review.namespace
        self._groups: defaultdict[str, list[Group]] = defaultdict(list)
        for manifest, spec, _ in review.checked:
            if isinstance(spec, GroupSpec):
                namespace, name = manifest.key(review.namespace)
                metadata = {"name": name, "namespace": namespace, "annotations": manifest.annotations}
                policy = read_policy({"metadata": metadata, "spec": manifest.spec}, ())
                self._groups[namespace].append(Group(namespace, name, spec, policy))

    def of(self, member: Manifest) -> tuple[Group, ...]:
        groups = self._groups.get(member.key(self._namespace)[0], ())
        selecting = (each for each in groups if each.policy.selects(member.labels))
        return tuple(sorted(selecting, key=lambda each: each.name))
