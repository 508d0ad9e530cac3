"""Finding a cycle of `after`. The operator and `basalt validate` both do, each in its own graph."""

from collections import deque
from collections.abc import Callable, Iterable
from typing import TypeVar

_T = TypeVar("_T")


def find_cycle(start: _T, upstreams_of: Callable[[_T], Iterable[_T]]) -> list[_T] | None:
    """A shortest way from `start` through its upstreams back to itself, with `start` at both ends."""
    reached_from: dict[_T, _T] = {}
    pending = deque([start])
    while pending and start not in reached_from:
        for upstream in upstreams_of(current := pending.popleft()):
            if upstream not in reached_from:
                reached_from[upstream] = current
                pending.append(upstream)
    if start not in reached_from:
        return None
    way = [start, reached_from[start]]
    while way[-1] != start:
        way.append(reached_from[way[-1]])
    return way[::-1]
