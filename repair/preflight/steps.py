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
from repair.preflight.contents import existing

#: OLM writes these with a client of its own, whatever version the manifest names.
_TYPED = {view.KIND.name: view.KIND for view in (Service, ConfigMap, rbac.ServiceAccount)}
_TYPED |= {name: view.KIND for name, view in (rbac.ROLES | rbac.BINDINGS).items()}
#: A dry run of a Secret would answer with its data. OLM makes the Subscriptions itself, and fills in what a CSV lacks.
_NEVER_TRIED = ("Secret", "BundleSecret", "Subscription", CSV_KIND)
_OTHERS = (
    *("ConsoleCLIDownload", "ConsoleLink", "ConsolePlugin", "ConsoleQuickStart", "ConsoleYAMLSample"),
    *("NetworkPolicy", "PodDisruptionBudget", "PriorityClass", "PrometheusRule", "ServiceMonitor"),
    "VerticalPodAutoscaler",
)
INSTALL_THE_API = "Install what provides that API. If Kubernetes has removed it, you need a newer operator version."


def examine(plan: InstallPlan, step: Step, dry_runs: bool, snapshot: Snapshot) -> Iterator[Concern | Unknown]:
    if step.kind in _NEVER_TRIED:
        return
    is_needed = not step.raw.get("optional")
    # A kind that OLM has looked for is one that it supports.
    if is_needed and step.kind not in (*_TYPED, CRD.KIND.name, *_OTHERS) and f"Kind={step.kind} " not in plan.error:
        advice = trials.CORRECTED_BUNDLE
        yield Concern("kind-unsupported", f"OLM does not support {step.kind}.", [f"The bundle holds {step}"], advice)
    if step.kind in _TYPED:
        kind, update = _TYPED[step.kind], "PATCH"
    elif not will_be_served(plan, step.group, step.version, step.kind, snapshot):
        if is_needed:
            yield api_missing(f"{step.kind} in {step.group}/{step.version}", f"The bundle holds {step}")
        return
    elif step.kind == CRD.KIND.name:
        yield from crds.examine(plan, step, dry_runs, snapshot)
        return
    elif served := dry_runs and step.kind in _OTHERS and served_kind(step.group, step.version, step.kind, snapshot):
        kind, update = served, "PUT"
    else:
        return
    view = rbac.BINDINGS.get(step.kind)
    if not (dry_runs or view) or is_made_by_olm(step, snapshot):
        return
    manifest = manifest_of(step, snapshot).raw
    if view and (now := existing(view, plan, step.name, snapshot)) and now.role != view(manifest).role:
        yield from trials.outcome(str(step), f"It binds {' '.join(now.role)}, and its roleRef is immutable")
    elif dry_runs:
        yield from trials.outcome(str(step), trials.refusal(kind, plan.namespace, manifest, update, snapshot))


def api_missing(api: str, why: str) -> Concern:
    return Concern("api-missing", f"The cluster does not serve {api}.", [why], INSTALL_THE_API)
