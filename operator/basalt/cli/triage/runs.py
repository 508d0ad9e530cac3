"""An object's runs, as they appear in status."""

import re
from collections import Counter

from basalt.api.instant import instant, stamp
from basalt.api.status.run import Requester
from basalt.cadence.errors import quoted
from basalt.cli.live.bodies import title
from basalt.cli.live.connection import CommandError
from basalt.cluster.client import Json

_NAMES = re.compile(r"^Job \S+: | of Pod [^\s;:]+|; Job \S+ failed: .*?(?=; not retried|; that was|$)")


def unfinished(status: Json) -> list[Json]:
    """The active runs and then the waiting ones, each oldest first."""
    return [*status.get("active", ()), *status.get("waiting", ())]


def finished(status: Json) -> list[Json]:
    """Every run that status remembers, newest first. Of those that only the history has, less is known."""
    from basalt.api.status import history

    known = list(status.get("recentRuns", ()))
    in_full = Counter((int(instant(run["scheduledAt"])), run.get("outcome")) for run in known)
    for entry in history.decode(status.get("history", "")):
        if in_full[entry.slot, entry.outcome]:
            in_full[entry.slot, entry.outcome] -= 1
            continue
        facts = {
            "scheduledAt": stamp(entry.slot),
            "trigger": entry.trigger.value,
            "outcome": entry.outcome.value,
            "reason": entry.reason and entry.reason.value,
            "duration": entry.duration,
            "count": entry.count if entry.count > 1 else None,
        }
        known.append({key: value for key, value in facts.items() if value is not None})
    return known


def all_runs(status: Json) -> list[Json]:
    """Newest first, with those that have not finished before the others."""
    return [*reversed(unfinished(status)), *finished(status)]


def failed_try(run: Json) -> Json | None:
    """The try before the run's present one, as if it were a run of its own."""
    if "lastTry" not in run:
        return None
    cause = ("exitCode", "container", "podReason", "podName", "podGone") if state_of(run) == "Waiting" else ()
    kept = {key: run[key] for key in ("scheduledAt", "trigger", *cause) if key in run}
    return {**kept, **run["lastTry"], "outcome": "Failed"}


def state_of(run: Json) -> str:
    """The outcome, or else Active or Waiting."""
    return str(run.get("outcome") or ("Active" if "startedAt" in run else "Waiting"))


def trigger_of(run: Json) -> str:
    """Status gives a retry the trigger of any other manual run."""
    return "retry" if "requestedAt" in run else str(run.get("trigger", "-"))


def has_a_slot(run: Json) -> bool:
    """A manual run has the time of its request in place of one, unless it is a retry."""
    return trigger_of(run) != "manual"


def people_of(run: Json) -> str:
    """Who asked for the run and who cancelled it, or an empty string."""
    who = Requester(run.get("requestedBy"), run.get("requestReason"), run.get("requestManager"))
    parts = [f"requested by {who.in_words}"] if who != Requester() else []
    return "; ".join([*parts, f"cancelled by {run['cancelledBy']}"] if "cancelledBy" in run else parts)


def cause_of(run: Json) -> str:
    """The most telling word for why a run did not succeed, or an empty string."""
    kubelets = run.get("podReason") if run.get("reason") == "JobFailed" else None
    return str(kubelets if kubelets and kubelets != "Error" else run.get("reason", ""))


def explained(reason: str, message: str) -> str:
    """The message, after the reason unless it names that itself. Generated names would only crowd it."""
    message = _NAMES.sub("", message)
    return message if reason.lower() in message.lower() else ": ".join(filter(None, (reason, message)))


def duration_of(run: Json, now: float) -> float | None:
    """How many seconds the run took, or has taken so far. None if it never started."""
    if "duration" in run:
        return float(run["duration"])
    if "startedAt" not in run:
        return None
    return max((instant(run["finishedAt"]) if "finishedAt" in run else now) - instant(run["startedAt"]), 0)


def longest_success(status: Json) -> float | None:
    from basalt.api.status import history

    if status.get("history"):
        return history.longest_success(status["history"])
    successes = (run for run in status.get("recentRuns", ()) if run.get("outcome") == "Succeeded")
    return max((duration_of(run, 0) or 0 for run in successes), default=None)


def find_run(status: Json, wanted: str) -> Json | None:
    """The newest run with this id, this Job or this slot."""
    try:
        slot = instant(wanted)
    except ValueError:
        slot = None
    for run in (*unfinished(status), *status.get("recentRuns", ()), *_failures(status), *finished(status)):
        known = (each.get(key) for each in (run, run.get("lastTry", {})) for key in ("runId", "jobName"))
        if wanted in (*known, run.get("firstRunId")) or instant(run["scheduledAt"]) == slot:
            return run
    return None


def required(body: Json, wanted: str) -> Json:
    if run := find_run(body["status"], wanted):
        return run
    raise CommandError(
        f"{title(body)} has no run {quoted(wanted)} in its status; `basalt history` lists them"
    )


def latest_failure(status: Json) -> Json | None:
    retried = filter(None, map(failed_try, reversed(unfinished(status))))
    failures = (*retried, *status.get("recentRuns", ()), *_failures(status))
    return next((run for run in failures if state_of(run) == "Failed"), None)


def _failures(status: Json) -> list[Json]:
    """`recentProblems` keeps the latest failure of each reason, however many runs have succeeded since."""
    return [each for each in status.get("recentProblems", ()) if "outcome" in each and "scheduledAt" in each]
