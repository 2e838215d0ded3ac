"""A plan as the things that it installs."""

from contextlib import suppress
from typing import NamedTuple

from repair.model.crds import CRD
from repair.model.olm import CSV_KIND, PROPERTIES
from repair.model.olm.csv import WholeCSV
from repair.model.olm.installplan import InstallPlan, Step
from repair.model.olm.subscription import Subscription
from repair.model.snapshot import R, Snapshot, Unknown
from repair.olm.neighbours import neighbours_in
from repair.preflight.bundles import manifest_of


class Install(NamedTuple):
    """One CSV that a plan installs. What cannot be told is empty."""

    csv: str
    package: str
    #: Its `spec.version`.
    version: str
    #: The name of the CSV that it replaces.
    replaces: str
    #: The plan also creates its Subscription, as it does for a new dependency.
    is_dependency: bool


def installs(plan: InstallPlan, snapshot: Snapshot) -> list[Install]:
    found = []
    subscribed = {step.resolving for step in plan.steps if step.kind == Subscription.KIND.name}
    for name, bundle in plan.bundles.items():
        version, packages = bundle.version, bundle.packages
        with suppress(Unknown):
            csv = new_csv(plan, name, snapshot)
            version, packages = csv.release or version, packages or csv.bundle.packages
        recorded = (each.package for each in neighbours_in(snapshot, plan.namespace).recording(name))
        package = min(packages, default="") or next(recorded, "")
        found.append(Install(name, package, version, bundle.replaces, name in subscribed))
    return found


def new_csv(plan: InstallPlan, name: str, snapshot: Snapshot) -> WholeCSV:
    """As the plan creates it. Raises `Unknown`."""

    def read() -> WholeCSV:
        step = step_for(plan, CSV_KIND, name, snapshot)
        if step is None:
            raise Unknown(f"OLM has not unpacked the bundle of {name} yet")
        manifest = manifest_of(step, snapshot)
        # The catalog decides its properties and what it replaces, whatever the bundle says.
        meta, properties = manifest.child("metadata"), step.manifest.text("properties")
        annotations = meta.mapping("annotations") | ({PROPERTIES: properties} if properties else {})
        csv = WholeCSV(manifest.raw | {"metadata": {"annotations": annotations}})
        csv.name, csv.namespace, csv.whole = name, plan.namespace, None
        csv.replaces = plan.bundles[name].replaces
        return csv

    return snapshot.derived(read, plan, name)


def old_csv(new: WholeCSV, snapshot: Snapshot) -> WholeCSV | None:
    return snapshot.get(WholeCSV, new.namespace, new.replaces)


def existing(view: type[R], plan: InstallPlan, name: str, snapshot: Snapshot) -> R | None:
    """Where the plan would create it. None too if it cannot be read."""
    return snapshot.get(view, plan.namespace if view.KIND.namespaced else None, name, optional=True)


def crd_of(step: Step, snapshot: Snapshot) -> CRD:
    """Raises `Unknown`."""

    def read() -> tuple[Step, CRD]:
        crd = CRD(manifest_of(step, snapshot).raw)
        if crd.name != step.name or not crd.versions:
            raise Unknown(f"the new schema of CRD {step.name} cannot be read from the plan's bundle")
        return step, crd

    # The step is kept with its CRD, so that no other can take its id.
    return snapshot.derived(read, id(step))[1]


def step_for(plan: InstallPlan, kind: str, name: str, snapshot: Snapshot) -> Step | None:
    """The last, since that one decides what stays."""
    return snapshot.derived(lambda: {(step.kind, step.name): step for step in plan.steps}, plan).get((kind, name))


def crd_after(plan: InstallPlan, name: str, snapshot: Snapshot) -> CRD | None:
    """As it will be once the plan has run."""
    step = step_for(plan, CRD.KIND.name, name, snapshot)
    return crd_of(step, snapshot) if step and not step.done else snapshot.get(CRD, None, name)
