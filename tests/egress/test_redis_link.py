"""Under Link, redis-py's connection dials nothing, sends nothing twice, and reads within bounds."""

import asyncio
import logging
import socket
import traceback
from contextlib import suppress

import pytest
import uvloop

from basalt.egress.dial import dial
from basalt.egress.redis_link import Link
from basalt.egress.resp import MAX_BYTES, BoundedReplies, ErrorReply

PING = b"*1\r\n$4\r\nPING\r\n"


class Peer:
    """A link, and the server's end of its connection. Nothing is read there until a test asks."""

    async def __aenter__(self):
        self.loop, replies = asyncio.get_running_loop(), BoundedReplies()
        self.listener = socket.create_server(("127.0.0.1", 0))
        host, port = self.listener.getsockname()
        self.link = Link(replies, await dial(replies, [host], port, None, host))
        # If redis-py ever dials by itself, it comes here.
        self.link.host, self.link.port = host, port
        self.socket, _ = self.listener.accept()
        self.socket.setblocking(False)
        self.listener.setblocking(False)
        return self

    async def __aexit__(self, *_):
        self.link.close()
        self.socket.close()
        self.listener.close()

    async def answer(self, data, count=1):
        """The connection stays open, so only a bound can end a read that waits for more."""
        sending = asyncio.create_task(self.loop.sock_sendall(self.socket, data))
        try:
            return await asyncio.wait_for(self.link.exchange([("PING",)] * count), 10)
        finally:
            sending.cancel()
            await asyncio.gather(sending, return_exceptions=True)

    async def received(self):
        """All that arrives before the link ends."""
        data = bytearray()
        with suppress(ConnectionResetError):
            while piece := await asyncio.wait_for(self.loop.sock_recv(self.socket, 2**20), 10):
                data += piece
        return data

    def was_dialled_again(self):
        with suppress(BlockingIOError), self.listener.accept()[0]:
            return True
        return False


@pytest.fixture
async def peer():
    async with Peer() as opened:
        yield opened


async def test_each_kind_of_reply_is_read(peer):
    data = b"+OK\r\n-ERR no\r\n:-7\r\n$-1\r\n*2\r\n$4\r\na\r\nb\r\n*0\r\n"
    assert await peer.answer(data, 5) == [b"OK", ErrorReply("ERR no"), -7, None, [b"a\r\nb", []]]


@pytest.mark.parametrize("text", ["LOADING wait", "NOAUTH log in", "MOVED nowhere", "TRYAGAIN later"])
async def test_an_error_is_a_reply_and_puts_no_other_command_in_doubt(peer, text):
    assert await peer.answer(b":1\r\n-%b\r\n:3\r\n" % text.encode(), 3) == [1, ErrorReply(text), 3]
    assert peer.socket.recv(1000) == PING * 3


async def test_a_closed_link_dials_nothing(peer):
    peer.link.close()
    with pytest.raises(ConnectionError):
        await asyncio.wait_for(peer.link.exchange([("PING",)]), 10)
    assert not await peer.link.is_alive()
    assert not peer.was_dialled_again()


async def test_a_command_whose_reply_is_lost_is_not_sent_again(peer):
    peer.socket.shutdown(socket.SHUT_WR)
    with pytest.raises(ConnectionError):
        await asyncio.wait_for(peer.link.exchange([("PING",)]), 10)
    assert await peer.received() == PING
    assert not peer.was_dialled_again()


async def test_a_reply_that_comes_too_late_is_not_taken_for_the_next_one(peer):
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(peer.link.exchange([("PING",)]), 0.01)
    with pytest.raises(ConnectionError):
        await peer.answer(b"+late\r\n")
    assert await peer.received() == PING


async def test_commands_are_written_before_any_wait(peer):
    """The leader's permit is checked just before, and may not run out in between."""
    exchange = peer.link.exchange([("PING",)])
    exchange.send(None)
    peer.socket.settimeout(10)
    assert peer.socket.recv(1000) == PING
    exchange.close()


@pytest.mark.parametrize("run", [asyncio.run, uvloop.run], ids=["asyncio", "uvloop"])
def test_what_is_unsent_at_a_timeout_never_arrives(run):
    async def time_out():
        async with Peer() as peer:
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(peer.link.exchange([("SET", "key", bytes(2**25), "last")]), 0.05)
            return await peer.received()

    assert b"last" not in run(time_out())


@pytest.mark.parametrize(
    "data",
    [
        b"$9999999999\r\n",
        b"*9999999999\r\n" + b":1\r\n" * 60_000,
        b"*9\r\n" + (b"$1000000\r\n" + b"x" * 1_000_002) * 5,
        b"*999\r\n" + (b"+" + b"x" * 60_000 + b"\r\n") * 80,
        b"*1\r\n" * 2000,
        b"+" + b"x" * 100_000,
        b"$x\r\n",
        b"\r\n",
    ],
    ids=range(8),
)
async def test_a_reply_that_is_huge_or_garbled_ends_the_connection(peer, data):
    with pytest.raises(ConnectionError):
        await peer.answer(data)
    assert not await peer.link.is_alive()


async def test_the_replies_of_one_round_trip_share_the_bounds(peer):
    half = b"$%d\r\n%b\r\n" % (MAX_BYTES // 2, bytes(MAX_BYTES // 2))
    for _ in range(3):
        assert await peer.answer(half) == [bytes(MAX_BYTES // 2)]
    with pytest.raises(ConnectionError):
        await peer.answer(half * 2, 2)


async def test_a_garbled_reply_reaches_neither_a_log_nor_a_traceback(peer, caplog):
    caplog.set_level(logging.DEBUG)
    secret = "s3cr3tmarker"
    with pytest.raises(ConnectionError) as raised:
        await peer.answer(f"?{secret}\r\n".encode())
    assert secret not in caplog.text + "".join(traceback.format_exception(raised.value))
