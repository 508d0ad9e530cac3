"""Reads a broker's URL as the applications that share it have written it.

A parameter is obeyed, or is known to tune only the application's own client, or is refused by name. So
nothing that a URL asks for is dropped in silence. No fault quotes a value, since any part may be a password.
"""

import re
from dataclasses import dataclass, field, replace
from urllib.parse import unquote

from basalt.api.actions.url_parameters import BadUrl, Parameters, Tls

MAX_NODES = 16

REDIS = ("redis", "rediss", "valkey", "valkeys")
SENTINEL = ("sentinel", "redis+sentinel", "rediss+sentinel")
AMQP = ("amqp", "amqps", "pyamqp")
SQS = ("sqs",)
_WITH_TLS = ("rediss", "valkeys", "rediss+sentinel", "amqps")

_URL = re.compile(
    r"(?P<scheme>[^:]+)://(?:(?P<user>[^/?#:]*)(?::(?P<password>[^/?#]*))?@)?(?P<hosts>[^/?#@]*)"
    r"(?P<rest>(?P<path>/[^?#]*)?(?:\?(?P<query>[^#]*))?(?:#(?P<fragment>.*))?)"
)
_NEXT_URL = re.compile(r";\s*(?=[a-z+]+://)")
_NODE = re.compile(r"(?:\[([0-9a-fA-F:.]{2,45})\]|([-\w.]{1,253}))(?::([0-9]{0,5}))?")
_MALFORMED = "is malformed; percent-encode any special character in a password"

Node = tuple[str, int]
"""A host and a port."""


@dataclass(frozen=True, slots=True)
class BrokerUrl:
    """What the URLs of all brokers say."""

    nodes: tuple[Node, ...] = field(repr=False)
    tls: Tls | None
    user: str = field(repr=False)
    password: str = field(repr=False)


@dataclass(frozen=True, slots=True)
class Sentinel:
    """What to ask Sentinel for, and its own credentials."""

    master_name: str = field(repr=False)
    user: str = field(repr=False)
    password: str = field(repr=False)


@dataclass(frozen=True, slots=True)
class RedisUrl(BrokerUrl):
    """With `sentinel`, the nodes are Sentinels, and the credentials are those of the primary."""

    database: int
    sentinel: Sentinel | None = None


@dataclass(frozen=True, slots=True)
class AmqpUrl(BrokerUrl):
    """The nodes belong to one RabbitMQ cluster, and are tried in turn."""

    virtual_host: str = field(repr=False)
    external: bool
    """Whether the client certificate serves as the login."""


@dataclass(frozen=True, slots=True)
class SqsUrl(BrokerUrl):
    """Celery's `sqs://`. The credentials are an access key. With no node, the endpoint is Amazon's."""

    region: str | None


def parse(text: str, schemes: tuple[str, ...]) -> BrokerUrl:
    """Read a URL, or several that are joined by semicolons as Celery joins them. Raises BadUrl."""
    urls = [_one(each, schemes) for each in _NEXT_URL.split(text.rstrip(";"))]
    first, nodes = urls[0], tuple(dict.fromkeys(node for url in urls for node in url.nodes))
    has_peers = isinstance(first, AmqpUrl) or (isinstance(first, RedisUrl) and first.sentinel)
    if len(nodes) > (MAX_NODES if has_peers else 1):
        raise BadUrl(f"names too many hosts; Sentinel and AMQP take {MAX_NODES}, and any other broker one")
    # Celery reads only the hosts of the later Sentinels, so people often write nothing else there.
    for url in urls[1:]:
        is_bare = isinstance(url, RedisUrl) and url.sentinel and not (url.password or url.tls or url.database)
        if not is_bare and replace(url, nodes=first.nodes) != first:
            raise BadUrl("joins URLs that differ in more than their hosts")
    return replace(first, nodes=nodes)


def _one(text: str, schemes: tuple[str, ...]) -> BrokerUrl:
    scheme, separator, _ = text.partition("://")
    scheme = scheme.lower()
    if not separator or scheme not in schemes:
        raise BadUrl(f"does not start with {' or '.join(f'{each}://' for each in schemes)}")
    if not (parts := _URL.fullmatch(text)):
        raise BadUrl(_MALFORMED)
    try:
        parameters = Parameters(parts["query"] or "", parts["fragment"] or "")
        read = _amqp if scheme in AMQP else _sqs if scheme in SQS else _redis
        return read(scheme, parts, parameters)
    except BadUrl:
        # With a bare ? in a password, what looks like a parameter's name is a piece of that password.
        if "@" in parts["rest"]:
            raise BadUrl(_MALFORMED) from None
        raise


