"""The checks that find what is wrong with an object. `CHECKS` lists them."""

from collections.abc import Iterator
from dataclasses import replace

from basalt.api.cron_jobs.from_cron_job import GOES_ON
from basalt.api.instant import instant, stamp
from basalt.api.names import Kind
from basalt.api.reasons import Reason
from basalt.cli import output
from basalt.cli.groups import line
from basalt.cli.live import leader
from basalt.cli.live.bodies import CALENDAR, GROUP, WITHOUT_RUNS, title
from basalt.cli.triage import links, rows, runs, undone, waits
from basalt.cli.triage.states import Concern, State
from basalt.cli.triage.subject import Subject, of_condition, of_run
from basalt.cluster.client import Json

SHORTEST_HANG = 15 * 60
UNUSUAL = 3
"""A run seems to hang once it has taken this many times as long as the longest recent success."""
_SERVED = frozenset(Kind)
_POINTLESS = ("NoMembers", "AlreadyPassed", "HolidaysUnknown")


def stalled(subject: Subject) -> Iterator[Concern]:
    if (ready := subject.conditions.get("Ready")) and ready["status"] == "False":
        yield of_condition(State.STALLED, ready)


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


def _with_the_slots_behind(concern: Concern, subject: Subject) -> Concern:
    """In an outage each slot takes the place of the last, or queues. The outage began with the first."""
    status = subject.status
    more = [f"{count:,} runs wait"] if (count := len(status["waiting"])) > 1 else []
    if unconfirmed := status.get("ledger", {}).get("unconfirmed"):
        earlier = output.counted(unconfirmed.get("count", 1), "earlier slot")
        more.append(f"it cannot be told yet whether {earlier} went out")
    at = min(filter(None, (concern.at, undone.first_held_slot(subject))), default=None)
    return replace(concern, at=at, message="; ".join((concern.message, *more)))


def blocked(subject: Subject) -> Iterator[Concern]:
    if run := next(filter(is_blocked, runs.unfinished(subject.status)), None):
        concern = of_run(State.STUCK, run)
        if "startedAt" not in run:
            concern = _with_the_slots_behind(concern, subject)
        yield concern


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


def awaits_its_next_try(run: Json) -> bool:
    return run.get("reason") == Reason.WAITING_TO_RETRY


def retrying(subject: Subject) -> Iterator[Concern]:
    """A try has failed, and the next is due or under way. Nobody is needed before the last."""
    for run in runs.unfinished(subject.status):
        if (last := run.get("lastTry")) and not run.get("cancelled"):
            spec, cause = subject.body.get("spec", {}), runs.explained(last["reason"], last["message"])
            limit = f" of {spec['retry']['attempts']}" if "attempts" in spec.get("retry", {}) else ""
            when = "is active" if "startedAt" in run else f"is due at {stamp(int(instant(run['retryAt'])))}"
            message = f"try {run['attempt']}{limit} {when}, after {cause}"
            yield Concern(
                State.RETRYING, Reason.WAITING_TO_RETRY.value, message, instant(last["finishedAt"]), run
            )
            return


def waiting(subject: Subject) -> Iterator[Concern]:
    """A run that waits for its turn needs nobody. But its work has not been done, so it is shown."""
    status, now = subject.status, subject.outlook.now
    for run in status.get("waiting", ()):
        if is_blocked(run) or run.get("overdue") or run.get("cancelled") or awaits_its_next_try(run):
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
    elif body["kind"] in WITHOUT_RUNS:
        keys, home = subject.outlook.dependants.held_up_by(links.key_of(body)), body["metadata"]["namespace"]
        names = [links.title_of_key(key, home) for key in keys[: line.NAMED]]
        message = f"holds up {output.listed(names, line.NAMED, len(keys))}" if keys else None
    else:
        in_groups = holders.get((body["metadata"]["namespace"], title(body)), ()) if holders else ()
        message = (
            line.held_up_by(subject.status, in_groups) if in_groups or "holdsUp" in subject.status else None
        )
    if message:
        yield Concern(State.BLOCKING, "HoldsUp", message)


def unconsumed(subject: Subject) -> Iterator[Concern]:
    if (consumed := subject.conditions.get("QueueConsumed")) and consumed["status"] == "False":
        yield of_condition(State.STUCK, consumed)


def unusable_rows(subject: Subject) -> Iterator[Concern]:
    if why := subject.status.get("rows", {}).get("unreadable"):
        yield Concern(State.STUCK, "FindFailed", why)
    if message := rows.bad_rows(subject.status):
        yield Concern(State.WARNING, "BadRows", message)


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
        yield of_condition(State.WARNING, ready)
    for kind in "LimitApplies", "ReachesAll":
        if (condition := subject.conditions.get(kind)) and condition["status"] == "False":
            yield of_condition(State.WARNING, condition)


def not_stopped(subject: Subject) -> Iterator[Concern]:
    """Someone has paused or suspended the Schedule, and its CronJob runs all the same."""
    ready = subject.conditions.get("Ready")
    if ready and ready["reason"] == "WaitingForCronJob" and GOES_ON in ready.get("message", ""):
        yield Concern(State.WARNING, ready["reason"], ready["message"])


def paused(subject: Subject) -> Iterator[Concern]:
    if (ready := subject.conditions.get("Ready")) and ready["reason"] == "Paused":
        why = ready.get("message", "").removeprefix("paused: ")
        yield Concern(
            State.PAUSED, "Paused", why if why[:1] not in "(" else f"no reason was given {why}".strip()
        )


def closed(subject: Subject) -> Iterator[Concern]:
    body, sources = subject.body, subject.outlook.sources
    if sources and (body["kind"] == CALENDAR or "calendar" in body.get("spec", {})):
        from basalt.cli.triage import closed_days  # Slow to import.

        yield from (closed_days.of_calendar if body["kind"] == CALENDAR else closed_days.of_user)(
            subject, sources
        )


CHECKS = (
    stalled,
    unserved,
    self_paused,
    late,
    blocked,
    hanging,
    overdue,
    unconsumed,
    undone.failed,
    undone.lost,
    undone.abandoned,
    unusable_rows,
    warned,
    pointless,
    not_stopped,
    paused,
    retrying,
    waiting,
    blocking,
    closed,
)
