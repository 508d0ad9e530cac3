"""The `queue` action."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import reduce
from operator import or_
from typing import TYPE_CHECKING, Literal, Self

from pydantic import Field, model_validator
from pydantic.alias_generators import to_camel

from basalt.api.actions import broker_url
from basalt.api.actions.broker_url import AMQP, SQS, AmqpUrl, BrokerUrl, RedisUrl, SqsUrl
from basalt.api.actions.http import Addressed
from basalt.api.actions.queue_options import NO_OPTIONS, Options
from basalt.api.actions.url_parameters import BadUrl
from basalt.api.base import MAX_DOCUMENT_BYTES, Document
from basalt.api.conflicts import Conflict, has, matches
from basalt.api.drivers import DRIVERS
from basalt.api.drivers.driver import DEFAULT, Driver, driver_is
from basalt.api.identity import AwsIdentity
from basalt.api.secret import SecretName
from basalt.cadence.errors import Code, Invalid

if TYPE_CHECKING:
    DriverName = str
else:
    DriverName = Literal[*DRIVERS]


def _one_of(choices: Iterable[str]) -> str:
    *others, last = dict.fromkeys(choices)
    return f"{', '.join(others)}, or {last}"


def _drivers_of(option: str) -> tuple[str, ...]:
    """Those that take it, starting with the most specialised."""
    drivers = sorted(DRIVERS.values(), key=lambda each: len(each.schemes))
    return tuple(each.name for each in drivers if each.takes(option))


def _misplaced(*options: str) -> str:
    names = " or ".join(f"options.{to_camel(option)}" for option in options)
    return f"{names} is only for driver {' or '.join(_drivers_of(options[0]))}; remove it"


def _option_conflicts() -> Iterator[Conflict]:
    """One for each set of drivers, since the API server limits what a CRD's rules may cost."""
    groups = defaultdict(list)
    for option in Options.model_fields:
        if option != "args":  # CEL cannot see a list whose values may be of any type.
            groups[_drivers_of(option)].append(option)
    for suited, options in groups.items():
        is_set = has(*(f"options.{to_camel(option)}" for option in options))
        yield Conflict(has("options") & is_set & ~driver_is(*suited), _misplaced(*options))


def _wrong_scheme() -> Conflict:
    suited = (
        driver_is(name) & matches("url", f"^({'|'.join(each.schemes).replace('+', '[+]')})://")
        for name, each in DRIVERS.items()
    )
    advice = _one_of(words for each in DRIVERS.values() for words in each.scheme_advice)
    return Conflict(has("url") & ~reduce(or_, suited), f"url starts with {advice}")


class Queue(Addressed):
    """Put a message on a queue."""

    driver: DriverName = Field(
        default=DEFAULT, description=f"The kind of queue: {_one_of(each.title for each in DRIVERS.values())}."
    )
    name: str = Field(min_length=1, max_length=512)
    """The queue's name as its workers know it. For a stream, its key."""
    client_cert_from: SecretName | None = None
    """The Secret with tls.crt and tls.key, the client certificate to show to Redis or RabbitMQ."""
    identity: AwsIdentity | None = None
    """On SQS: sign with a ServiceAccount's IAM role."""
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
        *(conflict for each in DRIVERS.values() for conflict in each.needs),
        _wrong_scheme(),
        *(conflict for each in DRIVERS.values() for conflict in each.conflicts),
        Conflict(
            has("options.resultUrl") & has("options.resultUrlFrom"),
            "write only one of options.resultUrl and options.resultUrlFrom",
        ),
        *_option_conflicts(),
        Conflict(
            has("identity") & (has("options.credentialsFrom") | ~matches("url", "^(sqs|http)")),
            "identity needs an SQS url, not urlFrom or options.credentialsFrom",
        ),
    )

    @property
    def traits(self) -> Driver:
        """What its driver declares."""
        return DRIVERS[self.driver]

    @property
    def scheme(self) -> str:
        """Empty if the URL is in a Secret."""
        return (self.url or "").partition(":")[0]

    @property
    def marked(self) -> bool:
        """Whether launches go through the mark in Redis, which makes them once-only.

        A Celery broker whose URL is in a Secret counts as marked, since only its launcher learns the scheme.
        """
        return self.traits.marked and self.scheme not in (*AMQP, *SQS)

    @property
    def result_backend(self) -> "Queue":
        """Where results are read: this queue, or a stand-in with the URL of the result backend, a Redis."""
        options = self.options
        if options is None or not options.has_result_url:
            return self
        address = {"url": options.result_url, "url_from": options.result_url_from}
        options = options.model_copy(update={"exchange": None, "routing_key": None})
        return self.model_copy(update={**address, "driver": DEFAULT, "options": options, "identity": None})

    @property
    def aws_region(self) -> str:
        """That of a queue on SQS whose URL is in the spec."""
        return (self.options or NO_OPTIONS).region or self.traits.region_in_url(self)

    @property
    def size(self) -> int:
        """The bytes of `payload` and `options.args` as JSON."""
        return len(self.payload or b"") + len((self.options and self.options.args) or b"")

    @property
    def routing_key(self) -> str:
        key = (self.options or NO_OPTIONS).routing_key
        return self.name if key is None else key

    def read_url(self, text: str) -> BrokerUrl:
        """Read a URL that `broker_url` knows, and check it against the other fields. Raises BadUrl."""
        url = broker_url.parse(text, self.traits.schemes)
        if fault := self._tls_fault(url) or self._option_fault(url):
            raise BadUrl(fault)
        return url

    @model_validator(mode="after")
    def _suits_its_driver(self) -> Self:
        if self.options and self.options.args is not None and not self.traits.takes("args"):
            raise Invalid(Code.SCHEDULE_CONFLICT, _misplaced("args"))
        try:
            if self.url:
                self.traits.check_url(self, self.url)
        except BadUrl as fault:
            raise ValueError(f"url {fault}") from None
        try:
            if self.options and self.options.result_url:
                self.result_backend.read_url(self.options.result_url)
        except BadUrl as fault:
            raise ValueError(f"options.resultUrl {fault}") from None
        if detail := self.traits.why_refused(self):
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
        if self.identity:
            return "has an access key, though identity is set too" if url.user or url.password else None
        if isinstance(url, SqsUrl) and not (options.credentials_from or (url.user and url.password)):
            return "has no access key, so it needs options.credentialsFrom or identity"
        return None
