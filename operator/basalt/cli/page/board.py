"""What the page shows: a row for each object, numbered so that the browser fetches only what changed."""

import time
from collections.abc import Iterable

from basalt.api import names
from basalt.api.instant import instant
from basalt.cli.groups import line
from basalt.cli.live.bodies import GROUP, PREFIXES, WITHOUT_RUNS, salvaging
from basalt.cli.live.leases import Leadership
from basalt.cli.triage import rows, runs
from basalt.cli.triage.concerns import calm_state, concerns_of, next_launch, summed_up
from basalt.cli.triage.states import RANK, Outlook
from basalt.cluster.client import Json

REJUDGE = 15
"""Time alone can make a run overdue, so every object is judged again after this many seconds."""


def key_of(body: Json) -> str:
    return f"{body['kind']}/{body['metadata']['namespace']}/{body['metadata']['name']}"


@salvaging
def row_of(body: Json, outlook: Outlook) -> Json:
    metadata, status = body["metadata"], body.get("status") or {}
    row = {"key": key_of(body), "version": metadata["resourceVersion"], "labels": metadata.get("labels")}
    if concerns := concerns_of(body, outlook):
        worst = concerns[0]
        row |= {"state": worst.state.value, "rank": RANK[worst.state], "needs": worst.needs_a_person}
        row |= {"cause": summed_up(concerns), "at": worst.at}
    else:
        row |= {"state": calm_state(body), "rank": len(RANK)}
        if row["state"] == "WaitingForCronJob":
            row["cause"] = next(each["message"] for each in status["conditions"] if each["type"] == "Ready")
    if last := (status.get("active") or status.get("recentRuns") or [None])[0]:
        at = last.get("finishedAt") or last.get("startedAt") or last["scheduledAt"]
        row["last"] = runs.state_of(last), instant(at)
    if going := rows.going_out(body):
        row["rows"] = going[0]["summary"]
    if following := next_launch(body, outlook):
        row["next"] = following
    return row | {"cadence": status.get("cadence"), "zone": status.get("timeZone")}


def _trimmed(body: Json) -> Json:
    """The object, without the large parts that the page does not read."""
    metadata = body["metadata"]
    annotations = metadata.get("annotations", {})
    annotations.pop("kubectl.kubernetes.io/last-applied-configuration", None)
    if names.RUN_CLAIMED not in annotations:
        metadata.pop("managedFields", None)
    body.get("spec", {}).pop("jobTemplate", None)
    return body


class Board:
    def __init__(self, window: float) -> None:
        self._window = window
        self.bodies: dict[str, Json] = {}
        self.revision = 0
        self._rows: dict[str, tuple[int, Json | None]] = {}
        """Each row and the revision that last changed it, in that order. None is one that has gone."""
        self._judged_at = time.time()
        self.leadership = Leadership()
        self._groups: dict[str, line.Holders] = {}
        """For each group in which members wait, the holders of its places."""
        self._holders: line.Holders = {}
        self.heard_at: float | None = None
        """While the cluster is out of reach, when it last was not. Objects are judged as of then."""

    @property
    def outlook(self) -> Outlook:
        return Outlook.of(self.leadership, self.heard_at or time.time(), self._window, self._holders)

    def put(self, bodies: Iterable[Json]) -> None:
        for body in bodies:
            key = key_of(body)
            self.bodies[key] = _trimmed(body)
            row = row_of(body, self.outlook)
            self._set(key, row if "cause" in row or body["kind"] not in WITHOUT_RUNS else None)
            if body["kind"] == GROUP:
                self._note_line(key, line.holders_in([body]))

    def remove(self, keys: Iterable[str]) -> None:
        for key in keys:
            self.bodies.pop(key, None)
            self._set(key, None)
            self._note_line(key, {})

    def _note_line(self, key: str, holders: line.Holders) -> None:
        """A holder's row says whom it keeps waiting, though its own status has not changed."""
        if holders == (before := self._groups.get(key, {})):
            return
        self._groups = {name: each for name, each in (self._groups | {key: holders}).items() if each}
        self._holders = line.holders_in(self.bodies[name] for name in self._groups)
        for namespace, title in {*before, *holders}:
            prefix, _, name = title.rpartition(":")
            body = self.bodies.get(f"{PREFIXES.get(prefix)}/{namespace}/{name}")
            if body and body["kind"] not in WITHOUT_RUNS:
                self._set(key_of(body), row_of(body, self.outlook))

    def _set(self, key: str, row: Json | None) -> None:
        if self._rows.get(key, (0, None))[1] != row:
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
            self.put(list(self.bodies.values()))
        changed, gone = [], []
        for key, (revision, row) in reversed(self._rows.items()):
            if revision <= since:
                break
            if row:
                changed.append(row)
            else:
                gone.append(key)
        return {"revision": self.revision, "rows": changed, "gone": gone}
