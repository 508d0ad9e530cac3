"""What one namespace's brokers can make the operator keep is bounded."""

import asyncio
import struct

import pytest

from basalt.egress.amqp_frames import BoundedReader
from basalt.egress.pool import MAX_IDLE, Pool
from basalt.egress.resp import ErrorReply, Replies


def replies(data):
    """The stream stays open, so only a bound can end a read that waits for more."""
    reader = asyncio.StreamReader()
    reader.feed_data(data)
    return Replies(reader)


def frame(kind, length):
    return struct.pack(">BHI", kind, 1, length) + b"x" * length + b"\xce"


async def test_each_kind_of_redis_reply_is_read():
    data = b"+OK\r\n-ERR no\r\n:-7\r\n$-1\r\n*2\r\n$4\r\na\r\nb\r\n*0\r\n"
    assert await replies(data).read(5) == [b"OK", ErrorReply("ERR no"), -7, None, [b"a\r\nb", []]]


@pytest.mark.parametrize(
    "data",
    [
        b"$9999999999\r\n",
        b"*9999999999\r\n" + b":1\r\n" * 60_000,
        b"*9\r\n" + (b"$1000000\r\n" + b"x" * 1_000_002) * 5,
        b"*1\r\n" * 20,
        b"+" + b"x" * 100_000,
        b"$x\r\n",
        b"\r\n",
    ],
    ids=range(7),
)
async def test_a_redis_reply_that_is_huge_or_garbled_ends_the_connection(data):
    with pytest.raises(ConnectionError):
        await asyncio.wait_for(replies(data).read(1), 10)


@pytest.mark.parametrize("piece", [1, 5, 4096])
async def test_amqp_frames_that_a_message_accounts_for_pass_however_they_are_cut(piece):
    reader, data = BoundedReader(), frame(8, 0) + frame(1, 30) + frame(3, 5000) + frame(1, 12)
    reader.expect(5000)
    for at in range(0, len(data), piece):
        reader.feed_data(data[at : at + piece])
    assert await reader.readexactly(len(data)) == data
    reader.feed_data(frame(3, 5000))
    assert reader.exception()


@pytest.mark.parametrize(
    "data", [struct.pack(">BHI", 3, 1, 2**32 - 1), frame(1, 40_000), frame(1, 100) * 1000], ids=range(3)
)
async def test_amqp_frames_beyond_that_end_the_connection(data):
    reader = BoundedReader()
    reader.expect(5000)
    reader.feed_data(data)
    with pytest.raises(ConnectionError):
        await reader.readexactly(1)


async def test_a_namespace_keeps_only_its_most_recent_idle_clients():
    class Client:
        closed = False

        async def close(self):
            self.closed = True

    pool = Pool()

    def use(namespace, key):
        with pool.use(namespace, key, Client) as client:
            return client

    quiet = use("quiet", 0)
    with pool.use("noisy", "busy", Client) as busy:
        clients = [use("noisy", key) for key in range(MAX_IDLE + 3)]
        await pool.close(idle_since=0)
        assert [each.closed for each in clients] == [True] * 3 + [False] * MAX_IDLE
        assert (busy.closed, use("quiet", 0)) == (False, quiet)
    await pool.close()
    assert busy.closed and quiet.closed
