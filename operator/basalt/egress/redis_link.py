"""One connection to one Redis server or Sentinel, and the meanings of its errors."""

import asyncio
import re
import time
from collections.abc import Sequence
from typing import Self

from basalt.api.broker_url import RedisUrl
from basalt.api.reasons import Problem, Reason
from basalt.egress.broker import Broker
from basalt.egress.destination import Destination
from basalt.egress.dial import dial
from basalt.egress.refusal import Refusal
from basalt.egress.resp import Command, ErrorReply, Replies, encode

PING_TIMEOUT = 1.0
TRUSTED_IDLE = 0.05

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


class Link:
    """Faults of the connection are raised as OSError."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer
        self._used = time.monotonic()
        self.address: str = (writer.get_extra_info("peername") or ("",))[0]

    @classmethod
    async def open(cls, broker: Broker[RedisUrl], addresses: Sequence[str], port: int, name: str) -> Self:
        """Connect to the first address that answers. The guard must have passed each."""
        reader = asyncio.StreamReader()
        tls = broker.target.tls if broker.url.tls else None
        return cls(reader, await dial(reader, addresses, port, tls, name))

    async def is_alive(self) -> bool:
        """Find a dead connection before a launch is written to it, which would leave the launch in doubt."""
        if time.monotonic() - self._used < TRUSTED_IDLE:
            return not (self._reader.at_eof() or self._writer.is_closing())
        try:
            async with asyncio.timeout(PING_TIMEOUT):
                await self.exchange([("PING",)])
        except OSError:
            return False
        return True

    async def exchange(self, commands: Sequence[Command]) -> list[object]:
        """Write the commands, before any wait, and read a reply to each. Errors are among the replies."""
        if self._writer.is_closing():
            raise self._reader.exception() or ConnectionError
        self._writer.write(encode(commands))
        replies = await Replies(self._reader).read(len(commands))
        self._used = time.monotonic()
        return replies

    def close(self) -> None:
        # Unlike a graceful close, this drops what is not yet sent, so that it cannot arrive late.
        self._writer.transport.abort()


async def log_in(
    link: Link, target: Destination, user: str, password: str, database: int = 0, server: str = "Redis"
) -> None:
    commands: list[Command] = []
    if password:
        commands.append(("AUTH", user, password) if user else ("AUTH", password))
    if database:
        commands.append(("SELECT", database))
    # Without a password, Redis hangs up on a long command rather than say what is wrong.
    for reply in await link.exchange(commands or [("PING",)]):
        if isinstance(reply, ErrorReply):
            raise Refusal(explain(target, reply.text, server))
