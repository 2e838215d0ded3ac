"""Going back from an upgrade that never became ready. It is never part of a scan.

Whatever step it was cut off at, the state shows which steps are left.
"""

from dataclasses import replace
from functools import partial

from repair.checks.check import Check, CheckSettings, Code, Fault, may
from repair.checks.upgrades.requirements import RIGHTS, is_deleted, steps_for_rights
from repair.model.apiserver import APIService
from repair.model.change import Change, Wait, delete, patch
from repair.model.command import Hint, olm_repair
from repair.model.crds import CRD
from repair.model.olm.csv import CSV
from repair.model.olm.installplan import InstallPlan
from repair.model.olm.subscription import Subscription
from repair.model.rbac import Role, RoleBinding, ServiceAccount
from repair.model.snapshot import Snapshot
from repair.model.workloads import Deployment
from repair.olm.controllers import Controller
from repair.olm.neighbours import neighbours_in
from repair.olm.pins import APPROVE_UP_TO
from repair.olm.plans import plans_in
from repair.repairs import binding, resuming
from repair.repairs.repair import Acceptance, Context, Reaction, Repair, Sign, Steps
from repair.repairs.rollback_refusals import Versions, obstacle, owned_only_by, taken_over, versions_of

ROLLBACK = Code(
    "rollback",
    "An upgrade never became ready",
    symptom="The new CSV never succeeds, and the old one stays Replacing.",
    cause="The new version does not work on this cluster.",
    reads=resuming.READS,
)
_OWNED = (Deployment, ServiceAccount, Role, RoleBinding)
_GITOPS = {"argocd.argoproj.io/": "Argo CD", "toolkit.fluxcd.io/": "Flux"}


def examine(sub: Subscription, snapshot: Snapshot, settings: CheckSettings) -> Fault:
    """A person has said what is wrong."""
    return Fault(ROLLBACK, sub, "", [], "", facts=sub)


def roll_back(sub: Subscription, context: Context) -> Steps:
    """There are no steps if it has been rolled back already."""
    snapshot = context.snapshot
    old, new = versions = versions_of(sub, context)
    first, bind = [*_remove(new), *_install_again(old, new, snapshot)], _bind(sub, old, snapshot)
    changes = [*_stop_upgrades(sub), *first, *_restore(old, bool(first), not bind, snapshot), *bind]
    return Steps(
        changes,
        _advice(sub, versions),
        [
            *(f"CSV {each.name} is {each.phase or 'new'}: {each.message}".rstrip(": ") for each in versions if each),
            *_side_effects(sub, snapshot),
        ],
        f"Its upgrade to {new.name} never became ready." if new else f"Its way back to {old.name} is not finished.",
        aim=old.uid,
        acceptance=partial(
            _reaction, old, binding.resolved(sub, [each for each in changes[-1:] if each.target == sub])
        ),
        affects=[old],
        hints=[Hint("If none comes", [olm_repair("-n", sub.namespace)])],
    )


def _stop_upgrades(sub: Subscription) -> list[Change]:
    """It goes first, or OLM installs the bad version again."""
    field = "installPlanApproval"
    return [] if sub.manual else [patch(sub, "spec", {field: sub.approval or None}, {field: "Manual"})]


def _remove(new: CSV | None) -> list[Change]:
    if new is None or new.whole is None:
        return []
    gone = Wait(
        f"CSV {new.name} is gone",
        lambda snapshot: snapshot.get(CSV, new.namespace, new.name) is None,
    )
    # The garbage collector could otherwise take what the old CSV has only just found in place.
    collected = Wait(
        f"what only {new.name} owned is gone",
        lambda snapshot: not any(owned_only_by(new, view, snapshot) for view in _OWNED),
        required=False,
    )
    return [replace(delete(new.whole), waits=(gone, collected))]


def _install_again(old: CSV, new: CSV | None, snapshot: Snapshot) -> list[Change]:
    if not (new or old.phase == "Replacing"):
        return []
    was = {"phase": old.phase, "reason": old.reason or None, "message": old.message or None}
    status = {"phase": "Pending", "reason": "RequirementsUnknown", "message": "rolled back by olm-repair"}
    judged = Wait(f"OLM has looked at {old.name} again", partial(_was_judged, old), required=False)
    return [replace(patch(old, "status", was, status), waits=(judged,))]


def _restore(old: CSV, too_early_to_tell: bool, is_bound: bool, snapshot: Snapshot) -> list[Change]:
    """Has the old plan create what went with the new CSV."""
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
        lambda look: resuming.plan_reaction(plan, look).sign not in (Sign.NONE, Sign.WORKING),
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


def _side_effects(sub: Subscription, snapshot: Snapshot) -> list[str]:
    notes = ["The operator restarts. CRDs and data are not rolled back"]
    if others := [each.name for each in neighbours_in(snapshot, sub.namespace).all if each != sub and not each.manual]:
        notes.append(
            f"With one Manual Subscription, every upgrade here waits for approval, also of {', '.join(others)}"
        )
    if APPROVE_UP_TO in sub.annotations:
        notes.append(f"Warning: set its annotation {APPROVE_UP_TO} back to the old version too")
    marks = [*sub.labels, *sub.annotations]
    managers = {tool for prefix, tool in _GITOPS.items() if any(prefix in each for each in marks)}
    # Argo CD's default mark is a label that Helm charts use too.
    for tool in sorted(managers) or (["Argo CD or Helm"] if "app.kubernetes.io/instance" in sub.labels else []):
        notes.append(
            f"Warning: {tool} manages the Subscription. Set installPlanApproval to Manual in Git too, or it will be "
            "changed back, and OLM installs the bad version again"
        )
    return notes


def _advice(sub: Subscription, versions: Versions) -> str:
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
        sign = Sign.NONE if csv.reason == "RequirementsUnknown" else Sign.WORKING
        return Reaction(sign, f"CSV {old.name} is still {csv.phase}{lacks}")
    return Reaction(of_the_binding.sign, f"CSV {old.name} has Succeeded. {of_the_binding.note}".rstrip(". "))


CHECK = Check((ROLLBACK,), (Subscription,), examine)
REPAIRS = (
    Repair(
        ROLLBACK,
        roll_back,
        remedy="Sets Manual approval, deletes the new CSV, installs the old one again, and binds the Subscription to "
        "it.",
        risk="The operator restarts. CRDs and data are not rolled back, and every upgrade in the namespace then waits.",
        writes=binding.WRITES + may("delete", CSV) + may("patch", CSV, InstallPlan, subresource="status"),
        reads=may("get", CRD, *RIGHTS) + may("list", APIService, *_OWNED),
        needs=(Controller.OLM_OPERATOR, Controller.CATALOG_OPERATOR),
        refused="It cannot be rolled back",
        commanded=True,
    ),
)
