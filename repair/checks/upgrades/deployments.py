"""Upgrades that change a Deployment's selector, which Kubernetes does not allow."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from repair.checks.check import CheckSettings, Code, Fault, may
from repair.checks.csv_faults import on_csv
from repair.model import kubectl
from repair.model.cause import Cause
from repair.model.olm.csv import CSV
from repair.model.olm.subscription import Subscription
from repair.model.snapshot import Snapshot, Unknown
from repair.model.workloads import WholeDeployment
from repair.olm.replacement_chains import chains_in
from repair.preflight.deployments import changes_selector

#: Several errors come in brackets. Then the new Deployment is invalid by itself, and could not be created either.
_SELECTOR_REFUSED = re.compile(r'Deployment\.apps "([^"]{1,253})" is invalid: spec\.selector: Invalid value')


class OldSelectors(NamedTuple):
    csv: CSV
    #: Those whose selector is not the one that the CSV asks for.
    deployments: Sequence[WholeDeployment]


IMMUTABLE = Code(
    "deployment-immutable",
    "An upgrade changes the selector of the operator's Deployment",
    symptom="The new CSV is flapping between Pending, InstallReady and Failed, with InstallComponentFailed: "
    '"Deployment.apps ... is invalid: spec.selector" and "field is immutable".',
    cause="A Deployment's selector cannot be changed, and OLM only updates the Deployment.",
    reads=may("list", CSV, Subscription, WholeDeployment),
)


def examine(csv: CSV, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    is_refused = csv.phase in ("Pending", "InstallReady", "Failed") and any(map(is_refusal, csv.failures[-1:]))
    # While a requirement or the old operator holds it back, OLM would not create the Deployment again.
    if not is_refused or csv.unmet or csv.is_held or chains_in(snapshot, csv.namespace).successors(csv):
        return None
    cause = Cause(
        "It changes the selector of the operator's Deployment, which Kubernetes does not allow.",
        "Delete the Deployment that the message names, and OLM creates it again. The operator restarts.",
        [f"OLM says: {csv.failures[-1]}"],
        brief="the upgrade changes its Deployment's selector",
    )
    fault = replace(
        on_csv(IMMUTABLE, csv, cause, snapshot),
        next_steps=[kubectl.listing(WholeDeployment.KIND, csv.namespace, "-o", "wide")],
    )
    try:
        found = in_the_way(csv, snapshot)
    except Unknown as gap:
        return replace(fault, unknown=gap)
    return replace(fault, facts=OldSelectors(csv, found)) if found else None


def is_refusal(message: str) -> bool:
    return bool(_SELECTOR_REFUSED.search(message)) and message.rstrip().endswith("field is immutable")


def in_the_way(csv: CSV, snapshot: Snapshot) -> list[WholeDeployment]:
    """The message names only the first, and may be older than the Deployment that is there now."""
    found = [snapshot.get(WholeDeployment, csv.namespace, name) for name in csv.deployments]
    return [each for each in found if each and changes_selector(csv.deployments[each.name], each)]
