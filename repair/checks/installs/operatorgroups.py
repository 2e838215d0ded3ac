"""Namespaces with Subscriptions, and not exactly one OperatorGroup."""

from dataclasses import replace

from repair.checks import symptoms
from repair.checks.check import CheckSettings, Code, Fault, may
from repair.checks.installs.install_modes import operators_in, shared_modes, targets_for
from repair.model import kubectl
from repair.model.olm.csv import CSV
from repair.model.olm.operatorgroup import OperatorGroup
from repair.model.olm.subscription import Subscription
from repair.model.resource import Namespace
from repair.model.snapshot import Snapshot
from repair.model.times import brief, newest, stamp
from repair.model.words import some
from repair.olm.indexes import memoized

INVALID = Code(
    "operatorgroup-invalid",
    "A namespace with Subscriptions has no OperatorGroup, or several",
    symptom='CSVs fail with TooManyOperatorGroups or NoOperatorGroup: "csv created in namespace with multiple '
    'operatorgroups", "no operator group found that is managing this namespace".',
    cause="OLM needs exactly one. Installing through both the console and GitOps often makes two.",
    remedy="Create one OperatorGroup, or delete all but one.",
    reads=may("list", Subscription, CSV, OperatorGroup),
)


def examine(subject: Subscription | CSV, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    namespace = subject.namespace
    if isinstance(subject, CSV):
        # A CSV speaks only for a namespace that has no Subscription.
        says_so = subject.phase == "Failed" and subject.reason in ("NoOperatorGroup", "TooManyOperatorGroups")
        if not says_so or snapshot.seen(Subscription, namespace, optional=True):
            return None
    fault = _in_namespace(namespace, snapshot)
    return fault and replace(fault, began=newest(subject.created, fault.began), blocks=[subject])


@memoized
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
        # It exists, since an operator is in it, even where it cannot be read.
        snapshot.get(Namespace, None, namespace, optional=True) or Namespace({"metadata": {"name": namespace}}),
        f"It has {has}, so OLM can run no operator in it.",
        [_described(each, snapshot) for each in groups] or ["It has operators and no OperatorGroup"],
        _advice(namespace, groups, snapshot),
        gist=f"its namespace has {has}",
        began=newest(*(each.created for each in groups)),
        dated=bool(groups),
        involves=groups,
        next_steps=[kubectl.listing(OperatorGroup.KIND, namespace, "-o", "yaml")],
        home=namespace,
        cause=namespace,
        explains=[symptoms.resolution(namespace), symptoms.every_csv(namespace), symptoms.plans(namespace)],
    )


def _advice(namespace: str, groups: list[OperatorGroup], snapshot: Snapshot) -> str:
    csvs = operators_in(namespace, snapshot)
    modes = shared_modes(csvs)
    fitting = [each.name for each in groups if each.modes <= set(modes)]
    names = some([each.name for each in csvs])
    if not modes:
        return f"No one OperatorGroup fits all of {names}. Move some to another namespace, and leave one group here."
    if not fitting:
        create = "Replace them with one OperatorGroup" if groups else "Create an OperatorGroup in it"
        return f"{create} that fits {names}: {targets_for(modes, namespace)}." if csvs else f"{create}."
    if len(fitting) < len(groups):
        return f"Keep OperatorGroup {' or '.join(fitting)}, and delete the rest, which do not fit all of {names}."
    return (
        "Keep the OperatorGroup whose targets the operators should watch, and delete the rest. The oldest is usually "
        "the one that they were installed with."
    )


def _described(group: OperatorGroup, snapshot: Snapshot) -> str:
    born = group.created
    age = f" is {brief(snapshot.now - born)} old (created {stamp(born)}), and" if born else ""
    return f"OperatorGroup {group.name}{age} targets {group.watched}"
