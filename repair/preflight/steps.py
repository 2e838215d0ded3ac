"""What would fail a step of the plan."""

from collections.abc import Iterator

from repair.model import rbac
from repair.model.apiserver import Service
from repair.model.cause import Cause
from repair.model.crds import CRD
from repair.model.locks import ConfigMap
from repair.model.olm import CSV_KIND
from repair.model.olm.installplan import InstallPlan, Step
from repair.model.snapshot import Snapshot
from repair.preflight import crds
from repair.preflight.apis import api_missing, served_kind, will_be_served
from repair.preflight.contents import existing, is_made_by_olm, manifest_of
from repair.preflight.parts import Result
from repair.preflight.trials import CORRECTED_BUNDLE, dry_run, refused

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


def examine(plan: InstallPlan, step: Step, dry_runs: bool, snapshot: Snapshot) -> Iterator[Result]:
    if step.kind in _TYPED:
        yield from _typed(plan, step, dry_runs, snapshot)
    elif step.kind not in _NEVER_TRIED:
        yield from _by_discovery(plan, step, dry_runs, snapshot)


def _typed(plan: InstallPlan, step: Step, dry_runs: bool, snapshot: Snapshot) -> Iterator[Cause]:
    kind, binding = _TYPED[step.kind], rbac.BINDINGS.get(step.kind)
    if not (dry_runs or binding) or is_made_by_olm(step, snapshot):
        return
    manifest = manifest_of(step, snapshot).raw
    if binding and (now := existing(binding, plan, step.name, snapshot)) and now.role != binding(manifest).role:
        yield refused(kind, step.name, f"It binds {' '.join(now.role)}, and its roleRef is immutable")
    elif dry_runs:
        yield from dry_run(kind, plan.namespace, manifest, ("POST", "PATCH"), snapshot)


def _by_discovery(plan: InstallPlan, step: Step, dry_runs: bool, snapshot: Snapshot) -> Iterator[Result]:
    is_needed, holds = not step.raw.get("optional"), f"The bundle holds {step}"
    # A kind that OLM has looked for is one that it supports.
    if is_needed and step.kind not in (CRD.KIND.name, *_OTHERS) and f"Kind={step.kind} " not in plan.error:
        yield Cause(f"OLM does not support {step.kind}.", CORRECTED_BUNDLE, [holds], code="kind-unsupported")
    if not will_be_served(plan, step.group, step.version, step.kind, snapshot):
        if is_needed:
            yield api_missing(f"{step.kind} in {step.group}/{step.version}", holds)
    elif step.kind == CRD.KIND.name:
        yield from crds.examine(plan, step, dry_runs, snapshot)
    elif dry_runs and step.kind in _OTHERS and (kind := served_kind(step.group, step.version, step.kind, snapshot)):
        yield from dry_run(kind, plan.namespace, manifest_of(step, snapshot).raw, ("POST", "PUT"), snapshot)
