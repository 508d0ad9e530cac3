"""The drivers of a `queue` action, with the URLs and the options that each one takes."""

from typing import Annotated, Literal

import orjson
from pydantic import BeforeValidator, Field, WithJsonSchema

from basalt.api.base import Model, PositiveDuration
from basalt.api.broker_url import AMQP, REDIS, SENTINEL, SQS
from basalt.api.http import MAX_URL
from basalt.api.secret import OBJECT_NAME, SecretKey

DriverName = Literal["stream", "bullmq", "celery", "amqp", "sqs"]
ON_REDIS = ["stream", "bullmq", "celery"]
DRIVERS_OF = {
    "max_length": ["stream"],
    "prefix": ["bullmq", "celery"],
    "attempts": ["bullmq"],
    "backoff": ["bullmq"],
    "remove_on_complete": ["bullmq"],
    "remove_on_fail": ["bullmq"],
    "credentials_from": ["sqs", "celery"],
    "region": ["sqs", "celery"],
    "message_group_id": ["sqs", "celery"],
    "master_name": ON_REDIS,
    "sentinel_password_from": ON_REDIS,
    "exchange": ["amqp", "celery"],
    "routing_key": ["amqp", "celery"],
    "priority": ["amqp", "celery"],
    "priority_steps": ["celery"],
    "priority_separator": ["celery"],
    "expires": ["amqp", "celery"],
    "args": ["celery"],
    "result_url": ["celery"],
    "result_url_from": ["celery"],
    "result_prefix": ["celery"],
    "group": ["stream"],
}
SCHEMES_OF = {
    "stream": (*REDIS, *SENTINEL),
    "bullmq": (*REDIS, *SENTINEL),
    "celery": (*REDIS, *SENTINEL, *AMQP, *SQS),
    "amqp": AMQP,
    "sqs": ("https", "http"),
}
WRONG_SCHEME = (
    "url starts with redis://, valkey:// or sentinel:// for Redis, amqp:// for driver amqp or celery,"
    " sqs:// for driver celery, or https:// for driver sqs"
)

_Count = Annotated[int, Field(ge=0, le=1_000_000_000, strict=True)]
MAX_ARGS = 1000


def _arguments(value: object) -> bytes:
    if not isinstance(value, list) or len(value) > MAX_ARGS:
        raise ValueError(f"write a list of at most {MAX_ARGS} values")
    try:
        return bytes(memoryview(orjson.dumps(value)))  # orjson over-allocates, and this one is kept.
    except orjson.JSONEncodeError as error:
        raise ValueError(f"cannot be written as JSON ({error})") from None


_ANY_VALUE = {"x-kubernetes-preserve-unknown-fields": True, "nullable": True}
_Arguments = Annotated[
    bytes,
    BeforeValidator(_arguments),
    WithJsonSchema({"type": "array", "maxItems": MAX_ARGS, "items": _ANY_VALUE}),
]
_PrioritySteps = Annotated[
    tuple[Annotated[int, Field(ge=0, le=255, strict=True)], ...], Field(min_length=1, max_length=256)
]


class Backoff(Model):
    """How long BullMQ waits before another attempt."""

    type: Literal["fixed", "exponential"] = "fixed"
    """Whether the wait stays the same, or doubles each time."""
    delay: PositiveDuration
    """The first wait."""


class Removal(Model):
    """Which of a queue's finished jobs BullMQ keeps."""

    count: _Count | None = None
    """Keep at most this many. 0 removes each job as it ends."""
    age: PositiveDuration | None = None
    """Keep none that is older than this."""


class SecretName(Model):
    """A Secret in the object's own namespace."""

    name: str = Field(max_length=253, pattern=OBJECT_NAME)
    """The Secret's name."""


class Options(Model):
    """Settings of one driver or another. Those of a driver that is not chosen are refused."""

    max_length: int | None = Field(default=None, ge=1, le=1_000_000_000, strict=True)
    """stream: trim to about this many entries, read or not. By default nothing is trimmed."""
    prefix: str | None = Field(default=None, min_length=1, max_length=256)
    """bullmq: the workers' key prefix, by default `bull`. celery: global_keyprefix or queue_name_prefix."""
    attempts: int | None = Field(default=None, ge=1, le=1_000_000, strict=True)
    """bullmq: how many times workers try the job. The default is once."""
    backoff: Backoff | None = None
    """bullmq: the wait between attempts."""
    remove_on_complete: Removal | None = None
    """bullmq: which completed jobs to keep. By default the workers decide."""
    remove_on_fail: Removal | None = None
    """bullmq: which failed jobs to keep. By default the workers decide."""
    credentials_from: SecretName | None = None
    """On SQS: the Secret with AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and any AWS_SESSION_TOKEN."""
    region: str | None = Field(default=None, max_length=64, pattern=r"^[-a-z0-9]+$")
    """On SQS: the region to sign for. The default is the one in the URL's host, or else us-east-1."""
    message_group_id: str | None = Field(default=None, max_length=128, pattern=r"^[!-~]+$")
    """On SQS: the message group. On a FIFO queue the default is a group for each object, or for each item."""
    master_name: str | None = Field(default=None, min_length=1, max_length=256)
    """With Sentinel: the name under which it knows the primary. Required, unless the URL has it."""
    sentinel_password_from: SecretKey | None = None
    """With Sentinel: its own password. By default, a Sentinel that asks for one is given the URL's."""
    exchange: str | None = Field(default=None, max_length=127, pattern=r"^[-a-zA-Z0-9_.:@#,/+ ]*$")
    """On RabbitMQ: the exchange to publish to. The default exchange delivers to the queue `name`."""
    routing_key: str | None = Field(default=None, max_length=255)
    """On RabbitMQ: the routing key. The default is `name`."""
    priority: int | None = Field(default=None, ge=0, le=255, strict=True)
    """amqp, celery: the message's priority. RabbitMQ serves the highest first, and Redis the lowest."""
    priority_steps: _PrioritySteps | None = None
    """celery on Redis: the workers' priority_steps, by default 0, 3, 6 and 9."""
    priority_separator: str | None = Field(default=None, min_length=1, max_length=16)
    """celery on Redis: the workers' sep, if they set one."""
    expires: PositiveDuration | None = None
    """amqp, celery: the message is dropped if no worker has taken it this long after its launch."""
    args: _Arguments | None = None
    """celery: the task's positional arguments."""
    result_url: str | None = Field(default=None, min_length=1, max_length=MAX_URL)
    """celery: the URL of the workers' result backend, a Redis. The default is the broker."""
    result_url_from: SecretKey | None = None
    """celery: the Secret key that holds that URL, in place of resultUrl."""
    result_prefix: str | None = Field(default=None, min_length=1, max_length=256)
    """celery: the global_keyprefix of the workers' result backend, if they set one."""
    group: str | None = Field(default=None, min_length=1, max_length=256)
    """stream: the consumer group whose acknowledgement is the result."""

    @property
    def has_result_url(self) -> bool:
        return bool(self.result_url or self.result_url_from)


NO_OPTIONS = Options.model_construct()
