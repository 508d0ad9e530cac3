"""The entries of a Celery app's beat schedule as Schedules. `celery_probe` says what each entry holds."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from basalt.api.actions import broker_url
from basalt.api.actions.broker_url import AMQP, REDIS, SENTINEL, SQS
from basalt.api.actions.url_parameters import BadUrl
from basalt.api.instant import stamp
from basalt.api.when.fields import When
from basalt.cadence import days, duration
from basalt.cli.importers import clock_changes, entries, intervals
from basalt.cli.importers.broker_address import Address, address
from basalt.cli.importers.celery_app import without_credentials
from basalt.cli.importers.celery_probe import MAX_ENTRIES
from basalt.cli.importers.celery_results import DO_NOT_AWAIT, Results, results
from basalt.cli.importers.cron_fields import written
from basalt.cli.importers.entries import Converted, Unmatched, present
from basalt.cli.importers.readable import readable
from basalt.cli.importers.report import NAMED, Json, Report
from basalt.cli.manifests.objects import Finding

_INTERVAL = (
    "An interval: beat counts from its own start or last run, the Schedule from the Unix epoch. The period "
    "is the same, but the times move once."
)
_KEPT = (
    "An interval: the Schedule goes on from beat's last run, to the minute. Beat counts each period anew "
    "from the moment at which it sent the task, so its times drift, and the Schedule's do not."
)
_MANY = 100
"""From this many entries of one task on, one Schedule that reads a table serves them better."""
_BEATS_TABLE = (
    "One Schedule with forEach can serve them from django-celery-beat's own table, and the Django admin then "
    'goes on working. See the guide "Serve django-celery-beat\'s table", docs/guides/django-celery-beat.md.'
)
_OWN_TABLE = (
    "One Schedule with forEach can serve them from the app's own table, with no copies to keep in step. "
    'See the guide "A schedule for each customer", docs/guides/per-customer.md.'
)
_NO_ZONE = "No time zone: beat follows its machine's clock, the Schedule UTC. If they differ, set timeZone."
_BOTH_DAYS = (
    "Both day fields are set, and Celery requires both. The Schedule's cron has the days of the month, and "
    "a Calendar that is printed with it closes the other weekdays."
)
_CAVEATS = {
    "unregistered": "The app has no task of this name. Unless another app's workers have, each run fails.",
    "customSender": "The app overrides apply_async or send_task. That code does not run for a Schedule.",
    "ignore_result": "The option ignore_result is not sent, so the task's own setting decides.",
    "expire_seconds": "The option expire_seconds is not sent, as only the DatabaseScheduler reads it.",
    "edited": "Beat's store differs from beat_schedule. The Schedule follows the store, as a running beat "
    "does. Beat may go back to beat_schedule at its next start.",
}
_NO_RESULT = (
    f"The task has ignore_result, which a message cannot override before Celery 5.6.3. {DO_NOT_AWAIT} "
    "Or else remove ignore_result first."
)
_STORE = (
    "For all: the entries were read from the store of {}. Once beat has stopped, an entry that the app or an "
    "admin adds or changes there has no effect."
)
_SENTRY = (
    "For all: the app has Sentry's monitor_beat_tasks on, or may turn it on as beat starts. Beat makes those "
    "check-ins, so each monitor will report missed runs. Delete the monitors, or put sentry_sdk.monitor on "
    "each task."
)
_HOOKS = (
    "For all: the app has handlers of before_task_publish, which do not run for a Schedule. Any header that "
    "they add, such as for tracing, is not sent."
)


def _crontab(
    minutes: list[int], hours: list[int], dates: list[int], months: list[int], weekdays: list[int]
) -> Converted:
    """Celery fires on a day that matches both day fields, and cron on a day that matches either."""
    date, weekday, names = written(dates, 1, 31), "*", [days.SHORT_WEEKDAYS[each] for each in weekdays]
    weeks = sorted({(each + 6) // 7 for each in dates})
    is_whole_weeks = dates == [each for each in range(1, 32) if (each + 6) // 7 in weeks]
    needs_calendar = False
    if len(weekdays) < 7:
        if date == "*":
            weekday = written(weekdays, 0, 6)
        elif is_whole_weeks and len(weeks) * len(weekdays) <= 10:
            date, weekday = "*", ",".join(f"{name}#{week}" for name in names for week in weeks)
        else:
            needs_calendar = True
    fields = written(minutes, 0, 59), written(hours, 0, 23), date, written(months, 1, 12), weekday
    when = dict(readable(" ".join(fields)))
    if not needs_calendar:
        return Converted(when)
    closed = [name for name in days.SHORT_WEEKDAYS if name not in names]
    return Converted(when | {"calendar": "-".join(["only", *names])}, [_BOTH_DAYS], {"weekend": closed})


def _interval(period: int, entry: Json) -> Converted:
    """An rrule has times of its own. An hour or more keeps the times that beat's store shows."""
    if "through" in entry:
        slot = int(entry["through"])
        if when := intervals.through(slot, period):
            return Converted(dict(when))
        raise Unmatched("no cadence has its rrule's period at its times")
    last = entry["lastRun"]
    if last and period >= 3600 and (when := intervals.through(math.ceil(last / 60) * 60, period)):
        return Converted(dict(when), [_KEPT])
    return Converted(intervals.from_epoch(period), [_INTERVAL])


