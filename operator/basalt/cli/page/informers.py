"""Keeping the board current: a list and a watch for each kind, and what is wrong with them."""

import asyncio
import time
from contextlib import aclosing

from basalt.api.names import Kind
from basalt.cli.cron_jobs import unserved
from basalt.cli.live import leases, streams
from basalt.cli.live.bodies import CALENDAR, COMPANIONS, CRON_JOB, RESOURCES, typed
from basalt.cli.live.connection import explain, not_installed
from basalt.cli.page.board import Board
from basalt.cli.triage import absence
from basalt.cli.triage.duty import DutyInquiry
from basalt.cli.triage.links import key_of
from basalt.cluster.client import Api, ApiError, Json

WATCH = 20
"""The server ends each watch after this many seconds, so a connection that has died shows soon after."""
RETRY = 2
RETRY_REFUSED = 30
LEASE_POLL = 5
SOURCES_POLL = 30
"""A Calendar in another namespace, or without the page's labels, is not watched. It is read this often."""


class Informers:
    def __init__(self, api: Api, board: Board, namespace: str | None, selector: str | None) -> None:
        self._api, self._board, self.namespace, self.selector = api, board, namespace, selector
        self._errors: dict[str, ApiError | None] = {}
        """For each kind that has been tried, why it is not being followed."""
        self._namespace_exists: bool | None = True
        self._inquiry: DutyInquiry | None = None
        self._duty: Json | None = None

    async def run(self) -> None:
        await self._read_leases()
        await asyncio.gather(
            self._poll_leases(), self._poll_cron_jobs(), self._poll_sources(), *map(self._follow, RESOURCES)
        )

    def state(self) -> Json:
        """`phase` is loading, live, forbidden, missing or disconnected. `why` goes with the last three."""
        errors = [error for kind in Kind if (error := self._errors.get(kind))]
        if lost := next((error for error in errors if error.status not in (403, 404)), None):
            return {"phase": "disconnected", "why": explain(lost), "heardAt": self._board.heard_at}
        if any(kind not in self._errors for kind in Kind):
            return {"phase": "loading", "read": len(self._board.bodies)}
        refusal = next((explain(error) for error in errors if error.status == 403), None)
        if len(errors) < len(Kind):
            return {"phase": "live", "why": refusal, "namespaceExists": self._namespace_exists}
        return {"phase": "forbidden" if refusal else "missing", "why": refusal or not_installed(self._api)}

    def duty(self) -> Json | None:
        """None outside a fleet. Ask only once the board is whole, as the leftovers are found on it."""
        inquiry, self._inquiry = self._inquiry, None
        if inquiry:
            for body in self._board.bodies.values():
                inquiry.see(body)
            told = inquiry.told(time.time(), self.namespace is None)
            self._duty = (
                {
                    "headline": told.headline,
                    "lines": told.lines,
                    "onDuty": told.on_duty,
                    "needsAPerson": told.needs_a_person,
                }
                if told
                else None
            )
        return self._duty

    async def _read_leases(self) -> None:
        self._board.note_leadership(seen := await leases.leadership(self._api, self.namespace))
        self._inquiry = await DutyInquiry.begin(self._api, self.namespace, seen)
        if self.namespace and not self._board.bodies:
            self._namespace_exists = await absence.namespace_exists(self._api, self.namespace)

    async def _poll_leases(self) -> None:
        while True:
            await asyncio.sleep(LEASE_POLL)
            await self._read_leases()

    async def _poll_cron_jobs(self) -> None:
        async for bodies in unserved.polled(self._api, self.namespace, self.selector):
            self._board.put(bodies)
            self._keep_only(CRON_JOB, set(map(key_of, bodies)))

    async def _poll_sources(self) -> None:
        """Keeps the Calendars current, which the rows need for their closed days."""
        board, last, read_at = self._board, None, 0.0
        while True:
            await asyncio.sleep(0.5)
            named = [key for key in board.dependants.named() if key.startswith(f"{CALENDAR}/")]
            own = [body for key, body in board.bodies.items() if key.startswith(f"{CALENDAR}/")]
            seen = set(named), [body["metadata"]["resourceVersion"] for body in own]
            if (
                (named or own)
                and not board.heard_at
                and (seen != last or time.monotonic() > read_at + SOURCES_POLL)
            ):
                from basalt.cli.triage.sources import sources_for  # Slow to import.

                users = [body for key in named for body in board.dependants.of(key).values()]
                board.note_sources(await sources_for(self._api, users, own))
                last, read_at = seen, time.monotonic()

    def _note(self, kind: str, error: ApiError | None) -> None:
        self._errors[kind] = error
        lost = self.state()["phase"] == "disconnected"
        self._board.heard_at = (self._board.heard_at or time.time()) if lost else None

    async def _follow(self, kind: str) -> None:
        while True:
            try:
                version: str | None = await self._list(kind)
                self._note(kind, None)
                while version:
                    version = await self._watch(kind, version)
                await asyncio.sleep(RETRY)
            except ApiError as error:
                refused = error.status in (403, 404)
                if refused:
                    self._keep_only(kind, set())
                self._note(kind, error)
                await asyncio.sleep(RETRY_REFUSED if refused and kind in COMPANIONS else RETRY)

    def _keep_only(self, kind: str, keys: set[str]) -> None:
        self._board.remove(
            [key for key in self._board.bodies if key.startswith(f"{kind}/") and key not in keys]
        )

    async def _list(self, kind: str) -> str:
        keys, version = set[str](), ""
        async for page in self._api.pages(RESOURCES[kind].path(self.namespace), labelSelector=self.selector):
            bodies = typed(RESOURCES[kind], page["items"])
            self._board.put(bodies)
            keys.update(map(key_of, bodies))
            version = page["metadata"]["resourceVersion"]
        self._keep_only(kind, keys)
        return version

    async def _watch(self, kind: str, version: str) -> str | None:
        """The version to go on from, or None if a new list is needed."""
        query = {
            "resourceVersion": version,
            "allowWatchBookmarks": "true",
            "labelSelector": self.selector or "",
        }
        events = streams.events(self._api, RESOURCES[kind].path(self.namespace), query, WATCH, WATCH + 5)
        try:
            async with aclosing(events) as batches:
                async for batch in batches:
                    for event in batch:
                        if event["type"] == "ERROR":
                            return None
                        body = event["object"] | {"kind": kind}
                        version = body["metadata"]["resourceVersion"]
                        if event["type"] == "DELETED":
                            self._board.remove([key_of(body)])
                        elif event["type"] != "BOOKMARK":
                            self._board.put([body])
        except ApiError as error:
            if error.status != 403:
                raise
            await asyncio.sleep(LEASE_POLL)  # A user who may list but not watch gets a list now and then.
            return None
        await asyncio.sleep(0.1)  # A proxy that ends each watch at once must not cause a busy loop.
        return version
