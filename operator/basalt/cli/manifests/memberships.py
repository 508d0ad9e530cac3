"""The ScheduleGroups in some files that select an object, each with its spec."""

from typing import NamedTuple

from basalt.api.group import GroupSpec
from basalt.api.names import SharedKind
from basalt.cli.groups.selection import Selection
from basalt.cli.manifests.objects import Manifest
from basalt.cli.manifests.review import Review
from basalt.core.groups.policy import Policy
from basalt.core.identity import Reference


class Group(NamedTuple):
    name: str
    """As its member's status has it."""
    spec: GroupSpec
    policy: Policy
    certain: bool
    """False if that depends on the labels of a Namespace which is not in the files."""

    @property
    def key(self) -> Reference:
        return Reference(SharedKind.GROUP, self.policy.namespace, self.policy.name)


def _as_applied(manifest: Manifest, namespace: str) -> dict[str, object]:
    """With no status and no managedFields, which a file may have from another cluster."""
    home, name = manifest.key(namespace)
    metadata = {
        "namespace": home,
        "name": name,
        "labels": manifest.labels,
        "annotations": manifest.annotations,
    }
    return {"kind": manifest.body["kind"], "metadata": metadata}


class Memberships:
    def __init__(self, review: Review) -> None:
        self._namespace = namespace = review.namespace
        groups = [(manifest, spec) for manifest, spec in review.specs if isinstance(spec, GroupSpec)]
        self._specs = {manifest.key(namespace): spec for manifest, spec in groups}
        bodies = {
            each.key(namespace): _as_applied(each, namespace) | {"spec": each.spec} for each, _ in groups
        }
        namespaces = (
            _as_applied(each, namespace) for each in review.manifests if each.body.get("kind") == "Namespace"
        )
        self._selection = Selection((*bodies.values(), *namespaces), namespace)

    def of(self, member: Manifest) -> tuple[Group, ...]:
        """In the order in which the operator names them."""
        if not self._specs:
            return ()
        found = self._selection.of(_as_applied(member, self._namespace))
        groups = (
            Group(name, self._specs[policy.namespace, policy.name], policy, certain)
            for name, _, policy, certain in found
        )
        return tuple(sorted(groups, key=lambda each: (not each.policy.spans, each.policy.name)))
