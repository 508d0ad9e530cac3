"""Where a ScheduleGroup will not hold, among objects that are seen together."""

from collections.abc import Iterable, Iterator, Sequence

from basalt.api.group import GroupSpec
from basalt.api.schedule import ScheduleSpec
from basalt.cli.groups.selection import Selection
from basalt.cli.manifests.objects import Finding, Manifest

_Checked = Sequence[tuple[Manifest, object]]


def _misplaced(checked: _Checked, default_namespace: str) -> Iterator[Finding]:
    """Which namespace is the operator's cannot be told from files, but it is only one."""
    spanning = [each for each, spec in checked if isinstance(spec, GroupSpec) and spec.namespace_selector]
    homes = sorted({each.key(default_namespace)[0] for each in spanning})
    for manifest in spanning if len(homes) > 1 else ():
        message = (
            "namespaceSelector: only a group in the operator's own namespace may have it, and these files "
            f"have such groups in {' and '.join(homes[:2])}; move them all there"
        )
        yield manifest.finding(("spec", "namespaceSelector"), message, warning=True)


def warnings(
    checked: _Checked, default_namespace: str, manifests: Iterable[Manifest] = ()
) -> Iterator[Finding]:
    """`checked` has each of Basalt's objects with its spec, or with None if it has no valid one.

    The Namespaces among `manifests` say which of them a `namespaceSelector` selects.
    """
    yield from _misplaced(checked, default_namespace)
    groups = [each.body for each, spec in checked if isinstance(spec, GroupSpec) and spec.max_active]
    namespaces = (each.body for each in manifests if each.body.get("kind") == "Namespace")
    selection = Selection((*groups, *namespaces), default_namespace)
    for manifest, spec in checked if groups else ():
        if not (isinstance(spec, ScheduleSpec) and spec.ends_at_the_broker):
            continue
        for group in selection.of({"metadata": manifest.metadata}):
            if group.certain:
                message = (
                    f"queue: maxActive of ScheduleGroup {group.name} cannot count its runs, as it awaits no "
                    "result; set queue.awaitResult, or change the selector"
                )
                yield manifest.finding(("spec", "queue"), message, warning=True)
