"""Whatever points into the manual leads somewhere, and no page is left out of it."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
MANUAL = sorted(ROOT.glob("docs/**/*.md"))
EXAMPLES = [each for each in ROOT.glob("examples/**/*.md") if "node_modules" not in each.parts]
SOURCES = (".github", "benchmarks", "charts", "examples", "operator", "scripts", "tests")


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def links(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        yield (page.parent / target).resolve() if target else page, anchor


def mentions(file):
    """Paths that a comment or a message gives in plain text."""
    for target, anchor in re.findall(rb"(?<![\w/])(docs/[\w/-]+\.md)#?([\w-]*)", file.read_bytes()):
        yield ROOT / target.decode(), anchor.decode()


def resolves(path, anchor):
    if not (anchor and path.exists()):
        return path.exists()
    headings = re.findall(r"^#+ (.*)", prose(path), re.MULTILINE)
    return anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_every_link_and_anchor_resolves():
    found = [(page, link) for page in (*ROOT.glob("*.md"), *MANUAL, *EXAMPLES) for link in links(page)]
    assert found and [(page.name, link) for page, link in found if not resolves(*link)] == []


def test_every_page_that_the_source_names_exists():
    files = [
        each
        for folder in SOURCES
        for each in (ROOT / folder).rglob("*")
        if each.is_file() and not {"node_modules", "__pycache__"} & set(each.parts)
    ]
    found = [(file, link) for file in (*files, ROOT / "CONTRIBUTING.md") for link in mentions(file)]
    assert found and [(file.name, link) for file, link in found if not resolves(*link)] == []


def test_the_readme_leads_to_every_page():
    assert set(MANUAL) - {path for path, _ in links(ROOT / "README.md")} == set()
