"""What the controller needs of the world. The operator, the simulation and the benchmark each provide it."""

from typing import Protocol

from basalt.core.effects import Effect
from basalt.core.state import State
from basalt.runtime.cache.entry import Entry


class Outside(Protocol):
    def carry_out(self, entry: Entry, state: State, effect: Effect) -> None:
        """Begin an effect. It is wanted only for as long as `Controller.is_current` says."""

    def withdraw(self, state: State) -> None:
        """Stop whatever is under way for this state."""

    def removed(self, entry: Entry) -> None:
        """An object that this replica led has been deleted, or has moved to another shard.

        The entry still has its state, if it had any.
        """

    def wake(self) -> None:
        """There is new work for `tick`, `work` or `next_write`."""

    def crashed(self, entry: Entry, error: Exception) -> None: ...
