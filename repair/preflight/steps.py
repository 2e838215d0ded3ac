"""What would fail a step of the plan."""

from collections.abc import Iterator

from repair.model import rbac
from repair.model.apiserver import Service
from repair.model.crds import CRD
from repair.model.locks import ConfigMap
from repair.model.olm import CSV_KIND
from repair.model.olm.installplan import InstallPlan, Step
from repair.model.report import Concern
from repair.model.snapshot import Snapshot, Unknown
from repair.preflight import crds, trials
from repair.preflight.apis import served_kind, will_be_served
from repair.preflight.bundles import is_made_by_olm, manifest_of

#: OLM writes these with a client of its own, whatever version the manifest names.
_TYPED = {
    view.KIND.name: view.KIND
    for view in (
        Service,
        ConfigMap,
        rbac.ServiceAccount,
        rbac.Role,
        rbac.RoleBinding,
        rbac.ClusterRole,
        rbac.ClusterRoleBinding,
    )
}
#: A dry run of a Secret would answer with its data. OLM makes the Subscriptions itself, and fills in what a CSV lacks.
_NEVER_TRIED = ("Secret", "BundleSecret", "Subscription", CSV_KIND)
_OTHERS = (
    *("ConsoleCLIDownload", "ConsoleLink", "ConsolePlugin", "ConsoleQuickStart", "ConsoleYAMLSample"),
    *("NetworkPolicy", "PodDisruptionBudget", "PriorityClass", "PrometheusRule", "ServiceMonitor"),
    "VerticalPodAutoscaler",
)


def examine(plan: InstallPlan, step: Step, dry_runs: bool, snapshot: Snapshot) -> Iterator[Concern | Unknown]:
    if step.kind in _NEVER_TRIED or step.raw.get("optional"):
        return
    # A kind that OLM has looked for is one that it supports.
    if step.kind not in (*_TYPED, CRD.KIND.name, *_OTHERS) and f"Kind={step.kind} " not in plan.error:
        advice = "Only a corrected bundle helps. Report it to the operator's publisher."
        yield Concern("kind-unsupported", f"OLM does not support {step.kind}.", [f"The bundle holds {step}"], advice)
    if step.kind in _TYPED:
        kind, update = _TYPED[step.kind], "PATCH"
    elif not will_be_served(plan, step.group, step.version, step.kind, snapshot):
        yield api_missing(f"{step.kind} in {step.group}/{step.version}", f"The bundle holds {step}")
        return
    elif step.kind == CRD.KIND.name:
        yield from crds.examine(plan, step, dry_runs, snapshot)
        return
    elif served := dry_runs and step.kind in _OTHERS and served_kind(step.group, step.version, step.kind, snapshot):
        kind, update = served, "PUT"
    else:
        return
    if dry_runs and not is_made_by_olm(step, snapshot):
        why = trials.refusal(kind, plan.namespace, manifest_of(step, snapshot).raw, update, snapshot)
        if why != "":
            yield trials.refused(str(step), why) if why else trials.not_tried(str(step))


def api_missing(api: str, why: str) -> Concern:
    advice = "Install what provides that API. If Kubernetes has removed it, you need a newer version of the operator."
    return Concern("api-missing", f"The cluster does not serve {api}.", [why], advice)
