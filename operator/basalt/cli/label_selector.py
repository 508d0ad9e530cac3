"""kubectl's label selectors, for objects in files. The cluster applies them to its own objects."""

import re
from collections.abc import Callable, Mapping

Labels = Mapping[str, str]

_TERM = re.compile(
    r"!\s*(?P<absent>[\w./-]+)"
    r"|(?P<key>[\w./-]+)"
    r"(?:\s*(?P<sign>==?|!=)\s*(?P<value>[\w.-]*)|\s+(?P<word>in|notin)\s*\((?P<values>[\w\s.,-]*)\))?"
)
_COMMA_BETWEEN_TERMS = re.compile(r",(?![^(]*\))")


def _term(text: str) -> Callable[[Labels], bool]:
    if (term := _TERM.fullmatch(text.strip())) is None:
        raise ValueError(f"{text!r} is no label selector; write the likes of team=billing or 'tier in (a,b)'")
    if term["absent"]:
        return lambda labels: term["absent"] not in labels
    if not (term["sign"] or term["word"]):
        return lambda labels: term["key"] in labels
    values = {value.strip() for value in (term["value"] or term["values"] or "").split(",")}
    wanted = term["sign"] != "!=" and term["word"] != "notin"
    return lambda labels: (labels.get(term["key"]) in values) == wanted


def parse(selector: str) -> Callable[[Labels], bool]:
    """Raises ValueError."""
    terms = [_term(text) for text in _COMMA_BETWEEN_TERMS.split(selector) if selector]
    return lambda labels: all(term(labels) for term in terms)
