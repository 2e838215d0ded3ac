"""Upgrades whose new CRD drops a version in which objects may still be stored."""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from repair.checks import symptoms
from repair.checks.check import CheckSettings, Code, Fault, may
from repair.checks.upgrades.failed_plans import on_plan, with_outlook
from repair.checks.upgrades.plan_failures import STORED_VERSION, as_lines, cause_of, remaining
from repair.model.crds import CRD
from repair.model.locks import ConfigMap
from repair.model.olm.csv import CSV
from repair.model.olm.installplan import InstallPlan, Step
from repair.model.olm.operatorgroup import OperatorGroup
from repair.model.olm.subscription import Subscription
from repair.model.snapshot import Snapshot, Unknown
from repair.olm.crd_users import newer_copies
from repair.olm.plans import plan_with_error
from repair.preflight import crds
from repair.preflight.contents import crd_of

DROPPED = Code(
    "crd-stored-version",
    "An upgrade's CRD drops a version in which objects may still be stored",
    symptom='InstallPlanFailed with "risk of data loss updating" and "new CRD removes version ... that is listed as '
    'a stored version on the existing CRD".',
    cause="The CRD's status.storedVersions lists every past storage version, and OLM refuses a CRD that lacks one.",
    reads=may("list", Subscription, CSV, InstallPlan, OperatorGroup) + may("get", ConfigMap, CRD),
)
_ADVICE = "Store every object again, take that version out of the CRD's status.storedVersions, and resume the plan."


class DroppedVersions(NamedTuple):
    plan: InstallPlan
    #: For each of the plan's CRDs: the stored versions that the new one lacks.
    by_crd: dict[CRD, list[str]]


def examine(sub: Subscription, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    plan = plan_with_error(sub, snapshot)
    if plan is None:
        return None
    named, cause = STORED_VERSION.search(plan.error), cause_of(plan.error)
    # Any webhook can put words into the message. Only a step shows that the CRD is this plan's.
    said = (named[1], named[2]) if named and named[1] in _crds_left(plan) else None
    fault = on_plan(DROPPED, sub, plan, replace(cause, advice=_ADVICE), snapshot)
    fault = replace(fault, explains=[*fault.explains, symptoms.plan(plan.namespace, plan.name)])
    try:
        # A plan that failed on something else is not resumed while it would fail on this next.
        if not said and (plan.under_way or remaining(cause, plan, snapshot) != []):
            return None
        dropped = _dropped_versions(plan, said, snapshot)
    except Unknown as gap:
        return replace(fault, unknown=gap) if said else None
    # With nothing left to trim it is a plain failed plan, unless this repair was cut off and has to finish.
    has_to_finish = DROPPED.name in settings.repairs and (said or snapshot.is_recheck) and not plan.under_way
    if not (dropped or has_to_finish):
        return None
    stored = {crd: crds.stored_version(crd, versions, snapshot) for crd, versions in dropped.items()}
    fault = replace(
        fault,
        evidence=[*fault.evidence, *([] if said else ["That cause has passed"])],
        advice=next((stored[crd].advice for crd in dropped if crd.storage in dropped[crd]), fault.advice),
        involves=list(dropped),
        began=plan.changed,
        facts=DroppedVersions(plan, dropped),
    )
    fault, lines = _with_newer_copies(fault, plan, dropped, snapshot), as_lines(list(stored.values()))
    return with_outlook(fault, replace(cause, code=crds.STORED_VERSION), plan, sub, snapshot, lines)


def _with_newer_copies(fault: Fault, plan: InstallPlan, dropped: dict[CRD, list[str]], snapshot: Snapshot) -> Fault:
    """A later version of the operator elsewhere may have moved the CRD on, so that this plan would take it back."""
    for crd in dropped:
        name = _crds_left(plan)[crd.name].resolving
        with suppress(Unknown):
            csv = snapshot.get(CSV, plan.namespace, name)
            if csv and (copies := newer_copies(csv, csv.bundle.packages, snapshot)):
                shared = [f"{each} is a newer copy of the operator, and shares CRD {crd.name}" for each in copies[:3]]
                return replace(
                    fault,
                    evidence=[*fault.evidence, *shared],
                    advice=f"Bring this copy of the operator up to {copies[0].name}, without the versions between.",
                )
    return fault


def _crds_left(plan: InstallPlan) -> dict[str, Step]:
    return {step.name: step for step in plan.steps_left if step.kind == CRD.KIND.name}


def _dropped_versions(plan: InstallPlan, said: tuple[str, str] | None, snapshot: Snapshot) -> dict[CRD, list[str]]:
    """The message names only the first. The plan's later CRDs would each fail it once more."""
    found: dict[CRD, list[str]] = {}
    for name, step in _crds_left(plan).items():
        if crd := snapshot.get(CRD, None, name):
            try:
                gone = [each for each in crd.stored if each not in crd_of(step, snapshot).versions]
            except Unknown as gap:
                if gap.kind:
                    raise
                # The bundle is gone or cannot be read.
                gone = [each for each in crd.stored if (name, each) == said]
            found |= {crd: gone} if gone else {}
    return found
