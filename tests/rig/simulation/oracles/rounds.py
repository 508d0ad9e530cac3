"""The five rules of rounds, for both forms of `after`."""

import math
from dataclasses import dataclass
from itertools import pairwise

from basalt.api.instant import instant
from rig.simulation.oracles.facts import PROMPT, clock, remembered, slots_of


@dataclass
class Round:
    time: int
    """The follower's own slot, or else the latest of those that the round needs."""
    needs: dict
    next: "Round" = None


def _slots_of(facts, upstream):
    """Those of an upstream that only follows are its rounds."""
    return facts.cadence(upstream) or [each.time for each in rounds_of(facts, upstream)]


def _partner(facts, name, upstream, slot):
    """The latest slot at or before the follower's, unless only a clock change has put the next after it."""
    theirs = facts.cadence(upstream)
    before = max(each for each in theirs if each <= slot)
    after = min(each for each in theirs if each > slot)
    if after - before < 80000 or after - slot > 3600:
        return before

    def on(day, who):
        spec, midnight = facts.spec(who), instant(f"{day}T00:00:00Z")
        return slots_of(spec["cron"], spec["timeZone"], midnight, midnight + 86400)[0]

    return (
        after if any(on(day, upstream) <= on(day, name) for day in ("2027-01-15", "2027-07-15")) else before
    )


@remembered
def rounds_of(facts, name):
    """Rule 1: they follow from the cadences alone."""
    cadences = {upstream: _slots_of(facts, upstream) for upstream in facts.spec(name)["after"]}
    if facts.cadence(name):
        own = facts.cadence(name)[1:-1]
        inside = [slot for slot in own if all(each[0] <= slot < each[-1] for each in cadences.values())]
        rounds = [
            Round(slot, {each: _partner(facts, name, each, slot) for each in cadences}) for slot in inside
        ]
    else:
        rounds = []
        for slot in min(cadences.values(), key=len)[1:-1]:
            needs = {each: min(theirs, key=lambda it: abs(it - slot)) for each, theirs in cadences.items()}
            rounds.append(Round(max(needs.values()), needs))
    for earlier, later in pairwise(rounds):
        earlier.next = later
    return rounds[:-1]


def _successes(facts, round_, upstream, surely):
    """Rules 2, 4 and 5: when each run ended that gives the round what it needs of an upstream."""
    need, runs = round_.needs[upstream], [each for each in facts.runs(upstream) if each.uid]
    until = _next_need(round_, upstream)
    own = [each for each in runs if each.slot == need and not each.overrides and each.origin != "backfill"]
    settled = min((each.ended for each in own), default=need)
    if not surely:  # A run that Basalt has lost sight of ends for it there.
        settled = min([settled, *(at - PROMPT for at, entry in facts.told(upstream) if entry.slot == need)])
    for each in runs:
        if not each.succeeded or each.overrides or each.origin == "backfill":
            continue
        if surely and (not facts.was_seen_to_end(each) or facts.may_be_cancelled(each)):
            continue
        if each.slot == need:
            yield each.ended
        elif facts.is_by_hand(each):
            if each.slot >= (settled + PROMPT if surely else need - 1) and not (
                surely and each.slot >= until
            ):
                yield max(each.ended, settled)
        elif need < each.slot < until and (not surely or own or facts.outcomes(upstream, need)):
            yield max(each.ended, settled)


def _next_need(round_, upstream):
    """Several rounds can need the same slot."""
    later = round_.next
    while later.next and later.needs[upstream] == round_.needs[upstream]:
        later = later.next
    return later.needs[upstream]


def ready_at(facts, round_, upstream, surely):
    return min(_successes(facts, round_, upstream, surely), default=math.inf)


def due_at(facts, round_, surely):
    """Rule 3. `surely` asks when it must have been due, and otherwise when it may have been."""
    return max(round_.time, *(ready_at(facts, round_, each, surely) for each in round_.needs))


