"""Which CSVs a rollback goes between, and when there must be none."""

from typing import NamedTuple

from repair.model.apiserver import APIService
from repair.model.crds import CRD
from repair.model.olm.csv import CSV
from repair.model.olm.installplan import InstallPlan, Step
from repair.model.olm.subscription import Subscription
from repair.model.rbac import ServiceAccount
from repair.model.snapshot import Snapshot
from repair.olm.neighbours import neighbours_in
from repair.olm.packages import attribute, deleted_upgrade, is_older
from repair.olm.plans import plans_in
from repair.olm.replacement_chains import chains_in, names
from repair.repairs import gitops, resuming
from repair.repairs.repair import Context, Refused, Why

_REINSTALL = "To run an older version, install it with startingCSV and Manual approval."
_GO_FORWARD = "Fix the new version instead. A dry run of a scan says why it is not ready."
_SET_MANUAL = (
    "Set installPlanApproval to Manual in Git, or wherever it is managed. Once that is applied, run this again."
)


class NoWayBack(Why):
    AUTOMATIC_AGAIN = "something has set its approval back to Automatic", _SET_MANUAL
    GITOPS = "{tool} keeps its approval Automatic, so OLM would install the bad version again", _SET_MANUAL
    OLD_IS_GOING = "the old CSV {old} is being deleted or replaced", _REINSTALL
    NOT_SERVED = "{old} needs version {version} of CRD {crd}, which is no longer served", _GO_FORWARD
    NEEDS_CONVERSION = "CRD {crd} stores {storage}, and needs a webhook to serve {version} to {old}", _GO_FORWARD
    PLAN_RUNS = "OLM is running InstallPlan {plan}, and {state}", "Run this again when that plan has ended."
    NO_CSV = "the old CSV is gone, and the package has no other here", _REINSTALL
    UNCLEAR = "it is not clear which of {csvs} should stay, or whose they are", "Remove the others first."
    CIRCLE = "{csvs} replace each other", "Delete the one that should not run."
    NO_OLDER = "its CSV {csv} has succeeded, and there is no older one", _REINSTALL
    ONLY_NEW = "the old CSV is gone, and only {csv} is left", f"{_GO_FORWARD} {_REINSTALL}"
    NEW_SUCCEEDED = "the new CSV {new} has succeeded, and may have changed the operator's data", _REINSTALL
    LOSES_API = "deleting {new} would delete the aggregated API {api}", _GO_FORWARD
    CHANGED_OBJECT = (
        "{new} has replaced {changed}, and the plan of {old} cannot create it again, since {why}",
        _GO_FORWARD,
    )


class Versions(NamedTuple):
    old: CSV
    #: None if it has been deleted already.
    new: CSV | None


def versions_of(sub: Subscription, context: Context) -> Versions:
    snapshot = context.snapshot
    old, new = versions = _find(sub, snapshot)
    if old.terminating or (old in context.written and old.phase == "Replacing"):
        raise Refused(NoWayBack.OLD_IS_GOING, old=old.name)
    for name, version in old.crds:
        crd = snapshot.get(CRD, None, name)
        if crd is None or version not in crd.served:
            raise Refused(NoWayBack.NOT_SERVED, old=old.name, version=version, crd=name)
        # OLM turns the conversion off when the CSV that serves the webhook is deleted. The CRD does not show the
        # webhook before that CSV is installed, or just after its plan has run again.
        if new and (crd.converter or name in new.converts) and (name, crd.storage) not in old.crds:
            raise Refused(NoWayBack.NEEDS_CONVERSION, old=old.name, version=version, crd=name, storage=crd.storage)
    for plan in plans_in(snapshot, old.namespace).listing[old.name]:
        if plan.installed(old.name) and plan.under_way:
            raise Refused(
                NoWayBack.PLAN_RUNS,
                plan=plan.name,
                state=f"it says: {plan.error}" if plan.error else "it has not finished",
            )
    if new and not new.deleting:
        resuming.require_one_group(sub.namespace, snapshot)
        _refuse_harmful_delete(old, new, snapshot)
    return versions


