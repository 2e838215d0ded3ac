"""What would keep the new CSV from being installed, after the plan has created it."""

from collections.abc import Iterator
from functools import partial

from semver import Version

from repair.model.apiserver import APIService
from repair.model.cause import Cause
from repair.model.crds import CRD, INSTALLED_ALONGSIDE
from repair.model.custom import CustomObject
from repair.model.fields import Fields
from repair.model.grouping import grouped
from repair.model.olm import GROUP
from repair.model.olm.csv import CSV, WholeCSV
from repair.model.olm.installplan import InstallPlan
from repair.model.olm.operatorgroup import OperatorGroup
from repair.model.resource import Kind
from repair.model.snapshot import Snapshot, Unknown
from repair.model.words import some
from repair.olm.indexes import indexed
from repair.olm.semantic_versions import is_newer
from repair.olm.victims import fails_forward
from repair.preflight.apis import api_missing, kubernetes_version, will_be_served
from repair.preflight.contents import crd_after, new_csv, old_csv, step_for
from repair.preflight.definitions import invalid
from repair.preflight.parts import Result
from repair.preflight.trials import CORRECTED_BUNDLE

#: What any cluster has that serves CRDs in `apiextensions.k8s.io/v1`.
_OLDEST_KUBERNETES = "1.16.0"


class OperatorCondition(CustomObject):
    KIND = Kind("OperatorCondition", f"{GROUP}/v2", "operatorconditions")


def apis(plan: InstallPlan, csv: WholeCSV, snapshot: Snapshot) -> Iterator[Result]:
    def crd_version(name: str, version: str) -> Iterator[Cause]:
        crd, step = crd_after(plan, name, snapshot), step_for(plan, CRD.KIND.name, name, snapshot)
        if crd is None or version not in crd.served:
            yield api_missing(
                f"version {version} of CRD {name}", f"{csv.name} needs it, and the plan does not bring it"
            )
        elif not step and name in owned and _is_tied_to_the_old_csv(crd, csv, snapshot):
            yield Cause(
                f"{csv.name} owns CRD {name}, which its bundle lacks.",
                CORRECTED_BUNDLE,
                [f"OLM would wait for ever, since it installed that CRD alongside {csv.replaces}"],
                code="crd-not-shipped",
            )

    def other_api(group: str, version: str, kind: str) -> Iterator[Cause]:
        claims = snapshot.derived(
            lambda: {api for name in plan.bundles for api in new_csv(plan, name, snapshot).claims}, plan
        )
        if not (f"{version}.{group}" in claims or will_be_served(plan, group, version, kind, snapshot)):
            yield api_missing(f"{kind} in {group}/{version}", f"{csv.name} needs it")

    # Of the versions that it lists for one CRD, OLM looks only at the last that it owns.
    owned = dict(csv.crds[: len(csv.owned_crds)])
    yield from (partial(crd_version, *each) for each in (dict(csv.crds) | owned).items())
    spec = csv.spec.shared()
    for each in (*spec.children("nativeAPIs"), *spec.child("apiservicedefinitions").children("required")):
        yield partial(other_api, *map(each.text, ("group", "version", "kind")))


def _is_tied_to_the_old_csv(crd: CRD, csv: WholeCSV, snapshot: Snapshot) -> bool:
    alongside = {value for key, value in crd.annotations.items() if key.startswith(INSTALLED_ALONGSIDE)}
    old, new = (f"{csv.namespace}/{name}" in alongside for name in (csv.replaces, csv.name))
    return old and not new and old_csv(csv, snapshot) is not None


def kubernetes(plan: InstallPlan, csv: WholeCSV, snapshot: Snapshot) -> Iterator[Cause]:
    least = csv.min_kube_version.removeprefix("v")
    if least and not Version.is_valid(least):
        yield invalid(csv, f"OLM cannot read its minKubeVersion {least}, which must have three numbers")
        return
    old = old_csv(csv, snapshot)
    proved = old.min_kube_version if old and old.has_succeeded else ""
    if is_newer(least, proved or _OLDEST_KUBERNETES) and (running := kubernetes_version(snapshot)) < least:
        yield Cause(
            f"{csv.name} needs Kubernetes {least} or later.",
            "Upgrade the cluster first.",
            [f"Its minKubeVersion is {least}, and the cluster runs {running}"],
            code="kubernetes-too-old",
        )


