"""What is said about one finding, whatever the format."""

import json
import textwrap
from collections.abc import Iterator
from typing import Any

from repair.model.change import Change
from repair.model.report import Finding, Outcome, Reason, Report
from repair.model.times import brief
from repair.model.words import full_name, some
from repair.output.blocks import Entry, Section
from repair.output.terminal import WIDTH, Pen

_REASONS = {
    Reason.NO_SAFE_REPAIR: "needs a person",
    Reason.NOT_ENABLED: "not enabled; allow it with --repair default,{code}",
    Reason.UNKNOWN: "the repair rests on something unknown",
    Reason.OPTED_OUT: "opted out by olm-repair/ignore",
    Reason.CAP: "over --max-changes",
    Reason.LOCAL_INSTANCE: "left to the namespace's own olm-repair",
    Reason.CHANGED: "it changed before the write",
    Reason.DECLINED: "declined",
    Reason.STOPPED: "the run stopped writing",
    Reason.WOULD_UPGRADE: "held by --hold-upgrades, since it may start an automatic upgrade",
    Reason.NOT_CHOSEN: "not chosen by the plan or by --only",
}
_STARTS = {"Manual": " (Manual, waits for approval)", "Automatic": " (Automatic, starts at once)"}
#: What is left of a line for a step in words, after its label and number.
_SENTENCE = WIDTH - 17
_UNCONFIRMED = "Not confirmed: the controller gave no sign that it accepted the change. Check the status."


def in_order(report: Report) -> list[Finding]:
    """What can be repaired first, then what blocks the most."""

    def rank(finding: Finding) -> tuple[bool, bool, int, bool]:
        is_left = finding.outcome not in (Outcome.REPAIRED, Outcome.PLANNED, Outcome.FAILED)
        return is_left, not finding.changes, -len(finding.blocks), not finding.blocking

    return sorted(report.findings, key=rank)


def outcome_word(finding: Finding) -> str:
    """A routine upgrade repairs nothing."""
    return "approved" if finding.is_approval and finding.outcome == Outcome.REPAIRED else finding.outcome


def title(finding: Finding) -> str:
    return f"{finding.code}  {full_name(finding.kind, finding.namespace, finding.name)}"


def age(finding: Finding, report: Report) -> str:
    return brief(report.now - finding.since) if finding.since else ""


def entries(report: Report, pen: Pen) -> list[list[Entry]]:
    """A block for each finding."""
    return [[entry(each, report, pen)] for each in in_order(report)]


def entry(finding: Finding, report: Report, pen: Pen) -> Entry:
    victims = [full_name(each.kind, each.namespace, each.name) for each in finding.blocks]
    commands = [pen(command, "dim") for command in finding.commands if _needs_command(finding, report)]
    what, how = ("Status", "Action") if finding.is_approval else ("Problem", "Repair")
    every = [
        Section(what, [finding.summary]),
        Section("Blocks", [some(victims)] if victims else []),
        Section("Evidence", finding.evidence),
        Section("Reason", [_why_left(finding)]),
        Section(how if finding.changes else "To do", [finding.advice]),
        Section("Upgrades", _upgrades(finding)),
        Section("Change", list(_steps(finding, pen)), verbatim=True),
        Section("Result", [_UNCONFIRMED] if finding.unconfirmed else []),
        Section("Run" if finding.changes else "Next", commands, verbatim=True),
    ]
    outcome = outcome_word(finding) + " (not confirmed)" * finding.unconfirmed
    return Entry(
        outcome.upper(),
        title(finding),
        [each for each in every if any(each.lines)],
        f"for {age(finding, report)}" if finding.since else "",
    )


def _needs_command(finding: Finding, report: Report) -> bool:
    """The kubectl line of a single step has fewer guards than the tool, so it is for where the tool cannot help."""
    tool_can_do_it = len(finding.changes) == 1 and report.cluster is not None and finding.outcome != Outcome.FAILED
    return not (tool_can_do_it or finding.outcome == Outcome.REPAIRED)


def _why_left(finding: Finding) -> str:
    if finding.outcome == Outcome.WAITING:
        return "it is younger than " + ("olm-repair/approve-after or --min-age" if finding.is_approval else "--min-age")
    return _REASONS[Reason(finding.reason)].format(code=finding.code) if finding.reason else ""


def _upgrades(finding: Finding) -> list[str]:
    if finding.upgrades is None:
        return ["Cannot tell which upgrades this repair starts."] if finding.changes else []
    return [
        f"{each.subscription}: {each.from_ or '(not installed)'} -> {each.to}{_STARTS.get(each.approval, '')}"
        for each in finding.upgrades
    ]


def _steps(finding: Finding, pen: Pen) -> Iterator[str]:
    own = (finding.kind, finding.namespace, finding.name)
    targets = [(each.kind, each.namespace, each.name) for each in finding.changes]
    # Once one step names its object, a step that named none would seem to go on with that one.
    names_objects = any(each != own for each in targets)
    for number, (change, target) in enumerate(zip(finding.changes, targets, strict=True), 1):
        lines = list(_difference(change, pen)) or ["write it again, with the same values"]
        if names_objects and (change.after is not None or change.description):
            whom = f"Every {change.kind}" if change.name == "*" else full_name(*target)
            lines = [pen(f"{whom}:"), *(f"  {line}" for line in lines)]
        mark = f"{number}. " if len(targets) > 1 else ""
        yield from (mark + lines[0], *(" " * len(mark) + line for line in lines[1:]))


def _difference(change: Change, pen: Pen) -> Iterator[str]:
    if change.description:
        yield from map(
            pen, textwrap.wrap(change.description, _SENTENCE, break_long_words=False, break_on_hyphens=False)
        )
    elif change.after is None:
        yield pen(f"delete {full_name(change.kind, change.namespace, change.name)}", "red")
    else:
        for path, old, new in _leaves(change.before, change.after, ""):
            if old != new and not path.endswith(".lastUpdated"):
                yield f"{pen(path)}: {pen(old, 'red')} -> {pen(new, 'green')}"


def _leaves(before: Any, after: Any, path: str) -> Iterator[tuple[str, str, str]]:
    if not isinstance(after, dict) or "name" in after:
        yield path, _shown(before), _shown(after)
    else:
        for key, value in after.items():
            yield from _leaves(
                before.get(key) if isinstance(before, dict) else None, value, f"{path}.{key}".lstrip(".")
            )


def _shown(value: Any) -> str:
    """A reference to a plan is shown by its name."""
    value = value.get("name", value) if isinstance(value, dict) else value
    return "(none)" if value is None else value if isinstance(value, str) and value else json.dumps(value)
