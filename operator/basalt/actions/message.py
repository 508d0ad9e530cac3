"""What the actions outside the cluster share in making a message of a launch."""

from collections.abc import Awaitable, Hashable, Iterator, Sequence
from typing import Any

import orjson

from basalt.api.actions.action import Action
from basalt.api.actions.http import Addressed
from basalt.api.actions.queue import Queue
from basalt.api.actions.queue_options import NO_OPTIONS
from basalt.api.reasons import NEEDS_A_PERSON, Problem
from basalt.api.secret import SecretKey
from basalt.core.identity import Owner
from basalt.core.launch import Launch, Refused
from basalt.egress import Refusal
from basalt.egress.secrets import describe

MAX_EXPIRY = 10 * 365 * 86400
"""The longest that RabbitMQ takes."""


def queue_of(action: Action) -> Queue:
    assert action.queue is not None
    return action.queue


def address(owner: Owner, spec: Addressed) -> tuple[Hashable, ...]:
    """Equal for specs that reach one backend in one way. Plain text, which hashes faster than models."""
    url, ca = spec.url_from, spec.ca_from
    return owner.namespace, (url.name, url.key) if url else spec.url, ca and (ca.name, ca.key)


def broker_address(owner: Owner, queue: Queue) -> tuple[Hashable, ...]:
    """Like `address`, with the fields of a queue that bear on how its URL is read."""
    options = queue.options or NO_OPTIONS
    return (
        *address(owner, queue),
        queue.client_cert_from,
        options.master_name,
        options.sentinel_password_from,
        options.credentials_from,
        bool(options.exchange or options.routing_key),
        options.has_result_url,
        queue.await_result and not options.has_result_url,
    )


def stand_in(source: SecretKey) -> str:
    """What `basalt render` prints in place of a Secret's value."""
    return f"<{describe(source)}>"


def shown_url(spec: Addressed) -> str:
    return stand_in(spec.url_from) if spec.url_from else spec.url or ""


def expiry(queue: Queue) -> float | None:
    """How many seconds a message may wait for a worker."""
    expires = (queue.options or NO_OPTIONS).expires
    return expires and min(expires, MAX_EXPIRY)


def payload_fields(launch: Launch, document: bytes | None) -> dict[str, Any]:
    """The spec's payload, under the row's own, and with the item's id if the launch asks for that."""
    fields: dict[str, Any] = orjson.loads(document) if document else {}
    if launch.payload:
        fields |= launch.payload
    if launch.id_field and launch.item:
        fields[launch.id_field] = orjson.Fragment(launch.item.id) if launch.id_is_number else launch.item.id
    return fields


def payload(launch: Launch, document: bytes | None) -> bytes | None:
    """The same as JSON, or None if there is none."""
    if launch.payload or (launch.id_field and launch.item):
        return orjson.dumps(payload_fields(launch, document))
    return document


def body(launch: Launch, document: bytes | None, fired_at: float) -> dict[str, Any]:
    """The tick with `payload` beside its fields, for orjson to write."""
    fields = launch.tick(fired_at)
    if data := payload(launch, document):
        fields["payload"] = orjson.Fragment(data)
    return fields


def plain_message(launch: Launch, fired_at: float) -> bytes:
    """The JSON body of a queue's message: the tick's fields, with `payload` and `task` if they are given."""
    queue = queue_of(launch.action)
    fields = body(launch, queue.payload, fired_at)
    if queue.task:
        fields["task"] = queue.task
    return orjson.dumps(fields)


def portions(launches: Sequence[Launch], limit: int) -> Iterator[Sequence[Launch]]:
    """Cut queue launches into stretches with at most `limit` bytes of payloads, or else of one launch."""
    start = size = 0
    for index, launch in enumerate(launches):
        length = queue_of(launch.action).size + launch.size
        size += length
        if size > limit and index > start:
            yield launches[start:index]
            start, size = index, length
    if launches:
        yield launches[start:]


async def fault_of(check: Awaitable[None]) -> Problem | None:
    """What `verify` reports of a check: its refusal, unless that is only an outage."""
    try:
        await check
    except Refusal as refusal:
        return refusal.problem if refusal.problem.reason in NEEDS_A_PERSON else None
    return None


def refused(refusal: Refusal) -> Refused:
    return Refused(refusal.problem, refusal.maybe_sent)
