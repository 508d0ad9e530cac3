"""Publishes many messages on a channel in one write.

aiormq's own `basic_publish` takes a task, a lock and a write to the socket for each message. That costs more
than the broker needs to confirm it. This enters the messages in the channel's records as that method does.
"""

import asyncio
from itertools import count
from typing import Any

from aiormq import Channel
from aiormq.abc import ChannelFrame
from pamqp.body import ContentBody
from pamqp.commands import Basic
from pamqp.frame import marshal
from pamqp.header import ContentHeader

from basalt.egress.amqp_message import Publication


class Batch:
    """The messages of a new channel, on which nothing else is published."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._tags = count(1)
        self._frames: list[bytes] = []
        self._methods: dict[tuple[str, str], bytes] = {}

    def add(self, what: Publication) -> asyncio.Future[Any]:
        """Returns the broker's confirm. A message that cannot be encoded raises, and is left out."""
        self._frames += self._frames_of(what)
        channel, tag = self._channel, next(self._tags)
        channel.message_id_delivery_tag[what.id] = tag
        confirm = channel.confirmations[tag] = channel.create_future()
        return confirm

    def send(self) -> None:
        self._channel.write_queue.put_nowait(ChannelFrame(b"".join(self._frames), should_close=False))

    def _frames_of(self, what: Publication) -> list[bytes]:
        number, most, body = self._channel.number, self._channel.max_content_size, what.body
        if most < 0:
            most = len(body)  # The server sets no limit on a frame.
        if (place := (what.exchange, what.routing_key)) not in self._methods:
            method = Basic.Publish(exchange=what.exchange, routing_key=what.routing_key, mandatory=True)
            self._methods[place] = marshal(method, number)
        properties = Basic.Properties(**what.properties())
        return [
            self._methods[place],
            marshal(ContentHeader(body_size=len(body), properties=properties), number),
            *(marshal(ContentBody(body[at : at + most]), number) for at in range(0, len(body), most)),
        ]