def overtaken_at(facts, name, round_, surely):
    """Rule 2. With no frequency, a round lasts while an upstream's run for it is active or waiting."""
    time = round_.next.time
    if surely and facts.spec(name).get("catchUp") == "All":
        return facts.end  # Its rounds queue.
    if facts.cadence(name):
        return time
    spans = []
    for upstream, need in round_.needs.items():
        until = _next_need(round_, upstream)
        for work in facts.runs(upstream):
            if surely and (need <= work.slot < until or (work.origin == "manual" and need <= work.slot)):
                spans.append((work.slot, min(max(work.gone, work.ended), facts.end) + PROMPT))
            elif work.slot == need and work.origin == "schedule":
                spans.append((work.began, work.ended))
        told = [(entry.slot, at + PROMPT) for at, entry in facts.told(upstream) if need <= entry.slot < until]
        spans += told if surely else []
    for start, end in sorted(spans):
        time = max(time, end) if start <= (facts.around(time)[1] if surely else time) else time
    return time


def _is_whole(facts, round_):
    """Whether the upstreams were there throughout. One that is deleted takes its past with it."""
    since, until = facts.around(min(round_.needs.values()))[0], facts.around(round_.next.time)[1]
    return all(
        any(start < since and until < end for start, end in facts.lives(each)) for each in round_.needs
    )


def _passed_over(facts, name, round_):
    """A round is counted even if an upstream is absent, once the follower has had a round with them all."""
    earlier = [each for each in open_rounds(facts, name) if each.time < round_.time]
    if not earlier or _is_whole(facts, round_):
        return
    since, last = earlier[-1].time - PROMPT, round_.next.next and round_.next.next.time
    if not last or facts.around(last)[1] > facts.end or not facts.is_calm(since, round_.next.time):
        return
    is_there = any(start < since and last < end for start, end in facts.lives(name))
    is_held = any(start < last and since < end for start, end in facts.holds(name))
    spare = any(entry.count > 1 and entry.slot > round_.time for _, entry in facts.told(name))
    is_served = facts.ran(name, round_.time) or facts.outcomes(name, round_.time)
    if is_there and not (is_held or spare or is_served or facts.is_waiting(name, round_.time, facts.end)):
        yield "a round was not counted while an upstream was absent", f"{name} for {clock(round_.time)}"


def _is_plain(facts, work):
    return facts.is_by_hand(work) and work.succeeded and not work.overrides


def _was_tried_by_hand(facts, name, work):
    """Rule 4."""
    extra = [each.began for each in facts.runs(name) if each.began < work.began and each.origin == "manual"]
    since = max(extra, default=0) - PROMPT
    return all(
        any(_is_plain(facts, each) and since <= each.ended <= work.began for each in facts.runs(upstream))
        for upstream in facts.spec(name)["after"]
    )


def _out_of_order(facts, name, rounds):
    by_time = {each.time: each for each in rounds}
    for work in facts.runs(name):
        round_, where = by_time.get(work.slot), f"{name} for {clock(work.slot)}, at {clock(work.began)}"
        if facts.is_retry(work):
            continue  # A person may run a round again.
        if work.origin != "schedule" or round_ is None:
            if work.attempt == 1 and (facts.cadence(name) or not _was_tried_by_hand(facts, name, work)):
                yield "a follower ran outside any round", where
        elif not _is_whole(facts, round_):
            continue
        elif work.began < (due := due_at(facts, round_, surely=False)):
            yield "a follower ran before its upstreams had succeeded for that round", where
        elif due > facts.around(overtaken_at(facts, name, round_, surely=True))[1]:
            yield "a round ran after it had been overtaken", where
        elif due == due_at(facts, round_, surely=True) and facts.is_held(name, due):
            yield "a resume released a round", where


