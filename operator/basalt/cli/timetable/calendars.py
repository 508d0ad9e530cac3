"""The Calendars that a command knows, from files or from the cluster, and the slots that they leave."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from basalt.api import names
from basalt.api.calendar import CALENDAR, CalendarSpec, home_and_name
from basalt.api.when.fields import When
from basalt.cadence import Cadence, with_calendar
from basalt.cli.manifests.checks import check_any_kind
from basalt.cli.manifests.objects import Manifest

if TYPE_CHECKING:
    from basalt.cli.live.connection import Cluster


class Unusable(ValueError):
    """An object's slots cannot be told without its Calendar."""


def is_calendar(manifest: Manifest) -> bool:
    return (manifest.body.get("apiVersion"), manifest.body.get("kind")) == (names.API_VERSION, CALENDAR)


class Calendars:
    """Those among `manifests`. With a `cluster`, it lists those of each namespace that is named."""

    def __init__(self, manifests: Iterable[Manifest] = (), cluster: "Cluster | None" = None) -> None:
        self._cluster = cluster
        self._manifests: dict[tuple[str, str], Manifest] = {}
        self._specs: dict[tuple[str, str], object] = {}
        self._listed: dict[str, str] = {}
        """For each namespace, what to say of a Calendar that its list lacks."""
        self._add(filter(is_calendar, manifests))

    def _add(self, manifests: Iterable[Manifest]) -> None:
        for each in manifests:
            self._manifests[str(each.metadata.get("namespace") or ""), str(each.metadata.get("name"))] = each

    def _list(self, cluster: "Cluster", namespace: str) -> str:
        from basalt.cli.live.bodies import typed
        from basalt.cli.live.connection import explain
        from basalt.cluster.client import ApiError
        from basalt.cluster.resources import CALENDARS

        try:
            bodies = cluster.items(CALENDARS.path(namespace))
        except ApiError as error:
            return f"cannot be read: {explain(error)}"
        self._add(map(Manifest, typed(CALENDARS, bodies)))
        return "does not exist"

    def cadence(self, when: When, namespace: str) -> Cadence:
        """The slots of an object in that namespace. Raises `Unusable`."""
        if when.calendar is None:
            return when.cadence
        return with_calendar(when.cadence, self.spec(when.calendar, namespace).open_days)

    def spec(self, reference: str, namespace: str) -> CalendarSpec:
        """The Calendar that an object in that namespace names. Raises `Unusable`."""
        home, name = home_and_name(reference, namespace)
        if self._cluster and home not in self._listed:
            self._listed[home] = self._list(self._cluster, home)
        # A file that names no namespace goes wherever it is applied.
        key = (home, name) if (home, name) in self._manifests else ("", name)
        if key not in self._manifests:
            why = self._listed.get(home, "is not in the files; add its file with another -f")
            raise Unusable(f"calendar: Calendar {home}/{name} {why}")
        if key not in self._specs:
            self._specs[key] = check_any_kind(self._manifests[key])[0]
        if not isinstance(spec := self._specs[key], CalendarSpec):
            raise Unusable(f"calendar: Calendar {home}/{name} is invalid")
        return spec
