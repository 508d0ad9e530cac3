"""The `amqp` driver: RabbitMQ."""

from typing import TYPE_CHECKING

from basalt.api.actions.broker_url import AMQP
from basalt.api.drivers.driver import Driver

if TYPE_CHECKING:
    from basalt.api.actions.queue import Queue

MAX_ROUTING_KEY = 255


class Amqp(Driver):
    name, title = "amqp", "RabbitMQ"
    schemes, scheme_advice = AMQP, ("amqp:// for driver amqp or celery",)
    shared_options = ("exchange", "routing_key", "priority", "expires")

    def why_refused(self, queue: "Queue") -> str | None:
        if len(queue.routing_key.encode()) > MAX_ROUTING_KEY:
            return f"on RabbitMQ, name or options.routingKey has at most {MAX_ROUTING_KEY} bytes"
        return None
