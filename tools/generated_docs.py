"""Rewrites the part of docs/checks.md that comes from the checks themselves."""

from pathlib import Path

from repair.output.explain import markdown

PAGE = Path(__file__).parents[1] / "docs" / "checks.md"
MARK = "<!-- The rest of this page is written by `make docs`. -->\n"


def expected():
    return f"{PAGE.read_text().partition(MARK)[0]}{MARK}\n{markdown()}"


if __name__ == "__main__":
    PAGE.write_text(expected())
