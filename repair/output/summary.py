"""What a report ends with, whatever the format: what was not checked, the errors, and the counts."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from repair.model.grouping import grouped
from repair.model.report import Outcome, Report, State, Verdict
from repair.model.words import counted, some, tally
from repair.output import findings
from repair.output.blocks import Entry, Line, Section
from repair.output.terminal import printable

_COLLECT = "Add this command's output with another --from. ConfigMaps with data, and empty kinds, stay unknown."
_NOUNS = {"ClusterServiceVersion": "CSV", "ConfigMap": "lock", "Endpoints": "lock", "Lease": "lock"}
#: How a cluster's result is counted, the best first.
_RESULTS = {
    "ok": "ok",
    "not proved": "not proved",
    "incomplete": "incomplete",
    "fails": "fails",
    "findings": "with findings",
    "error": "with errors",
}


def gaps(report: Report) -> list[list[Entry]]:
    """What was not checked, how to save what files lack, and the errors."""
    how = Entry("NOT SAVED", _COLLECT, [Section("Run", [printable(report.collect or "")], verbatim=True)])
    return [list(unchecked(report)), [how] if report.collect else [], list(errors(report))]


def brief_gaps(report: Report) -> list[Entry]:
    """Only the reasons, and each of them once."""
    messages = {each.message for each in report.errors}
    others = replace(report, unchecked=[each for each in report.unchecked if each.reason not in messages])
    return [*(each._replace(sections=()) for each in unchecked(others)), *errors(report)]


def unchecked(report: Report) -> Iterator[Entry]:
    """Each reason, with the checks that it stopped."""
    for reason, same in sorted(grouped((each.reason, each) for each in report.unchecked).items()):
        namespaces = some(sorted({each.namespace for each in same if each.namespace}))
        codes = Section("Checks", [", ".join(dict.fromkeys(each.code for each in same))])
        yield Entry("NOT CHECKED", f"{reason} (in {namespaces})" if namespaces else reason, [codes])


def errors(report: Report) -> Iterator[Entry]:
    """Each message once, with its request if it has just one. A refusal names its request itself."""
    for message, same in grouped((each.message, each) for each in report.errors).items():
        [request, *others] = {f"{each.verb} {each.resource}" for each in same}
        is_plain = others or same[0].status == 403 or same[0].verb in ("run", "read")
        yield Entry("ERROR", message if is_plain else f"{request}: {message}")


def closing(report: Report) -> list[Line]:
    verdict = _outcomes(report) if report.findings else _without_findings(report)
    return [*failing_plans(report), verdict, *totals([report])]


def status_closing(report: Report) -> list[Line]:
    lines = [*failing_plans(report), *incomplete(report)]
    if report.findings:
        found = counted(len(report.findings), "finding")
        lines.append(Line(f"{found}. For the details, run this again with --dry-run in place of status."))
    none = "No operators were found." if _read_the_operators(report) else "The operators were not read."
    return lines + (totals([report]) or [Line(none)])


def failing_plans(report: Report) -> list[Line]:
    names = [f"{each.namespace}/{each.name}" for each in report.plans if each.verdict == Verdict.FAILS]
    told = f"{counted(len(names), 'waiting plan')} would fail: {some(names, 3)}."
    return [Line(f"{told} The preflight command gives the reasons.", "red")] if names else []


def fleet_closing(reports: Sequence[Report]) -> list[Line]:
    results = tally((_RESULTS[result(each)] for each in reports), _RESULTS.values())
    return [Line(f"{counted(len(reports), 'cluster')}: {results}.", "bold"), *totals(reports)]


def result(report: Report) -> str:
    """The worst that can be said of a cluster, in a word."""
    given = {each.verdict for each in report.verdicts}
    worst_first = {
        "error": report.errors,
        "findings": report.findings,
        "fails": Verdict.FAILS in given,
        "incomplete": incomplete(report) or Verdict.UNKNOWN in given,
        "not proved": report.judged == "operators" and not _nothing_is_stuck(report),
    }
    return next((word for word, applies in worst_first.items() if applies), "ok")


def states(reports: Sequence[Report]) -> str:
    return tally((each.state for report in reports for each in report.operators), reversed(State))


def verdicts(reports: Sequence[Report]) -> str:
    return tally((each.verdict for report in reports for each in report.verdicts), Verdict)


def totals(reports: Sequence[Report]) -> list[Line]:
    counts = [
        (sum(len(each.operators) for each in reports), "operator", states),
        (sum(len(each.plans) for each in reports if each.judged == "plans"), "waiting plan", verdicts),
        (sum(len(each.paths) for each in reports), "upgrade path", verdicts),
    ]
    return [Line(f"{counted(total, noun)}: {split(reports)}.", "bold") for total, noun, split in counts if total]


def _nothing_is_stuck(report: Report) -> bool:
    """An operator that is still under way, or that was not judged, may well be stuck."""
    settled = (State.HEALTHY, State.UNMANAGED, State.AWAITING_APPROVAL)
    return _read_the_operators(report) and all(each.state in settled for each in report.operators)


def _read_the_operators(report: Report) -> bool:
    """With only some checks or rights, a run may never read them, and then lists none."""
    return bool(report.operators) or bool({"Subscription", "ClusterExtension"} & report.examined.keys())


def incomplete(report: Report) -> list[Line]:
    """One line, or none."""
    lacking = [counted(len({each.message for each in report.errors}), "error")] if report.errors else []
    if codes := {each.code for each in report.unchecked}:
        lacking.append(f"{counted(len(codes), 'check')} could not run everywhere")
    elif report.not_judged:
        lacking.append(report.not_judged)
    return [Line(f"Incomplete: {'; '.join(lacking)}.", "yellow")] if lacking else []


def _without_findings(report: Report) -> Line:
    seen: Counter[str] = Counter()
    for kind, count in report.examined.items():
        seen["webhook" if "Webhook" in kind else _NOUNS.get(kind, kind)] += count
    checked = f" Checked {', '.join(counted(count, noun) for noun, count in seen.items())}." if seen else ""
    if lacking := incomplete(report):
        unseen = " Nothing could be checked." if report.unchecked else ""
        return Line(lacking[0].text + (f" Found nothing in the rest.{checked}" if seen else unseen), "yellow")
    if _nothing_is_stuck(report):
        return Line(f"Nothing is stuck.{checked}", "green")
    if report.operators:
        return Line(f"No findings, but not every operator is proved healthy.{checked}", "yellow")
    return Line(f"No findings.{checked}")


def _outcomes(report: Report) -> Line:
    outcomes = tally(map(findings.outcome_word, report.findings), ("approved", *Outcome))
    unconfirmed = sum(each.unconfirmed for each in report.findings)
    sentences = [
        f"{counted(len(report.findings), 'finding')}: {outcomes}.",
        f"{counted(unconfirmed, 'repair')} not confirmed." if unconfirmed else "",
        *(each.text for each in incomplete(report)),
        "Nothing was written." if report.dry_run != "none" else "",
    ]
    return Line(" ".join(filter(None, sentences)), "bold")
