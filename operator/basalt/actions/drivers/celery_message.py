"""A Celery task message of protocol 2, and the envelope in which Kombu carries it over Redis and SQS.

Celery's own producer blocks, dials by itself, and could not push and mark in one script.
"""

from base64 import b64encode
from datetime import UTC, datetime
from typing import Any

import orjson

from basalt.actions.message import MAX_EXPIRY, expiry, payload, queue_of
from basalt.api.actions.queue_options import NO_OPTIONS
from basalt.core.launch import Launch

_NO_WORKFLOW = b'{"callbacks":null,"errbacks":null,"chain":null,"chord":null}'


def content(launch: Launch, fired_at: float) -> tuple[bytes, dict[str, Any]]:
    """The message's body and headers."""
    queue = queue_of(launch.action)
    args = launch.args or (queue.options and queue.options.args)
    headers: dict[str, Any] = {
        "lang": "py",
        "task": queue.task,
        "id": launch.run_id,
        "root_id": launch.run_id,
        "parent_id": None,
        "group": None,
        "retries": 0,
        "origin": "basalt",
        "tick": launch.tick(fired_at),
    }
    seconds = queue.options and expiry(queue)
    if queue.await_result:
        headers["ignore_result"] = False
        if launch.timeout:
            # Only this withdraws a message that a worker has fetched ahead, or that is not in Redis.
            seconds = min(seconds or MAX_EXPIRY, launch.timeout)
    if seconds:
        headers["expires"] = datetime.fromtimestamp(fired_at + seconds, UTC).isoformat()
    return b"[%b,%b,%b]" % (args or b"[]", payload(launch, queue.payload) or b"{}", _NO_WORKFLOW), headers


def content_for_amqp(launch: Launch, fired_at: float) -> tuple[bytes, dict[str, Any]]:
    """An AMQP header would round a payload's fractions, and holds no long key. So each goes as JSON text."""
    body, headers = content(launch, fired_at)
    if launch.items:
        entries = [{**each, "payload": orjson.dumps(each["payload"]).decode()} for each in launch.items]
        headers["tick"]["items"] = entries
    return body, headers


def envelope(launch: Launch, fired_at: float) -> bytes:
    queue = queue_of(launch.action)
    body, headers = content(launch, fired_at)
    fields = {
        "body": b64encode(body).decode(),
        "content-encoding": "utf-8",
        "content-type": "application/json",
        "headers": headers,
        "properties": {
            "correlation_id": launch.run_id,
            "body_encoding": "base64",
            "delivery_mode": 2,
            # A retry, or a message that a dead worker held, goes back to this queue.
            "delivery_info": {"exchange": "", "routing_key": queue.name},
            "delivery_tag": launch.run_id,
            "priority": (queue.options or NO_OPTIONS).priority or 0,
        },
    }
    return orjson.dumps(fields)
