"""Upgrades whose new CRD drops a version in which objects may still be stored.

Taking the version out of `storedVersions` before every object is stored again makes those objects unreadable.
"""

from dataclasses import replace
from functools import cache

from repair.checks import symptoms
from repair.checks.check import Check, CheckSettings, Code, Fault, may
from repair.checks.upgrades import resuming
from repair.checks.upgrades.failed_plans import on_plan
from repair.checks.upgrades.plan_failures import STORED_VERSION, cause_of
from repair.model.change import Change, RewriteAll, patch
from repair.model.crds import CRD
from repair.model.custom import CustomObject
from repair.model.olm.installplan import InstallPlan
from repair.model.olm.subscription import Subscription
from repair.model.resource import Detail, Kind, Namespace
from repair.model.snapshot import Snapshot, Unknown
from repair.olm.crd_users import users_of
from repair.olm.plans import plan_with_error
from repair.preflight.contents import new_crd

DROPPED = Code(
    "crd-stored-version",
    "An upgrade's CRD drops a version in which objects may still be stored",
    symptom='InstallPlanFailed with "risk of data loss updating" and "new CRD removes version ... that is listed as '
    'a stored version on the existing CRD".',
    cause="The CRD's status.storedVersions lists every version that was ever its storage version. Nothing takes one "
    "out, and OLM refuses a CRD that lacks any of them.",
    remedy="Sends an empty patch to every object of the kind, which stores it in the storage version. Only if all of "
    "them took it, sets storedVersions to that version. Then resumes the plan. It also needs the rights to get, list "
    "and patch that kind, and does not work with --namespace.",
    risk="Each object is stored as the API server serves it now, so fields that the storage version lacks are gone "
    f"for good. Back the objects up first. {resuming.ADMIN_RIGHT}",
    reads=resuming.READS + may("get", CRD),
    writes=resuming.WRITES + may("patch", CRD, subresource="status"),
)
_MOST_NAMED = 10


