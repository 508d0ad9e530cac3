"""The page's files, and the JSON that they ask for. Every route is a GET, and changes nothing."""

import time
from contextlib import aclosing
from dataclasses import replace
from importlib.resources import files

import orjson
from aiohttp import web

from basalt.cli.live import pod_logs, streams
from basalt.cli.live.bodies import CALENDAR, WITHOUT_RUNS, salvaged
from basalt.cli.live.connection import TIMEOUT, explain
from basalt.cli.page import details, neighbours
from basalt.cli.page.access import Access
from basalt.cli.page.board import Board
from basalt.cli.page.informers import Informers
from basalt.cli.page.look_up import Absent, look_up
from basalt.cli.page.rows import on_screen
from basalt.cli.triage import advice, runs
from basalt.cluster.client import Api, ApiError, Json

LOG_LINES = 1000
LOG_BYTES = 512 * 1024
_LOG_READ = 16 * 1024 * 1024
_MEDIA_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
_FILES = {each.name: each for each in files(__package__).joinpath("static").iterdir()}


def _json(value: object) -> web.Response:
    return web.Response(body=orjson.dumps(value), content_type="application/json")


class Server:
    def __init__(
        self, api: Api, board: Board, informers: Informers, about: Json, context: str | None
    ) -> None:
        """`about` says which cluster and objects are shown."""
        self._api, self._board, self._informers = api, board, informers
        self._about, self._context = about, context

    def application(self, access: Access) -> web.Application:
        application = web.Application(middlewares=[access.guard])
        for path, handler in {
            "": self._file,
            "{name}": self._file,
            "api/rows": self._rows,
            "api/strips": self._strips,
            "api/search": self._search,
            "api/day": self._day,
            "api/object": self._object,
            "api/log": self._log,
        }.items():
            application.router.add_get(f"/{{key}}/{path}", handler)
        return application

    async def _file(self, request: web.Request) -> web.Response:
        name = request.match_info.get("name", "index.html")
        if name not in _FILES:
            raise web.HTTPNotFound
        media_type = _MEDIA_TYPES[name.rpartition(".")[2]]
        return web.Response(body=_FILES[name].read_bytes(), content_type=media_type, charset="utf-8")

    async def _rows(self, request: web.Request) -> web.Response:
        since = request.query.get("since", "0")
        if not (since.isascii() and since.isdigit() and len(since) < 20):
            raise web.HTTPBadRequest(text="since must be a revision")
        state = self._informers.state()
        changes = {} if state["phase"] == "loading" else self._board.changes(int(since))
        seen = self._board.leadership
        facts = {
            "now": time.time(),
            "about": self._about,
            "leading": seen.leading,
            "doubt": seen.doubt,
            "duty": self._informers.duty() if state["phase"] == "live" else None,
            "findOperator": advice.find_operator(self._context),
        }
        return _json(state | changes | facts)

    async def _strips(self, request: web.Request) -> web.Response:
        board, outlook = self._board, self._board.outlook
        rows = filter(None, map(board.row, request.query.getall("key", ())))
        return _json({row["key"]: on_screen(board.bodies[row["key"]], row["state"], outlook) for row in rows})

    async def _search(self, request: web.Request) -> web.Response:
        from basalt.cli.page import search  # Slow to import.

        return _json(search.read(request.query.get("text", "")))

    async def _day(self, request: web.Request) -> web.Response:
        from basalt.cli.page import day  # Slow to import.

        return _json(await day.of(self._api, self._board))

    async def _body(self, request: web.Request) -> Json:
        key, informers = request.query.get("key", ""), self._informers
        return await look_up(self._api, self._board, key, informers.namespace, informers.selector)

    async def _object(self, request: web.Request) -> web.Response:
        board, key = self._board, request.query.get("key", "")
        try:
            body, outlook = await self._body(request), board.outlook
        except Absent as why:
            listed = details.listed(neighbours.of_absent(key, board.outlook), board)
            return _json({"absent": why.args, "neighbours": listed})
        is_needy = (board.row(key) or {}).get("needs")
        if body["kind"] == CALENDAR or (is_needy and "fromCronJob" in body.get("spec", {})):
            from basalt.cli.triage.sources import sources_for  # Slow to import.

            known = [body] if body["kind"] == CALENDAR else []
            outlook = replace(outlook, sources=await sources_for(self._api, [body], known))
        return _json(details.of(body, board, outlook, advice.Setting(self._context)))

    async def _log(self, request: web.Request) -> web.Response:
        try:
            body, tail = salvaged(await self._body(request)), bytearray()
        except Absent:
            raise web.HTTPNotFound from None
        wanted = request.query.get("run", "")
        if body["kind"] in WITHOUT_RUNS or (run := runs.find_run(body["status"], wanted)) is None:
            return _json({"why": "status no longer has that run"})
        if (earlier := runs.failed_try(run)) and earlier["runId"] == wanted:
            run = earlier
        try:
            source = await pod_logs.locate(self._api, body, run, request.query.get("container"))
            query = source.query | {"tailLines": str(LOG_LINES), "limitBytes": str(_LOG_READ)}
            async with aclosing(streams.chunks(self._api, source.path, query, TIMEOUT)) as chunks:
                async for chunk in chunks:
                    tail += chunk
                    del tail[:-LOG_BYTES]
        except pod_logs.NoLog as why:
            return _json({"why": str(why)})
        except ApiError as error:
            return _json({"why": explain(error), "passing": error.status not in (400, 403, 404)})
        return _json(
            {
                "text": tail.decode(errors="replace"),
                "cut": len(tail) == LOG_BYTES or tail.count(b"\n") >= LOG_LINES,
                "pod": source.pod,
                "container": source.container,
                "containers": source.containers,
            }
        )
