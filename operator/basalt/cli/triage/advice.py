"""The steps that put a concern right. docs/reference/reasons.md has the same advice at more length."""

import shlex
import time
from collections.abc import Iterator
from typing import NamedTuple

from basalt.api.cron_jobs.from_cron_job import NO_SCHEDULE, source_name
from basalt.api.instant import stamp
from basalt.api.names import OPERATOR_SELECTOR, Kind
from basalt.cli.duty.standby import stands_by
from basalt.cli.live import appliers, leases
from basalt.cli.live.bodies import RESOURCES, salvaging, title
from basalt.cli.output import context_option, counted
from basalt.cli.triage import links, rows, runs
from basalt.cli.triage.checks import is_blocked
from basalt.cli.triage.gaps import Gap
from basalt.cli.triage.states import Concern, State
from basalt.cluster.client import Json

_MOST_GAPS = 3
_SHORT_NAMES: dict[str, str] = {Kind.SCHEDULE: "bsched", Kind.RECONCILER: "brec"}
_EDITS = {
    "InvalidDefinition": "correct the spec",
    "InvalidTemplate": "correct the jobTemplate",
    "OOMKilled": "raise the memory limit",
    "TimedOut": "allow longer, unless it hung",
    "DeadlineExceeded": "allow longer, unless it hung",
    "NeverStarted": "correct the Pod's template",
    "Replaced": "give runs more time, or use another concurrencyPolicy",
    "FindFailed": "correct the finder, unless its server was down",
    "HookFailed": "correct the hook, or its receiver",
    "NoMembers": "correct the selector",
    "NotAwaited": "set queue.awaitResult on the member, or leave it out of the group's selector",
    "AlreadyPassed": "move `once` into the future",
    "CalendarUnusable": "correct `calendar`, or create the Calendar",
    "HolidaysUnknown": "list that year's holidays in `closed`",
    "CronJobNotFound": "correct or remove replacesCronJob",
}
_PROBES = ("LivenessProbeFailed", "StartupProbeFailed")
_WORDS = {
    "WaitingForCronJob": "Set suspend: true on the CronJob, in Git if Git sets that field.",
    "DestinationRefused": "Have an admin add the --allow-destination that the message names.",
    "OverShare": "Delete some of the namespace's objects, or make their payloads smaller.",
    "InternalError": "Report it, with the traceback from the operator's log.",
    "ClockBehind": "Fix the clock. Then wait, or create the object again.",
    "LaunchRefused": "Remove what the message names. The launch is being retried.",
    "HttpFailed": "Look up the run's id in the service's log.",
    "ReplyLost": "First look for the slot at the consumer, as it may have run.",
    "ResultLost": "First look for the run's id in the workers' log, as the work may have been done.",
    "PodInterrupted": "First check whether the work was done, as the program was told to stop.",
    "JobDeleted": "The audit log says what deleted the Job.",
    "NotConsumed": "Start the queue's workers, or find what holds them up.",
    "UpstreamFailed": "Put right the Schedule that it names. This run then starts by itself.",
    "IdentityUnusable": "Follow the message, which names what the ServiceAccount or its role lacks.",
    "BadRows": "Correct those rows in the source. The others are being served.",
    "BackfillRefused": "Correct the request, and ask again.",
}


class Step(NamedTuple):
    """A command, a remark, or a command with a remark."""

    command: str = ""
    remark: str = ""


class Setting(NamedTuple):
    """What the steps depend on, besides the object."""

    context: str | None = None


class _Commands:
    """Spells out commands for one object, so that they work whatever the current namespace is."""

    def __init__(self, body: Json, setting: Setting) -> None:
        self.body = body
        self._context = context_option(setting.context)

    def line(self, *words: str, then: tuple[str, ...] = ()) -> str:
        return shlex.join((*words, "-n", self.body["metadata"]["namespace"], *self._context, *then))

    def basalt(self, verb: str, *options: str) -> str:
        is_forced = verb in ("run", "retry", "backfill") and stands_by(self.body, time.time())
        return self.line("basalt", verb, title(self.body), then=(*options, *["--force"] * is_forced))

    def kubectl(self, verb: str) -> str:
        kind = self.body["kind"]
        resource = _SHORT_NAMES.get(kind) or str(RESOURCES[kind])
        return self.line("kubectl", verb, resource, self.body["metadata"]["name"])

    def edit_template(self) -> str:
        source = self.body.get("spec", {}).get("fromCronJob")
        if source is None:
            return self.kubectl("edit")
        return self.line("kubectl", "edit", "cronjob", source_name(source, self.body["metadata"]["name"]))


def find_operator(context: str | None) -> str:
    return shlex.join(("kubectl", "get", "pods", "-A", "-l", OPERATOR_SELECTOR, *context_option(context)))


