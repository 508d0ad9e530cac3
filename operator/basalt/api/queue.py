"""The `queue` action."""

from collections import defaultdict
from collections.abc import Iterator
from functools import reduce
from operator import or_
from typing import Self
from urllib.parse import unquote, urlsplit

from pydantic import Field, model_validator
from pydantic.alias_generators import to_camel

from basalt.api import broker_url
from basalt.api.base import MAX_DOCUMENT_BYTES, Document
from basalt.api.broker_url import AMQP, SQS, AmqpUrl, BrokerUrl, RedisUrl, SqsUrl
from basalt.api.conflicts import Condition, Conflict, has, is_in, matches
from basalt.api.http import Addressed
from basalt.api.queue_drivers import (
    DRIVERS_OF,
    NO_OPTIONS,
    ON_REDIS,
    SCHEMES_OF,
    WRONG_SCHEME,
    DriverName,
    Options,
    SecretName,
)
from basalt.api.url_parameters import BadUrl
from basalt.cadence.errors import Code, Invalid

MAX_SQS_PAYLOAD = 252 * 1024
"""This leaves room for the tick in the 256 KiB that every SQS queue takes by default."""
MAX_CELERY_SQS_PAYLOAD = 140 * 1024
"""Celery encodes the arguments in base64 twice."""
MAX_ROUTING_KEY = 255


def _driver_is(*drivers: str) -> Condition:
    return is_in("driver", drivers, default="stream")


def _misplaced(*options: str) -> str:
    names = " or ".join(f"options.{to_camel(option)}" for option in options)
    return f"{names} is only for driver {' or '.join(DRIVERS_OF[options[0]])}; remove it"


def _option_conflicts() -> Iterator[Conflict]:
    """One for each set of drivers, since the API server limits what a CRD's rules may cost."""
    groups = defaultdict(list)
    for option, drivers in DRIVERS_OF.items():
        if option != "args":  # CEL cannot see a list whose values may be of any type.
            groups[tuple(drivers)].append(option)
    for suited, options in groups.items():
        is_set = has(*(f"options.{to_camel(option)}" for option in options))
        yield Conflict(has("options") & is_set & ~_driver_is(*suited), _misplaced(*options))


def _suits_the_scheme() -> Condition:
    patterns = {driver: f"^({'|'.join(each).replace('+', '[+]')})://" for driver, each in SCHEMES_OF.items()}
    return reduce(or_, (_driver_is(driver) & matches("url", pattern) for driver, pattern in patterns.items()))


