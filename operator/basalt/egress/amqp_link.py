"""One aiormq connection to RabbitMQ, over a stream that Basalt has dialled through the guard."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Self
from urllib.parse import quote

import aiormq
from aiormq import exceptions
from yarl import URL

from basalt.api.actions.broker_url import AmqpUrl, Node
from basalt.api.reasons import Problem, Reason
from basalt.egress.amqp_frames import BoundedReader
from basalt.egress.broker import Broker
from basalt.egress.destination import Destination
from basalt.egress.dial import dial
from basalt.egress.refusal import Refusal, unavailable

HEARTBEAT = 10
MIN_FRAME = 4096
"""The protocol's minimum. With less, a server could have one message cut into a million frames."""

_REFUSALS: tuple[tuple[type[Exception], str], ...] = (
    (exceptions.PublishError, "has no queue for the message; declare the queue, or bind it to the exchange"),
    (exceptions.DeliveryError, "rejected the message; the queue may be full"),
    (exceptions.ChannelNotFoundEntity, "has no such exchange"),
    (exceptions.ChannelAccessRefused, "does not let the user write to the exchange"),
    (exceptions.ChannelPreconditionFailed, "refused the message's size or properties"),
    (exceptions.ProbableAuthenticationError, "refused the login; check the user name and password"),
    (exceptions.AuthenticationError, "does not offer the URL's way of logging in"),
)

# These log the URL's user and virtual host, whole messages, and whatever the server says.
for _library in ("aiormq", "pamqp"):
    logging.getLogger(_library).setLevel(logging.CRITICAL + 1)


def explain(target: Destination, error: BaseException, sent: bool = False) -> Refusal:
    """Word an error of the library without its own text."""
    if isinstance(error, Refusal):
        return error
    fault = next((text for kind, text in _REFUSALS if isinstance(error, kind)), None)
    if isinstance(error, exceptions.InvalidFrameError | exceptions.ConnectionClosed) and not sent:
        # A refused virtual host is an answer that the library does not expect.
        fault = "has no such virtual host, or the user may not use it" if "Close" in str(error) else None
    if fault:
        # A nack may come from one queue while another, bound to the same exchange, has taken the message.
        maybe_sent = sent and type(error) in (exceptions.DeliveryError, exceptions.ChannelPreconditionFailed)
        return Refusal(Problem(Reason.LAUNCH_REFUSED, f"RabbitMQ at {target.label} {fault}"), maybe_sent)
    if isinstance(error, exceptions.AMQPError):
        error = error.__cause__ or ConnectionError()  # Its errno is a reply code, or the server's text.
    return unavailable(target.label, error, sent)


class _Dialled(aiormq.TransportFactory):
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._stream = reader, writer

    async def create(self, url: URL, **kwargs: Any) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        return self._stream


class _Connection(aiormq.Connection):
    FRAME_BUFFER_SIZE = 0
    """No limit, as a batch is bounded already. With one, each message would wait for its turn to be sent."""


class AmqpLink:
    """It never reconnects by itself."""

    def __init__(self, url: AmqpUrl, reader: BoundedReader, writer: asyncio.StreamWriter) -> None:
        self.reader = reader
        self._writer = writer
        # The library gets no parameter of the user's URL, as some of them name files.
        login = f"{quote(url.user or 'guest', safe='')}:{quote(url.password, safe='')}"
        query = f"heartbeat={HEARTBEAT}&name=basalt&auth={'external' if url.external else 'plain'}"
        address = URL(f"amqp://{login}@dialled/{quote(url.virtual_host, safe='')}?{query}", encoded=True)
        self.connection = _Connection(address, transport_factory=_Dialled(reader, writer))

    @classmethod
    async def open(cls, broker: Broker[AmqpUrl], addresses: Sequence[str], node: Node) -> Self:
        """Connect and log in. Raises whatever the library does; see `explain`."""
        reader, tls = BoundedReader(), broker.target.tls if broker.url.tls else None
        link = cls(broker.url, reader, await dial(reader, addresses, node[1], tls, node[0]))
        try:
            await link.connection.connect()
            if 0 < link.connection.connection_tune.frame_max < MIN_FRAME:
                raise ConnectionError
        except BaseException:
            await link.close()
            raise
        return link

    @property
    def is_open(self) -> bool:
        return not (self._writer.is_closing() or self.reader.at_eof() or self.reader.exception())

    async def is_blocked(self) -> bool:
        """Whether RabbitMQ has stopped reading, as it does under a memory or disk alarm. Does not wait."""
        try:
            async with asyncio.timeout(0):
                if self.is_open:
                    await self.connection.ready()
        except TimeoutError:
            return True
        return False

    async def close(self, politely: bool = False) -> None:
        if politely and not await self.is_blocked():
            # RabbitMQ logs a warning for each connection that ends without its handshake.
            with suppress(Exception):
                async with asyncio.timeout(0.5):
                    await self.connection.close()
        self._writer.transport.abort()
        with suppress(Exception):
            await self.connection.close()
