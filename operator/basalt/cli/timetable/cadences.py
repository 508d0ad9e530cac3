"""The slots of an object as the operator has them, with its Calendar or its upstreams applied."""

from collections.abc import Callable

from basalt.api.when.fields import When
from basalt.cadence import Cadence, rounds
from basalt.cli.timetable.calendars import Calendars, Unusable


class Cadences:
    def __init__(self, calendars: Calendars, spec_of: Callable[[str, str], When | None]) -> None:
        """`spec_of` finds a Schedule by its namespace and name."""
        self._calendars, self._spec_of = calendars, spec_of
        self._known: dict[tuple[str, str], Cadence | None] = {}

    def of(self, spec: When, namespace: str, depth: int = 0) -> Cadence:
        """Raises `Unusable` to say why the slots are not known."""
        if not spec.follows_only:
            return self._calendars.cadence(spec, namespace)
        theirs = tuple(self.of_upstream(namespace, name, depth + 1) for name in spec.after or ())
        return rounds.rounds_of(spec.cadence, theirs)

    def of_upstream(self, namespace: str, name: str, depth: int = 0) -> Cadence:
        if (namespace, name) not in self._known and depth <= rounds.MAX_DEPTH:
            self._known[namespace, name] = None  # A cycle ends here.
            if (spec := self._spec_of(namespace, name)) and not spec.borrows_its_frequency():
                self._known[namespace, name] = self.of(spec, namespace, depth)
        if (cadence := self._known.get((namespace, name))) is None:
            raise Unusable(f"after: the slots of the Schedule {name} are not known")
        return cadence