@dataclass(frozen=True, slots=True)
class _App:
    broker: Json
    address: Address
    results: Results
    deadline: float | None
    start: int

    @property
    def scheme(self) -> str:
        return str(self.broker["url"].partition("://")[0].lower())

    def convert(self, entry: Json) -> Converted:
        if reason := entry.get("unmatched"):
            raise Unmatched(without_credentials(reason))
        converted = self._timing(entry)
        converted.spec["queue"] = self._queue(entry)
        converted.notes += [note for key, note in _CAVEATS.items() if entry.get(key)]
        if entry["storesNoResult"] and self.results.readable:
            converted.notes.append(_NO_RESULT)
        converted.spec |= {key: stamp(int(entry[key])) for key in ("notBefore", "notAfter") if key in entry}
        return converted

    def _timing(self, entry: Json) -> Converted:
        if "once" in entry:
            if entry["once"] <= self.start:
                raise Unmatched("its one run is overdue; let beat send it first")
            return Converted({"once": stamp(math.ceil(entry["once"]))})
        if "seconds" in entry:
            return _interval(intervals.whole_seconds(entry["seconds"]), entry)
        if not all(entry["crontab"]):
            raise Unmatched("a field of its crontab is empty")
        converted = _crontab(*entry["crontab"])
        converted.spec["timeZone"] = entry["zone"] or "UTC"
        cadence = When.model_validate(converted.spec | {"calendar": None}, extra="ignore").cadence
        converted.notes += clock_changes.notes(cadence, self.start, "beat") if entry["zone"] else [_NO_ZONE]
        if self.deadline is not None:
            converted.spec["startingDeadline"] = duration.written(self.deadline)
        return converted

    def _queue(self, entry: Json) -> Json:
        queues, exchange = entry["queues"], entry.get("exchange")
        options = {
            "args": entry["args"],
            "expires": None if entry["expires"] is None else duration.written(entry["expires"]),
            "priority": entry["priority"],
            **self.results.options,
            **self._broker_options(entry),
        }
        if exchange and self.scheme in AMQP:
            options |= {"exchange": exchange, "routingKey": entry["routingKey"]}
        elif len(queues) != 1:
            raise Unmatched(f"the exchange {exchange} does not lead to exactly one of the app's queues")
        queue = {"driver": "celery", "name": queues[0] if queues else exchange, "task": entry["task"]}
        return present(
            {**queue, **self.address.fields, "payload": entry["kwargs"], "options": present(options)}
        )

    def _broker_options(self, entry: Json) -> Json:
        transport, secret = self.broker["options"], self.address.secret
        if self.scheme in AMQP:
            return {}
        if self.scheme in SQS:
            prefix = transport.get("queue_name_prefix")
            own = (self.broker["regions"].get(f"{prefix or ''}{name}") for name in entry["queues"])
            return {
                "prefix": prefix,
                "region": next(own, None) or self.broker["region"],
                "messageGroupId": entry["MessageGroupId"],
                "credentialsFrom": None if "@" in self.broker["url"] else {"name": secret},
            }
        options, steps = {"prefix": transport.get("global_keyprefix")}, transport.get("priority_steps")
        if entry["priority"] or (steps and 0 not in steps):
            options |= {"prioritySteps": steps, "prioritySeparator": transport.get("sep")}
        if self.scheme in SENTINEL:
            options["masterName"] = transport.get("master_name")
            if self.broker["sentinelPassword"]:
                options["sentinelPasswordFrom"] = {"name": secret, "key": "sentinel-password"}
        return options

    def remarks(self) -> list[str]:
        """What the user must still supply for the broker."""
        remarks, secret = [*self.address.remarks, *self.results.remarks], self.address.secret
        if self.broker["settings"]:
            remarks.append(
                f"The app sets {' and '.join(self.broker['settings'])}. Basalt reads only the URL, so write "
                "the same there. For TLS that is rediss:// or amqps://, with caFrom and clientCertFrom."
            )
        if self.broker["sentinelPassword"]:
            remarks.append(f"Put Sentinel's password in the key sentinel-password of the Secret {secret}.")
        if self.scheme in SQS and "@" not in self.broker["url"]:
            remarks.append(f"Put AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY in the Secret {secret}.")
        if self.scheme in SQS and not self.broker["region"]:
            remarks.append(
                "Neither the app nor this environment names a region. If beat's own environment does, as in "
                "AWS_DEFAULT_REGION, write it in options.region."
            )
        if self.broker["regions"]:
            remarks.append(
                "The app has predefined_queues. Basalt looks each queue up by its name, so check that it has "
                "that name in SQS, in the account of the credentials."
            )
        return remarks


