"""The manual's tables of fields, reasons, metrics and flags, made from the source.

scripts/generate writes them into docs/reference.
"""

import inspect
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import click
from pydantic import TypeAdapter

from basalt.api.actions.action import Action
from basalt.api.kinds import CUSTOM_KINDS
from basalt.api.reasons import Reason
from basalt.api.schemas.descriptions import WithDescriptions, docstrings
from basalt.api.when.fields import When
from basalt.cadence import duration
from basalt.cli import main
from basalt.runtime.metrics import catalog

Json = dict[str, Any]

HEADER = "<!-- Written by scripts/generate from operator/basalt. Do not edit. -->"


def prose(text: str) -> str:
    """One line of Markdown that reads as the text does."""
    parts = " ".join(text.split()).split("`")
    parts[::2] = [re.sub(r"([*<])", r"\\\1", part) for part in parts[::2]]
    return "`".join(parts)


def table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in (columns, *rows)]
    return "\n".join([lines[0], "|" + "---|" * len(columns), *lines[1:]])


def link(heading: str) -> str:
    return f"[{heading}](#{heading.lower()})"


class Fields:
    """A section for each model, which is written once however many fields have its type."""

    SHARED = (When, Action)
    """Models whose fields several others have at their own top level."""
    PRIVATE = ("Ledger",)
    UNITS = (("maxLength", "characters"), ("maxItems", "entries"), ("maxProperties", "entries"))

    def __init__(self) -> None:
        self.models: Json = {}
        self.sections: dict[str, str] = {}

    def load(self, model: type) -> str:
        schema = TypeAdapter(model).json_schema(schema_generator=WithDescriptions)
        self.models |= schema.pop("$defs", {}) | {model.__name__: schema}
        return model.__name__

    def type_of(self, node: Json) -> str:
        if "$ref" in node:
            name = node["$ref"].rpartition("/")[2]
            if name == Reason.__name__:
                return "[Reason](reasons.md)"
            has_section = "properties" in self.models[name] and name not in self.PRIVATE
            return self.section(name) if has_section else self.type_of(self.models[name])
        if "anyOf" in node:
            return " or ".join(self.type_of(each) for each in node["anyOf"] if each.get("type") != "null")
        if "enum" in node:
            return ", ".join(f"`{each}`" for each in node["enum"])
        if node.get("pattern") == duration.PATTERN:
            return "duration"
        kind = "integer or string" if "x-kubernetes-int-or-string" in node else node.get("type", "any value")
        bounds = [f"up to {node[key]:,} {unit}" for key, unit in self.UNITS if key in node]
        if "maximum" in node:
            bounds.append(f"{node['minimum']:,} to {node['maximum']:,}")
        if "items" in node:
            kind = f"list of {self.type_of(node['items']).partition(', up to')[0]}"
        return ", ".join([kind, *bounds])

    def section(self, name: str) -> str:
        """Returns a link to it."""
        if name not in self.sections:
            self.sections[name] = ""  # It comes before the models that it names.
            model = self.models[name]
            fields, text = model["properties"], prose(model["description"].partition("\n\n")[0])
            bases = []
            for shared in map(self.load, self.SHARED):
                theirs = self.models[shared]["properties"]
                if shared != name and theirs.keys() <= fields.keys():
                    fields = {key: each for key, each in fields.items() if key not in theirs}
                    bases.append(self.section(shared))
            if bases:
                text += f" It also has the fields of {' and '.join(bases)}."
            required = model.get("required", ()) if model.get("additionalProperties") is False else ()
            rows = [
                (
                    f"`{key}`",
                    self.type_of(each),
                    "Required. " * (key in required) + prose(each["description"]),
                )
                for key, each in fields.items()
            ]
            self.sections[name] = f"## {name}\n\n{text}\n\n{table(('Field', 'Type', 'Meaning'), rows)}"
        return link(name)


def fields() -> Iterator[str]:
    page = Fields()
    specs = [page.section(page.load(kind.spec)) for kind in CUSTOM_KINDS]
    statuses = [page.section(page.load(kind.status)) for kind in CUSTOM_KINDS]
    yield "# Fields"
    yield "Every kind is namespaced, and is in `basalt.dev/v1`. `kubectl explain` has these descriptions too."
    yield table(
        ("Kind", "Short name", "Spec", "Status"),
        [
            (f"[{kind.name}]({kind.name.lower()}.md)", f"`{kind.short_name}`", spec, status)
            for kind, spec, status in zip(CUSTOM_KINDS, specs, statuses, strict=True)
        ],
    )
    yield (
        "A duration is written as in Kubernetes, such as `90s`, `1h30m`, `1.5h` or `500ms`. It may also have "
        f"`d` for 24 hours. It has up to {duration.MAX_LENGTH} characters, and is at most `36500d`."
    )
    yield from page.sections.values()


def reasons() -> Iterator[str]:
    yield "# Reasons"
    yield (
        "A reason says why a run did not succeed, or has not started. Status, Events, logs, metrics and "
        "notices give the same ones. `Ready` also has [reasons of its own](schedule.md#conditions)."
    )
    texts = docstrings(Reason)
    rows = []
    for reason in sorted(Reason):
        what, remedy = texts[reason.name].split("\n\n")
        rows.append((f"`{reason}`", *map(prose, (*what.split(": ", 1), remedy))))
    yield table(("Reason", "Seen as", "What it means", "What to do"), rows)


def metrics() -> Iterator[str]:
    yield "# Metrics"
    yield (
        "Every counter starts at zero when its process does. Only the leader has the series of an object, a "
        "group, a Calendar or a CronJob. An object's series follow from its status, so a new leader gives "
        "the same values. An empty `served_namespace` stands for all namespaces. The client library's "
        "`process_*` and `python_*` series are there too. [Monitoring](../admin/monitoring.md) says how to "
        "scrape them."
    )
    yield table(
        ("Metric", "Type", "Labels", "Meaning"),
        [
            (
                f"`{each.name}`",
                type(each).__name__.lower(),
                ", ".join(f"`{label}`" for label in each.labels),
                prose(each.meaning),
            )
            for each in vars(catalog).values()
            if isinstance(each, catalog.Series)
        ],
    )


def commands() -> Iterator[str]:
    top = click.Context(main, info_name="basalt")
    yield "# Commands"
    yield "`basalt COMMAND --help` prints the same. [The command line](cli.md) has what the commands share."
    yield ", ".join(map(link, main.list_commands(top)))
    for name in main.list_commands(top):
        command = main.get_command(top, name)
        context = click.Context(command, top, name)
        yield f"## {name}"
        yield f"`{' '.join((context.command_path, *command.collect_usage_pieces(context)))}`"
        for paragraph in inspect.cleandoc(command.help).split("\n\n"):
            # Click prints a paragraph that begins with a backspace as it is.
            yield f"```text{paragraph[1:]}\n```" if paragraph.startswith("\b") else prose(paragraph)
        options = (each for each in command.params if isinstance(each, click.Option))
        records = filter(None, (each.get_help_record(context) for each in options))
        yield table(("Flag", "Meaning"), [(f"`{flag}`", prose(text)) for flag, text in records])


def pages() -> dict[str, str]:
    return {
        f"docs/reference/{page.__name__}.md": "\n\n".join((HEADER, *page())) + "\n"
        for page in (fields, reasons, metrics, commands)
    }
