"""Containers' output on disk: a file for each start of a container, with the time before each line."""

import asyncio
import os
from collections import deque
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from basalt.sandbox.kubelet.api import Json

FOLLOW_SECONDS = 0.1
# No less than a pipe holds, so that one read empties it.
PIPE_BYTES = 2**20


class Logs:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._growing: set[Path] = set()

    def folder(self, pod: Json) -> Path:
        namespace: str = pod["metadata"]["namespace"]
        name: str = pod["metadata"]["name"]
        return self._folder / namespace / name

    def path(self, pod: Json, container: str, restarts: int) -> Path:
        return self.folder(pod) / f"{container}.{restarts}.log"

    @contextmanager
    def capture(self, path: Path) -> Iterator[int]:
        """Give a file descriptor. What is written to it goes to the log."""
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb", buffering=0) as file:
            source, sink = os.pipe()
            os.set_blocking(source, False)
            at_line_start = True

            def copy() -> None:
                nonlocal at_line_start
                with suppress(BlockingIOError):
                    output = os.read(source, PIPE_BYTES)
                    stamp = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%f000Z ").encode()
                    stamped = output[:-1].replace(b"\n", b"\n" + stamp) + output[-1:]
                    file.write(stamp + stamped if at_line_start else stamped)
                    at_line_start = output.endswith(b"\n")

            loop = asyncio.get_running_loop()
            loop.add_reader(source, copy)
            self._growing.add(path)
            try:
                yield sink
            finally:
                loop.remove_reader(source)
                copy()
                self._growing.discard(path)
                os.close(source)
                os.close(sink)

    async def read(
        self, path: Path, *, tail: int | None, follow: bool
    ) -> AsyncGenerator[tuple[bytes, bytes]]:
        """Yield the time and the text of each line. With `follow`, go on until the container ends."""
        if not path.exists():
            return
        with path.open("rb") as file:
            if tail is not None:
                file.seek(-sum(deque(map(len, file), maxlen=tail)), os.SEEK_CUR)
            # With `tail`, following may begin in the middle of a line, whose time has been passed over.
            inside_line = file.tell() > 0 and os.pread(file.fileno(), 1, file.tell() - 1) != b"\n"
            line = b" " if inside_line else b""
            while True:
                line += file.readline()
                waits = follow and path in self._growing
                if waits and not line.endswith(b"\n"):
                    await asyncio.sleep(FOLLOW_SECONDS)
                elif line:
                    stamp, _, text = line.partition(b" ")
                    yield stamp, text
                    line = b""
                else:
                    return