def let_see_leases(context: str | None) -> list[str]:
    """What an admin runs so that a user can be told whether an operator is serving."""
    where = ("-n", leases.USUAL_HOME, *context_option(context))
    role = ("role", "basalt-leases", "--verb=list", "--resource=leases")
    binding = ("rolebinding", "basalt-leases", "--role=basalt-leases", "--group=GROUP")
    return [shlex.join(("kubectl", "create", *each, *where)) for each in (role, binding)]


def _backfills(commands: _Commands, gaps: list[Gap], remark: str = "") -> Iterator[Step]:
    for gap in gaps[-_MOST_GAPS:]:
        if gap.first is not None and gap.slots > 1:
            yield Step(
                commands.basalt("backfill", "--from", stamp(gap.first), "--to", stamp(gap.last)), remark
            )
        else:
            rest = f"`basalt backfill` runs the {gap.slots - 1:,} before it" if gap.slots > 1 else remark
            yield Step(commands.basalt("retry", "--run", stamp(gap.last)), rest)
    if earlier := sum(gap.slots for gap in gaps[:-_MOST_GAPS]):
        yield Step(remark=f"Then look here again, for {counted(earlier, 'earlier slot')}.")


def _make_up(commands: _Commands, concern: Concern) -> Iterator[Step]:
    """The commands that run the concern's slots again."""
    undone = concern.undone
    if undone is None or commands.body["kind"] == Kind.RECONCILER:
        yield from _again(commands, concern.run)
    elif not undone.to_run:
        yield Step(remark=f"The {'slots are' if undone.slots > 1 else 'slot is'} being run again.")
    elif concern.state is State.FAILED and undone.slots > 1:
        # One run shows whether the cause has gone.
        yield from _again(commands, concern.run)
        yield from _backfills(commands, undone.earlier, "if the earlier slots are still needed")
    else:
        yield from _backfills(commands, undone.to_run)


def _again(commands: _Commands, run: Json | None) -> Iterator[Step]:
    body = commands.body
    if rows.has_rows(body) and not (run and "scheduledAt" in run):
        yield Step(commands.basalt("history"), "find the slot to retry; `basalt run` would send every row")
        return
    if item := run and run.get("item"):
        tenant = ("--tenant", item["tenantId"]) if item.get("tenantId") else ()
        yield Step(commands.basalt("run", "--item", item["id"], *tenant))
        return
    if body["kind"] == Kind.RECONCILER or not run or "scheduledAt" not in run:
        yield Step(commands.basalt("run"))
        return
    slot, count = run["scheduledAt"], run.get("count", 1)
    going = runs.unfinished(body.get("status", {}))
    if any(each["scheduledAt"] == slot and each["runId"] != run.get("runId") for each in going):
        yield Step(remark="The slot is being run again.")
    else:
        remark = f"`basalt backfill` runs the {count - 1:,} before it" if count > 1 else ""
        yield Step(commands.basalt("retry", "--run", slot), remark)


def _stuck(commands: _Commands, concern: Concern, run: Json) -> Iterator[Step]:
    spec, cancel = commands.body.get("spec", {}), commands.basalt("cancel", "--run", run["runId"])
    match concern.reason:
        case "PodNotStarted" if "ImagePull" in concern.message or "ImageName" in concern.message:
            yield Step(commands.edit_template(), "correct the image")
            yield Step(cancel, "its Job keeps the old one")
            yield from _again(commands, run)
        case "PodNotStarted":
            yield Step(commands.line("kubectl", "describe", "job", run["jobName"]), "supply what it lacks")
            yield Step(cancel, "if the template must change instead")
        case "RunningLong" | "Overdue" | "Late" if "startedAt" in run:
            if "jobName" in run:
                yield Step(commands.basalt("logs", "--run", run["runId"]))
            yield Step(cancel, "if it hangs")
        case "WaitingForGroup":
            shared = (key.split("/")[1] for key in concern.waits_for)
            if home := next(
                (each for each in shared if each != commands.body["metadata"]["namespace"]), None
            ):
                ask = f"Another team may have the place. An admin sees that with `basalt status -n {home}`."
                yield Step(remark=ask)
            look = commands.line("basalt", "status")
            yield Step(look, "see whether the run that has the group's place hangs")
        case "UpstreamNotDone" if "another cluster's" in concern.message:
            for key in concern.waits_for:
                yield Step(
                    commands.line("basalt", "run", key.rpartition("/")[2]), "its success releases this run"
                )
        case "Late":
            yield Step(commands.line("basalt", "status"), "see how what it waits for is doing")
        case "BackendUnavailable":
            yield Step(remark="Bring the backend back. The launch is being retried.")
            if secret := spec.get("queue", {}).get("urlFrom", {}).get("name"):
                yield Step(commands.line("kubectl", "edit", "secret", secret), "if it has moved")
            elif "queue" in spec:
                yield Step(commands.kubectl("edit"), "if it has moved, correct queue.url")


