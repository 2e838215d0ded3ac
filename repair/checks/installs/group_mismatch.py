"""OperatorGroups that do not fit the operators in their namespace."""

from dataclasses import replace

from repair.checks import symptoms
from repair.checks.check import CheckSettings, Code, Fault, may
from repair.checks.csv_faults import on_csv
from repair.checks.installs.install_modes import operators_in, shared_modes, targets_for
from repair.model import kubectl
from repair.model.cause import Cause
from repair.model.olm.csv import CSV
from repair.model.olm.operatorgroup import OperatorGroup
from repair.model.olm.subscription import Subscription
from repair.model.scope import Scope
from repair.model.snapshot import Snapshot
from repair.model.times import newest
from repair.model.words import some
from repair.olm.indexes import indexed
from repair.olm.messages import filled
from repair.olm.victims import is_replaced

#: By the reason of a Failed CSV.
_CAUSES = {
    "NoTargetNamespaces": Cause(
        "No namespace is a target of {group}.",
        "Correct spec.selector or spec.targetNamespaces of {group}, or label a namespace to match.",
        brief="its OperatorGroup targets no namespace",
    ),
    "CannotModifyStaticOperatorGroupProvidedAPIs": Cause(
        "It would change the APIs of {group}, which are static.",
        "Add {lacking} to the annotation olm.providedAPIs of {group}, or set its spec.staticProvidedAPIs to false. No "
        "other group with the same targets may provide them.",
        brief="its OperatorGroup's APIs are static",
    ),
    "InterOperatorGroupOwnerConflict": Cause(
        "The targets of {group} overlap with those of the OperatorGroup in {elsewhere}, which provides {shared}.",
        "Uninstall one of the two copies of the operator, or change spec.targetNamespaces of {group} so that the two "
        "share no namespace. A group's own namespace counts as one of its targets.",
        brief="another OperatorGroup provides its APIs",
    ),
}

MISMATCH = Code(
    "operatorgroup-mismatch",
    "The OperatorGroup does not fit the operator",
    symptom="A CSV is Failed with UnsupportedOperatorGroup, NoTargetNamespaces, InterOperatorGroupOwnerConflict or "
    'CannotModifyStaticOperatorGroupProvidedAPIs. Or a plan says "please make sure the service account exists".',
    cause="The CSV lacks the group's install mode, another group provides the same API, the group's APIs are static, "
    "or its service account does not exist.",
    remedy="Change the OperatorGroup as the finding says. OLM then tries again by itself.",
    reads=may("list", Subscription, CSV, OperatorGroup),
)


def examine_csv(csv: CSV, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    if csv.phase != "Failed" or csv.reason not in ("UnsupportedOperatorGroup", *_CAUSES):
        return None
    groups = snapshot.seen(OperatorGroup, csv.namespace, optional=True)
    group = groups[0] if len(groups) == 1 else None
    cause = _cause(csv, group, snapshot, settings.scope)
    return replace(
        on_csv(
            MISMATCH,
            csv,
            replace(
                cause,
                evidence=[f"{csv.reason}: {csv.message}", *([f"{group} targets {group.watched}"] if group else [])],
            ),
            snapshot,
        ),
        next_steps=[kubectl.listing(OperatorGroup.KIND, csv.namespace, "-o", "yaml")],
        explained_by=[symptoms.every_csv(csv.namespace)],
    )


def _cause(csv: CSV, group: OperatorGroup | None, snapshot: Snapshot, scope: Scope) -> Cause:
    named = f"OperatorGroup {group.name}" if group else "its OperatorGroup"
    if csv.reason not in _CAUSES:
        targets = f"targets {group.watched}" if group else "needs another"
        problem, advice = _install_mode(csv, named, targets, snapshot, scope)
        return Cause(f"{problem}.", advice, brief="it lacks its OperatorGroup's install mode")
    rivals = [each for each in _providers(csv, snapshot, scope) if group is None or each.intersects(group)]
    return filled(
        _CAUSES[csv.reason],
        {
            "group": named,
            "lacking": ", ".join(sorted(csv.provides - group.provides if group else csv.provides)) or "its APIs",
            "elsewhere": some(sorted({each.namespace for each in rivals}), 5) or "another namespace",
            "shared": ", ".join(sorted({api for each in rivals for api in each.provides & csv.provides}))
            or "the same APIs",
        },
    )


def _install_mode(csv: CSV, group: str, targets: str, snapshot: Snapshot, scope: Scope) -> tuple[str, str]:
    if not shared_modes([csv]):
        return "It supports no install mode, so no OperatorGroup fits it", "Its publisher has to fix spec.installModes."
    problem = f"It supports only the install mode {' or '.join(csv.install_modes)}, and {group} {targets}"
    here = operators_in(csv.namespace, snapshot)
    # The CSV that it replaces goes, so it is no reason to keep the group as it is.
    neighbours = [each for each in here if each != csv and not is_replaced(each, snapshot)]
    modes = shared_modes([csv, *neighbours])
    rivals = {other.namespace for each in (csv, *neighbours) for other in _providers(each, snapshot, scope)}
    keep = f"Leave {group} as it is."
    if not modes:
        misfits = [each for each in neighbours if not shared_modes([csv, each])] or neighbours
        names = some([each.name for each in misfits])
        return (
            f"{problem}. No OperatorGroup fits both it and {names}",
            f"{keep} A change would fail {names}. Install this operator in a namespace of its own. If OLM installed it "
            "as a dependency, it has to stay here, and only versions that share an install mode help.",
        )
    if rivals and not (modes := [each for each in modes if each != "AllNamespaces"]):
        return problem, (
            f"{keep} With all namespaces it would overlap the group in {some(sorted(rivals))}, which provides the same "
            "APIs. Remove the copy there first, or choose a version of this operator that has another install mode."
        )
    advice = f"Give {group} {targets_for(modes, csv.namespace)}."
    if neighbours:
        advice += (
            f" That also changes which namespaces {some([each.name for each in neighbours])} watches. If it must not, "
            "install this operator in a namespace of its own."
        )
    if any(each.name == csv.replaces and set(modes).isdisjoint(each.install_modes) for each in here):
        advice += f" CSV {csv.replaces} then fails and holds the upgrade, so delete it afterwards."
    return problem, advice


def _providers(csv: CSV, snapshot: Snapshot, scope: Scope) -> list[OperatorGroup]:
    """The groups elsewhere that list one of its APIs, as far as they can be seen."""
    indexes = [indexed(snapshot, OperatorGroup, at, lambda group: group.provides, optional=True) for at in scope.lists]
    return [each for index in indexes for api in csv.provides for each in index[api] if each.namespace != csv.namespace]


def examine_group(group: OperatorGroup, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    namespace, account, said = group.namespace, group.service_account, group.account_missing
    if not account or (group.account_found and not said):
        return None
    subs = snapshot.seen(Subscription, namespace)
    # Older versions set no condition. If OLM has seen neither the group nor a Subscription, it may just be down.
    if not subs or not (said or group.has_status or any(each.touched for each in subs)):
        return None
    return Fault(
        MISMATCH,
        group,
        f"Its service account {account} does not exist, so OLM can install nothing in the namespace.",
        [said.message if said else "It has no status.serviceAccountRef"],
        f"Create ServiceAccount {account} in {namespace}, with the rights that the operators need. Or remove "
        f"spec.serviceAccountName from OperatorGroup {group.name}.",
        gist=f"service account {account} is missing",
        began=newest(group.created, said.since if said else None),
        dated=bool(said and said.since),
        blocks=subs,
        explains=[symptoms.plans(namespace), symptoms.resolution(namespace)],
    )
