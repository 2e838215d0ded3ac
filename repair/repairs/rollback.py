"""Going back from an upgrade that never became ready. It is never part of a scan.

Whatever step it was cut off at, the state shows which steps are left.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from repair.checks.check import Check, CheckSettings, Code, Fault, may
from repair.checks.upgrades.requirements import RIGHTS, is_deleted, steps_for_rights
from repair.model.apiserver import APIService
from repair.model.change import Change, Wait, delete, patch
from repair.model.command import Hint, olm_repair
from repair.model.crds import CRD
from repair.model.olm import OWNER, OWNER_NAMESPACE
from repair.model.olm.csv import CSV
from repair.model.olm.installplan import InstallPlan
from repair.model.olm.subscription import Subscription
from repair.model.rbac import Role, RoleBinding, ServiceAccount
from repair.model.snapshot import R, Snapshot
from repair.model.words import some
from repair.model.workloads import WholeDeployment
from repair.olm.controllers import Controller
from repair.olm.installations import installation_of
from repair.olm.neighbours import neighbours_in
from repair.olm.pins import APPROVE_UP_TO
from repair.olm.plans import plans_in
from repair.preflight.deployments import changes_selector
from repair.repairs import binding, gitops, removal, resuming
from repair.repairs.repair import Acceptance, Context, Reaction, Refused, Repair, Sign, Steps, as_it_is_now
from repair.repairs.rollback_refusals import Versions, obstacle, stays_automatic, taken_over, versions_of

ROLLBACK = Code(
    "rollback",
    "An upgrade never became ready",
    symptom="The new CSV never succeeds, and the old one stays Replacing.",
    cause="The new version does not work on this cluster.",
    reads=resuming.READS,
)
_NOT_LEFT_BEHIND = {view.KIND.name for view in (CSV, CRD, Subscription, *RIGHTS)}


def examine(sub: Subscription, snapshot: Snapshot, settings: CheckSettings) -> Fault:
    """A person has asked for it, so this only says how things stand."""
    installation = installation_of(sub, snapshot)
    csvs = installation.csvs if installation else []
    summary = f"Its status records {sub.installed_csv or 'no CSV'}."
    if unready := [each.name for each in csvs if each.replaces and each.phase not in ("Succeeded", "Replacing")]:
        summary = f"Its upgrade to {some(unready)} never became ready."
    evidence = [": ".join(filter(None, [f"CSV {each.name} is {each.phase or 'new'}", each.message])) for each in csvs]
    return Fault(ROLLBACK, sub, summary, evidence, "", facts=sub)


def roll_back(sub: Subscription, context: Context) -> Steps:
    """There are no steps if it has been rolled back already."""
    snapshot = context.snapshot
    old, new = versions = versions_of(sub, context)
    first, bind = _replace_new(sub, versions, context), _bind(sub, old, snapshot)
    way_back = [*first, *_restore(old, bool(first), not bind, snapshot)]
    changes = [*_stop_upgrades(sub), *way_back, *bind]
    acceptance = partial(_reaction, old, binding.resolved(sub, bind))
    if refusal := stays_automatic(sub, context):
        if old in context.written:
            # With only a step that it has made already, the executor goes on to wait for the old CSV.
            way_back = way_back or [_install_again(old)]
        if (new and not new.deleting) or not way_back:
            raise refusal
        # The new CSV is deleted, so the old one has to run again. But bound to that, OLM would upgrade it at once.
        changes, acceptance = way_back, partial(_unbound_reaction, old, refusal)
    return Steps(
        changes,
        _advice(versions),
        warnings=list(_side_effects(sub, versions, snapshot)),
        aim=old.uid,
        acceptance=acceptance,
        restarts=old,
        affects=[old],
        hints=[Hint("If none comes", [olm_repair("-n", sub.namespace)])],
    )


def _stop_upgrades(sub: Subscription) -> list[Change]:
    """It goes first, or OLM installs the bad version again."""
    was = {"installPlanApproval": sub.approval or None}
    return [] if sub.manual else [patch(sub, "spec", was, {"installPlanApproval": "Manual"})]


def _replace_new(sub: Subscription, versions: Versions, context: Context) -> list[Change]:
    """Deletes the new CSV, and of what it owns only what would go on running or giving rights."""
    (old, new), snapshot = versions, context.snapshot
    if not (new or old.phase == "Replacing"):
        return []
    changes = [delete(new, "Orphan")] if new and new.manifest else []
    names = {each.name for each in (new, *context.written) if isinstance(each, CSV) and each != old}
    names |= {name for name in sub.recorded if not snapshot.get(CSV, old.namespace, name)}
    for each in _labelled(WholeDeployment, names, old, snapshot):
        # OLM updates any other in place, so that a pod of the old version that still runs is not even restarted.
        if each.name not in old.deployments or changes_selector(old.deployments[each.name], each):
            changes += removal.remove_deployment(each, snapshot)
    rights = [each for view in (RoleBinding, Role) for each in _labelled(view, names, old, snapshot)]
    changes += [delete(each) for each in rights if each.manifest]
    return [*map(_until_gone, changes), _install_again(old)]


def _labelled(view: type[R], csv_names: set[str], old: CSV, snapshot: Snapshot) -> list[R]:
    """What OLM has made for those CSVs alone. The labels stay when a CSV orphans its objects."""
    return [
        each
        for each in snapshot.list(view, old.namespace)
        if each.labels.get(OWNER) in csv_names
        and each.labels.get(OWNER_NAMESPACE) == old.namespace
        and all(ref.name in csv_names for ref in each.owners)
        and not each.deleting
    ]


def _until_gone(change: Change) -> Change:
    """An object that orphans others stays until the garbage collector has released them."""
    if change.propagation != "Orphan":
        return change
    gone = Wait(f"{change.target} is gone", lambda snapshot: as_it_is_now(change.target, snapshot) is None)
    return replace(change, waits=(gone,))


def _install_again(old: CSV) -> Change:
    was = {"phase": old.phase, "reason": old.reason or None, "message": old.message or None}
    status = {"phase": "Pending", "reason": "RequirementsUnknown", "message": "rolled back by olm-repair"}
    judged = Wait(f"OLM has checked {old.name} again", partial(_was_judged, old), required=False)
    return replace(patch(old, "status", was, status), waits=(judged,))


def _restore(old: CSV, too_early_to_tell: bool, is_bound: bool, snapshot: Snapshot) -> list[Change]:
    """Has the old plan create what the new version has replaced, or what went with its CSV."""
    plan = plans_in(snapshot, old.namespace).latest_for(old.name)
    if plan is None or obstacle(plan, snapshot):
        return []
    rights = steps_for_rights(old, plan)
    # The binding is the last step, so before it these may still have to be run. A second time does no harm.
    taken = [] if is_bound and not too_early_to_tell else taken_over(old, plan, snapshot)
    if not too_early_to_tell and all(each.kind != ServiceAccount.KIND.name for each in old.unmet):
        rights = [step for step in rights if not is_bound and is_deleted(step, old.namespace, snapshot)]
    if not (taken or rights):
        return []
    again = resuming.run_again(plan, [*taken, *(step for step in rights if step not in taken)])
    if too_early_to_tell:
        certain = f"Create {', '.join(map(str, taken))} again, as {old.name} had it. " if taken else ""
        again = replace(
            again, description=f"{certain}Only if {old.name} then lacks its account or rights: create them again"
        )
    ended = Wait(
        f"OLM has run InstallPlan {plan.name} again",
        lambda later: resuming.plan_reaction(plan, later).sign not in (Sign.NONE, Sign.WORKING),
    )
    # Which steps are needed shows only after the delete, and it is the same step whichever they are.
    return [replace(again, aim="what the old CSV needs", waits=(ended,))]


def _was_judged(old: CSV, snapshot: Snapshot) -> bool:
    csv = snapshot.get(CSV, old.namespace, old.name)
    return csv is None or csv.reason != "RequirementsUnknown"


def _bind(sub: Subscription, old: CSV, snapshot: Snapshot) -> list[Change]:
    plans = plans_in(snapshot, sub.namespace)
    offered = plans.named(sub.plan)
    only_offers_more = offered is not None and not offered.approved
    if sub.installed_csv == old.name and (sub.current_csv == old.name or only_offers_more):
        return []
    return binding.bind(sub, old.name, plans, snapshot.now)


def _side_effects(sub: Subscription, versions: Versions, snapshot: Snapshot) -> Iterator[str]:
    yield "The operator may restart. CRDs and data are not rolled back, and what the new CSV owns is orphaned"
    if added := _added_by_the_upgrade(versions, snapshot):
        yield f"What only the new bundle brought stays, with no owner: {some(added)}"
    if others := [each.name for each in neighbours_in(snapshot, sub.namespace).all if each != sub and not each.manual]:
        yield f"With one Manual Subscription, every upgrade here waits for approval, also of {', '.join(others)}"
    if APPROVE_UP_TO in sub.annotations:
        yield f"Warning: set its annotation {APPROVE_UP_TO} back to the old version too"
    if not sub.manual and (gitops.tool_of(sub) or "app.kubernetes.io/instance" in sub.labels):
        yield "Warning: set installPlanApproval to Manual in its chart or in Git too, so that it stays"


def _added_by_the_upgrade(versions: Versions, snapshot: Snapshot) -> list[str]:
    plans = plans_in(snapshot, versions.old.namespace).listing[versions.new.name] if versions.new else []
    made = [step for plan in plans for step in plan.steps if step.status == "Created"]
    return [str(step) for step in made if step.kind not in _NOT_LEFT_BEHIND]


def _advice(versions: Versions) -> str:
    bad = versions.new.name if versions.new else "the bad version"
    return (
        f"Go back to {versions.old.name}, with Manual approval. OLM then offers {bad} again in a plan that waits: do "
        f"not approve it. While that plan exists, OLM offers no later version. Once the catalog skips {bad}, delete "
        f"the waiting InstallPlan, and approve the next one."
    )


def _reaction(old: CSV, bound: Acceptance, snapshot: Snapshot) -> Reaction:
    of_the_binding = bound(snapshot)
    csv = snapshot.get(CSV, old.namespace, old.name)
    if of_the_binding.sign is Sign.UNDONE:
        return of_the_binding
    if csv is None or csv.phase in ("Failed", "Replacing"):
        return Reaction(Sign.REJECTED, f"CSV {old.name} is {f'{csv.phase}: {csv.message}' if csv else 'gone'}")
    if csv.phase != "Succeeded":
        lacks = "".join(f". It lacks {each}" for each in csv.unmet)
        return Reaction(
            Sign.NONE if csv.reason == "RequirementsUnknown" else Sign.WORKING,
            f"CSV {old.name} is still {csv.phase}{lacks}",
        )
    return Reaction(of_the_binding.sign, f"CSV {old.name} has Succeeded. {of_the_binding.note}".rstrip(". "))


def _unbound_reaction(old: CSV, refusal: Refused, snapshot: Snapshot) -> Reaction:
    reaction = _reaction(old, lambda _: Reaction(Sign.ACCEPTED), snapshot)
    if reaction.sign is Sign.WORKING:
        return reaction
    return Reaction(Sign.REJECTED, f"{reaction.note}. It is not bound, since {refusal}. {refusal.why.advice}")


CHECK = Check((ROLLBACK,), (Subscription,), examine)
REPAIRS = (
    Repair(
        ROLLBACK,
        roll_back,
        remedy="Sets Manual approval, deletes the new CSV, installs the old one again, and binds the Subscription to "
        "it. What the new CSV owns is orphaned and stays, except for its Deployments and roles.",
        risk="The operator may restart. CRDs and data are not rolled back, and the namespace's upgrades then wait.",
        writes=binding.WRITES
        + removal.WRITES
        + may("delete", CSV, Role, RoleBinding)
        + may("patch", CSV, InstallPlan, subresource="status"),
        reads=may("get", CRD, *RIGHTS) + may("list", APIService, Role, RoleBinding, WholeDeployment),
        needs=(Controller.OLM_OPERATOR, Controller.CATALOG_OPERATOR),
        refused="It cannot be rolled back",
        commanded=True,
    ),
)
