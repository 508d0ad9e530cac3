"""Prints what a Celery app's beat would send, as one line of JSON after `MARKER`. It sends nothing.

This file is piped into the app's own Python, which may be old and has no Basalt. So it keeps to the syntax of
Python 3.7, and imports only what the app has. It follows beat's steps up to the point of publishing. It never
calls `apply_async`, which an app may have overridden to take a lock, or configured to run the task at once.
"""

from __future__ import annotations

import json
import os
import sys
import time
import traceback
from collections import Counter
from functools import partial
from importlib import import_module
from importlib.util import find_spec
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
)
_CLEANUP = "celery.backend_cleanup"
# What decides when an entry is sent, and which call a worker then makes.
_ESSENTIALS = ("unmatched", "disabled", "crontab", "zone", "seconds", "task", "args", "kwargs", "queues")
MAX_ENTRIES = 10_000
"""Of one task in a store."""
# dateutil's numbers for the frequencies from WEEKLY to SECONDLY, with their lengths.
_FREQUENCIES = {2: 7 * 86400, 3: 86400, 4: 3600, 5: 60, 6: 1}


class Unmatched(Exception):
    """Why no Schedule can do what an entry does."""


def _zone(tzinfo: Any) -> str | None:
    """The IANA name of a zone from zoneinfo or pytz."""
    name = getattr(tzinfo, "key", None) or getattr(tzinfo, "zone", None)
    return name or ("UTC" if str(tzinfo) == "UTC" else None)


def _seconds(moment: Any) -> float:
    """Beat takes a time with no zone for UTC."""
    return float(import_module("celery.utils.time").maybe_make_aware(moment).timestamp())


def _rrule(schedule: Any) -> dict[str, Any]:
    """RedBeat stores a fixed offset from UTC, so a rule with no `by` part has a fixed period."""
    rule = schedule.rrule
    coming = [_seconds(each) for each in rule.xafter(schedule.now(), count=2)]
    if len(coming) < 2:
        return {"once": coming[0]} if coming else {"disabled": True}
    has_parts = any(key.startswith("by") and value is not None for key, value in vars(schedule).items())
    if has_parts or schedule.freq not in _FREQUENCIES:
        raise Unmatched("its rrule is no fixed period; write a Schedule with every or cron for it")
    timing = {"seconds": _FREQUENCIES[schedule.freq] * schedule.interval, "through": coming[0]}
    if coming[0] == _seconds(rule[0]):
        timing["notBefore"] = coming[0]
    if schedule.count or schedule.until:
        timing["notAfter"] = _seconds(rule[-1] if schedule.count else schedule.until)
    return timing


def _timing(app: Any, entry: dict[str, Any]) -> dict[str, Any]:
    if "once" in entry:
        return {"once": entry["once"]}
    if type(entry["schedule"]) is getattr(sys.modules.get("redbeat.schedules"), "rrule", None):
        return _rrule(entry["schedule"])
    schedules = import_module("celery.schedules")
    schedule = schedules.maybe_schedule(entry["schedule"], entry.get("relative", False), app=app)
    base = schedules.crontab if isinstance(schedule, schedules.crontab) else schedules.schedule
    if not isinstance(schedule, base) or any(
        getattr(type(schedule), method, None) is not getattr(base, method, None)
        for method in ("is_due", "remaining_estimate", "remaining_delta", "now")
    ):
        raise Unmatched(f"its schedule is a {type(schedule).__name__}, whose times only its own code knows")
    if base is schedules.schedule:
        # A relative interval is rounded, so its last run does not give its times.
        last = None if schedule.relative else entry.get("last_run_at")
        return {"seconds": schedule.seconds, "lastRun": last and _seconds(last)}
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
    for key in ("expires", "priority", "ignore_result", "expire_seconds", "MessageGroupId"):
        call[key] = options.pop(key, None)
    others = sorted(key for key, value in options.items() if value and key not in _HARMLESS | _ROUTING)
    if others:
        raise Unmatched(f"a Schedule cannot send the option {' or '.join(others)}")
    celery = import_module("celery")
    # Before 5.6.3 a worker goes by the task's setting, whatever the message asks for.
    call["storesNoResult"] = bool(task and task.ignore_result) and celery.VERSION[:3] < (5, 6, 3)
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
            daily, options = import_module("celery.schedules").crontab(0, 4), {"expires": 12 * 3600}
            entries.setdefault(_CLEANUP, {"task": _CLEANUP, "schedule": daily, "options": options})
    return entries


