"""What a leader remembers of a follower's rounds."""

from dataclasses import dataclass

from basalt.api.status.run import Run
from basalt.core.runs import lifecycle
from basalt.core.state import Memory
from basalt.core.turn import Turn


@dataclass(slots=True)
class OrderMemory(Memory):
    never_due: frozenset[str] = frozenset()
    """Rounds from before this term that were still open in it, so no earlier leader launched them."""
    paused_since: float | None = None
    """If the object was paused at its last turn, the moment up to which it had accepted its rounds."""
    released: bool = False
    """A round has become due in this turn."""


@dataclass(slots=True)
class Released:
    """The finding that a round is due since a moment. With None, it is open again."""

    run: Run
    at: float | None

    def apply(self, turn: Turn) -> None:
        lifecycle.make_due(self.run, self.at)
        turn.memory[OrderMemory].released |= self.at is not None
