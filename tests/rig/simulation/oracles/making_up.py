"""Making up costs nothing live."""

from rig.simulation.oracles.facts import PROMPT, clock


def _makes_up(facts, work):
    is_caught_up = not facts.is_calm(work.slot, work.slot) and work.began > work.slot + 60
    is_retry = facts.is_retry(work) or work.attempt > 1
    return work.origin == "backfill" or is_retry or (work.origin == "schedule" and is_caught_up)


def making_up_costs_nothing_live(facts):
    for name in facts.scheduled:
        runs = facts.runs(name)
        if facts.spec(name).get("concurrencyPolicy", "Allow") == "Allow" or "after" in facts.spec(name):
            continue
        for slot in facts.slots(name):
            if not (facts.is_owed(name, slot) and facts.is_calm(slot, slot + PROMPT)):
                continue
            in_the_way = [each for each in runs if each.began <= slot + 1 and slot - PROMPT < each.gone]
            in_the_way = [each for each in in_the_way if each not in facts.ran(name, slot)]
            if not in_the_way or not all(_makes_up(facts, each) for each in in_the_way):
                continue
            # An earlier slot's run would have been in the way even with both on time.
            earlier = [
                each for each in runs if each.origin == "schedule" and each.slot < slot and each.attempt == 1
            ]
            if any(each.slot + each.gone - each.began > slot for each in earlier):
                continue
            ran, where = facts.ran(name, slot), f"{name} at {clock(slot)}"
            following = next(each for each in facts.cadence(name) if each > slot)
            freed = max(each.gone for each in in_the_way)
            # A slot that is still waiting when the next one comes is given up as any other.
            could_go = freed + 60 < following and facts.is_calm(slot, freed + 60) and not facts.groups
            if (
                not ran
                and could_go
                and any(each.outcome in ("Skipped", "Missed") for each in facts.outcomes(name, slot))
            ):
                yield "a slot that was on time was given up for a run that made up for another", where
            elif ran and facts.is_calm(slot, ran[0].began):
                ahead = [each for each in runs if slot + PROMPT < each.began < ran[0].began]
                if any(each.origin == "backfill" for each in ahead):
                    yield "a backfill went ahead of a slot that was on time", where
