"""Upgrades whose new CRD drops a version in which objects may still be stored."""

from dataclasses import replace
from typing import NamedTuple

from repair.checks import symptoms
from repair.checks.check import Check, CheckSettings, Code, Fault, may
from repair.checks.upgrades.failed_plans import on_plan
from repair.checks.upgrades.plan_failures import STORED_VERSION, cause_of
from repair.model.crds import CRD
from repair.model.locks import ConfigMap
from repair.model.olm.csv import CSV
from repair.model.olm.installplan import InstallPlan, Step
from repair.model.olm.operatorgroup import OperatorGroup
from repair.model.olm.subscription import Subscription
from repair.model.snapshot import Snapshot, Unknown
from repair.olm.plans import plan_with_error
from repair.preflight.contents import new_crd

DROPPED = Code(
    "crd-stored-version",
    "An upgrade's CRD drops a version in which objects may still be stored",
    symptom='InstallPlanFailed with "risk of data loss updating" and "new CRD removes version ... that is listed as '
    'a stored version on the existing CRD".',
    cause="The CRD's status.storedVersions lists every version that was ever its storage version. Nothing takes one "
    "out, and OLM refuses a CRD that lacks any of them.",
    reads=may("list", Subscription, CSV, InstallPlan, OperatorGroup) + may("get", ConfigMap, CRD),
)


class DroppedVersions(NamedTuple):
    plan: InstallPlan
    #: For each of the plan's CRDs: the stored versions that the new one lacks.
    by_crd: dict[CRD, list[str]]


def examine(sub: Subscription, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    plan = plan_with_error(sub, snapshot)
    named = plan and STORED_VERSION.search(plan.error)
    # Any webhook can put words into the message. Only a step shows that the CRD is this plan's.
    if plan is None or not named or named[1] not in _crds_left(plan):
        return None
    cause = cause_of(plan.error)
    fault = on_plan(DROPPED, sub, plan, cause.because, f"{cause.advice} Then resume the plan.", snapshot)
    fault = replace(fault, explains=[*fault.explains, symptoms.plan(plan.namespace, plan.name)])
    try:
        dropped = _dropped_versions(plan, named[1], named[2], snapshot)
    except Unknown as gap:
        return replace(fault, unknown=gap)
    # With nothing left to trim it is a plain failed plan, unless this repair was cut off and has to finish.
    if not dropped and (plan.under_way or DROPPED.name not in settings.repairs):
        return None
    stored = [f"CRD {crd.name} stores {crd.storage}, and lists {', '.join(crd.stored)} as stored" for crd in dropped]
    facts = DroppedVersions(plan, dropped)
    return replace(fault, evidence=[*fault.evidence, *stored], involves=list(dropped), began=plan.changed, facts=facts)


def _crds_left(plan: InstallPlan) -> dict[str, Step]:
    return {step.name: step for step in plan.steps if step.kind == CRD.KIND.name and not step.done}


def _dropped_versions(plan: InstallPlan, named: str, version: str, snapshot: Snapshot) -> dict[CRD, list[str]]:
    """The message names only the first. The plan's later CRDs would each fail it once more."""
    found: dict[CRD, list[str]] = {}
    for name, step in _crds_left(plan).items():
        if crd := snapshot.get(CRD, None, name):
            new = new_crd(step, snapshot)
            gone = [
                each for each in crd.stored if (each not in new.versions if new else (name, each) == (named, version))
            ]
            found |= {crd: gone} if gone else {}
    return found


CHECKS = (Check((DROPPED,), (Subscription,), examine),)
