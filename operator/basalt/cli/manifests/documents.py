"""YAML and JSON, read as kubectl reads them, with the line of every key.

Values are built from libyaml's events. PyYAML's own loader differs from kubectl (`14:30` is a number, a date
is no string, `y` is no boolean), and has no bound on nesting or on what aliases expand to.
"""

import json
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

import yaml

MAX_DEPTH = 100
MAX_ALIASED = 4_000_000
"""How much a file's aliases may expand to, in characters and values."""

_WORDS: dict[str, bool | None] = {
    spelling: value
    for value, words in ((True, "y yes true on"), (False, "n no false off"), (None, "~ null "))
    for word in words.split(" ")
    for spelling in (word, word.title(), word.upper())
}
_INTEGER = re.compile(r"[-+]?(0[xX][0-9a-fA-F]{1,16}|0[oO][0-7]{1,21}|0[bB][01]{1,63}|[1-9][0-9]{0,18})")
_OCTAL = re.compile(r"[-+]?0[0-7]{0,21}")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_SPACE = re.compile(r"\s*")
_ESCAPE = re.compile(r"(\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2})|\\.")


class Unreadable(Exception):
    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


class Place(NamedTuple):
    """The line of a value, and the places of its parts."""

    line: int
    parts: "dict[str | int, Place] | None" = None

    def at(self, path: Sequence[str | int]) -> "Place":
        """The place at the end of `path`, or as far along it as there is one."""
        if path and self.parts and path[0] in self.parts:
            return self.parts[path[0]].at(path[1:])
        return self


class Document(NamedTuple):
    value: Any
    place: Place
    repeated: list[tuple[int, str]]
    """The line and name of each key that overrides an earlier one."""


@lru_cache(maxsize=4096)
def scalar(text: str) -> object:
    """What an unquoted scalar means to kubectl."""
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in "+-.0123456789":
        return text
    digits = text.replace("_", "")
    if _OCTAL.fullmatch(digits):
        return int(digits, 8)
    if _INTEGER.fullmatch(digits):
        return int(digits, 0)
    if _FLOAT.fullmatch(digits) and math.isfinite(number := float(digits)):
        return int(number) if number.is_integer() and abs(number) < 2**63 else number
    return text


class _Node(NamedTuple):
    value: Any
    parts: dict[str | int, Place] | None
    size: int
    height: int


@dataclass(slots=True)
class _Builder:
    events: Iterator[Any]
    first_line: int
    anchors: dict[str, _Node] = field(default_factory=dict)
    repeated: list[tuple[int, str]] = field(default_factory=list)
    aliased: int = 0

    def documents(self) -> Iterator[Document]:
        for event in self.events:
            if isinstance(event, yaml.DocumentStartEvent):
                self.anchors, self.repeated = {}, []
                node = self._node(root := next(self.events), 0)
                yield Document(node.value, Place(self._line(root), node.parts), self.repeated)

    def _line(self, event: Any) -> int:
        return int(event.start_mark.line + self.first_line)

    def _node(self, event: Any, depth: int) -> _Node:
        if isinstance(event, yaml.ScalarEvent):
            text = event.value
            typed = event.implicit[0] or (event.tag or "").endswith((":int", ":float", ":bool", ":null"))
            node = _Node(scalar(text) if typed else text, None, len(text) + 1, 0)
        elif isinstance(event, yaml.AliasEvent):
            return self._alias(event, depth)
        elif depth >= MAX_DEPTH:
            raise Unreadable(self._line(event), f"is nested more than {MAX_DEPTH} deep")
        elif isinstance(event, yaml.MappingStartEvent):
            node = self._mapping(depth + 1)
        else:
            node = self._sequence(depth + 1)
        if event.anchor:
            self.anchors[event.anchor] = node
        return node

    def _alias(self, event: Any, depth: int) -> _Node:
        if (node := self.anchors.get(event.anchor)) is None:
            raise Unreadable(self._line(event), f'*{event.anchor} has no anchor; write a text in "quotes"')
        self.aliased += node.size
        if self.aliased > MAX_ALIASED:
            raise Unreadable(self._line(event), f"aliases expand to more than {MAX_ALIASED:,} characters")
        if depth + node.height > MAX_DEPTH:
            raise Unreadable(self._line(event), f"is nested more than {MAX_DEPTH} deep")
        return node

    def _sequence(self, depth: int) -> _Node:
        values: list[Any] = []
        parts: dict[str | int, Place] = {}
        size = height = 0
        while not isinstance(event := next(self.events), yaml.SequenceEndEvent):
            node = self._node(event, depth)
            parts[len(values)] = Place(self._line(event), node.parts)
            values.append(node.value)
            size, height = size + node.size, max(height, node.height)
        return _Node(values, parts, size + 1, height + 1)

    def _mapping(self, depth: int) -> _Node:
        values: dict[str, Any] = {}
        parts: dict[str | int, Place] = {}
        written = set()
        size = height = 0
        while not isinstance(event := next(self.events), yaml.MappingEndEvent):
            line, key = self._line(event), self._node(event, depth)
            node = self._node(next(self.events), depth)
            size, height = size + key.size + node.size, max(height, node.height)
            if key.value is None or key.parts is not None:
                raise Unreadable(line, "a key is not a text; if this is a Helm template, render it first")
            name = key.value if isinstance(key.value, str) else json.dumps(key.value)
            if name == "<<" and isinstance(event, yaml.ScalarEvent) and event.implicit[0]:
                # For kubectl, a merge overrides the keys that come before it.
                for merged, places in _merged(node, line):
                    values |= merged
                    parts |= places or {}
                continue
            if name in written:
                self.repeated.append((line, name))
            written.add(name)
            values[name], parts[name] = node.value, Place(line, node.parts)
        return _Node(values, parts, size + 1, height + 1)


