"""The command's run against a cluster."""

import os
import shlex
import signal
import time
from collections.abc import Iterator
from concurrent.futures import wait
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime

from repair.cli.arguments import UsageError
from repair.cli.console import Console
from repair.cli.options import Options, pod_namespace
from repair.engine.live import Run
from repair.engine.scan import as_report, nothing_checked
from repair.gateway.budget import Budget
from repair.gateway.connect import connect, find_context
from repair.gateway.failure import ApiFailure
from repair.gateway.kubeconfig import BadConfig
from repair.gateway.transport import in_background
from repair.model.report import Error, Report
from repair.model.snapshot import Snapshot
from repair.model.urls import without_credentials

_MODES = {"none": "repairing", "client": "dry run, reading only", "server": "server-side dry run"}


def run_online(options: Options, console: Console) -> Report:
    began = time.monotonic()
    budget, namespace, stood_down = Budget(options.timeout.total_seconds()), pod_namespace(), False
    try:
        context = find_context(options.kubeconfig, options.context, os.environ)
        server = without_credentials(context.cluster["server"])
        transport = connect(context, budget)
    except BadConfig as error:
        raise UsageError(str(error)) from None
    except ApiFailure as failure:
        results = nothing_checked(options, "there are no credentials")
        results.errors.append(Error("get", "credentials", None, None, failure.message))
        report = as_report(results, server, Snapshot(datetime.now(UTC)), options.dry_run)
    else:
        where = f"namespace {', '.join(options.namespace)}" if options.namespace else "all namespaces"
        console.info(f"Context {context.name}, server {server}, {where}: {_MODES[options.dry_run]}")
        run = Run(transport, options, budget, console, namespace)
        with _stopping_on_signals(budget, console):
            report = run.execute()
        stood_down = run.stood_down
    # A run that stood down saw nothing, and would wipe the figures of the one that is at work.
    if options.pushgateway and not stood_down:
        _push(options.pushgateway, report, options, namespace, time.monotonic() - began, console)
    return _aimed(report, options)


@contextmanager
def _stopping_on_signals(budget: Budget, console: Console) -> Iterator[None]:
    def stop(number: int, frame: object) -> None:
        budget.stop(f"the run was stopped by {signal.Signals(number).name}")
        if console.asking:
            console.asking = False
            raise KeyboardInterrupt

    earlier = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


def _push(url: str, report: Report, options: Options, namespace: str, seconds: float, console: Console) -> None:
    from repair.output import metrics

    group = metrics.grouping(report, options, namespace)
    pushing = in_background(lambda: metrics.push(url, report, seconds, group))
    problem = pushing.exception() if wait([pushing], metrics.TIMEOUT).done else "it did not answer in time"
    if problem:
        console.warn(f"Metrics were not pushed to the Pushgateway at {without_credentials(url)}: {problem}")


def _aimed(report: Report, options: Options) -> Report:
    """A pasted command has to reach the cluster that was looked at, and not the current context."""
    given = {"--kubeconfig": options.kubeconfig, "--context": options.context}
    flags = "".join(f" {shlex.quote(f'{flag}={value}')}" for flag, value in given.items() if value)
    findings = [replace(each, commands=[command + flags for command in each.commands]) for each in report.findings]
    return replace(report, findings=findings)
