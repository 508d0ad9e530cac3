"""The checks that find what is wrong with an object. `CHECKS` lists them."""

from collections.abc import Iterator
from dataclasses import dataclass

from basalt.api import names
from basalt.api.cron_jobs.from_cron_job import GOES_ON
from basalt.api.instant import instant
from basalt.api.names import Kind
from basalt.cli import output
from basalt.cli.groups import line
from basalt.cli.live import leader
from basalt.cli.live.bodies import GROUP, title
from basalt.cli.triage import rows, runs, waits
from basalt.cli.triage.states import Concern, Outlook, State
from basalt.cluster.client import Json

SHORTEST_HANG = 15 * 60
UNUSUAL = 3
"""A run seems to hang once it has taken this many times as long as the longest recent success."""
_SERVED = frozenset(Kind)
_NO_OBSTACLES = ("RunningLong", "StagingRefused", "Late", "SelfPaused")
_POINTLESS = ("NoMembers", "AlreadyPassed", "HolidaysUnknown")


@dataclass(slots=True)
class Subject:
    body: Json
    status: Json
    conditions: dict[str, Json]
    problems: list[Json]
    """Those of `recentProblems` that are recent enough."""
    outlook: Outlook


def _of_condition(state: State, condition: Json) -> Concern:
    at = instant(condition["lastTransitionTime"])
    return Concern(state, condition["reason"], condition.get("message", ""), at)


def _of_run(state: State, run: Json) -> Concern:
    """`run` may also be an entry of `recentProblems`."""
    at = run.get("lastTime") or run.get("finishedAt") or run.get("startedAt") or run["scheduledAt"]
    if "lastTime" in run:  # Its count covers all repeats of the reason, and not one range of slots.
        run = run | {"count": 1}
    return Concern(state, runs.cause_of(run), run.get("message", ""), instant(at), run)


def succeeded_at(status: Json) -> float:
    return instant(status["lastSuccessfulTime"]) if status.get("lastSuccessfulTime") else 0


def stalled(subject: Subject) -> Iterator[Concern]:
    if (ready := subject.conditions.get("Ready")) and ready["status"] == "False":
        yield _of_condition(State.STALLED, ready)


def unserved(subject: Subject) -> Iterator[Concern]:
    outlook = subject.outlook
    if subject.body["kind"] not in _SERVED:
        return
    if outlook.leaves_out(subject.body):
        yield Concern(State.UNSERVED, "NoOperator", "no leader's Lease covers its namespace and labels")
    elif work := leader.overdue(subject.body, outlook.now, outlook.leading):
        if outlook.leading is False or work.since < outlook.now - leader.LONGEST_LAG:
            yield Concern(State.UNSERVED, "NoOperator", f"no operator has {work.undone}", work.since)
        else:
            yield Concern(State.LAGGING, "StatusBehind", "its status has yet to catch up", work.since)


def is_blocked(run: Json) -> bool:
    """A run with no outcome says what is in its way. Waiting for its turn is no fault."""
    return "reason" in run and not (
        "outcome" in run or run.get("cancelled") or run["reason"] in waits.IN_TURN
    )


def blocked(subject: Subject) -> Iterator[Concern]:
    if run := next(filter(is_blocked, runs.unfinished(subject.status)), None):
        yield _of_run(State.STUCK, run)


def self_paused(subject: Subject) -> Iterator[Concern]:
    if (pause := subject.status.get("selfPaused")) and not subject.body.get("spec", {}).get("suspend"):
        slots = (run for run in subject.status.get("recentRuns", ()) if run.get("trigger") == "schedule")
        last = next((run for run in slots if run.get("outcome") == "Failed"), None)
        yield Concern(State.HALTED, "SelfPaused", pause["message"], instant(pause["since"]), last)


def late(subject: Subject) -> Iterator[Concern]:
    """`Ready` says what holds the slot up now. If it has other news, the report says what did."""
    slots = [run for run in runs.unfinished(subject.status) if run.get("late") and not run.get("cancelled")]
    if slots:
        run = min(slots, key=lambda run: instant(run["scheduledAt"]))
        told = (subject.conditions.get("Ready", {}), *subject.status.get("recentProblems", ()))
        said = (each["message"].removeprefix("Late: ") for each in told if each.get("reason") == "Late")
        message = next(said, "a slot has passed its finishWithin")
        yield Concern(State.LATE, "Late", message, instant(run["scheduledAt"]), run)


