"""The changes as text for a terminal, or as Markdown for a pull request."""

import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import click

from basalt.api.instant import stamp
from basalt.cli.changes.change import Change, Gravity
from basalt.cli.manifests.objects import Finding, printable
from basalt.cli.output import counted, cut, listed
from basalt.core.identity import Reference

MAX_MARKDOWN = 60_000
"""GitHub refuses a comment of more than 65,536 characters."""
_NAMED, _LINES, _FAULTS = 10, 20, 20
_COLOURS = {Gravity.STOPS: "red", Gravity.SLOTS: "yellow", Gravity.STARTS: "green", Gravity.SETTING: None}


class Entry(NamedTuple):
    """Objects of one kind that change alike."""

    kind: str
    names: list[str]
    changes: tuple[Change, ...]


def entries(found: Iterable[tuple[Reference, list[Change]]]) -> list[Entry]:
    """The gravest first."""
    alike: defaultdict[tuple[str, tuple[Change, ...]], list[str]] = defaultdict(list)
    for key, changes in found:
        ordered = tuple(sorted(changes, key=lambda each: each.gravity))
        alike[key.kind, ordered].append(f"{key.namespace}/{key.name}")
    listing = (Entry(kind, sorted(names), changes) for (kind, changes), names in alike.items())
    return sorted(listing, key=lambda each: (each.changes[0].gravity, each.names[0], each.kind))


def _sentence(change: Change, shown: Callable[[str], str]) -> str:
    return change.words.format(*map(shown, change.values))


def as_text(listing: Sequence[Entry]) -> Iterator[str]:
    for index, entry in enumerate(listing):
        yield from [""] if index else ()
        yield from (click.style(f"{entry.kind} {printable(name)}", bold=True) for name in entry.names)
        for change in entry.changes:
            yield click.style(f"  {_sentence(change, printable)}", fg=_COLOURS[change.gravity])


def code(text: str) -> str:
    """A code span, in which Markdown reads no markup and GitHub finds no mention, link or issue."""
    text = cut(printable(text), 500)
    # GitHub takes no more than 80 backticks for a fence, so it is the shortest run that the text lacks.
    runs = set(re.findall("`+", text))
    fence = next(each for length in itertools.count(1) if (each := "`" * length) not in runs)
    padding = " " if not text or {text[0], text[-1]} & {"`", " "} else ""
    return f"{fence}{padding}{text}{padding}{fence}"


def _bullets(lines: Sequence[str], most: int) -> str:
    more = [f"and {len(lines) - most:,} more"] if lines[most:] else []
    return "\n".join(f"- {line}" for line in (*lines[:most], *more))


def as_markdown(listing: Sequence[Entry], faults: Sequence[Finding], now: int) -> Iterator[str]:
    """Paragraphs that fit in one comment."""
    room = MAX_MARKDOWN
    if faults:
        yield f"### The manifests have {counted(len(faults), 'fault')}"
        yield (block := _bullets([code(str(each)) for each in faults], _FAULTS))
        room -= len(block)
    if not listing:
        return
    yield f"### This changes the runs of {counted(sum(len(each.names) for each in listing), 'object')}"
    for index, entry in enumerate(listing):
        count = len(entry.names)
        names = listed([code(name) for name in entry.names[:_NAMED]], _NAMED, count)
        lines = _bullets([_sentence(each, code) for each in entry.changes], _LINES)
        block = f"**{counted(count, entry.kind) if count > 1 else entry.kind}** {names}\n\n{lines}"
        if (room := room - len(block) - 2) < 0:
            rest = sum(len(each.names) for each in listing[index:])
            yield f"There is no room for {counted(rest, 'more object')}. The text output lists them all."
            break
        yield block
    yield f"This is as if it were applied at {stamp(now)}. Slots are in each object's own time zone."
