"""What a check in the admission chain can say of a waiting run."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from basalt.api.reasons import Outcome, Problem
from basalt.api.status.run import Run
from basalt.core.effects import Request


class Why(Enum):
    """What a run waits for."""

    SPREAD = auto()
    PAUSE = auto()
    CRON_JOB = auto()
    CLAIM = auto()
    STATUS_WRITE = auto()
    OTHER_LAUNCH = auto()
    REFUSED = auto()
    MARK = auto()
    EARLIER_RUNS = auto()
    HOOK = auto()
    UPSTREAM = auto()
    GROUP_FAULT = auto()
    PLACE = auto()
    PLACE_WRITE = auto()


@dataclass(frozen=True, slots=True)
class Start:
    pass


@dataclass(frozen=True, slots=True)
class Wait:
    why: Why
    until: float = math.inf
    """When to ask again, if nothing else has changed by then."""
    request: Request | None = None
    """What would end the wait."""
    problem: Problem | None = None
    """What the run says meanwhile."""


@dataclass(frozen=True, slots=True)
class Skip:
    """The run will never be launched."""

    outcome: Outcome
    problem: Problem


@dataclass(frozen=True, slots=True)
class Replace:
    """The run starts once these have been stopped."""

    runs: Sequence[Run]


Verdict = Start | Wait | Skip | Replace
START = Start()
