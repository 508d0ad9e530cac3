"""The kubelet's endpoint for logs, to which the API server passes `kubectl logs` on."""

import ssl
from contextlib import aclosing, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from aiohttp import web

from basalt.sandbox.kubelet import NODE
from basalt.sandbox.kubelet.api import Api, Json
from basalt.sandbox.kubelet.logs import Logs

ADDRESS = "127.0.0.1"
WAITING_WORDS = {"ImagePullBackOff": "trying and failing to pull image"}


class LogServer:
    def __init__(self, api: Api, logs: Logs) -> None:
        self._api = api
        self._logs = logs

    async def start(self, port: int, certificate: str, key: str) -> None:
        """Listen, and register the Node that tells the API server where."""
        tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=certificate)
        tls.load_cert_chain(certificate, key)
        # Only the API server may ask, or every user of this machine could read the logs.
        tls.verify_mode = ssl.CERT_REQUIRED
        app = web.Application()
        app.router.add_get("/containerLogs/{namespace}/{pod}/{container}", self._answer)
        runner = web.AppRunner(app, handler_cancellation=True, access_log=None)
        await runner.setup()
        await web.TCPSite(runner, ADDRESS, port, ssl_context=tls).start()
        if not await self._api.call("GET", f"/api/v1/nodes/{NODE}"):
            status = {
                "addresses": [{"type": "InternalIP", "address": ADDRESS}],
                "daemonEndpoints": {"kubeletEndpoint": {"Port": port}},
                "conditions": [{"type": "Ready", "status": "True"}],
            }
            await self._api.call("POST", "/api/v1/nodes", {"metadata": {"name": NODE}, "status": status})

    async def _answer(self, request: web.Request) -> web.StreamResponse:
        names, options = request.match_info, request.query
        pod = await self._api.call("GET", f"/api/v1/namespaces/{names['namespace']}/pods/{names['pod']}")
        if pod is None:
            raise web.HTTPNotFound(text=f'pod "{names["pod"]}" does not exist')
        lines = self._logs.read(
            self._log_of(pod, names["container"], previous=options.get("previous") == "true"),
            tail=int(options["tailLines"]) if "tailLines" in options else None,
            follow=options.get("follow") == "true",
        )
        since = _since(request)
        room = int(options.get("limitBytes", 2**63))
        response = web.StreamResponse(headers={"Content-Type": "text/plain"})
        await response.prepare(request)
        async with aclosing(lines):
            with suppress(ConnectionError):
                async for stamp, text in lines:
                    if since and stamp and datetime.fromisoformat(stamp.decode()) < since:
                        continue
                    line = stamp + b" " + text if options.get("timestamps") == "true" else text
                    await response.write(line[:room])
                    room -= len(line)
                    if room <= 0:
                        break
        return response

    def _log_of(self, pod: Json, name: str, *, previous: bool) -> Path:
        """The file that was asked for, or a refusal in the kubelet's words."""
        subject = f'container "{name}" in pod "{pod["metadata"]["name"]}"'
        statuses = pod["status"].get("initContainerStatuses", []) + pod["status"].get("containerStatuses", [])
        status = next((each for each in statuses if each["name"] == name), None)
        if status is None:
            raise web.HTTPBadRequest(text=f"{subject} is not available")
        waiting = status["state"].get("waiting")
        if previous and not status.get("lastState"):
            raise web.HTTPBadRequest(text=f"previous terminated {subject} not found")
        if not status.get("containerID"):
            cause = waiting and WAITING_WORDS.get(waiting["reason"], waiting["reason"])
            raise web.HTTPBadRequest(
                text=f"{subject} is {f'waiting to start: {cause}' if cause else 'terminated'}"
            )
        # While a container waits to be restarted, its previous start is also its latest.
        return self._logs.path(pod, name, status["restartCount"] - (previous and not waiting))


def _since(request: web.Request) -> datetime | None:
    if seconds := request.query.get("sinceSeconds"):
        return datetime.now(UTC) - timedelta(seconds=int(seconds))
    stamp = request.query.get("sinceTime")
    return datetime.fromisoformat(stamp) if stamp else None
