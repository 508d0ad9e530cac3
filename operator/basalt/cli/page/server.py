"""The page's files, and the JSON that they ask for. Every route is a GET, and changes nothing."""

import time
from contextlib import aclosing
from importlib.resources import files

import orjson
from aiohttp import web

from basalt.api.instant import instant
from basalt.cli.live import pod_logs, streams
from basalt.cli.live.bodies import WITHOUT_RUNS, salvaged, salvaging
from basalt.cli.live.connection import TIMEOUT, explain
from basalt.cli.page.access import Access
from basalt.cli.page.board import Board, row_of
from basalt.cli.page.informers import Informers
from basalt.cli.triage import advice, rows, runs
from basalt.cli.triage.checks import is_blocked
from basalt.cli.triage.concerns import in_detail
from basalt.cluster.client import Api, ApiError, Json

STRIP = 30
LOG_LINES = 1000
LOG_BYTES = 512 * 1024
_LOG_READ = 16 * 1024 * 1024
_MEDIA_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
_FILES = {each.name: each for each in files(__package__).joinpath("static").iterdir()}


def _json(value: object) -> web.Response:
    return web.Response(body=orjson.dumps(value), content_type="application/json")


def _brief(run: Json, now: float) -> Json:
    return {
        "id": run.get("runId") or run["scheduledAt"],
        "slot": instant(run["scheduledAt"]),
        "state": "Stuck" if is_blocked(run) else runs.state_of(run),
        "reason": runs.cause_of(run),
        "took": runs.duration_of(run, now),
    }


def _of_rows(run: Json) -> Json:
    if "rows" not in run:
        return {}
    (done, total), faults = rows.progress(run), rows.faults(run["rows"].get("failures", []))
    return {"rows": {"summary": rows.summed_up(run), "done": done, "total": total, "faults": faults}}


@salvaging
def _strip(body: Json, now: float) -> list[Json]:
    return [_brief(run, now) for run in runs.all_runs(body.get("status") or {})[:STRIP]]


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
            "findOperator": advice.find_operator(self._context),
        }
        return _json(state | changes | facts)

    async def _strips(self, request: web.Request) -> web.Response:
        bodies, now = self._board.bodies, self._board.outlook.now
        return _json(
            {key: _strip(bodies[key], now) for key in request.query.getall("key", ()) if key in bodies}
        )

    async def _day(self, request: web.Request) -> web.Response:
        """Objects that launch alike share one pattern."""
        from basalt.cli.triage import coming, sources  # Slow to import.

        start = int(time.time()) // coming.STEP * coming.STEP
        known = await sources.sources_for(self._api, self._board.bodies.values())
        patterns: dict[coming.Launches, int] = {}
        objects = {
            key: patterns.setdefault(launches, len(patterns))
            for key, body in self._board.bodies.items()
            if (launches := coming.launches(body, start, known))
        }
        return _json({"start": start, "step": coming.STEP, "patterns": list(patterns), "objects": objects})

    def _body(self, request: web.Request) -> Json:
        if body := self._board.bodies.get(request.query.get("key", "")):
            return body
        raise web.HTTPNotFound

    async def _object(self, request: web.Request) -> web.Response:
        body, outlook = self._body(request), self._board.outlook
        status, concerns = salvaged(body)["status"], in_detail(body, outlook)
        setting = await advice.setting_for(
            self._api, self._context, [body] if any(each.slots > 1 for each in concerns) else []
        )
        known = runs.all_runs(status)
        # The run that failed may be older than the last ten, and its Job is still kept.
        ids = {run.get("runId") for run in known}
        known += [
            each.run
            for each in concerns
            if each.run and each.run.get("runId") not in ids and "lastTime" in each.run
        ]
        return _json(
            {
                "row": row_of(body, outlook),
                "hasRuns": body["kind"] not in WITHOUT_RUNS,
                "concerns": [advice.described(body, each, setting) for each in concerns],
                "runs": [run | _brief(run, outlook.now) | _of_rows(run) for run in known],
                "counters": status["counters"],
                "lastSuccess": status.get("lastSuccessfulTime"),
                "pausedBy": status.get("pausedBy"),
            }
        )

    async def _log(self, request: web.Request) -> web.Response:
        body, tail = salvaged(self._body(request)), bytearray()
        if (run := runs.find_run(body["status"], request.query.get("run", ""))) is None:
            return _json({"why": "status no longer has that run"})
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
