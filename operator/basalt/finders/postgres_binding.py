"""The login for `channel_binding=require`, which asyncpg cannot do.

SCRAM-SHA-256-PLUS ties the password exchange to the server's certificate, so a server in the middle cannot
relay it. The server's authentication requests are answered here. asyncpg sees none of them until the last,
which says that the login succeeded.
"""

import struct
from collections.abc import Callable
from ssl import SSLObject

from scramp import ScramClient, ScramException

from basalt.finders.finder import Unreachable

_MECHANISM = b"SCRAM-SHA-256-PLUS\0"
_HEADER = struct.Struct("!cI")
_SASL, _SASL_CONTINUE, _SASL_FINAL = (struct.pack("!i", code) for code in (10, 11, 12))


class BoundLogin:
    def __init__(self, password: str, tls: SSLObject, write: Callable[[bytes], None]) -> None:
        self._password = password
        self._tls = tls
        self._write = write
        self._scram: ScramClient = None
        self._expected: bytes | None = _SASL
        self._buffer = b""

    def receive(self, data: bytes) -> bytes:
        """Answer what the server sent, and return the part that is for asyncpg. Raises Unreachable."""
        self._buffer += data
        while self._expected:
            if len(self._buffer) < _HEADER.size:
                return b""
            kind, length = _HEADER.unpack_from(self._buffer)
            if len(self._buffer) <= length:
                return b""
            message, self._buffer = self._buffer[: length + 1], self._buffer[length + 1 :]
            if kind == b"E":
                return message
            try:
                self._answer(kind, message[_HEADER.size :])
            except (ScramException, ValueError):
                raise Unreachable("channel binding failed: the server did not prove who it is") from None
        rest, self._buffer = self._buffer, b""
        return rest

    def _answer(self, kind: bytes, body: bytes) -> None:
        step, content = body[:4], body[4:]
        if kind != b"R" or step != self._expected or (step == _SASL and _MECHANISM not in content):
            raise Unreachable("the server offers no channel binding, which the URL requires")
        if step == _SASL:
            # PostgreSQL takes the user name from the start-up message, and ignores this one.
            self._scram = ScramClient(
                [_MECHANISM[:-1].decode()], "basalt", self._password, ("tls-server-end-point", self._tls)
            )
            first = self._scram.get_client_first().encode()
            self._send(_MECHANISM + struct.pack("!i", len(first)) + first)
            self._expected = _SASL_CONTINUE
        elif step == _SASL_CONTINUE:
            self._scram.set_server_first(content.decode())
            self._send(self._scram.get_client_final().encode())
            self._expected = _SASL_FINAL
        else:
            self._scram.set_server_final(content.decode())
            self._expected = None

    def _send(self, body: bytes) -> None:
        self._write(_HEADER.pack(b"p", len(body) + 4) + body)
