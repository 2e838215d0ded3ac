"""What would fail a step of the plan."""

from collections.abc import Iterator
from functools import partial

from repair.model import rbac
from repair.model.answers import Get
from repair.model.apiserver import Service
from repair.model.cause import Cause
from repair.model.crds import CRD
from repair.model.locks import ConfigMap
from repair.model.olm import CSV_KIND
from repair.model.olm.installplan import InstallPlan, Step
from repair.model.snapshot import Snapshot, Unknown
from repair.preflight import crds
from repair.preflight.apis import api_missing, served_kind, will_be_served
from repair.preflight.contents import has_resource_version, is_made_by_olm, manifest_of
from repair.preflight.needs import SecretName
from repair.preflight.parts import Result
from repair.preflight.releases import INSTALLS_CONSOLE_PLUGINS, is_at_least
from repair.preflight.trials import CORRECTED_BUNDLE, CREATE, REPLACE, dry_run, not_tried, refused

#: OLM writes these with a client of its own, whatever version the manifest names.
_TYPED = {view.KIND.name: view.KIND for view in (Service, ConfigMap, rbac.ServiceAccount)} | {
    name: view.KIND for name, view in (rbac.ROLES | rbac.BINDINGS).items()
}
#: OLM copies a catalog's pull Secrets, makes the Subscriptions itself, and fills in what a CSV lacks.
_NEVER_TRIED = ("Secret", "Subscription", CSV_KIND)
_TABLE = "application/json;as=Table;v=v1;g=meta.k8s.io"
_OTHERS = (
    *("ConsoleCLIDownload", "ConsoleLink", "ConsolePlugin", "ConsoleQuickStart", "ConsoleYAMLSample"),
    *("NetworkPolicy", "PodDisruptionBudget", "PriorityClass", "PrometheusRule", "ServiceMonitor"),
    "VerticalPodAutoscaler",
)


def examine(plan: InstallPlan, step: Step, snapshot: Snapshot, *, dry_runs: bool) -> Iterator[Result]:
    # A dry run does not show this.
    if step.kind != "Subscription" and has_resource_version(step, snapshot):
        yield Cause(
            f"The API server refuses the new {step}.",
            CORRECTED_BUNDLE,
            ["Its manifest has a metadata.resourceVersion, which an object that is to be created must not have"],
            code="object-refused",
        )
    if step.kind == "BundleSecret":
        yield from secret_type(plan, step, snapshot)
    elif step.kind in _TYPED:
        yield from _typed(plan, step, dry_runs, snapshot)
    elif step.kind not in _NEVER_TRIED:
        yield from _by_discovery(plan, step, dry_runs, snapshot)


def secret_type(plan: InstallPlan, step: Step, snapshot: Snapshot) -> Iterator[Cause]:
    """A dry run would answer with the Secret's data. Its row in a table has only its type."""
    kind, wanted = SecretName.KIND, manifest_of(step, snapshot).text("type") or "Opaque"
    answer = snapshot.live and snapshot.ask(Get(f"{kind.path(plan.namespace, step.name)}?includeObject=None", _TABLE))
    if not answer or answer.status == 403:
        yield not_tried(kind, step.name)
    elif answer.failure and answer.status != 404:
        raise Unknown(f"the type of Secret {step.name} could not be read: {answer.failure}")
    elif found := [each for row in answer.body.children("rows") for each in row.texts("cells")[1:2] if each != wanted]:
        yield refused(kind, step.name, f"Its type would change from {found[0]} to {wanted}, and type is immutable")


def _typed(plan: InstallPlan, step: Step, dry_runs: bool, snapshot: Snapshot) -> Iterator[Cause]:
    kind, binding = _TYPED[step.kind], rbac.BINDINGS.get(step.kind)
    if not (dry_runs or binding) or is_made_by_olm(step, snapshot):
        return
    manifest = manifest_of(step, snapshot).raw
    if binding and (now := snapshot.get(binding, plan.namespace, step.name)) and now.role != binding(manifest).role:
        yield refused(kind, step.name, f"It binds {' '.join(now.role)}, and its roleRef is immutable")
    elif dry_runs:
        yield from dry_run(kind, plan.namespace, manifest, (*CREATE, "PATCH"), snapshot)


def _supported(step: Step, snapshot: Snapshot) -> Iterator[Cause]:
    if step.kind not in (CRD.KIND.name, *_OTHERS) or (
        step.kind == "ConsolePlugin"
        and not is_at_least(INSTALLS_CONSOLE_PLUGINS, f"whether OLM installs {step}", snapshot)
    ):
        yield Cause(
            f"OLM does not support {step.kind}.",
            "Only a corrected bundle, or a newer OLM, helps.",
            [f"The bundle holds {step}"],
            code="kind-unsupported",
        )


def _by_discovery(plan: InstallPlan, step: Step, dry_runs: bool, snapshot: Snapshot) -> Iterator[Result]:
    is_needed, holds = not step.raw.get("optional"), f"The bundle holds {step}"
    # A kind that OLM has looked for is one that it supports.
    if is_needed and f"Kind={step.kind} " not in plan.error:
        yield partial(_supported, step, snapshot)
    if not will_be_served(plan, step.group, step.version, step.kind, snapshot):
        if is_needed:
            yield api_missing(f"{step.kind} in {step.group}/{step.version}", holds)
    elif step.kind == CRD.KIND.name:
        yield from crds.examine(plan, step, dry_runs, snapshot)
    elif dry_runs and step.kind in _OTHERS and (kind := served_kind(step.group, step.version, step.kind, snapshot)):
        yield from dry_run(kind, plan.namespace, manifest_of(step, snapshot).raw, CREATE + REPLACE, snapshot)
