"""An object that was read from a file or a cluster, and what there is to say about it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from basalt.cli.manifests.documents import MAX_DEPTH, Place


def printable(text: str) -> str:
    """Escape control characters, so that text from a file or a cluster cannot steer the terminal."""
    return text if text.isprintable() else repr(text)[1:-1]


def pruned(value: dict[str, Any], depth: int = 1) -> dict[str, Any]:
    """Remove the fields that are null, as the API server does. It knows no fields inside a payload."""
    return {
        key: pruned(each, depth + 1)
        if isinstance(each, dict) and key != "payload" and depth < MAX_DEPTH
        else each
        for key, each in value.items()
        if each is not None
    }


def _texts(mapping: object) -> dict[str, str]:
    pairs = mapping.items() if isinstance(mapping, dict) else ()
    return {key: value for key, value in pairs if isinstance(value, str)}


@dataclass(frozen=True, slots=True)
class Finding:
    """Something to tell the author of a manifest."""

    where: str
    message: str
    warning: bool = False
    partial: bool = False
    """The objects that were read are not those that would be applied."""

    def __str__(self) -> str:
        return printable(f"{self.where}: {'warning: ' if self.warning else ''}{self.message}")


@dataclass(frozen=True, slots=True)
class Manifest:
    """One object of any kind. One that comes from a cluster has only a body."""

    body: dict[str, Any]
    file: str | None = None
    place: Place = Place(1)  # noqa: RUF009 - It is immutable.
    cron_job: "Manifest | None" = None
    """The CronJob that a Schedule's `fromCronJob` names, where `cron_jobs.links` has found it."""

    @property
    def metadata(self) -> dict[str, Any]:
        metadata = self.body.get("metadata")
        return metadata if isinstance(metadata, dict) else {}

    @property
    def spec(self) -> dict[str, Any]:
        spec = self.body.get("spec")
        return pruned(spec) if isinstance(spec, dict) else {}

    @property
    def labels(self) -> dict[str, str]:
        return _texts(self.metadata.get("labels"))

    @property
    def annotations(self) -> dict[str, str]:
        return _texts(self.metadata.get("annotations"))

    @property
    def title(self) -> str:
        """`namespace/name`, or the name alone."""
        parts = self.metadata.get("namespace"), self.metadata.get("name") or "(no name)"
        return "/".join(str(part) for part in parts if part)

    def key(self, default_namespace: str) -> tuple[str, str]:
        """The namespace and the name."""
        return str(self.metadata.get("namespace") or default_namespace), str(self.metadata.get("name"))

    def finding(self, path: Sequence[str | int], message: str, *, warning: bool = False) -> Finding:
        position = f"{self.file}:{self.place.at(path).line}: " if self.file else ""
        return Finding(f"{position}{self.body.get('kind') or 'object'} {self.title}", message, warning)
