"""Holding many `bullmq` Schedules: idle, through a restart, as a herd, and then firing every minute.

Creating the objects takes minutes, so one set serves all of it. `notBefore` keeps them idle at first.
"""

import time
from contextlib import nullcontext

import psutil
from suite import minutes, objects, queues
from suite.arena import arena, in_parallel
from suite.cores import divided
from suite.replicas import memory_of, processes_of

from basalt.cluster.client import FIRST_PAGE, PAGE
from basalt.runtime.status.budget import SAVED_UP
from rig.eventually import eventually

IDLE = 20
RESTART = 100
"""Time set aside for both replicas to start again, and for a bare list."""
MARGIN = 1.15


def _wait_until_calm(process):
    eventually(lambda: process.cpu_percent(0.5) < 10, 120, 0)


def _idle(place, operators):
    processes = processes_of(operators)
    place.wait_for_quiet()
    before = place.writes_but_leases()
    leader, standby = in_parallel(lambda process: process.cpu_percent(IDLE), processes)
    writes = place.writes_but_leases() - before
    return {**memory_of(processes), "leader CPU %": leader, "standby CPU %": standby, "idle writes": writes}


def _restart(place, operators):
    before = place.writes_but_leases()
    for operator in sorted(operators.running, key=lambda each: each.leading):
        operator.stop()
    began = time.monotonic()
    leader = operators.spawn().wait_until_ready()
    operators.leader()
    leading = time.monotonic() - began
    _wait_until_calm(psutil.Process(leader.pid))
    settled = time.monotonic() - began - 0.5
    operators.start()
    place.wait_for_quiet()
    return {
        "start to leading": leading,
        "start to all taken over": settled,
        "restart writes": place.writes_but_leases() - before,
        "MiB after restart": max(memory_of(processes_of(operators)).values()),
    }


def _bare_list(place, namespace):
    """The floor for a start: how long the API server takes to hand the objects over."""
    began, path, query = time.monotonic(), objects.path("schedules", namespace), {"limit": str(FIRST_PAGE)}
    while token := place.cluster.get(path, **query)["metadata"].get("continue"):
        query = {"limit": str(PAGE), "continue": token}
    return time.monotonic() - began


def _rest(place, results, operators, namespace, size, until):
    figures = {"size": size, **_idle(place, operators), **_restart(place, operators)}
    figures["bare list"] = _bare_list(place, namespace)
    if not place.sandbox:
        figures["note"] = "an existing cluster: writes include everyone else's"
    if time.time() > until:
        figures["note"] = "NOT IDLE: the first slot came too soon"
    results.record("hold", str(size), figures)


def _tenth(place, results, size):
    """A tenth of the objects, for linearity. Says how long each takes to set up."""
    namespace, never = place.namespace(), int(time.time()) + 86400
    with place.basalt(namespace) as operators:
        began = time.monotonic()
        queues.every_minute(place, namespace, objects.names(size), never, never + 600)
        each = (time.monotonic() - began - 1) / size
        _rest(place, results, operators, namespace, size, never)
    return each


def hold(options, results, size, parts):
    each = None
    if "tenth" in parts:
        with arena(options, results) as place:
            each = MARGIN * _tenth(place, results, size // 10)
    if "whole" not in parts:
        return
    with arena(options, results) as place:
        each = each or queues.SET_UP_WRITES / place.write_rate
        namespace, names = place.namespace(), objects.names(size)
        with place.basalt(namespace) as operators:

            def cores():
                replicas = processes_of(operators)
                return divided(place.sandbox, *replicas) if options.divide_cores else nullcontext()

            first = place.slot_after(0, each * size + IDLE + RESTART)
            queues.every_minute(place, namespace, names, first, first + 86400)
            _rest(place, results, operators, namespace, size, first)
            queues.until_queued(place, results, names, first, cores)
            time.sleep(2 * SAVED_UP)  # The budget that was saved up while idle is no part of the steady rate.
            for sample in range(options.samples):
                slot = queues.start_again(place, operators, first) if sample else first + 60
                queues.until_taken(place, results, operators, names, slot, cores)
            if options.minutes:
                minutes.minutes(place, results, operators, namespace, names, first, options.minutes)
