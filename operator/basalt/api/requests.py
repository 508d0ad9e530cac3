"""The values of `basalt/cancel`, `basalt/retry` and `basalt/run-with`, which are written `<what>/<token>`."""

from collections.abc import Mapping

import orjson

from basalt.api.status.summary import Answer, Status

ALL = "all"
LATEST = "latest"
MAX_REQUEST = 4096


def write(what: str | Mapping[str, str], token: str, values: Mapping[str, str] | None = None) -> str:
    """`values` are the parameters of a retry, which follow the name of its slot."""
    parts = (what, values) if values else (what,)
    text = "".join(each if isinstance(each, str) else orjson.dumps(dict(each)).decode() for each in parts)
    return f"{text}/{token}"


def split(request: str) -> tuple[str, str]:
    """What is asked for, and the token, which may be empty. JSON may hold slashes of its own."""
    slash = request.find("/", request.rfind("}") + 1)
    return (request, "") if slash < 0 else (request[:slash], request[slash + 1 :])


def answer_to(status: Status, annotation: str) -> Answer | None:
    return next((each for each in status.requests or () if each.annotation == annotation), None)