def _entry(app: Any, read: Any) -> dict[str, Any]:
    """`read()` gives the entry in the form that beat_schedule has."""
    try:
        entry = read()
        if not entry.get("enabled", True):
            return {"disabled": True}
        timing = _timing(app, entry)
        return timing if "disabled" in timing else {**timing, **_call(app, entry), **entry.get("bounds", {})}
    except Unmatched as error:
        return {"unmatched": str(error)}
    except Exception as error:  # The app's routers may raise anything, and one entry must not hide the rest.
        return {"unmatched": f"Celery cannot read or route it ({type(error).__name__}: {error})"}


def _only_run(row: Any) -> float:
    """When beat sends a one-off task. One with a start_time counts as overdue from then on."""
    start = _seconds(row.start_time) if row.start_time else 0
    if row.interval:
        if start and not row.last_run_at:
            return start
        return max(start, _seconds((row.last_run_at or row.date_changed) + row.schedule.run_every))
    if row.crontab or row.solar:
        raise Unmatched("it is a one-off task with no time of its own; write a Schedule with once for it")
    return max(start, _seconds(row.clocked.clocked_time))


def _of_row(row: Any) -> dict[str, Any]:
    """A PeriodicTask as django-celery-beat reads it. Its own entry class would write to a faulty row."""
    once = _only_run(row) if row.enabled and row.one_off and not row.total_run_count else None
    has_expired = row.expires and _seconds(row.expires) <= max(time.time(), once or 0)
    if not row.enabled or has_expired or (row.one_off and once is None):
        return {"enabled": False}
    schedule, codec = row.schedule, import_module("kombu.utils.json")
    if row.crontab and not row.interval:
        fields = schedule.minute, schedule.hour, schedule.day_of_week, schedule.day_of_month
        crontab = import_module("celery.schedules").crontab
        schedule = crontab(*fields, month_of_year=schedule.month_of_year, nowfun=schedule.nowfun)
    options = {key: getattr(row, key) for key in ("queue", "exchange", "routing_key", "priority")}
    options.update(expires=row.expire_seconds or None, headers=codec.loads(row.headers or "{}"))
    bounds = {"notBefore": row.start_time, "notAfter": row.expires}
    return {
        "task": row.task,
        "schedule": schedule,
        "args": codec.loads(row.args or "[]"),
        "kwargs": codec.loads(row.kwargs or "{}"),
        "options": {key: value for key, value in options.items() if value not in (None, "")},
        "last_run_at": row.last_run_at or row.start_time or row.date_changed,
        "bounds": {key: _seconds(value) for key, value in bounds.items() if value and not once},
        **({"once": once} if once else {}),
    }


def _in_database(_app: Any) -> tuple[dict[str, Any], dict[str, int]]:
    """A reader for each entry, and the counts of the tasks that have too many to be read."""
    rows = import_module("django_celery_beat.models").PeriodicTask.objects.order_by("name")
    crowded = _crowded(rows.filter(enabled=True).values_list("task", flat=True).iterator())
    rows = rows.exclude(task__in=crowded).select_related("crontab", "interval", "clocked")
    return {row.name: partial(_of_row, row) for row in rows}, crowded


