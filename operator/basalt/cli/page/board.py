"""What the page shows: a row for each object, numbered so that the browser fetches only what changed."""

import time
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

from basalt.api import names
from basalt.cli.groups import line
from basalt.cli.live.bodies import CALENDAR, GROUP
from basalt.cli.live.leases import Leadership
from basalt.cli.page.rows import row_of
from basalt.cli.triage import links
from basalt.cli.triage.states import Outlook
from basalt.cluster.client import Json

if TYPE_CHECKING:
    from basalt.cli.triage.sources import Sources

REJUDGE = 15
"""Time alone can make a run overdue, so every object is judged again after this many seconds."""


def _trimmed(body: Json) -> Json:
    """The object, without the large parts that the page does not read."""
    metadata = body["metadata"]
    annotations = metadata.get("annotations", {})
    annotations.pop("kubectl.kubernetes.io/last-applied-configuration", None)
    if annotations.keys().isdisjoint((names.RUN_CLAIMED, names.PAUSED, names.PAUSED_UNTIL, names.SKIP)):
        metadata.pop("managedFields", None)
    body.get("spec", {}).pop("jobTemplate", None)
    return body


class Board:
    def __init__(self, window: float) -> None:
        self._window = window
        self.bodies: dict[str, Json] = {}
        self.dependants = links.Dependants()
        self._sources: Sources | None = None
        self.revision = 0
        self._rows: dict[str, tuple[int, Json | None]] = {}
        """Each row and the revision that last changed it, in that order. None is one that has gone."""
        self._judged_at = time.time()
        self.leadership = Leadership()
        self._stale: set[str] = set()
        """The objects that are to be judged again, because another has changed."""
        self._lines: dict[str, Json] = {}
        """The groups in which members wait."""
        self._holders: line.Holders = {}
        self.heard_at: float | None = None
        """While the cluster is out of reach, when it last was not. Objects are judged as of then."""

    @property
    def outlook(self) -> Outlook:
        outlook = Outlook.of(self.leadership, self.heard_at or time.time(), self._window, self._holders)
        return replace(outlook, dependants=self.dependants, sources=self._sources)

    def row(self, key: str) -> Json | None:
        return self._rows.get(key, (0, None))[1]

    def put(self, bodies: Iterable[Json]) -> None:
        keys = []
        for body in bodies:
            keys.append(key := links.key_of(body))
            self._note_line(self.bodies.get(key), body)
            self.bodies[key] = _trimmed(body)
            self.dependants.put(body)
        self._judge(keys)

    def remove(self, keys: Iterable[str]) -> None:
        for key in keys:
            self._note_line(self.bodies.pop(key, None), None)
            self.dependants.remove(key)
            self._set(key, None)

    def _note_line(self, before: Json | None, now: Json | None) -> None:
        """A holder's row says whom it keeps waiting, though its own status has not changed."""
        if (group := now or before) is None or group["kind"] != GROUP:
            return
        self._lines.pop(key := links.key_of(group), None)
        if now and links.listed_in(now, "waitingMembers"):
            self._lines[key] = now
        self._holders = line.holders_in(self._lines.values())
        for each in filter(None, (before, now)):
            self._stale.update(links.listed_in(each, "activeMembers"))

    def note_sources(self, sources: "Sources") -> None:
        self._sources = sources
        self._stale.update(key for key in self.bodies if key.startswith(f"{CALENDAR}/"))
        for key in self.dependants.named():
            if key.startswith(f"{CALENDAR}/"):
                self._stale.update(self.dependants.of(key))

    def _judge(self, keys: Iterable[str]) -> None:
        outlook = self.outlook
        for key in keys:
            if body := self.bodies.get(key):
                self._set(key, row_of(body, outlook, self.bodies))

    def _set(self, key: str, row: Json | None) -> None:
        if self.row(key) != row:
            self.revision += 1
            self._rows.pop(key, None)
            self._rows[key] = self.revision, row

    def note_leadership(self, seen: Leadership) -> None:
        if seen != self.leadership and self.bodies:
            self._judged_at = 0
        self.leadership = seen

    def changes(self, since: int) -> Json:
        if time.time() > self._judged_at + REJUDGE:
            self._judged_at = time.time()
            self._stale.update(self.bodies)
        self._judge(self._stale)
        self._stale.clear()
        changed, gone = [], []
        for key, (revision, row) in reversed(self._rows.items()):
            if revision <= since:
                break
            if row:
                changed.append(row)
            else:
                gone.append(key)
        return {"revision": self.revision, "rows": changed, "gone": gone}
