"""The namespaces that share a group learn nothing of each other, and take turns for its places."""

import json
from collections import Counter

from rig.simulation.oracles.facts import clock

MOST_IN_A_WAIT = 2
"""A namespace may be the last in one round and the first in the next."""


def _leaks(facts, name):
    others = [each for each in facts.scheduled if facts.namespace(each) != facts.namespace(name)]
    secrets = {*others, *map(facts.namespace, others)}
    shown = [body.get("status") for body in facts.record.objects[name].values if body]
    text = json.dumps([shown, [each.tick for each in facts.record.deliveries if each.name == name]])
    for secret in sorted(secrets):
        if secret in text:
            yield "a team was shown another team's name", f"{name} saw {secret}"


def _is_in_line(facts, group, name, time):
    waiting = facts.status(name, time).get("waiting", ())
    return group in facts.groups_of(name, time) and any(
        each.get("reason") == "WaitingForGroup" for each in waiting
    )


def _crowded_out(facts, group, name):
    """Count the places that other namespaces took while the object waited, and its own took none."""
    runs = [each for member in facts.scheduled for each in facts.runs(member)]
    taken, since = Counter(), None
    for work in sorted(runs, key=lambda each: each.began):
        namespace, since = facts.namespace(work.name), since or work.began
        is_passed = namespace != facts.namespace(name) and all(
            _is_in_line(facts, group, name, at) for at in (since, work.began - 5, work.began)
        )
        if not (is_passed and facts.is_calm(since, work.began)):
            taken, since = Counter(), None
        elif group in facts.groups_of(work.name, work.began):
            taken[namespace] += 1
            if taken[namespace] > MOST_IN_A_WAIT:
                yield "one team crowded another out of the line", f"{name} at {clock(work.began)}"


def teams_are_kept_apart(facts):
    for group in [each for each in facts.groups if "namespaceSelector" in facts.spec(each)]:
        for name in facts.scheduled:
            yield from _leaks(facts, name)
            yield from _crowded_out(facts, group, name)
