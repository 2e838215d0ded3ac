"""Which APIs the cluster serves, and its version."""

import re

from semver import Version

from repair.model.answers import Get
from repair.model.apiserver import APIService
from repair.model.cause import Cause
from repair.model.crds import CRD, CRDSummary, kind_of
from repair.model.olm.installplan import InstallPlan
from repair.model.resource import Kind
from repair.model.snapshot import Snapshot, Unknown
from repair.olm.indexes import indexed, memoized
from repair.preflight.contents import crd_of

INSTALL_THE_API = "Install what provides that API. If Kubernetes has removed it, you need a newer operator version."
_OWN_GROUP = re.compile(
    r"[a-z]*|operators\.coreos\.com|(admissionregistration|apiextensions|apiregistration|authentication|authorization|"
    r"certificates|coordination|discovery|events|flowcontrol\.apiserver|networking|node|rbac\.authorization|scheduling|"
    r"storage)\.k8s\.io"
)


def served_kind(group: str, version: str, kind: str, snapshot: Snapshot) -> Kind | None:
    """By the API server's discovery."""
    if not re.fullmatch(r"[a-z0-9]+ ([a-z0-9][-.a-z0-9]*)?", f"{version} {group}"):
        return None
    api_version = f"{group}/{version}".removeprefix("/")
    answer = snapshot.ask(Get(f"/{'apis' if group else 'api'}/{api_version}"))
    if answer.failure and answer.status != 404:
        raise Unknown(f"the kinds of {api_version} could not be read: {answer.failure}")
    found = (
        each for each in answer.body.children("resources") if each.text("kind") == kind and "/" not in each.text("name")
    )
    return next((kind_of(kind, api_version, each.text("name"), each.flag("namespaced")) for each in found), None)


def is_served(group: str, version: str, kind: str, snapshot: Snapshot) -> bool:
    if snapshot.live:
        return served_kind(group, version, kind, snapshot) is not None
    if _OWN_GROUP.fullmatch(group):
        if "alpha" in version or "beta" in version:
            raise Unknown(f"only the cluster can tell whether it still serves {kind} in {group}/{version}")
        return True
    if crd := crd_of_kind(group, kind, snapshot):
        return version in crd.served and not crd.deleting and (crd.established is None or crd.established.true)
    aggregated = snapshot.get(APIService, None, f"{version}.{group}", optional=True)
    return bool(aggregated and aggregated.service)


def will_be_served(plan: InstallPlan, group: str, version: str, kind: str, snapshot: Snapshot) -> bool:
    """A CRD that the plan brings takes the place of the one that is there."""

    if not _OWN_GROUP.fullmatch(group) and (crd := _brought(plan, group, snapshot).get(kind)):
        return version in crd.served
    return is_served(group, version, kind, snapshot)


@memoized
def _brought(plan: InstallPlan, group: str, snapshot: Snapshot) -> dict[str, CRD]:
    steps = (each for each in plan.steps_left if each.kind == CRD.KIND.name and each.name.partition(".")[2] == group)
    return {crd.kind: crd for crd in (crd_of(each, snapshot) for each in steps)}


def api_missing(api: str, why: str) -> Cause:
    return Cause(f"The cluster does not serve {api}.", INSTALL_THE_API, [why], code="api-missing")


def crds_of_group(group: str, snapshot: Snapshot) -> list[str]:
    index = indexed(snapshot, CRDSummary, None, lambda each: [each.name.partition(".")[2]], complete=True)
    return [each.name for each in index[group]]


def crd_of_kind(group: str, kind: str, snapshot: Snapshot) -> CRD | None:
    """Only the CRD knows its plural, so this reads those of the group. The likely one comes first."""
    names = sorted(crds_of_group(group, snapshot), key=lambda name: (not name.startswith(kind.lower()[:-1]), len(name)))
    return next((crd for name in names if (crd := snapshot.get(CRD, None, name)) and crd.kind == kind), None)


def kubernetes_version(snapshot: Snapshot) -> Version:
    if not snapshot.live:
        raise Unknown("only the cluster can tell its version of Kubernetes")
    answer = snapshot.ask(Get("/version"))
    if found := re.match(r"v(\d+)\.(\d+)\.(\d+)", answer.body.text("gitVersion")):
        return Version(*map(int, found.groups()))
    raise Unknown(f"the version of Kubernetes could not be read: {answer.failure or 'it is no version'}")
