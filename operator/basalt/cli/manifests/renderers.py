"""Folders that kustomize or Helm must render first, as their files are not whole objects."""

import os
import shlex
import subprocess
from pathlib import Path
from typing import Any

from basalt.cli.manifests.objects import Finding

_CHART = "Chart.yaml"
MARKERS = frozenset({"kustomization.yaml", "kustomization.yml", "Kustomization", _CHART})
"""A file with one of these names makes its folder a kustomization or a chart."""

TEMPLATE_SUFFIXES = frozenset({".tpl", ".tmpl", ".gotmpl", ".template", ".j2", ".jinja", ".erb", ".jsonnet"})

# With only these fields, a kustomization names no file that is less than a whole object.
_PLAIN_FIELDS = frozenset({
    "apiVersion", "kind", "metadata", "resources", "bases", "namespace", "namePrefix", "nameSuffix", "labels",
    "commonLabels", "commonAnnotations", "images", "replicas", "sortOptions", "buildMetadata",
})  # fmt: skip


def lists_whole_objects(marker: Path, contents: dict[str, Any] | None) -> bool:
    """Whether the files beside a marker can be read as they are."""
    return marker.name != _CHART and contents is not None and contents.keys() <= _PLAIN_FIELDS


def is_kustomization(folder: Path) -> bool:
    return any(os.path.isfile(folder / marker) for marker in MARKERS - {_CHART})


def kustomize(folder: str) -> bytes | Finding:
    command = ["kubectl", "kustomize", "--enable-helm", os.path.abspath(folder)]
    try:
        return subprocess.run(command, capture_output=True, check=True).stdout
    except subprocess.CalledProcessError as error:
        why = " ".join(error.stderr.decode(errors="replace").split())
    except OSError as error:
        why = f"kubectl cannot be started: {error.strerror}"
    return Finding(folder, f"cannot be rendered with kubectl kustomize: {why}")


def render_first(marker: Path) -> Finding:
    """The one fault of a folder that is not read."""
    what = "a Helm chart" if marker.name == _CHART else "a kustomization"
    return Finding(str(marker), f"the folder is {what}, so render it first: {_command(marker)}")


def read_unrendered(marker: Path) -> Finding:
    """The warning for a folder that is read without its kustomization."""
    message = f"the files are read as they are; for what kustomize makes, render it first: {_command(marker)}"
    return Finding(str(marker), message, warning=True, partial=True)


def _command(marker: Path) -> str:
    tool = "helm template" if marker.name == _CHART else "kubectl kustomize"
    return f"{tool} {shlex.quote(str(marker.parent))} | basalt COMMAND -f -"
