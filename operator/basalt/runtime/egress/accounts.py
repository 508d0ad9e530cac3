"""The requests about a tenant's ServiceAccount, for `egress`."""

import asyncio
from weakref import WeakValueDictionary

from basalt.api.identity import ROLE_ANNOTATION
from basalt.api.reasons import Problem, Reason
from basalt.cluster.client import Api, ApiError, Json
from basalt.cluster.resources import Resource
from basalt.core.identity import Owner
from basalt.egress import Refusal, aws
from basalt.egress.identities import WithIdentity
from basalt.runtime.egress.admitted import Admitted

SERVICE_ACCOUNTS = Resource("", "v1", "serviceaccounts")
TOKEN_SECONDS = 900
AT_ONCE = 4
"""Requests in flight for each namespace."""

_WHO_AM_I = "/apis/authentication.k8s.io/v1/selfsubjectreviews"


class ServiceAccounts:
    """Every method raises Refusal."""

    def __init__(self, api: Api, admitted: Admitted) -> None:
        self._api, self._admitted = api, admitted
        self._own_name: str | None = None
        self._turns: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()

    async def admit(self, owner: Owner, spec: WithIdentity) -> None:
        await self._admitted.admit(owner, spec)

    async def token(self, namespace: str, account: str, audience: str) -> tuple[str, float]:
        if await self._is_the_operator(namespace, account):
            raise _unusable(
                f"ServiceAccount {account} is the operator's own, which it never lends; name another"
            )
        # A request that names no audience is answered with the API server's own. That token is thrown away.
        # Some clusters list STS's among them. No spec can name that one, so its tokens go only to STS.
        if (
            audience != aws.AUDIENCE
            and audience in (await self._token(namespace, account))["spec"]["audiences"]
        ):
            raise _unusable(
                f"audience cannot be {audience}, which the API server takes; write the receiver's"
            )
        reply = await self._token(namespace, account, audience)
        return reply["status"]["token"], reply["spec"]["expirationSeconds"]

    async def role(self, namespace: str, account: str) -> str | None:
        body = await self._request(namespace, account, None)
        role: str | None = body["metadata"].get("annotations", {}).get(ROLE_ANNOTATION)
        return role

    async def _token(self, namespace: str, account: str, *audiences: str) -> Json:
        request = {"spec": {"audiences": audiences, "expirationSeconds": TOKEN_SECONDS}}
        return await self._request(namespace, account, request)

    async def _is_the_operator(self, namespace: str, account: str) -> bool:
        if self._own_name is None:
            try:
                review = await self._api.request("POST", _WHO_AM_I, {})
            except ApiError as error:
                raise _outage(account, error) from None
            self._own_name = review["status"]["userInfo"].get("username", "")
        return self._own_name == f"system:serviceaccount:{namespace}:{account}"

    async def _request(self, namespace: str, account: str, token_request: Json | None) -> Json:
        """Without a request for a token, this reads the account."""
        path = SERVICE_ACCOUNTS.path(namespace, account)
        try:
            async with self._turns.setdefault(namespace, asyncio.Semaphore(AT_ONCE)):
                if token_request:
                    return await self._api.request("POST", f"{path}/token", token_request)
                return await self._api.request("GET", path)
        except ApiError as error:
            if error.status == 404:
                raise _unusable(f"there is no ServiceAccount {account} in namespace {namespace}") from None
            if error.status == 403:
                raise _unusable(
                    f"the operator may not use ServiceAccount {account}; "
                    f"install the chart with identity.enabled=true ({error})"
                ) from None
            raise _outage(account, error) from None


def _unusable(message: str) -> Refusal:
    return Refusal(Problem(Reason.IDENTITY_UNUSABLE, message))


def _outage(account: str, error: ApiError) -> Refusal:
    return Refusal(Problem(Reason.BACKEND_UNAVAILABLE, f"cannot use ServiceAccount {account}: {error}"))