def _in_redis(app: Any) -> tuple[dict[str, Any], dict[str, int]]:
    """Like `_in_database`."""
    redbeat = import_module("redbeat.schedulers")
    conf, client, kind = redbeat.ensure_conf(app), redbeat.get_redis(app), redbeat.RedBeatSchedulerEntry
    keys, reads = sorted(client.zrange(conf.schedule_key, 0, -1)), client.pipeline(transaction=False)
    for key in keys:
        reads.hmget(key, "definition", "meta")
    # RedBeat drops a key that has no definition.
    stored = {key: texts for key, texts in zip(keys, reads.execute()) if texts[0]}  # noqa: B905 (Python 3.7)
    tasks = {key: _enabled_task(definition) for key, (definition, _) in stored.items()}
    crowded = _crowded(filter(None, tasks.values()))

    def read(definition: str, meta: str | None) -> dict[str, Any]:
        return {**kind.decode_definition(definition), **kind.decode_meta(meta)}

    kept = (key for key in stored if tasks[key] not in crowded)
    return {key[len(conf.key_prefix) :]: partial(read, *stored[key]) for key in kept}, crowded


def _enabled_task(definition: str) -> str | None:
    try:
        fields = json.loads(definition)
        return str(fields["task"]) if fields.get("enabled", True) else None
    except (ValueError, TypeError, KeyError):
        return None  # Its reader names the fault.


def _crowded(tasks: Any) -> dict[str, int]:
    return {task: count for task, count in Counter(tasks).items() if count > MAX_ENTRIES}


_STORES = {"django_celery_beat": _in_database, "redbeat": _in_redis}


def _stored(app: Any, package: str, written: dict[str, Any]) -> tuple[dict[str, Any], dict[str, int]]:
    """The entries that a running beat takes from its store. It copies beat_schedule there as it starts."""
    try:
        readers, crowded = _STORES[package](app)
    except Exception as error:  # Its text may quote a password.
        raise Unmatched(f"the store of {package} cannot be read ({type(error).__name__})") from None
    if _CLEANUP not in written:  # django-celery-beat adds it even where it does nothing.
        readers.pop(_CLEANUP, None)
    entries = {name: _entry(app, read) for name, read in readers.items()}
    for name, entry in entries.items():
        entry["edited"] = name in written and _differ(entry, written[name], _ESSENTIALS)
    return entries, crowded


def _differ(one: dict[str, Any], other: dict[str, Any], keys: Any) -> bool:
    return any(one.get(key) != other.get(key) for key in keys)


def _unless_in_store(app: Any, written: dict[str, Any]) -> dict[str, Any]:
    """Beat's command line may name a scheduler that the app is set up for, so keep what both would send."""
    is_set_up = {
        "django_celery_beat": "django_celery_beat.models" in sys.modules,
        "redbeat": any("redbeat_" in str(key).lower() for key in app.conf),
    }
    for package in filter(is_set_up.get, _STORES):
        stored, crowded = _stored(app, package, written)
        if crowded:
            raise Unmatched(f"the store of {package} is in use, yet neither the app nor --scheduler names it")
        doubt = f"beat_schedule and the store of {package} differ on it; name beat's with --scheduler"
        for name in {**written, **stored} if stored else ():
            ours, theirs = written.get(name, {"disabled": True}), stored.get(name, {"disabled": True})
            is_same = not _differ(ours, theirs, {*ours, *theirs} - {"edited", "lastRun"})
            written[name] = ours if is_same else {"unmatched": doubt}
    return written


def _schedule(app: Any, name: str | None) -> dict[str, Any]:
    """The entries that the scheduler `name` would send, or else the app's own scheduler."""
    written = {str(key): _entry(app, entry.copy) for key, entry in _entries(app).items()}
    beat, imports = import_module("celery.beat"), import_module("celery.utils.imports")
    aliases = dict(imports.load_extension_class_names("celery.beat_schedulers"))
    kind = imports.symbol_by_name(name or app.conf.beat_scheduler, aliases)
    if kind in (beat.Scheduler, beat.PersistentScheduler):
        if name:
            return {"entries": written}
        return {"entries": _unless_in_store(app, written), "installed": list(filter(find_spec, _STORES))}
    packages = [each.__module__.partition(".")[0] for each in kind.__mro__]
    custom = None if packages[0] in _STORES else kind.__name__
    store = next((each for each in packages if each in _STORES), None)
    if store:
        absent = {
            "unmatched": f"it is not in the store of {store}; import where beat runs, once it has started"
        }
        stored, crowded = _stored(app, store, written)
        missing = {key: absent for key, entry in written.items() if entry.get("task") not in crowded}
        entries = {**missing, **stored}
        return {"entries": entries, "crowded": crowded, "store": store, "customScheduler": custom}
    if not issubclass(kind, beat.PersistentScheduler):
        raise Unmatched(f"only the code of {custom} knows which entries it sends")
    return {"entries": written, "customScheduler": custom}


