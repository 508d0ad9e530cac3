"""Under `retry`, no try is lost, repeated, early or unsafe, and only the last one is told."""

import math
from collections import defaultdict
from itertools import pairwise

from basalt.api.instant import instant
from rig.simulation.oracles.facts import PROMPT, clock, remembered

SEEN_IN = 45
"""How long after work has failed the operator may still be reading why."""
LEFT_FOR = 1800
"""At the end of a history, nothing is paused and no work takes this long."""


@remembered
def chains(facts, name):
    """The tries of each run. A call that a new leader sends again under the same id is one try."""
    found, seen = defaultdict(list), set()
    for work in facts.runs(name):
        if work.means != "call" or work.tick["runId"] not in seen:
            runs = found[work.uid, work.origin, work.slot, work.overrides]
            runs.append([work]) if work.attempt == 1 or not runs else runs[-1].append(work)
        seen.add(work.tick["runId"])
    return [tries for runs in found.values() for tries in runs]


def _pause(facts, work):
    """The least and the most that may follow this try. The histories write both fields in seconds."""
    retry = facts.spec(work.name)["retry"]
    delay, limit = (int(retry[key][:-1]) for key in ("delay", "maxDelay"))
    longest = min(delay * 2 ** (work.attempt - 1) * 1.25, limit)
    return longest * 0.8, longest


def _next_slot(facts, work):
    """When the tries of its run end."""
    spec = facts.spec(work.name)
    if "forEach" in spec and facts.is_retry(work) and work.slot in facts.cadence(work.name):
        return next(slot for slot in facts.cadence(work.name) if slot > work.slot)
    if work.origin != "schedule" or spec.get("catchUp") == "All" or spec.get("concurrencyPolicy") == "Wait":
        return math.inf
    slots = facts.cadence(work.name) or facts.cadence(spec["after"][0])
    return next(slot for slot in slots if slot > work.slot)


def _wrong_try(facts, earlier, later):
    sent_again = [each for each in facts.runs(later.name) if each.tick["runId"] == earlier.tick["runId"]]
    if later.attempt != earlier.attempt + 1 or later.tick["runId"] == earlier.tick["runId"]:
        yield "a try was repeated or left out"
    elif later.attempt > facts.spec(later.name)["retry"]["attempts"]:
        yield "a run got too many tries"
    elif sent_again[-1].succeeded and earlier.stopped == math.inf:
        yield "a run that had succeeded was tried again"
    elif later.began < sent_again[-1].gone:
        yield "a try began beside the work of the one before"
    elif earlier.conduct.lost and facts.is_calm(earlier.began, later.began):
        yield "a try followed a Pod that nobody saw stop"
    elif later.began < min(earlier.ended, earlier.stopped) + _pause(facts, earlier)[0] - 1:
        yield "a try began before its pause was over"
    elif facts.around(later.began)[0] > _next_slot(facts, earlier):
        yield "a try began after the next slot had come"


def _is_free(facts, work, start, end):
    """Whether no pause, and no other work of the object or of its group, can have held a try back."""
    name = work.name
    rivals = facts.scheduled if facts.groups_of(name, start) else [name]
    is_limited = facts.spec(name).get("concurrencyPolicy", "Allow") != "Allow" or len(rivals) > 1
    others = (each for rival in rivals for each in facts.runs(rival) if each is not work and is_limited)
    return not (
        any(since <= end and start <= until for since, until in facts.holds(name))
        or any(each.began <= end and start <= facts.around(each.gone)[1] + 100 for each in others)
    )


def _is_owed_a_try(facts, work):
    is_plain = work.conduct.fails and not work.conduct.lost and work.stopped == math.inf
    if not is_plain or work.attempt >= facts.spec(work.name)["retry"]["attempts"] or work.ended > facts.end:
        return False
    if not facts.was_seen_to_end(work) or work.conduct.takes > 1000:  # That is past any timeout.
        return False
    due = facts.around(work.ended + SEEN_IN)[1] + _pause(facts, work)[1]
    by = facts.around(facts.around(due)[1] + PROMPT)[1] + SEEN_IN
    was_cancelled = any(
        facts.around(work.began)[0] <= facts.around(at)[1] and at <= by
        for at in facts.asked(work.name, "cancel")
    )
    # Where status is the only record, a failover can leave the fate of a launch unknown.
    is_in_doubt = work.means == "call" and not facts.is_calm(work.began, by)
    if was_cancelled or is_in_doubt or by > min(_next_slot(facts, work), facts.end):
        return False
    return _is_free(facts, work, work.ended, by)


def _miscounted(facts, name, tries):
    last = tries[-1]
    failed = {each.tick["runId"] for each in tries[:-1]}
    for notice in facts.notices(name, "onFailure"):
        failure = notice.tick.get("failure", {})
        if failure.get("runId") in failed and failure.get("outcome"):
            yield "onFailure was told before the last try"
    if last.origin == "schedule" and len(tries) > 1:
        counted = [
            at for at, entry in facts.told(name) if (entry.slot, entry.trigger) == (last.slot, "schedule")
        ]
        if len(counted) > 1 or any(at < last.began - PROMPT for at in counted):
            yield "a slot was counted before its last try"


def tries_follow_their_rules(facts):
    for name in [each for each in facts.scheduled if "retry" in facts.spec(each)]:
        for tries in chains(facts, name):
            found = [kind for pair in pairwise(tries) for kind in _wrong_try(facts, *pair)]
            found += _miscounted(facts, name, tries)
            if tries[0].attempt != 1:
                found.append("a try was repeated or left out")
            if _is_owed_a_try(facts, tries[-1]):
                found.append("a try was lost")
            for kind in found:
                yield kind, f"{name}, {tries[0].origin} of {clock(tries[0].slot)}"
        for run in facts.status(name, facts.end).get("waiting", ()):
            if "retryAt" in run and instant(run["retryAt"]) < facts.end - LEFT_FOR:
                yield "a run was left waiting for a try", f"{name}, {run['runId']}"
