"""What an import has to show: objects on standard output, and differences and faults on standard error."""

from collections import defaultdict
from dataclasses import dataclass, field
from textwrap import TextWrapper
from typing import Any

import click

from basalt.api.names import Kind
from basalt.cli import output
from basalt.cli.manifests.objects import Finding, printable

Json = dict[str, Any]
NAMED = 8


@dataclass(slots=True)
class Report:
    noun: str
    """What is being imported, such as `CronJob`."""
    objects: list[Json] = field(default_factory=list)
    notes: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """Each difference, with the titles of what it applies to."""
    remarks: list[str] = field(default_factory=list)
    """Paragraphs about the import as a whole."""
    findings: list[Finding] = field(default_factory=list)

    @property
    def failed(self) -> bool:
        return any(not finding.warning for finding in self.findings)

    def show(self, form: str | None, all_names: bool) -> None:
        if form == "json":
            output.data({"apiVersion": "v1", "kind": "List", "items": self.objects}, form)
        else:
            click.echo("---\n".join(map(output.as_yaml, self.objects)), nl=False)
        for note, titles in sorted(self.notes.items(), key=lambda each: len(each[1])):
            most = len(titles) if all_names else NAMED
            named = output.listed(titles, most) + (" (--all-names)" if titles[most:] else "")
            click.secho(_paragraph(note), fg="yellow", err=True)
            names = f"{output.counted(len(titles), self.noun)}: {named}"
            click.echo(f"{_paragraph(names, indent='  ')}\n", err=True)
        for remark in self.remarks:
            click.echo(f"{_paragraph(remark)}\n", err=True)
        for finding in self.findings:
            output.finding(finding)
        count = sum(each["kind"] == Kind.SCHEDULE for each in self.objects)
        left_out = " What has a fault above was left out." if self.failed else ""
        click.echo(f"Imported {output.counted(count, self.noun)}.{left_out}", err=True)


def _paragraph(text: str, indent: str = "") -> str:
    whole_words = TextWrapper(100, indent, indent, break_on_hyphens=False, break_long_words=False)
    return whole_words.fill(printable(text))
