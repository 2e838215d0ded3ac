"""The rights that the new version gains."""

from collections.abc import Iterable, Iterator
from itertools import islice, product
from typing import NamedTuple

from repair.model import rbac
from repair.model.cause import Cause
from repair.model.fields import Fields
from repair.model.grouping import grouped
from repair.model.olm.csv import WholeCSV
from repair.model.olm.installplan import InstallPlan
from repair.model.snapshot import R, Snapshot
from repair.model.words import some
from repair.preflight.contents import is_made_by_olm, manifest_of, old_csv, step_for
from repair.preflight.parts import PlanWarning

#: A rule of a few kilobytes can stand for a billion.
_MOST_RIGHTS = 50_000


class Permission(NamedTuple):
    cluster_wide: bool
    group: str
    resource: str
    verb: str
    #: The one object that it is for.
    name: str

    def wider(self) -> Iterator["Permission"]:
        """Itself, and the rights that contain it."""
        return map(Permission._make, product(*zip(self, _WIDEST, strict=True)))

    def __str__(self) -> str:
        """Without its verb."""
        what = ".".join(filter(None, (self.resource, self.group))) + (f" named {self.name}" if self.name else "")
        return f"{'every resource (*.*)' if what == '*.*' else what}, {_where(self.cluster_wide)}"

    @property
    def rank(self) -> tuple[bool, ...]:
        """Sorts first what lets its holder take any other right."""
        lifts = self.verb in ("escalate", "bind", "impersonate")
        marks = (self.resource == "*", self.group == "*", self.resource == "secrets", lifts, self.verb == "*")
        return tuple(not each for each in (*marks, self.cluster_wide))


_WIDEST = Permission(True, "*", "*", "*", "")


def gained(plan: InstallPlan, csv: WholeCSV, snapshot: Snapshot) -> Iterator[Cause]:
    old = old_csv(csv, snapshot)
    rules, before, lines = _rules_of(csv), _rules_of(old) if old else [], []
    # OLM makes the other bindings from the CSV's own permissions.
    for step in plan.steps:
        if step.kind not in rbac.BINDINGS or step.resolving != csv.name or is_made_by_olm(step, snapshot):
            continue
        view = rbac.BINDINGS[step.kind]
        (kind, name), cluster_wide = view(manifest_of(step, snapshot).raw).role, not view.KIND.namespaced
        is_bound = _present(view, plan, step.name, snapshot)
        if kind in rbac.ROLES and (role := step_for(plan, kind, name, snapshot)):
            rules += [(each, cluster_wide) for each in manifest_of(role, snapshot).children("rules")]
            if is_bound and (now := _present(rbac.ROLES[kind], plan, name, snapshot)):
                before += [(each, cluster_wide) for each in now.rules]
        elif not is_bound:
            lines.append(f"all that {kind} {name} allows, {_where(cluster_wide)}")
    had, has = set(_expanded(before)), set(_expanded(rules))
    new = (each for each in has if had.isdisjoint(each.wider()) and has.intersection(each.wider()) == {each})
    verbs = grouped((str(each), each.verb) for each in sorted(new, key=lambda each: (each.rank, each)))
    lines += [f"{'every verb (*)' if '*' in each else some(each)} on {what}" for what, each in verbs.items()]
    if lines:
        yield PlanWarning(
            f"{csv.name} gains rights.", "Approve it only if it should have them.", lines, code="rights-gained"
        )


def _present(view: type[R], plan: InstallPlan, name: str, snapshot: Snapshot) -> R | None:
    """None too if it cannot be read. That can only add to the rights that count as new."""
    return snapshot.get(view, plan.namespace if view.KIND.namespaced else None, name, optional=True)


def _where(cluster_wide: bool) -> str:
    return "cluster-wide" if cluster_wide else "where it watches"


def _rules_of(csv: WholeCSV) -> list[tuple[Fields, bool]]:
    """Each with whether it is cluster-wide."""
    install = csv.spec.open().child("install").child("spec")
    return [
        (rule, field == "clusterPermissions")
        for field in ("permissions", "clusterPermissions")
        for each in install.children(field)
        for rule in each.children("rules")
    ]


def _expanded(rules: Iterable[tuple[Fields, bool]]) -> Iterator[Permission]:
    every = (
        Permission(cluster_wide, *each)
        for rule, cluster_wide in rules
        for each in product(
            rule.texts("apiGroups") or [""],
            rule.texts("resources") or [f"URL {url}" for url in rule.texts("nonResourceURLs")],
            rule.texts("verbs"),
            rule.texts("resourceNames") or [""],
        )
    )
    yield from islice(every, _MOST_RIGHTS)
    if next(every, None):
        yield _WIDEST._replace(verb="more than can be compared")
