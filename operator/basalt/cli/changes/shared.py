"""Changes to the kinds that have no runs of their own.

Their effect is told of each object that uses them. They speak for themselves where that would say the same
many times, or where their users are in other files.
"""

import math
from collections.abc import Iterator
from itertools import islice

from basalt.api.calendar import CalendarSpec
from basalt.api.group import GroupSpec
from basalt.api.instant import stamp
from basalt.api.schedule import ScheduleSpec
from basalt.cadence import days
from basalt.cadence.zones import DAY
from basalt.cli.changes import fields, requests
from basalt.cli.changes.change import Change, Gravity, say
from basalt.cli.changes.fleet import Defined, Work
from basalt.cli.changes.slots import members
from basalt.cli.manifests.memberships import Group
from basalt.core.annotations import read_pause

_OPEN_DAYS = ("public_holidays", "categories", "weekend", "closed", "open")
_NAMED = 5


def _limits(group: Group, member: object) -> bool:
    return bool(group.spec.max_active) and not (
        isinstance(member, ScheduleSpec) and member.ends_at_the_broker
    )


def of_membership(old: Work, new: Work) -> Iterator[Change]:
    """A group's pause is told with the member's own, so a group that has nothing else is not named."""
    for one, other, verb in (old, new, "leaves"), (new, old, "joins"):
        kept = {(group.namespace, group.name) for group in other.groups}
        for group in one.groups:
            shares = [f"its limit of {group.spec.max_active:,} active"] if _limits(group, one.spec) else []
            shares += ["its onFailure"] if group.spec.on_failure else []
            known = {"selector", "max_active", "on_failure", "notices"}
            if (group.namespace, group.name) not in kept and (shares or group.spec.model_fields_set - known):
                what = f", with {' and '.join(shares)}" if shares else ""
                yield say(Gravity.SETTING, f"{verb} ScheduleGroup {{}}{what}", group.name)


def _paused_until(group: Defined, now: int) -> float:
    pause = read_pause({"annotations": group.manifest.annotations})
    return now if pause is None else max(math.inf if pause.until is None else pause.until, now)


def _of_a_pause(was: float, will_be: float, now: int) -> Iterator[Change]:
    if will_be != was and will_be == now:
        yield say(Gravity.STARTS, "no longer pauses its members")
    elif will_be != was:
        yield say(
            Gravity.STOPS, "pauses its members" + ("" if will_be == math.inf else f" until {stamp(will_be)}")
        )


def _of_days(old: CalendarSpec, new: CalendarSpec, now: int) -> Iterator[Change]:
    today = now // DAY
    for one, other, verb in (old, new, "closes"), (new, old, "opens"):
        changed = members((one.open_days.bits & ~other.open_days.bits) >> today)
        if found := [str(days.calendar_date(today + day)) for day in islice(changed, _NAMED + 1)]:
            later = " and later days" if found[_NAMED:] else ""
            yield say(Gravity.SLOTS, f"{verb} {', '.join(found[:_NAMED])}{later}")


def changes(old: Defined | None, new: Defined | None, now: int, *, used_elsewhere: bool) -> Iterator[Change]:
    """For one that has users in the files, or may have some in other files."""
    if used_elsewhere and isinstance((new or old or [None, None])[1], GroupSpec):
        yield from _of_a_pause(*(_paused_until(each, now) if each else now for each in (old, new)), now=now)
    if old is None or new is None:
        if used_elsewhere and new:
            yield say(Gravity.STARTS, "is added, for objects that are not in these files")
        elif used_elsewhere:
            yield say(Gravity.STOPS, "is removed, for objects that are not in these files")
        return
    accounted_for: tuple[str, ...] = ()
    if isinstance(old.spec, CalendarSpec) and isinstance(new.spec, CalendarSpec):
        accounted_for = _OPEN_DAYS
        yield from _of_days(old.spec, new.spec, now) if used_elsewhere and old.spec is not new.spec else ()
    if isinstance(old.spec, GroupSpec) and isinstance(new.spec, GroupSpec):
        is_same = {*old.spec.selector.terms} == {*new.spec.selector.terms}
        accounted_for += ("selector",) if is_same or not used_elsewhere else ()
        accounted_for += () if new.spec.on_failure else ("notices",)
    yield from fields.differences(old.spec, new.spec, accounted_for)
    yield from requests.of_settings(old.manifest.annotations, new.manifest.annotations)
