"""The stand-in's process: watches the unfinished Pods and gives each one a PodLife."""

import asyncio
import logging
import os
import ssl
import sys
from pathlib import Path

import aiohttp

from basalt.sandbox.kubelet.api import RETRY_SECONDS, Api, Json
from basalt.sandbox.kubelet.log_server import LogServer
from basalt.sandbox.kubelet.logs import Logs
from basalt.sandbox.kubelet.pod import PodLife

PODS = "/api/v1/pods"
UNFINISHED = "status.phase!=Succeeded,status.phase!=Failed"

log = logging.getLogger(__name__)


class Node:
    def __init__(self, api: Api, logs: Logs) -> None:
        self._api = api
        self._logs = logs
        self._lives: dict[str, PodLife] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    async def serve(self) -> None:
        while True:
            if listing := await self._api.call("GET", PODS, fieldSelector=UNFINISHED):
                await self._follow(listing)
            await asyncio.sleep(RETRY_SECONDS)

    async def _follow(self, listing: Json) -> None:
        for uid in self._lives.keys() - {pod["metadata"]["uid"] for pod in listing["items"]}:
            self._forget(uid)
        for pod in listing["items"]:
            self._observe(pod)
        version = listing["metadata"]["resourceVersion"]
        async for event in self._api.watch(PODS, fieldSelector=UNFINISHED, resourceVersion=version):
            if event["type"] == "DELETED":
                self._forget(event["object"]["metadata"]["uid"])
            else:
                self._observe(event["object"])

    def _observe(self, pod: Json) -> None:
        uid = pod["metadata"]["uid"]
        if uid in self._lives:
            self._lives[uid].observe(pod)
        elif not pod["spec"].get("schedulingGates") or "deletionTimestamp" in pod["metadata"]:
            life = self._lives[uid] = PodLife(self._api, pod, self._logs)
            task = asyncio.create_task(life.live())
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

    def _forget(self, uid: str) -> None:
        if life := self._lives.pop(uid, None):
            life.forget()


async def main(server: str, certificate: str, key: str, port: str, folder: str) -> None:
    log.info("This is a stand-in for the kubelet. It starts no containers.")
    async with aiohttp.ClientSession(
        server,
        headers={
            "Authorization": f"Bearer {os.environ['BASALT_SANDBOX_TOKEN']}",
            "User-Agent": "kubelet-stand-in",
        },
        connector=aiohttp.TCPConnector(ssl=ssl.create_default_context(cafile=certificate), limit=16),
        timeout=aiohttp.ClientTimeout(sock_connect=10, sock_read=60),
    ) as session:
        api, logs = Api(session), Logs(Path(folder))
        await LogServer(api, logs).start(int(port), certificate, key)
        await Node(api, logs).serve()


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    asyncio.run(main(*sys.argv[1:]))
