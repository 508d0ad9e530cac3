"""What a change of Basalt's annotations asks for. One that is not listed here is reported as it is."""

from collections.abc import Iterator, Mapping

from basalt.api import names
from basalt.api.signatures import KEYS
from basalt.cli.changes.change import Change, Gravity, say
from basalt.cli.changes.fleet import Work
from basalt.cli.changes.values import ABSENT, difference
from basalt.cli.output import counted
from basalt.core.annotations import ANSWERED

_PREFIX = "basalt/"
_ACCOUNTED_FOR = frozenset({names.PAUSED, names.PAUSED_UNTIL, names.SKIP})
"""`fleet.py` works out what these do."""
_INERT = frozenset({names.RUN_CLAIMED, names.LOOK_UP, names.HANDED_OVER, *KEYS.values()})
_NO_RUN = ("false", "")


def _changed(old: Mapping[str, str], new: Mapping[str, str]) -> list[str]:
    keys = (key for key in {**old, **new} if key.startswith(_PREFIX) and old.get(key) != new.get(key))
    return [key for key in keys if key not in _ACCOUNTED_FOR and key not in _INERT]


def of_settings(old: Mapping[str, str], new: Mapping[str, str]) -> Iterator[Change]:
    for key in _changed(old, new):
        if key == names.EVERY_CLUSTER:
            if new.get(key) == "true":
                yield say(Gravity.SLOTS, "runs in every cluster of a fleet, standbys included")
            elif old.get(key) == "true":
                yield say(Gravity.SLOTS, "no longer runs in a fleet's standby clusters")
        elif key not in (names.RUN_NOW, names.BACKFILL, *ANSWERED):
            yield difference(key, old.get(key, ABSENT), new.get(key, ABSENT))


def changes(old: Work, new: Work, now: int) -> Iterator[Change]:
    """For an object that exists on both sides, as the value that one is created with asks for nothing."""
    for key in _changed(old.annotations, new.annotations):
        if (value := new.annotations.get(key)) is None:
            continue
        if key == names.RUN_NOW and value not in _NO_RUN:
            yield say(Gravity.STARTS, "gets a manual run when this is applied, as {} changes", key)
        elif key == names.BACKFILL and value not in _NO_RUN:
            yield _backfill(new, value, now)
        elif key in ANSWERED:
            yield say(Gravity.STARTS, "is sent the request {} when this is applied: {}", key, value[:200])
    yield from of_settings(old.annotations, new.annotations)


def _backfill(work: Work, request: str, now: int) -> Change:
    from basalt.core.requests.manual_runs import backfill_range  # Slow to import.

    if work.key.kind != names.Kind.SCHEDULE:
        return say(Gravity.STARTS, "is asked for a backfill, which only a Schedule can have")
    if work.cadence is None or work.has_rows:
        return say(Gravity.STARTS, "backfills {} when this is applied", request)
    try:
        total = backfill_range(request, work.cadence, now)[2]
    except ValueError as error:
        return say(Gravity.STARTS, "is asked for a backfill that will be refused: {}", str(error))
    return say(Gravity.STARTS, f"backfills {counted(total, 'slot')} when this is applied: {{}}", request)
