"""Printing: tables and findings for people, JSON and YAML for programs."""

import json
import re
from collections.abc import Sequence

import click
import yaml

from basalt.cli.manifests.documents import scalar
from basalt.cli.manifests.objects import Finding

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


def finding(found: Finding, *, err: bool = True) -> None:
    click.secho(str(found), fg="yellow" if found.warning else "red", err=err)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