def examine(sub: Subscription, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    plan = plan_with_error(sub, snapshot)
    named = plan and STORED_VERSION.search(plan.error)
    if plan is None or not named:
        return None
    cause = cause_of(plan.error)
    fault = on_plan(DROPPED, sub, plan, cause.because, f"{cause.advice} Then resume the plan.", snapshot)
    fault = replace(fault, explains=[*fault.explains, symptoms.plan(plan.namespace, plan.name)])
    try:
        dropped = _dropped_versions(plan, named[1], named[2], snapshot)
        # With nothing left to trim it is a plain failed plan, unless this repair was cut off and has to finish.
        if not dropped and (plan.under_way or DROPPED.name not in settings.repairs):
            return None
        return _with_repair(fault, plan, dropped, snapshot, settings)
    except Unknown as gap:
        return replace(fault, unknown=gap)


def _dropped_versions(plan: InstallPlan, named: str, version: str, snapshot: Snapshot) -> dict[CRD, list[str]]:
    """The message names only the first. The plan's later CRDs would each fail it once more."""
    found: dict[CRD, list[str]] = {}
    left = {step.name: step for step in plan.steps if step.kind == CRD.KIND.name and not step.done}
    for name in dict.fromkeys([named, *left]):
        if crd := snapshot.get(CRD, None, name):
            new = new_crd(left[name], snapshot) if name in left else None
            gone = [
                each for each in crd.stored if (new and each not in new.versions) or (name, each) == (named, version)
            ]
            found |= {crd: gone} if gone else {}
    return found


def _with_repair(
    fault: Fault, plan: InstallPlan, dropped: dict[CRD, list[str]], snapshot: Snapshot, settings: CheckSettings
) -> Fault:
    facts = [f"CRD {crd.name} stores {crd.storage}, and lists {', '.join(crd.stored)} as stored" for crd in dropped]
    fault = replace(fault, evidence=[*fault.evidence, *facts], involves=list(dropped), began=plan.changed)
    for crd, versions in dropped.items():
        if crd.storage in versions:
            advice = (
                f"{crd.storage} is still the storage version of {crd.name}, so it cannot be taken out. Upgrade first "
                "to a version of the operator that serves it and stores another."
            )
            return replace(fault, advice=advice)
        if crd.deleting or crd.storage not in crd.served or not (crd.kind and crd.plural and crd.group):
            return replace(fault, advice=f"CRD {crd.name} is being deleted, or does not serve its storage version.")
    if plan.under_way:
        return replace(fault, advice="OLM still retries the plan. It can be repaired once the plan is Failed.")
    if why_not := resuming.why_not_resume(plan, snapshot):
        return replace(fault, advice=f"Nothing is stored again, because the plan cannot be resumed now: {why_not}.")
    if dropped and settings.scope.namespaces:
        return replace(
            fault, advice="The objects of all namespaces have to be stored again. Run it without --namespace."
        )
    if users := [why for crd, versions in dropped.items() for why in _still_used(crd, versions, plan, snapshot)]:
        advice = "The upgrade would take away a version of the API that another operator needs. Upgrade that one too."
        return replace(fault, evidence=[*fault.evidence, *users[:_MOST_NAMED]], advice=advice)
    if off_limits := [why for crd in dropped for why in _off_limits(crd, snapshot, settings)]:
        advice = "Every object has to be stored again, and these may not be written. Lift that for one run."
        return replace(fault, evidence=[*fault.evidence, *off_limits[:_MOST_NAMED]], advice=advice)
    steps = [step for crd in dropped for step in _migration(crd)]
    first = "Store every object again, take the old versions out of storedVersions, and resume" if steps else "Resume"
    return resuming.with_resume(fault, plan, steps, f"{first} the plan.", snapshot)


def _still_used(crd: CRD, versions: list[str], plan: InstallPlan, snapshot: Snapshot) -> list[str]:
    """OLM fails a CSV as soon as a version that it lists is no longer served."""
    own = {*plan.bundles, *(each.replaces for each in plan.bundles.values())}
    return [
        f"{csv} needs version {version} of CRD {crd.name}"
        for csv in users_of(crd.name, snapshot)
        if csv.namespace != plan.namespace or csv.name not in own
        for version in versions
        if (crd.name, version) in csv.crds
    ]


def _migration(crd: CRD) -> list[Change]:
    rewrite = RewriteAll.of(crd.objects(crd.storage), f"Store every one of them again, in version {crd.storage}")
    trim = patch(crd, "status", {"storedVersions": crd.stored}, {"storedVersions": [crd.storage]})
    # If the CRD changes during the rewrite, the check before the trim finds another repair, and there is no trim.
    return [replace(rewrite, aim=f"{crd.uid} {crd.version}"), trim]


def _off_limits(crd: CRD, snapshot: Snapshot, settings: CheckSettings) -> list[str]:
    """Tells early what the rewrite would run into. The rewrite looks for itself, so it can do without this."""
    try:
        objects = snapshot.seen(_one_per_namespace(crd.objects(crd.storage).KIND))
    except Unknown:
        return []
    found = []
    for each in objects:
        if each.namespace and each.namespace not in settings.scope:
            found.append(f"{each} is in an excluded namespace")
        elif each.opted_out or _has_opted_out(each.namespace, snapshot):
            found.append(f"{each} has opted out")
    return found


def _has_opted_out(name: str, snapshot: Snapshot) -> bool:
    namespace = snapshot.get(Namespace, None, name, optional=True)
    return namespace is not None and namespace.opted_out


@cache
def _one_per_namespace(kind: Kind) -> type[CustomObject]:
    """And those that have opted out. So memory does not grow with the objects."""
    key = property(lambda self: self.name if self.opted_out else "")
    return type(kind.name, (CustomObject,), {"KIND": kind, "DETAIL": Detail.METADATA, "key": key})


CHECKS = (Check((DROPPED,), (Subscription,), examine),)
