"""Turns what OLM says of a CSV into a cause in plain words, and checks the objects that it names."""

import re
from functools import partial

from repair.model import kubectl
from repair.model.apiserver import service_of
from repair.model.cause import Cause
from repair.model.command import Hint
from repair.model.crds import CRD
from repair.model.olm.csv import CSV, Requirement
from repair.model.snapshot import Snapshot, unless_unknown
from repair.model.words import some
from repair.olm.crd_users import users_of
from repair.olm.indexes import indexed
from repair.olm.messages import MISSING_RIGHT, explain, quoted
from repair.olm.named_objects import named_object
from repair.olm.semantic_versions import is_newer
from repair.preflight.apis import crds_of_group
from repair.preflight.trials import CORRECTED_BUNDLE

NAMES_TAKEN = "crd-names-taken"
_EXISTS = re.compile(r'\b([a-z]{1,63})(?:\.[a-z0-9.]{1,253})? "([^"]{1,253})" already exists')
_ABSENT = ("CRD is not present", "Service account does not exist")
_MANAGED = "olm.managed"

#: By the message of any requirement.
_TOO_OLD = {
    r"minKubeVersion \((?P<needed>[^()]{1,80})\) > server version \((?P<running>[^()]{1,80})\)": Cause(
        "It needs Kubernetes {needed} or later (minKubeVersion), and the cluster runs {running}.",
        "Upgrade the cluster, or install a version of the operator that supports this one.",
        brief="it needs Kubernetes {needed}",
    )
}
_KNOWN = {
    **MISSING_RIGHT,
    r"\bcert (is )?(not active|hash does not match|refresh)": Cause(
        "OLM does not accept its serving certificate: {message}.",
        "Delete Secret {secrets} in {namespace}, so that OLM issues a new certificate. Then restart the operator's "
        "pod if it does not restart by itself.",
        brief="OLM does not accept its certificate",
    ),
    "^install strategy failed": Cause(
        "OLM says: {message}.",
        "The API server refuses one of the operator's objects. Fix what the message names.",
        brief="{message}",
    ),
    "conflicting CRD owner": Cause(
        "CSV {rivals} in this namespace owns one of its CRDs too.",
        "Uninstall one of the two operators.",
        brief="another CSV owns one of its CRDs",
    ),
    "^APIServices not installed$": Cause(
        "OLM does not find APIService {apis} available.",
        "Read its condition Available. If the pods are ready, the API server cannot always reach them.",
        brief="its APIService is not available",
    ),
    "^(install strategy invalid|webhook rules cannot include|CSV contains repeated WebhookDescription)": Cause(
        "OLM says: {message}.", CORRECTED_BUNDLE, brief="{message}"
    ),
}


def explain_csv(csv: CSV, message: str, other_advice: str, snapshot: Snapshot) -> Cause:
    """`message` is what OLM said when it last gave up. `other_advice` is for one that is not known."""
    if csv.unmet:
        too_old = explain(" ".join(each.message for each in csv.unmet), _TOO_OLD)
        return too_old or _unserved(csv, snapshot) or _names_taken(csv, snapshot) or _unmet(csv, csv.unmet[0], snapshot)
    if csv.phase == "Replacing":
        return _without_successor(csv, snapshot)
    if exists := _EXISTS.search(message):
        return _unlabelled(csv, exists[1], exists[2], message, snapshot)
    owners = indexed(snapshot, CSV, csv.namespace, lambda each: each.owned_crds)
    rivals = {each.name for crd in csv.owned_crds for each in owners[crd]} - {csv.name, csv.replaces}
    return explain(
        message,
        _KNOWN,
        namespace=csv.namespace,
        secrets=" and ".join(
            f"{service_of(each)}-cert" for each in [name for name in csv.servers if name] or csv.deployments
        )
        or "of its Service",
        apis=some(sorted(csv.claims)) or "of this CSV",
        rivals=some(sorted(rivals)) or "of another operator",
    ) or _as_it_is(message, other_advice)


def _as_it_is(message: str, advice: str) -> Cause:
    return Cause(f"OLM says: {quoted(message)}.", advice, brief=quoted(message))


def _out_of_date(claim: str) -> Cause:
    return Cause(
        f"OLM says that {claim}.",
        "Change nothing. If OLM does not notice soon, read the log of olm-operator.",
        brief="OLM is behind",
    )


