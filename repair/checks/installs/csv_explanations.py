"""Turns what OLM says of a CSV into a cause in plain words, after a look at the objects that it names."""

import re
from typing import NamedTuple

from repair.model import kubectl
from repair.model.crds import CRD
from repair.model.grouping import grouped
from repair.model.olm.csv import CSV, Requirement
from repair.model.snapshot import Snapshot, Unknown
from repair.model.words import some
from repair.olm.crd_users import users_of
from repair.olm.named_objects import named_object
from repair.olm.semantic_versions import is_newer
from repair.preflight.trials import CORRECTED_BUNDLE

LOOK_AT_PODS = "Look at the operator's pods and their logs."
_BAD_BUNDLE = ("install strategy invalid", "webhook rules cannot include", "CSV contains repeated WebhookDescription")
_TOO_OLD = re.compile(r"minKubeVersion \(([^()]{1,80})\) > server version \(([^()]{1,80})\)")
_EXISTS = re.compile(r'\b([a-z]{1,63})(?:\.[a-z0-9.]{1,253})? "([^"]{1,253})" already exists')
_CERTIFICATE = re.compile(r"\bcert (?:is )?(not active|hash does not match|refresh)")
_ABSENT = ("CRD is not present", "Service account does not exist")
_WAIT = "Change nothing. If OLM does not notice soon, read the log of olm-operator."
_MANAGED = "olm.managed"


class Obstacle(NamedTuple):
    #: Completes "It is stuck:".
    why: str
    advice: str


def explain(csv: CSV, message: str, snapshot: Snapshot) -> Obstacle:
    """`message` is what OLM said when it last gave up."""
    for each in csv.unmet:
        if too_old := _TOO_OLD.search(each.message):
            return Obstacle(
                f"it needs Kubernetes {too_old[1]} or later (minKubeVersion), and the cluster runs {too_old[2]}",
                "Upgrade the cluster, or install a version of the operator that supports this one.",
            )
    if csv.unserved:
        return _unserved(csv, snapshot)
    if csv.unmet:
        return _unmet(csv, csv.unmet[0], snapshot)
    if csv.phase == "Replacing":
        return _without_successor(csv, snapshot)
    if exists := _EXISTS.search(message):
        return _invisible(csv, exists[1], exists[2], message, snapshot)
    if _CERTIFICATE.search(message):
        secrets = " and ".join(f"{each.replace('.', '-')}-service-cert" for each in csv.servers) or "of its Service"
        return Obstacle(
            f"OLM does not accept its serving certificate ({message})",
            f"Delete Secret {secrets} in {csv.namespace}, so that OLM issues a new certificate. Then restart the "
            "operator's pod if it does not restart by itself.",
        )
    if message.startswith("install strategy failed"):
        return Obstacle(message, "The API server refuses one of the operator's objects. Fix what the message names.")
    if "conflicting CRD owner" in message:
        rivals = some(_other_owners(csv, snapshot)) or "another CSV"
        advice = "Uninstall one of the two operators."
        return Obstacle(f"{rivals} in this namespace owns one of its CRDs too", advice)
    if message == "APIServices not installed":
        apis = some(sorted(csv.claims)) or "of this CSV"
        advice = "Read its condition Available. If the pods are ready, the API server cannot always reach them."
        return Obstacle(f"OLM does not find APIService {apis} available", advice)
    if message.startswith(_BAD_BUNDLE):
        return Obstacle(message, CORRECTED_BUNDLE)
    return Obstacle(message, LOOK_AT_PODS)


def _unmet(csv: CSV, need: Requirement, snapshot: Snapshot) -> Obstacle:
    if need.message in _ABSENT and (found := named_object(need.kind, csv.namespace, need.name, snapshot)):
        return Obstacle(f"OLM says that {found} is missing, but it exists by now", _WAIT)
    if "installed alongside other" in need.message or "owned by another" in need.message:
        advice = "Its InstallPlan has not taken that over from the other CSV. Find out why that plan did not finish."
        return Obstacle(f"it waits for {need}", advice)
    return Obstacle(f"it lacks {need}", "Supply what it lacks. OLM then carries on.")


def _without_successor(csv: CSV, snapshot: Snapshot) -> Obstacle:
    why = "the CSV that was to replace it is gone"
    for other in snapshot.seen(CSV, csv.namespace):
        is_later = other.bundle.packages & csv.bundle.packages and is_newer(other.release, csv.release)
        if is_later and other.phase == "Succeeded" and not other.terminating:
            return Obstacle(why, f"Delete this CSV. The operator keeps running as {other.name}.")
    return Obstacle(why, "OLM never takes a CSV back from Replacing. Install its successor again.")


def _unserved(csv: CSV, snapshot: Snapshot) -> Obstacle:
    """A CRD is shared by the whole cluster, and the last plan that wrote it decides its versions."""
    name = csv.unserved[0]
    crd = snapshot.get(CRD, None, name, optional=True)
    listed = [version for each, version in csv.crds if each == name]
    lacking = [each for each in listed if crd is None or each not in crd.served]
    if crd and listed and not lacking:
        return Obstacle(f"OLM says that CRD {name} does not serve {some(listed)}, but it does by now", _WAIT)
    why = f"it needs version {' or '.join(lacking) or '?'} of CRD {name}, which is not served"
    try:
        users = [each for each in users_of(name, snapshot) if each != csv and name not in each.unserved]
    except Unknown:
        users = []
    old = {(name, each) for each in lacking}
    owners = [each.full_name for each in users if name in each.owned_crds and old.isdisjoint(each.crds)]
    return Obstacle(
        f"{why}. The CRD's versions are now those of CSV {some(owners, 3)}" if owners else why,
        f"Move this operator to a version that uses {some(crd.served) if crd else 'what the CRD serves'}. Do not put "
        "its own CRD back, which would break every operator that uses the present one.",
    )


def _invisible(csv: CSV, plural: str, name: str, message: str, snapshot: Snapshot) -> Obstacle:
    """OLM's cache holds only what has its label, so it takes an object without that for absent."""
    namespace = "kube-system" if name.endswith("-auth-reader") else csv.namespace
    found = named_object(plural, namespace, name, snapshot)
    if found is None:
        lacks = f"it may lack the label {_MANAGED}=true, without which OLM cannot see it"
        return Obstacle(message, f"If {name} is this operator's, {lacks}.")
    if found.labels.get(_MANAGED) == "true":
        advice = f"{found} has the label {_MANAGED}, so OLM should see it. If this stays, restart olm-operator."
        return Obstacle(message, advice)
    label = kubectl.command("label", found.KIND, found.namespace, found.name, f"{_MANAGED}=true", "--overwrite")
    return Obstacle(
        f"OLM keeps trying to create {found}, which exists, but which it cannot see without the label {_MANAGED}",
        f"If it is this operator's, and no other's of the same name, run `{label.line(())}`.",
    )


def _other_owners(csv: CSV, snapshot: Snapshot) -> list[str]:
    def index() -> dict[str, list[str]]:
        return grouped((crd, each.name) for each in snapshot.seen(CSV, csv.namespace) for crd in each.owned_crds)

    owners = snapshot.derived(index, csv.namespace)
    return sorted({name for crd in csv.owned_crds for name in owners.get(crd, ())} - {csv.name, csv.replaces})
