"""Bounds what an AMQP server may send, since aiormq reads and decodes a frame of any announced size."""

import asyncio
import struct
from typing import Any

MAX_CONTROL_FRAME = 32 * 1024
SPARE = 64 * 1024
"""For the handshake, heartbeats and notices."""
MAX_CONTROL = 2 * 1024 * 1024
MAX_CONTENT = 8 * 1024 * 1024
_CONTROL_PER_MESSAGE = 2048

_HEAD = struct.Struct(">BHI")
"""A frame's type, channel and length. One byte more follows its payload."""
_BODY = 3


class BoundedReader(asyncio.StreamReader):
    """Fails the connection once the server sends more than the messages under way can account for.

    A message's body comes back if it is unroutable, and is kept as it is. Every other frame is decoded into
    objects many times its size, so those have a smaller allowance of their own.
    """

    def __init__(self) -> None:
        super().__init__()
        self._head = b""
        self._unread = 0
        """What remains of the current frame."""
        self.reset()

    def reset(self) -> None:
        """No message is under way."""
        self._control, self._content = SPARE, 0

    def expect(self, body_size: int) -> None:
        """A message is about to be sent."""
        self._control = min(self._control + _CONTROL_PER_MESSAGE, MAX_CONTROL)
        self._content = min(self._content + body_size + body_size // 64 + 64, MAX_CONTENT)

    def feed_data(self, data: Any) -> None:
        at = self._unread
        while at < len(data) and not self.exception():
            piece = data[at : at + _HEAD.size - len(self._head)]
            self._head += piece
            at += len(piece)
            if len(self._head) == _HEAD.size:
                kind, _, length = _HEAD.unpack(self._head)
                self._head = b""
                at += length + 1
                self._count(kind, _HEAD.size + length + 1)
        self._unread = at - len(data)
        if not self.exception():
            super().feed_data(data)

    def _count(self, kind: int, size: int) -> None:
        if kind == _BODY:
            self._content -= max(size, 64)
        else:
            self._control -= size
        if min(self._control, self._content) < 0 or (kind != _BODY and size > MAX_CONTROL_FRAME):
            self.set_exception(ConnectionError())
