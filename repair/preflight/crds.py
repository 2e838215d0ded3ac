"""What would fail the update of a CRD, and what a CRD loses by it."""

from collections.abc import Iterator, Sequence
from functools import partial

from repair.model.cause import Cause
from repair.model.crds import CRD
from repair.model.olm.installplan import InstallPlan, Step
from repair.model.snapshot import Snapshot, Unknown, unless_unknown
from repair.model.words import counted, some
from repair.olm.crd_users import needing
from repair.preflight.apis import kubernetes_version
from repair.preflight.contents import crd_of, manifest_of, new_csv, old_csv
from repair.preflight.objects import Compared, compared, count_of, erasure
from repair.preflight.parts import PlanWarning, Result, cut
from repair.preflight.releases import ENFORCES_INT32, LENIENT_WITH_WEBHOOKS, is_at_least
from repair.preflight.trials import CREATE, REPLACE, dry_run, not_tried, refused

STORED_VERSION = "stored-version-dropped"
CORRECT_THEM = "Correct those objects. If the old schema does not allow that, save them, and delete them for now."
_MOST_NAMED = 10


def examine(plan: InstallPlan, step: Step, dry_runs: bool, snapshot: Snapshot) -> Iterator[Result]:
    old, new = snapshot.get(CRD, None, step.name), crd_of(step, snapshot)
    dropped = old and [each for each in old.stored if each not in new.versions]
    if old and dropped:
        yield stored_version(old, dropped, snapshot)
    if old:
        yield partial(_misfits, plan, step, old, new, snapshot)
    if old and old.deleting:
        yield Unknown(f"CRD {old.name} is being deleted")
    if known := "; ".join(_known_refusals(old, new, snapshot)):
        yield refused(CRD.KIND, new.name, known)
    # The API server would only repeat that a stored version is dropped.
    elif dry_runs and not dropped:
        # Plans that bring the same CRD have the same `new`.
        yield from snapshot.derived(
            lambda: dry_run(CRD.KIND, "", manifest_of(step, snapshot).raw, CREATE + REPLACE, snapshot), id(new)
        )
    else:
        yield not_tried(CRD.KIND, new.name)


def stored_version(old: CRD, dropped: list[str], snapshot: Snapshot) -> Cause:
    evidence = [f"CRD {old.name} stores {old.storage}, and lists {some(old.stored)} as stored"]
    if old.storage in dropped:
        evidence.append(count_of(old, snapshot))
        advice = (
            f"No repair helps while {old.storage} is the storage version. To upgrade, save the objects, delete the "
            "CRD, which deletes them, and create them again afterwards."
        )
    else:
        advice = (
            f"Store every object again, and then set the CRD's status.storedVersions to {old.storage}. Once the "
            "plan has failed, `--repair crd-stored-version` does both and resumes it."
        )
    return Cause(
        f"The new CRD {old.name} drops version {some(dropped)}, in which objects may still be stored.",
        advice,
        evidence,
        code=STORED_VERSION,
    )


def _known_refusals(old: CRD | None, new: CRD, snapshot: Snapshot) -> Iterator[str]:
    if not new.storage:
        yield "It has no storage version"
    if old is None:
        return
    if old.namespaced != new.namespaced:
        yield f"Its scope would change to {'Namespaced' if new.namespaced else 'Cluster'}, and spec.scope is immutable"
    if old.kind != new.kind:
        yield f"Its kind would change from {old.kind} to {new.kind}, and spec.names.kind is immutable"
    if new.has_bad_ca and not old.has_bad_ca and kubernetes_version(snapshot) >= (1, 31, 0):
        yield "The caBundle of its conversion webhook holds no certificate"