class Queue(Addressed):
    """Put a message on a queue."""

    driver: DriverName = "stream"
    """The kind of queue: a Redis Stream, BullMQ, Celery on the URL's broker, RabbitMQ, or Amazon SQS."""
    name: str = Field(min_length=1, max_length=512)
    """The queue's name as its workers know it. For a stream, its key."""
    client_cert_from: SecretName | None = None
    """The Secret with tls.crt and tls.key, the client certificate to show to Redis or RabbitMQ."""
    task: str | None = Field(default=None, min_length=1, max_length=512)
    """The Celery task (required), the BullMQ job's name (by default the object's), or the field `task`."""
    payload: Document | None = None
    """Any mapping: a BullMQ job's data, a Celery task's keyword arguments, or the field `payload`."""
    await_result: bool | None = Field(default=None, strict=True)
    """Keep the run active until a worker has finished the job, and take its outcome. A concurrencyPolicy
    other than Allow, or a timeout, implies this. By default the run succeeds when the broker has the job."""
    options: Options | None = None
    """Settings of the chosen driver."""

    conflicts = (
        Conflict(
            _driver_is("celery") & ~has("task"),
            "driver celery needs task, the name under which the workers registered it",
        ),
        Conflict(
            _driver_is("sqs") & ~has("options.credentialsFrom"),
            "driver sqs needs options.credentialsFrom; the operator's own identity is never used",
        ),
        Conflict(_driver_is("sqs") & has("clientCertFrom"), "clientCertFrom means nothing to SQS; remove it"),
        Conflict(has("url") & ~_suits_the_scheme(), WRONG_SCHEME),
        Conflict(
            _driver_is("bullmq") & matches("name", ":"),
            "the name of a bullmq queue has no colon; put what comes before it in options.prefix",
        ),
        Conflict(
            has("options.resultUrl") & has("options.resultUrlFrom"),
            "write only one of options.resultUrl and options.resultUrlFrom",
        ),
        *_option_conflicts(),
    )

    @property
    def marked(self) -> bool:
        """Whether launches go through the mark in Redis, which makes them once-only.

        A Celery broker whose URL is in a Secret counts as marked, since only its launcher learns the scheme.
        """
        return self.driver in ON_REDIS and (self.url or "").partition(":")[0] not in (*AMQP, *SQS)

    @property
    def result_backend(self) -> "Queue":
        """Where results are read: this queue, or a stand-in with the URL of Celery's result backend."""
        options = self.options
        if options is None or not options.has_result_url:
            return self
        address = {"url": options.result_url, "url_from": options.result_url_from}
        options = options.model_copy(update={"exchange": None, "routing_key": None})
        return self.model_copy(update={**address, "driver": "stream", "options": options})

    @property
    def size(self) -> int:
        """The bytes of `payload` and `options.args` as JSON."""
        return len(self.payload or b"") + len((self.options and self.options.args) or b"")

    @property
    def routing_key(self) -> str:
        key = (self.options or NO_OPTIONS).routing_key
        return self.name if key is None else key

    def read_url(self, text: str) -> BrokerUrl:
        """Read the URL of any driver but sqs, and check it against the other fields. Raises BadUrl."""
        url = broker_url.parse(text, SCHEMES_OF[self.driver])
        if fault := self._tls_fault(url) or self._option_fault(url):
            raise BadUrl(fault)
        return url

    def check_sqs_url(self, text: str) -> None:
        """Check the URL of driver sqs. Raises BadUrl."""
        try:
            url = urlsplit(text)
            is_plain = url.hostname and url.port != 0 and "@" not in url.netloc
        except ValueError:
            raise BadUrl("is malformed") from None
        if not is_plain or unquote(url.path.rstrip("/").rpartition("/")[2]) not in ("", self.name):
            raise BadUrl("is neither the URL of the queue that name gives, nor a bare SQS endpoint")

    def sqs_fault(self) -> str | None:
        """Why SQS would refuse every message."""
        limit = MAX_SQS_PAYLOAD if self.driver == "sqs" else MAX_CELERY_SQS_PAYLOAD
        if self.size > limit:
            return f"payload is {self.size} bytes as JSON; with the tick, an SQS message has room for {limit}"
        return None

    def amqp_fault(self) -> str | None:
        """Why RabbitMQ would refuse every message."""
        if len(self.routing_key.encode()) > MAX_ROUTING_KEY:
            return f"on RabbitMQ, name or options.routingKey has at most {MAX_ROUTING_KEY} bytes"
        return None

    @model_validator(mode="after")
    def _suits_its_driver(self) -> Self:
        if self.options and self.options.args is not None and self.driver not in DRIVERS_OF["args"]:
            raise Invalid(Code.SCHEDULE_CONFLICT, _misplaced("args"))
        url = None
        try:
            if self.url and self.driver == "sqs":
                self.check_sqs_url(self.url)
            elif self.url:
                url = self.read_url(self.url)
        except BadUrl as fault:
            raise ValueError(f"url {fault}") from None
        try:
            if self.options and self.options.result_url:
                self.result_backend.read_url(self.options.result_url)
        except BadUrl as fault:
            raise ValueError(f"options.resultUrl {fault}") from None
        if (self.driver == "sqs" or isinstance(url, SqsUrl)) and (detail := self.sqs_fault()):
            raise ValueError(detail)
        if (self.driver == "amqp" or isinstance(url, AmqpUrl)) and (detail := self.amqp_fault()):
            raise ValueError(detail)
        if self.size > MAX_DOCUMENT_BYTES:
            raise ValueError(f"payload and options.args together have at most {MAX_DOCUMENT_BYTES} bytes")
        return self

    @property
    def _has_two_urls(self) -> bool:
        """The settings for TLS and Sentinel may then be meant for the other URL."""
        return (self.options or NO_OPTIONS).has_result_url

    def _tls_fault(self, url: BrokerUrl) -> str | None:
        if isinstance(url, AmqpUrl) and url.external and not self.client_cert_from:
            return "logs in by certificate, so it needs clientCertFrom"
        if url.tls is None:
            # Beside a plain redis:// URL, caFrom has always been allowed.
            is_allowed = isinstance(url, RedisUrl) and not url.sentinel
            if not self._has_two_urls and (self.client_cert_from or (self.ca_from and not is_allowed)):
                return "does not ask for TLS, which caFrom and clientCertFrom are for"
        elif url.tls.ca_file and not self.ca_from:
            return f"names a file in {url.tls.ca_file}; put the file in a Secret, and name that in caFrom"
        elif url.tls.certificate_file and not self.client_cert_from:
            return f"names a file in {url.tls.certificate_file}; name a TLS Secret in clientCertFrom"
        return None

    def _option_fault(self, url: BrokerUrl) -> str | None:
        options = self.options or NO_OPTIONS
        sentinel = url.sentinel if isinstance(url, RedisUrl) else None
        if sentinel and not (sentinel.master_name or options.master_name):
            return "is Sentinel's, so it needs options.masterName"
        if not (sentinel or self._has_two_urls) and (options.master_name or options.sentinel_password_from):
            return "is not Sentinel's, which options.masterName and sentinelPasswordFrom are for"
        if not isinstance(url, AmqpUrl) and (options.exchange or options.routing_key):
            return "is not RabbitMQ's, which options.exchange and routingKey are for"
        if self.await_result and not (isinstance(url, RedisUrl) or options.has_result_url):
            return "is not that of a Redis, so a result can be awaited only with options.resultUrl"
        if isinstance(url, SqsUrl) and not (options.credentials_from or (url.user and url.password)):
            return "has no access key, so it needs options.credentialsFrom"
        return None
