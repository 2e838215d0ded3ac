"""Stores every object of a CRD again, takes the old versions out of `storedVersions`, and resumes the plan.

Taking the version out of `storedVersions` before every object is stored again makes those objects unreadable.
"""

from dataclasses import replace
from functools import partial

from repair.checks.check import CheckSettings, may
from repair.checks.upgrades.stored_versions import DROPPED, DroppedVersions
from repair.model.change import Change, RewriteAll, patch, why_excluded
from repair.model.crds import CRD
from repair.model.custom import CustomObject
from repair.model.resource import Namespace
from repair.model.snapshot import Snapshot
from repair.olm.controllers import Controller
from repair.preflight.crds import STORED_VERSION
from repair.preflight.objects import erased_by_rewrite
from repair.repairs import resuming
from repair.repairs.repair import Context, Refused, Repair, Steps, Why

_MOST_NAMED = 10


class NotStored(Why):
    STILL_STORAGE = "{version} is still the storage version of {crd}, so it cannot be taken out"
    CRD_UNUSABLE = "CRD {crd} is being deleted, or does not serve its storage version", ""
    STILL_RETRIED = "OLM still retries the plan", "It can be repaired once the plan is Failed."
    SOME_NAMESPACES = "the objects of all namespaces have to be stored again", "Run it without --namespace."
    EXCLUDED = "every object has to be stored again, and some may not be written", "Lift that for one run."


class _OnePerNamespace(CustomObject):
    """And those that have opted out. So memory does not grow with the objects."""

    METADATA_ONLY = True

    @property
    def key(self) -> str:
        return self.name if self.opted_out else ""


def migrate(facts: DroppedVersions, context: Context) -> Steps:
    (plan, dropped), snapshot = facts, context.snapshot
    for crd, versions in dropped.items():
        if crd.storage in versions:
            raise Refused(NotStored.STILL_STORAGE, version=crd.storage, crd=crd.name)
        if crd.deleting or crd.storage not in crd.served or not (crd.kind and crd.plural and crd.group):
            raise Refused(NotStored.CRD_UNUSABLE, crd=crd.name)
    if plan.under_way:
        raise Refused(NotStored.STILL_RETRIED)
    resume = resuming.resume(plan, context)
    if dropped and context.settings.scope.namespaces:
        raise Refused(NotStored.SOME_NAMESPACES)
    if excluded := [why for crd in dropped for why in _excluded(crd, snapshot, context.settings)]:
        raise Refused(NotStored.EXCLUDED, excluded[:_MOST_NAMED])
    changes = [change for crd in dropped for change in _migration(crd)]
    first = "Store every object again, take the old versions out of storedVersions, and resume" if changes else "Resume"
    steps = replace(resume, changes=[*changes, *resume.changes], advice=f"{first} the plan.")
    # A blocker is accepted for the version of its CSV, and a plan can have several.
    csvs = {step.name: step.resolving for step in plan.steps_left}
    erased = [replace(each, csv=csvs[crd.name]) for crd in dropped for each in erased_by_rewrite(crd, snapshot)]
    return resuming.after_preflight(steps, plan, context, erased, but=STORED_VERSION)


def _migration(crd: CRD) -> list[Change]:
    rewrite = RewriteAll.of(
        CustomObject.of(crd.kind_in(crd.storage)), f"Store every one of them again, in version {crd.storage}"
    )
    trim = patch(crd, "status", {"storedVersions": crd.stored}, {"storedVersions": [crd.storage]})
    # If the CRD changes during the rewrite, the check before the trim finds another repair, and there is no trim.
    return [replace(rewrite, aim=f"{crd.uid} {crd.version}"), trim]


def _excluded(crd: CRD, snapshot: Snapshot, settings: CheckSettings) -> list[str]:
    """Tells early what the rewrite would run into. The rewrite checks for itself, so it can do without this."""
    objects = snapshot.seen(_OnePerNamespace.of(crd.kind_in(crd.storage)), optional=True)
    namespace_of = partial(snapshot.get, Namespace, None, optional=True)
    return [f"{each} {why}" for each in objects if (why := why_excluded(each, settings.scope, namespace_of))]


REPAIRS = (
    Repair(
        DROPPED,
        migrate,
        remedy="Stores every object of the kind again with an empty patch, sets storedVersions to the storage "
        "version, and resumes the plan. It also needs the rights to get, list and patch that kind, and does not work "
        "with --namespace.",
        risk="The upgrade goes ahead. Nothing is written if an object would lose a value, or if that cannot be "
        f"checked. {resuming.ADMIN_RIGHT}",
        writes=resuming.WRITES + may("patch", CRD, subresource="status"),
        reads=resuming.READS,
        needs=(Controller.CATALOG_OPERATOR,),
    ),
)
