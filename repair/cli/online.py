"""The command's connection to one cluster, and to the Pushgateway."""

import os
import time
from collections.abc import Callable
from concurrent.futures import wait
from contextlib import suppress
from dataclasses import replace

from repair.cli.options import Options, pod_namespace
from repair.engine.access import Access, Connection
from repair.engine.observer import Observer
from repair.engine.scanning.scan import Scan
from repair.engine.scanning.source import Aborted
from repair.gateway import connect as gateway
from repair.gateway.budget import Budget
from repair.gateway.cluster import Cluster
from repair.gateway.failure import ApiFailure
from repair.gateway.kubeconfig import KubeContext
from repair.gateway.transport import in_background
from repair.model.fields import Fields
from repair.model.olm.csv import CSV
from repair.model.olm.subscription import Subscription
from repair.model.report import Error, Report, Unchecked
from repair.model.resource import Namespace
from repair.model.urls import without_credentials

_MODES = {"none": "repairing", "client": "dry run, reading only", "server": "server-side dry run"}
#: In seconds. The run may have used up its own time.
_TO_IDENTIFY = 3.0


def connect(options: Options, budget: Budget, observer: Observer) -> Connection:
    """Raises `Aborted` if there are no credentials to be had."""
    namespace = pod_namespace()
    context = gateway.find_context(options.kubeconfig, options.context, os.environ)
    context = _sparing_the_terminal(context) if options.contexts else context
    server = without_credentials(context.cluster["server"])
    try:
        transport = gateway.connect(context.impersonating(options.as_user, options.as_group), budget, observer.warn)
    except ApiFailure as failure:
        raise not_reached(
            Error("get", "credentials", None, None, failure.message), options, observer, server, context.name
        ) from None
    where = f"namespace {', '.join(options.namespace)}" if options.namespace else "all namespaces"
    observer.info(f"Context {context.name}, server {server}, {where}: {_MODES[options.dry_run]}")
    return Connection(transport, budget, observer, namespace, context=context.name)


def _sparing_the_terminal(context: KubeContext) -> KubeContext:
    """Plugins take the terminal one at a time, so in a fleet one that hangs would keep every other cluster waiting."""
    plugin = Fields(context.user).child("exec")
    if not plugin or plugin.text("interactiveMode") == "Always":
        return context
    return context._replace(user=context.user | {"exec": plugin.raw | {"interactiveMode": "Never"}})


def not_reached(error: Error, options: Options, observer: Observer, server: str | None, context: str | None) -> Aborted:
    aborted = Aborted("the cluster was not reached", [error], options, server, context)
    _push(aborted.report, options, observer)
    return aborted


def read(inspect: Callable[[Scan], Report], to: Connection, options: Options) -> Report:
    with Access(to, options) as access:
        report = inspect(access.scan)
    push(report, to, options)
    return with_namespace_hint(report, options)


def with_namespace_hint(report: Report, options: Options) -> Report:
    """Someone who has rights in one namespace would otherwise get a refusal for every kind."""
    refused = {each.resource for each in report.errors if each.status == 403 and each.namespace is None}
    is_tenant = refused >= {Subscription.KIND.plural, CSV.KIND.plural} and not report.findings
    # A CronJob's missing rights are named one by one, since its Role has to be corrected.
    if not is_tenant or options.namespace or pod_namespace():
        return report
    why = "you may not list subscriptions in all namespaces; pass -n NAMESPACE"
    return replace(
        report,
        errors=[Error("list", Subscription.KIND.plural, None, 403, why)],
        unchecked=sorted({Unchecked(each.code, None, why) for each in report.unchecked}, key=lambda each: each.code),
        not_judged=why,
    )


def push(report: Report, to: Connection, options: Options) -> None:
    """Clusters can have the same in-cluster address, so the uid of a namespace tells them apart."""
    seconds, namespace = time.monotonic() - to.budget.started, None
    if options.pushgateway:
        with suppress(ApiFailure):
            name = to.pod_namespace or next(iter(options.namespace), "kube-system")
            namespace = Cluster(to.transport, Budget(_TO_IDENTIFY), to.pace).get(Namespace.KIND, None, name)
    _push(report, options, to.observer, seconds, Namespace(namespace or {}).uid)


def _push(report: Report, options: Options, observer: Observer, seconds: float = 0, cluster_id: str = "") -> None:
    if not (url := options.pushgateway):
        return
    from repair.output import metrics

    context = {"context": metrics.label(options.context)} if options.contexts and options.context else {}
    unidentified, own = (
        metrics.grouping(report, options, pod_namespace(), each) | context for each in ("", cluster_id)
    )

    def send(gateway: str) -> None:
        metrics.push(gateway, report, seconds, own)
        # A run that could not reach the cluster has pushed there, and its group would fire alerts for ever.
        if own != unidentified:
            with suppress(OSError):
                metrics.delete(gateway, unidentified)

    pushing = in_background(lambda: send(url))
    problem = pushing.exception() if wait([pushing], metrics.TIMEOUT).done else "it did not answer in time"
    if problem:
        observer.warn(f"Metrics were not pushed to the Pushgateway at {without_credentials(url)}: {problem}")
