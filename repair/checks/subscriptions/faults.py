"""What can be wrong between a Subscription and its CSV."""

from dataclasses import replace
from typing import Any, NamedTuple

from repair.checks import symptoms
from repair.checks.check import Code, Fault, may
from repair.model import kubectl
from repair.model.olm import GENERATED_BY
from repair.model.olm.catalogs import PackageManifest
from repair.model.olm.csv import CSV
from repair.model.olm.installplan import InstallPlan
from repair.model.olm.subscription import Subscription
from repair.model.snapshot import Snapshot
from repair.olm.neighbours import neighbours_in
from repair.olm.plans import plans_in

_READS = may("list", Subscription, CSV, InstallPlan, PackageManifest)


class Installed(NamedTuple):
    """The CSV that a Subscription's status should name."""

    sub: Subscription
    csv: CSV


class OriginLost(Installed):
    """A generated Subscription that is bound to its CSV, and to no plan."""


class Missing(NamedTuple):
    sub: Subscription
    gone: str
    #: The names of the namespace's CSVs that may be of any package.
    unattributed: str


UNBOUND = Code(
    "subscription-unbound",
    "A Subscription has lost track of its installed CSV",
    symptom='ResolutionFailed with "constraints not satisfiable" and "exists and is not referenced by a '
    'subscription". Or it stays UpgradePending with no failing condition. Nothing in the namespace upgrades.',
    cause="OLM failed to write the Subscription's status, or a restore or a GitOps tool dropped it. The resolver "
    "then sees the running CSV as a conflict.",
    reads=_READS,
)
PLAN_LOST = Code(
    "subscription-plan-lost",
    "A Subscription waits on an InstallPlan that is gone",
    symptom="The Subscription stays UpgradePending, perhaps with InstallPlanMissing or "
    "ReferencedInstallPlanNotFound, and there is no plan to approve. Or nothing in the namespace upgrades, and no "
    "condition says why.",
    cause=f"The plan was deleted or garbage-collected. OLM makes no new one while the status or the {GENERATED_BY} "
    "annotation still waits for it.",
    reads=_READS,
)
AMBIGUOUS = Code(
    "subscription-ambiguous",
    "It cannot be proved which CSV a Subscription should have",
    symptom='ResolutionFailed with "exists and is not referenced by a subscription", often after a rollback, or '
    "with a CSV that stays Replacing.",
    cause="One package has two Subscriptions or two unrelated CSVs, the status names another package's CSV, or "
    "someone deleted an upgrade's CSV.",
    remedy="Keep one Subscription and one CSV. If someone deleted an upgrade, `olm-repair rollback` finishes the job.",
    reads=_READS,
)
CSV_MISSING = Code(
    "subscription-csv-missing",
    "A Subscription's CSV is gone, and OLM does not install it again",
    symptom="The Subscription stays UpgradePending or shows an unknown failure, and the operator is not running.",
    cause="The CSV was deleted. The status still records it, so OLM waits for it forever.",
    reads=_READS,
)


def on_subscription(
    code: Code, sub: Subscription, snapshot: Snapshot, summary: str, evidence: list[str], **details: Any
) -> Fault:
    defaults: dict[str, Any] = {
        "advice": "",
        "blocks": neighbours_in(snapshot, sub.namespace).all,
        "explains": [symptoms.resolution(sub.namespace)],
        "next_steps": [kubectl.show(sub), kubectl.listing(CSV.KIND, sub.namespace)],
    }
    return Fault(code, sub, summary, evidence, **(defaults | details))


def should_have(fault: Fault, sub: Subscription, csv: CSV, snapshot: Snapshot) -> Fault:
    plans = plans_in(snapshot, sub.namespace).concerning(sub.package, [*sub.recorded, csv.name])
    return replace(fault, advice=f"Bind it to {csv.name}.", facts=Installed(sub, csv), involves=[csv, *plans])