def _misfits(plan: InstallPlan, step: Step, old: CRD, new: CRD, snapshot: Snapshot) -> Iterator[Result]:
    """As OLM does, it reads every object in each version that both CRDs serve."""
    versions = [each for each in old.served if each in new.served]
    try:
        objects = [each for version in versions for each in compared(old, version, new.schemas[version], snapshot)]
    except Unknown as gap:
        yield conversion_down(old, gap)
        return
    yield partial(_judged, new, objects, snapshot)
    moves = objects and not old.by_webhook and {*old.stored} - {new.storage}
    if moves and (new.by_webhook or new.name in new_csv(plan, step.resolving, snapshot).converts):
        yield Unknown(
            f"the objects of CRD {new.name} have to be converted to {new.storage} by a webhook that only the "
            "new version serves, so that cannot be tried"
        )


def _judged(new: CRD, objects: Sequence[Compared], snapshot: Snapshot) -> Iterator[Result]:
    flawed = [each for each in objects if each.flaw]
    doubts = [Unknown(f"{each} cannot be validated: {why}") for each in objects if (why := each.doubt or each.omitted)]
    if flawed and all(each.is_overflow for each in flawed):
        question = f"whether OLM enforces int32 on {flawed[0]}: {flawed[0].flaw}"
        flawed = flawed if is_at_least(ENFORCES_INT32, question, snapshot) else []
    lines = list({each.full_name: f"It does not fit: {each}: {each.flaw}" for each in flawed}.values())
    summary = f"The new schema of CRD {new.name} refuses {counted(len(lines), 'existing object')}."
    question = f"whether OLM leaves the objects that do not fit CRD {new.name} to its conversion webhook"
    if not new.by_webhook:
        yield from doubts
    if lines and new.by_webhook:
        yield PlanWarning(
            summary, "Correct them, or later changes to them may fail.", lines, code="objects-left-to-webhook"
        )
    if lines and not (new.by_webhook and is_at_least(LENIENT_WITH_WEBHOOKS, question, snapshot)):
        yield Cause(summary, CORRECT_THEM, cut(lines, _MOST_NAMED), code="objects-do-not-fit")


def conversion_down(crd: CRD, gap: Unknown) -> Cause:
    """Raises the gap if the list failed for another reason."""
    if "conversion webhook for" not in gap.reason:
        raise gap
    return Cause(
        f"The objects of CRD {crd.name} cannot be listed, because its conversion webhook fails.",
        f"Make the webhook behind {crd.converter or 'its URL'} answer. OLM has to list the objects first.",
        [gap.reason],
        code="conversion-fails",
    )


def lost_versions(plan: InstallPlan, step: Step, snapshot: Snapshot) -> Iterator[Cause]:
    # Where the CRD cannot be read, the plan's step is unknown. The running CSV still lists the versions in use.
    new, old = crd_of(step, snapshot), snapshot.get(CRD, None, step.name, optional=True)
    running = None if old else unless_unknown(lambda: old_csv(new_csv(plan, step.resolving, snapshot), snapshot), None)
    before = old.served if old else [version for name, version in (running.crds if running else ()) if name == new.name]
    if gone := [each for each in before if each not in new.served]:
        yield PlanWarning(
            "A CRD stops serving a version.",
            "Move manifests and clients to a version that stays.",
            [f"{new.name} loses {some(gone)}", *([count_of(old, snapshot)] if old else [])],
            code="versions-dropped",
        )
        if users := needing(new.name, gone, plan, snapshot):
            yield Cause(
                "A CRD loses a version that another operator needs.",
                "OLM would stop those operators. First bring all users of the CRD to versions that agree on it.",
                users,
                code="version-in-use",
            )


def erased_fields(plan: InstallPlan, step: Step, snapshot: Snapshot) -> Iterator[Cause]:
    if old := snapshot.get(CRD, None, step.name):
        new = crd_of(step, snapshot)
        moves = [(each, new.schemas[each]) for each in old.served if each in new.served]
        # Without a webhook, an object is stored as it is, less the fields that the storage version lacks.
        if old.storage in old.served and new.storage not in ("", old.storage) and not new.by_webhook:
            moves.append((old.storage, new.schemas[new.storage]))
        yield from snapshot.derived(lambda: erasure(old, moves, snapshot), old, *moves)
