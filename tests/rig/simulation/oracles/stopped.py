"""Stopped is stopped."""

from rig.simulation.oracles.facts import PROMPT, clock, condition

_STOPPED = ("Paused", "SelfPaused", "Suspended")


def _began_while_stopped(facts, name):
    for work in facts.runs(name):
        if work.origin != "schedule":
            continue
        where, (start, _) = f"{name} at {clock(work.began)}", facts.around(work.began)
        shown = {
            condition(body, "Ready").get("reason")
            for body in facts.record.objects[name].during(start, work.began)
        }
        is_held = any(since < start and work.began < until for since, until in facts.holds(name))
        was_resumed = any(start <= until <= work.began for _, until in facts.holds(name))
        if shown <= set(_STOPPED) and not was_resumed:
            yield (
                f"{'its CronJob' if work.uid is None else 'it'} ran while it said that it was stopped",
                where,
            )
        elif work.uid is None:
            continue
        elif is_held:
            yield "it ran while it was paused", where
        elif facts.cadence(name) and facts.is_held(name, work.slot):
            yield "a slot that fell in a pause was run", where
        elif facts.day_is_open(name, work.slot) == {False}:
            yield "it ran on a closed day", where


def _ran_though_skipped(facts, name):
    for at, entry in facts.told(name):
        if entry.reason == "SkippedOnRequest" and any(
            each.began > at for each in facts.ran(name, entry.slot)
        ):
            yield "a slot that was skipped ran later", f"{name} at {clock(entry.slot)}"


def _differs_from_its_twin(facts, name, twin):
    def account(each):
        told = [(entry.slot, entry.outcome, entry.reason, entry.count) for _, entry in facts.told(each)]
        return {*told, *((work.slot, "ran") for work in facts.runs(each))}

    # Which of two calls is answered before a crash is a matter of chance.
    unsure = {
        work.slot for each in (name, twin) for work in facts.runs(each) if not facts.was_seen_to_end(work)
    }
    if differences := [each for each in account(name) ^ account(twin) if each[0] not in unsure]:
        slot, *what = min(differences, key=lambda each: each[0])
        yield "a group's pause acted unlike the member's own", f"at {clock(slot)}: {what}"


def _hides_a_pause(facts, name):
    for time in facts.instants(PROMPT):
        ready = facts.ready(name, time)
        if facts.is_held(name, time) and ready.get("reason") in ("Scheduled", "Following"):
            yield "it was paused, and did not say so", f"{name} at {clock(time)}"


def stopped_is_stopped(facts):
    for name in facts.scheduled:
        yield from _began_while_stopped(facts, name)
        yield from _ran_though_skipped(facts, name)
        yield from _hides_a_pause(facts, name)
        if twin := facts.cast[name].get("twin"):
            yield from _differs_from_its_twin(facts, name, twin)
