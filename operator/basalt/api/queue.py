"""The `queue` action."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator
from pydantic.alias_generators import to_camel

from basalt.api.base import Document, Model, PositiveDuration
from basalt.api.http import Addressed, conflict
from basalt.api.secret import OBJECT_NAME
from basalt.cadence.errors import Code, Invalid

_Count = Annotated[int, Field(ge=0, le=1_000_000_000, strict=True)]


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
    """bullmq: the workers' key prefix, by default `bull`. celery: their global_keyprefix, by default none."""
    attempts: int | None = Field(default=None, ge=1, le=1_000_000, strict=True)
    """bullmq: how many times workers try the job. The default is once."""
    backoff: Backoff | None = None
    """bullmq: the wait between attempts."""
    remove_on_complete: Removal | None = None
    """bullmq: which completed jobs to keep. By default the workers decide."""
    remove_on_fail: Removal | None = None
    """bullmq: which failed jobs to keep. By default the workers decide."""
    credentials_from: SecretName | None = None
    """sqs, required: the Secret with AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and any AWS_SESSION_TOKEN."""
    region: str | None = Field(default=None, max_length=64, pattern=r"^[-a-z0-9]+$")
    """sqs: the region to sign for. The default is the one in the URL's host, or else us-east-1."""
    message_group_id: str | None = Field(default=None, max_length=128, pattern=r"^[!-~]+$")
    """sqs: the message group. On a FIFO queue the default is a group for each object, or for each item."""


_DRIVERS_OF = {
    "max_length": ["stream"],
    "prefix": ["bullmq", "celery"],
    "attempts": ["bullmq"],
    "backoff": ["bullmq"],
    "remove_on_complete": ["bullmq"],
    "remove_on_fail": ["bullmq"],
    "credentials_from": ["sqs"],
    "region": ["sqs"],
    "message_group_id": ["sqs"],
}
_DRIVER = "(has(self.driver) ? self.driver : 'stream')"
_NEEDS_TASK = "driver celery needs task, the name under which the workers registered it"
_NEEDS_CREDENTIALS = "driver sqs needs options.credentialsFrom; the operator's own identity is never used"
_SCHEME = "url starts with redis:// or rediss://, or for driver sqs with https:// or http://"
_COLON = "the name of a bullmq queue has no colon; put what comes before it in options.prefix"


def _misplaced(option: str) -> str:
    return f"options.{to_camel(option)} is only for driver {' or '.join(_DRIVERS_OF[option])}; remove it"


class Queue(Addressed):
    """Put a message on a queue."""

    driver: Literal["stream", "bullmq", "celery", "sqs"] = "stream"
    """The kind of queue: a Redis Stream, BullMQ, Celery on Redis, or Amazon SQS."""
    name: str = Field(min_length=1, max_length=512)
    """The queue's name as its workers know it. For a stream, its key."""
    task: str | None = Field(default=None, min_length=1, max_length=512)
    """The Celery task (required), the BullMQ job's name (by default the object's), or the field `task`."""
    payload: Document | None = None
    """Any mapping: a BullMQ job's data, a Celery task's keyword arguments, or the field `payload`."""
    options: Options | None = None
    """Settings of the chosen driver."""

    rules = (
        conflict(f"{_DRIVER} != 'celery' || has(self.task)", _NEEDS_TASK),
        conflict(
            f"{_DRIVER} != 'sqs' || (has(self.options) && has(self.options.credentialsFrom))",
            _NEEDS_CREDENTIALS,
        ),
        conflict(
            f"!has(self.url) || ({_DRIVER} == 'sqs'"
            " ? self.url.startsWith('https://') || self.url.startsWith('http://')"
            " : self.url.startsWith('redis://') || self.url.startsWith('rediss://'))",
            _SCHEME,
        ),
        conflict(f"{_DRIVER} != 'bullmq' || !self.name.contains(':')", _COLON),
        *(
            conflict(
                f"!has(self.options) || !has(self.options.{to_camel(option)}) || {_DRIVER} in {drivers}",
                _misplaced(option),
            )
            for option, drivers in _DRIVERS_OF.items()
        ),
    )

    @property
    def marked(self) -> bool:
        """Whether launches go through the mark in Redis, which makes them once-only."""
        return self.driver != "sqs"

    @model_validator(mode="after")
    def _suits_its_driver(self) -> Self:
        if detail := self._conflict():
            raise Invalid(Code.SCHEDULE_CONFLICT, detail)
        return self

    def _conflict(self) -> str | None:
        if self.driver == "celery" and self.task is None:
            return _NEEDS_TASK
        if self.driver == "sqs" and not (self.options and self.options.credentials_from):
            return _NEEDS_CREDENTIALS
        schemes = ("https://", "http://") if self.driver == "sqs" else ("redis://", "rediss://")
        if self.url and not self.url.startswith(schemes):
            return _SCHEME
        if self.driver == "bullmq" and ":" in self.name:
            return _COLON
        for option, value in self.options or ():
            if value is not None and self.driver not in _DRIVERS_OF[option]:
                return _misplaced(option)
        return None
