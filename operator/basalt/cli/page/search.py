"""The search box's text: label selectors as kubectl reads them, among plain words."""

import re

from basalt.api import selector
from basalt.cluster.client import Json

MAX_TEXT = 1000
_AROUND_SIGNS = re.compile(r"\s*(,|[=!]?=|[<>])\s*|(!)\s+")
_PIECE = re.compile(r"(?:\s+(?:in|notin)\s*\([^()]*\)?|\S)+")
_SIGNS = re.compile(r"[=<>]|^!|,!|\s")


def _term(term: selector.Term) -> Json:
    found: Json = {"key": term.key, "negated": term.negated}
    if isinstance(term.values, range):
        return found | {"range": [str(term.values.start), str(term.values.stop)]}
    return found if term.values is None else found | {"values": sorted(term.values)}


def read(text: str) -> Json:
    """The words and the terms, or else what is wrong with a selector."""
    if len(text) > MAX_TEXT:
        return {"fault": f"a search has at most {MAX_TEXT:,} characters"}
    words, terms = list[str](), list[selector.Term]()
    for piece in _PIECE.findall(_AROUND_SIGNS.sub(r"\1\2", text.strip())):
        try:
            if _SIGNS.search(piece):
                terms += selector.parse(piece)
            else:
                words += filter(None, piece.split(","))
        except ValueError as error:
            return {"fault": str(error)}
    return {"words": words, "terms": list(map(_term, terms))}