def _merged(node: _Node, line: int) -> list[tuple[Any, dict[str | int, Place] | None]]:
    sources = [(node.value, node.parts)]
    if isinstance(node.value, list) and node.parts is not None:
        sources = [(each, node.parts[index].parts) for index, each in enumerate(node.value)][::-1]
    if not all(isinstance(value, dict) for value, _ in sources):
        raise Unreadable(line, "<< takes a mapping, or a list of mappings")
    return sources


def _streams(text: str) -> Iterator[tuple[int, str]]:
    """Cut JSON objects that follow one another, as jq prints them, into pieces that are also YAML."""
    start, line = 0, 1
    while (space := _SPACE.match(text, start)) and text.startswith("{", space.end()):
        line, start = line + space[0].count("\n"), space.end()
        try:
            end = json.JSONDecoder().raw_decode(text, start)[1]
        except (ValueError, RecursionError):
            break
        # YAML has no surrogate pairs.
        yield line, _ESCAPE.sub(lambda m: json.loads(f'"{m[1]}"') if m[1] else m[0], text[start:end])
        start, line = end, line + text.count("\n", start, end)
    yield line, text[start:]


def _invisible_cause(text: str, line: int) -> str:
    """A hint, if the line of a syntax error or the one before has a character that passes for a space."""
    near = text.split("\n", line)[max(line - 2, 0) : line]
    if any("\xa0" in each for each in near):
        return "; replace the non-breaking space on this line or the one before with a plain one"
    return "; indent with spaces, not tabs" if any(each.lstrip(" ").startswith("\t") for each in near) else ""


def documents(data: bytes) -> Iterator[Document]:
    """Each document of a file. Raises `Unreadable` at the first that cannot be read."""
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        raise Unreadable(data.count(b"\n", 0, error.start) + 1, "is not UTF-8; save it as that") from None
    for line, stream in _streams(text):
        try:
            yield from _Builder(yaml.parse(stream, yaml.CSafeLoader), line).documents()
        except yaml.MarkedYAMLError as error:
            line += error.problem_mark.line if error.problem_mark else 0
            problem = f"{error.problem} {error.context or ''}".strip()
            raise Unreadable(line, f"is not YAML: {problem}{_invisible_cause(text, line)}") from None
        except yaml.reader.ReaderError as error:
            line += stream.encode().count(b"\n", 0, error.position)
            raise Unreadable(line, f"is not YAML: {error.reason}") from None
