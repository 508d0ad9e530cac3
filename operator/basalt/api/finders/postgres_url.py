"""What a PostgreSQL URL may say. It is read here in full, so that no part of it can name a file or a socket.

The syntax is libpq's, with the schemes and parameters that common drivers and ORMs add to it. A parameter is
either honoured, or ignored because it only tunes the application's own client, or refused by name.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from ipaddress import IPv6Address
from urllib.parse import unquote, unquote_plus

from basalt.api.actions.http import MAX_URL
from basalt.api.actions.url_parameters import BadUrl

SCHEME = r"^(jdbc:)?(postgres|postgresql|postgis|pgsql|psql|ecto)(\+[a-z0-9_]+)?://"

# As in libpq, a password may hold an unencoded # or ?, so only "?name=" ends the authority.
_PARTS = re.compile(r"(?P<authority>[^/]*?)(?:/(?P<path>[^?]*)\??|\?(?=[\w.-]+=|$)|$)(?P<query>.*)")
_ADDRESS = re.compile(r"(?P<host>\[[0-9a-fA-F:.]+\]|[\w.-]*)(?::(?P<port>[0-9]*))?")
_PARAMETER_NAME = re.compile(r"[A-Za-z_.-]{1,48}")
"""What may be quoted from a URL. Anything else is more likely to be a piece of a password."""

_MODES = ("disable", "allow", "prefer", "require", "verify-ca", "verify-full")
"""From the weakest to the strongest."""
_INSISTS_ON_TLS = _MODES[3:]
_MODE_OF = {**{mode: mode for mode in _MODES}, "no-verify": "require"}
_NO_CHECK = "org.postgresql.ssl.NonValidatingFactory"
_JAVA_CHECK = "org.postgresql.ssl.DefaultJavaSSLFactory"
_SYSTEM_CA = (
    "system",
    "/etc/ssl/cert.pem",
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
)

_ALIASES = {
    "ApplicationName": "application_name",
    "channelBinding": "channel_binding",
    "currentSchema": "search_path",
    "database": "dbname",
    "schema_search_path": "search_path",
    "sslMode": "sslmode",
    "TimeZone": "timezone",
    "username": "user",
}
_TEXTS = (
    *("host", "port", "dbname", "user", "password", "application_name", "options"),
    *("schema", "search_path", "timezone", "sslrootcert"),
)
_CHOICES = {
    "sslmode": tuple(_MODE_OF),
    "ssl": ("true", "1", "false", "0", *_MODE_OF),
    "sslaccept": ("strict", "accept_invalid_certs"),
    "sslfactory": (_NO_CHECK, _JAVA_CHECK),
    "sslnegotiation": ("postgres", "direct"),
    "ssl_min_protocol_version": ("TLSv1", "TLSv1.1", "TLSv1.2"),
    "channel_binding": ("disable", "prefer", "require"),
    "gssencmode": ("disable", "prefer"),
    "target_session_attrs": ("any", "read-write", "read-only", "primary", "standby", "prefer-standby"),
}
_IGNORED = re.compile(
    r"""
      (connect|socket|login|query|statement|lock|checkout|tcp_user|idle_in_transaction_session)?_?timeout
    | pool(_\w+)? | connection_limit | max_(idle_)?connection_lifetime | conn_max_age | reconnect
    | pgbouncer | supa | (prepared_)?statement[_-]cache[_-](size|capacity) | prepared_statements
    | prepare_?threshold | default_query_exec_mode | binary_parameters | rewritebatchedinserts
    | keepalives(_\w+)? | tcpkeepalive | load_balance_hosts | sslsni | sslcompression | uselibpqcompat
    | (client_)?encoding | charset | serverversion | fallback_application_name
    """,
    re.VERBOSE | re.IGNORECASE,
)


@dataclass(frozen=True, slots=True, repr=False)
class PostgresUrl:
    host: str
    """An IPv6 address is in brackets."""
    port: int
    user: str
    password: str
    database: str
    sslmode: str
    binds_channel: bool
    session_attrs: str
    startup_settings: Mapping[str, str]
    local_settings: Mapping[str, str]
    """To set in each transaction, because a pooler would refuse them at start-up or lose them."""


def read_url(text: str, *, has_ca: bool, has_identity: bool = False) -> PostgresUrl:
    """The flags say whether caFrom and identity are set. Raises BadUrl."""
    if len(text) > MAX_URL:
        raise BadUrl(f"is longer than {MAX_URL} characters")
    scheme = re.match(SCHEME, text)
    if not scheme:
        raise BadUrl("does not start with postgresql:// or postgres://")
    parts = _PARTS.fullmatch(text, scheme.end())
    credentials, _, address = parts["authority"].rpartition("@") if parts else ("", "", "")
    if "," in address or "%" in address:
        raise BadUrl("names several hosts or a socket; name one host")
    where = _ADDRESS.fullmatch(address)
    if not parts or not where:
        raise BadUrl("is malformed; percent-encode any special character in a password")
    user, _, password = map(unquote, credentials.partition(":"))
    values = {
        "user": user,
        "password": password,
        "dbname": unquote(parts["path"] or ""),
        **where.groupdict(""),
    }
    parameters = _parameters(parts["query"], is_jdbc=bool(scheme[1]))
    if values["host"] and parameters.get("host", values["host"]) != values["host"]:
        raise BadUrl("names a second host in the parameter host; name one host")
    values |= parameters
    # Before any parameter is named: without a user, what looks like one may be the rest of a password.
    if not values["user"]:
        raise BadUrl("has no user name")
    _check(values)
    if has_identity and (values["password"] or values.get("channel_binding") == "require"):
        raise BadUrl("has a password or requires channel_binding, though identity is set; remove that")
    return PostgresUrl(
        host=_host(values["host"]),
        port=_port(values["port"]),
        user=values["user"],
        password=values["password"],
        database=values["dbname"] or values["user"],
        sslmode=_sslmode(values, has_ca, has_identity),
        binds_channel=values.get("channel_binding") == "require",
        session_attrs=values.get("target_session_attrs", "any"),
        startup_settings={"application_name": "basalt"} | _pick(values, "application_name", "options"),
        local_settings=_local_settings(values),
    )


def _parameters(query: str, is_jdbc: bool) -> dict[str, str]:
    found = {}
    for pair in filter(None, query.split("&")):
        name, equals, value = pair.partition("=")
        if not equals and name != "ssl":
            raise BadUrl("has a parameter with no value; percent-encode any & in a password")
        # libpq keeps a plus sign. JDBC reads it as a space, and so do most tools that write `options`.
        plus_is_space = is_jdbc or (name == "options" and "%20" not in value)
        decoded = unquote_plus(value) if plus_is_space else unquote(value)
        found[_ALIASES.get(name, name)] = decoded if equals else "true"
    return {name: value for name, value in found.items() if value}


def _check(values: Mapping[str, str]) -> None:
    for name, value in values.items():
        # In the start-up message, a NUL would begin another parameter.
        if "\0" in value:
            raise BadUrl("has a NUL character")
        if name in _CHOICES and value not in _CHOICES[name]:
            raise BadUrl(f"sets {name} to a value other than {', '.join(_CHOICES[name])}")
        if name in ("sslcert", "sslkey", "sslpassword", "sslidentity"):
            raise BadUrl(f"has the parameter {name}, but client certificates are not supported; remove it")
        if name not in _CHOICES and name not in _TEXTS and not _IGNORED.fullmatch(name):
            which = f"the parameter {name}, which" if _PARAMETER_NAME.fullmatch(name) else "a parameter that"
            raise BadUrl(f"has {which} Basalt does not support; remove it")


def _host(host: str) -> str:
    if re.fullmatch(r"[\w.-]+", host):
        return host
    try:
        return f"[{IPv6Address(host.strip('[]'))}]"
    except ValueError:
        raise BadUrl("names no host, several hosts or a socket; name one host") from None


def _port(port: str) -> int:
    if port and not (re.fullmatch(r"[0-9]{1,5}", port) and 0 < int(port) < 65536):
        raise BadUrl("has a port that is not between 1 and 65535")
    return int(port or 5432)


def _sslmode(values: Mapping[str, str], has_ca: bool, has_identity: bool) -> str:
    """The strongest mode that any parameter asks for."""
    flag, root = values.get("ssl", ""), values.get("sslrootcert")
    chosen = _MODE_OF.get(values.get("sslmode", "")) or _MODE_OF.get(flag)
    demands = {}
    if flag in ("true", "1"):
        # JDBC and node-postgres check the certificate, unless another parameter says how far to check.
        is_qualified = values.get("sslfactory") == _NO_CHECK or chosen in _INSISTS_ON_TLS
        demands["ssl"] = "require" if is_qualified else "verify-full"
    elif _MODE_OF.get(flag) in _INSISTS_ON_TLS:
        demands["ssl"] = _MODE_OF[flag]
    if values.get("sslaccept") == "strict":
        demands["sslaccept"] = "verify-full"
    if values.get("sslfactory") == _JAVA_CHECK:
        demands["sslfactory"] = "verify-ca"
    if root in _SYSTEM_CA:
        demands["sslrootcert"] = "verify-full"
    elif root and not has_ca and chosen != "disable":
        raise BadUrl("names a file in sslrootcert; put that certificate in a Secret, and set caFrom")
    if values.get("channel_binding") == "require":
        demands["channel_binding"] = "require"
    if values.get("sslnegotiation") == "direct":
        demands["sslnegotiation"] = "require"
    if has_ca:
        demands["caFrom"] = "require"
    if has_identity:
        # The login is sent as it is. So the server must prove its name, unless the URL says how far to check.
        demands["identity"] = "require" if chosen in _INSISTS_ON_TLS else "verify-full"
    mode = chosen or ("disable" if flag in ("false", "0") else "verify-full" if has_ca else "prefer")
    if mode == "disable" and demands:
        raise BadUrl(f"has sslmode=disable, though {next(iter(demands))} is set")
    return max((mode, *demands.values()), key=_MODES.index)


def _local_settings(values: Mapping[str, str]) -> dict[str, str]:
    settings = _pick(values, "search_path", "timezone")
    if schema := values.get("schema"):
        # Prisma means one schema, in its exact letter case.
        settings.setdefault("search_path", '"' + schema.replace('"', '""') + '"')
    return settings


def _pick(values: Mapping[str, str], *names: str) -> dict[str, str]:
    return {name: values[name] for name in names if name in values}
