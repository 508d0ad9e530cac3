"""Dividing a small machine as a cluster would be, where the operator has a node of its own."""

import os
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

LOWEST = 19


def _each_thread(pid, function):
    for thread in psutil.Process(pid).threads():
        with suppress(ProcessLookupError):
            function(thread.id)


def pin(pid, cores):
    _each_thread(pid, lambda thread: os.sched_setaffinity(thread, cores))


def _give_way(pid):
    """Linux may weigh whole sessions against each other, and each server has its own session."""
    _each_thread(pid, lambda thread: os.setpriority(os.PRIO_PROCESS, thread, LOWEST))
    if (session := Path(f"/proc/{pid}/autogroup")).exists():
        session.write_text(str(LOWEST))


@contextmanager
def divided(sandbox, leader, *standbys):
    """The leader has one core. Redis, this process and any worker that it starts have another.

    The control plane and the standbys get only the time that those leave on the second core. Their priority
    stays low afterwards, because raising it takes a privilege.
    """
    cores = os.sched_getaffinity(0)
    own, shared = ({core} for core in sorted(cores)[:2])
    others = [part.pid for part in sandbox.parts if part.running and part is not sandbox.redis]
    others += [standby.pid for standby in standbys]
    places = {leader.pid: own} | dict.fromkeys([os.getpid(), sandbox.redis.pid, *others], shared)
    for pid in others:
        _give_way(pid)
    for pid, place in places.items():
        pin(pid, place)
    try:
        yield
    finally:
        for pid in places:
            with suppress(psutil.NoSuchProcess):
                pin(pid, cores)
