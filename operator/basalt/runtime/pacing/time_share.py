"""Each namespace's share of the controller's time.

Taking turns object by object is fair only while all objects are about as quick. So a namespace whose object
was slow sits out until the others have had as much time, unless they have nothing to do.
"""

from collections.abc import Iterable

SLOW = 0.0005
"""Seconds. An ordinary object takes a tenth of this."""
LONGEST_PAUSE = 0.25
"""A turn can also seem slow because the process was not running, or because the clock was stepped."""


class TimeShare:
    def __init__(self) -> None:
        self._spent = 0.0
        """The time that all quick turns have taken."""
        self._paused_until: dict[str, float] = {}
        """In terms of `_spent`."""

    def charge(self, namespace: str, seconds: float) -> None:
        if seconds > SLOW:
            self._paused_until[namespace] = self._spent + min(seconds, LONGEST_PAUSE)
        elif seconds > 0:
            self._spent += seconds

    def choose(self, namespaces: Iterable[str]) -> str:
        """The first of these that is not sitting out, or else the very first."""
        paused = self._paused_until
        for namespace in namespaces:
            if namespace not in paused:
                return namespace
            if paused[namespace] <= self._spent:
                del paused[namespace]
                return namespace
        return next(iter(namespaces))
