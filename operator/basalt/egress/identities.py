"""The credentials that an `identity` stands for: a bearer token, or the keys of an IAM role.

They are cached for each namespace, account, audience and role. The cache does not decide who may have
them: `Accounts.admit` is asked about the object and its spec at every use.
"""

import re
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Protocol

from yarl import URL

from basalt.api.actions.http import Endpoint
from basalt.api.actions.queue import Queue
from basalt.api.finders.find import Postgres
from basalt.api.identity import MAX_ROLE_ARN, ROLE_ANNOTATION, ROLE_ARN
from basalt.api.reasons import Problem, Reason
from basalt.core.identity import Owner
from basalt.egress import aws
from basalt.egress.aws import AwsKeys
from basalt.egress.destination import Destination
from basalt.egress.refusal import Refusal
from basalt.egress.renewals import Renewals
from basalt.egress.web import Response

WithIdentity = Endpoint | Queue | Postgres
"""The parts of a spec that can have an identity. Each also says where its credentials go."""

PATIENCE = 2.0
"""How long a check waits for credentials, before it leaves them to the first launch."""
ROLE_SECONDS = 600.0
"""The life of an account's role annotation. Like a token, it is read again after half of that."""
STS_TIMEOUT = 5.0
MAX_STS_REPLY = 64 * 1024


class Accounts(Protocol):
    """The cluster's side. Every method raises Refusal."""

    async def admit(self, owner: Owner, spec: WithIdentity) -> None:
        """Refuse unless admission has checked that the object's author may have this token."""

    async def token(self, namespace: str, account: str, audience: str) -> tuple[str, float]:
        """A new token, and for how many seconds it is valid."""

    async def role(self, namespace: str, account: str) -> str | None:
        """The value of the account's role annotation."""


@dataclass(frozen=True, slots=True)
class Sts:
    """Where tokens are exchanged. No spec can choose more than the region."""

    namespace: str = ""
    """The operator's own. STS's host is resolved there, so that no tenant's Service can take its name."""
    url: str | None = None
    """In place of the endpoint of each destination's region."""


class _Bearer(NamedTuple):
    namespace: str
    account: str
    audience: str


class _Session(NamedTuple):
    namespace: str
    account: str
    role: str
    sts: str


class Identities:
    """Every method that takes a spec needs one with an identity. All but `doubt` raise Refusal."""

    def __init__(
        self,
        accounts: Accounts,
        sts: Sts,
        request: Callable[..., Awaitable[Response]],
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._accounts, self._sts, self._request = accounts, sts, request
        self._tokens: Renewals[str] = Renewals(clock)
        self._roles: Renewals[str] = Renewals(clock)
        self._sessions: Renewals[AwsKeys] = Renewals(clock)

    async def admit(self, owner: Owner, spec: WithIdentity) -> None:
        await self._accounts.admit(owner, spec)

    async def token(self, owner: Owner, spec: Endpoint, patience: float | None = None) -> str:
        await self.admit(owner, spec)
        key = _bearer(owner, spec)
        return await self._tokens.get(key, partial(self._accounts.token, *key), patience)

    async def keys(self, owner: Owner, spec: Queue | Postgres, patience: float | None = None) -> AwsKeys:
        await self.admit(owner, spec)
        key = await self._session(owner, spec, patience)
        return await self._sessions.get(key, partial(self._exchange, key), patience)

    async def check(self, owner: Owner, spec: WithIdentity) -> None:
        """Have the credentials ready, and keep them so for the next minutes."""
        if isinstance(spec, Endpoint):
            await self.token(owner, spec, PATIENCE)
        else:
            await self.keys(owner, spec, PATIENCE)

    async def doubt(self, owner: Owner, spec: WithIdentity) -> None:
        """The receiver has refused the credentials, as it does once their account has been made anew."""
        if isinstance(spec, Endpoint):
            self._tokens.doubt(_bearer(owner, spec))
        else:
            with suppress(Refusal):
                self._sessions.doubt(await self._session(owner, spec, 0))

    def renew(self) -> None:
        """Begin the renewals that are due. Call this about once a second."""
        for each in self._tokens, self._roles, self._sessions:
            each.renew()

    async def close(self) -> None:
        for each in self._tokens, self._roles, self._sessions:
            await each.close()

    async def _session(self, owner: Owner, spec: Queue | Postgres, patience: float | None) -> _Session:
        assert spec.identity
        account = owner.namespace, spec.identity.service_account_name
        role = spec.identity.role_arn or await self._roles.get(
            account, partial(self._role, *account), patience
        )
        return _Session(*account, role, self._sts.url or aws.sts_url(spec.aws_region))

    async def _role(self, namespace: str, account: str) -> tuple[str, float]:
        role = await self._accounts.role(namespace, account) or ""
        if len(role) > MAX_ROLE_ARN or not re.fullmatch(ROLE_ARN, role):
            message = (
                f"ServiceAccount {account} has no role's ARN in its annotation {ROLE_ANNOTATION}; "
                "set that, or write identity.roleArn"
            )
            raise Refusal(Problem(Reason.IDENTITY_UNUSABLE, message))
        return role, ROLE_SECONDS

    async def _exchange(self, session: _Session) -> tuple[AwsKeys, float]:
        await aws.signer()  # So that no slot waits for the import.
        token, _ = await self._accounts.token(session.namespace, session.account, aws.AUDIENCE)
        body = aws.exchange_request(session.role, f"basalt.{session.namespace}.{session.account}", token)
        target = Destination(self._sts.namespace, URL(session.sts), None)
        try:
            reply = await self._request(
                "POST", target, timeout=STS_TIMEOUT, limit=MAX_STS_REPLY, headers=aws.FORM, body=body
            )
        except Refusal as refusal:
            # Whatever became of this request, no launch has been sent.
            is_closed = refusal.problem.reason is Reason.DESTINATION_REFUSED
            reason = Reason.DESTINATION_REFUSED if is_closed else Reason.BACKEND_UNAVAILABLE
            raise Refusal(Problem(reason, f"STS: {refusal.problem.message}")) from None
        return aws.read_exchange(reply, session.role)


def _bearer(owner: Owner, spec: Endpoint) -> _Bearer:
    assert spec.identity
    return _Bearer(owner.namespace, spec.identity.service_account_name, spec.identity.audience)
