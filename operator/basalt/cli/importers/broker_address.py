"""How imported Schedules name their broker. A URL that may hold a credential is never printed."""

import re
from dataclasses import dataclass

from basalt.cli.importers.report import Json

_PLAIN = re.compile(r"[a-z+]+://[-\w.,:\[\]]*(/[-\w./%]*)?")
_LOOPBACK = re.compile(r"://(localhost|127\.[0-9.]+|\[::1\])\b")


@dataclass(frozen=True, slots=True)
class Address:
    fields: Json
    """`url` or `urlFrom`."""
    secret: str
    """The name of the Secret for whatever else the broker needs."""
    remarks: list[str]


def is_printable(url: str) -> bool:
    return all(_PLAIN.fullmatch(each) for each in url.split(";"))


def is_local(url: str) -> bool:
    return bool(_LOOPBACK.search(url))


def address(url: str, url_from: Json | None, secret: str) -> Address:
    """`url_from` is the user's own choice, and `secret` is the name to use without one."""
    if url_from:
        return Address({"urlFrom": url_from}, url_from["name"], [])
    if not is_printable(url):
        remark = (
            "The broker's URL may hold credentials, so the Schedules read it from a Secret. Create that with "
            f"kubectl create secret generic {secret} --from-literal=url=URL, or name the app's own with "
            "--url-from SECRET:KEY."
        )
        return Address({"urlFrom": {"name": secret, "key": "url"}}, secret, [remark])
    remark = (
        "The broker's URL names this machine, which the operator cannot reach from a cluster. Edit the url, "
        "or name a Secret that has it with --url-from SECRET:KEY."
    )
    return Address({"url": url}, secret, [remark] if is_local(url) else [])
