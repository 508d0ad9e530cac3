"""What a check in the admission chain can say of a waiting run."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from basalt.api.reasons import Outcome, Problem, Reason
from basalt.api.status.run import Run
from basalt.core.effects import Request


@dataclass(frozen=True, slots=True)
class Start:
    pass


@dataclass(frozen=True, slots=True, eq=False)
class Wait:
    until: float = math.inf
    """When to ask again, if nothing else has changed by then."""
    request: Request | None = None
    """What would end the wait. No other run is judged meanwhile."""
    problem: Problem | None = None
    """What the run says meanwhile."""
    brief: bool = False
    """It ends with the next reply or write, so the run keeps its place and what it says."""
    blocks: bool = False
    """It is the run's turn next, so those behind it cannot take the room or the place."""
    holds_later_slots: bool = False
    """Where slots queue, the later ones wait for the same."""


@dataclass(frozen=True, slots=True)
class Skip:
    """The run will never be launched."""

    outcome: Outcome
    reason: Reason
    message: str


@dataclass(frozen=True, slots=True)
class Replace:
    """The run starts once these have been stopped."""

    runs: Sequence[Run]


Verdict = Start | Wait | Skip | Replace
START = Start()
EARLIER_RUNS = Wait(blocks=True)
OTHER_LAUNCH = Wait(brief=True)
