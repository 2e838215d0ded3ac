"""Runs every part of the preflight on a plan."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from repair.model.cause import Cause
from repair.model.crds import CRD
from repair.model.olm.csv import WholeCSV
from repair.model.olm.installplan import InstallPlan
from repair.model.report import Preflight, Verdict
from repair.model.resource import Kind
from repair.model.snapshot import NotLoaded, Query, Snapshot, Unknown
from repair.preflight import crds, deployments, requirements, rights, side_effects, steps
from repair.preflight.contents import new_csv

#: It yields what it finds, and yields or raises what it cannot tell.
Part = Callable[[], Iterable[Cause | Unknown]]
OfCSV = Callable[[InstallPlan, WholeCSV, Snapshot], Iterable[Cause | Unknown]]

_CSV_BLOCKERS: tuple[OfCSV, ...] = (
    requirements.operator_group,
    requirements.upgradeable,
    requirements.apis,
    requirements.api_services,
    requirements.kubernetes,
    requirements.definitions,
    deployments.selectors,
    deployments.needs,
)
_CSV_WARNINGS = (rights.gained, side_effects.extensions, side_effects.shared_crds, side_effects.openshift)
_CRD_WARNINGS = (crds.erased_fields, crds.lost_versions)
#: The parts that look for blockers come across these on their way.
_NO_BLOCKERS = ("objects-left-to-webhook", "not-tried", "needs-service-ca")
_MOST_LINES = 8


class PartResults:
    """What some parts have yielded, sorted out."""

    def __init__(self, results: Sequence[Cause | Unknown]) -> None:
        self.concerns = [each for each in results if isinstance(each, Cause)]
        self.blockers = [each for each in self.concerns if each.code not in _NO_BLOCKERS]
        self.gaps = [each for each in results if isinstance(each, Unknown)]


class Outlook(NamedTuple):
    """For a plan that has begun."""

    #: Each of these fails the plan again.
    blockers: list[Cause]
    #: The plan can complete in spite of these, but its CSV will not succeed.
    afterwards: list[Cause]
    #: The fields that existing objects would lose.
    erased: list[str]
    #: What could not be checked of the steps.
    gaps: list[Unknown]


def judge(
    plan: InstallPlan, snapshot: Snapshot, *, dry_runs: bool = False, missing: set[Kind] | None = None
) -> Preflight:
    """With `dry_runs`, an API server judges each object too. The kinds that it lacks are added to `missing`."""
    dry_runs = dry_runs and snapshot.live
    checks = (*_CSV_BLOCKERS, *([deployments.dry_runs] if dry_runs else []))
    crd_steps = [step for step in plan.steps if step.kind == CRD.KIND.name]
    blocking = [*_of_steps(plan, dry_runs, snapshot), *_of_csvs(plan, checks, snapshot)]
    warning: list[Part] = [partial(side_effects.operators, plan, snapshot), *_of_csvs(plan, _CSV_WARNINGS, snapshot)]
    warning += [partial(part, plan, step, snapshot) for part in _CRD_WARNINGS for step in crd_steps]
    found, warned = _run([blocking, warning], (plan, "judge", dry_runs), snapshot)
    if missing is not None:
        missing.update(gap.kind for gap in found.gaps if gap.kind)
    unknown = list(dict.fromkeys(gap.reason for gap in found.gaps))
    if not (plan.steps and plan.bundles) or plan.unfinished_unpacks:
        unknown = unknown or ["OLM has not unpacked the plan's bundles yet"]
    warnings = _merged([*warned.concerns, *(each for each in found.concerns if each.code in _NO_BLOCKERS)], _MOST_LINES)
    verdict = Verdict.FAILS if found.blockers else Verdict.UNKNOWN if unknown else Verdict.PASSES
    return Preflight(plan.namespace, plan.name, list(plan.bundles), verdict, _merged(found.blockers), warnings, unknown)


def outlook(plan: InstallPlan, snapshot: Snapshot) -> Outlook:
    """What the steps that are not done would run into."""
    groups = [_of_steps(plan, False, snapshot), _of_csvs(plan, _CSV_BLOCKERS, snapshot)]
    new_crds = [step for step in plan.steps_left if step.kind == CRD.KIND.name]
    groups.append([partial(crds.erased_fields, plan, step, snapshot) for step in new_crds])
    left, later, lost = _run(groups, (plan, "outlook"), snapshot)
    erased = [line for each in lost.concerns if each.code == crds.ERASED for line in each.evidence]
    return Outlook(_merged(left.blockers), _merged(later.blockers), erased, left.gaps)


def _of_steps(plan: InstallPlan, dry_runs: bool, snapshot: Snapshot) -> list[Part]:
    return [partial(steps.examine, plan, step, dry_runs, snapshot) for step in plan.steps_left]


def _of_csvs(plan: InstallPlan, checks: Iterable[OfCSV], snapshot: Snapshot) -> list[Part]:
    def examine(check: OfCSV, name: str) -> Iterable[Cause | Unknown]:
        return check(plan, new_csv(plan, name, snapshot), snapshot)

    return [partial(examine, check, name) for name in plan.bundles for check in checks]


def _run(groups: list[list[Part]], key: object, snapshot: Snapshot) -> list[PartResults]:
    """What the parts lack is fetched together, and one that has finished does not run again. So the time is linear."""
    wanted: list[Query] = []

    def results(part: Part, *place: int) -> list[Cause | Unknown]:
        try:
            return snapshot.derived(lambda: list(_to_the_end(part)), key, place)
        except NotLoaded as lack:
            wanted.extend(lack.queries)
            return []

    found = [
        PartResults([each for index, part in enumerate(parts) for each in results(part, number, index)])
        for number, parts in enumerate(groups)
    ]
    if wanted:
        raise NotLoaded(*wanted)
    return found


def _to_the_end(part: Part) -> Iterator[Cause | Unknown]:
    try:
        yield from part()
    except Unknown as gap:
        yield Unknown(gap.reason, gap.kind)


def _merged(concerns: list[Cause], most: int | None = None) -> list[Cause]:
    """Those that say the same become one."""
    alike: dict[str, tuple[Cause, dict[str, None]]] = {}
    for each in concerns:
        alike.setdefault(each.summary, (each, {}))[1].update(dict.fromkeys(each.evidence))
    return [replace(first, evidence=crds.cut(list(lines), most or len(lines))) for first, lines in alike.values()]
