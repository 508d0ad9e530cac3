"""An object as a row of the page's lists, and a run as a bar of its strip."""

from collections.abc import Mapping

from basalt.api.duty import STANDBY
from basalt.api.instant import instant
from basalt.cli.live.bodies import CALENDAR, CRON_JOB, GROUP, WITHOUT_RUNS, salvaging
from basalt.cli.page import neighbours
from basalt.cli.triage import links, rows, runs
from basalt.cli.triage.checks import awaits_its_next_try, is_blocked
from basalt.cli.triage.concerns import calm_state, concerns_of, in_detail, next_launch, summed_up
from basalt.cli.triage.states import RANK, Concern, Outlook, State
from basalt.cluster.client import Json

STRIP = 30
_LINKS = 12
_MAY_HAVE_MANY_SLOTS = (State.STALLED, State.STUCK, State.FAILED, State.MISSED, State.UNKNOWN)


def _said(concerns: list[Concern]) -> Json:
    return {"state": concerns[0].state.value, "cause": summed_up(concerns), "age": concerns[0].age}


def _calm(body: Json) -> Json:
    status, state = body.get("status") or {}, calm_state(body)
    row: Json = {"state": state, "rank": len(RANK) + (body["kind"] in WITHOUT_RUNS)}
    if body["kind"] == GROUP:
        limit = f" of {body['spec']['maxActive']}" if "maxActive" in body.get("spec", {}) else ""
        row["note"] = (
            f"Members: {status.get('memberCount', 0):,} · active: {status.get('activeCount', 0):,}{limit}"
        )
        row["note"] += " · across namespaces" * ("namespaceSelector" in body.get("spec", {}))
    elif body["kind"] == CALENDAR:
        coming = (
            f"Next closed on {each['day']} ({each['name']})" for each in status.get("nextClosedDays", ())
        )
        row["note"] = next(coming, "It closes no day but its weekends")
    elif body["kind"] == CRON_JOB:
        row["state"] = neighbours.state_of_cron_job(body)
    elif state in ("WaitingForCronJob", STANDBY):
        row["cause"] = next(each["message"] for each in status["conditions"] if each["type"] == "Ready")
    return row


@salvaging
def row_of(body: Json, outlook: Outlook, known: Mapping[str, Json]) -> Json:
    """`known` has the other objects, by key."""
    metadata, status = body["metadata"], body.get("status") or {}
    row = {
        "key": links.key_of(body),
        "version": metadata["resourceVersion"],
        "labels": metadata.get("labels"),
    }
    if concerns := concerns_of(body, outlook):
        row |= _said(concerns) | {"rank": RANK[concerns[0].state], "needs": concerns[0].needs_a_person}
    else:
        row |= _calm(body)
    if "cause" in row and (named := neighbours.in_causes(body, concerns, outlook, known)):
        row["links"] = named[:_LINKS]
    if last := (status.get("active") or status.get("recentRuns") or [None])[0]:
        at = last.get("finishedAt") or last.get("startedAt") or last["scheduledAt"]
        row["last"] = runs.state_of(last), instant(at)
    if going := rows.going_out(body):
        row["rows"] = progress_of(going[0])
        if not concerns:
            row["state"] = "GoingOut"
    if following := next_launch(body, outlook):
        row["next"] = following
    return row | {"cadence": status.get("cadence"), "zone": status.get("timeZone")}


def progress_of(run: Json) -> Json:
    done, total = rows.progress(run)
    return {"summary": rows.summed_up(run), "done": done, "total": total}


def bar_of(run: Json, now: float) -> Json:
    state = "Retrying" if awaits_its_next_try(run) else "Stuck" if is_blocked(run) else runs.state_of(run)
    return {
        "id": run.get("runId") or run["scheduledAt"],
        "slot": instant(run["scheduledAt"]),
        "state": state,
        "reason": runs.cause_of(run),
        "took": runs.duration_of(run, now),
    }


@salvaging
def on_screen(body: Json, state: str | None, outlook: Outlook) -> Json:
    """What takes too long for every row: its strip, and a cause that counts the slots of the long history."""
    shown: Json = {
        "runs": [bar_of(run, outlook.now) for run in runs.all_runs(body.get("status") or {})[:STRIP]]
    }
    if state in _MAY_HAVE_MANY_SLOTS and (concerns := in_detail(body, outlook)):
        shown |= _said(concerns)
    return shown
