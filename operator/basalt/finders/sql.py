"""The little SQL syntax that Basalt must know: how to write a name, and where a user's statement ends."""

import re

from basalt.api.finders.find import NAME_PART

_TOKEN = re.compile(
    r"""
      --[^\r\n]*
    | /\*
    | [eE]'(?:[^'\\]|\\.|'')*+'
    | '[^']*'
    | "[^"]*"
    | (\$(?:[^\W\d]\w*)?\$).*?\1
    | \w[\w$]*
    | ;
    """,
    re.VERBOSE | re.DOTALL,
)
_COMMENT_EDGE = re.compile(r"/\*|\*/")


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def name_parts(written: str) -> list[str]:
    """The parts of `name` or `schema.name`. Double quotes around a part protect its dots."""
    parts = re.findall(NAME_PART, written)
    return [part[1:-1].replace('""', '"') if part.startswith('"') else part for part in parts]


def qualified(*parts: str) -> str:
    return ".".join(map(identifier, parts))


def without_terminator(statement: str) -> str:
    """One statement, which PostgreSQL has parsed, up to its semicolon: the form that fits in brackets."""
    at = 0
    while token := _TOKEN.search(statement, at):
        if token[0] == ";":
            return statement[: token.start()]
        at = _end_of_comment(statement, token.start()) if token[0] == "/*" else token.end()
    return statement


def _end_of_comment(statement: str, start: int) -> int:
    """Block comments nest."""
    depth = 0
    for edge in _COMMENT_EDGE.finditer(statement, start):
        depth += 1 if edge[0] == "/*" else -1
        if not depth:
            return edge.end()
    return len(statement)
