"""An operator's entry in the report: what runs, and what is offered."""

from collections.abc import Sequence

from repair.checks.check import CheckSettings
from repair.checks.versions.missing_paths import PATH_MISSING
from repair.health.link import Link
from repair.model.olm.installplan import InstallPlan
from repair.model.olm.subscription import Subscription
from repair.model.olm_v1 import ClusterExtension
from repair.model.report import Operator, State
from repair.model.snapshot import Snapshot
from repair.model.words import shortened
from repair.model.workloads import Deployment
from repair.olm.installations import Installation
from repair.olm.offers import channel_of
from repair.olm.pins import pin_of
from repair.olm.semantic_versions import is_newer

#: A resolver's message can fill a screen by itself.
_LONGEST_CAUSE = 400


def as_operator(
    installation: Installation,
    links: Sequence[Link],
    verdict: Link,
    findings: list[str],
    snapshot: Snapshot,
    settings: CheckSettings,
) -> Operator:
    sub = installation.subject if isinstance(installation.subject, Subscription) else None
    plan = next((each.of for each in links if isinstance(each.of, InstallPlan)), None)
    pin = pin_of(sub) if sub else None
    return Operator(
        namespace=installation.namespace,
        package=installation.package or None,
        subscription=sub.name if sub else None,
        csv=installation.csv or None,
        version=installation.version or None,
        channel=installation.channel or None,
        state=verdict.state.value,
        findings=findings,
        extension=installation.subject.name if isinstance(installation.subject, ClusterExtension) else None,
        cause=shortened(verdict.cause, _LONGEST_CAUSE),
        running=_running(installation, links) or None,
        available=(sub and _available(sub, installation, plan, snapshot, settings)) or None,
        approval=(sub.approval or "Automatic") if sub else None,
        pin=pin.text if pin else None,
        plan=plan.name if plan else "",
    )


def _running(installation: Installation, links: Sequence[Link]) -> str:
    """During an upgrade, the old pods serve until a Deployment of the new CSV has finished its rollout."""
    workloads = [each for each in links if each.of.KIND is Deployment.KIND and each.state is not State.UNKNOWN]
    ready = [each.of for each in workloads if isinstance(each.of, Deployment) and each.of.ready_pods]
    if workloads and not ready:
        return ""
    if isinstance(installation.subject, ClusterExtension):
        return "" if any(each.rolling_out for each in ready) else installation.version
    csvs = sorted(installation.csvs, key=lambda each: each.phase != "Replacing")
    owners = {each.owner for each in ready if not each.rolling_out}
    succeeded = [each for each in csvs if each.phase == "Succeeded"]
    serving = succeeded or [each for each in csvs if each.name in owners] or csvs[: len(ready)]
    return serving[0].release if serving else ""


def _available(
    sub: Subscription, installation: Installation, plan: InstallPlan | None, snapshot: Snapshot, settings: CheckSettings
) -> str:
    """The head of its channel, or else the next hop. That check asks the package server once for each package."""
    channel = PATH_MISSING.name in settings.codes and channel_of(sub, snapshot)
    head = channel.version if channel else ""
    hop = installation.version_of(sub.current_csv, plan) if sub.current_csv != installation.csv else ""
    return hop if is_newer(hop, head) else head or hop
