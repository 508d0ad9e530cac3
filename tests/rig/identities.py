"""The parties to an identity: a receiver and an STS that verify tokens, and accounts without a cluster."""

import base64
import json
import time
import urllib.request
from contextlib import contextmanager
from functools import cache
from urllib.parse import parse_qsl

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, padding, rsa, utils

from basalt.actions.outside import launchers
from basalt.api.reasons import Problem, Reason
from basalt.egress import Egress, Guard, Refusal
from basalt.egress.identities import Sts
from rig import chart
from rig.authors import refusal
from rig.deployment import installed
from rig.launches import Outside
from rig.schedules import RARELY, seconds, until
from rig.webhook import Answer, answer_by, webhook_receiver

ROLE = "arn:aws:iam::123456789012:role/billing"


def _bytes(text):
    return base64.urlsafe_b64decode(text + "==")


def _number(text):
    return int.from_bytes(_bytes(text))


class Verifier:
    """Checks a token as a receiver outside the cluster would: against the published keys alone."""

    def __init__(self, cluster):
        self._issuer = cluster.get("/.well-known/openid-configuration")["issuer"]
        self._keys = {key["kid"]: key for key in cluster.get("/openid/v1/jwks")["keys"]}

    def subject(self, token, audience):
        """None unless the token is genuine, current and for this audience alone."""
        try:
            header, claims, signature = token.split(".")
            key = self._keys[json.loads(_bytes(header))["kid"]]
            self._verify(key, _bytes(signature), f"{header}.{claims}".encode())
        except (InvalidSignature, KeyError, ValueError):
            return None
        claims = json.loads(_bytes(claims))
        is_for_us = (claims["iss"], claims["aud"]) == (self._issuer, [audience])
        return claims["sub"] if is_for_us and time.time() < claims["exp"] <= time.time() + 901 else None

    @staticmethod
    def _verify(key, signature, signed):
        if key["kty"] == "RSA":
            public = rsa.RSAPublicNumbers(_number(key["e"]), _number(key["n"])).public_key()
            public.verify(signature, signed, padding.PKCS1v15(), hashes.SHA256())
        else:
            point = ec.EllipticCurvePublicNumbers(_number(key["x"]), _number(key["y"]), ec.SECP256R1())
            pair = utils.encode_dss_signature(int.from_bytes(signature[:32]), int.from_bytes(signature[32:]))
            point.public_key().verify(pair, signed, ec.ECDSA(hashes.SHA256()))


def bearer_of(request):
    return request.headers.get("Authorization", "").removeprefix("Bearer ")


def form_of(request):
    return dict(parse_qsl(request.body.decode()))


def sts_error(status, code, message=""):
    body = f"<ErrorResponse><Error><Code>{code}</Code><Message>{message}</Message></Error></ErrorResponse>"
    return Answer(status, body=body.encode())


@contextmanager
def sts_before(moto, trusts=lambda token: True):
    """moto's STS takes any token. This stands before it, records each exchange and asks `trusts`.

    Its `instead` holds, by role, the answers to give in place of moto's.
    """

    def answer(request):
        form = form_of(request)
        if instead := sts.instead.get(form["RoleArn"]):
            return instead
        if not trusts(form["WebIdentityToken"]):
            return sts_error(400, "InvalidIdentityToken")
        with urllib.request.urlopen(moto, request.body, timeout=30) as reply:
            return Answer(reply.status, body=reply.read())

    with webhook_receiver() as sts:
        sts.instead = {}
        answer_by(sts, answer)
        yield sts


class Accounts:
    """In place of the cluster's. It admits every object but those in `unchecked`."""

    def __init__(self):
        self.issued = []
        self.unchecked = set()
        self.roles = {"billing": ROLE}

    async def admit(self, owner, spec):
        if owner in self.unchecked:
            raise Refusal(Problem(Reason.IDENTITY_UNUSABLE, "not checked"))

    async def token(self, namespace, account, audience):
        self.issued.append(f"token:{namespace}:{account}:{audience}:{len(self.issued)}")
        return self.issued[-1], 900

    async def role(self, namespace, account):
        return self.roles.get(account)


class WithIdentities(Outside):
    """The real launchers, with `Accounts` and an STS on loopback."""

    def __init__(self, sts_url):
        super().__init__()
        self.accounts = Accounts()
        self.egress = Egress(
            Guard(["127.0.0.1/32"]), self.egress.secrets, self.accounts, Sts("home", sts_url)
        )
        self.launchers = launchers(self.egress, lambda: self.leads)


@cache
def _rendered():
    return json.dumps(chart.render("the-namespace", namespaces=["the-namespace"], identity={"enabled": True}))


def turned_on(namespace):
    """The objects of a release that serves only its own namespace. helm is slow, so it runs once."""
    return json.loads(_rendered().replace("the-namespace", namespace))


def policy_of(objects):
    kinds = chart.of_kind(objects, "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding")
    return [each for each in kinds if "-identity" in each["metadata"]["name"]]


@contextmanager
def checked(cluster, namespace, objects):
    """Install the chart's policy for identities, and wait until what is written counts as checked."""
    policy = policy_of(objects)
    metadata = {"name": "probe", "namespace": namespace, "annotations": {"basalt/identity-probe": ""}}
    probe = {"apiVersion": "basalt.dev/v1", "kind": "Schedule", "metadata": metadata}
    probe["spec"] = {**RARELY, "http": {"url": "http://receiver"}}
    with installed(cluster, policy):
        until(
            lambda: "checked since" in refusal(cluster.create, chart.collection(probe), probe, dryRun="All")
        )
        since = seconds(cluster.get(chart.path_of(policy[-1]))["metadata"]["creationTimestamp"])
        until(lambda: time.time() > since + 2)
        yield


def grant(cluster, namespace, objects):
    """Give the operator the rendered Roles, and wait until it may ask for tokens."""
    for role in chart.of_kind(objects, "Role"):
        cluster.apply(chart.path_of(role), role)
    user = f"system:serviceaccount:{namespace}:basalt"
    until(lambda: chart.may(cluster, user, "create", "", "serviceaccounts/token", namespace))


def account(cluster, namespace, name, role=None):
    metadata = {"name": name, "annotations": {"eks.amazonaws.com/role-arn": role} if role else {}}
    cluster.create(f"/api/v1/namespaces/{namespace}/serviceaccounts", {"metadata": metadata})