def hanging(subject: Subject) -> Iterator[Concern]:
    """With no `warnAfter`, a run that hangs shows by what it holds up, or by taking far longer than usual."""
    status, spec = subject.status, subject.body.get("spec", {})
    if subject.body["kind"] not in _SERVED or not status.get("active"):
        return
    run, now = status["active"][0], subject.outlook.now
    skips, taken = status.get("ledger", {}).get("skips", 0), runs.duration_of(run, now) or 0
    holds_up = skips > 1 or any(each.get("overdue") for each in status.get("waiting", ()))
    unwatched = taken > SHORTEST_HANG and not ("warnAfter" in spec or "timeout" in spec)
    if run.get("reason") or run.get("cancelled") or not (holds_up or unwatched):
        return
    longest = runs.longest_success(status)
    if holds_up and (longest is None or taken > longest * 1.5):
        effect = f"the last {skips} runs were skipped for it" if skips > 1 else "later runs wait for it"
    elif longest is not None and taken > longest * UNUSUAL:
        effect = f"no recent run took more than {output.span(max(longest, 1))}"
    else:
        return
    message = f"a run is still active, and {effect}"
    yield Concern(State.STUCK, "RunningLong", message, now - taken, run)


def overdue(subject: Subject) -> Iterator[Concern]:
    """A run that is marked as overdue, unless `blocked` or `hanging` already reports the object."""
    late = next((run for run in runs.unfinished(subject.status) if run.get("overdue")), None)
    if late and not any(blocked(subject)) and not any(hanging(subject)):
        since = instant(late.get("startedAt") or late["scheduledAt"])
        # The report of a long wait says more than the run does, such as who has the group's place.
        told = (
            each
            for each in subject.problems
            if each.get("runId") == late["runId"] and each["reason"] == late.get("reason")
        )
        message = next(told, late).get("message") or "a run has not started after 15 minutes"
        yield Concern(State.STUCK, late.get("reason") or "Overdue", message, since, late)


def waiting(subject: Subject) -> Iterator[Concern]:
    """A run that waits for its turn needs nobody. But its work has not been done, so it is shown."""
    status, now = subject.status, subject.outlook.now
    for run in status.get("waiting", ()):
        if is_blocked(run) or run.get("overdue") or run.get("cancelled"):
            continue
        since = waits.since(subject.body, run)
        if "reason" in run:
            yield Concern(State.WAITING, run["reason"], run.get("message", ""), since, run)
            return
        # With no reason, a run is about to be launched, unless it has been due for a while.
        if status.get("active") and (since or 0) < now - leader.LATE and not any(hanging(subject)):
            ahead = status["active"][0]
            message = f"waiting for run {ahead.get('jobName') or ahead['runId']} to end"
            yield Concern(State.WAITING, "EarlierRun", message, since, run)
            return


def blocking(subject: Subject) -> Iterator[Concern]:
    body, holders = subject.body, subject.outlook.holders
    if body["kind"] == GROUP:
        message = line.line_of(subject.status)
    else:
        in_groups = holders.get((body["metadata"]["namespace"], title(body)), ()) if holders else ()
        message = (
            line.held_up_by(subject.status, in_groups) if in_groups or "holdsUp" in subject.status else None
        )
    if message:
        yield Concern(State.BLOCKING, "HoldsUp", message)


def unconsumed(subject: Subject) -> Iterator[Concern]:
    if (consumed := subject.conditions.get("QueueConsumed")) and consumed["status"] == "False":
        yield _of_condition(State.STUCK, consumed)


def _slot_with_rows_left(subject: Subject) -> Json | None:
    """A later slot's success may be that of other rows. Only a rerun then makes up for those that failed."""
    if not rows.have_own_times(subject.body):
        return None
    for entry in reversed(subject.status.get("ledger", {}).get("unfinished", ())):
        run = instant(entry["slot"]) >= subject.outlook.since and runs.find_run(subject.status, entry["slot"])
        if run and runs.state_of(run) == "Failed":
            return run
    return None


def unusable_rows(subject: Subject) -> Iterator[Concern]:
    if why := subject.status.get("rows", {}).get("unreadable"):
        yield Concern(State.STUCK, "FindFailed", why)
    if message := rows.bad_rows(subject.status):
        yield Concern(State.WARNING, "BadRows", message)


def failed(subject: Subject) -> Iterator[Concern]:
    """A failure counts until a run succeeds, however old it is, unless the object has been turned off."""
    last = subject.conditions.get("LastRunSucceeded")
    if last is None or (last["status"] == "True" and not subject.problems):
        return
    if last["status"] == "True":
        if run := _slot_with_rows_left(subject):
            yield _of_run(State.FAILED, run)
        elif earlier := next((each for each in subject.problems if runs.state_of(each) == "Failed"), None):
            yield _of_run(State.RECOVERED, earlier)
        return
    candidates = (*subject.status.get("recentRuns", ()), *subject.status.get("recentProblems", ()))
    since = instant(last["lastTransitionTime"]) - 60  # A Job ends a little before status says so.
    failures = (each for each in candidates if runs.state_of(each) == "Failed")
    concern = next((_of_run(State.FAILED, each) for each in failures), None)
    if concern is None or (
        (concern.at or 0) < since and concern.run and concern.run["reason"] != last["reason"]
    ):
        if any(lost(subject)):
            return
        missed = next((each for each in candidates if each.get("outcome") == "Missed"), None)
        concern = _of_run(State.MISSED, missed) if missed else _of_condition(State.FAILED, last)
    if not subject.body.get("spec", {}).get("suspend") or (concern.at or 0) >= subject.outlook.since:
        yield concern


