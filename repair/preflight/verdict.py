"""Runs every part of the preflight on a plan."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import NamedTuple

from repair.model.cause import Cause
from repair.model.crds import CRD
from repair.model.olm.csv import WholeCSV
from repair.model.olm.installplan import InstallPlan, Step
from repair.model.report import Preflight, Verdict
from repair.model.resource import Kind
from repair.model.snapshot import Snapshot, Unknown
from repair.preflight import crds, definitions, deployments, names, needs, requirements, rights, side_effects, steps
from repair.preflight.contents import new_csv
from repair.preflight.parts import Part, Result, run

OfCSV = Callable[[InstallPlan, WholeCSV, Snapshot], Iterable[Result]]
OfStep = Callable[[InstallPlan, Step, Snapshot], Iterable[Result]]

_REQUIREMENTS: tuple[OfCSV, ...] = (
    requirements.operator_group,
    requirements.upgradeable,
    requirements.apis,
    requirements.api_services,
    requirements.kubernetes,
    requirements.predecessor,
    definitions.examine,
    names.taken,
    deployments.selectors,
    needs.examine,
)
_SIDE_EFFECTS = (
    rights.gained,
    rights.unlistable,
    side_effects.extensions,
    side_effects.shared_crds,
    side_effects.openshift,
)


class Outlook(NamedTuple):
    """For a plan that has begun."""

    #: Each of these fails the plan again, or destroys something.
    blockers: list[Cause]
    #: The plan can complete in spite of these, but its CSV will not succeed.
    afterwards: list[Cause]
    #: What could not be checked of the steps.
    gaps: list[Unknown]
    #: Why it is not known whether the new CRDs would erase values, or drop a version, in use.
    loss_unknown: list[Unknown]


def judge(
    plan: InstallPlan, snapshot: Snapshot, *, dry_runs: bool = False, missing: set[Kind] | None = None
) -> Preflight:
    """With `dry_runs`, an API server judges each object too. The kinds that it lacks are added to `missing`."""
    dry_runs = dry_runs and snapshot.live
    admission: list[OfCSV] = [partial(deployments.admission, dry_runs=dry_runs), *[definitions.dry_runs] * dry_runs]
    parts = chain(
        _of_steps(plan, partial(steps.examine, dry_runs=dry_runs), snapshot),
        _of_csvs(plan, (*_REQUIREMENTS, *admission), snapshot),
        [("", partial(side_effects.operators, plan, snapshot))],
        _of_csvs(plan, _SIDE_EFFECTS, snapshot),
        _of_steps(plan, crds.erased_fields, snapshot, CRD.KIND.name),
        _of_steps(plan, crds.lost_versions, snapshot, CRD.KIND.name),
    )
    blockers, warnings, gaps = run(parts, (plan, "judge", dry_runs), snapshot)
    if missing is not None:
        missing.update(gap.kind for gap in gaps if gap.kind)
    unknown = list(dict.fromkeys(gap.reason for gap in gaps))
    if not (plan.steps and plan.bundles) or plan.unfinished_unpacks:
        unknown = unknown or ["OLM has not unpacked the plan's bundles yet"]
    verdict = Verdict.FAILS if blockers else Verdict.UNKNOWN if unknown else Verdict.PASSES
    return Preflight(plan.namespace, plan.name, list(plan.bundles), verdict, blockers, warnings, unknown)


def outlook(plan: InstallPlan, snapshot: Snapshot) -> Outlook:
    """What the steps that are not done would run into."""
    left = run(_of_steps(plan, partial(steps.examine, dry_runs=False), snapshot), (plan, "steps"), snapshot)
    losses = (
        each
        for part in (crds.lost_versions, crds.erased_fields)
        for each in _of_steps(plan, part, snapshot, CRD.KIND.name)
    )
    lost = run(losses, (plan, "losses"), snapshot)
    later = run(_of_csvs(plan, _REQUIREMENTS, snapshot), (plan, "later"), snapshot)
    return Outlook([*left.blockers, *lost.blockers], later.blockers, left.gaps, lost.gaps)


def _of_steps(plan: InstallPlan, part: OfStep, snapshot: Snapshot, kind: str = "") -> Iterator[tuple[str, Part]]:
    """For each step that is left, or each of that kind."""
    return ((it.resolving, partial(part, plan, it, snapshot)) for it in plan.steps_left if kind in ("", it.kind))


def _of_csvs(plan: InstallPlan, parts: Iterable[OfCSV], snapshot: Snapshot) -> Iterator[tuple[str, Part]]:
    def examine(part: OfCSV, name: str) -> Iterable[Result]:
        return part(plan, new_csv(plan, name, snapshot), snapshot)

    return ((name, partial(examine, part, name)) for name in plan.bundles for part in parts)
