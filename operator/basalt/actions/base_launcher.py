"""What the launchers outside the cluster share."""

from abc import abstractmethod
from collections.abc import Awaitable, Callable, Hashable, Sequence

from basalt.actions.launcher import Launcher
from basalt.actions.message import broker_address, fault_of, portions, queue_of
from basalt.api.actions.action import Action
from basalt.api.reasons import Problem, Reason
from basalt.core.identity import Owner
from basalt.core.launch import Launch, Receipt, Refused
from basalt.egress import Egress, Refusal
from basalt.egress.refusal import Permit

MAX_CALL_BYTES = 2 * 1024 * 1024
"""Of payloads in one request to a broker. Redis serves nobody else while a script runs."""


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


async def in_portions(
    launches: Sequence[Launch], send: Callable[[Sequence[Launch]], Awaitable[list[Receipt]]]
) -> list[Receipt]:
    """Send one portion after another. If one meets only an outage, the rest are refused without a try."""
    receipts: list[Receipt] = []
    try:
        for portion in portions(launches, MAX_CALL_BYTES):
            receipts += (sent := await send(portion))
            problems = [each.problem for each in sent if isinstance(each, Refused)]
            if sum(each.reason is Reason.BACKEND_UNAVAILABLE for each in problems) == len(portion):
                raise Refusal(problems[0])
    except Refusal as refusal:
        receipts += [Refused(refusal.problem)] * (len(launches) - len(receipts))
    return receipts