def _after_a_failed_job(commands: _Commands, run: Json) -> Iterator[Step]:
    """`basalt logs` is advised only where a Pod is left that can have written a log."""
    reason, message = run.get("podReason"), run.get("message", "")
    if commands.body["kind"] == Kind.RECONCILER:
        pods = f"{Kind.RECONCILER.label}={commands.body['metadata']['name']}"
        yield Step(commands.line("kubectl", "get", "pods", "-l", pods), "those of its items that are left")
    elif "failed: DeadlineExceeded" in message:
        yield Step(commands.edit_template(), "raise activeDeadlineSeconds, unless it hung")
    elif reason in ("StartError", "ContainerCannotRun"):
        yield Step(commands.edit_template(), "correct the command or the image")
    elif not (run.get("podGone") or reason == "Evicted" or "was stopped" in message):
        yield Step(commands.basalt("logs", "--failed"))
    elif reason == "Error":
        yield Step(commands.edit_template(), "restartPolicy: Never keeps a failed Pod and its log")
    elif reason != "OOMKilled" and reason not in _PROBES:
        yield Step(remark="The Pod was ended from outside, and its log has gone with it.")
    if reason in _PROBES:
        yield Step(commands.edit_template(), "relax the probe, unless the program hung")


@salvaging
def steps(body: Json, concern: Concern, setting: Setting) -> list[Step]:
    commands, run, found = _Commands(body, setting), concern.run, list[Step]()
    if concern.state is State.PAUSED:
        return [] if concern.message.startswith(links.BY_GROUP) else [Step(commands.basalt("resume"))]
    if not concern.needs_a_person:
        return []
    if concern.state is State.LATE and run and is_blocked(run):
        return steps(body, Concern(State.STUCK, run["reason"], run.get("message", ""), run=run), setting)
    if concern.reason == NO_SCHEDULE:
        back = commands.line("basalt", "hand-back", body["metadata"]["name"])
        return [Step(remark="Restore its Schedule, or else:"), Step(back, "then revert the hand-over in Git")]
    if concern.reason == "CronJobNotFound" and "fromCronJob" in body.get("spec", {}):
        look = Step(
            commands.line("kubectl", "get", "cronjobs"), "create it again, or correct fromCronJob.name"
        )
        return [look, *(_make_up(commands, concern) if concern.state is State.MISSED else ())]
    if concern.state is State.UNSERVED:
        return [Step(find_operator(setting.context), "is one ready, and does it cover the object?")]
    if run and run.get("reason") == "JobFailed":  # A Job that was stopped instead has no Pods left.
        found.extend(_after_a_failed_job(commands, run))
    if concern.reason in _WORDS:
        found.append(Step(remark=_WORDS[concern.reason]))
    elif concern.reason == "SecretUnusable":
        found.append(Step(commands.line("kubectl", "get", "secrets"), "create or correct the one it names"))
    elif remark := _EDITS.get(concern.reason):
        in_template = concern.reason in ("InvalidTemplate", "OOMKilled", "DeadlineExceeded", "NeverStarted")
        found.append(Step(commands.edit_template() if in_template else commands.kubectl("edit"), remark))
    elif concern.state in (State.STUCK, State.LATE) and run and "runId" in run:
        found += _stuck(commands, concern, run)
    if concern.state in (State.FAILED, State.MISSED, State.UNKNOWN):
        found += _make_up(commands, concern)
    elif concern.state is State.HALTED:
        found.append(Step(commands.basalt("retry"), "its success lifts the pause"))
        found.append(Step(commands.basalt("resume"), "or go on with the next slot"))
    return [Step(*appliers.lasting(*step, body)) for step in found] or [Step(commands.kubectl("describe"))]


def described(body: Json, concern: Concern, setting: Setting) -> Json:
    """A concern and its steps, for programs and for the page."""
    run = concern.run or {}
    facts = {
        "state": concern.state.value,
        "needsAPerson": concern.needs_a_person,
        "reason": concern.reason,
        "message": concern.cause,
        "at": concern.at and stamp(concern.at),
        "slots": concern.slots if concern.slots > 1 else None,
        "firstSlot": concern.first_slot and stamp(concern.first_slot),
        "waitsFor": list(concern.waits_for) or None,
        "runId": run.get("runId"),
        "scheduledAt": run.get("scheduledAt"),
        "steps": [step._asdict() for step in steps(body, concern, setting)],
    }
    return {key: value for key, value in facts.items() if value is not None}
