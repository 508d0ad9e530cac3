"""The order to stop a Pod's containers."""

import asyncio
from contextlib import suppress


class Stop:
    """It can be given again with less time, as a Pod can be deleted again with a shorter grace period."""

    def __init__(self) -> None:
        self.asked = asyncio.Event()
        self.overdue = asyncio.Event()

    def ask(self, grace_seconds: float) -> None:
        self.asked.set()
        asyncio.get_running_loop().call_later(grace_seconds, self.overdue.set)

    async def sleep(self, seconds: float | None) -> None:
        """Wait this long, or for ever, but not past the order."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self.asked.wait(), seconds)
