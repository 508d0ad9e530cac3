"""The PostgreSQL server that a spec names: reading its URL and its CA, and logging in to it."""

import asyncio
import ssl
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache

import asyncpg

from basalt.api.actions.url_parameters import BadUrl
from basalt.api.finders.find import Postgres
from basalt.api.finders.postgres_url import PostgresUrl
from basalt.egress import Destination, Egress
from basalt.egress.aws import AwsKeys, signer
from basalt.egress.refusal import unavailable
from basalt.egress.secrets import unusable
from basalt.finders.finder import FindError, Unreachable
from basalt.finders.postgres_faults import worded
from basalt.finders.postgres_wire import Wire

CONNECT_SECONDS = 15
_FOR_IAM = "the database user needs the role rds_iam, and the IAM role needs rds-db:connect for that user"


@dataclass(frozen=True, slots=True)
class PostgresServer:
    target: Destination
    url: PostgresUrl
    is_signed: bool = False

    async def signed_by(self, keys: AwsKeys, region: str) -> "PostgresServer":
        """The same server, with an RDS IAM login as the password."""
        url = self.url
        login = (await signer()).rds_login(keys, region, url.host, url.port, url.user)
        return PostgresServer(self.target, replace(url, password=login), is_signed=True)

    async def connect(self, egress: Egress) -> tuple[asyncpg.Connection, Wire]:
        """Raises Unreachable, or the guard's Refusal."""
        addresses = await egress.resolve(self.target)
        # A headless Service may lead to a primary and its standbys.
        if self.url.session_attrs not in ("any", "prefer-standby"):
            while len(addresses) > 1:
                with suppress(Unreachable):
                    return await self._log_in(egress, [addresses.pop(0)])
        return await self._log_in(egress, addresses)

    async def _log_in(self, egress: Egress, addresses: Sequence[str]) -> tuple[asyncpg.Connection, Wire]:
        url, label = self.url, self.target.label
        wire = Wire(
            addresses,
            await asyncio.to_thread(self._tls),
            optional=url.sslmode in ("allow", "prefer"),
            bound_password=url.password if url.binds_channel else None,
        )
        try:
            # asyncpg fills in any of these that is left out from the environment or the home folder.
            connection = await asyncpg.connect(
                host=self.target.host,
                port=url.port,
                user=url.user,
                password=url.password,
                database=url.database,
                ssl=False,
                direct_tls=False,
                target_session_attrs=url.session_attrs,
                krbsrvname="postgres",
                gsslib="gssapi",
                server_settings=dict(url.startup_settings),
                statement_cache_size=0,
                timeout=CONNECT_SECONDS,
                loop=wire,
            )
        except Exception as error:
            if isinstance(error, asyncpg.PostgresError):
                egress.distrust(self.target)
                message = str(worded(error, f"connecting to {label}", CONNECT_SECONDS))
                if self.is_signed and error.sqlstate in ("28000", "28P01"):
                    message = f"{label} refused the IAM login; {_FOR_IAM} (SQLSTATE {error.sqlstate})"
            elif isinstance(error, asyncpg.TargetServerAttributeNotMatched):
                message = f"the server at {label} does not match target_session_attrs={url.session_attrs}"
            elif isinstance(error, FindError):
                message = f"cannot connect to {label}: {error}"
            else:
                message = unavailable(label, error).problem.message
            raise Unreachable(str(wire.fault or message)) from None
        return connection, wire

    def _tls(self) -> ssl.SSLContext | None:
        """As in libpq, a CA that is given is always checked. May read the system's certificates."""
        mode = self.url.sslmode
        if mode == "disable":
            return None
        if mode == "verify-full" or (mode == "verify-ca" and self.target.ca is None):
            return self.target.tls
        return _for_any_name(self.target.ca)


@lru_cache(maxsize=64)
def _for_any_name(ca: str | None) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    if ca:
        context.load_verify_locations(cadata=ca)
    else:
        context.verify_mode = ssl.CERT_NONE
    return context


async def read_server(spec: Postgres, namespace: str, egress: Egress) -> PostgresServer:
    """Reads the Secrets, and dials nothing. Raises Refusal."""
    source = spec.url_from
    text = await egress.secrets.text(namespace, source) if source else spec.url or ""
    try:
        url = spec.read_url(text)
    except BadUrl as fault:
        assert source, "the model has already read an inline URL"
        raise unusable(source, f"holds a URL that {fault}") from None
    address = f"postgresql://{url.host}:{url.port}"
    target = await egress.target(namespace, address, None, ("postgresql",), spec.ca_from)
    return PostgresServer(replace(target, source=source), url)
