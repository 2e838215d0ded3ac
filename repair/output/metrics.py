"""A run's figures, for a Pushgateway. No label holds text from the cluster's objects."""

import hashlib
from collections import Counter
from collections.abc import Callable
from urllib.parse import unquote, urlsplit

from prometheus_client import CollectorRegistry, Gauge, push_to_gateway
from prometheus_client.exposition import basic_auth_handler

from repair.model.report import Report
from repair.model.urls import without_credentials
from repair.settings import Settings

JOB = "olm-repair"
TIMEOUT = 5.0


def grouping(report: Report, settings: Settings, pod_namespace: str) -> dict[str, str]:
    """One group for each instance. Going from dry runs to repairs keeps the group, and leaves no stale one."""
    sight = (report.cluster, settings.namespace, settings.exclude_namespace, settings.checks, settings.skip_checks)
    return {"instance": pod_namespace or "external", "scope": hashlib.sha256(repr(sight).encode()).hexdigest()[:8]}


def push(url: str, report: Report, seconds: float, group: dict[str, str]) -> None:
    """Each push replaces its whole group, so a finding that is gone leaves no series."""
    registry = CollectorRegistry()
    findings = Gauge("olm_repair_findings", "Findings of the last run.", ["code", "outcome"], registry=registry)
    for labels, count in Counter((each.code, each.outcome) for each in report.findings).items():
        findings.labels(*labels).set(count)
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
        _put(url, group | {"run": "complete"}, registry)


def _put(url: str, group: dict[str, str], registry: CollectorRegistry) -> None:
    parts = urlsplit(url)

    def handler(
        url: str, method: str, timeout: float | None, headers: list[tuple[str, str]], data: bytes
    ) -> Callable[[], None]:
        user, password = (each and unquote(each) for each in (parts.username, parts.password))
        return basic_auth_handler(url, method, timeout, headers, data, user, password)

    push_to_gateway(without_credentials(url), JOB, registry, group, TIMEOUT, handler)
