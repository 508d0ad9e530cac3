"""The checks that find slots whose work was not done: they failed, were lost, or were given up."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import takewhile

from basalt.api import names
from basalt.api.instant import instant
from basalt.api.names import Kind
from basalt.cli.triage import gaps, rows, runs
from basalt.cli.triage.states import Concern, State
from basalt.cli.triage.subject import Subject, of_condition, of_run, succeeded_at
from basalt.cluster.client import Json

_NO_OBSTACLES = ("RunningLong", "StagingRefused", "Late", "SelfPaused")


def _undone(subject: Subject, known: list[Json], lost: Iterable[Json]) -> gaps.Undone:
    from basalt.cli.triage.sources import Sources  # Slow to import.

    body, sources = subject.body, subject.outlook.sources or Sources()
    cadence = None if rows.have_own_times(body) else sources.cadence(body)
    return gaps.undone(subject.status, known, lost, cadence)


def _with_its_like(concern: Concern, subject: Subject, known: list[Json], alike: Iterable[Json]) -> Concern:
    """The concern, standing also for the slots of `alike` that are recent or that join its own."""
    run, has_rows = concern.run, rows.has_rows(subject.body)

    def can_be_backfilled(each: Json) -> bool:
        """A backfill would repeat the rows that a run did send."""
        return runs.has_a_slot(each) and not (has_rows and runs.duration_of(each, 0) is not None)

    alike = list(filter(can_be_backfilled, alike))
    if (
        not run
        or "scheduledAt" not in run
        or not any(each["scheduledAt"] == run["scheduledAt"] for each in alike)
    ):
        return concern
    if len(alike) == 1 and "count" not in alike[0]:
        return concern
    since = min(subject.outlook.since, gaps.slot_of(run))
    found = _undone(subject, known, alike)
    found = gaps.Undone(*([gap for gap in each if gap.last >= since] for each in found))
    return replace(concern, undone=found) if found.gaps else concern


def _streak(known: list[Json], outcome: str) -> list[Json]:
    """The latest slots, for as long as they have that outcome."""
    slots = (run for run in known if run.get("trigger") == "schedule")
    return list(takewhile(lambda run: run.get("outcome") == outcome, slots))


def first_held_slot(subject: Subject) -> float | None:
    """While a run cannot start, the first of the slots before it that could not either."""
    status = subject.status
    if not subject.outlook.thorough:
        return None
    known = runs.finished(status)
    held = _streak(known, "Missed")
    if unconfirmed := status.get("ledger", {}).get("unconfirmed"):
        held.append(unconfirmed)
    found = _undone(subject, known, held).gaps if held else []
    return (found[-1].first or found[-1].last) if found else None


def _slot_with_rows_left(subject: Subject) -> Json | None:
    """A later slot's success may be that of other rows. Only a rerun then makes up for those that failed."""
    if not rows.have_own_times(subject.body):
        return None
    for entry in reversed(subject.status.get("ledger", {}).get("unfinished", ())):
        run = instant(entry["slot"]) >= subject.outlook.since and runs.find_run(subject.status, entry["slot"])
        if run and runs.state_of(run) == "Failed":
            return run
    return None


def failed(subject: Subject) -> Iterator[Concern]:
    """A failure counts until a run succeeds, however old it is, unless the object has been turned off."""
    last = subject.conditions.get("LastRunSucceeded")
    if last is None or (last["status"] == "True" and not subject.problems):
        return
    if last["status"] == "True":
        if run := _slot_with_rows_left(subject):
            yield of_run(State.FAILED, run)
        elif earlier := next((each for each in subject.problems if runs.state_of(each) == "Failed"), None):
            yield of_run(State.RECOVERED, earlier)
        return
    candidates = (*subject.status.get("recentRuns", ()), *subject.status.get("recentProblems", ()))
    since = instant(last["lastTransitionTime"]) - 60  # A Job ends a little before status says so.
    failures = (each for each in candidates if runs.state_of(each) == "Failed")
    concern = next((of_run(State.FAILED, each) for each in failures), None)
    if concern is None or (
        (concern.at or 0) < since and concern.run and concern.run["reason"] != last["reason"]
    ):
        if any(lost(subject)):
            return
        missed = next((each for each in candidates if each.get("outcome") == "Missed"), None)
        concern = of_run(State.MISSED, missed) if missed else of_condition(State.FAILED, last)
    if subject.outlook.thorough and concern.state is State.FAILED:
        known = runs.finished(subject.status)
        concern = _with_its_like(concern, subject, known, _streak(known, "Failed"))
    if not subject.body.get("spec", {}).get("suspend") or (concern.at or 0) >= subject.outlook.since:
        yield concern


