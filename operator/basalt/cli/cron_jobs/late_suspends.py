"""Finds a `suspend: true` that the hand-over's kustomize patches hide, so that it turns nothing off.

The rendered output cannot show one. So a copy of the kustomizations is rendered twice, the second time with
a hand-over that writes false wherever it wrote true. A CronJob that is still suspended has such a patch.
"""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from basalt.api import names
from basalt.cli.cron_jobs.component import MARK
from basalt.cli.cron_jobs.links import is_annotated
from basalt.cli.manifests.documents import Unreadable, documents
from basalt.cli.manifests.files import read_files
from basalt.cli.manifests.objects import Finding, Manifest
from basalt.cli.manifests.renderers import MARKERS

RENDERED = " (rendered)"
_HIDDEN = (
    "its suspend: true turns nothing off, as the hand-over hides it. Move the hand-over to the top "
    "kustomization, as the transformers.yaml that import writes; or set suspend: true on the Schedule"
)


def _add_included(path: Path, found: set[Path]) -> None:
    """Add the path, and every local file and folder that it includes as a kustomization."""
    if path in found or not os.path.exists(path):
        return
    found.add(path)
    for marker in MARKERS:
        with suppress(OSError, Unreadable, AttributeError, TypeError, ValueError):  # kustomize will say why.
            for document in documents((path / marker).read_bytes()):
                found.add(path / marker)
                for field in ("resources", "bases", "components", "transformers"):
                    for entry in document.value.get(field) or ():
                        _add_included(Path(os.path.realpath(path / entry)), found)


def _render(name: str, copy: Path, output: Path) -> list[Manifest | Finding]:
    command = ["kubectl", "kustomize", "--enable-helm", f"--output={output}", str(copy)]
    subprocess.run(command, capture_output=True, text=True, check=True)
    found = read_files([str(output)])
    return [replace(each, file=name + RENDERED) if isinstance(each, Manifest) else each for each in found]


def _hand_overs(included: set[Path]) -> list[Path]:
    return [each for each in included if each.is_file() and MARK.encode() in each.read_bytes()]


def includes_a_hand_over(folder: str) -> bool:
    _add_included(Path(os.path.realpath(folder)), included := set[Path]())
    with suppress(OSError):  # kustomize will say why.
        return bool(_hand_overs(included))
    return False


def read(name: str) -> Iterator[Manifest | Finding]:
    """As `read_files`, but a kustomization that includes a hand-over is rendered and checked."""
    folder, included = Path(os.path.realpath(name)), set[Path]()
    if name != "-" and folder.is_dir():
        _add_included(folder, included)
    with TemporaryDirectory() as scratch:
        copies = {each: Path(scratch, *each.parts[1:]) for each in included}
        try:
            if not (hand_overs := _hand_overs(included)):
                yield from read_files([name])
                return
            for each in included:
                if each.is_dir() and included.isdisjoint(each.parents):
                    shutil.copytree(each, copies[each], symlinks=True, ignore=shutil.ignore_patterns(".git"))
            rendered = _render(name, copies[folder], Path(scratch, "as-written.yaml"))
            for each in hand_overs:
                # The patches of release 0.1.0 have this form, and also hide a suspend in a lower layer.
                text = each.read_text().replace("suspend: true", "unused: 0")
                copies[each].unlink()  # It may be a link to the team's own file.
                copies[each].write_text(re.sub(r"(: ['\"]?)true\b", r"\1false", text))
            probe = _render(name, copies[folder], Path(scratch, "probe.yaml"))
        except (OSError, subprocess.CalledProcessError) as error:
            why = str(getattr(error, "stderr", error)).replace(scratch, "").strip()
            yield Finding(name, f"cannot be rendered with kubectl kustomize: {why}")
            return
    yield from rendered
    for real, probed in zip(rendered, probe, strict=True):
        match probed:
            case Manifest(
                {"metadata": {"annotations": {names.HANDED_OVER: "false"}}, "spec": {"suspend": True}}
            ):
                if isinstance(real, Manifest) and is_annotated(real):
                    yield real.finding(("spec", "suspend"), _HIDDEN)
