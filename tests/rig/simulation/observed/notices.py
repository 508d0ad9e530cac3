"""Giving a history's objects `notices` and its cluster a name, and changing both while it plays."""

import random

_ROUTES = (
    {},
    {"severity": "warning"},
    {"labels": {"team": "billing"}, "runbook": "https://wiki.example/billing"},
    {"labels": {"team": "search", "tier": "1"}, "severity": "info"},
)


def add_notices(script):
    """It draws from a stream of its own, so the rest of the history is the same with or without it."""
    history = script.history
    draw = random.Random(f"notices {history['family']} {history['seed']}")
    if draw.random() < 0.4:
        return
    history["clusterName"] = draw.choice((None, "eu-west"))
    failures = [at for at, verb, *_ in history["steps"] if verb == "next"] or [60]

    def moment():
        return min(draw.choice(failures) + draw.uniform(0, 2400), script.eventful)

    for name, cast in history["objects"].items():
        threshold = draw.choice(({}, {}, {"afterFailures": 1}, {"afterFailures": 2}, {"afterFailures": 3}))
        cast["spec"] = cast["spec"] | {"notices": threshold | draw.choice(_ROUTES)}
        for _ in range(draw.choice((0, 3, 6))):
            script.step(moment(), "set", name, "notices", threshold | draw.choice(_ROUTES) or None)
    if draw.random() < 0.4:
        script.step(moment(), "rename_cluster", draw.choice((None, "us-east")))
