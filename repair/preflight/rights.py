"""The rights that the new version gains."""

from collections.abc import Container, Iterable, Iterator
from itertools import islice, product
from typing import NamedTuple

from repair.model import rbac
from repair.model.cause import Cause
from repair.model.crds import CRD
from repair.model.fields import Fields
from repair.model.grouping import grouped
from repair.model.olm.csv import WholeCSV
from repair.model.olm.installplan import InstallPlan, Step
from repair.model.olm.operatorgroup import OperatorGroup
from repair.model.resource import Resource
from repair.model.snapshot import R, Snapshot
from repair.model.words import some
from repair.preflight.contents import crd_of, is_made_by_olm, manifest_of, old_csv, step_for
from repair.preflight.parts import PlanWarning

#: A rule of a few kilobytes can stand for a billion.
_MOST_RIGHTS = 50_000
ADMIN_RIGHTS = "admin-rights-gained"
_TOO_MANY = "more than can be compared"
_ADMIN_VERBS = ("escalate", "bind", "impersonate", _TOO_MANY)
_ADMIN_TARGETS = (
    *product(["rbac.authorization.k8s.io"], ["roles", "clusterroles"]),
    *product([""], ["users", "groups", "serviceaccounts"]),
)

#: Each with whether it is cluster-wide.
Rules = list[tuple[Fields, bool]]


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
    def is_admin(self) -> bool:
        """It lets its holder take other rights. `*` on roles includes `escalate`, and on accounts `impersonate`."""
        targets = (self._replace(group=group, resource=resource) for group, resource in _ADMIN_TARGETS)
        return self.verb in _ADMIN_VERBS or (self.verb == "*" and any(self in each.wider() for each in targets))

    @property
    def rank(self) -> tuple[bool, ...]:
        """Sorts the most dangerous first."""
        marks = (self.resource == "*", self.group == "*", self.resource == "secrets", self.verb == "*")
        return tuple(not each for each in (*marks, self.cluster_wide))


_WIDEST = Permission(True, "*", "*", "*", "")


class _Grants(NamedTuple):
    """What the operator's own accounts may do."""

    before: Rules
    after: Rules
    #: Roles from outside the bundle, each as its kind, its name, whether it is cluster-wide and whether it is new.
    others: list[tuple[str, str, bool, bool]]


def gained(plan: InstallPlan, csv: WholeCSV, snapshot: Snapshot) -> Iterator[Cause]:
    before, after, others = _grants(plan, csv, snapshot)
    # Many namespaces may wait for the same upgrade.
    rules = (repr([(rule.raw, cluster_wide) for rule, cluster_wide in each]) for each in (before, after))
    yield from snapshot.derived(lambda: list(_gain(csv, before, after)), csv.name, *rules)
    for kind, name, cluster_wide, is_new in others:
        if is_new:
            # A role that cannot be read may allow anything.
            role = _present(rbac.ROLES.get(kind, rbac.Role), plan, name, snapshot)
            rights = _expanded((each, cluster_wide) for each in role.rules) if role else [_WIDEST]
            line = f"all that {kind} {name} allows, {_where(cluster_wide)}"
            yield _warning(csv, line, is_admin=any(each.is_admin for each in rights))
    for step, manifest in _shipped(plan, csv, ["ClusterRole"], snapshot):
        if _is_view_role(rbac.ClusterRole(manifest.raw)):
            now = _present(rbac.ClusterRole, plan, step.name, snapshot)
            had = [(each, True) for each in now.rules] if now and _is_view_role(now) else []
            yield from _gain(csv, had, [(each, True) for each in manifest.children("rules")], ", for the view role")


def unlistable(plan: InstallPlan, csv: WholeCSV, snapshot: Snapshot) -> Iterator[Cause]:
    """An operator that may not list a kind that it watches crashes."""
    old = old_csv(csv, snapshot)
    names = sorted(set(csv.owned_crds).difference(old.owned_crds if old else ()))
    crds = [crd_of(step, snapshot) for name in names if (step := step_for(plan, CRD.KIND.name, name, snapshot))]
    if crds and not (grants := _grants(plan, csv, snapshot)).others:
        # OLM makes the Roles of an operator that watches all namespaces cluster-wide.
        is_global = any(each.targets == [""] for each in snapshot.list(OperatorGroup, plan.namespace))
        has = set(_expanded((rule, cluster_wide or is_global) for rule, cluster_wide in grants.after))
        for crd in crds:
            if has.isdisjoint(Permission(not crd.namespaced, crd.group, crd.plural, "list", "").wider()):
                yield PlanWarning(
                    f"{csv.name} owns a new CRD whose objects it may not list.",
                    "If the operator watches that kind, its pod will crash. Ask its publisher, or grant the right.",
                    [crd.name if crd.namespaced else f"{crd.name}, which is cluster-scoped, so a Role does not count"],
                    code="crd-not-listable",
                )


