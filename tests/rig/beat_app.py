"""A Celery app with the kinds of beat entries that real apps have. Its tasks record each call in SEEN."""

import json
import os
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

from celery import Celery
from celery.beat import BeatLazyFunc
from celery.schedules import crontab, schedule
from kombu import Exchange, Queue

app = Celery(broker=os.environ.get("BROKER", "redis://broker"))
app.conf.timezone = "Europe/Berlin"
app.conf.broker_transport_options = {"global_keyprefix": "shop:", "priority_steps": [0, 5], "sep": ":"}
app.conf.task_routes = {"mail.*": {"queue": "mail"}}
app.conf.task_queues = [
    *(Queue(name, routing_key=name) for name in ("celery", "mail", "slow")),
    Queue("events", Exchange("topics", "topic"), routing_key="event.#"),
]
print("Connecting to", app.conf.broker_url)


def record(self, *args, **kwargs):
    request = self.request
    left = request.expires and datetime.fromisoformat(request.expires) - datetime.now(UTC)
    call = {
        "task": self.name,
        "arguments": repr((args, sorted(kwargs.items()))),
        "priority": request.delivery_info["priority"],
        "hoursLeft": left and round(left / timedelta(hours=1)),
    }
    with open(os.environ["SEEN"], "a") as file:
        file.write(json.dumps(call) + "\n")


for name, settings in {
    "plain": {},
    "mail.digest": {},
    "report": {"queue": "slow", "expires": 7200, "priority": 6, "time_limit": 60},
}.items():
    app.task(name=name, bind=True, **settings)(record)


class WhenDirty(schedule):
    def is_due(self, last_run_at):
        return False, 5


def entry(when, task="plain", **rest):
    return {"task": task, "schedule": when, **rest}


CALLS = {
    "Send digest": entry(
        crontab(30, 7, "mon-fri"), "mail.digest", args=(1, "ü", [None]), kwargs={"a": "no", "rate": 1.0}
    ),
    "report": entry(crontab(0, 4, day_of_month=1), "report"),
    "urgent_report": entry(timedelta(minutes=90), "report", options={"queue": "mail", "priority": 0}),
    "typed": entry(30.0, kwargs={"since": datetime(2027, 1, 1, tzinfo=UTC), "fee": Decimal("1.10")}),
    "event": entry(timedelta(days=1), options={"queue": "events", "routing_key": "event.a", "expires": 3600}),
}
TIMES = {
    "first-tuesday": entry(crontab(0, 9, "tue", "1-7")),
    "day-after": entry(crontab(0, 9, "wed", "2-8")),
    "friday-13th": entry(crontab(0, 12, "fri", 13)),
    "odd-days": entry(crontab(5, 5, day_of_month="*/2", month_of_year="*/3")),
    "thirty-first": entry(crontab(0, 0, day_of_month=31)),
    "wrapped": entry(crontab("50-10/7", "22-1", "fri-mon")),
    "in-the-gap": entry(crontab(30, 2)),
    "hourly": entry(crontab(15)),
    "tokyo": entry(crontab(0, 9, nowfun=lambda: datetime.now(ZoneInfo("Asia/Tokyo")))),
}
UNMATCHED = {
    "custom": entry(WhenDirty(5)),
    "lazy": entry(60, args=[BeatLazyFunc(str)]),
    "delayed": entry(60, options={"countdown": 5}),
    "limited": entry(60, "report", options={"time_limit": 5}),
    "rapid": entry(0.5),
    "object": entry(60, args=[object()]),
    "nowhere": entry(60, options={"exchange": "topics", "routing_key": "other"}),
    "never": entry(crontab(0, 0, day_of_month=31, month_of_year=2)),
}
app.conf.beat_schedule = {**CALLS, **TIMES, **UNMATCHED}


@app.on_after_finalize.connect
def add_more(sender, **_):
    sender.add_periodic_task(crontab(0, 0, "sun"), sender.tasks["plain"].s("late"), name="added-late")
