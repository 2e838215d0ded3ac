"""The Deployments that an extension has installed, and why their pods do not run."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from repair.checks.check import Check, CheckSettings, Fault
from repair.checks.extensions import failures
from repair.checks.pods import POD_FAILING, pod_failing
from repair.model.olm_v1 import ClusterExtension, owning_extension
from repair.model.snapshot import Snapshot, Unknown
from repair.model.workloads import Deployment

_CONFIG = "the ClusterExtension's spec.config.inline.deploymentConfig"


def deployments_of(extension: ClusterExtension, snapshot: Snapshot) -> Sequence[Deployment]:
    """Those that can be seen. An extension does not list what it installs, so none can be missed."""
    namespace = extension.install_namespace

    def by_extension() -> dict[str, list[Deployment]]:
        index = defaultdict(list)
        for each in snapshot.seen(Deployment, namespace):
            if not each.deleting:
                index[owning_extension(each)].append(each)
        return index

    try:
        return snapshot.derived(by_extension, namespace).get(extension.name, [])
    except Unknown:
        # Saved files show what a person chose to save. On a cluster, a read that failed may hide a failing pod.
        if snapshot.live:
            raise
        return ()


def examine(extension: ClusterExtension, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    if extension.install_namespace not in settings.scope:
        return None
    deployments = deployments_of(extension, snapshot)
    faults = [fault for each in deployments if (fault := pod_failing(each, snapshot, settings, _CONFIG))]
    if not faults:
        return None
    fault = min(faults, key=lambda each: each.state is None)
    others = [f"{each.on}: {each.summary}" for each in faults if each is not fault]
    fault = replace(fault, evidence=[*fault.evidence, f"{extension} installed it", *others])
    return replace(fault, blocks=[extension], explains=[failures.pods_fail(extension)]) if fault.state else fault


CHECKS = (Check((POD_FAILING,), (ClusterExtension,), examine),)
