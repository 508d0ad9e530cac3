import asyncio

import pytest

from rig.api_server import ApiServer


@pytest.fixture
async def server():
    async with ApiServer().serving() as server:
        yield server


@pytest.fixture
async def start(server):
    """Runs a coroutine until the test ends."""
    tasks = []

    def start(work):
        tasks.append(asyncio.create_task(work))
        return tasks[-1]

    yield start
    for task in tasks:
        task.cancel()
    for result in await asyncio.gather(*tasks, return_exceptions=True):
        assert not isinstance(result, Exception), result


@pytest.fixture
def until():
    async def until(check):
        async with asyncio.timeout(30):
            while not check():
                await asyncio.sleep(0.005)

    return until
