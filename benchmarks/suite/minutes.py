"""The Schedules of `hold`, firing every minute.

Their routine status is far behind. Partway through they are edited to the `stream` driver as fast as the API
server allows, which must neither drop nor repeat a slot.
"""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import datetime
from http.server import BaseHTTPRequestHandler, HTTPServer

from suite import objects, queues
from suite.arena import in_parallel, sleep_until
from suite.observer import Observer
from suite.replicas import memory_of, processes_of
from suite.results import Spoiled, say

EDIT_AFTER = 2
"""Minutes before the driver is changed."""
FAILS_AT = 5
"""Seconds after the second herd, when the status backlog is at its longest."""
SCRAPE = 5


class _Refuser(BaseHTTPRequestHandler):
    """Knows no method, so every call fails."""

    def log_message(self, *_):
        pass


@contextmanager
def _failing_url():
    with HTTPServer(("127.0.0.1", 0), _Refuser) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


def _has_failed(body):
    return body.get("status", {}).get("counters", {}).get("failed")


def _status_lag(cluster, path, names, slot):
    """How far the stalest of a sample of statuses is behind the latest slot."""
    statuses = [cluster.get(f"{path}/{name}")["status"] for name in names[:: max(len(names) // 20, 1)]]
    oldest = min(status.get("lastScheduleTime") or status["nextRunTime"] for status in statuses)
    return slot - datetime.fromisoformat(oldest).timestamp()


def _scrape(replicas, stop):
    slowest = 0.0
    while not stop.wait(SCRAPE):
        for replica in replicas:
            began = time.monotonic()
            if replica.get("/metrics")[0] != 200:
                raise Spoiled("a replica did not answer /metrics")
            slowest = max(slowest, time.monotonic() - began)
    return slowest


def _fire(place, results, operators, namespace, names, slots):
    cluster, path, processes = place.cluster, objects.path("schedules", namespace), processes_of(operators)
    stop, rows, edits = threading.Event(), [], None

    def edit(name):
        if not stop.is_set():
            cluster.patch(f"{path}/{name}", {"spec": {"queue": {"driver": "stream"}}})

    results.tables["minutes"] = {}
    with queues.connect(cluster.redis_url) as client, ThreadPoolExecutor() as background:
        scrapes = background.submit(_scrape, operators.running, stop)
        try:
            for minute, slot in enumerate(slots, 1):
                row = queues.poll(lambda: queues.queued(client), len(names), slot)
                sleep_until(slot + 10)
                row["as stream"] = queues.drain(client, names, slot)
                row["status lag"] = _status_lag(cluster, path, names, slot)
                rows.append(row)
                results.record("minutes", str(minute), row | memory_of(processes))
                if minute == min(EDIT_AFTER, len(slots) - 1):
                    say("changing the driver to stream")
                    edits = background.submit(in_parallel, edit, names)
        finally:
            stop.set()
        if queues.queued(client):
            raise Spoiled("messages came late or twice")
        edits.result()
    return {"size": len(names), "p99": max(row["p99"] for row in rows), "slowest scrape": scrapes.result()}


def minutes(place, results, operators, namespace, names, past, count):
    """The replicas have been stopped, and `past` is a slot that they served."""
    first = queues.start_again(place, operators, past)
    slots, leader = range(first, first + 60 * count, 60), operators.leader()
    path, fails = objects.path("schedules", namespace), slots[1] + FAILS_AT
    with _failing_url() as url, Observer(place.cluster, path, _has_failed, only="failing") as failure:
        call = {"url": url, "attempts": 1}
        place.cluster.create(path, objects.schedule("failing", cron=objects.daily(fails), http=call))
        figures = _fire(place, results, operators, namespace, names, slots)
        figures["failure in status after"] = failure.wait_for(["failing"], 30)["failing"] - fails
    results.record("minutes", "worst", figures)
    if not leader.leading or leader.events("lease:lost"):
        raise Spoiled("the Lease was lost")
    say(f"{len(slots)} slots: nothing lost or repeated, and the Lease was held throughout")