def _covers(backfilled: tuple[int, int], concern: Concern) -> bool:
    """The runs of a backfill leave the history sooner than the problem that they mended leaves status."""
    assert concern.run
    return concern.slots == 1 and backfilled[0] <= gaps.slot_of(concern.run) <= backfilled[1]


def lost(subject: Subject) -> Iterator[Concern]:
    """A slot that was missed, or may have been, counts until it is run again. Later slots do not mend it."""
    for state in (State.MISSED, State.UNKNOWN):
        problems = [each for each in subject.problems if each.get("outcome") == state]
        if not problems:
            continue
        status = subject.status
        if subject.body["kind"] == Kind.RECONCILER:  # Its next run finds whatever was left.
            if succeeded_at(status) < instant(problems[0]["lastTime"]):
                yield of_run(state, problems[0])
            continue
        # Only a request runs a slot again. Without one, the long history cannot change the verdict.
        annotations = subject.body["metadata"].get("annotations", {})
        asked = names.RETRY in annotations or "backfill" in status
        known = runs.finished(status) if asked or subject.outlook.thorough else status.get("recentRuns", ())
        mended = {run["scheduledAt"] for run in known if _is_successful_rerun(run)}
        backfilled = gaps.backfilled(status, done=True)
        alike = [run for run in known if run.get("outcome") == state]
        for entry in (*alike, *problems):
            slot = entry.get("scheduledAt", "")
            if "message" not in entry:  # The history has only the reason.
                same = (each for each in problems if each["reason"] == entry.get("reason"))
                entry = entry | {"message": next(same, {}).get("message", "")}
            concern = of_run(state, entry)
            whole = slot in mended and sum(each <= slot for each in mended) >= concern.slots
            whole = whole or (bool(slot) and any(_covers(each, concern) for each in backfilled))
            if not whole and (
                (concern.at or 0) >= subject.outlook.since or slot == problems[0].get("scheduledAt")
            ):
                yield _with_its_like(concern, subject, known, alike) if subject.outlook.thorough else concern
                break


def abandoned(subject: Subject) -> Iterator[Concern]:
    """A run that could not start and was cancelled has left its slot undone, until that is run again."""
    status, body = subject.status, subject.body
    if not status.get("counters", {}).get("cancelled"):
        return
    obstacles = {
        each["scheduledAt"]: each
        for each in status.get("recentProblems", ())
        if "runId" in each and "outcome" not in each and each["reason"] not in _NO_OBSTACLES
    }
    known = runs.finished(status) if obstacles else []
    mended = {run["scheduledAt"] for run in known if run.get("outcome") == "Succeeded"}
    cancelled = [run for run in known if run.get("reason") == "Cancelled"]
    for named in (run for run in cancelled if run["scheduledAt"] in obstacles):
        obstacle = obstacles[named["scheduledAt"]]
        at = instant(named.get("finishedAt") or obstacle["lastTime"])
        superseded = succeeded_at(status) > at
        if at < subject.outlook.since and (superseded or body.get("spec", {}).get("suspend")):
            continue
        # A problem names only one run. The slots that were cancelled with it stood in the same line.
        together = [
            run
            for run in cancelled
            if run["trigger"] == "schedule"
            and "finishedAt" in run
            and abs(instant(run["finishedAt"]) - at) < 60
        ]
        for run in (named, *together):
            # A later run does the work of a Reconciler's run, and of a manual one that retried no slot.
            no_slot = body["kind"] == Kind.RECONCILER or (
                run["trigger"] == "manual" and "requestedAt" not in run
            )
            if run["scheduledAt"] not in mended and not (superseded and no_slot):
                why = runs.explained(obstacle["reason"], obstacle["message"])
                message = (
                    f"a run was cancelled before it could start, and has not run since; it had met {why}"
                )
                concern = Concern(State.MISSED, "Cancelled", message, at, run)
                yield (
                    _with_its_like(concern, subject, known, together) if subject.outlook.thorough else concern
                )
                return


def _is_successful_rerun(run: Json) -> bool:
    return run.get("outcome") == "Succeeded" and run.get("trigger") != "schedule"
