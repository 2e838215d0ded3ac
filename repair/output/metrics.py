"""A run's figures, for a Pushgateway."""

import hashlib
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any
from urllib.parse import unquote, urlsplit

from prometheus_client import CollectorRegistry, Gauge, delete_from_gateway, push_to_gateway
from prometheus_client.exposition import basic_auth_handler

from repair.model.masking import masked_text
from repair.model.report import Finding, Outcome, Report, State, Verdict
from repair.model.urls import without_credentials
from repair.settings import Settings

JOB = "olm-repair"
TIMEOUT = 5.0
#: The findings that get a series of their own. The rest share one for each code and outcome.
MOST_NAMED = 100
_MOST_IN_A_LABEL = 3
MOST_OPERATORS = 500
_LONGEST_LABEL = 253
_COMPLETE = {"run": "complete"}
_FINDING = ("code", "outcome", "namespace", "kind", "name", "operator")
_OPERATOR = ("operator", "namespace", "package", "channel", "state", "running", "available", "approval", "pin")
_PLAN = ("code", "namespace", "name", "csv")


def grouping(report: Report, settings: Settings, pod_namespace: str, cluster_id: str = "") -> dict[str, str]:
    """One group for each instance. Going from dry runs to repairs keeps the group, and leaves no stale one."""
    scope = (report.cluster, settings.namespace, settings.exclude_namespace, settings.checks, settings.skip_checks)
    digest = hashlib.sha256(f"{scope}{cluster_id}".encode()).hexdigest()[:8]
    return {"instance": pod_namespace or "external", "scope": digest}


#: Its name, its help, the names of its labels, and its value by the values of those.
_Metric = tuple[str, str, Sequence[str], Mapping[Any, float]]


def push(url: str, report: Report, seconds: float, group: dict[str, str]) -> None:
    """Each push replaces its whole group, so a finding that is gone leaves no series."""
    _put(url, group, _metrics(report, seconds))
    if not report.errors:
        # In a group of its own, so that a run with errors does not wipe it.
        name, about = "last_complete_run_timestamp_seconds", "When a run last ended without errors."
        _put(url, group | _COMPLETE, [(name, about, [], {(): report.now.timestamp()})])


def _metrics(report: Report, seconds: float) -> list[_Metric]:
    findings = Counter((each.code, each.outcome) for each in report.findings)
    states = {(state,): sum(each.state == state for each in report.operators) for state in State}
    verdicts = {(verdict,): sum(each.verdict == verdict for each in report.plans) for verdict in Verdict}
    unchecked = Counter((each.code,) for each in report.unchecked)
    left = sum(each.needs_attention and each.outcome == Outcome.REPORTED for each in report.findings)
    return [
        ("findings", "Findings of the last run.", ["code", "outcome"], findings),
        ("open_finding", "Findings that need attention, by object.", _FINDING, Counter(_open_findings(report))),
        ("operators", "Operators in each state.", ["state"], states),
        ("operator_info", "Each operator, with its versions.", _OPERATOR, dict.fromkeys(_operators(report), 1)),
        ("waiting_plans", "InstallPlans that await approval.", ["verdict"], verdicts),
        ("failing_plan", "Waiting plans that would fail, by name.", _PLAN, Counter(_failing_plans(report))),
        ("unchecked", "Places where a check could not run.", ["code"], unchecked),
        ("needs_a_person", "Reported findings that did not opt out.", [], {(): left}),
        ("errors", "Errors of the last run.", [], {(): len(report.errors)}),
        ("duration_seconds", "How long the last run took.", [], {(): seconds}),
    ]


def label(text: str) -> str:
    """An alert puts its labels into a page, a chat message and a command."""
    return re.sub(r"[^A-Za-z0-9._:/@+-]", "_", masked_text(text)[:_LONGEST_LABEL])


def _joined(names: Sequence[str]) -> str:
    return ",".join(map(label, names[:_MOST_IN_A_LABEL]))


def _open_findings(report: Report) -> Iterator[tuple[str, ...]]:
    left = [each for each in report.findings if each.needs_attention]
    # A flood of one code must not take the names of the others. The order is stable, so alerts keep their series.
    sizes = Counter(each.code for each in left)
    left.sort(key=lambda each: (each.outcome != Outcome.FAILED, sizes[each.code]))
    for each in left[:MOST_NAMED]:
        namespace, operators = _whose(each, report, alone=sizes[each.code] == 1)
        yield each.code, each.outcome, label(namespace), each.kind, label(each.name), _joined(operators)
    yield from ((each.code, each.outcome, "", "", "", "") for each in left[MOST_NAMED:])


def _operators(report: Report) -> Iterator[tuple[str, ...]]:
    """Over the cap, those that are healthy and up to date are left out first."""
    ranked = sorted(report.operators, key=lambda it: (it.state == State.HEALTHY, it.available in (None, it.running)))
    return (
        (label(it.name), *(label(getattr(it, name) or "") for name in _OPERATOR[1:])) for it in ranked[:MOST_OPERATORS]
    )


def _failing_plans(report: Report) -> Iterator[tuple[str, ...]]:
    failing = [each for each in report.plans if each.verdict == Verdict.FAILS]
    for each in failing[:MOST_NAMED]:
        yield each.blockers[0].code, label(each.namespace), label(each.name), _joined(each.csvs)
    yield from ((each.blockers[0].code, "", "", "") for each in failing[MOST_NAMED:])


def _whose(finding: Finding, report: Report, alone: bool) -> tuple[str, list[str]]:
    """The namespace, and the operators that the finding is about or else those that it holds up."""
    concerned = [each for each in report.operators if finding.code in each.findings]
    near = [each for each in concerned if finding.namespace in (None, each.namespace)]
    victims = {(each.namespace, each.name) for each in finding.blocks}
    own = [each for each in near if finding.name in (each.name, each.csv)]
    blocked = [
        each
        for each in concerned
        if victims & {(each.namespace, each.name), (each.namespace, each.csv), ("", each.extension)}
    ]
    operators = own or blocked or (concerned if alone else near if len(near) == 1 else [])
    namespaces = {each.namespace for each in operators}
    namespace = finding.namespace or (namespaces.pop() if len(namespaces) == 1 else "")
    return namespace, sorted({each.package or each.name for each in operators})


def delete(url: str, group: dict[str, str]) -> None:
    for key in (group, group | _COMPLETE):
        delete_from_gateway(without_credentials(url), JOB, key, TIMEOUT, _handler(url))


def _put(url: str, group: dict[str, str], metrics: list[_Metric]) -> None:
    registry = CollectorRegistry()
    for name, about, labels, series in metrics:
        gauge = Gauge(f"olm_repair_{name}", about, labels, registry=registry)
        for values, number in series.items():
            (gauge.labels(*values) if labels else gauge).set(number)
    push_to_gateway(without_credentials(url), JOB, registry, group, TIMEOUT, _handler(url))


def _handler(url: str) -> Callable[..., Callable[[], None]]:
    parts = urlsplit(url)
    user, password = (each and unquote(each) for each in (parts.username, parts.password))
    return partial(basic_auth_handler, username=user, password=password)
