"""Incidents mirror state."""

from rig.simulation.observed.script import HOOKS
from rig.simulation.oracles.facts import PROMPT, clock
from rig.simulation.oracles.needs import need_of
from rig.simulation.oracles.notices import has_failed_enough, misrouted

TOLD_IN = 60
GATHERED_IN = 6 * 60
"""A group's notices are five minutes apart."""
RESENT_IN = 60
"""How long an Alertmanager that has restarted may lack an alert."""
EXPIRES_IN = 16 * 60
"""How long an alert may outlive its cause at a replica that was not told."""
RETRIED_IN = 130
TRIED_EVERY = 30
STEADY_FOR = 11 * 60
"""The incident of an object that has flapped stays open for ten minutes after its last failure."""


def _receiver_of(facts, name):
    hook = facts.spec(name).get("onFailure") or facts.spec(name).get("onError")
    return next((each for each in facts.world.receivers if HOOKS[each] == hook), None)


def _need(facts, name, members, start, end):
    """Whether it needed a person throughout that time, or at no time in it. Otherwise None."""
    exists = {bool(body) for body in facts.record.objects[name].during(start, end)}
    needs = [set(need_of(facts, member).during(start, end)) for member in members]
    if exists == {True} and {True} in needs:
        return True
    return False if exists == {False} or all(each == {False} for each in needs) else None


def _is_owed(facts, name, members, start, end):
    """Whether it needed a person throughout that time, for a member that `afterFailures` does not excuse."""
    due = [each for each in members if all(has_failed_enough(facts, name, each, at) for at in (start, end))]
    return _need(facts, name, due, start, end)


def _lost_its_leader_in_an_outage(facts, receiver, deleted):
    """Only the leader that saw a deletion knows of it, so it must last until the receiver is back."""
    until = deleted + PROMPT
    for start, end in sorted(receiver.outages):
        if start <= until and deleted < end:
            until = max(until, end + TRIED_EVERY + PROMPT)
    return any(deleted <= at <= until for at in facts.record.depositions)


def _was_deleted_unseen(facts, name, receiver, time):
    return any(
        not facts.is_calm(end, end + 5) or _lost_its_leader_in_an_outage(facts, receiver, end)
        for _, end in facts.lives(name)
        if end <= time
    )


def _mirrors(facts, name, kind, members):
    receiver = facts.world.receivers[kind]
    opens_in = GATHERED_IN if name in facts.groups else TOLD_IN
    closes_in = EXPIRES_IN if getattr(receiver, "replicas", 1) > 1 else opens_in
    settles_in = RETRIED_IN + (RESENT_IN if kind == "alertmanager" else 0)
    for time in facts.instants(opens_in + RETRIED_IN):
        if any(start <= time <= end + settles_in for start, end in receiver.outages):
            continue
        is_open, where = receiver.is_open(name, time), f"{name} at {kind}, {clock(time)}"
        if not is_open and _is_owed(facts, name, members, time - opens_in, time):
            yield "it needed a person, and no incident was open", where
        settled_for = EXPIRES_IN if getattr(receiver, "replicas", 1) > 1 else TOLD_IN
        if facts.life(name, time) and misrouted(facts, name, kind, time, settled_for):
            yield "an incident was open under a routing that no longer applied", where
        flaps = (
            sum(len(each.pages) for each in facts.notices(name, "onFailure", "onError") if each.at < time) > 2
        )
        well_for = max(closes_in, STEADY_FOR if flaps and facts.life(name, time) else 0)
        is_stale = is_open and _need(facts, name, members, time - well_for, time) is False
        if is_stale and not _was_deleted_unseen(facts, name, receiver, time):
            state = "was well" if facts.life(name, time) else "had been deleted"
            yield f"it {state}, and its incident was open", where


def _hidden(facts, group, kind):
    for member in facts.scheduled:
        need = need_of(facts, member)
        since = next((at for at, needs in zip(need.times, need.values, strict=True) if needs), None)
        if since is None or (by := since + GATHERED_IN) > facts.end or not facts.is_calm(since, by):
            continue
        if any(
            start <= by and since <= end + RETRIED_IN for start, end in facts.world.receivers[kind].outages
        ):
            continue
        pages = [page for each in facts.notices(group, "onFailure") if each.at <= by for page in each.pages]
        if _is_owed(facts, group, [member], since, by) and not any(member in page for page in pages):
            yield "a member's failure paged nobody", f"{member} at {kind}, {clock(since)}"


def incidents_mirror_state(facts):
    for name in facts.cast:
        if (kind := _receiver_of(facts, name)) and name in facts.groups:
            yield from _mirrors(facts, name, kind, facts.scheduled)
            yield from _hidden(facts, name, kind)
        elif kind:
            yield from _mirrors(facts, name, kind, [name])
