"""The one type behind `Schedule.spec`, `onFailure`, `redispatch`, `onError` and `onRun`."""

from typing import ClassVar

from basalt.api.actions.http import Http
from basalt.api.actions.queue import Queue
from basalt.api.base import Document, Model
from basalt.api.conflicts import Conflict, exactly_one


class ActionFields(Model):
    job_template: Document | None = None
    """Create a Job. Exactly a CronJob's jobTemplate, except that restartPolicy defaults to Never."""
    queue: Queue | None = None
    """Put a message on a queue. The run succeeds when the broker has it."""
    http: Http | None = None
    """Call a URL. The run succeeds on a 2xx reply."""

    @property
    def effective_queue(self) -> Queue | None:
        return self.queue

    @property
    def ends_at_the_broker(self) -> bool:
        """Nothing tells when the work of such a run ends. So it cannot be counted or followed."""
        return (queue := self.effective_queue) is not None and not queue.await_result


class Action(ActionFields):
    """What a run launches: exactly one of jobTemplate, queue and http."""

    conflicts: ClassVar[tuple[Conflict, ...]] = (
        Conflict(
            ~exactly_one("jobTemplate", "queue", "http"),
            "write exactly one action: jobTemplate, queue or http",
        ),
    )
