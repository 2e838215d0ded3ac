"""A CRD belongs to the whole cluster, so a change to it reaches the operators of every namespace."""

from collections.abc import Sequence

from repair.model.olm.csv import CSV
from repair.model.olm.installplan import InstallPlan
from repair.model.snapshot import Snapshot
from repair.olm.indexes import indexed, memoized
from repair.olm.plans import stem
from repair.olm.semantic_versions import is_newer


def users_of(crd_name: str, snapshot: Snapshot) -> Sequence[CSV]:
    """The CSVs that own or require it, and are not being replaced or deleted."""
    users = indexed(snapshot, CSV, None, lambda csv: dict(csv.crds), complete=True)[crd_name]
    return [csv for csv in users if csv.phase != "Replacing" and not csv.terminating]


def needing(crd_name: str, versions: Sequence[str], plan: InstallPlan, snapshot: Snapshot) -> list[str]:
    """The CSVs outside the plan that list one of these versions. OLM fails a CSV as soon as that is not served."""
    own = {*plan.bundles, *(each.replaces for each in plan.bundles.values())}
    return [
        f"{csv} needs version {version} of CRD {crd_name}"
        for csv in users_of(crd_name, snapshot)
        if csv.namespace != plan.namespace or csv.name not in own
        for version in versions
        if (crd_name, version) in csv.crds
    ]


def newer_copies(new: CSV, packages: frozenset[str], snapshot: Snapshot) -> list[CSV]:
    """Later versions of the same operator, which share its CRDs."""
    return _newer(frozenset((*packages, stem(new.name))), new.release, snapshot)


@memoized
def _newer(packages: frozenset[str], version: str, snapshot: Snapshot) -> list[CSV]:
    """Hundreds of namespaces may wait for the same version."""
    by_package = indexed(snapshot, CSV, None, lambda csv: csv.bundle.packages or [stem(csv.name)])
    copies = (csv for name in packages for csv in by_package[name])
    return sorted((csv for csv in copies if is_newer(csv.release, version) and not csv.terminating), key=str)
