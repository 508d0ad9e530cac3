"""The manual keeps up with the code."""

import re
from pathlib import Path

from basalt.api.reasons import Reason

ROOT = Path(__file__).parents[2]


def test_troubleshooting_answers_every_reason():
    table = (ROOT / "docs/troubleshooting.md").read_text().partition("## Reasons")[2]
    assert set(re.findall(r"^\| `(\w+)`", table, re.MULTILINE)) == set(Reason)


def test_every_link_between_pages_leads_somewhere():
    for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")):
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            path = page.parent / target if target else page
            assert path.exists(), f"{page.name} links to {target}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
                slugs = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
                assert anchor in slugs, f"{page.name} links to {target}#{anchor}"
