"""The part of an import that Celery and BullMQ share: naming each entry's Schedule, and checking it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from hashlib import sha256
from typing import TypeVar

from pydantic import ValidationError

from basalt.api import names
from basalt.api.drivers import DRIVERS
from basalt.api.schedule import ScheduleSpec
from basalt.api.spec_errors import spec_errors
from basalt.cadence.errors import Invalid
from basalt.cli.importers.report import Json, Report
from basalt.cli.manifests.objects import Finding

ORIGIN = "basalt/imported-from"
_MAX_NAME = 63
_NULL = (
    "The payload has a key whose value is null. kubectl apply drops such a key when it updates an object, so "
    "apply this Schedule with --server-side."
)
_WHOLE_FLOAT = "An argument is a float such as 1.0. Kubernetes stores it as 1, so the worker gets an integer."

Entry = TypeVar("Entry")


class Unmatched(Exception):
    """Why no Schedule can do what an entry does."""


@dataclass(slots=True)
class Converted:
    spec: Json
    notes: list[str] = field(default_factory=list)
    calendar: Json | None = None
    """A Calendar that the spec names."""


def present(fields: Json) -> Json:
    """The fields that have a value."""
    return {key: value for key, value in fields.items() if value not in (None, {}, [])}


def resource(kind: str, metadata: Json, spec: Json) -> Json:
    return {"apiVersion": names.API_VERSION, "kind": kind, "metadata": present(metadata), "spec": spec}


def add_all(
    report: Report, entries: Mapping[str, Entry], convert: Callable[[Entry], Converted], namespace: str | None
) -> None:
    """Add a Schedule for each entry, or the reason why it can have none."""
    for name, (key, entry) in zip(_object_names(list(entries)), entries.items(), strict=True):
        try:
            converted = convert(entry)
            ScheduleSpec.model_validate(converted.spec)
        except (Unmatched, Invalid) as error:
            report.findings.append(Finding(key, f"left out: {error}"))
        except ValidationError as error:
            report.findings += [Finding(key, f"left out: {fault.message}") for fault in spec_errors(error)]
        except (ValueError, OverflowError):
            report.findings.append(Finding(key, "left out: one of its numbers is out of range"))
        else:
            if converted.calendar:
                metadata = {"name": converted.spec["calendar"], "namespace": namespace}
                if (calendar := resource("Calendar", metadata, converted.calendar)) not in report.objects:
                    report.objects.append(calendar)
            metadata = {"name": name, "namespace": namespace, "annotations": {ORIGIN: key}}
            report.objects.append(resource(names.Kind.SCHEDULE.value, metadata, converted.spec))
            for note in (*converted.notes, *_changed_in_storage(converted.spec["queue"])):
                report.notes[note].append(key)


def _object_names(keys: list[str]) -> Iterator[str]:
    """A valid name for each key. A hash tells apart keys that would share one, whatever their order."""
    plain = [unicodedata.normalize("NFKD", key).encode("ascii", "ignore").decode() for key in keys]
    slugs = ["-".join(re.findall("[a-z0-9]+", each.lower())) for each in plain]
    uses = Counter(slugs)
    for key, slug in zip(keys, slugs, strict=True):
        if slug and len(slug) <= _MAX_NAME and (uses[slug] == 1 or slug == key):
            yield slug
        else:
            digest = sha256(key.encode(errors="replace")).hexdigest()[:6]
            yield f"{slug[: _MAX_NAME - 7].rstrip('-') or 'entry'}-{digest}"


def _changed_in_storage(queue: Json) -> Iterator[str]:
    if _has_null(queue.get("payload")):
        yield _NULL
    if DRIVERS[queue["driver"]].has_python_workers and _has_whole_float(queue):
        yield _WHOLE_FLOAT


def _has_whole_float(value: object) -> bool:
    if isinstance(value, dict | list):
        return any(map(_has_whole_float, value.values() if isinstance(value, dict) else value))
    return isinstance(value, float) and value.is_integer()


def _has_null(value: object) -> bool:
    return isinstance(value, dict) and any(each is None or _has_null(each) for each in value.values())
