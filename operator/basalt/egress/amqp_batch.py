"""Publishes many messages on a channel in one write.

aiormq's own `basic_publish` takes a task, a lock, a future and a write to the socket for each message. That
costs more than the broker needs to confirm it. This enters the messages in the channel's records itself.
"""

import asyncio
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from itertools import count
from typing import Any, cast

from aiormq import Channel
from aiormq.abc import ChannelFrame
from pamqp.body import ContentBody
from pamqp.commands import Basic
from pamqp.frame import marshal
from pamqp.header import ContentHeader

from basalt.egress.amqp_message import Publication

_IDS_IN_A_HEADER = 2
"""As `message_id` and as `correlation_id`."""

Answered = Callable[[BaseException | None], None]
"""Is told once why a message failed, or None when the broker confirms it."""


@dataclass(slots=True)
class _Confirm:
    """The part of a future that aiormq uses. It passes the answer on with no turn of the event loop."""

    answer: Callable[[int, BaseException | None], None]
    tag: int

    def done(self) -> bool:
        return False

    def set_result(self, _: object) -> None:
        self.answer(self.tag, None)

    def set_exception(self, error: BaseException) -> None:
        self.answer(self.tag, error)


class Batch:
    """The messages of a new channel, on which nothing else is published."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._tags = count(1)
        self._frames: list[bytes] = []
        self._methods: dict[tuple[str, str], bytes] = {}
        self._around_ids: dict[Hashable, list[bytes]] = {}
        self._unanswered: dict[int, Answered] = {}
        self._settled = channel.create_future()
        """The library fails this if the channel closes."""

    def add(self, what: Publication, answered: Answered) -> None:
        """A message that cannot be encoded raises, and is left out."""
        self._frames += self._frames_of(what)
        channel, tag = self._channel, next(self._tags)
        channel.message_id_delivery_tag[what.id] = tag
        channel.confirmations[tag] = cast("asyncio.Future[Any]", _Confirm(self._answer, tag))
        self._unanswered[tag] = answered

    async def send(self) -> None:
        """Returns once every message has had its answer."""
        if not self._unanswered:
            self._settled.cancel()
            return
        self._channel.write_queue.put_nowait(ChannelFrame(b"".join(self._frames), should_close=False))
        await asyncio.wait([self._settled])
        error = None if self._settled.cancelled() else self._settled.exception()
        for tag in list(self._unanswered):
            self._answer(tag, error or ConnectionError())

    def _answer(self, tag: int, error: BaseException | None) -> None:
        if answered := self._unanswered.pop(tag, None):
            answered(error)
        if not (self._unanswered or self._settled.done()):
            self._settled.set_result(None)

    def _frames_of(self, what: Publication) -> list[bytes]:
        number, most, body = self._channel.number, self._channel.max_content_size, what.body
        if most < 0:
            most = len(body)  # The server sets no limit on a frame.
        if (place := (what.exchange, what.routing_key)) not in self._methods:
            method = Basic.Publish(exchange=what.exchange, routing_key=what.routing_key, mandatory=True)
            self._methods[place] = marshal(method, number)
        frames = [self._methods[place], self._header_of(what)]
        for at in range(0, len(body), most):
            frames.append(marshal(ContentBody(body[at : at + most]), number))
        return frames

    def _header_of(self, what: Publication) -> bytes:
        """Headers are slow to encode, so those that differ only in the id share one encoding."""
        id_ = what.id.encode()
        shape = None if what.headers else (len(id_), len(what.body), what.priority, what.expiry)
        if shape and (known := self._around_ids.get(shape)):
            return id_.join(known)
        header = ContentHeader(body_size=len(what.body), properties=Basic.Properties(**what.properties()))
        frame = marshal(header, self._channel.number)
        # An id may also match other bytes of the frame. Then a search from one end or the other finds those.
        if shape and len(around := frame.split(id_)) == _IDS_IN_A_HEADER + 1 and around == frame.rsplit(id_):
            self._around_ids[shape] = around
        return frame
