"""What the view of one object shows."""

from datetime import date
from typing import TYPE_CHECKING

from basalt.cli.live.bodies import CALENDAR, CRON_JOB, GROUP, WITHOUT_RUNS, salvaged, salvaging
from basalt.cli.page import neighbours
from basalt.cli.page.board import Board
from basalt.cli.page.rows import bar_of, progress_of, row_of
from basalt.cli.triage import advice, rows, runs
from basalt.cli.triage.concerns import in_detail
from basalt.cli.triage.states import Concern, Outlook
from basalt.cluster.client import Json

if TYPE_CHECKING:
    from basalt.api.calendar import CalendarSpec

LISTED = 50
"""So many objects stand under one heading. The rest are counted."""


def _run(run: Json, now: float) -> Json:
    shown = run | bar_of(run, now) | {"trigger": runs.trigger_of(run)}
    if "rows" in run or "item" in run:
        shown["rows"] = progress_of(run) | {"faults": rows.faults(run.get("rows", {}).get("failures", []))}
    return shown


def _runs(status: Json, concerns: list[Concern], now: float) -> list[Json]:
    """A try that has failed stands beside the one that follows it, so that its log can be read."""
    known = [
        each for run in reversed(runs.unfinished(status)) for each in (run, runs.failed_try(run)) if each
    ]
    known += runs.finished(status)
    # The run that failed may be older than the last ten, and its Job is still kept.
    ids = {run.get("runId") for run in known}
    known += [
        each.run
        for each in concerns
        if each.run and each.run.get("runId") not in ids and "lastTime" in each.run
    ]
    return [_run(run, now) for run in known]


def _in_words(selector: Json) -> str:
    terms = [f"{key}={value}" for key, value in selector.get("matchLabels", {}).items()]
    terms += [
        f"{each['key']} {each['operator']} {', '.join(each.get('values', ()))}".strip()
        for each in selector.get("matchExpressions", ())
    ]
    return "; ".join(terms) or "all"


@salvaging
def _of_group(body: Json) -> Json:
    spec, status = body.get("spec", {}), body.get("status") or {}
    return {
        "Limit": f"{spec['maxActive']:,} at once" if "maxActive" in spec else "none",
        "Active": status.get("activeCount", 0),
        "In line": status.get("waitingCount", 0),
        "Members": status.get("memberCount", 0),
        "Selects": _in_words(spec.get("selector", {})),
        "In the namespaces": _in_words(spec["namespaceSelector"]) if "namespaceSelector" in spec else None,
    }


def _of_cron_job(body: Json) -> Json:
    spec = body["spec"]
    return {"Schedule": spec.get("schedule"), "Time zone": spec.get("timeZone")}


def _of_calendar(body: Json, calendar: "CalendarSpec", outlook: Outlook) -> Json:
    from basalt.cli.triage.closed_days import todays, why_closed  # Slow to import.

    def named(day: date) -> list[str]:
        return [f"{day:%a} {day}", why_closed(calendar, day) or "open"]

    days, weekend = todays(body, outlook), calendar.weekend
    usual = "that of each place" if calendar.public_holidays else "sat, sun"
    facts = {
        "Today": "; ".join(": ".join(named(day)) for day in days),
        "Public holidays": ", ".join((*calendar.public_holidays, *calendar.categories)),
        "Weekend": usual if weekend is None else ", ".join(weekend) or "none",
    }
    coming = [named(date.fromisoformat(each.day)) for each in calendar.next_closed_days(days[0])]
    return {"facts": facts, "closedDays": coming}


def _of_its_kind(body: Json, outlook: Outlook) -> Json:
    kind, metadata = body["kind"], body["metadata"]
    if kind == CALENDAR and outlook.sources:
        calendar = outlook.sources.calendar(metadata["name"], metadata["namespace"])
        return _of_calendar(body, calendar, outlook) if calendar else {}
    return {"facts": _of_group(body) if kind == GROUP else _of_cron_job(body) if kind == CRON_JOB else {}}


def listed(sections: dict[str, list[str]], board: Board, in_line: int = 0) -> list[Json]:
    """Each heading, with the rows of the objects under it. A group names only the head of its line."""
    return [
        {
            "heading": heading,
            "rows": [board.row(key) or {"key": key} for key in keys[:LISTED]],
            "more": max(len(keys), in_line * (heading == neighbours.IN_LINE)) - len(keys[:LISTED]),
        }
        for heading, keys in sections.items()
    ]


def of(body: Json, board: Board, outlook: Outlook, setting: advice.Setting) -> Json:
    status, concerns = salvaged(body)["status"], in_detail(body, outlook)
    has_runs = body["kind"] not in WITHOUT_RUNS
    own = _of_its_kind(body, outlook)
    in_line = own.get("facts", {}).get("In line", 0)
    return own | {
        "row": row_of(body, outlook, board.bodies),
        "hasRuns": has_runs,
        "concerns": [advice.described(body, each, setting) | {"age": each.age} for each in concerns],
        "neighbours": listed(neighbours.of(body, outlook, board.bodies), board, in_line),
        "runs": _runs(status, concerns, outlook.now) if has_runs else [],
        "counters": status["counters"],
        "lastSuccess": status.get("lastSuccessfulTime"),
        "pausedBy": status.get("pausedBy"),
    }
