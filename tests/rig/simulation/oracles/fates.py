"""Every slot has a fate, and the fate that status tells is the true one."""

import math
from collections import Counter

from basalt.api import names
from basalt.api.instant import instant
from rig.simulation.oracles.facts import GREEN, clock
from rig.simulation.oracles.rounds import due_at, open_rounds


def _unaccounted(facts, name):
    """An entry with a count stands for that many slots, and does not say which."""
    entries = [entry for _, entry in facts.told(name) if entry.trigger == "schedule"]
    slots = facts.slots(name)
    lost = [
        slot
        for slot in slots
        if facts.is_owed(name, slot)
        and not (facts.ran(name, slot) or facts.outcomes(name, slot))
        and not facts.is_waiting(name, slot, min(facts.life(name, slot)[1] - 0.001, facts.end))
    ]
    if len(lost) > sum(entry.count - (entry.slot in slots) for entry in entries):
        yield "a slot was neither launched nor counted", f"{name} at {clock(lost[0])}"
    if sum(entry.count for entry in entries) > len(slots):
        yield "more slots were counted than there were", name


def _doubled(facts, name):
    first_tries = [each for each in facts.runs(name) if each.origin == "schedule" and each.attempt == 1]
    ran = Counter(each.slot for each in first_tries if each.means != "call")
    ids = {(each.slot, each.tick["runId"]) for each in first_tries}
    for slot, count in (ran | Counter(slot for slot, _ in ids)).items():
        if count > 1:
            yield "a slot ran twice", f"{name} at {clock(slot)}"


def _could_have_gone_unrecorded(facts, name, slot, told_at):
    """Whether a fault came at a time when the slot was free to be launched."""
    spec, since = facts.spec(name), slot
    if "calendar" in spec and not any(
        facts.record.calendars["office"].during(facts.around(slot)[0], told_at)
    ):
        return False
    for round_ in [each for each in open_rounds(facts, name) if each.time == slot] if "after" in spec else ():
        # A leader that took an upstream's reply with it may have acted on a success.
        if all(facts.was_seen_to_end(work) for each in round_.needs for work in facts.runs(each)):
            since = due_at(facts, round_, surely=False)
    return since <= told_at and not facts.is_calm(since, told_at)


def _misreported(facts, name):
    for at, entry in facts.told(name):
        if entry.trigger != "schedule" or entry.count > 1:
            continue
        ran = [each for each in facts.ran(name, entry.slot) if each.uid]
        where, outcome = f"{name} at {clock(entry.slot)}, {entry.reason}", entry.outcome
        if not ran:
            if outcome == "Unknown" and not _could_have_gone_unrecorded(facts, name, entry.slot, at):
                yield "what was never sent is Unknown", where
            elif outcome == "Succeeded":
                yield "what never ran has succeeded", where
            continue
        work = ran[-1]
        if outcome in ("Missed", "Skipped") or entry.reason == "SkippedOnRequest":
            if len(facts.outcomes(name, entry.slot)) == 1:  # Otherwise status has corrected itself.
                yield f"what was sent is {outcome}", where
        elif outcome == "Succeeded" and not (work.succeeded and work.ended <= at):
            yield "a run that had not succeeded is Succeeded", where
        elif work.succeeded and outcome != "Succeeded" and facts.is_calm(work.began, at):
            asked = [each for each in facts.asked(name, "cancel") if each < work.ended + 1]
            is_held_up = entry.reason == "ItemFailed" and any(
                each.began <= at and work.began <= each.gone for each in facts.bad_items(name)
            )
            if not (is_held_up or (outcome == "Cancelled" and asked)):
                yield f"a run that succeeded is {outcome}", where


def _unasked(facts, name):
    for at, entry in facts.told(name):
        if entry.reason == "SkippedOnRequest":
            answers = facts.status(name, at).get("requests", ())
            if any(each["annotation"] == names.SKIP and each.get("refused") for each in answers):
                yield "a skip was refused, and followed", f"{name} at {clock(entry.slot)}"


def _dropped_for_nothing(facts, name):
    """A slot that meets no fault and has nothing in its way is run, and not merely counted."""
    spec = facts.spec(name)
    if (
        "after" in spec
        or "fromCronJob" in spec
        or "calendar" in spec
        or any("maxActive" in facts.spec(group) for group in facts.groups)
    ):
        return
    for slot in facts.slots(name):
        is_free = not any(each.began < slot + 5 and slot - 5 < each.gone for each in facts.runs(name))
        is_due = facts.is_owed(name, slot) and facts.is_calm(slot, slot + 5) and is_free
        told = {each.outcome for each in facts.outcomes(name, slot)}
        if is_due and not facts.ran(name, slot) and told & {"Missed", "Unknown"}:
            yield "a slot was missed for no cause", f"{name} at {clock(slot)}"


def _never_began(facts, name):
    """Status may not show a run as under way, in green, when none of its work has begun."""
    begun = {each.tick["runId"]: each.began for each in facts.runs(name)}
    for time in facts.instants(100):
        for run in facts.status(name, time).get("active", ()):
            if run.get("reason") == "Overlap":
                continue  # It says that its rows wait for their earlier Jobs, as a run does under `Wait`.
            is_late = instant(run["startedAt"]) + 100 < time < begun.get(run["runId"], math.inf)
            if is_late and facts.ready(name, time)["reason"] in GREEN and "find" not in facts.spec(name):
                yield "a run was active and green, and had not begun", f"{name} at {clock(time)}"


def every_slot_has_a_fate(facts):
    for name in facts.scheduled:
        if facts.cadence(name):
            yield from _unaccounted(facts, name)
        for check in (_doubled, _misreported, _unasked, _never_began, _dropped_for_nothing):
            yield from check(facts, name)
