"""Waiting is visible."""

import json
import math

from rig.simulation.oracles import rounds
from rig.simulation.oracles.facts import GREEN, clock

SHOWN_IN = 70
HOUR = 3600


def _until(facts, name, slot):
    """When the slot was launched or given up."""
    told = [at for at, entry in facts.told(name) if entry.trigger == "schedule" and entry.slot >= slot]
    began = [each.began for each in facts.ran(name, slot)]
    return min(began or told, default=math.inf)


def _holders(facts, group, time):
    runs = [each for name in facts.scheduled for each in facts.runs(name) if each.means != "message"]
    return [
        each
        for each in runs
        if each.began <= time < min(each.ended, each.gone) and group in facts.groups_of(each.name, time)
    ]


def blockers(facts, name, time):
    """Whom the object has been waiting for since a while before that time, by what was really running."""
    since, life = time - SHOWN_IN, facts.life(name, time)
    if not life or any(start <= time and time - 2 * HOUR < end for start, end in facts.holds(name)):
        return []
    if "after" in facts.spec(name):
        return [
            upstream
            for each in rounds.open_rounds(facts, name)
            if life[0] < each.time <= since and time < min(each.next.time, _until(facts, name, each.time))
            if not (facts.cadence(name) and facts.may_be_held(name, each.time))  # Such a slot is dropped.
            for upstream in each.needs
            if rounds.ready_at(facts, each, upstream, surely=False) > time
        ]
    slots = [each for each in facts.slots(name) if life[0] < each <= since]
    if not slots or time >= _until(facts, name, slots[-1]) or not facts.is_owed(name, slots[-1]):
        return []
    if any(each.began <= time and since <= each.gone for each in facts.runs(name)):
        return []
    return [
        group
        for group in facts.groups_of(name, time)
        if len(_holders(facts, group, time)) >= facts.spec(group).get("maxActive", math.inf)
    ]


def _hidden(facts, name):
    for time in facts.instants(SHOWN_IN):
        if not (waits_for := blockers(facts, name, time)):
            continue
        ready, where = facts.ready(name, time), f"{name} for {waits_for[0]} at {clock(time)}"
        if ready["reason"] in GREEN:
            yield "it waited, and was green", where
        elif ready["reason"] == "Waiting" and not any(each in ready["message"] for each in facts.cast):
            yield "it did not say for what it waited", f"{where}: {ready['message']}"
        in_line = facts.status(waits_for[0], time).get("waitingMembers", ())
        if waits_for[0] in facts.groups and facts.name_at(waits_for[0], name) not in in_line:
            yield "a group did not say whom it held up", where


def _not_listed(facts, name):
    for look in facts.record.looks:
        if (
            facts.is_calm(look.at - SHOWN_IN, look.at)
            and blockers(facts, name, look.at)
            and name not in look.text.partition("Due in")[0]
        ):
            yield "it waited, and basalt status left it out", f"{name} at {clock(look.at)}"


def _stood_still_in_silence(facts, group, name):
    for time in facts.instants(HOUR + 300):
        start = time - HOUR - 300
        holders = _holders(facts, group, time)
        ends = [
            each.gone for member in facts.scheduled for each in facts.runs(member) if each.means != "message"
        ]
        if any(start <= end <= time for end in ends) or not all(each.began < start for each in holders):
            continue
        if (
            all(group in blockers(facts, name, at) for at in (start, time))
            and facts.life(name, time)[0] < start
        ):
            told = [
                each for who in (name, group) for each in facts.notices(who, "onFailure") if each.at <= time
            ]
            if not any(
                holder.name in json.dumps(each.tick.get("failure")) for each in told for holder in holders
            ):
                yield (
                    "a group stood still for an hour, and nobody was told who held it",
                    f"{name} at {clock(time)}",
                )


def waiting_is_visible(facts):
    for name in facts.scheduled:
        limited = [each for each in facts.groups if "maxActive" in facts.spec(each)]
        if limited or "after" in facts.spec(name):
            yield from _hidden(facts, name)
            yield from _not_listed(facts, name)
        for group in limited:
            yield from _stood_still_in_silence(facts, group, name)
