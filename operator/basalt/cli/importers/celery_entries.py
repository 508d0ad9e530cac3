"""The entries of a Celery app's beat schedule as Schedules. `celery_probe` says what each entry holds."""

from dataclasses import dataclass

from basalt.api import broker_url
from basalt.api.broker_url import AMQP, REDIS, SENTINEL, SQS
from basalt.api.url_parameters import BadUrl
from basalt.api.when import When
from basalt.cadence import days
from basalt.cli.importers import clock_changes, entries, intervals
from basalt.cli.importers.broker_address import Address, address
from basalt.cli.importers.celery_app import without_credentials
from basalt.cli.importers.cron_fields import written
from basalt.cli.importers.entries import Converted, Unmatched, present
from basalt.cli.importers.readable import duration, readable
from basalt.cli.importers.report import Json, Report
from basalt.cli.manifests.objects import Finding

_WEEKDAYS = [name[:3] for name in days.WEEKDAYS]
_INTERVAL = (
    "An interval: beat counts from its own start or last run, the Schedule from the Unix epoch. The period "
    "is the same, but the times move once."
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
}
_HOOKS = (
    "For all: the app has handlers of before_task_publish, which do not run for a Schedule. Any header that "
    "they add, such as for tracing, is not sent."
)


def _crontab(
    minutes: list[int], hours: list[int], dates: list[int], months: list[int], weekdays: list[int]
) -> Converted:
    """Celery fires on a day that matches both day fields, and cron on a day that matches either."""
    date, weekday, names = written(dates, 1, 31), "*", [_WEEKDAYS[each] for each in weekdays]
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
    closed = [name for name in _WEEKDAYS if name not in names]
    return Converted(when | {"calendar": "-".join(["only", *names])}, [_BOTH_DAYS], {"weekend": closed})


@dataclass(frozen=True, slots=True)
class _App:
    broker: Json
    address: Address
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
        converted.notes += [note for key, note in _CAVEATS.items() if entry[key]]
        return converted

    def _timing(self, entry: Json) -> Converted:
        if "seconds" in entry:
            return Converted(intervals.from_epoch(intervals.whole_seconds(entry["seconds"])), [_INTERVAL])
        if not all(entry["crontab"]):
            raise Unmatched("a field of its crontab is empty")
        converted = _crontab(*entry["crontab"])
        converted.spec["timeZone"] = entry["zone"] or "UTC"
        cadence = When.model_validate(converted.spec | {"calendar": None}, extra="ignore").cadence
        converted.notes += clock_changes.notes(cadence, self.start, "beat") if entry["zone"] else [_NO_ZONE]
        if self.deadline is not None:
            converted.spec["startingDeadline"] = duration(self.deadline)
        return converted

    def _queue(self, entry: Json) -> Json:
        queues, exchange = entry["queues"], entry.get("exchange")
        options = {
            "args": entry["args"],
            "expires": None if entry["expires"] is None else duration(entry["expires"]),
            "priority": entry["priority"],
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
            return {
                "prefix": transport.get("queue_name_prefix"),
                "region": transport.get("region"),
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
        remarks, secret = list(self.address.remarks), self.address.secret
        if self.broker["settings"]:
            remarks.append(
                f"The app sets {' and '.join(self.broker['settings'])}. Basalt reads only the URL, so write "
                "the same there. For TLS that is rediss:// or amqps://, with caFrom and clientCertFrom."
            )
        if self.broker["sentinelPassword"]:
            remarks.append(f"Put Sentinel's password in the key sentinel-password of the Secret {secret}.")
        if self.scheme in SQS and "@" not in self.broker["url"]:
            remarks.append(f"Put AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY in the Secret {secret}.")
        if self.broker["predefinedQueues"]:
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
    app = _App(found["broker"], address(url, url_from, "celery-broker"), found["deadline"], start)
    entries.add_all(report, found["entries"], app.convert, namespace)
    if report.objects:
        report.remarks += [*([_HOOKS] if found["publishHooks"] else []), *app.remarks()]
    if found["scheduler"]:
        message = (
            "this scheduler may keep entries of its own, or edits of these, in a database. Only "
            "beat_schedule was read, so compare the two before you stop beat"
        )
        report.findings.append(Finding(found["scheduler"], message, warning=True))
    return report
