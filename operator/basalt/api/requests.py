"""The values of `basalt/cancel`, `basalt/retry` and the like, which are written `<what>/<token>`."""

from collections.abc import Mapping
from contextlib import suppress

import orjson

from basalt.api.status.run import Item
from basalt.api.status.summary import Answer, Status

ALL = "all"
LATEST = "latest"
MAX_REQUEST = 4096
MAX_ID = 512


def write(what: str | Mapping[str, str], token: str, values: Mapping[str, str] | None = None) -> str:
    """`values` are the parameters of a retry, which follow the name of its slot."""
    parts = (what, values) if values else (what,)
    text = "".join(each if isinstance(each, str) else orjson.dumps(dict(each)).decode() for each in parts)
    return f"{text}/{token}"


def split(request: str) -> tuple[str, str]:
    """What is asked for, and the token, which may be empty. JSON may hold slashes of its own."""
    slash = request.find("/", request.rfind("}") + 1)
    return (request, "") if slash < 0 else (request[:slash], request[slash + 1 :])


def item_in(what: str) -> Item:
    """The row that `basalt/run-item` or `basalt/look-up` names. Raises ValueError."""
    with suppress(orjson.JSONDecodeError):
        match orjson.loads(what):
            case {"id": str() | int() as key, **rest} if rest.keys() <= {"tenantId"}:
                tenant = rest.get("tenantId")
                item = Item(str(key), None if tenant is None else str(tenant))
                if all(len(each) <= MAX_ID and "\0" not in each for each in (item.id, item.tenant_id or "")):
                    return item
    raise ValueError('write JSON and a token, as in {"id":"17"}/a or {"id":"17","tenantId":"acme"}/a')


def answer_to(status: Status, annotation: str) -> Answer | None:
    return next((each for each in status.requests or () if each.annotation == annotation), None)
