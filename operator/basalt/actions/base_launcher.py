"""What the launchers outside the cluster share."""

from abc import abstractmethod
from collections.abc import Hashable

from basalt.actions.launcher import Launcher
from basalt.actions.message import broker_address, fault_of, queue_of
from basalt.api.actions.action import Action
from basalt.api.reasons import Problem
from basalt.core.identity import Owner
from basalt.egress import Egress
from basalt.egress.refusal import Permit


class BaseLauncher(Launcher):
    """By default there is one route for each broker, which keeps no mark."""

    def __init__(self, egress: Egress, permit: Permit) -> None:
        self._egress, self._permit = egress, permit

    @abstractmethod
    async def check(self, owner: Owner, action: Action) -> None:
        """Raise the Refusal that a launch would meet before it dials."""

    def route(self, owner: Owner, action: Action) -> Hashable:
        return broker_address(owner, queue_of(action))

    async def verify(self, owner: Owner, action: Action) -> Problem | None:
        return await fault_of(self.check(owner, action))
