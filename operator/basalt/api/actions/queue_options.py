"""The `options` of a queue, put together from those that its drivers declare."""

from typing import Annotated

from pydantic import BeforeValidator, Field, WithJsonSchema

from basalt.api.actions.http import MAX_URL
from basalt.api.base import Model, PositiveDuration, as_json
from basalt.api.drivers import DRIVERS
from basalt.api.secret import SecretKey, SecretName

MAX_ARGS = 1000


def _arguments(value: object) -> bytes:
    if not isinstance(value, list) or len(value) > MAX_ARGS:
        raise ValueError(f"write a list of at most {MAX_ARGS} values")
    return as_json(value)


_ANY_VALUE = {"x-kubernetes-preserve-unknown-fields": True, "nullable": True}
_Arguments = Annotated[
    bytes,
    BeforeValidator(_arguments),
    WithJsonSchema({"type": "array", "maxItems": MAX_ARGS, "items": _ANY_VALUE}),
]


class SharedOptions:
    """The options that several drivers take, or that code outside the drivers reads."""

    prefix: str | None = Field(default=None, min_length=1, max_length=256)
    """bullmq: the workers' key prefix, by default `bull`. celery: global_keyprefix or queue_name_prefix."""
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


_OWN = [each.own_options for each in DRIVERS.values() if each.own_options]


# mypy cannot see the drivers' own options here. Code that reads one annotates the value with its class.
class Options(SharedOptions, *_OWN, Model):  # type: ignore[misc]
    """Settings of one driver or another. Those of a driver that is not chosen are refused."""


NO_OPTIONS = Options.model_construct()
