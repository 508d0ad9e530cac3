"""What the manual names exists. scripts/generate checks its generated pages."""

import re

import click
import yaml

from basalt.cli import main
from rig.manual import ROOT

SOURCE = ROOT / "operator/basalt"
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]


def commands_in(page):
    """Each command of basalt's in a block or in a sentence, up to the end of its part of a pipeline."""
    text = page.read_text().replace("\\\n", " ")
    scripts = re.findall(r"```(?:sh|console)\n(.*?)```", text, re.DOTALL)
    scripts += re.findall(r"`([^`\n]+)`", re.sub(r"```.*?```", "", text, flags=re.DOTALL))
    for script in scripts:
        unquoted = re.sub(r"'[^'\n]*'|\"[^\"\n]*\"", "TEXT", script)
        yield from re.findall(r"(?:^|[|$])\s*basalt ([a-z][a-z-]*)\b([^|#;\n]*)", unquoted, re.MULTILINE)


def flags_of(name):
    command = main.get_command(click.Context(main), name)
    return command and {flag for each in command.params for flag in (*each.opts, *each.secondary_opts)}


def test_every_command_and_flag_that_is_shown_exists():
    shown = [(page.name, *each) for page in PAGES for each in commands_in(page)]
    assert len(shown) > 100
    for page, name, arguments in shown:
        assert flags_of(name), f"{page}: basalt {name}"
        assert set(re.findall(r"(?<=\s)--?[A-Za-z][\w-]*", arguments)) <= flags_of(name), (page, name)


def test_every_alert_is_listed_with_its_severity():
    files = ROOT.glob("charts/basalt/monitoring/*rules.yaml")
    groups = [group for each in files for group in yaml.safe_load(each.read_text())["groups"]]
    alerts = {(rule["alert"], rule["labels"]["severity"]) for each in groups for rule in each["rules"]}
    page = (ROOT / "docs/admin/monitoring.md").read_text()
    assert set(re.findall(r"^\| `(Basalt\w+)` \| (\w+)", page, re.MULTILINE)) == alerts


def test_no_metric_is_declared_outside_the_catalog():
    declaration = re.compile(r"MetricFamily\(|(?:Counter|Gauge|Histogram|Summary)\(\s*f?\"basalt_")
    sources = SOURCE.rglob("*.py")
    assert [each.name for each in sources if declaration.search(each.read_text())] == ["catalog.py"]


def test_every_source_file_that_is_named_exists():
    pages = ROOT / "CONTRIBUTING.md", *ROOT.glob("docs/internals/*.md")
    named = [each for page in pages for each in re.findall(r"`([a-z_]+/[a-z_/.-]+)`", page.read_text())]
    missing = [each for each in named if not any((top / each).exists() for top in (ROOT, SOURCE))]
    assert named and [each for each in missing if not each.startswith("basalt/")] == []  # Those are labels.
