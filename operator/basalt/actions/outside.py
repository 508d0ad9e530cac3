"""The launchers of every action that leaves the cluster's API. A new driver is one file and one line here."""

from basalt.actions import bullmq, stream
from basalt.actions.amqp import AmqpQueue
from basalt.actions.celery import Celery
from basalt.actions.http import HttpCall
from basalt.actions.launcher import Launcher
from basalt.actions.redis_queue import RedisQueue
from basalt.actions.sqs import Sqs
from basalt.egress import Egress
from basalt.egress.refusal import Permit


def launchers(egress: Egress, permit: Permit) -> dict[str, Launcher]:
    """By queue driver, and `http`."""
    return {
        "stream": RedisQueue(stream.DRIVER, egress, permit),
        "bullmq": RedisQueue(bullmq.DRIVER, egress, permit),
        "celery": Celery(egress, permit),
        "amqp": AmqpQueue(egress, permit),
        "sqs": Sqs(egress, permit),
        "http": HttpCall(egress, permit),
    }
