"""A run is told which slot came before its own."""

from basalt.api.instant import instant
from rig.simulation.oracles.facts import clock
from rig.simulation.oracles.rounds import rounds_of


def _slots(facts, name):
    """An object that only follows has rounds. An upstream that comes and goes leaves them in doubt."""
    if facts.cadence(name) or any(len(facts.lives(each)) > 1 for each in facts.scheduled):
        return facts.cadence(name)
    return [each.time for each in rounds_of(facts, name)]


def ticks_name_the_slot_before(facts):
    for name in facts.scheduled:
        if "calendar" in facts.spec(name):
            continue
        for work in (each for run in facts.runs(name) for each in run.rows or [run]):
            earlier = [slot for slot in _slots(facts, name) if slot < work.slot]
            told = work.tick.get("previousScheduledAt")
            if work.uid and earlier and (not told or instant(told) != earlier[-1]):
                yield "a tick named the wrong previous slot", f"{name} at {clock(work.slot)}"