def _redis(scheme: str, parts: re.Match[str], parameters: Parameters) -> RedisUrl:
    nodes = _nodes(parts["hosts"], 26379 if scheme in SENTINEL else 6379)
    steps = [unquote(step) for step in (parts["path"] or "").split("/") if step]
    sentinel = None
    if scheme in SENTINEL:
        in_path = steps.pop(0) if steps and (len(steps) > 1 or not steps[0].isdigit()) else ""
        sentinel = Sentinel(
            in_path or parameters.take("master_name", "sentinelMasterId"),
            parameters.take("sentinel_username", "sentinelUsername"),
            parameters.take("sentinel_password", "sentinelPassword"),
        )
    in_path, in_query = "/".join(steps), parameters.take("db", "database")
    if not re.fullmatch(r"[0-9]{0,5}", in_path):
        raise BadUrl("has a path that is no database number")
    if not re.fullmatch(r"[0-9]{0,5}", in_query) or (in_path and in_query and int(in_path) != int(in_query)):
        raise BadUrl("has a parameter db that is no database number, or another one than its path has")
    user, password = _credentials(parts)
    query_user, query_password = parameters.take("username"), parameters.take("password")
    tls = parameters.tls(scheme in _WITH_TLS)
    parameters.refuse_the_rest()
    database = int(in_path or in_query or 0)
    return RedisUrl(nodes, tls, user or query_user, password or query_password, database, sentinel)


def _amqp(scheme: str, parts: re.Match[str], parameters: Parameters) -> AmqpUrl:
    tls = parameters.tls(scheme in _WITH_TLS)
    external = parameters.choice(
        {"plain": False, "amqplain": False, "external": True}, "auth_mechanism", "auth", "login_method"
    )
    nodes = _nodes(parts["hosts"], 5671 if tls else 5672)
    virtual_host = unquote((parts["path"] or "")[1:]) or "/"
    if len(virtual_host) > 127:
        raise BadUrl("has a virtual host of more than 127 characters")
    parameters.refuse_the_rest()
    return AmqpUrl(nodes, tls, *_credentials(parts), virtual_host, bool(external))


def _sqs(_scheme: str, parts: re.Match[str], parameters: Parameters) -> SqsUrl:
    hosts, region = parts["hosts"].lower(), parameters.take("region")
    # Celery speaks plain HTTP to a host that the URL names, unless it is told otherwise.
    is_secure = parameters.flag("is_secure") or not hosts
    is_secure |= bool(re.search(r"(\.amazonaws\.com(\.cn)?|\.api\.aws|:443)$", hosts))
    nodes = _nodes(hosts, 443 if is_secure else 80) if hosts else ()
    if (parts["path"] or "").strip("/"):
        raise BadUrl("has a path; Celery finds an SQS queue by its name")
    if not re.fullmatch(r"[-a-z0-9]{0,63}", region):
        raise BadUrl("has a parameter region that is no region")
    user, password = _credentials(parts)
    if not re.fullmatch(r"[!-~]*", user + password):
        raise BadUrl("has an access key with a character that no key holds")
    parameters.refuse_the_rest()
    return SqsUrl(nodes, Tls() if is_secure else None, user, password, region or None)


def _credentials(parts: re.Match[str]) -> tuple[str, str]:
    return unquote(parts["user"] or ""), unquote(parts["password"] or "")


def _nodes(hosts: str, default_port: int) -> tuple[Node, ...]:
    if not hosts:
        raise BadUrl("names no host")
    nodes = []
    for each in hosts.split(","):
        found = _NODE.fullmatch(each)
        if not found or not 0 < (port := int(found[3] or default_port)) < 65536:
            raise BadUrl(_MALFORMED)
        try:
            nodes.append(((found[1] or found[2]).lower().encode("idna").decode(), port))
        except UnicodeError:
            raise BadUrl(_MALFORMED) from None
    return tuple(nodes)