def lost(subject: Subject) -> Iterator[Concern]:
    """A slot that was missed, or may have been, counts until it is run again. Later slots do not mend it."""
    for state in (State.MISSED, State.UNKNOWN):
        problems = [each for each in subject.problems if each.get("outcome") == state]
        if not problems:
            continue
        status = subject.status
        if subject.body["kind"] == Kind.RECONCILER:  # Its next run finds whatever was left.
            if succeeded_at(status) < instant(problems[0]["lastTime"]):
                yield _of_run(state, problems[0])
            continue
        # Only a request runs a slot again. Without one, the long history cannot change the verdict.
        annotations = subject.body["metadata"].get("annotations", {})
        asked = names.RETRY in annotations or "backfill" in status
        known = runs.finished(status) if asked or subject.outlook.thorough else status.get("recentRuns", ())
        mended = {run["scheduledAt"] for run in known if _is_successful_rerun(run)}
        for entry in (*(run for run in known if run.get("outcome") == state), *problems):
            slot = entry.get("scheduledAt", "")
            if "message" not in entry:  # The history has only the reason.
                same = (each for each in problems if each["reason"] == entry.get("reason"))
                entry = entry | {"message": next(same, {}).get("message", "")}
            concern = _of_run(state, entry)
            whole = slot in mended and sum(each <= slot for each in mended) >= concern.slots
            if not whole and (
                (concern.at or 0) >= subject.outlook.since or slot == problems[0].get("scheduledAt")
            ):
                yield concern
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
        together = (
            run
            for run in cancelled
            if run["trigger"] == "schedule"
            and "finishedAt" in run
            and abs(instant(run["finishedAt"]) - at) < 60
        )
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
                yield Concern(State.MISSED, "Cancelled", message, at, run)
                return


def _is_successful_rerun(run: Json) -> bool:
    return run.get("outcome") == "Succeeded" and run.get("trigger") != "schedule"


def _is_over(problem: Json, status: Json) -> bool:
    ledger = status.get("ledger", {})
    match problem["reason"]:
        case "HookFailed":  # A notice that was given up leaves another message.
            retried = problem["message"].endswith(("tried for a day", "tried again"))
            calls = (*ledger.get("outbox", ()), *ledger.get("incidents", ()))
            return retried and not any("failingSince" in call for call in calls)
        case "BadRows" | "FindFailed" if "rows" in status:  # `unusable_rows` has the present state.
            return True
        case "CronJobNotFound":
            return not ledger.get("neverSeen")
        case "BackfillRefused":
            return "refused" not in status.get("backfill", {})
        case reason:
            return bool(reason == "RequestRefused")  # Whoever asked has had the answer.


def warned(subject: Subject) -> Iterator[Concern]:
    """Problems that belong to no run, such as a notice that could not be delivered."""
    for problem in subject.problems:
        if not ("runId" in problem or "outcome" in problem or _is_over(problem, subject.status)):
            yield Concern(State.WARNING, problem["reason"], problem["message"], instant(problem["lastTime"]))


def pointless(subject: Subject) -> Iterator[Concern]:
    """A valid object that cannot do what it is for is a mistake."""
    if (ready := subject.conditions.get("Ready")) and ready["reason"] in _POINTLESS:
        yield _of_condition(State.WARNING, ready)
    if (limit := subject.conditions.get("LimitApplies")) and limit["status"] == "False":
        yield _of_condition(State.WARNING, limit)


def not_stopped(subject: Subject) -> Iterator[Concern]:
    """Someone has paused or suspended the Schedule, and its CronJob runs all the same."""
    ready = subject.conditions.get("Ready")
    if ready and ready["reason"] == "WaitingForCronJob" and GOES_ON in ready.get("message", ""):
        yield Concern(State.WARNING, ready["reason"], ready["message"])


def paused(subject: Subject) -> Iterator[Concern]:
    if (ready := subject.conditions.get("Ready")) and ready["reason"] == "Paused":
        yield Concern(State.PAUSED, "Paused", ready.get("message", "").removeprefix("paused: "))


CHECKS = (
    stalled,
    unserved,
    self_paused,
    late,
    blocked,
    hanging,
    overdue,
    unconsumed,
    failed,
    lost,
    abandoned,
    unusable_rows,
    warned,
    pointless,
    not_stopped,
    paused,
    waiting,
    blocking,
)
