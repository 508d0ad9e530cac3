"""How many requests of one kind to have in flight. The number follows the API server's latency.

Once the server is saturated, more requests only queue there. They then hold up everyone else's requests, and
the watches by which other controllers hear of changes.
"""

import math

REMEMBERED = 600
"""For how many seconds the quickest reply stays the measure."""


class Window:
    def __init__(self, fewest: int, most: int, tolerance: float) -> None:
        """A reply that takes `tolerance` times as long as the quickest one shows that requests queue."""
        self._fewest, self._most, self._tolerance = fewest, most, tolerance
        self.size = most
        self._quickest, self._quickest_at = math.inf, -math.inf

    def note(self, sent: float, answered: float) -> None:
        latency = max(answered - sent, 0.001)
        if latency <= self._quickest or abs(answered - self._quickest_at) > REMEMBERED:
            self._quickest, self._quickest_at = latency, answered
        step = 1 if latency < self._tolerance * self._quickest else -1
        self.size = min(max(self.size + step, self._fewest), self._most)
