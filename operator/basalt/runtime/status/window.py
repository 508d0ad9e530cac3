"""How many requests of one kind to have in flight. The number follows the API server's latency.

Once the server is saturated, more requests only queue there. They then hold up everyone else's requests, and
the watches by which other controllers hear of changes.
"""

import math

TOLERANCE = 3
"""A reply that takes this many times as long as the quickest one shows that requests queue."""
REMEMBERED = 600
"""For how many seconds the quickest reply stays the measure."""


class Window:
    def __init__(self, fewest: int, most: int) -> None:
        self._fewest, self._most = fewest, most
        self.size = most
        self._quickest, self._quickest_at = math.inf, -math.inf

    def note(self, sent: float, answered: float) -> None:
        latency = max(answered - sent, 0.001)
        if latency <= self._quickest or abs(answered - self._quickest_at) > REMEMBERED:
            self._quickest, self._quickest_at = latency, answered
        step = 1 if latency < TOLERANCE * self._quickest else -1
        self.size = min(max(self.size + step, self._fewest), self._most)
