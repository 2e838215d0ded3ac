"""The checks in words, for `olm-repair explain`."""

import textwrap
from collections.abc import Iterable

from repair.checks.check import Code, Right
from repair.engine.rights import to_check, to_repair
from repair.model.grouping import grouped
from repair.output.terminal import WIDTH, Pen
from repair.registry import CODES, REPAIRS


def _by_default(code: Code) -> str:
    if code not in REPAIRS:
        return "reports"
    return "a command" if REPAIRS[code].commanded else "repairs" if REPAIRS[code].default else "opt-in repair"


def _rights(rights: Iterable[Right]) -> str:
    by_verb = grouped((each.verb, each.resource) for each in rights)
    return "; ".join(f"{verb} {', '.join(sorted(names))}" for verb, names in sorted(by_verb.items()))


def _sections(code: Code) -> list[tuple[str, str]]:
    repair = REPAIRS.get(code)
    opt_in = repair and not (repair.default or repair.commanded)
    enable = f"Enable it with --repair default,{code.name}." if opt_in else ""
    sections = [
        ("Symptom", code.symptom),
        ("Cause", code.cause),
        ("Repair", f"{repair.remedy} {enable}".strip()) if repair else ("What to do", code.remedy),
        ("Risk", repair.risk if repair else "None. It is only reported."),
        ("Rights to check", _rights(to_check(code))),
        ("Rights to repair" if repair else "Rights to warn", _rights(to_repair(code) - to_check(code))),
    ]
    return [(label, text) for label, text in sections if text]


def overview(pen: Pen) -> str:
    longest = max(map(len, CODES))
    rows = [f"{pen(name.ljust(longest), 'bold')} {_by_default(code):14} {code.title}" for name, code in CODES.items()]
    return "\n".join([*rows, "", "Run `olm-repair explain CODE` for the symptom, cause, repair, risk and rights.", ""])


def one(code: Code, pen: Pen, width: int) -> str:
    lines = [f"{pen(code.name, 'bold')} ({_by_default(code)}): {code.title}"]
    for label, text in _sections(code):
        body = textwrap.wrap(
            text, min(width, WIDTH), initial_indent="  ", subsequent_indent="  ", break_on_hyphens=False
        )
        lines += ["", pen(label, "bold"), *body]
    return "\n".join([*lines, ""])
