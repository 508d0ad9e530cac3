"""Prints what a Celery app's beat would send, as one line of JSON after `MARKER`. It sends nothing.

This file is piped into the app's own Python, which may be old and has no Basalt. So it keeps to the syntax of
Python 3.7, and imports only Celery and Kombu. It follows beat's steps up to the point of publishing. It never
calls `apply_async`, which an app may have overridden to take a lock, or configured to run the task at once.
"""

from __future__ import annotations

import json
import os
import sys
import time
import traceback
from importlib import import_module
from typing import Any

MARKER = "basalt-beat-schedule:"

# These change how a message travels, but not the call that a worker makes.
_HARMLESS = {"compression", "delivery_mode", "immediate", "mandatory", "retry", "retry_policy", "shadow"}
_ROUTING = {"queue", "exchange", "exchange_type", "routing_key"}
# A worker reads these from the task, so they matter only where an entry or a route overrides them.
_WORKER_KNOWS = ("time_limit", "soft_time_limit", "ignore_result")
_TRANSPORT_OPTIONS = (
    "global_keyprefix",
    "queue_name_prefix",
    "priority_steps",
    "sep",
    "master_name",
    "region",
)


class Unmatched(Exception):
    """Why no Schedule can do what an entry does."""


def _zone(tzinfo: Any) -> str | None:
    """The IANA name of a zone from zoneinfo or pytz."""
    name = getattr(tzinfo, "key", None) or getattr(tzinfo, "zone", None)
    return name or ("UTC" if str(tzinfo) == "UTC" else None)


def _timing(app: Any, entry: dict[str, Any]) -> dict[str, Any]:
    schedules = import_module("celery.schedules")
    schedule = schedules.maybe_schedule(entry["schedule"], entry.get("relative", False), app=app)
    base = schedules.crontab if isinstance(schedule, schedules.crontab) else schedules.schedule
    if not isinstance(schedule, base) or any(
        getattr(type(schedule), method, None) is not getattr(base, method, None)
        for method in ("is_due", "remaining_estimate", "remaining_delta", "now")
    ):
        raise Unmatched(f"its schedule is a {type(schedule).__name__}, whose times only its own code knows")
    if base is schedules.schedule:
        return {"seconds": schedule.seconds}
    zone = _zone(app.timezone)
    if schedule.nowfun:
        now = schedule.nowfun()
        zone = _zone(now.tzinfo)
        if not zone or abs(now.timestamp() - time.time()) > 30:
            raise Unmatched("its nowfun does not give the present time in a named zone")
    fields = ("minute", "hour", "day_of_month", "month_of_year", "day_of_week")
    return {"crontab": [sorted(getattr(schedule, field)) for field in fields], "zone": zone}


def _arguments(app: Any, args: list[Any], kwargs: dict[str, Any], serializer: str) -> Any:
    """The arguments as JSON that a worker decodes to what it gets from beat."""
    if not {"json", "application/json"} & set(app.conf.accept_content):
        raise Unmatched("the workers do not take JSON; add json to accept_content")
    if any(type(each).__name__ == "BeatLazyFunc" for each in (*args, *kwargs.values())):
        raise Unmatched("an argument is a BeatLazyFunc, which beat calls anew for each run")
    codec = import_module("kombu.utils.json")
    try:
        text = codec.dumps([args, kwargs], allow_nan=False)
    except (TypeError, ValueError):
        raise Unmatched("its arguments cannot be written as JSON") from None
    if serializer != "json" and codec.loads(text) != [args, kwargs]:
        raise Unmatched(f"its arguments would not be the same in JSON as they are in {serializer}")
    return json.loads(text)


def _destination(app: Any, options: dict[str, Any]) -> dict[str, Any]:
    """The exchange and routing key that Celery's producer picks, and the app's queues that they lead to."""
    queue: Any = options.get("queue")
    key = options.get("routing_key")
    exchange = getattr(options.get("exchange"), "name", options.get("exchange"))
    if queue is None and exchange is None:
        queue = app.amqp.default_queue
    kind = options.get("exchange_type") or getattr(getattr(queue, "exchange", None), "type", "direct")
    if not (exchange and key) and kind == "direct":
        return {"queues": [queue.name]}
    if exchange is None:
        exchange = queue.exchange.name or app.amqp.default_exchange.name
        key = key or queue.routing_key or app.conf.task_default_routing_key
    bound = []
    kinds = import_module("kombu.transport.virtual.exchange").STANDARD_EXCHANGE_TYPES
    for each in (*app.amqp.queues.values(), *([queue] if queue else [])):
        for binding in each.bindings or [each]:
            if getattr(binding.exchange, "name", None) == exchange and binding.exchange.type in kinds:
                matcher = kinds[binding.exchange.type](None)
                table = [matcher.prepare_bind(each.name, exchange, binding.routing_key, None)]
                if binding.exchange.type != "fanout":
                    bound += matcher.lookup(table, exchange, key or "", None)
    return {"exchange": exchange, "routingKey": key or "", "queues": sorted(set(bound))}


