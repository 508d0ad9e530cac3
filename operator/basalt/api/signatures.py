"""The annotation that says who made a request, and why. Each kind of request has one, ending in `-by`.

Its lines are the user's name, the time, the reason and the request's value. The name comes first, because
the admission policy compares the start of the text with the caller's name.
"""

from dataclasses import dataclass

from basalt.api import names

SUFFIX = "-by"
RESUMED = "basalt/resumed"
"""The end of a person's pause removes annotations and sets none, so only its signature has this name."""
MAX_USER, MAX_REASON = 253, 200
POLICY_MESSAGE = "must begin with a line that is your own user name"
"""Part of the admission policy's refusal, by which the operator knows that it is in force."""


@dataclass(frozen=True, slots=True)
class Signature:
    user: str
    at: str
    reason: str
    request: str

    def __str__(self) -> str:
        return "\n".join((self.user, self.at, self.reason, self.request))

    @classmethod
    def parse(cls, text: str) -> "Signature":
        user, at, reason, request = [*text.split("\n", 3), "", "", ""][:4]
        return cls(user[:MAX_USER], at[:40], reason[:MAX_REASON], request)


KEYS = {
    request: request + SUFFIX
    for request in (
        names.BACKFILL,
        names.CANCEL,
        names.PAUSED,
        names.RESUME,
        names.RETRY,
        names.RUN_WITH,
        names.RUN_ITEM,
        names.LOOK_UP,
        names.SKIP,
        RESUMED,
    )
} | {names.RUN_CLAIMED: names.RUN_NOW + SUFFIX}
"""For each request's annotation, that of its signature."""
