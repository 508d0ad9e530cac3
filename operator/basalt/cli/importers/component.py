"""The kustomize Component that hands CronJobs over to their Schedules.

Kustomize applies a Component before the prefix, the namespace and the patches of the kustomization that
includes it. It also matches a patch's target against the name and namespace that an object first had. Both
shape the patches here, which must reach every running CronJob and no other.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import click

from basalt.api import names
from basalt.cli import output
from basalt.cli.importers.report import Json
from basalt.cli.manifests.documents import Unreadable, documents
from basalt.cli.manifests.objects import Finding, Manifest

_HEADER = "# Written by basalt import. It hands these CronJobs over to Basalt; remove it to hand them back.\n"
_FILE = "kustomization.yaml"


# With a target, kustomize ignores the name in a patch.
_HAND_OVER = {
    "apiVersion": "batch/v1",
    "kind": "CronJob",
    "metadata": {"name": "any", "annotations": {names.HANDED_OVER: "true"}},
    "spec": {"suspend": True},
}


def _patch(namespaces: Iterable[str], cron_jobs: Iterable[str], patch: object) -> Json:
    """A target's fields are regular expressions that must match the whole value."""
    name, namespace = ("|".join(sorted(set(each))).replace(".", "[.]") for each in (cron_jobs, namespaces))
    target = {"group": "batch", "kind": "CronJob", "namespace": namespace, "name": name}
    return {"target": target, "patch": output.as_yaml(patch)}


def _patches(running: Sequence[Manifest], left_off: Sequence[Manifest]) -> Iterator[Json]:
    """Few patches, because kustomize takes quadratic time in the number of objects for each merge."""
    off = {each.key("default")[1] for each in left_off}
    # An object that has no namespace yet counts as in default.
    namespaces, everywhere, only_in = {"default"}, set(), defaultdict(set)
    for each in running:
        namespace, name = each.key("default")
        if name in off:
            only_in[namespace].add(name)
        else:
            namespaces.add(namespace)
            everywhere.add(name)
        if any(name in other for other in off):
            # That other one may first have had this name. A failed build is better than starting its runs.
            fields = ("name", "namespace") if name in off else ("name",)
            tests = [
                {"op": "test", "path": f"/metadata/{field}", "value": each.metadata[field]}
                for field in fields
                if each.metadata.get(field)
            ]
            yield _patch([namespace] if name in off else [namespace, "default"], [name], tests)
    if everywhere:
        yield _patch(namespaces, everywhere, _HAND_OVER)
    for namespace, cron_jobs in only_in.items():
        yield _patch([namespace], cron_jobs, _HAND_OVER)


def write(folder: Path, running: Sequence[Manifest], left_off: Sequence[Manifest]) -> Iterator[Finding]:
    """Write the Component, and warn if the kustomization around it could not use it."""
    file = folder / _FILE
    component = {
        "apiVersion": "kustomize.config.k8s.io/v1alpha1",
        "kind": "Component",
        "patches": list(_patches(running, left_off)),
    }
    try:
        if file.exists() and b"Written by basalt import" not in file.read_bytes():
            raise click.ClickException(f"{file} exists, and import did not write it; name another folder")
        folder.mkdir(parents=True, exist_ok=True)
        file.write_text(_HEADER + output.as_yaml(component))
    except OSError as error:
        raise click.ClickException(f"cannot write {file}: {error.strerror}") from None
    yield from _renaming(folder.parent / _FILE)


def _renaming(kustomization: Path) -> Iterator[Finding]:
    with suppress(OSError, Unreadable):
        for document in documents(kustomization.read_bytes()):
            if isinstance(fields := document.value, dict) and fields.keys() & {"namePrefix", "nameSuffix"}:
                message = (
                    "renames objects after its components are applied. If the input was rendered from it, "
                    "include the Schedules and the Component in a new kustomization that has it as a resource"
                )
                yield Finding(str(kustomization), message, warning=True)