def _unmet(csv: CSV, need: Requirement, snapshot: Snapshot) -> Cause:
    if need.message in _ABSENT and (found := named_object(need.kind, csv.namespace, need.name, snapshot)):
        return _out_of_date(f"{found} is missing, but it exists by now")
    if need.rules or need.message.startswith("Policy rule not satisfied"):
        return Cause(
            f"Its service account {need.name} lacks rights: {'; '.join(need.rules[:5]) or 'OLM does not say which'}.",
            f"Grant ServiceAccount {csv.namespace}/{need.name} those rights. OLM then continues.",
            brief=f"service account {need.name} lacks rights",
        )
    if "installed alongside other" in need.message or "owned by another" in need.message:
        return Cause(
            f"It waits for {need}.",
            "Its InstallPlan has not taken that over from the other CSV. Find out why that plan did not finish.",
            brief=f"it waits for {need.kind} {need.name}",
        )
    return Cause(
        f"It lacks {need}.", "Supply what it lacks. OLM then continues.", brief=f"it lacks {need.kind} {need.name}"
    )


def _names_taken(csv: CSV, snapshot: Snapshot) -> Cause | None:
    """The API server stores a CRD whose kind or short name is taken, and never serves it."""
    for need in (each for each in csv.unmet if "Established condition is False" in each.message):
        crd = snapshot.get(CRD, None, need.name, optional=True)
        if crd and crd.names_refused:
            others = unless_unknown(partial(_sharing_a_name, crd, snapshot), ())
            other = f"CRD {some(others)}" if others else f"another CRD in the group {crd.group}"
            return Cause(
                f"CRD {crd.name} is not served, because {other} has one of its names: {quoted(crd.names_refused)}.",
                f"If nothing needs {other} any more, save its objects and delete it, which deletes them too. "
                "Otherwise only a corrected bundle helps.",
                code=NAMES_TAKEN,
                brief=f"a name of CRD {crd.name} is taken",
            )
    return None


def _sharing_a_name(crd: CRD, snapshot: Snapshot) -> list[str]:
    group = filter(None, (snapshot.get(CRD, None, each) for each in crds_of_group(crd.group, snapshot)))
    return [each.name for each in group if each.names & crd.names and not each.names_refused]


def _without_successor(csv: CSV, snapshot: Snapshot) -> Cause:
    advice = "OLM never takes a CSV back from Replacing. Install its successor again."
    for other in snapshot.seen(CSV, csv.namespace):
        is_later = other.bundle.packages & csv.bundle.packages and is_newer(other.release, csv.release)
        if is_later and other.phase == "Succeeded" and not other.terminating:
            advice = f"Delete this CSV. The operator keeps running as {other.name}."
    return Cause("The CSV that was to replace it is gone.", advice, brief="its successor is gone")


def _unserved(csv: CSV, snapshot: Snapshot) -> Cause | None:
    """A CRD is shared by the whole cluster, and the last plan that wrote it decides its versions."""
    if not csv.unserved:
        return None
    name = csv.unserved[0]
    crd = snapshot.get(CRD, None, name, optional=True)
    listed = [version for each, version in csv.crds if each == name]
    lacking = [each for each in listed if crd is None or each not in crd.served]
    if crd and listed and not lacking:
        return _out_of_date(f"CRD {name} does not serve {some(listed)}, but it does by now")
    users = [
        each
        for each in unless_unknown(lambda: users_of(name, snapshot), ())
        if each != csv and name not in each.unserved
    ]
    old = {(name, each) for each in lacking}
    owners = [each.full_name for each in users if name in each.owned_crds and old.isdisjoint(each.crds)]
    whose = f" The CRD's versions are now those of CSV {some(owners, 3)}." if owners else ""
    return Cause(
        f"It needs version {' or '.join(lacking) or '?'} of CRD {name}, which is not served.{whose}",
        f"Move this operator to a version that uses {some(crd.served) if crd else 'what the CRD serves'}. Do not put "
        "its own CRD back, which would break every operator that uses the present one.",
        brief=f"CRD {name} does not serve its version",
    )


def _unlabelled(csv: CSV, plural: str, name: str, message: str, snapshot: Snapshot) -> Cause:
    """OLM's cache holds only what has its label, so it takes an object without that for absent."""
    namespace = "kube-system" if name.endswith("-auth-reader") else csv.namespace
    found = named_object(plural, namespace, name, snapshot)
    if found is None:
        return _as_it_is(
            message,
            f"If {name} is this operator's, it may lack the label {_MANAGED}=true. OLM cannot see it without that.",
        )
    if found.labels.get(_MANAGED) == "true":
        return _as_it_is(
            message, f"{found} has the label {_MANAGED}, so OLM should see it. If this stays, restart olm-operator."
        )
    label = kubectl.command("label", found.KIND, found.namespace, found.name, f"{_MANAGED}=true", "--overwrite")
    return Cause(
        f"OLM keeps trying to create {found}, which exists, but which it cannot see without the label {_MANAGED}.",
        "Make sure that it is this operator's, and not that of another one of the same name.",
        brief=f"{found} lacks the label {_MANAGED}",
        hints=[Hint("To label it", [label])],
    )