def _results(app: Any) -> dict[str, Any]:
    conf, options = app.conf, app.conf.get("result_backend_transport_options") or {}
    settings = ("redis_port", "redis_db", "redis_username", "redis_password", "redis_backend_use_ssl")
    backend = app.backend_cls or conf.result_backend
    is_compressed = conf.result_compression and import_module("celery").VERSION[:2] >= (5, 7)
    return {
        "url": None if backend in (None, "", "disabled") else str(backend),
        "isJson": conf.result_serializer == "json" and not is_compressed,
        "prefix": options.get("global_keyprefix"),
        "masterName": options.get("master_name"),
        "sentinelPassword": bool((options.get("sentinel_kwargs") or {}).get("password")),
        "settings": [key for key in settings if conf.get(key)],
    }


def _is_monitored() -> bool:
    """Whether Sentry watches beat, or may be set up to once beat has started."""
    sentry = sys.modules.get("sentry_sdk")
    if sentry is None:
        return False
    client = sentry.get_client() if hasattr(sentry, "get_client") else sentry.Hub.current
    integration = client.get_integration("celery")
    if integration is None:
        return bool(import_module("celery.signals").beat_init.receivers)
    return bool(getattr(integration, "monitor_beat_tasks", False))


def _broker(app: Any) -> dict[str, Any]:
    conf, options = app.conf, app.conf.broker_transport_options
    urls = conf.broker_write_url or conf.broker_url or "amqp://localhost"
    url = urls if isinstance(urls, str) else ";".join(urls)
    if conf.broker_transport == "sqs" and url.startswith("http"):
        url = f"sqs://{url.partition('://')[2]}"
    region, queues = options.get("region"), options.get("predefined_queues") or {}
    if url.lower().startswith("sqs:") and not region:
        region = import_module("boto3").Session().region_name  # As Kombu does.
    return {
        "url": url,
        "region": region,
        "regions": {name: queue.get("region") for name, queue in queues.items()},
        "options": {key: options[key] for key in _TRANSPORT_OPTIONS if options.get(key)},
        "sentinelPassword": bool((options.get("sentinel_kwargs") or {}).get("password")),
        "settings": [
            key
            for key in ("broker_use_ssl", "broker_user", "broker_password", "broker_vhost", "broker_port")
            if conf.get(key)
        ]
        + [key for key in ("is_secure", "port") if options.get(key)],
    }


def describe(name: str, scheduler: str | None = None) -> dict[str, Any]:
    sys.path.insert(0, os.getcwd())
    app = import_module("celery.app.utils").find_app(name)
    if not isinstance(app, import_module("celery").Celery):
        raise TypeError(f"{name} is a {type(app).__name__}, not a Celery app")
    app.loader.import_default_modules()
    app.finalize()
    found = {
        "broker": _broker(app),
        "results": _results(app),
        "deadline": app.conf.get("beat_cron_starting_deadline"),
        "publishHooks": bool(import_module("celery.signals").before_task_publish.receivers),
        "monitored": _is_monitored(),
    }
    try:
        return {**found, **_schedule(app, scheduler)}
    except Unmatched as error:
        return {**found, "entries": {}, "unknownSchedule": str(error)}


if __name__ == "__main__":
    try:
        result = describe(*sys.argv[1:])
    except Exception as error:
        result = {"error": "".join(traceback.format_exception_only(type(error), error)).strip()}
    sys.stdout.flush()
    with open(1, "w", closefd=False) as stdout:  # The app may have replaced sys.stdout.
        stdout.write(f"\n{MARKER}{json.dumps(result, default=list)}\n")
    os._exit(0)  # A thread that the app started would keep the process alive.
