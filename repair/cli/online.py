"""The command's run against a cluster."""

import os
import time
from collections.abc import Callable
from concurrent.futures import wait
from dataclasses import replace
from datetime import UTC, datetime

from repair.cli.console import Console
from repair.cli.options import Options, UsageError, pod_namespace
from repair.cli.signals import stopping_on_signals
from repair.engine.access import Connection
from repair.engine.live import Run
from repair.engine.observer import Observer
from repair.engine.scanning.scan import as_report, nothing_checked
from repair.gateway.budget import Budget
from repair.gateway.connect import connect, find_context
from repair.gateway.failure import ApiFailure
from repair.gateway.kubeconfig import BadConfig, KubeContext
from repair.gateway.transport import Transport, in_background
from repair.model.fields import Fields
from repair.model.report import Error, Report
from repair.model.snapshot import Snapshot
from repair.model.urls import without_credentials

_MODES = {"none": "repairing", "client": "dry run, reading only", "server": "server-side dry run"}


def session(options: Options, console: Console, use: Callable[[Connection], Report]) -> Report:
    """Connects, and hands the connection to `use`. A signal stops that through its budget."""
    budget, namespace = Budget(options.timeout.total_seconds()), pod_namespace()
    console.stopped = lambda: budget.stopped

    def work(transport: Transport) -> Report:
        with stopping_on_signals(budget.stop):
            return use(Connection(transport, budget, console, namespace))

    return connected(options, budget, console, work)


def scan(options: Options, console: Console) -> Report:
    began = time.monotonic()
    runs: list[Run] = []

    def work(to: Connection) -> Report:
        runs.append(Run(to, options))
        return runs[0].execute()

    report = session(options, console, work)
    # A run that stood down saw nothing, and would wipe the figures of the one that is at work.
    if options.pushgateway and not any(run.stood_down for run in runs):
        push(options.pushgateway, report, options, time.monotonic() - began, console)
    return report


def connected(options: Options, budget: Budget, observer: Observer, work: Callable[[Transport], Report]) -> Report:
    try:
        context = find_context(options.kubeconfig, options.context, os.environ)
        context = _sparing_the_terminal(context) if options.contexts else context
        server = without_credentials(context.cluster["server"])
        transport = connect(context.impersonating(options.as_user, options.as_group), budget, observer.warn)
    except BadConfig as error:
        raise UsageError(str(error)) from None
    except ApiFailure as failure:
        report = not_reached(options, server, Error("get", "credentials", None, None, failure.message))
    else:
        where = f"namespace {', '.join(options.namespace)}" if options.namespace else "all namespaces"
        observer.info(f"Context {context.name}, server {server}, {where}: {_MODES[options.dry_run]}")
        report = work(transport)
    return replace(report, context=context.name)


def _sparing_the_terminal(context: KubeContext) -> KubeContext:
    """Plugins take the terminal one at a time, so in a fleet one that hangs would keep every other cluster waiting."""
    plugin = Fields(context.user).child("exec")
    if not plugin or plugin.text("interactiveMode") == "Always":
        return context
    return context._replace(user=context.user | {"exec": plugin.raw | {"interactiveMode": "Never"}})


def not_reached(options: Options, server: str | None, error: Error) -> Report:
    results = nothing_checked(options, "the cluster was not reached")
    results.errors.append(error)
    return replace(as_report(results, server, Snapshot(datetime.now(UTC)), options), context=options.context)


def push(url: str, report: Report, options: Options, seconds: float, observer: Observer) -> None:
    from repair.output import metrics

    group = metrics.grouping(report, options, pod_namespace())
    if options.contexts and options.context:
        group["context"] = metrics.label(options.context)
    pushing = in_background(lambda: metrics.push(url, report, seconds, group))
    problem = pushing.exception() if wait([pushing], metrics.TIMEOUT).done else "it did not answer in time"
    if problem:
        observer.warn(f"Metrics were not pushed to the Pushgateway at {without_credentials(url)}: {problem}")
