"""A run is told which slot came before its own."""

from basalt.api.instant import instant
from rig.simulation.oracles.facts import clock


def ticks_name_the_slot_before(facts):
    for name in facts.scheduled:
        if {"calendar", "forEach"} & facts.spec(name).keys():
            continue
        for work in facts.runs(name):
            earlier = [slot for slot in facts.cadence(name) if slot < work.slot]
            told = work.tick.get("previousScheduledAt")
            if work.uid and earlier and (not told or instant(told) != earlier[-1]):
                yield "a tick named the wrong previous slot", f"{name} at {clock(work.slot)}"
