"""With `forEach`, a try takes just the rows that are left, and a run counts the rows of all its tries.

The other oracles judge the rows of a try as one piece of work.
"""

from collections import Counter
from itertools import combinations, pairwise

from basalt.api.instant import instant
from rig.simulation.observed.rows import ROWS
from rig.simulation.oracles.facts import clock
from rig.simulation.oracles.tries import chains


def _served(tries):
    return {each.row for work in tries for each in work.rows if each.succeeded}


def _wrong_rows(facts, tries):
    is_calm = facts.is_calm(tries[0].began, tries[-1].ended)
    for work in tries:
        ids = Counter((each.row, each.tick["runId"]) for each in work.rows)
        if len(ids) > len(dict(ids.keys())) or (work.means == "job" and max(ids.values()) > 1):
            yield "a row ran twice in one try"
    for earlier, later in pairwise(tries):
        failed, taken = {each.row for each in earlier.rows} - _served([earlier]), {e.row for e in later.rows}
        if taken - failed and earlier.stopped > facts.end:
            yield "a try took a row that had not failed"
        if failed - taken and is_calm and not facts.may_be_cancelled(later):
            yield "a try left out a row that had failed"


def _miscounted(facts, name, tries):
    first, last = tries[0], tries[-1]
    runs = (
        run
        for body in filter(
            None, facts.record.objects[name].during(last.began, facts.around(last.ended)[1] + 4000)
        )
        for run in body.get("status", {}).get("recentRuns", ())
        if first.tick["runId"] in (run["runId"], run.get("firstRunId"))
    )
    if (run := next(runs, None)) is None:
        return
    counts, served = run.get("rows", {}), _served(tries)
    is_whole = facts.is_retry(first) or len(served) + counts.get("skipped", 0) >= len(ROWS)
    if run["outcome"] == "Succeeded" and not is_whole:
        yield "a run succeeded without one of its rows"
    # A cancel gives up the calls that are under way, even those whose replies are on the wire.
    is_seen = last.ended <= instant(run["finishedAt"]) + (-0.05 if run["outcome"] == "Cancelled" else 1)
    if is_seen and facts.is_calm(first.began, last.ended):
        begun = {each.row for work in tries for each in work.rows}
        left = counts.get("failed", 0) + counts.get("missed", 0)
        if counts.get("sent") != len(served) or (run["outcome"] == "Failed" and left < len(begun - served)):
            yield "a run miscounted its rows"


def _repeated_by_hand(facts, name):
    for work in filter(facts.is_retry, facts.runs(name)):
        same = (each for each in facts.runs(name) if each.slot == work.slot and each.began < work.began)
        sure = [each for each in same if facts.was_seen_to_end(each) and not facts.may_be_cancelled(each)]
        if _served([e for e in sure if e.origin != "backfill" and not e.overrides]) & {
            e.row for e in work.rows
        }:
            yield "a retry took a row that had succeeded", f"{name} for {clock(work.slot)}"


def _overlaps(facts, name):
    rows = sorted((each for work in facts.runs(name) for each in work.rows), key=lambda each: each.began)
    for earlier, later in combinations(rows, 2):
        if earlier.row == later.row and later.began < earlier.gone:
            yield "a row began beside its own Pod", f"{name} at {clock(later.began)}"


def rows_are_tried_and_counted_one_by_one(facts):
    for name in [each for each in facts.scheduled if "forEach" in facts.spec(each)]:
        for tries in chains(facts, name):
            for kind in (*_wrong_rows(facts, tries), *_miscounted(facts, name, tries)):
                yield kind, f"{name}, {tries[0].origin} of {clock(tries[0].slot)}"
        yield from _repeated_by_hand(facts, name)
        if facts.spec(name).get("concurrencyPolicy") == "Forbid":
            yield from _overlaps(facts, name)
