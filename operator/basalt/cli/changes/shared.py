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
from basalt.api.selector import Selector, Term
from basalt.cadence import days
from basalt.cadence.zones import DAY
from basalt.cli.changes import fields, requests
from basalt.cli.changes.change import Change, Gravity, say
from basalt.cli.changes.fleet import Defined, Work
from basalt.cli.changes.slots import members
from basalt.cli.manifests.memberships import Group
from basalt.core.annotations import read_pause

_OPEN_DAYS = ("public_holidays", "categories", "weekend", "closed", "open")
_SELECTORS = ("selector", "namespace_selector")
_KNOWN_OF_A_GROUP = frozenset({*_SELECTORS, "max_active", "on_failure", "notices"})
_NAMED = 5


def _limits(group: Group, member: object) -> bool:
    return bool(group.spec.max_active) and not (
        isinstance(member, ScheduleSpec) and member.ends_at_the_broker
    )


def _shares(group: Group, member: Work, now: int) -> list[str]:
    """A pause is told with the member's own, unless the membership is in doubt."""
    shares = [f"its limit of {group.spec.max_active:,} active"] if _limits(group, member.spec) else []
    shares += ["its onFailure"] if group.spec.on_failure else []
    shares += ["its pause"] if not group.certain and group.policy.pause_at(now) is not None else []
    return shares + (["its other settings"] if group.spec.model_fields_set - _KNOWN_OF_A_GROUP else [])


def of_membership(old: Work | None, new: Work, now: int) -> Iterator[Change]:
    for one, other, verb in (old, new, "leave"), (new, old, "join"):
        kept = {(group.key, group.certain) for group in other.groups} if other else set()
        for group in one.groups if one else ():
            if one and (group.key, group.certain) not in kept and (shares := _shares(group, one, now)):
                doubt = "" if group.certain else "; that depends on a Namespace which is not in these files"
                does = f"{verb}s" if group.certain else f"may {verb}"
                words = f"{does} ScheduleGroup {{}}, with {' and '.join(shares)}{doubt}"
                yield say(Gravity.SETTING, words, group.name)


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


def _terms(selector: Selector | None) -> set[Term] | None:
    return None if selector is None else set(selector.terms)


def changes(old: Defined | None, new: Defined | None, now: int, *, used_elsewhere: bool) -> Iterator[Change]:
    """For one that has users in the files, or may have some in other files."""
    if used_elsewhere and any(each and isinstance(each.spec, GroupSpec) for each in (old, new)):
        was, will_be = (_paused_until(each, now) if each else now for each in (old, new))
        yield from _of_a_pause(was, will_be, now)
    if old is None or new is None:
        if used_elsewhere:
            gravity, verb = (Gravity.STARTS, "added") if new else (Gravity.STOPS, "removed")
            yield say(gravity, f"is {verb}, and objects in other files may use it")
        return
    accounted_for: list[str] = []
    if isinstance(old.spec, CalendarSpec) and isinstance(new.spec, CalendarSpec):
        accounted_for += _OPEN_DAYS
        yield from _of_days(old.spec, new.spec, now) if used_elsewhere and old.spec is not new.spec else ()
    if isinstance(old.spec, GroupSpec) and isinstance(new.spec, GroupSpec):
        for name in _SELECTORS:
            if not used_elsewhere or _terms(getattr(old.spec, name)) == _terms(getattr(new.spec, name)):
                accounted_for.append(name)
        accounted_for += [] if new.spec.on_failure else ["notices"]
    yield from fields.differences(old.spec, new.spec, accounted_for)
    yield from requests.of_settings(old.manifest.annotations, new.manifest.annotations)
