"""Where two JSON values differ, and how a value is shown."""

import json
import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from basalt.cli.changes.change import Change, Gravity, say

LONGEST = 100
_CONTEXT = 20
_PASSWORD = re.compile(
    r"(://[^/:@\s]{0,256}:)(?![0-9]*/)[^\s\"]{0,512}(?=@)|([?&]\w{0,16}password=)[^&\s\"]*"
)
ABSENT = object()
"""In a payload, null is a value."""


def hide_passwords(text: str) -> str:
    return _PASSWORD.sub(r"\1\2***", text)


def _text(value: object, quoted: bool = False) -> str:
    is_plain = isinstance(value, str) and value and value == value.strip() and not quoted
    return hide_passwords(str(value) if is_plain else json.dumps(value, ensure_ascii=False))


def _cut(text: str, start: int = 0) -> str:
    return (
        ("..." if start else "") + text[start : start + LONGEST] + ("..." if text[start + LONGEST :] else "")
    )


def difference(path: str, old: object, new: object) -> Change:
    if old is ABSENT:
        return say(Gravity.SETTING, "{} is added: {}", path, _cut(_text(new)))
    if new is ABSENT:
        return say(Gravity.SETTING, "{} is removed; it was {}", path, _cut(_text(old)))
    was, will_be = (_text(each, quoted=type(old) is not type(new)) for each in (old, new))
    if was == will_be:
        return say(Gravity.SETTING, "{} has another password", path)
    start = 0
    if max(len(was), len(will_be)) > LONGEST:
        shared = sum(1 for _ in takewhile(bool, map(str.__eq__, was, will_be)))
        start = max(shared - _CONTEXT, 0)
    return say(Gravity.SETTING, "{}: {} becomes {}", path, _cut(was, start), _cut(will_be, start))


def differences(path: str, old: Any, new: Any) -> Iterator[Change]:
    """Everything counts here: an empty value, the order of a list, and true against 1."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in {**old, **new}:
            yield from differences(f"{path}.{key}", old.get(key, ABSENT), new.get(key, ABSENT))
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from differences(f"{path}[{index}]", *pair)
    elif type(old) is not type(new) or old != new:
        yield difference(path, old, new)
