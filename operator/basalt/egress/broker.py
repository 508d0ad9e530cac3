"""Where a queue's broker is and how to log in to it, gathered from the spec and its Secrets."""

import ssl
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from yarl import URL

from basalt.api.actions.broker_url import BrokerUrl, RedisUrl, SqsUrl
from basalt.api.actions.queue import Queue
from basalt.api.actions.queue_options import NO_OPTIONS
from basalt.api.actions.url_parameters import BadUrl, Tls
from basalt.api.identity import DEFAULT_REGION, aws_domain
from basalt.api.secret import SecretKey
from basalt.egress.destination import Destination, bad_url, read_ca, read_url, trust
from basalt.egress.secrets import Secrets, unusable

U = TypeVar("U", bound=BrokerUrl, covariant=True)
Kind = TypeVar("Kind", bound=BrokerUrl)


@dataclass(frozen=True, slots=True)
class Broker(Generic[U]):
    """Equal for queues that may share a connection."""

    url: U
    target: Destination
    """The URL's first host, with the settings for TLS."""


async def find_broker(secrets: Secrets, namespace: str, queue: Queue, kind: type[Kind]) -> Broker[Kind]:
    """Dials nothing. Raises Refusal."""
    try:
        url = queue.read_url(await read_url(secrets, namespace, queue.url, queue.url_from))
    except BadUrl as fault:
        raise bad_url(queue.url_from, str(fault)) from None
    options, sources = queue.options or NO_OPTIONS, []
    if isinstance(url, RedisUrl) and (sentinel := url.sentinel):
        if source := options.sentinel_password_from:
            sentinel = replace(sentinel, password=await secrets.text(namespace, source))
            sources.append(source)
        master_name = options.master_name or sentinel.master_name
        url = replace(url, sentinel=replace(sentinel, master_name=master_name))
    if isinstance(url, SqsUrl) and not url.nodes:
        region = options.region or url.region or DEFAULT_REGION
        url = replace(url, nodes=((f"sqs.{region}.{aws_domain(region)}", 443),))
    if not isinstance(url, kind):
        raise bad_url(queue.url_from, "has just been changed to another kind of broker")

    ca, certificate = await read_ca(secrets, namespace, queue.ca_from), None
    if queue.client_cert_from:
        pair = [SecretKey(name=queue.client_cert_from.name, key=key) for key in ("tls.crt", "tls.key")]
        certificate = "\n".join([await secrets.text(namespace, each) for each in pair])
        sources.append(pair[0])
        try:
            trust(ca, certificate)
        except ssl.SSLError:
            raise unusable(pair[0], "is no PEM certificate with an unencrypted tls.key that fits") from None

    (host, port), tls = url.nodes[0], url.tls or Tls()
    try:
        origin = URL.build(scheme="https" if url.tls else "http", host=host, port=port)
    except ValueError:
        raise bad_url(queue.url_from, "has a malformed host") from None
    # Whoever sets caFrom wants the certificate checked, whatever the application's URL says.
    verify = tls.verify or ca is not None
    target = Destination(namespace, origin, queue.url_from, ca, tuple(sources), certificate, verify)
    return Broker(url, replace(target, check_hostname=verify and tls.check_hostname))
