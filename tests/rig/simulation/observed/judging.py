"""Judging an observed history, and cutting one that fails down to what it needs."""

import json

from rig.simulation.observed.play import Play
from rig.simulation.oracles import breaches


def judge(history):
    return breaches(Play(history).run())


def shrink(history, kind):
    """Leave out every step that this kind of breach does not need."""
    for step in reversed(history["steps"]):
        shorter = {**history, "steps": [each for each in history["steps"] if each is not step]}
        if kind in judge(shorter):
            history = shorter
    return history


def failure_of(history):
    return "; ".join(f"{kind} ({place})" for kind, place in judge(history).items()) or None


def explain(history):
    """None if the history keeps the promise; otherwise what breaks, and a short history that shows it."""
    if (kind := next(iter(judge(history)), None)) is None:
        return None
    short = shrink(history, kind)
    return f"{failure_of(short)}\nReplay it with:\nscripts/simulate --replay '{json.dumps(short)}'"
