"""One connection to one Redis server or Sentinel, and the meanings of its errors."""

import asyncio
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Self

from redis import RedisError
from redis._parsers import _AsyncRESP2Parser
from redis.asyncio import Connection

from basalt.api.actions.broker_url import RedisUrl
from basalt.api.reasons import Problem, Reason
from basalt.egress.broker import Broker
from basalt.egress.destination import Destination
from basalt.egress.dial import dial
from basalt.egress.refusal import Refusal
from basalt.egress.resp import BoundedReplies, Command, ErrorReply, encode

PING_TIMEOUT = 1.0
TRUSTED_IDLE = 0.05

_BROKEN = (RedisError, ValueError, EOFError, RecursionError, asyncio.LimitOverrunError)
"""What a connection that ends, or a reply that is garbled or nested too deeply, raises in the library."""
_BAD_CREDENTIALS = "the user name or password is wrong or missing"
_MEANINGS = {
    "NOAUTH": _BAD_CREDENTIALS,
    "WRONGPASS": _BAD_CREDENTIALS,
    "NOPERM": "the user may not use a command or a key that is needed",
    "OOM": "it is out of memory",
    "WRONGTYPE": "a key of the queue holds another type of value; check name and driver",
    "NOGROUP": "the stream has no such consumer group; start its consumers, or check options.group",
    "READONLY": "it is a read-only replica",
    "MISCONF": "it cannot save to disk",
    "NOREPLICAS": "it has too few replicas",
    "DENIED": "it is in protected mode",
    "CROSSSLOT": "in a Cluster the queue's keys must share a hash tag; put {braces} in its prefix or name",
}
_OUTAGES = {
    "LOADING": "it is loading its data",
    "BUSY": "it is busy with a script",
    "CLUSTERDOWN": "the Cluster is down",
    "MASTERDOWN": "it has lost its primary",
    "TRYAGAIN": "the queue is moving between nodes",
    "MOVED": "the queue is moving between nodes",
    "ASK": "the queue is moving between nodes",
}
_PHRASES = {
    "can't run this command": "NOPERM",
    "can't access": "NOPERM",
    "ACL failure": "NOPERM",
    "without any password configured": "WRONGPASS",
    "non local key": "CROSSSLOT",
    "invalid password": "WRONGPASS",
}
_CODE = re.compile(rf"\b({'|'.join([*_MEANINGS, *_OUTAGES])})\b")
CREDENTIAL_CODES = ("NOAUTH", "WRONGPASS", "NOPERM")


def error_code(text: str) -> str:
    """The code of an error, from a closed list. The rest of its text may echo arguments."""
    if found := _CODE.search(text):
        return found[1]
    return next((code for phrase, code in _PHRASES.items() if phrase in text), "ERR")


def explain(target: Destination, text: str, server: str = "Redis") -> Problem:
    code = error_code(text)
    reason = Reason.BACKEND_UNAVAILABLE if code in _OUTAGES else Reason.LAUNCH_REFUSED
    meaning = _OUTAGES.get(code) or _MEANINGS.get(code, "its INFO errorstats and its log may say why")
    return Problem(reason, f"{server} at {target.label} answered {code}: {meaning}")


class Link(Connection):
    """redis-py's connection, over one stream that Basalt has dialled. Its faults are raised as OSError.

    This is the only class that relies on how redis-py works inside. pyproject.toml bounds the version for
    that reason, and tests/egress/test_redis_link.py fails if a new version gets round it.
    """

    _parser: _AsyncRESP2Parser

    def __init__(self, replies: BoundedReplies, writer: asyncio.StreamWriter) -> None:
        # With a socket timeout, the write would wait for a task of its own. hiredis would ignore the bounds.
        super().__init__(protocol=2, parser_class=_AsyncRESP2Parser, socket_timeout=None, driver_info=None)
        self._reader = self._replies = replies
        self._writer, self._transport = writer, writer.transport
        self._parser.on_connect(self)
        # Otherwise errors such as LOADING would end the connection, and put the other commands in doubt.
        self._parser.parse_error = ErrorReply  # type: ignore[method-assign]
        self._used = time.monotonic()
        self.address: str = (writer.get_extra_info("peername") or ("",))[0]

    @classmethod
    async def open(cls, broker: Broker[RedisUrl], addresses: Sequence[str], port: int, name: str) -> Self:
        """Connect to the first address that answers. The guard must have passed each."""
        replies, tls = BoundedReplies(), broker.target.tls if broker.url.tls else None
        return cls(replies, await dial(replies, addresses, port, tls, name))

    async def log_in(
        self, target: Destination, user: str, password: str, database: int = 0, server: str = "Redis"
    ) -> None:
        commands: list[Command] = []
        if password:
            commands.append(("AUTH", user, password) if user else ("AUTH", password))
        if database:
            commands.append(("SELECT", database))
        # Without a password, Redis hangs up on a long command rather than say what is wrong.
        for reply in await self.exchange(commands or [("PING",)]):
            if isinstance(reply, ErrorReply):
                self.close()
                raise Refusal(explain(target, reply.text, server))

    async def is_alive(self) -> bool:
        """Find a dead connection before a launch is written to it, which would leave the launch in doubt."""
        if time.monotonic() - self._used >= TRUSTED_IDLE:
            with suppress(OSError):
                async with asyncio.timeout(PING_TIMEOUT):
                    await self.exchange([("PING",)])
        elif self._replies.at_eof() or self._transport.is_closing():
            self.close()
        return self._writer is not None

    async def exchange(self, commands: Sequence[Command]) -> list[object]:
        """Write the commands, before any wait, and read a reply to each. A fault closes the link.

        A reply is bytes, an int, None, an ErrorReply or a list of these.
        """
        packed = [encode(commands)]
        self._replies.reset()
        try:
            await self.send_packed_command(packed)
            # The connection's own `read_response` costs a quarter more, and logs a reply that is garbled.
            replies = [await self._parser.read_response(disable_decoding=True) for _ in commands]
        except BaseException as error:
            self.close()
            if isinstance(error, _BROKEN):
                raise self._replies.exception() or ConnectionError from None
            raise
        self._used = time.monotonic()
        return replies

    def close(self) -> None:
        # Unlike a graceful close, this drops what is not yet sent, so that it cannot arrive late.
        self._transport.abort()
        self._reader = self._writer = None

    async def disconnect(self, *_args: Any, **_options: Any) -> None:
        """redis-py calls this when a write fails or is cancelled."""
        self.close()

    async def _connect(self) -> None:
        """redis-py calls this to send on a closed connection, and would dial without the guard."""
        raise ConnectionError
