"""The one exception that leaves this package."""

import os
import ssl
from collections.abc import Callable

from basalt.api.reasons import Problem, Reason

Permit = Callable[[], bool]
"""Whether this replica can still prove that it leads."""


class Refusal(Exception):
    """A request was not made, or did not succeed. `maybe_sent` says that it may have been delivered."""

    def __init__(self, problem: Problem, maybe_sent: bool = False) -> None:
        super().__init__(problem.message)
        self.problem = problem
        self.maybe_sent = maybe_sent


class NotPermitted(Refusal):
    """`permit` said no, so nothing was sent."""

    def __init__(self) -> None:
        super().__init__(Problem(Reason.BACKEND_UNAVAILABLE, "this replica cannot prove that it leads"))


def unavailable(label: str, error: BaseException, maybe_sent: bool = False) -> Refusal:
    """Word a fault of the network without the error's own text."""
    if isinstance(error, TimeoutError):
        cause = "timed out"
    elif isinstance(error, ssl.SSLCertVerificationError):
        cause = "its certificate is not trusted for that host name; for a private CA, set caFrom"
    elif isinstance(error, ssl.SSLError) and "ALERT_CERTIFICATE_REQUIRED" in str(error):
        cause = "it asks for a client certificate; for a queue, set clientCertFrom"
    elif isinstance(error, ssl.SSLError):
        cause = "TLS failed"
    elif isinstance(error, OSError) and error.errno:
        cause = os.strerror(error.errno).lower()
    else:
        cause = "the connection ended without a valid reply"
    what = "no reply from" if maybe_sent else "cannot connect to"
    return Refusal(Problem(Reason.BACKEND_UNAVAILABLE, f"{what} {label}: {cause}"), maybe_sent)
