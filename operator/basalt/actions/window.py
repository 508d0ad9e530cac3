"""How many Jobs are posted at once. The number follows the API server's latency.

Once the server is saturated, more requests only queue there. They then hold up the Job controller, which has
to make the Pods, and the watches by which it hears of the Jobs.
"""

import math

FEWEST, MOST = 6, 32
TOLERANCE = 5
"""A reply that takes this many times as long as the quickest one shows that requests are queuing."""
REMEMBERED = 600
"""For how many seconds the quickest reply stays the measure."""


class Window:
    def __init__(self) -> None:
        self.size = FEWEST
        self._quickest, self._quickest_at = math.inf, -math.inf

    def note(self, sent: float, answered: float) -> None:
        latency = max(answered - sent, 0.001)
        if latency <= self._quickest or abs(answered - self._quickest_at) > REMEMBERED:
            self._quickest, self._quickest_at = latency, answered
        step = 1 if latency < TOLERANCE * self._quickest else -1
        self.size = min(max(self.size + step, FEWEST), MOST)
