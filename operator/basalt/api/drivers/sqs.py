"""The `sqs` driver: Amazon SQS."""

import re
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

from basalt.api.actions.url_parameters import BadUrl
from basalt.api.conflicts import Conflict, has
from basalt.api.drivers.driver import Driver, driver_is
from basalt.api.identity import DEFAULT_REGION

if TYPE_CHECKING:
    from basalt.api.actions.queue import Queue

_REGION = re.compile(
    r"(?:^|\.)sqs(?:-fips|\.mnq)?\.([a-z]+-[-a-z0-9]+)\.(?!svc\b)|^([a-z]+-[-a-z0-9]+)\.queue\."
)
"""As in sqs.REGION.amazonaws.com, its private and FIPS forms, Scaleway's, and the older REGION.queue."""


def region_of(host: str) -> str:
    found = _REGION.search(host)
    return (found[1] or found[2]) if found else DEFAULT_REGION


class Sqs(Driver):
    name, title = "sqs", "Amazon SQS"
    schemes, scheme_advice = ("https", "http"), ("https:// for driver sqs",)
    shared_options = ("credentials_from", "region", "message_group_id")
    needs = (
        Conflict(
            driver_is(name) & ~has("options.credentialsFrom", "identity"),
            "driver sqs needs options.credentialsFrom or identity; the operator lends no keys",
        ),
        Conflict(driver_is(name) & has("clientCertFrom"), "clientCertFrom means nothing to SQS; remove it"),
    )
    max_payload = 252 * 1024
    """This leaves room for the tick in the 256 KiB that every SQS queue takes by default."""

    def check_url(self, queue: "Queue", text: str) -> None:
        try:
            url = urlsplit(text)
            is_plain = url.hostname and url.port != 0 and "@" not in url.netloc
        except ValueError:
            raise BadUrl("is malformed") from None
        if not is_plain or unquote(url.path.rstrip("/").rpartition("/")[2]) not in ("", queue.name):
            raise BadUrl("is neither the URL of the queue that name gives, nor a bare SQS endpoint")

    def region_in_url(self, queue: "Queue") -> str:
        return region_of(urlsplit(queue.url or "").hostname or "")

    def why_refused(self, queue: "Queue") -> str | None:
        if (size := queue.size) > (limit := self.max_payload):
            return f"payload is {size} bytes as JSON; with the tick, an SQS message has room for {limit}"
        return None
