"""Giving a history's Schedules `forEach`. The rows of one try together make one piece of work."""

import random
from dataclasses import replace

from rig.simulation.observed.record import Conduct
from rig.simulation.observed.script import ACTIONS

ROWS = (0, 1, 2)
_SOURCE = {"http": {"url": "http://app/customers"}}


def add_rows(script, chance):
    """It draws from a stream of its own, so the rest of the history is the same with or without it."""
    history = script.history
    draw = random.Random(f"rows {history['family']} {history['seed']}")
    if draw.random() >= chance:
        return
    schedules = [
        cast for cast in history["objects"].values() if not {"selector", "find"} & cast["spec"].keys()
    ]
    for cast in [each for each in schedules if draw.random() < 0.6] or schedules[:1]:
        means = draw.choice(("job", "call"))
        spec = {
            key: value for key, value in cast["spec"].items() if key not in ("jobTemplate", "queue", "http")
        }
        if means == "call" or spec.get("concurrencyPolicy") != "Forbid":
            spec.pop("concurrencyPolicy", None)
        cast["spec"] = spec | ACTIONS[means] | {"forEach": _SOURCE}
        cast["share"] = draw.choice((0.4, 1))


def add_row(work, number, tick, now, is_spared):
    """Whatever goes wrong with a try befalls its first row, and each other one that is not spared."""
    earlier = [each for each in work.rows if each.row == number]
    conduct = Conduct(takes=work.conduct.takes) if is_spared and work.rows else work.conduct
    row = replace(work, tick=tick, began=now, conduct=earlier[0].conduct if earlier else conduct, rows=[])
    row.row = number
    work.rows.append(row)
    return row


def sum_up(work):
    """A call that a new leader has sent again counts as it last went."""
    latest = {each.row: each for each in work.rows}.values()
    work.ended, work.gone = max(each.ended for each in latest), max(each.gone for each in latest)
    work.stopped = min(each.stopped for each in latest)
    work.succeeded = all(each.succeeded for each in latest)
