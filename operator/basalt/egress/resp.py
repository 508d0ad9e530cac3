"""RESP2, the wire format of Redis, read within fixed bounds.

The public clients look names up, follow redirects and send again by themselves, which would get round the
guard or blur what was delivered. Their parsers also take a reply of any size from a tenant's server.
"""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field

Command = tuple[str | bytes | int, ...]

MAX_BYTES = 4 * 1024 * 1024
MAX_VALUES = 50_000
MAX_DEPTH = 8


@dataclass(frozen=True, slots=True)
class ErrorReply:
    """Its text may echo a command's arguments, so it is never shown."""

    text: str = field(repr=False)


def encode(commands: Sequence[Command]) -> bytes:
    parts = []
    for command in commands:
        parts.append(b"*%d\r\n" % len(command))
        for word in command:
            data = word if isinstance(word, bytes) else str(word).encode()
            parts.append(b"$%d\r\n%b\r\n" % (len(data), data))
    return b"".join(parts)


class Replies:
    """Reads the replies of one round trip, which share the bounds."""

    def __init__(self, reader: asyncio.StreamReader) -> None:
        self._reader = reader
        self._bytes = self._values = 0

    async def read(self, count: int) -> list[object]:
        """Each is bytes, an int, None, an ErrorReply or a list of these. Raises OSError."""
        try:
            return [await self._value(0) for _ in range(count)]
        except (ValueError, EOFError, asyncio.LimitOverrunError):
            raise ConnectionError from None

    async def _value(self, depth: int) -> object:
        line = await self._reader.readuntil(b"\r\n")
        kind, text = line[:1], line[1:-2]
        length = int(text) if kind in b"$*" else 0
        self._bytes += len(line) + max(length, 0)
        self._values += 1
        if self._bytes > MAX_BYTES or self._values > MAX_VALUES or depth > MAX_DEPTH:
            raise ConnectionError
        if length < 0:
            return None
        match kind:
            case b"$":
                return (await self._reader.readexactly(length + 2))[:-2]
            case b"*":
                return [await self._value(depth + 1) for _ in range(length)]
            case b"+":
                return text
            case b":":
                return int(text)
            case b"-":
                return ErrorReply(text.decode(errors="replace"))
        raise ConnectionError
