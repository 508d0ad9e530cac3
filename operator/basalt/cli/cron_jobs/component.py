"""The kustomize patches that hand CronJobs over to their Schedules.

They must reach the imported CronJobs and no other, and spare one that an overlay has turned off since. A
patch's target cannot say that: it sees no field of the spec, it also matches the name and namespace that an
object first had, and it takes an object with no namespace for one in default. So the first patch copies
those three fields into annotations, by which the next ones select, and the last removes the copies.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import click

from basalt.api import names
from basalt.cli import output
from basalt.cli.importers.report import Json
from basalt.cli.manifests.documents import Unreadable, documents
from basalt.cli.manifests.objects import Finding, Manifest

MARK = "Written by basalt import"
_COMPONENT = "kustomization.yaml"
_TRANSFORMERS = "transformers.yaml"
_HEADER = f"""\
# {MARK}. It hands these CronJobs over to Basalt, unless they are suspended by then.
# A suspend: true that is applied later, or beside a Component, turns nothing off. So list {_TRANSFORMERS}
# under transformers in the top kustomization, and check that folder with: basalt validate -f FOLDER
"""
_NAMESPACE, _NAME, _SUSPEND = "basalt/its-namespace", "basalt/its-name", "basalt/its-suspend"
_COPIES = {_NAMESPACE: "/metadata/namespace", _NAME: "/metadata/name", _SUSPEND: "/spec/suspend"}
_UNSET = "null"
"""What kustomize makes of the copy of a field that is not there."""


def _path(annotation: str) -> str:
    return f"/metadata/annotations/{annotation.replace('/', '~1')}"


def _patch(operations: Sequence[Json], **selectors: str) -> Json:
    return {"target": {"group": "batch", "kind": "CronJob", **selectors}, "patch": output.as_yaml(operations)}


def _patches(running: Sequence[Manifest]) -> Iterator[Json]:
    by_namespace = defaultdict(set)
    for each in running:
        namespace, name = each.key("default")
        by_namespace[namespace].add(name)
    yield _patch([{"op": "copy", "from": field, "path": _path(key)} for key, field in _COPIES.items()])
    for namespace, cron_jobs in sorted(by_namespace.items()):
        # An overlay that sets one namespace for all does so after its components are applied.
        namespaces = (
            f"{namespace},{_UNSET}" if len(by_namespace) == 1 or namespace == "default" else namespace
        )
        chosen = f"{_NAMESPACE} in ({namespaces}),{_NAME} in ({','.join(sorted(cron_jobs))})"
        hand_over: list[Json] = [
            {"op": "add", "path": _path(names.HANDED_OVER), "value": "true"},
            {"op": "add", "path": "/spec/suspend", "value": True},
        ]
        yield _patch(hand_over, annotationSelector=f"{chosen},{_SUSPEND}!=true")
    yield _patch([{"op": "remove", "path": _path(key)} for key in _COPIES])


def write(folder: Path, running: Sequence[Manifest]) -> Iterator[Finding]:
    """Write the patches as a Component, and as transformers, which run after an overlay's own patches."""
    patches = list(_patches(running))
    component = {"apiVersion": "kustomize.config.k8s.io/v1alpha1", "kind": "Component", "patches": patches}
    transformers = (
        {"apiVersion": "builtin", "kind": "PatchTransformer", "metadata": {"name": f"hand-over-{index}"}}
        | patch
        for index, patch in enumerate(patches)
    )
    texts = {
        folder / _COMPONENT: output.as_yaml(component),
        folder / _TRANSFORMERS: "---\n".join(map(output.as_yaml, transformers)),
    }
    try:
        for file in texts:
            if file.exists() and MARK.encode() not in file.read_bytes():
                raise click.ClickException(f"{file} exists, and import did not write it; name another folder")
        folder.mkdir(parents=True, exist_ok=True)
        for file, text in texts.items():
            file.write_text(_HEADER + text)
    except OSError as error:
        raise click.ClickException(f"cannot write {file}: {error.strerror}") from None
    yield from _too_early(folder)


def _too_early(folder: Path) -> Iterator[Finding]:
    """Warn if the kustomization around the folder would change CronJobs after the Component has seen them."""
    kustomization = folder.parent / _COMPONENT
    with suppress(OSError, Unreadable):
        for document in documents(kustomization.read_bytes()):
            fields = document.value if isinstance(document.value, dict) else {}
            if fields.keys() & {"namePrefix", "nameSuffix"}:
                message = (
                    "renames objects after its components are applied. If the input was rendered from it, "
                    "include the Schedules and the Component in a new kustomization that has it as a resource"
                )
                yield Finding(str(kustomization), message, warning=True)
            elif fields.keys() & {"patches", "patchesStrategicMerge", "patchesJson6902"}:
                message = (
                    "applies its patches after its components, so they cannot turn a CronJob off. "
                    f"List {folder.name}/{_TRANSFORMERS} under transformers, in place of the Component"
                )
                yield Finding(str(kustomization), message, warning=True)
