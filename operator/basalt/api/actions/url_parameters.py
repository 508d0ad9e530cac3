"""The query of a broker's URL, as redis-py, Celery, ioredis, go-redis, Lettuce and RabbitMQ spell it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import unquote_plus

_TUNING = re.compile(
    r"(socket|socketconnect|connect|connection|command|dial|read|write|pool|idle|blockedconnection)?timeout"
    r"|(socket)?keepalive|socketreadsize|nodelay|family|protocol|healthcheckinterval|heartbeat"
    r"|retryon(timeout|error)|retrydelay|maxretries(perrequest)?|(min|max)retrybackoff|connectionattempts"
    r"|maxconnections|pool(size|fifo)|(min|max)idleconns|maxactiveconns|connmax(idle|life)time"
    r"|(client|connection|lib)?name|libversion|decoderesponses|legacyresponses|encoding(errors)?|locale"
    r"|lazyconnect|enable(readycheck|offlinequeue|autopipelining)|channelmax|framemax|failifnopeercert"
)
"""What tunes the application's own client, and changes neither where a message goes nor how safely."""
_FLAGS = {"true": True, "1": True, "yes": True, "false": False, "0": False, "no": False}
_VERIFY = {
    **dict.fromkeys(("required", "cert_required", "optional", "cert_optional", "verify_peer"), True),
    **dict.fromkeys(("none", "cert_none", "verify_none"), False),
}
_PUBLIC_BUNDLES = (
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/cert.pem",
    "/etc/ssl/certs",
)
_CA_FILES = ("ssl_ca_certs", "ssl_ca_path", "cacertfile", "cafile")
_CERTIFICATE_FILES = ("ssl_certfile", "ssl_keyfile", "certfile", "keyfile")


class BadUrl(ValueError):
    """Its message completes a sentence that begins with "the URL"."""


@dataclass(frozen=True, slots=True)
class Tls:
    """What a URL asks of TLS."""

    verify: bool = True
    check_hostname: bool = True
    ca_file: str | None = None
    """The parameter that names a file of certificates to trust, for which a Secret must stand in."""
    certificate_file: str | None = None
    """Likewise, the parameter that names the file of a client certificate or its key."""


class Parameters:
    """Each parameter is taken by the code that obeys it. Methods raise BadUrl."""

    def __init__(self, query: str, fragment: str) -> None:
        self._fragment = fragment
        self._values: dict[str, str] = {}
        for pair in filter(None, query.split("&")):
            name, equals, value = map(unquote_plus, pair.partition("="))
            if not equals or not re.fullmatch(r"[A-Za-z][-A-Za-z0-9_.]{0,39}", name):
                raise BadUrl("has a query that is not made of name=value pairs")
            if self._values.setdefault(name, value) != value:
                raise BadUrl(f"has the parameter {name} twice")

    def take(self, *spellings: str) -> str:
        """The value of a parameter, or an empty text."""
        values = {self._values.pop(name, "") for name in spellings} - {""}
        if len(values) > 1:
            raise BadUrl(f"has more than one of the parameters {', '.join(spellings)}")
        return "".join(values)

    def choice(self, meanings: Mapping[str, bool], *spellings: str) -> bool | None:
        written = next((name for name in spellings if name in self._values), None)
        if (value := self.take(*spellings).lower()) and value not in meanings:
            raise BadUrl(f"has a parameter {written} that is none of {', '.join(meanings)}")
        return meanings.get(value)

    def flag(self, *spellings: str) -> bool | None:
        return self.choice(_FLAGS, *spellings)

    def tls(self, by_scheme: bool) -> Tls | None:
        """Any setting of TLS turns it on, as in Celery, and none turns off what the scheme asks for."""
        verify = self.choice(_VERIFY, "ssl_cert_reqs", "verify")
        skip = self.flag("skip_verify", "no_verify_ssl")
        check_hostname = self.flag("ssl_check_hostname")
        ca_files = {name: path for name in _CA_FILES if (path := self.take(name))}
        certificate_files = [name for name in _CERTIFICATE_FILES if self.take(name)]
        is_implied = verify is not None or check_hostname is not None or ca_files or certificate_files
        if not (self.flag("ssl", "tls") or by_scheme or is_implied):
            return None
        if self._fragment == "insecure":
            skip, self._fragment = True, ""
        return Tls(
            not skip if verify is None else verify,
            check_hostname is not False,
            next((name for name, path in ca_files.items() if path not in _PUBLIC_BUNDLES), None),
            next(iter(certificate_files), None),
        )

    def refuse_the_rest(self) -> None:
        if self._fragment:
            raise BadUrl("has a fragment; percent-encode any # in it")
        for name in self._values:
            if not _TUNING.fullmatch(name.lower().replace("_", "")):
                raise BadUrl(f"has the parameter {name}, which Basalt does not support; remove it")
