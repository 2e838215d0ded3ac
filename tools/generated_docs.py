"""Rewrites the part of docs/checks.md that comes from the checks themselves."""

from pathlib import Path

from repair.checks.locks.protected import PROTECTED
from repair.registry import CODES, REPAIRS

PAGE = Path(__file__).parents[1] / "docs" / "checks.md"
START = "<!-- From here, `make docs` writes this page. -->\n"
END = "<!-- Up to here, `make docs` writes this page. -->\n"


def entry(code):
    parts = {"Symptom": code.symptom, "Cause": code.cause}
    repair = REPAIRS.get(code)
    parts |= {"Repair": repair.remedy, "Risk": repair.risk} if repair else {"What to do": code.remedy}
    items = "".join(f"- **{label}:** {text}\n" for label, text in parts.items()).replace("*-lock", "`*-lock`")
    return f"### {code.name}\n\n{code.title}.\n\n{items}"


def entries():
    repaired = [code for code in CODES.values() if code in REPAIRS]
    groups = {
        "Repaired by default": [code for code in repaired if REPAIRS[code].default],
        "Repaired on request": [code for code in repaired if not REPAIRS[code].default],
        "Only reported": [code for code in CODES.values() if code not in REPAIRS],
    }
    for heading, codes in groups.items():
        yield f"## {heading}\n"
        yield from map(entry, codes)


def protected_locks():
    table = "## Locks that are never touched\n\n| Whose | Why | Matched by |\n|---|---|---|\n"
    for rule in PROTECTED:
        globs = ", ".join(f"`{glob}`" for glob in dict.fromkeys((*rule.names, *rule.marks, *rule.owners)))
        table += f"| {rule.who} | {rule.reason} | {globs} |\n"
    return table


def expected():
    page = PAGE.read_text()
    return "\n".join([page.partition(START)[0] + START, *entries(), protected_locks(), END + page.partition(END)[2]])


if __name__ == "__main__":
    PAGE.write_text(expected())
