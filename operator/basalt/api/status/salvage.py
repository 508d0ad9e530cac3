"""Reading as much as can be read of a status that a later release wrote, or that a person edited."""

from contextlib import suppress
from typing import Any, TypeVar

import orjson
from pydantic import TypeAdapter, ValidationError

T = TypeVar("T")

LOST_SEQUENCE = -1
_NO_COUNTS = dict.fromkeys(
    ("started", "succeeded", "failed", "missed", "skippedOverlaps", "skippedByLock", "unknown"), 0
)
_LOST_LEDGER = {"uid": "", "through": "1970-01-01T00:00:00Z", "generation": 0, "when": "", "target": ""}
"""Its empty uid tells the rules that the object has a past, of which nothing is known."""


def _drop(document: Any, path: tuple[int | str, ...]) -> None:
    with suppress(LookupError, TypeError):  # Something around it has been dropped already.
        for step in path[:-1]:
            document = document[step]
        del document[path[-1]]


def salvage(adapter: TypeAdapter[T], stored: bytes) -> T:
    """Leave out each value that cannot be read, and each part that cannot do without such a value."""
    document = {}
    with suppress(orjson.JSONDecodeError):
        document = parsed if isinstance(parsed := orjson.loads(stored), dict) else {}
    while True:
        counters = document.get("counters")
        document["counters"] = _NO_COUNTS | (counters if isinstance(counters, dict) else {})
        if isinstance(ledger := document.setdefault("ledger", dict(_LOST_LEDGER)), dict):
            ledger.setdefault("sequence", LOST_SEQUENCE)
        try:
            return adapter.validate_json(orjson.dumps(document))
        except orjson.JSONEncodeError:
            document = {}
        except ValidationError as error:
            faults = error.errors(include_url=False, include_input=False, include_context=False)
            paths = {fault["loc"][: -1 if fault["type"] == "missing" else None]: None for fault in faults}
            if () in paths:
                document = {}
            for path in reversed(paths):  # From the end, so that no index of a list moves.
                _drop(document, path)
