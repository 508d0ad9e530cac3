"""One thing that a change does to an object."""

from enum import IntEnum
from typing import NamedTuple


class Gravity(IntEnum):
    """The report begins with the gravest."""

    STOPS = 0
    SLOTS = 1
    STARTS = 2
    SETTING = 3


class Change(NamedTuple):
    gravity: Gravity
    words: str
    """Basalt's own words, with {} in place of each value. They never hold text from a manifest."""
    values: tuple[str, ...] = ()
    """Text from a manifest, which the report keeps from being read as markup."""

    def then(self, words: str, *values: str) -> "Change":
        return Change(self.gravity, self.words + words, self.values + values)


def say(gravity: Gravity, words: str, *values: str) -> Change:
    return Change(gravity, words, values)
