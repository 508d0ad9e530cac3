"""Runs one container's command as a local process. Only Pods that opt in get here."""

import asyncio
import os
import signal
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path

from basalt.sandbox.kubelet import memory
from basalt.sandbox.kubelet.api import Json
from basalt.sandbox.kubelet.environment import expand
from basalt.sandbox.kubelet.stop import Stop
from basalt.sandbox.parts import Tether, signal_group


async def execute(
    container: Json,
    variables: Mapping[str, str],
    folder: Path,
    *,
    output: int,
    on_start: Callable[[], Awaitable[None]],
    stop: Stop,
) -> Json:
    """Run the command in `folder`. Returns how it ended, as a container state."""
    if not container.get("command"):
        return _start_error("the sandbox has no image to take an entrypoint from: set `command`")
    words = [expand(word, variables) for word in [*container["command"], *container.get("args", [])]]
    # Of this machine's environment, only the PATH is passed on: it takes the place of the image.
    environment = {"PATH": os.environ.get("PATH", os.defpath), "HOME": str(folder), **variables}
    try:
        process = await asyncio.create_subprocess_exec(
            *words,
            env=environment,
            cwd=folder,
            stdin=asyncio.subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    except (OSError, ValueError) as error:
        return _start_error(str(error))

    failure = "Error"

    async def obey_stop() -> None:
        await stop.asked.wait()
        signal_group(process.pid, signal.SIGTERM)
        await stop.overdue.wait()
        signal_group(process.pid, signal.SIGKILL)

    async def limit_memory() -> None:
        nonlocal failure
        if limit := memory.limit_of(container):
            await memory.exceeded(process.pid, limit)
            failure = "OOMKilled"
            signal_group(process.pid, signal.SIGKILL)

    tether = Tether.process_group(process.pid)
    watchers = [asyncio.create_task(obey_stop()), asyncio.create_task(limit_memory())]
    try:
        await on_start()
        code = await process.wait()
    finally:
        for watcher in watchers:
            watcher.cancel()
        # As in a container, background children end with the main process.
        signal_group(process.pid, signal.SIGKILL)
        tether.release()
    return {"exitCode": code if code >= 0 else 128 - code, "reason": failure if code else "Completed"}


def _start_error(message: str) -> Json:
    return {"exitCode": 128, "reason": "StartError", "message": message}
