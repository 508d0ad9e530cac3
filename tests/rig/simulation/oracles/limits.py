"""Limits count what is running: neither less, nor more."""

import json
import math

from rig.simulation.oracles.facts import clock

LETS_GO = 100
"""How long after work has gone it may still hold a place."""


def _counts_until(facts, work):
    """Only Pods can be watched until they have gone. Basalt lets go of other work when it is told to."""
    if work.means in ("job", "cronjob"):
        return work.gone
    steps = facts.asked(work.name, "cancel", "delete", "label")
    steps += facts.asked(facts.namespace(work.name), "label_namespace")
    asked = [at for at in steps if at > facts.around(work.began)[0]]
    lost = [start for start, end in facts.disturbances if end > work.began] if work.means == "call" else []
    return min(work.gone, *asked, *lost, math.inf)


def _beside(facts, work, names):
    return [
        other
        for name in names
        for other in facts.runs(name)
        if other.tick["runId"] != work.tick["runId"]
        and other.began <= work.began < _counts_until(facts, other)
    ]


def _overlaps(facts, name):
    policy = facts.cast[name].get("cronJob", {}) | facts.spec(name)
    if policy.get("concurrencyPolicy", "Allow") != "Allow" and "forEach" not in policy:
        for work in facts.runs(name):
            for other in _beside(facts, work, [name]):
                whose = (
                    "its own" if other.uid == work.uid or None in (other.uid, work.uid) else "its namesake's"
                )
                yield f"a run began beside {whose} Pods", f"{name} at {clock(work.began)}"


def _crowding(facts, group, limit):
    def takes_a_place(work):
        start, _ = facts.around(work.began)
        if facts.life(group, start) != facts.life(group, work.began):
            return False  # Deleting a group starts every run that waits, however late that is seen.
        return work.means != "message" and all(
            group in facts.groups_of(work.name, at) for at in (start, work.began)
        )

    for work in [each for name in facts.scheduled for each in facts.runs(name) if takes_a_place(each)]:
        beside = [each for each in _beside(facts, work, facts.scheduled) if takes_a_place(each)]
        if len(beside) >= limit:
            left = any(
                group not in facts.groups_of(each.name, work.began)
                or facts.body(each.name, work.began)["metadata"]["uid"] != each.uid
                for each in beside
            )
            cause = ", with the Pods of a member that had left" if left else ""
            yield f"a group was above its limit{cause}", f"{work.name} at {clock(work.began)}"


def _silent_about_a_member(facts, group):
    for name in facts.scheduled:
        for work in facts.runs(name):
            if work.means == "message" and facts.is_calm(work.began - 60, work.began):
                shown = [facts.status(each, work.began).get("conditions") for each in (name, group)]
                says_so = "maxActive" in json.dumps(shown) or "limit" in json.dumps(shown)
                is_settled = (
                    group in facts.groups_of(name, work.began - 60)
                    and facts.life(name, work.began)[0] < work.began - 60
                )
                if is_settled and group in facts.groups_of(name, work.began) and not says_so:
                    yield "a limit could not apply to a member, and nothing said so", name


def _is_held_in_mid_slot(facts, run, work, time):
    """A row whose reply was lost has yet to go out, and a pause holds back the rest of a slot."""
    has_rows_left = run.get("rows", {}).get("toDo") and not facts.was_seen_to_end(work)
    return has_rows_left and any(since <= time < until for since, until in facts.holds(work.name))


def _held_by_nothing(facts, name):
    by_id = {each.tick["runId"]: each for each in facts.runs(name)}
    for time in facts.instants(LETS_GO):
        for run in facts.status(name, time).get("active", ()):
            work = by_id.get(run["runId"])
            is_over = work and max(work.gone, work.ended) < time - LETS_GO
            if is_over and not _is_held_in_mid_slot(facts, run, work, time):
                yield "a run stayed active after its Pods had gone", f"{name} at {clock(time)}"


def _idle(facts, group, limit):
    for time in facts.instants(LETS_GO):
        runs = [each for name in facts.scheduled for each in facts.runs(name) if each.means != "message"]
        if sum(each.began <= time and time - LETS_GO < max(each.gone, each.ended) for each in runs) >= limit:
            continue
        for name in facts.scheduled:
            waiting = [
                {
                    run["runId"]
                    for run in facts.status(name, at).get("waiting", ())
                    if run.get("reason") == "WaitingForGroup"
                }
                for at in (time - 30, time)
            ]
            is_busy = any(each.began <= time and time - LETS_GO < each.gone for each in facts.runs(name))
            if set.intersection(*waiting) and not is_busy:
                yield "a run waited for a place that was free", f"{name} in {group} at {clock(time)}"


def _starved(facts, group):
    """However slow the API server is, places that could serve every slot are used."""
    steps = [step for step in facts.record.steps if step[1] != "look"]
    if [step[1] for step in steps] != ["slow_api"] or any(
        each.conduct.takes > 5 for each in facts.record.work
    ):
        return
    ((at, _, seconds, reply_time),) = steps
    if not any(at + seconds / 4 < each.began < at + seconds for each in facts.record.work):
        yield "a group stood idle while its members' slots passed", group
    for name in facts.scheduled if reply_time <= 5 else ():
        if any(entry.outcome == "Missed" for _, entry in facts.told(name)):
            yield "a slot was missed beside places that were free", f"{name} in {group}"


def limits_count_what_is_running(facts):
    for name in facts.scheduled:
        yield from _overlaps(facts, name)
        yield from _held_by_nothing(facts, name)
    for group in facts.groups:
        if limit := facts.spec(group).get("maxActive"):
            yield from _crowding(facts, group, limit)
            yield from _silent_about_a_member(facts, group)
            yield from _idle(facts, group, limit)
            yield from _starved(facts, group)
