"""Where a Reconciler looks for stranded items, and forEach for its rows."""

import re
from typing import Self

from pydantic import Field, model_validator

from basalt.api.actions.http import MAX_URL, Addressed, Endpoint
from basalt.api.actions.url_parameters import BadUrl
from basalt.api.base import Model, PositiveDuration
from basalt.api.conflicts import Conflict, exactly_one
from basalt.api.finders.postgres_url import SCHEME, PostgresUrl, read_url
from basalt.api.identity import DEFAULT_REGION, URL_IN_SPEC, AwsIdentity

NAME_PART = r'"(?:[^"\x00]|"")+"|[^."\x00]+'
QUALIFIED_NAME = rf"^(?:{NAME_PART})(?:\.(?:{NAME_PART}))?$"
_RDS_REGION = re.compile(r"\.([a-z]+-[-a-z0-9]+)\.(?:rds\.)?amazonaws\.com(?:\.cn)?\.?$")
"""As in NAME.ID.REGION.rds.amazonaws.com. Some hosts in China have rds before the region."""


class Postgres(Addressed):
    """Look in PostgreSQL."""

    url: str | None = Field(default=None, max_length=MAX_URL, pattern=SCHEME)
    """A URL such as postgresql://user@host:5432/database. The host resolves as for a Pod of this
    namespace. Keep a URL with a password in urlFrom."""
    identity: AwsIdentity | None = None
    """Log in to RDS with a ServiceAccount's IAM role."""
    query: str | None = Field(default=None, min_length=1, max_length=32_768, pattern=r"^[^\x00]*$")
    """One SELECT with a column named id, and optionally tenant_id. Basalt sorts and pages it, so write no
    LIMIT. It runs read-only, and a row-level security policy gives an error instead of hiding rows."""
    scan_function: str | None = Field(default=None, max_length=264, pattern=QUALIFIED_NAME)
    """A function that lists the stuck items of all tenants, as NAME or SCHEMA.NAME in its exact letter case.
    `basalt scan-sql` prints one."""
    timeout: PositiveDuration | None = None
    """How long one statement may take. Default 30s."""

    conflicts = (
        Conflict(
            ~exactly_one("query", "scanFunction"), "postgres needs exactly one of query and scanFunction"
        ),
        URL_IN_SPEC,
    )

    @property
    def aws_region(self) -> str:
        """That of an RDS host in the spec's own URL."""
        found = _RDS_REGION.search(self.read_url(self.url or "").host.lower())
        return found[1] if found else DEFAULT_REGION

    def read_url(self, text: str) -> PostgresUrl:
        """Raises BadUrl."""
        return read_url(text, has_ca=self.ca_from is not None, has_identity=self.identity is not None)

    @model_validator(mode="after")
    def _has_a_usable_url(self) -> Self:
        try:
            if self.url:
                self.read_url(self.url)
        except BadUrl as fault:
            raise ValueError(f"url {fault}") from None
        return self


class HttpFind(Endpoint):
    """Ask a service. A GET answers {items: [{id, tenantId}], cursor}; the next page is asked for with
    ?cursor=."""

    timeout: PositiveDuration | None = None
    """How long one request may take. Default 30s."""


class Find(Model):
    """Where to look for stranded items: exactly one of postgres and http."""

    postgres: Postgres | None = None
    """Look in PostgreSQL, with a query or a scan function."""
    http: HttpFind | None = None
    """Ask a service. A GET answers {items: [{id, tenantId}], cursor}; the next page is asked for with
    ?cursor=."""

    conflicts = (Conflict(~exactly_one("postgres", "http"), "write exactly one of postgres and http"),)
