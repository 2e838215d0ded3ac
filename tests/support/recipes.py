"""The code blocks of the docs."""

import re

from tests.support.manifests import ROOT


def recipe(heading, language="sh"):
    section = (ROOT / "docs/recipes.md").read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
    [block] = re.findall(rf"```{language}\n(.*?)```", section, re.S)
    return block


def documented(command):
    """The first block of docs/install.md that has this command."""
    blocks = re.findall(r"```\w+\n(.*?)```", (ROOT / "docs/install.md").read_text(), re.S)
    return next(block for block in blocks if command in block)
