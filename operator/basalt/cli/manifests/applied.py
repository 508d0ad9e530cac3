"""The objects that would be applied, for a command whose answer is wrong if anything is left unrendered."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from basalt.cli.cron_jobs import late_suspends
from basalt.cli.manifests import renderers
from basalt.cli.manifests.files import read_file, read_files
from basalt.cli.manifests.objects import Finding, Manifest


def read_as_applied(name: str) -> Iterator[Manifest | Finding]:
    """A kustomization is rendered. What `validate` would read with a warning that it is not, is a fault."""
    if name == "-" or not renderers.is_kustomization(Path(name)):
        found = read_files([name])
    elif late_suspends.includes_a_hand_over(name):
        found = late_suspends.read(name)
    elif isinstance(rendered := renderers.kustomize(name), Finding):
        found = iter([rendered])
    else:
        found = read_file(name + late_suspends.RENDERED, rendered)
    return (
        replace(each, warning=False) if isinstance(each, Finding) and each.partial else each for each in found
    )
