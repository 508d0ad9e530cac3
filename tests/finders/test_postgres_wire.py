"""The socket under asyncpg: every connection goes through it, and channel binding cannot be got round."""

import asyncio
import ssl
import struct
from contextlib import asynccontextmanager

import pytest
import uvloop

from basalt.sandbox.credentials import Credentials

ASK_FOR_TLS = struct.pack("!ii", 8, 80877103)
BOUND = "?channel_binding=require"


async def test_asyncpg_dials_only_through_the_wire_even_to_cancel(sweeper, db, monkeypatch):
    """The URL's host has no listener, so a connection that asyncpg opened itself would be refused."""

    async def resolve(*_):
        return ["127.0.0.1"]

    monkeypatch.setattr("basalt.egress.Guard.resolve", resolve)
    url = db.url().replace("127.0.0.1", "127.0.0.2") + BOUND
    sweeper.look_in("postgres", url, query="select 1 as id from pg_sleep(600)", timeout="10m")
    sleeping = "select from pg_stat_activity where wait_event = 'PgSleep'"
    run = asyncio.create_task(sweeper.run())
    async with asyncio.timeout(20):
        while not await db.fetch(sleeping):
            await asyncio.sleep(0.02)
        run.cancel()
        await asyncio.wait([run])
        while await db.fetch(sleeping):
            await asyncio.sleep(0.02)


def test_channel_binding_works_on_the_operators_event_loop(sweeper, postgres):
    sweeper.look_in("postgres", postgres.url() + BOUND, query="select 1 as id")
    assert uvloop.run(sweeper.to_the_end(1)) == [1]
    sweeper.look_in("postgres", postgres.url(password="wrong") + BOUND, query="select 1 as id")
    assert "password in the URL is wrong" in uvloop.run(sweeper.error())


@asynccontextmanager
async def tls_server(folder, serve):
    """The port of a server that agrees to TLS, with a certificate of its own."""
    keys = Credentials(folder, "")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(keys.certificate, keys.key)

    async def accept(reader, writer):
        await reader.readexactly(len(ASK_FOR_TLS))
        writer.write(b"S")
        await writer.start_tls(context)
        try:
            await serve(reader, writer)
        finally:
            writer.transport.abort()

    async with await asyncio.start_server(accept, "127.0.0.1", 0) as server:
        yield server.sockets[0].getsockname()[1]


async def test_a_proxy_that_ends_tls_fails_channel_binding(sweeper, db, tmp_path):
    async def copy(reader, writer):
        while data := await reader.read(65536):
            writer.write(data)
        writer.close()

    async def relay(reader, writer):
        from_server, to_server = await asyncio.open_connection("127.0.0.1", db.port)
        to_server.write(ASK_FOR_TLS)
        await from_server.readexactly(1)
        await to_server.start_tls(ssl.create_default_context(cadata=db.ca), server_hostname="localhost")
        await asyncio.gather(copy(reader, to_server), copy(from_server, writer), return_exceptions=True)

    async with tls_server(tmp_path, relay) as port:
        sweeper.look_in("postgres", db.url(port=port), query="select 1 as id")
        assert await sweeper.to_the_end(1) == [1]
        sweeper.look_in("postgres", db.url(port=port) + BOUND, query="select 1 as id")
        assert "SQLSTATE 28000" in await sweeper.error()


@pytest.mark.parametrize(
    ("code", "content"),
    [(0, b""), (3, b""), (5, b"salt"), (10, b"SCRAM-SHA-256\0\0"), (12, b"v=AAAA")],
    ids=["trust", "cleartext", "md5", "unbound", "out-of-turn"],
)
async def test_a_server_that_asks_for_a_weaker_login_is_sent_nothing(sweeper, tmp_path, code, content):
    heard = []

    async def serve(reader, writer):
        await reader.read(65536)
        writer.write(b"R" + struct.pack("!ii", len(content) + 8, code) + content)
        heard.append(await reader.read(65536))

    async with tls_server(tmp_path, serve) as port:
        sweeper.look_in("postgres", f"postgres://u:p@127.0.0.1:{port}/x{BOUND}", query="select 1 as id")
        assert "offers no channel binding" in await sweeper.error()
    assert not any(heard)
