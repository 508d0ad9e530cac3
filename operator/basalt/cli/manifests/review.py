"""The faults of a set of files, each object's own and those between objects. No warning costs time here."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import orjson

from basalt.api.base import Model
from basalt.cli.cron_jobs import links
from basalt.cli.manifests import order
from basalt.cli.manifests.checks import check_any_kind
from basalt.cli.manifests.objects import Finding, Manifest
from basalt.cli.timetable.calendars import Calendars
from basalt.core.identity import Reference


class Checked(NamedTuple):
    """One of Basalt's objects, with its spec if that is valid and known."""

    manifest: Manifest
    spec: Model | None
    findings: list[Finding]


def is_same(one: object, other: object) -> bool:
    """Python's own comparison takes true for 1."""
    try:
        return one == other and orjson.dumps(one) == orjson.dumps(other)
    except orjson.JSONEncodeError:
        return False


class Review:
    def __init__(
        self,
        source: Iterable[Manifest | Finding],
        namespace: str,
        earlier: "Review | None" = None,
        *,
        dialects: bool = False,
    ) -> None:
        """An object that the `earlier` review found nothing to say about is not checked again."""
        self.namespace, self._dialects = namespace, dialects
        items = links.linked(source, namespace)
        self.manifests = [each for each in items if isinstance(each, Manifest)]
        self.calendars = Calendars(self.manifests)
        known = {self._key(each.manifest): each for each in earlier.checked} if earlier else {}
        checked = (each if isinstance(each, Finding) else self._check(each, known) for each in items)
        self.items = [each for each in checked if isinstance(each, Finding) or each.spec or each.findings]
        """In the order of the files, without the objects of other kinds."""
        self.checked: list[Checked] = [each for each in self.items if isinstance(each, Checked)]

    def _key(self, manifest: Manifest) -> tuple[str, ...]:
        return str(manifest.body.get("kind")), *manifest.key(self.namespace)

    def _check(self, manifest: Manifest, known: dict[tuple[str, ...], Checked]) -> Checked:
        old = known.get(self._key(manifest)) if known else None
        if old and not old.findings and is_same(_bodies(old.manifest), _bodies(manifest)):
            return Checked(manifest, old.spec, [])
        return Checked(manifest, *check_any_kind(manifest, dialects=self._dialects))

    @cached_property
    def specs(self) -> list[tuple[Manifest, object]]:
        return [(each.manifest, each.spec) for each in self.checked]

    @cached_property
    def out_of_order(self) -> list[tuple[Manifest, Finding]]:
        return list(order.findings(self.specs, self.namespace))

    @cached_property
    def _keys(self) -> set[tuple[str, ...]]:
        cron_jobs = (each for each in self.manifests if links.is_cron_job(each.body))
        return {self._key(each) for each in (*(each.manifest for each in self.checked), *cron_jobs)}

    def has(self, key: Reference) -> bool:
        """Whether the files have this object of Basalt's, or this CronJob."""
        return key in self._keys

    def namesakes(self) -> Iterator[Finding]:
        """Objects that are defined twice, differently. Only one of each would be compared."""
        first: dict[tuple[str, ...], Manifest] = {}
        cron_jobs = (each for each in self.manifests if links.is_cron_job(each.body))
        for each in (*(each.manifest for each in self.checked), *cron_jobs):
            other = first.setdefault(self._key(each), each)
            if other is not each and other.body != each.body:
                message = f"is also defined at {other.file}:{other.place.line}; give the files of one cluster"
                yield each.finding((), message)

    def between_objects(self) -> Iterator[Finding]:
        """What shows only when the objects are seen together. Each of them can still be read."""
        yield from links.hand_over_findings(self.manifests, self.namespace)
        yield from (finding for _, finding in self.out_of_order)

    def own_faults(self) -> list[Finding]:
        """Why a file or an object cannot be read."""
        findings = ([each] if isinstance(each, Finding) else each.findings for each in self.items)
        return [finding for each in findings for finding in each if not finding.warning]


def _bodies(manifest: Manifest) -> tuple[object, object]:
    return manifest.body, manifest.cron_job and manifest.cron_job.body