def _call(app: Any, entry: dict[str, Any]) -> dict[str, Any]:
    name, args, kwargs = entry["task"], list(entry.get("args") or ()), dict(entry.get("kwargs") or {})
    task = app.tasks.get(name)
    if task and app.conf.task_always_eager:
        raise Unmatched("task_always_eager is on, so beat runs the task itself; import with it off")
    options = {**(task._get_exec_options() if task else {}), **(entry.get("options") or {})}
    options = app.amqp.router.route(options, name, args, kwargs, task)
    options = {key: value for key, value in options.items() if value is not None}
    for key in _WORKER_KNOWS:
        if options.get(key) == getattr(task, key, None):
            options.pop(key, None)
    call = {"task": name, "unregistered": not task, **_destination(app, options)}
    serializer = options.pop("serializer", app.conf.task_serializer)
    call["args"], call["kwargs"] = _arguments(app, args, kwargs, serializer)
    if not isinstance(options.get("expires", 0), (int, float)):
        raise Unmatched("its option expires is not a number of seconds")
    for key in ("expires", "priority", "ignore_result", "MessageGroupId"):
        call[key] = options.pop(key, None)
    others = sorted(key for key, value in options.items() if value and key not in _HARMLESS | _ROUTING)
    if others:
        raise Unmatched(f"a Schedule cannot send the option {' or '.join(others)}")
    celery = import_module("celery")
    call["customSender"] = type(app).send_task is not celery.Celery.send_task or bool(
        task and type(task).apply_async is not celery.Task.apply_async
    )
    return call


def _entries(app: Any) -> dict[str, Any]:
    """The app's entries, and the one that beat adds for a result backend that expires nothing by itself."""
    entries, backend = dict(app.conf.beat_schedule or {}), app.backend_cls or app.conf.result_backend
    if backend and app.conf.result_expires:
        kind, _ = import_module("celery.app.backends").by_url(backend, app.loader)
        if not kind.supports_autoexpire:
            name, daily = "celery.backend_cleanup", import_module("celery.schedules").crontab(0, 4)
            entries.setdefault(name, {"task": name, "schedule": daily, "options": {"expires": 12 * 3600}})
    return entries


def _entry(app: Any, entry: dict[str, Any]) -> dict[str, Any]:
    try:
        return {**_timing(app, entry), **_call(app, entry)}
    except Unmatched as error:
        return {"unmatched": str(error)}
    except Exception as error:  # The app's routers may raise anything, and one entry must not hide the rest.
        return {"unmatched": f"Celery cannot read or route it ({type(error).__name__}: {error})"}


def _broker(app: Any) -> dict[str, Any]:
    conf, options = app.conf, app.conf.broker_transport_options
    urls = conf.broker_write_url or conf.broker_url or "amqp://localhost"
    url = urls if isinstance(urls, str) else ";".join(urls)
    if conf.broker_transport == "sqs" and url.startswith("http"):
        url = f"sqs://{url.partition('://')[2]}"
    return {
        "url": url,
        "options": {key: options[key] for key in _TRANSPORT_OPTIONS if options.get(key)},
        "sentinelPassword": bool((options.get("sentinel_kwargs") or {}).get("password")),
        "predefinedQueues": bool(options.get("predefined_queues")),
        "settings": [
            key
            for key in ("broker_use_ssl", "broker_user", "broker_password", "broker_vhost", "broker_port")
            if conf.get(key)
        ],
    }


def describe(name: str) -> dict[str, Any]:
    sys.path.insert(0, os.getcwd())
    app = import_module("celery.app.utils").find_app(name)
    if not isinstance(app, import_module("celery").Celery):
        raise TypeError(f"{name} is a {type(app).__name__}, not a Celery app")
    app.loader.import_default_modules()
    app.finalize()
    stores = [each for each in ("django_celery_beat", "redbeat") if each in sys.modules]
    scheduler = str(app.conf.beat_scheduler)
    return {
        "entries": {str(key): _entry(app, entry) for key, entry in _entries(app).items()},
        "broker": _broker(app),
        "deadline": app.conf.get("beat_cron_starting_deadline"),
        "scheduler": next(iter(stores), None) if scheduler.startswith("celery.beat") else scheduler,
        "publishHooks": bool(import_module("celery.signals").before_task_publish.receivers),
    }


if __name__ == "__main__":
    try:
        result = describe(sys.argv[1])
    except Exception as error:
        result = {"error": "".join(traceback.format_exception_only(type(error), error)).strip()}
    sys.stdout.flush()
    with open(1, "w", closefd=False) as stdout:  # The app may have replaced sys.stdout.
        stdout.write(f"\n{MARKER}{json.dumps(result, default=list)}\n")
    os._exit(0)  # A thread that the app started would keep the process alive.