def imported(found: Json, url_from: Json | None, namespace: str | None, start: int) -> Report:
    """`found` is what the probe printed."""
    report, url = Report("periodic task"), found["broker"]["url"]
    try:
        broker_url.parse(url, (*REDIS, *SENTINEL, *AMQP, *SQS))
    except BadUrl as fault:
        report.findings.append(Finding("The app's broker", f"its URL {fault}", warning=bool(url_from)))
        if not url_from:
            return report
    broker = address(url, url_from, "celery-broker")
    backend = results(found["results"], found["broker"], broker.secret)
    app = _App(found["broker"], broker, backend, found["deadline"], start)
    enabled = {key: entry for key, entry in found["entries"].items() if not entry.get("disabled")}
    entries.add_all(report, enabled, app.convert, namespace)
    if report.objects:
        shared = {_HOOKS: "publishHooks", _SENTRY: "monitored", _STORE.format(found.get("store")): "store"}
        report.remarks += [*(remark for remark, key in shared.items() if found.get(key)), *app.remarks()]
    report.findings += [*_scheduler_findings(found), *_tasks_with_many_entries(found)]
    return report


def _tasks_with_many_entries(found: Json) -> Iterator[Finding]:
    advice = _BEATS_TABLE if found.get("store") == "django_celery_beat" else _OWN_TABLE
    for task, count in Counter(each["task"] for each in found["entries"].values() if "task" in each).items():
        if count >= _MANY:
            yield Finding(task, f"this task has {count:,} entries. {advice}", warning=True)
    for task, count in found.get("crowded", {}).items():
        yield Finding(task, f"left out: it has {count:,} entries, and the limit is {MAX_ENTRIES:,}. {advice}")


def _scheduler_findings(found: Json) -> Iterator[Finding]:
    disabled = [key for key, entry in found["entries"].items() if entry.get("disabled")]
    if len(disabled) > NAMED:
        disabled[NAMED:] = [f"{len(disabled) - NAMED:,} more"]
    for key in disabled:
        yield Finding(key, "left out, as it is disabled or has no run to come", warning=True)
    for package in found.get("installed", ()):
        message = "it is installed. If beat's command line names its scheduler, give that with --scheduler"
        yield Finding(package, message, warning=True)
    if name := found.get("customScheduler"):
        yield Finding(name, "what this scheduler's own code adds or changes was not read", warning=True)
    if why := found.get("unknownSchedule"):
        advice = "To import beat_schedule as it is written, add --scheduler celery.beat:PersistentScheduler"
        yield Finding("Beat's scheduler", f"{why}, so nothing is imported. {advice}")
