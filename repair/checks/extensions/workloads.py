"""Why the pods of an extension do not run."""

from dataclasses import replace

from repair.checks import symptoms
from repair.checks.check import CheckSettings, Fault
from repair.checks.pods import pod_failing
from repair.model.olm_v1 import ClusterExtension
from repair.model.snapshot import Snapshot
from repair.olm.deployments import deployments_of

_CONFIG = "Set that in the ClusterExtension's spec.config.inline.deploymentConfig."
_NO_CONFIG = "A ClusterExtension has no setting for that, so it takes a change to the bundle. Tell its publisher."


def examine(extension: ClusterExtension, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    fault = pod_failing(
        deployments_of(extension, snapshot), snapshot, settings, _CONFIG if extension.has_config else _NO_CONFIG
    )
    if fault is None:
        return None
    fault = replace(fault, evidence=[*fault.evidence, f"{extension} installed it"])
    return (
        replace(fault, blocks=[extension], explains=[symptoms.extension_pods(extension.name)]) if fault.state else fault
    )
