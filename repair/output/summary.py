"""What a report ends with, whatever the format: what was not seen, and the counts."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from repair.model.grouping import grouped
from repair.model.report import Outcome, Report, State, Verdict
from repair.model.words import counted, some, tally
from repair.output import findings

COLLECT = "Add this command's output with another --from. ConfigMaps with data, and empty kinds, stay unknown."
_NOUNS = {"ClusterServiceVersion": "CSV", "ConfigMap": "lock", "Endpoints": "lock", "Lease": "lock"}


class Line(NamedTuple):
    text: str
    style: str = ""


def unchecked(report: Report) -> Iterator[tuple[str, str]]:
    """Each reason, with the codes that it kept from looking."""
    for reason, gaps in sorted(grouped((each.reason, each) for each in report.unchecked).items()):
        namespaces = some(sorted({each.namespace for each in gaps if each.namespace}))
        yield f"{reason} (in {namespaces})" if namespaces else reason, ", ".join({each.code: None for each in gaps})


def errors(report: Report) -> Iterator[str]:
    """Each message once, with its request if it has just one."""
    for message, same in grouped((each.message, each) for each in report.errors).items():
        [request, *others] = {f"{each.verb} {each.resource}" for each in same}
        is_plain = others or request in message or same[0].verb in ("run", "read")
        yield message if is_plain else f"{request}: {message}"


def closing(report: Report) -> list[Line]:
    verdict = _outcomes(report) if report.findings else _without_findings(report)
    return [*failing_plans(report), verdict, *_operators([report])]


def status_closing(report: Report) -> list[Line]:
    lines = failing_plans(report) + ([Line(incomplete(report), "yellow")] if incomplete(report) else [])
    if report.findings:
        found = counted(len(report.findings), "finding")
        lines.append(Line(f"{found}. For the details, run olm-repair with --dry-run in place of status."))
    none = "No operators were found." if _read_the_operators(report) else "The operators were not read."
    return lines + (_operators([report]) or [Line(none)])


def failing_plans(report: Report) -> list[Line]:
    names = [f"{each.namespace}/{each.name}" for each in report.plans if each.verdict == Verdict.FAILS]
    told = f"{counted(len(names), 'waiting plan')} would fail: {some(names, 3)}."
    return [Line(f"{told} For the reasons, run olm-repair preflight.", "red")] if names else []


def fleet_closing(reports: Sequence[Report]) -> list[Line]:
    return [cluster_count(reports, result), *_operators(reports)]


def cluster_count(reports: Sequence[Report], result_of: Callable[[Report], str]) -> Line:
    words = {"findings": "with findings", "error": "with errors"}
    order = ("ok", "not proved", "incomplete", "fails", *words.values())
    results = tally((words.get(each, each) for each in map(result_of, reports)), order)
    return Line(f"{counted(len(reports), 'cluster')}: {results}.", "bold")


def result(report: Report) -> str:
    """The worst that can be said of a cluster, in a word."""
    if report.errors:
        return "error"
    if report.findings:
        return "findings"
    return "incomplete" if incomplete(report) else "ok" if _nothing_is_stuck(report) else "not proved"


def states(reports: Sequence[Report]) -> str:
    return tally((each.state for report in reports for each in report.operators), reversed(State))


def _operators(reports: Sequence[Report]) -> list[Line]:
    total = sum(len(report.operators) for report in reports)
    counts = f"{counted(total, 'operator')}: {states(reports)}"
    return [Line(f"{counts}.", "bold")] if total else []


def _nothing_is_stuck(report: Report) -> bool:
    """An operator that is still under way, or that was not judged, may well be stuck."""
    settled = (State.HEALTHY, State.UNMANAGED, State.AWAITING_APPROVAL)
    return _read_the_operators(report) and all(each.state in settled for each in report.operators)


def _read_the_operators(report: Report) -> bool:
    """With only some checks or rights, a run may never read them, and then lists none."""
    return bool(report.operators) or bool({"Subscription", "ClusterExtension"} & report.examined.keys())


def incomplete(report: Report) -> str:
    gaps = [counted(len({each.message for each in report.errors}), "error")] if report.errors else []
    if codes := {each.code for each in report.unchecked}:
        gaps.append(f"{counted(len(codes), 'check')} could not look everywhere")
    elif report.not_judged:
        gaps.append(report.not_judged)
    return f"Incomplete: {'; '.join(gaps)}." if gaps else ""


def _without_findings(report: Report) -> Line:
    seen: Counter[str] = Counter()
    for kind, count in report.examined.items():
        seen["webhook" if "Webhook" in kind else _NOUNS.get(kind, kind)] += count
    looked = f" Looked at {', '.join(counted(count, noun) for noun, count in seen.items())}." if seen else ""
    if gaps := incomplete(report):
        unseen = " Nothing could be looked at." if report.unchecked else ""
        return Line(gaps + (f" Found nothing in the rest.{looked}" if seen else unseen), "yellow")
    if _nothing_is_stuck(report):
        return Line(f"Nothing is stuck.{looked}", "green")
    doubt = ", but not every operator is proved healthy" if report.operators else ""
    return Line(f"No findings{doubt}.{looked}", "yellow" if doubt else "")


def _outcomes(report: Report) -> Line:
    outcomes = tally(map(findings.outcome_word, report.findings), ("approved", *Outcome))
    unconfirmed = sum(each.unconfirmed for each in report.findings)
    sentences = [
        f"{counted(len(report.findings), 'finding')}: {outcomes}.",
        f"{counted(unconfirmed, 'repair')} not confirmed." if unconfirmed else "",
        incomplete(report),
        "Nothing was written." if report.dry_run != "none" else "",
    ]
    return Line(" ".join(filter(None, sentences)), "bold")
