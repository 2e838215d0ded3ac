"""Namespaces with Subscriptions, and not exactly one OperatorGroup."""

from dataclasses import replace

from repair.checks import symptoms
from repair.checks.check import Check, CheckSettings, Code, Fault, may
from repair.model import kubectl
from repair.model.olm.csv import CSV, CSVSummary
from repair.model.olm.operatorgroup import OperatorGroup
from repair.model.olm.subscription import Subscription
from repair.model.resource import Namespace, Resource
from repair.model.snapshot import Snapshot
from repair.model.times import brief, newest, stamp

INVALID = Code(
    "operatorgroup-invalid",
    "A namespace with Subscriptions has no OperatorGroup, or several",
    symptom='CSVs fail with TooManyOperatorGroups or NoOperatorGroup: "csv created in namespace with multiple '
    'operatorgroups", "no operator group found that is managing this namespace".',
    cause="OLM needs exactly one OperatorGroup to know which namespaces the operators watch. Installing through the "
    "console and through GitOps often makes two.",
    remedy="Create one OperatorGroup, or delete all but one.",
    reads=may("list", Subscription, CSV, OperatorGroup),
)


def examine(sub: Subscription, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    return _invalid(sub, snapshot)


def examine_csv(summary: CSVSummary, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    """For a namespace that has CSVs and no Subscription."""
    csv = snapshot.get(CSV, summary.namespace, summary.name) if summary.phase == "Failed" else None
    if csv is None or csv.reason not in ("NoOperatorGroup", "TooManyOperatorGroups"):
        return None
    return None if snapshot.seen(Subscription, csv.namespace, optional=True) else _invalid(csv, snapshot)


def _invalid(victim: Resource, snapshot: Snapshot) -> Fault | None:
    fault = snapshot.derived(lambda: _in_namespace(victim.namespace, snapshot), victim.namespace)
    return fault and replace(fault, began=newest(victim.created, fault.began), blocks=[victim])


def _in_namespace(namespace: str, snapshot: Snapshot) -> Fault | None:
    groups = [each for each in snapshot.seen(OperatorGroup, namespace) if not each.deleting]
    # Two are too many, however many more there may be. Fewer count only in a whole list.
    if len(groups) < 2:
        snapshot.require(OperatorGroup, namespace)
    if len(groups) == 1:
        return None
    has = f"{len(groups)} OperatorGroups" if groups else "no OperatorGroup"
    return Fault(
        INVALID,
        _namespace(namespace, snapshot),
        f"It has {has}, so OLM can run no operator in it.",
        [_described(each, snapshot) for each in groups] or ["It has operators and no OperatorGroup"],
        "Keep the OperatorGroup whose targets the operators should watch, and delete the rest. The oldest is usually "
        "the one that they were installed with."
        if groups
        else "Create an OperatorGroup in it.",
        gist=f"its namespace has {has}",
        began=newest(*(each.created for each in groups)),
        dated=bool(groups),
        involves=groups,
        next_steps=[kubectl.listing(OperatorGroup.KIND, namespace, "-o", "yaml")],
        home=namespace,
        cause=namespace,
        explains=[symptoms.resolution(namespace), symptoms.every_csv(namespace), symptoms.plans(namespace)],
    )


def _described(group: OperatorGroup, snapshot: Snapshot) -> str:
    age = (
        f" is {brief(snapshot.now - group.created)} old (created {stamp(group.created)}), and" if group.created else ""
    )
    return f"OperatorGroup {group.name}{age} targets {group.watched}"


def _namespace(name: str, snapshot: Snapshot) -> Namespace:
    """It exists, since an operator is in it, even where it cannot be read."""
    return snapshot.get(Namespace, None, name, optional=True) or Namespace({"metadata": {"name": name}})


CHECKS = (Check((INVALID,), (Subscription,), examine), Check((INVALID,), (CSVSummary,), examine_csv))
