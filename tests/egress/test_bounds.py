"""What one namespace's brokers can make the operator keep is bounded."""

import struct

import pytest

from basalt.egress.amqp_frames import BoundedReader
from basalt.egress.pool import MAX_IDLE, Pool


def frame(kind, length):
    return struct.pack(">BHI", kind, 1, length) + b"x" * length + b"\xce"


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
