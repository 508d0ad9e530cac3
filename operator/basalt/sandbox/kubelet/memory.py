"""Holds a container to its memory limit, as its cgroup would."""

import asyncio
import os
import re
from contextlib import suppress
from pathlib import Path

from basalt.sandbox.kubelet.api import Json

CHECK_SECONDS = 0.5
QUANTITY = re.compile(r"(.*?)(?:([mkKMGTPE])(i?))?")
POWERS = {"m": -1, "k": 1, "K": 1, "M": 2, "G": 3, "T": 4, "P": 5, "E": 6}


def limit_of(container: Json) -> float | None:
    """In bytes. The API server has checked the quantity, and zero stands for no limit."""
    quantity = QUANTITY.fullmatch(container.get("resources", {}).get("limits", {}).get("memory", "0"))
    assert quantity
    number, prefix, binary = quantity.groups()
    return float(number) * float(1024 if binary else 1000) ** POWERS.get(prefix, 0) or None


async def exceeded(session: int, limit: float) -> None:
    """Return once the processes of a session use more than `limit` bytes."""
    while await asyncio.to_thread(_used, session) <= limit:
        await asyncio.sleep(CHECK_SECONDS)


def _used(session: int) -> int:
    pages = 0
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if os.getsid(int(process.name)) == session:
                # Pages that are backed by files do not count, since the kernel would reclaim them first.
                _, resident, shared, *_ = map(int, (process / "statm").read_text().split())
                pages += resident - shared
    return pages * os.sysconf("SC_PAGE_SIZE")
