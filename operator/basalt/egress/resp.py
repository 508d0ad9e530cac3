"""What is sent to Redis and what comes back, and the bounds on a reply."""

import asyncio
from collections.abc import Coroutine, Sequence
from dataclasses import dataclass, field
from typing import Any

Command = tuple[str | bytes | int, ...]

MAX_BYTES = 4 * 1024 * 1024
MAX_VALUES = 50_000


@dataclass(frozen=True, slots=True)
class ErrorReply:
    """Its text may echo a command's arguments, so it is never shown."""

    text: str = field(repr=False)


def encode(commands: Sequence[Command]) -> bytes:
    """redis-py's `pack_commands` does the same, but makes a herd cost up to a quarter more CPU."""
    parts = []
    for command in commands:
        parts.append(b"*%d\r\n" % len(command))
        for word in command:
            data = word if isinstance(word, bytes) else str(word).encode()
            parts.append(b"$%d\r\n%b\r\n" % (len(data), data))
    return b"".join(parts)


class BoundedReplies(asyncio.StreamReader):
    """The stream under redis-py's parser, which would take a reply of any size from a tenant's server.

    The parser reads one line for each value, and then the announced length if the value is a string.
    """

    _bytes = _values = 0

    def reset(self) -> None:
        """A round trip begins. Its replies share the bounds."""
        self._bytes = self._values = 0

    async def readline(self) -> bytes:
        line = await self.readuntil(b"\r\n")
        self._bytes += len(line)
        self._values += 1
        if self._bytes > MAX_BYTES or self._values > MAX_VALUES:
            raise ConnectionError
        return line

    def readexactly(self, n: int) -> Coroutine[Any, Any, bytes]:
        self._bytes += n
        if self._bytes > MAX_BYTES:
            raise ConnectionError
        return super().readexactly(n)
