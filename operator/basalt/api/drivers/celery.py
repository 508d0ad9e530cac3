"""The `celery` driver. As in Celery, the URL's scheme picks the broker."""

from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from basalt.api.actions.broker_url import AMQP, SQS, SqsUrl
from basalt.api.conflicts import Conflict, has, matches
from basalt.api.drivers.amqp import Amqp
from basalt.api.drivers.driver import OnRedis, driver_is
from basalt.api.drivers.sqs import Sqs

if TYPE_CHECKING:
    from basalt.api.actions.queue import Queue

_PrioritySteps = Annotated[
    tuple[Annotated[int, Field(ge=0, le=255, strict=True)], ...], Field(min_length=1, max_length=256)
]


class Options:
    priority_steps: _PrioritySteps | None = None
    """celery on Redis: the workers' priority_steps, by default 0, 3, 6 and 9."""
    priority_separator: str | None = Field(default=None, min_length=1, max_length=16)
    """celery on Redis: the workers' sep, if they set one."""


class OnSqs(Sqs):
    max_payload = 140 * 1024
    """Celery encodes the arguments in base64 twice."""


class Celery(OnRedis):
    name, title = "celery", "Celery on the URL's broker"
    schemes = (*OnRedis.schemes, *AMQP, *SQS)
    scheme_advice = (*Amqp.scheme_advice, "sqs:// for driver celery")
    own_options = Options
    shared_options = (
        *(*OnRedis.shared_options, *Amqp.shared_options, *Sqs.shared_options),
        *("prefix", "args", "result_url", "result_url_from", "result_prefix"),
    )
    needs = (
        Conflict(
            driver_is(name) & ~has("task"),
            "driver celery needs task, the name under which the workers registered it",
        ),
    )
    awaiting_conflicts = (
        Conflict(
            matches("queue.url", "^(amqps?|pyamqp|sqs):")
            & driver_is(name, path="queue.driver")
            & ~has("queue.options.resultUrl", "queue.options.resultUrlFrom"),
            "which on this broker needs options.resultUrl or resultUrlFrom",
        ),
    )
    hides_running_work = has_python_workers = True

    def region_in_url(self, queue: "Queue") -> str:
        url = queue.read_url(queue.url or "")
        return (isinstance(url, SqsUrl) and url.region) or OnSqs().region_in_url(queue)

    def why_refused(self, queue: "Queue") -> str | None:
        if queue.scheme in AMQP:
            return Amqp().why_refused(queue)
        return OnSqs().why_refused(queue) if queue.scheme in SQS else None
