import re

import pytest
from markdown_it import MarkdownIt

from repair.engine.rights import to_check
from repair.registry import CODES
from tests.support.manifests import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def html(page):
    return MarkdownIt("commonmark").enable("table").render(page.read_text())


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"<h\d>(.*?)</h\d>", html(page))
    return {re.sub(r"<.*?>|[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_page_and_a_heading(page):
    for link in re.findall(r'href="([^":]*)"', html(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / (path or page.name)
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in ROOT.glob("docs/*.md") if f"](docs/{page.name}) |" not in readme] == []


def test_every_right_to_look_has_its_reason():
    table = (ROOT / "docs/safety.md").read_text().partition("## Rights to read")[2].partition("\n## ")[0]
    documented = {
        (verb, resource)
        for resources, verbs in re.findall(r"^\| (`.*?) \| (.*?) \|", table, re.M)
        for resource in re.findall(r"`(\w+)`", resources)
        for verb in verbs.split(", ")
    }
    assert documented == {(each.verb, each.plural) for code in CODES.values() for each in to_check(code)}
