"""The members that a ScheduleGroup's `maxActive` cannot hold, among objects that are seen together."""

from collections.abc import Iterator, Sequence

from basalt.api.group import GroupSpec
from basalt.api.schedule import ScheduleSpec
from basalt.api.selector import selects
from basalt.cli.manifests.objects import Finding, Manifest


def warnings(checked: Sequence[tuple[Manifest, object]], default_namespace: str) -> Iterator[Finding]:
    """`checked` has each of Basalt's objects with its spec, or with None if it has no valid one."""
    groups = [
        (manifest.key(default_namespace), spec.selector.terms)
        for manifest, spec in checked
        if isinstance(spec, GroupSpec) and spec.max_active
    ]
    for manifest, spec in checked if groups else ():
        if not (isinstance(spec, ScheduleSpec) and spec.ends_at_the_broker):
            continue
        own_namespace, labels = manifest.key(default_namespace)[0], manifest.metadata.get("labels") or {}
        for (namespace, name), terms in groups:
            if namespace == own_namespace and selects(terms, labels):
                message = (
                    f"queue: maxActive of ScheduleGroup {name} cannot count its runs, as it awaits no "
                    "result; set queue.awaitResult, or change the selector"
                )
                yield manifest.finding(("spec", "queue"), message, warning=True)
