"""The names of a new CRD that another CRD has already. The API server stores it, and never serves it."""

from collections.abc import Iterator
from functools import partial

from repair.model.cause import Cause
from repair.model.crds import CRD
from repair.model.grouping import grouped
from repair.model.olm.csv import WholeCSV
from repair.model.olm.installplan import InstallPlan
from repair.model.snapshot import Snapshot
from repair.model.words import some
from repair.preflight.apis import crds_of_group
from repair.preflight.contents import crd_after, crd_of
from repair.preflight.parts import Result


def taken(plan: InstallPlan, csv: WholeCSV, snapshot: Snapshot) -> Iterator[Result]:
    steps = (each for each in plan.steps_left if each.kind == CRD.KIND.name and each.resolving == csv.name)
    brought = [(crd_of(each, snapshot), snapshot.get(CRD, None, each.name)) for each in steps]
    gained = grouped(
        ((new.group, name), new.name)
        for new, old in brought
        for name in new.names
        if not old or old.names_refused or name not in old.names
    )

    def held_by(other: str) -> Iterator[Cause]:
        crd = crd_after(plan, other, snapshot)
        if crd is None or crd.names_refused:
            return
        wanted = ((new, name) for name in crd.names for new in gained.get((crd.group, name), ()))
        for new, names in grouped(each for each in wanted if each[0] != other).items():
            yield Cause(
                f"The new CRD {new} would never be served, since its names are taken.",
                "If the other CRD is no longer needed, save its objects and delete it first, which deletes them too.",
                [f"CRD {other} has the names {some(sorted(names))}"],
                code="crd-names-taken",
            )

    for group in dict.fromkeys(group for group, _ in gained):
        others = dict.fromkeys(
            (*crds_of_group(group, snapshot), *(new.name for new, _ in brought if new.group == group))
        )
        yield from (partial(held_by, each) for each in others)
