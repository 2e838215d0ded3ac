"""Why the pods of an extension do not run."""

from dataclasses import replace

from repair.checks.check import Check, CheckSettings, Fault
from repair.checks.extensions import failures
from repair.checks.pods import POD_FAILING, pod_failing
from repair.model.olm_v1 import ClusterExtension
from repair.model.snapshot import Snapshot
from repair.olm.extension_deployments import deployments_of

_CONFIG = "the ClusterExtension's spec.config.inline.deploymentConfig"


def examine(extension: ClusterExtension, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    deployments = deployments_of(extension, snapshot)
    faults = [fault for each in deployments if (fault := pod_failing(each, snapshot, settings, _CONFIG))]
    if not faults:
        return None
    fault = min(faults, key=lambda each: each.state is None)
    others = [f"{each.on}: {each.summary}" for each in faults if each is not fault]
    fault = replace(fault, evidence=[*fault.evidence, f"{extension} installed it", *others])
    return replace(fault, blocks=[extension], explains=[failures.pods_fail(extension)]) if fault.state else fault


CHECKS = (Check((POD_FAILING,), (ClusterExtension,), examine),)
