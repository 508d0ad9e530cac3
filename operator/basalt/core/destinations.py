"""Which kind of target an action is, in the form that status stores."""

from enum import StrEnum

from basalt.api.actions.action import Action
from basalt.api.actions.queue import Queue
from basalt.core.identity import digest


class TargetKind(StrEnum):
    JOB = "job"
    MARKED = "redis"
    UNMARKED = "queue"
    CALL = "call"
    SWEEP = "sweep"
    ROWS = "rows"


def destination_of(action: Action) -> str:
    """The kind of target. Where the broker keeps a mark, digests of the mark's place follow after colons."""
    queue = action.queue
    if queue is None:
        return TargetKind.JOB if action.job_template else TargetKind.CALL
    if not queue.marked:
        return TargetKind.UNMARKED
    return f"{TargetKind.MARKED}:{queue_digest(queue)}"


def queue_digest(queue: Queue) -> str:
    secret = queue.url_from and (queue.url_from.name, queue.url_from.key)
    master = [queue.options.master_name] if queue.options and queue.options.master_name else []
    place = digest(queue.driver, queue.name, queue.url, secret, *master)
    return f"{place}:{digest(queue.options.prefix)}" if queue.options and queue.options.prefix else place