def stays_automatic(sub: Subscription, context: Context) -> Refused | None:
    if context.written and not sub.manual:
        return Refused(NoWayBack.AUTOMATIC_AGAIN)
    if gitops.keeps_automatic(sub, context.snapshot.now):
        return Refused(NoWayBack.GITOPS, tool=gitops.tool_of(sub))
    return None


def _find(sub: Subscription, snapshot: Snapshot) -> Versions:
    chains, neighbours = chains_in(snapshot, sub.namespace), neighbours_in(snapshot, sub.namespace)
    own = [each for each in chains.csvs if sub.package in attribute(each, snapshot).packages]
    if not own:
        raise Refused(NoWayBack.NO_CSV)
    chain = chains.chain_of(own[0])
    shared = any(other != sub for each in chain for other in neighbours.recording[each.name])
    if shared or len(neighbours.of_package[sub.package]) > 1 or not set(own) <= set(chain) or len(chain) > 2:
        raise Refused(NoWayBack.UNCLEAR, csvs=names({*own, *chain}))
    if len(chain) == 1:
        return Versions(_left_by_a_deleted_upgrade(sub, chain[0], snapshot), None)
    new, old = chain if chains.predecessor(chain[0]) else reversed(chain)
    if chains.predecessor(old):
        raise Refused(NoWayBack.CIRCLE, csvs=names(chain))
    return Versions(old, new)


def _left_by_a_deleted_upgrade(sub: Subscription, csv: CSV, snapshot: Snapshot) -> CSV:
    plans = plans_in(snapshot, sub.namespace)
    offered = plans.named(sub.plan)
    # A version that is only on its way has not been deleted.
    recorded = [sub.installed_csv] if offered and offered.under_way else sub.recorded
    was_newer = any(name and is_older(csv, name, plans) is not False for name in recorded)
    if csv.phase == "Replacing" or was_newer or deleted_upgrade(sub.package, csv, snapshot):
        return csv
    if csv.phase == "Succeeded":
        raise Refused(NoWayBack.NO_OLDER, csv=csv.name)
    raise Refused(NoWayBack.ONLY_NEW, csv=csv.name)


def _refuse_harmful_delete(old: CSV, new: CSV, snapshot: Snapshot) -> None:
    if new.has_succeeded or new.manifest is None:
        raise Refused(NoWayBack.NEW_SUCCEEDED, new=new.name)
    # OLM deletes an APIService when its labelled owner goes.
    for api in snapshot.list(APIService) if new.claims else ():
        if (api.owner_namespace, api.owner) == (new.namespace, new.name):
            raise Refused(NoWayBack.LOSES_API, new=new.name, api=api.name)
    plan = plans_in(snapshot, old.namespace).latest_for(old.name)
    if plan and (why_not := obstacle(plan, snapshot)) and (changed := taken_over(old, plan, snapshot)):
        raise Refused(NoWayBack.CHANGED_OBJECT, changed=changed[0], new=new.name, old=old.name, why=why_not)


def obstacle(plan: InstallPlan, snapshot: Snapshot) -> Refused | None:
    """What keeps OLM from running the old plan again. A rollback can often do without that."""
    try:
        resuming.require_runnable(plan, snapshot)
    except Refused as refusal:
        return refusal
    return None


def taken_over(old: CSV, plan: InstallPlan, snapshot: Snapshot) -> list[Step]:
    """The old bundle's other objects, such as ConfigMaps and roles, that a later plan has replaced."""
    later = [
        each for each in plans_in(snapshot, old.namespace).perhaps_concerning("", old.name) if each.order > plan.order
    ]
    updated = {(step.kind, step.name) for each in later for step in each.steps if step.done}
    # OLM adds an owner to a service account. Any other object it replaces, a role's rules included.
    kept = {view.KIND.name for view in (CSV, CRD, Subscription, ServiceAccount)}
    return [
        step
        for step in plan.steps
        if step.resolving == old.name and step.kind not in kept and (step.kind, step.name) in updated
    ]
