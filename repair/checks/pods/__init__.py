"""Why a pod does not work, whether it is an operator's, a catalog's or an unpack Job's."""

from repair.checks.pods.deployments import POD_FAILING, pod_failing, why_not_running

__all__ = ["POD_FAILING", "pod_failing", "why_not_running"]