def operator_group(plan: InstallPlan, csv: WholeCSV, snapshot: Snapshot) -> Iterator[Cause]:
    groups = snapshot.list(OperatorGroup, plan.namespace)
    if len(groups) != 1:
        yield Cause(
            f"Namespace {plan.namespace} has {len(groups)} OperatorGroups, and OLM needs exactly one.",
            "Leave exactly one there.",
            list(map(str, groups)),
            code="operatorgroup-unusable",
        )
        return
    (group,) = groups
    if not group.targets:
        yield Cause(f"{group} selects no namespace.", "Correct its selector.", code="operatorgroup-unusable")
    elif lacking := sorted(group.modes - {*csv.install_modes}):
        yield Cause(
            f"{csv.name} does not support the install mode {some(lacking)}, which {group} needs.",
            "Change the OperatorGroup's targets to a mode that both versions support, or install the operator anew.",
            [f"It supports {some(csv.install_modes) or 'none'}, and the group watches {group.watched}"],
            code="install-mode-unsupported",
        )
    if gained := csv.provides - group.provides:
        if group.static:
            yield Cause(
                f"{group} has staticProvidedAPIs, which lack {some(sorted(gained), 3)}.",
                "Add them to its annotation olm.providedAPIs.",
                code="api-conflict",
            )
        providers = indexed(snapshot, OperatorGroup, None, lambda each: each.provides)
        for other, shared in grouped((each, api) for api in sorted(gained) for each in providers[api]).items():
            if other != group and other.intersects(group):
                yield Cause(
                    f"{other} already provides {some(shared, 3)} to namespaces that {csv.name} would watch.",
                    "Remove one of the operators, or separate their targets.",
                    code="api-conflict",
                )
        if gap := snapshot.gap(OperatorGroup, None):
            raise gap
    if group.service_account:
        raise Unknown(f"OLM runs the plan as service account {group.service_account}, whose rights are not checked")


def api_services(plan: InstallPlan, csv: WholeCSV, snapshot: Snapshot) -> Iterator[Cause]:
    """OLM takes one over only from the CSV that is replaced, or from one that is on its way out."""
    for api in (each for each in (snapshot.list(APIService) if csv.claims else ()) if each.name in csv.claims):
        is_ours = api.owner_namespace == csv.namespace and api.owner in (csv.name, csv.replaces)
        owner = None if is_ours or not api.fully_labelled else snapshot.get(CSV, api.owner_namespace, api.owner)
        if not (api.fully_labelled and (is_ours or (owner and owner.phase in ("Replacing", "Deleting")))):
            yield Cause(
                f"OLM will not let {csv.name} take over {api}.",
                "If it is this operator's, run a scan to have its labels put right. Otherwise uninstall its owner.",
                [f"It belongs to {owner or api.installed_by or 'no CSV that exists'}"],
                code="api-conflict",
            )


def upgradeable(plan: InstallPlan, csv: WholeCSV, snapshot: Snapshot) -> Iterator[Cause]:
    found = snapshot.get(OperatorCondition, csv.namespace, csv.replaces)
    top = Fields(found.content if found else {})
    overrides, reported = top.child("spec").children("overrides"), top.child("status").children("conditions")
    said = next((each for each in (*overrides, *reported) if each.text("type") == "Upgradeable"), Fields({}))
    if said.text("status") == "False" or (said in overrides and said.text("status") != "True"):
        yield Cause(
            f"{found} says Upgradeable={said.text('status')}.",
            "Do what the operator asks, or let it finish. If you are sure that the upgrade is safe, set "
            "Upgradeable=True in that object's spec.overrides.",
            [said.text("message") or said.text("reason")],
            code="not-upgradeable",
        )
    elif said in reported and said.number("observedGeneration") != top.child("metadata").number("generation"):
        raise Unknown(f"the Upgradeable condition of {found} is outdated")


def predecessor(plan: InstallPlan, csv: WholeCSV, snapshot: Snapshot) -> Iterator[Cause]:
    """The new CSV waits until the old one is `Replacing`, and only one that has succeeded becomes that."""
    old = old_csv(csv, snapshot)
    moves_on = ("Succeeded", "Replacing", "Deleting", *(["Failed"] if fails_forward(csv.namespace, snapshot) else []))
    if old and old.phase not in moves_on:
        yield Cause(
            f"{csv.name} would wait for {old.name} to succeed, which is {old.phase or 'without a phase'}.",
            "An upgrade does not cure an operator that is down. Repair the running version first, or delete its CSV "
            "and the Subscription and subscribe again, which keeps the CRDs and their objects.",
            [old.message or old.reason],
            code="old-csv-not-succeeded",
        )