def may_get_an_scc(plan: InstallPlan, csv: WholeCSV, snapshot: Snapshot) -> bool:
    """Whether the plan may let the operator use a further one."""
    before, after, others = _grants(plan, csv, snapshot)
    use = Permission(False, "security.openshift.io", "securitycontextconstraints", "use", "")
    new = {each._replace(name="") for each in set(_expanded(after)).difference(_expanded(before))}
    return any(is_new for *_, is_new in others) or not new.isdisjoint(use.wider())


def _grants(plan: InstallPlan, csv: WholeCSV, snapshot: Snapshot) -> _Grants:
    old = old_csv(csv, snapshot)
    found = _Grants(_rules_of(old) if old else [], _rules_of(csv), [])
    for step, manifest in _shipped(plan, csv, rbac.BINDINGS, snapshot):
        view = rbac.BINDINGS[step.kind]
        (kind, name), cluster_wide = view(manifest.raw).role, not view.KIND.namespaced
        is_bound = _present(view, plan, step.name, snapshot)
        if kind in rbac.ROLES and (role := step_for(plan, kind, name, snapshot)):
            found.after.extend((each, cluster_wide) for each in manifest_of(role, snapshot).children("rules"))
            if is_bound and (now := _present(rbac.ROLES[kind], plan, name, snapshot)):
                found.before.extend((each, cluster_wide) for each in now.rules)
        else:
            found.others.append((kind, name, cluster_wide, not is_bound))
    return found


def _shipped(
    plan: InstallPlan, csv: WholeCSV, kinds: Container[str], snapshot: Snapshot
) -> Iterator[tuple[Step, Fields]]:
    """OLM makes the other roles and bindings from the CSV's own permissions."""
    steps = (each for each in plan.steps if each.resolving == csv.name and each.kind in kinds)
    return ((each, manifest_of(each, snapshot)) for each in steps if not is_made_by_olm(each, snapshot))


def _is_view_role(role: Resource) -> bool:
    """All who have the role `view` get its rules, and so may this tool's own job. OLM adds the label `olm.managed`."""
    return role.labels.get("rbac.authorization.k8s.io/aggregate-to-view") == "true"


def _gain(csv: WholeCSV, before: Rules, after: Rules, holder: str = "") -> Iterator[Cause]:
    had, has = {each for each in _expanded(before) if each.verb != _TOO_MANY}, set(_expanded(after))
    new = (each for each in has - had if had.isdisjoint(each.wider()) and has.intersection(each.wider()) == {each})
    ranked = sorted(new, key=lambda each: (each.rank, each))
    for (what, is_admin), verbs in grouped(((str(each), each.is_admin), each.verb) for each in ranked).items():
        yield _warning(csv, f"{'every verb (*)' if '*' in verbs else some(verbs)} on {what}{holder}", is_admin=is_admin)


def _warning(csv: WholeCSV, line: str, *, is_admin: bool) -> Cause:
    advice = "Approve it only if it should have them."
    if is_admin:
        return PlanWarning(f"{csv.name} gains rights that let it take others.", advice, [line], code=ADMIN_RIGHTS)
    return PlanWarning(f"{csv.name} gains rights.", advice, [line], code="rights-gained")


def _present(view: type[R], plan: InstallPlan, name: str, snapshot: Snapshot) -> R | None:
    """None too if it cannot be read. That can only add to the rights that count as new."""
    return snapshot.get(view, plan.namespace if view.KIND.namespaced else None, name, optional=True)


def _where(cluster_wide: bool) -> str:
    return "cluster-wide" if cluster_wide else "where it watches"


def _rules_of(csv: WholeCSV) -> Rules:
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
        yield _WIDEST._replace(verb=_TOO_MANY)
