"""What else the person who approves a plan agrees to."""

from collections.abc import Iterator

from repair.model.cause import Cause
from repair.model.olm.csv import WholeCSV
from repair.model.olm.installplan import InstallPlan
from repair.model.olm.subscription import Subscription
from repair.model.openshift import parse_release
from repair.model.snapshot import Snapshot
from repair.model.words import some
from repair.olm.crd_users import newer_copies
from repair.olm.neighbours import neighbours_in
from repair.preflight.contents import installs, old_csv
from repair.preflight.parts import PlanWarning


def operators(plan: InstallPlan, snapshot: Snapshot) -> Iterator[Cause]:
    snapshot.require(Subscription, plan.namespace)
    neighbours, found = neighbours_in(snapshot, plan.namespace), installs(plan, snapshot)
    yield from (
        PlanWarning(
            f"The plan installs {each.csv}, although its Subscription has been removed.",
            "It would run again with all its rights, and get no upgrades. Delete that CSV after the plan has run.",
            code="removed-operator",
        )
        for each in found
        if not (each.is_dependency or neighbours.recording[each.csv] or neighbours.of_package[each.package])
    )
    if len(found) > 1:
        lines = [
            f"{each.csv} {f'replaces {each.replaces}' if each.replaces else 'is new'}"
            + (", as a dependency" if each.is_dependency else "")
            for each in found
        ]
        yield PlanWarning("The plan moves several operators.", "Review each of them.", lines, code="several-operators")
    if plan.name not in neighbours.plans:
        yield PlanWarning(
            "No Subscription waits for this plan.",
            "Approve the plan that the Subscription's status.installPlanRef names.",
            code="plan-stale",
        )


def extensions(plan: InstallPlan, csv: WholeCSV, snapshot: Snapshot) -> Iterator[Cause]:
    old = old_csv(csv, snapshot)
    had = set(_extensions(old) if old else ())
    if lines := [each for each in _extensions(csv) if each not in had]:
        yield PlanWarning(
            f"{csv.name} adds webhooks or aggregated APIs.",
            "The requests that they handle can fail while its pod is down.",
            lines,
            code="webhooks-added",
        )


def _extensions(csv: WholeCSV) -> Iterator[str]:
    yield from (f"APIService {name}" for name in sorted(csv.claims))
    for hook in csv.spec.shared().children("webhookdefinitions"):
        resources = [each for rule in hook.children("rules") for each in rule.texts("resources")]
        handled = {*hook.texts("conversionCRDs"), *resources}
        yield f"{hook.text('type')} {hook.text('generateName')}, for {some(sorted(handled), 5)}"


def openshift(plan: InstallPlan, csv: WholeCSV, snapshot: Snapshot) -> Iterator[Cause]:
    limit = next(iter(csv.openshift_limits), "")
    old = old_csv(csv, snapshot)
    before = next(iter(old.openshift_limits if old else ()), "")
    now, was = parse_release(limit), parse_release(before)
    if now and (was is None or now <= was):
        yield PlanWarning(
            f"{csv.name} keeps OpenShift from being upgraded past {limit}.",
            "Upgrade OpenShift first, or check that a later version of the operator lifts the limit.",
            [f"Its olm.maxOpenShiftVersion is {limit}. The running version has {before or 'none'}"],
            code="openshift-limit",
        )


def shared_crds(plan: InstallPlan, csv: WholeCSV, snapshot: Snapshot) -> Iterator[Cause]:
    if csv.owned_crds and (copies := newer_copies(csv, plan.bundles[csv.name].packages, snapshot)):
        yield PlanWarning(
            f"The plan takes the shared CRD {some(csv.owned_crds, 3)} back to that of {csv.name}.",
            "Bring this copy of the operator to the same version, without the steps between.",
            [f"{each} is newer, and uses the same" for each in copies],
            code="crd-downgraded",
        )
