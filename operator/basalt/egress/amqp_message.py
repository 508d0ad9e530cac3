"""A message for RabbitMQ. This loads no client library, which is slow to import."""

from dataclasses import dataclass, field
from typing import Any

PERSISTENT = 2


@dataclass(frozen=True, slots=True)
class Publication:
    """A persistent JSON message."""

    exchange: str
    routing_key: str
    id: str
    body: bytes = field(repr=False)
    headers: dict[str, Any] | None = field(default=None, repr=False)
    priority: int | None = None
    expiry: float | None = None

    def properties(self) -> dict[str, Any]:
        return {
            "headers": self.headers or {},
            "content_type": "application/json",
            "content_encoding": "utf-8",
            "delivery_mode": PERSISTENT,
            "priority": self.priority or 0,
            "correlation_id": self.id,
            "expiration": None if self.expiry is None else str(int(self.expiry * 1000)),
            "message_id": self.id,
            "app_id": "basalt",
        }
