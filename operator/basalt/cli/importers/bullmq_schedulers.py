"""BullMQ's job schedulers, and the repeatable jobs of version 5, as Schedules."""

import json
import re
import time
from collections.abc import Iterator
from functools import partial

from basalt.cadence import duration
from basalt.cli.importers import bullmq_timing, entries
from basalt.cli.importers.broker_address import Address, address
from basalt.cli.importers.bullmq_store import Stored
from basalt.cli.importers.entries import Converted, Unmatched, present
from basalt.cli.importers.report import Json, Report
from basalt.cli.manifests.objects import Finding

FOR_ALL = (
    "For all: a job's data gains the key tick, and its id is the run's. concurrencyPolicy: WaitLatest keeps "
    "one job of each Schedule in the queue. It adds the next when the last has ended, where BullMQ adds it "
    "when the last has started, so jobs never overlap, and the newest slot that was held runs late."
)
_CARRIED = {"attempts", "backoff", "removeOnComplete", "removeOnFail"}
# The scheduler's own bookkeeping, the producer's checks, and telemetry.
_NOT_THE_JOBS = {
    "repeat",
    "jobId",
    "delay",
    "timestamp",
    "prevMillis",
    "repeatJobKey",
    "sizeLimit",
    "tm",
    "omc",
}
_DROPPED = {"kl": "keepLogs", "stackTraceLimit": "stackTraceLimit"}
_READING = 60
"""Seconds for which a job that has gone may just have been run while the queue was being read."""


def _mapping(text: str | None, what: str) -> Json:
    try:
        value = json.loads(text or "{}")
    except (ValueError, RecursionError):
        raise Unmatched(f"its {what} is not JSON") from None
    if not isinstance(value, dict | None):
        raise Unmatched(f"its {what} is not an object")
    return value or {}


def _removal(setting: object) -> Json | None:
    match setting:
        case bool():
            return {"count": 0} if setting else None
        case int():
            return {"count": setting} if setting >= 0 else None
        case {"age": int(age) | float(age), **rest}:
            return present({"count": rest.get("count"), "age": duration.written(age)})
        case {"count": count}:
            return _removal(count)
    return None


def _backoff(setting: object) -> Json | None:
    match setting:
        case int(delay) | float(delay):
            return _backoff({"type": "fixed", "delay": delay})
        case {"type": "fixed" | "exponential" as kind, "delay": int(delay) | float(delay)}:
            return {"type": kind, "delay": duration.written(delay / 1000)} if delay > 0 else None
        case None | {"type": "fixed" | "exponential"}:
            return None
    raise Unmatched("its backoff is a strategy of the workers' own")


def _dropped(options: Json) -> Iterator[str]:
    names = [name for key, name in _DROPPED.items() if options.get(key)]
    if isinstance(backoff := options.get("backoff"), dict) and backoff.get("jitter"):
        names.append("backoff.jitter")
    return (f"The option {name} is not sent, so BullMQ's default applies." for name in names)


def _due(stored: Stored, options: Json, offset: int) -> int:
    """When the next job is due. Some versions add the job's offset to the scheduler's score, and some do not.

    The job's timestamp and delay tell which, but they can be some milliseconds off. A job that was added late
    has no delay.
    """
    score, added, delay = int(stored.next), stored.job.get("timestamp"), options.get("delay")
    if added is None:
        return score
    due = int(added) + (int(delay) if isinstance(delay, int | float) else 0)
    nearest = min(score, score + offset, key=lambda each: abs(each - due))
    return due if delay and abs(nearest - due) > 1000 else nearest


def _repeat(stored: Stored, options: Json) -> tuple[bullmq_timing.Repeat, int]:
    """The repeat options, and when the next job is due. A limit goes by the count in the job."""
    of_job: Json = options["repeat"] if isinstance(options.get("repeat"), dict) else {}
    counted = present({"count": of_job.get("count") or stored.fields.get("ic")})
    repeat = bullmq_timing.Repeat.model_validate(of_job | stored.fields | counted)
    offset = repeat.offset if of_job.get("offset") else 0
    return repeat, _due(stored, options, offset or 0)


def _has_ended(stored: Stored) -> bool:
    """A worker adds the next job as it takes one, so a scheduler with no job to come never fires again."""
    if stored.job and "finishedOn" not in stored.job:
        return False
    return "ic" not in stored.fields or stored.next / 1000 < time.time() - _READING


def _convert(broker: Address, now: int, stored: Stored) -> Converted:
    if not stored.fields or _has_ended(stored):
        raise Unmatched("it has ended, or an early BullMQ stored it; add it again with upsertJobScheduler")
    # A worker copies the options from one job to the next. A repeatable job has them nowhere else.
    data = _mapping(stored.fields.get("data") or stored.job.get("data"), "data")
    options = _mapping(stored.job.get("opts") or stored.fields.get("opts"), "options")
    if "tick" in data:
        raise Unmatched("its data has the key tick, which Basalt sets")
    known = _CARRIED | _NOT_THE_JOBS | _DROPPED.keys()
    if others := sorted(key for key, value in options.items() if value and key not in known):
        raise Unmatched(f"a Schedule cannot send the option {' or '.join(others)}")
    converted = bullmq_timing.timing(*_repeat(stored, options), now)
    carried = {
        "prefix": None if stored.prefix == "bull" else stored.prefix,
        "attempts": options.get("attempts") or None,
        "backoff": _backoff(options.get("backoff")),
        "removeOnComplete": _removal(options.get("removeOnComplete")),
        "removeOnFail": _removal(options.get("removeOnFail")),
    }
    queue = {"driver": "bullmq", "name": stored.queue, "task": stored.fields.get("name"), **broker.fields}
    converted.spec["concurrencyPolicy"] = "WaitLatest"
    converted.spec["queue"] = present({**queue, "payload": data, "options": present(carried)})
    converted.notes += _dropped(options)
    return converted


def _title(queue: str, stored: Stored) -> str:
    """The queue is part of it, so that the imports of two queues never share a name."""
    is_hash = re.fullmatch("[0-9a-f]{32}", stored.id)
    return f"{queue}/{stored.fields.get('name', '')}/{stored.id}" if is_hash else f"{queue}/{stored.id}"


def imported(
    queues: dict[str, list[Stored]], url: str, url_from: Json | None, namespace: str | None, now: int
) -> Report:
    report, broker = Report("job scheduler"), address(url, url_from, "bullmq-redis")
    titled = {_title(queue, each): each for queue, found in queues.items() for each in found}
    entries.add_all(report, titled, partial(_convert, broker, now), namespace)
    if report.objects:
        report.remarks += [FOR_ALL, *broker.remarks]
    message = "has no job scheduler; if its prefix is not bull, write --queue PREFIX:NAME"
    report.findings += [Finding(queue, message) for queue, found in queues.items() if not found]
    return report
