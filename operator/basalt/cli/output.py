"""Printing: tables and findings for people, JSON and YAML for programs."""

import json
import re
import shutil
from collections.abc import Sequence

import click
import yaml

from basalt.cli.manifests.documents import scalar
from basalt.cli.manifests.objects import Finding, printable

WIDTH = 120
_LONGEST_NAME = 48
_UNITS = ((86400, "d"), (3600, "h"), (60, "m"))
_TIME = re.compile(r"[0-9]+:[0-9]+")


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True


def _text(dumper: _Dumper, text: str) -> yaml.ScalarNode:
    misread = not isinstance(scalar(text), str) or _TIME.fullmatch(text)
    style = "|" if "\n" in text else '"' if misread else None
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _text)


def as_yaml(value: object) -> str:
    """YAML that kubectl reads back as the same value."""
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1 << 20)


def data(value: object, form: str) -> None:
    click.echo(json.dumps(value, indent=2) if form == "json" else as_yaml(value).rstrip("\n"))


def table(heads: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Columns as kubectl sets them: never wrapped or cut, so that grep and awk work."""
    widths = [max(map(len, column)) for column in zip(heads, *rows, strict=True)]
    head, *lines = ("   ".join(map(str.ljust, row, widths)).rstrip() for row in (heads, *rows))
    click.echo("\n".join([click.style(head, bold=True), *lines]))


def width() -> int:
    return max(shutil.get_terminal_size().columns, WIDTH)


def cut(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 3]}..."


def fitted(heads: Sequence[str], rows: Sequence[Sequence[str]], yielding: Sequence[tuple[str, int]]) -> None:
    """A table that fits the terminal, or 120 columns.

    While it is too wide, each column of `yielding` in turn is cut to its least width, or with 0 is left out.
    The others are never cut, so a very long name pushes only its own row past the edge.
    """
    longest = [max(map(len, column)) for column in zip(heads, *rows, strict=True)]
    gives = {head for head, _ in yielding}
    widths = {
        head: each if head in gives else min(each, _LONGEST_NAME)
        for head, each in zip(heads, longest, strict=True)
    }

    def excess() -> int:
        return sum(each + 2 for each in widths.values() if each) - 2 - width()

    for head, least in yielding:
        if excess() > 0 and head in widths:
            widths[head] = least and min(widths[head], max(widths[head] - excess(), least))
    for head, each in zip(heads, longest, strict=True):  # Leaving a column out may have made room.
        if head in gives and widths[head]:
            widths[head] = min(each, widths[head] + max(-excess(), 0))
    shown = [(index, widths[head], head in gives) for index, head in enumerate(heads) if widths[head]]
    head, *lines = (
        "  ".join(
            [(cut(row[at], size) if cuts else row[at]).ljust(size) for at, size, cuts in shown]
        ).rstrip()
        for row in (heads, *rows)
    )
    click.echo("\n".join([click.style(head, bold=True), *lines]))


def span(seconds: float) -> str:
    """A rough length of time, as kubectl gives an age."""
    size, unit = next((each for each in _UNITS if seconds >= 2 * each[0]), (1, "s"))
    return f"{max(int(seconds // size), 0)}{unit}"


def finding(found: Finding, *, err: bool = True) -> None:
    click.secho(str(found), fg="yellow" if found.warning else "red", err=err)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Sequence[str], most: int, total: int = 0) -> str:
    """The first names, and how many more there are. `total` is for a list that is already cut short."""
    more = max(total, len(names)) - len(names[:most])
    return ", ".join(names[:most]) + (f" and {more:,} more" if more else "")


def warn(sentence: str) -> None:
    click.secho(printable(f"Warning: {sentence}."), fg="yellow", err=True)


def context_option(context: str | None) -> tuple[str, ...]:
    """For a command line that is printed as advice."""
    return ("--context", context) if context else ()
