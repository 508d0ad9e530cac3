"""What does not cross a switch: rounds that straddle it, pauses by hand, and unfinished runs."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from basalt.api import names
from basalt.api.cron_jobs.from_cron_job import merged_spec
from basalt.api.instant import stamp
from basalt.api.names import Kind
from basalt.api.when.fields import When
from basalt.cadence import rounds
from basalt.cli.duty.standby import is_exempt
from basalt.cli.live.bodies import WITHOUT_RUNS, status_of
from basalt.cli.manifests.objects import Manifest
from basalt.cli.timetable.cadences import Cadences
from basalt.cli.timetable.calendars import Calendars, Unusable
from basalt.cluster.client import Json
from basalt.core import annotations


class What(StrEnum):
    ROUND = "Straddles"
    PAUSE = "Stays behind"
    RUN = "Unfinished"


@dataclass(frozen=True, slots=True)
class Leftover:
    what: What
    body: Json
    message: str


def _when(body: Json | None) -> When | None:
    """With `fromCronJob`, status has the CronJob's cadence."""
    if body is None:
        return None
    try:
        spec = body["spec"]
        if "fromCronJob" in spec:
            theirs = json.loads(body["status"]["ledger"]["sourceSpec"])
            spec = merged_spec(spec, {"spec": {**theirs, "jobTemplate": {}}})
        return When.model_validate(spec, extra="ignore")
    except (AttributeError, LookupError, TypeError, ValueError):
        return None


def _straddling(cadences: Cadences, body: Json, until: int, now: float) -> Iterator[str]:
    """The first round after the switch and the last before it, for as long as no later round has come."""
    namespace = body["metadata"]["namespace"]
    if (when := _when(body)) is None or not when.after:
        return
    own = cadences.of(when, namespace)
    for slot in filter(None, (rounds.latest(own, until - 1), own.next_after(until - 1))):
        for name in when.after if (own.next_after(slot) or now) >= now else ():
            theirs = cadences.of_upstream(namespace, name)
            needed = rounds.latest(theirs, rounds.needed(own, theirs, slot))
            if needed and (needed < until) != (slot < until):
                where = "the next cluster" if needed < until else "this cluster"
                yield (
                    f"its round at {stamp(slot)} needs the slot {stamp(needed)} of {name}, "
                    f"so it waits in {where} until {name} is run by hand there"
                )


def _held_by_hand(body: Json, moment: float) -> Iterator[str]:
    metadata = body["metadata"]
    if (pause := annotations.read_pause(metadata)) and pause.by_hand and pause.holds_at(moment):
        yield f"it is paused by hand{': ' * bool(pause.reason)}{pause.reason}"
    if body["kind"] not in WITHOUT_RUNS and "selfPaused" in (body.get("status") or {}):
        yield "it has paused itself"
    if (requests := annotations.read_requests(metadata, None)) and requests.skipped:
        coming = sorted(slot for slot in requests.skipped if slot >= moment)
        if coming and requests.asked[names.SKIP].by_hand:
            yield f"it skips {', '.join(map(stamp, coming))}"


def _unfinished(body: Json) -> Iterator[str]:
    stored = body.get("status") or {}
    if body["kind"] in WITHOUT_RUNS or not any(map(stored.get, ("active", "waiting", "backfill"))):
        return
    status = status_of(body)
    for runs, state in ((status.active, "running"), (status.waiting, "waiting")):
        if runs:
            slots = "1 run is" if len(runs) == 1 else f"{len(runs):,} runs are"
            yield f"{slots} {state}, from {stamp(min(run.scheduled_at for run in runs))}"
    if status.backfill and (left := status.backfill.total - status.backfill.finished) > 0:
        yield f"a backfill has {left:,} of {status.backfill.total:,} slots to go"


def find(bodies: list[Json], until: int, now: float) -> list[Leftover]:
    """`bodies` are the objects, with their groups and Calendars."""
    schedules = {Manifest(each).key(""): each for each in bodies if each["kind"] == Kind.SCHEDULE}
    cadences = Cadences(Calendars(map(Manifest, bodies)), lambda *key: _when(schedules.get(key)))
    found: list[Leftover] = []
    for body in (each for each in bodies if not is_exempt(each)):
        try:
            if "after" in body.get("spec", {}):
                found += (
                    Leftover(What.ROUND, body, each) for each in _straddling(cadences, body, until, now)
                )
        except Unusable as error:
            found.append(Leftover(What.ROUND, body, f"its rounds cannot be worked out: {error}"))
        found += (Leftover(What.PAUSE, body, each) for each in _held_by_hand(body, max(until, now)))
        found += (Leftover(What.RUN, body, each) for each in _unfinished(body))
    return sorted(found, key=lambda each: list(What).index(each.what))
