"""What would keep the new CSV from being installed, after the plan has created it."""

from collections.abc import Iterator

from semver import Version

from repair.model.custom import CustomObject
from repair.model.fields import Fields
from repair.model.olm import GROUP
from repair.model.olm.csv import WholeCSV
from repair.model.olm.installplan import InstallPlan
from repair.model.olm.operatorgroup import OperatorGroup
from repair.model.report import Concern
from repair.model.resource import Kind
from repair.model.snapshot import Snapshot, Unknown
from repair.model.words import some
from repair.olm.semantic_versions import is_newer
from repair.preflight.apis import kubernetes_version, will_be_served
from repair.preflight.contents import crd_after, new_csv, old_csv
from repair.preflight.steps import api_missing

#: What any cluster has that serves CRDs in `apiextensions.k8s.io/v1`.
_OLDEST_KUBERNETES = "1.16.0"


class OperatorCondition(CustomObject):
    KIND = Kind("OperatorCondition", f"{GROUP}/v2", "operatorconditions")


def apis(plan: InstallPlan, csv: WholeCSV, snapshot: Snapshot) -> Iterator[Concern]:
    # Of the versions that it lists for one CRD, OLM looks only at the last that it owns.
    owned = csv.crds[: len(csv.owned_crds)]
    for name, version in (dict(csv.crds) | dict(owned)).items():
        crd = crd_after(plan, name, snapshot)
        if crd is None or version not in crd.served:
            yield api_missing(
                f"version {version} of CRD {name}", f"{csv.name} needs it, and the plan does not bring it"
            )
    spec = csv.spec.open()
    for each in (*spec.children("nativeAPIs"), *spec.child("apiservicedefinitions").children("required")):
        group, version, kind = map(each.text, ("group", "version", "kind"))
        brought = any(f"{version}.{group}" in new_csv(plan, name, snapshot).claims for name in plan.bundles)
        if not (brought or will_be_served(plan, group, version, kind, snapshot)):
            yield api_missing(f"{kind} in {group}/{version}", f"{csv.name} needs it")


def kubernetes(plan: InstallPlan, csv: WholeCSV, snapshot: Snapshot) -> Iterator[Concern]:
    least = csv.min_kube_version.removeprefix("v")
    if least and not Version.is_valid(least):
        yield _invalid(csv, f"OLM cannot read its minKubeVersion {least}, which must have three numbers")
        return
    old = old_csv(csv, snapshot)
    proved = old.min_kube_version if old and old.has_succeeded else ""
    if is_newer(least, proved or _OLDEST_KUBERNETES) and (running := kubernetes_version(snapshot)) < least:
        summary = f"{csv.name} needs Kubernetes {least} or later."
        evidence = [f"Its minKubeVersion is {least}, and the cluster runs {running}"]
        yield Concern("kubernetes-too-old", summary, evidence, "Upgrade the cluster first.")


def operator_group(plan: InstallPlan, csv: WholeCSV, snapshot: Snapshot) -> Iterator[Concern]:
    groups = snapshot.list(OperatorGroup, plan.namespace)
    if len(groups) != 1:
        summary = f"Namespace {plan.namespace} has {len(groups)} OperatorGroups, and OLM needs exactly one."
        yield Concern("operatorgroup-unusable", summary, list(map(str, groups)), "Leave exactly one there.")
        return
    (group,) = groups
    if not group.targets:
        yield Concern("operatorgroup-unusable", f"{group} selects no namespace.", [], "Correct its selector.")
    elif lacking := [each for each in _modes_for(group) if each not in csv.install_modes]:
        yield Concern(
            "install-mode-unsupported",
            f"{csv.name} does not support the install mode {some(lacking)}, which {group} needs.",
            [f"It supports {some(csv.install_modes) or 'none'}, and the group watches {group.watched}"],
            "Change the OperatorGroup's targets to a mode that both versions support, or install the operator anew.",
        )
    if gained := csv.provides - group.provides:
        for other in snapshot.seen(OperatorGroup, optional=True):
            if other != group and other.intersects(group) and (shared := sorted(gained & other.provides)):
                summary = f"{other} already provides {some(shared, 3)} to namespaces that {csv.name} would watch."
                yield Concern(
                    "api-conflict", summary, [], "Remove one of the two operators, or separate their targets."
                )
        if group.static:
            summary = f"{group} has staticProvidedAPIs, which lack {some(sorted(gained), 3)}."
            yield Concern("api-conflict", summary, [], "Add them to its annotation olm.providedAPIs.")
    if group.service_account:
        raise Unknown(f"OLM runs the plan as service account {group.service_account}, whose rights are not checked")


def _modes_for(group: OperatorGroup) -> list[str]:
    own = ["OwnNamespace"] if group.namespace in group.targets else []
    if len(group.targets) > 1:
        return ["MultiNamespace", *own]
    return own or ["AllNamespaces" if group.targets == [""] else "SingleNamespace"]


def upgradeable(plan: InstallPlan, csv: WholeCSV, snapshot: Snapshot) -> Iterator[Concern]:
    found = snapshot.get(OperatorCondition, csv.namespace, csv.replaces)
    top = Fields(found.content if found else {})
    overrides, reported = top.child("spec").children("overrides"), top.child("status").children("conditions")
    said = next((each for each in (*overrides, *reported) if each.text("type") == "Upgradeable"), None)
    if said is None:
        return
    if said.text("status") == "False" or (said in overrides and said.text("status") != "True"):
        yield Concern(
            "not-upgradeable",
            f"{found} says Upgradeable={said.text('status')}.",
            [said.text("message") or said.text("reason")],
            "Do what the operator asks, or let it finish. If you are sure that the upgrade is safe, set "
            "Upgradeable=True in that object's spec.overrides.",
        )
    elif said not in overrides and said.number("observedGeneration") != top.child("metadata").number("generation"):
        raise Unknown(f"the Upgradeable condition of {found} is outdated")


def definitions(plan: InstallPlan, csv: WholeCSV, snapshot: Snapshot) -> Iterator[Concern]:
    """OLM's own rules for webhooks and aggregated APIs."""
    spec = csv.spec.open()
    hooks = spec.children("webhookdefinitions")
    names = [each.text("generateName") for each in hooks]
    if len(set(names)) < len(names):
        yield _invalid(csv, "Two of its webhooks have the same generateName")
    for each in spec.child("apiservicedefinitions").children("owned"):
        if each.text("deploymentName") not in csv.deployments:
            yield _invalid(csv, f"Its API {each.text('kind')} names a Deployment that it does not have")
    for name, hook in zip(names, hooks, strict=True):
        if hook.text("deploymentName") not in csv.deployments:
            yield _invalid(csv, f"Webhook {name} names a Deployment that it does not have")
        if any({"*", GROUP} & {*rule.texts("apiGroups")} for rule in hook.children("rules")):
            yield _invalid(csv, f"Webhook {name} would intercept all API groups, or OLM's own")
        if hook.text("type") == "ConversionWebhook":
            if csv.install_modes != ["AllNamespaces"]:
                yield _invalid(csv, f"With the conversion webhook {name}, it must support only AllNamespaces")
            if not {*(hook.texts("conversionCRDs") or [""])} <= {*csv.owned_crds}:
                yield _invalid(csv, f"The conversion webhook {name} must name CRDs that it owns")


def _invalid(csv: WholeCSV, why: str) -> Concern:
    advice = "Only a corrected bundle helps. Report it to the operator's publisher."
    return Concern("csv-invalid", f"OLM refuses CSV {csv.name}.", [why], advice)
