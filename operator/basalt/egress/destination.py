"""A user's URL, parsed once, and a way to speak of it that gives nothing away."""

import os
import ssl
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from yarl import URL

from basalt.api.actions.http import MAX_URL
from basalt.api.reasons import Problem, Reason
from basalt.api.secret import SecretKey
from basalt.egress.refusal import Refusal
from basalt.egress.secrets import Secrets, describe, unusable


@dataclass(frozen=True, slots=True)
class Destination:
    """Where an object of one namespace wants to connect."""

    namespace: str
    url: URL = field(repr=False)
    source: SecretKey | None
    """The Secret that holds the URL, if one does."""
    ca: str | None = field(default=None, repr=False)
    """The certificates to trust in place of the system's, as PEM."""
    header_sources: tuple[SecretKey, ...] = ()
    """The Secrets that hold its headers, or other credentials beside the URL."""
    certificate: str | None = field(default=None, repr=False)
    """The client certificate and its key, as PEM."""
    verify: bool = True
    check_hostname: bool = True

    @property
    def host(self) -> str:
        return self.url.raw_host or ""

    @property
    def label(self) -> str:
        """What messages call it."""
        return f"the URL in {describe(self.source)}" if self.source else str(self.url.host_port_subcomponent)

    @property
    def tls(self) -> ssl.SSLContext:
        return trust(self.ca, self.certificate, self.verify, self.check_hostname)

    def unusable(self, fault: str) -> Refusal:
        """A refusal of the URL itself. `fault` reads on from "the URL", and quotes none of it."""
        return bad_url(self.source, fault)


async def read_url(secrets: Secrets, namespace: str, url: str | None, source: SecretKey | None) -> str:
    """The text of a spec's `url` or `urlFrom`."""
    text = await secrets.text(namespace, source) if source else url or ""
    if len(text) > MAX_URL:
        raise bad_url(source, f"is longer than {MAX_URL} characters")
    return text


async def read_ca(secrets: Secrets, namespace: str, source: SecretKey | None) -> str | None:
    """The certificates of a spec's `caFrom`."""
    if source is None:
        return None
    ca = await secrets.text(namespace, source)
    try:
        trust(ca)
    except (ssl.SSLError, TypeError, ValueError):
        raise unusable(source, "holds no PEM certificate") from None
    return ca


def parse(text: str, source: SecretKey | None, schemes: Sequence[str]) -> URL:
    try:
        url = URL(text)
        host, _ = url.raw_host, url.port
    except ValueError:
        raise bad_url(source, "is malformed; percent-encode any special character in a password") from None
    if url.scheme not in schemes or not host:
        starts = " or ".join(f"{scheme}://" for scheme in schemes)
        raise bad_url(source, f"does not start with {starts} and a host")
    return url


@lru_cache(maxsize=256)
def trust(
    ca: str | None, certificate: str | None = None, verify: bool = True, check_hostname: bool = True
) -> ssl.SSLContext:
    """By default this verifies the chain and the host name, and offers no client certificate."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = check_hostname
    context.verify_mode = ssl.CERT_REQUIRED if verify else ssl.CERT_NONE
    if certificate:
        # OpenSSL reads a key only from a file. This one is in memory, so the key reaches no disk.
        with open(os.memfd_create("certificate"), "wb", buffering=0) as file:
            file.write(certificate.encode())
            context.load_cert_chain(f"/proc/self/fd/{file.fileno()}", password="")
    if ca is None:
        context.load_default_certs()
    else:
        context.load_verify_locations(cadata=ca)
    return context


def bad_url(source: SecretKey | None, fault: str) -> Refusal:
    if source:
        return unusable(source, f"holds a URL that {fault}")
    return Refusal(Problem(Reason.INVALID_DEFINITION, f"url {fault}"))