def _lost(facts, name, round_):
    where, due = f"{name} for {clock(round_.time)}", due_at(facts, round_, surely=True)
    earliest, told = due_at(facts, round_, surely=False), facts.outcomes(name, round_.time)
    overtaken = overtaken_at(facts, name, round_, surely=False)
    last = facts.around(overtaken_at(facts, name, round_, surely=True))[1] + 60
    if facts.ran(name, round_.time) or last > facts.end or any(each.outcome == "Cancelled" for each in told):
        return
    if any(facts.life(each, round_.time)[1] < last for each in (name, *round_.needs)):
        return
    if facts.cadence(name) and not facts.is_owed(name, round_.time):
        return
    may_be_dropped = any(at < last and facts.may_be_held(name, at) for at in (earliest, due))
    # An outage hides when a pause ended, so the rounds in it are counted as missed.
    may_be_dropped |= not facts.is_calm(round_.time, round_.time) and facts.may_be_held(name, round_.time)
    # Two edits in an outage may have been a suspension and a resumption, so its rounds are missed too.
    start, end = facts.around(round_.time)
    may_be_dropped |= bool(told) and sum(start <= at <= end for at in facts.asked(name, "set")) > 1
    is_next_first = due_at(facts, round_.next, surely=False) < due + PROMPT
    in_time = due <= overtaken and (due < round_.next.time - PROMPT or due > round_.next.time + PROMPT)
    if in_time and not (may_be_dropped or is_next_first) and facts.is_calm(earliest, due + PROMPT):
        yield "a round was due, and did not run", where
    elif (
        earliest > last
        and not facts.cadence(name)
        and not any(since < last and round_.time - PROMPT < until for since, until in facts.holds(name))
    ):
        spare = any(entry.count > 1 and entry.slot > round_.time for _, entry in facts.told(name))
        if not (told or spare or facts.is_waiting(name, round_.time, facts.end)):
            yield "a round was overtaken, and not counted", where
    if earliest > last and facts.is_calm(round_.time, last):
        culprits = [
            each for each in round_.needs if ready_at(facts, round_, each, surely=True) > overtaken - PROMPT
        ]
        for run in facts.status(name, last).get("recentRuns", ()):
            is_it = clock(round_.time) in run["scheduledAt"] and run["outcome"] == "Missed"
            if is_it and not any(each in run["message"] for each in culprits):
                yield "a missed round does not name who failed", f"{where}: {run['message']}"


def _not_tried_by_hand(facts, name, round_):
    """Rule 4, where each upstream is run by hand once, between a round that has run and the next."""
    if not (ran := facts.ran(name, round_.time)):
        return
    since, until, tried = ran[0].began, min(round_.next.needs.values()) - 60, []
    for upstream in round_.needs:
        runs = [
            each for each in facts.runs(upstream) if each.origin == "manual" and since < each.began < until
        ]
        if len(runs) != 1 or not _is_plain(facts, runs[0]) or facts.may_be_cancelled(runs[0]):
            return
        tried += runs
    due = max(each.ended for each in tried)
    if due > min(until, facts.end - 60) or not facts.is_calm(since, due + 60) or facts.may_be_held(name, due):
        return
    if facts.life(name, since)[1] > due + 60 and not any(
        since < each.began <= due + 60 for each in facts.runs(name)
    ):
        yield "a chain that was tried by hand did not go on", f"{name} at {clock(due)}"


def _has_had_rounds(facts, name, time):
    """An object that only follows has no slots until it has seen each of its upstreams."""
    since = facts.life(name, time)[0]
    return facts.cadence(name) or all(
        any(start < time and since < end for start, end in facts.lives(each))
        for each in facts.spec(name)["after"]
    )


@remembered
def open_rounds(facts, name):
    """Those that came while the follower was there."""
    return [
        each
        for each in rounds_of(facts, name)
        if each.time < facts.end
        and _is_whole(facts, each)
        and all(_has_had_rounds(facts, upstream, each.time) for upstream in each.needs)
        and any(start < facts.around(each.time)[0] and each.time < end for start, end in facts.lives(name))
    ]


def after_works_in_rounds(facts):
    for name in [each for each in facts.scheduled if "after" in facts.spec(each)]:
        yield from _out_of_order(facts, name, rounds_of(facts, name))
        if any("fromCronJob" in facts.spec(each) for each in facts.spec(name)["after"]):
            continue  # The slots that a CronJob runs are not the Schedule's.
        for round_ in open_rounds(facts, name):
            yield from _lost(facts, name, round_)
            if not facts.cadence(name):
                yield from _not_tried_by_hand(facts, name, round_)
        for round_ in () if facts.cadence(name) else rounds_of(facts, name):
            yield from _passed_over(facts, name, round_)
