"""A run's figures, for a Pushgateway."""

import hashlib
import re
from collections import Counter
from collections.abc import Callable
from functools import partial
from urllib.parse import unquote, urlsplit

from prometheus_client import CollectorRegistry, Gauge, delete_from_gateway, push_to_gateway
from prometheus_client.exposition import basic_auth_handler

from repair.model.report import Finding, Outcome, Report, State, Verdict
from repair.model.urls import without_credentials
from repair.settings import Settings

JOB = "olm-repair"
TIMEOUT = 5.0
#: The findings that get a series of their own. The rest share one for each code and outcome.
MOST_NAMED = 100
_MOST_PACKAGES = 3
MOST_OPERATORS = 500
_LONGEST_LABEL = 253
_COMPLETE = {"run": "complete"}


def grouping(report: Report, settings: Settings, pod_namespace: str, cluster_id: str = "") -> dict[str, str]:
    """One group for each instance. Going from dry runs to repairs keeps the group, and leaves no stale one."""
    scope = (report.cluster, settings.namespace, settings.exclude_namespace, settings.checks, settings.skip_checks)
    digest = hashlib.sha256(f"{scope}{cluster_id}".encode()).hexdigest()[:8]
    return {"instance": pod_namespace or "external", "scope": digest}


def push(url: str, report: Report, seconds: float, group: dict[str, str]) -> None:
    """Each push replaces its whole group, so a finding that is gone leaves no series."""
    registry = CollectorRegistry()
    findings = Gauge("olm_repair_findings", "Findings of the last run.", ["code", "outcome"], registry=registry)
    for labels, count in Counter((each.code, each.outcome) for each in report.findings).items():
        findings.labels(*labels).set(count)
    _name_what_is_left(report, registry)
    _name_the_plans(report, registry)
    _name_the_operators(report, registry)
    operators = Gauge("olm_repair_operators", "Operators in each state.", ["state"], registry=registry)
    states = Counter(each.state for each in report.operators)
    for state in State:
        operators.labels(state).set(states[state])
    unchecked = Gauge("olm_repair_unchecked", "Places where a check could not look.", ["code"], registry=registry)
    for code, count in Counter(each.code for each in report.unchecked).items():
        unchecked.labels(code).set(count)
    left = sum(each.needs_attention and each.outcome == "reported" for each in report.findings)
    Gauge("olm_repair_needs_a_person", "Reported findings that did not opt out.", registry=registry).set(left)
    Gauge("olm_repair_errors", "Errors of the last run.", registry=registry).set(len(report.errors))
    Gauge("olm_repair_duration_seconds", "How long the last run took.", registry=registry).set(seconds)
    _put(url, group, registry)
    if not report.errors:
        # In a group of its own, so that a run with errors does not wipe it.
        registry = CollectorRegistry()
        name = "olm_repair_last_complete_run_timestamp_seconds"
        Gauge(name, "When a run last ended without errors.", registry=registry).set(report.now.timestamp())
        _put(url, group | _COMPLETE, registry)


def label(text: str) -> str:
    """An alert puts its labels into a page, a chat message and a command."""
    return re.sub(r"[^A-Za-z0-9._:/@+-]", "_", text[:_LONGEST_LABEL])


def _name_what_is_left(report: Report, registry: CollectorRegistry) -> None:
    names = ["code", "outcome", "namespace", "kind", "name", "operator"]
    gauge = Gauge("olm_repair_open_finding", "Findings that need attention, by object.", names, registry=registry)
    left = [each for each in report.findings if each.needs_attention]
    # A flood of one code must not take the names of the others. The order is stable, so alerts keep their series.
    sizes = Counter(each.code for each in left)
    left.sort(key=lambda each: (each.outcome != Outcome.FAILED, sizes[each.code]))
    for each in left[:MOST_NAMED]:
        namespace, operators = _whose(each, report, alone=sizes[each.code] == 1)
        named = ",".join(map(label, operators[:_MOST_PACKAGES]))
        gauge.labels(each.code, each.outcome, label(namespace), each.kind, label(each.name), named).inc()
    for each in left[MOST_NAMED:]:
        gauge.labels(each.code, each.outcome, "", "", "", "").inc()


def _name_the_operators(report: Report, registry: CollectorRegistry) -> None:
    names = ["namespace", "operator", "package", "channel", "state", "running", "available", "approval", "pin"]
    gauge = Gauge("olm_repair_operator_info", "Each operator, with its versions.", names, registry=registry)
    # Over the cap, those that are healthy and up to date go first. `olm_repair_operators` still counts them.
    ranked = sorted(report.operators, key=lambda it: (it.state == State.HEALTHY, it.available in (None, it.running)))
    for each in ranked[:MOST_OPERATORS]:
        values = (each.namespace, each.name, *(getattr(each, name) for name in names[2:]))
        gauge.labels(*(label(value or "") for value in values)).set(1)


def _name_the_plans(report: Report, registry: CollectorRegistry) -> None:
    plans = Gauge("olm_repair_waiting_plans", "InstallPlans that await approval.", ["verdict"], registry=registry)
    for verdict in Verdict:
        plans.labels(verdict).set(sum(each.verdict == verdict for each in report.plans))
    names = ["code", "namespace", "name", "csv"]
    gauge = Gauge("olm_repair_failing_plan", "Waiting plans that would fail, by name.", names, registry=registry)
    failing = [each for each in report.plans if each.verdict == Verdict.FAILS]
    for each in failing[:MOST_NAMED]:
        csvs = ",".join(map(label, each.csvs[:_MOST_PACKAGES]))
        gauge.labels(each.blockers[0].code, label(each.namespace), label(each.name), csvs).inc()
    for each in failing[MOST_NAMED:]:
        gauge.labels(each.blockers[0].code, "", "", "").inc()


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


def _put(url: str, group: dict[str, str], registry: CollectorRegistry) -> None:
    push_to_gateway(without_credentials(url), JOB, registry, group, TIMEOUT, _handler(url))


def _handler(url: str) -> Callable[..., Callable[[], None]]:
    parts = urlsplit(url)
    user, password = (each and unquote(each) for each in (parts.username, parts.password))
    return partial(basic_auth_handler, username=user, password=password)
