"""Opens a stream to a broker, at addresses that the guard has passed."""

import asyncio
import ssl
from collections.abc import Sequence

CONNECT_TIMEOUT = 2.0
"""For each address but the last, which has what remains of the request's time."""


async def dial(
    reader: asyncio.StreamReader, addresses: Sequence[str], port: int, tls: ssl.SSLContext | None, name: str
) -> asyncio.StreamWriter:
    """Connect `reader` to the first address that answers. TLS expects the host `name`. Raises OSError."""
    loop = asyncio.get_running_loop()
    protocol = asyncio.StreamReaderProtocol(reader)
    for address in addresses:
        is_last = address == addresses[-1]
        try:
            async with asyncio.timeout(None if is_last else CONNECT_TIMEOUT):
                transport, _ = await loop.create_connection(
                    lambda: protocol, address, port, ssl=tls, server_hostname=name if tls else None
                )
            break
        except OSError:
            if is_last:
                raise
    return asyncio.StreamWriter(transport, protocol, reader, loop)
