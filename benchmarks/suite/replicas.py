"""The processes of Basalt's two replicas."""

import psutil


def processes_of(operators):
    """The leader, then the standby."""
    return [psutil.Process(each.pid) for each in sorted(operators.running, key=lambda each: not each.leading)]


def memory_of(processes):
    leader, standby = (process.memory_info().rss / 2**20 for process in processes)
    return {"leader MiB": leader, "standby MiB": standby}
