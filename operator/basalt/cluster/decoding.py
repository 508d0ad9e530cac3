"""Parsing what the API server sends, however deeply a tenant has nested an object.

The server takes 10,000 levels, and Python's parsers give up at about 1,000. So whatever lies below `DEPTH` is
replaced by null. That is deeper than any valid spec, so the object is still refused for its depth.
"""

import re
from array import array
from itertools import accumulate
from typing import Any

import orjson

DEPTH = 128

_TOKEN = re.compile(rb'"[^"\\]*(?:\\.[^"\\]*)*"|[\[{]+|[\]}]+')
_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_NO_BRACKETS = bytes(set(range(256)) - set(b'[{]}"'))


def is_too_deep(text: bytes) -> bool:
    """Every watch event comes through here, so no step is a loop in Python."""
    if text.count(b"{") + text.count(b"[") <= DEPTH:
        return False
    steps = text.replace(b"\\\\", b"").replace(b'\\"', b"").translate(_STEPS, _NO_BRACKETS)
    outside_strings = b"".join(steps.replace(b'""', b"").split(b'"')[::2])
    return max(accumulate(array("b", outside_strings)), default=0) > DEPTH


def truncate(text: bytes) -> bytes:
    """The same JSON, with null for each list or mapping that lies below `DEPTH`."""
    kept, keep_from, depth = bytearray(), 0, 0
    for token in _TOKEN.finditer(text):
        start, end = token.span()
        room = DEPTH - depth
        if text[start] in b"[{":
            depth += end - start
            if 0 <= room < end - start:
                kept += text[keep_from : start + room] + b"null"
        elif text[start] in b"]}":
            depth -= end - start
            if 0 < -room <= end - start:
                keep_from = start - room
    return bytes(kept + text[keep_from:]) if depth <= DEPTH else text


def loads(text: bytes) -> Any:
    """Raises `orjson.JSONDecodeError` only for what is no JSON."""
    return orjson.loads(truncate(text) if is_too_deep(text) else text)
