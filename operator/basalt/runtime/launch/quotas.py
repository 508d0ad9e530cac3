"""Which namespaces have a ResourceQuota that a staged Job would use up."""

from collections.abc import Callable

from basalt.cluster.client import Api, ApiError
from basalt.cluster.resources import QUOTAS
from basalt.core.herds import counts_gated_pods

REMEMBERED = 10
"""For how many seconds an answer serves, so that a herd costs its namespace few lists."""


class Quotas:
    def __init__(self, api: Api, clock: Callable[[], float]) -> None:
        self._api, self._clock = api, clock
        self._known: dict[str, bool] = {}
        self._since = 0.0

    async def leave_room(self, namespace: str) -> bool:
        """False also if the quotas cannot be read."""
        if abs((now := self._clock()) - self._since) > REMEMBERED:
            self._known, self._since = {}, now
        if (room := self._known.get(namespace)) is None:
            try:
                room = not counts_gated_pods(await self._api.list(QUOTAS.path(namespace)))
            except ApiError:
                room = False
            self._known[namespace] = room
        return room
