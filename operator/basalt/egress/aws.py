"""What is spoken to AWS: the exchange of a token at STS, and the signing of requests and logins.

botocore only signs. Its clients would block, dial round the guard, and look for the operator's own identity.
"""

import asyncio
import logging
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from importlib import import_module
from urllib.parse import urlencode
from xml.etree import ElementTree

from basalt.api.identity import aws_domain
from basalt.api.reasons import Problem, Reason
from basalt.egress.refusal import Refusal
from basalt.egress.web import Response

AUDIENCE = "sts.amazonaws.com"
SESSION_SECONDS = 3600
"""Every role allows a session of this length."""
LOGIN_SECONDS = 900
FORM = {"Content-Type": "application/x-www-form-urlencoded; charset=utf-8"}

_REGION = re.compile(r"[a-z]{2,4}(-[a-z]+)+-[0-9]+")
_KEY = re.compile(r"[!-~]+")
_PASSING = re.compile(r"IDPCommunicationError|Throttling|RequestLimitExceeded|ExpiredToken")
_REMEDIES = {
    "AccessDenied": "the role must exist, and its trust policy must admit this ServiceAccount",
    "InvalidIdentityToken": "IAM needs an OIDC provider for the cluster's issuer, with this audience",
    "RegionDisabled": "activate STS in that region, or set the chart's identity.stsEndpoint",
}
"""These two hold the only words of a reply that are repeated."""

# At DEBUG the signer logs each request's headers, the session token among them.
logging.getLogger("botocore.auth").setLevel(logging.INFO)


@dataclass(frozen=True, slots=True, repr=False)
class AwsKeys:
    access_key: str
    secret_key: str
    session_token: str | None = None


class Signer:
    """Use `signer`, which loads botocore."""

    def __init__(self) -> None:
        self._auth, self._requests, self._credentials = (
            import_module(f"botocore.{name}") for name in ("auth", "awsrequest", "credentials")
        )

    def headers(
        self, keys: AwsKeys, service: str, region: str, url: str, headers: Mapping[str, str], body: bytes
    ) -> dict[str, str]:
        """Those of a signed POST."""
        request = self._requests.AWSRequest("POST", url, headers, body)
        self._auth.SigV4Auth(self._of(keys), service, region).add_auth(request)
        return dict(request.headers)

    def rds_login(self, keys: AwsKeys, region: str, host: str, port: int, user: str) -> str:
        """The password of an RDS IAM login. It is valid only for that host, port and user."""
        query = {"Action": "connect", "DBUser": user}
        request = self._requests.AWSRequest("GET", f"https://{host}:{port}/", params=query)
        self._auth.SigV4QueryAuth(self._of(keys), "rds-db", region, LOGIN_SECONDS).add_auth(request)
        return str(request.url).removeprefix("https://")

    def _of(self, keys: AwsKeys) -> object:
        return self._credentials.Credentials(keys.access_key, keys.secret_key, keys.session_token)


_signer: Signer | None = None


async def signer() -> Signer:
    global _signer
    _signer = _signer or await asyncio.to_thread(Signer)  # The import is too slow for the clock's thread.
    return _signer


def sts_url(region: str) -> str:
    """The shape is checked because other names under amazonaws.com, such as a bucket's, are anybody's."""
    if not _REGION.fullmatch(region):
        message = f"{region} is no AWS region, so it has no STS; set the chart's identity.stsEndpoint"
        raise Refusal(Problem(Reason.IDENTITY_UNUSABLE, message))
    return f"https://sts.{region}.{aws_domain(region)}"


def exchange_request(role: str, session: str, token: str) -> bytes:
    """The body of AssumeRoleWithWebIdentity, which takes no signature."""
    fields = {
        "Action": "AssumeRoleWithWebIdentity",
        "Version": "2011-06-15",
        "RoleArn": role,
        "RoleSessionName": session[:64],
        "WebIdentityToken": token,
        "DurationSeconds": SESSION_SECONDS,
    }
    return urlencode(fields).encode()


def read_exchange(reply: Response, role: str) -> tuple[AwsKeys, float]:
    """The role's keys, and for how many seconds they are valid. Raises Refusal."""
    if reply.status != 200:
        raise Refusal(_problem(reply, role))
    try:
        root = ElementTree.fromstring(reply.body)
        *values, expiry = (
            (root.findtext(f".//{{*}}Credentials/{{*}}{name}") or "").strip()
            for name in ("AccessKeyId", "SecretAccessKey", "SessionToken", "Expiration")
        )
        life = datetime.fromisoformat(expiry).timestamp() - time.time()
        if life > 0 and all(map(_KEY.fullmatch, values)):
            return AwsKeys(*values), min(life, SESSION_SECONDS)
    except (ElementTree.ParseError, LookupError, OverflowError, ValueError):
        pass
    raise Refusal(Problem(Reason.BACKEND_UNAVAILABLE, "STS answered with no valid credentials"))


def _problem(reply: Response, role: str) -> Problem:
    text = reply.body.decode(errors="replace")
    if (passing := _PASSING.search(text)) or reply.status >= 500 or reply.status in (408, 429):
        code = f" ({passing[0]})" if passing else ""
        return Problem(Reason.BACKEND_UNAVAILABLE, f"STS answered {reply.status}{code}")
    why = next((f" ({code}): {words}" for code, words in _REMEDIES.items() if code in text), "")
    return Problem(Reason.IDENTITY_UNUSABLE, f"for the role {role[:200]}, STS answered {reply.status}{why}")
