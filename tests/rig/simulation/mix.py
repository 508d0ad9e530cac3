"""Every family of history behind one interface, and which family a seed plays by default."""

import random

from rig.simulation import fleet_histories, histories, rows
from rig.simulation.observed import families, judging


def _together(seed, length):
    return histories.generate_together(seed, length, awaited=random.Random(seed).random() < 0.5)


_OF_LAUNCHES = {
    "launches": histories.generate,
    "together": _together,
    "rows": rows.generate,
    "fleet": fleet_histories.generate,
}
FAMILIES = (*_OF_LAUNCHES, *families.FAMILIES)
_MIX = ("launches", *FAMILIES, "launches", "launches", "order", "order", "limits", "incidents")


def family_of(seed):
    return _MIX[seed % len(_MIX)]


def generate(family, seed, length):
    return _OF_LAUNCHES[family](seed, length) if family in _OF_LAUNCHES else families.generate(family, seed)


def _player_of(history):
    if "fleet" in history:
        return fleet_histories
    return judging if "family" in history else rows if "table" in history else histories


def failure_of(history):
    return _player_of(history).failure_of(history)


def explain(history):
    return _player_of(history).explain(history)
