"""The rights that the new version gains."""

from collections.abc import Container, Iterable, Iterator
from functools import lru_cache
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
from repair.model.packed import Packed
from repair.model.snapshot import Snapshot, Unknown
from repair.model.words import some
from repair.preflight.contents import crd_of, is_made_by_olm, manifest_of, old_csv, step_for
from repair.preflight.parts import PlanWarning

#: A rule of a few kilobytes can stand for a billion.
_MOST_RIGHTS = 50_000
ADMIN_RIGHTS = "admin-rights-gained"
_ADMIN_VERBS = ("escalate", "bind", "impersonate", "more than can be compared")
_ADMIN_TARGETS = (
    *product(["rbac.authorization.k8s.io"], ["roles", "clusterroles"]),
    *product([""], ["users", "groups", "serviceaccounts"]),
)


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
        return (
            self.resource != "*",
            self.group != "*",
            self.resource != "secrets",
            self.verb != "*",
            not self.cluster_wide,
        )


_WIDEST = Permission(True, "*", "*", "*", "")
_TOO_MANY = _WIDEST._replace(verb=_ADMIN_VERBS[-1])


Rights = frozenset[Permission]


class _Grants(NamedTuple):
    """What the operator's own accounts may do."""

    before: Rights
    after: Rights
    #: For each new binding to a role from outside the bundle: a line that says so, and what that role allows.
    outside: dict[str, Rights]


def gained(plan: InstallPlan, csv: WholeCSV, snapshot: Snapshot) -> Iterator[Cause]:
    before, after, outside = _grants(plan, csv, snapshot)
    # Many namespaces may wait for the same upgrade.
    yield from snapshot.derived(lambda: list(_gain(csv, before, after)), csv.name, before, after)
    yield from (_warning(csv, line, is_admin=any(each.is_admin for each in rights)) for line, rights in outside.items())
    for step, manifest in _shipped(plan, csv, ["ClusterRole"], snapshot):
        if after := _for_viewers(rbac.ClusterRole(manifest.raw)):
            before = _for_viewers(snapshot.get(rbac.ClusterRole, None, step.name, optional=True))
            yield from _gain(csv, before, after, ", for the view role")


def unlistable(plan: InstallPlan, csv: WholeCSV, snapshot: Snapshot) -> Iterator[Cause]:
    """An operator that may not list a kind that it watches crashes."""
    old, (_, after, outside) = old_csv(csv, snapshot), _grants(plan, csv, snapshot)
    names = sorted(set(csv.owned_crds).difference(old.owned_crds if old else ()))
    # OLM makes the Roles of an operator that watches all namespaces cluster-wide.
    is_global = any(each.targets == [""] for each in snapshot.list(OperatorGroup, plan.namespace))
    for crd in (crd_of(step, snapshot) for name in names if (step := step_for(plan, CRD.KIND.name, name, snapshot))):
        needed = Permission(not (crd.namespaced or is_global), crd.group, crd.plural, "list", "")
        if all(each.isdisjoint(needed.wider()) for each in (after, *outside.values())):
            yield PlanWarning(
                f"{csv.name} owns a new CRD whose objects it may not list.",
                "If the operator watches that kind, its pod will crash. Ask its publisher, or grant the right.",
                [f"{crd.name}, which is cluster-scoped, so a Role does not count" if needed.cluster_wide else crd.name],
                code="crd-not-listable",
            )


def may_get_an_scc(plan: InstallPlan, csv: WholeCSV, snapshot: Snapshot) -> bool:
    """Whether the plan may let the operator use a further one."""
    before, after, outside = _grants(plan, csv, snapshot)
    new = {each._replace(name="") for each in (after - before).union(*outside.values())}
    return not new.isdisjoint(
        Permission(False, "security.openshift.io", "securitycontextconstraints", "use", "").wider()
    )


def _grants(plan: InstallPlan, csv: WholeCSV, snapshot: Snapshot) -> _Grants:
    """A read that fails can only add to the rights that count as new."""
    old, outside = old_csv(csv, snapshot), {}
    before, after = _declared(old.spec) if old else Rights(), _declared(csv.spec)
    for step, manifest in _shipped(plan, csv, rbac.BINDINGS, snapshot):
        view = rbac.BINDINGS[step.kind]
        (kind, name), cluster_wide = view(manifest.raw).role, not view.KIND.namespaced
        is_bound = snapshot.get(view, plan.namespace, step.name, optional=True)
        role = snapshot.get(rbac.ROLES.get(kind, rbac.Role), plan.namespace, name, optional=True)
        now = _expanded(product(role.rules if role else (), [cluster_wide]))
        if brought := step_for(plan, kind, name, snapshot):
            after |= _expanded(product(manifest_of(brought, snapshot).children("rules"), [cluster_wide]))
        elif is_bound:
            after |= now
        else:
            outside[f"all that {kind} {name} allows, {_where(cluster_wide)}"] = now if role else Rights([_WIDEST])
        if is_bound:
            before |= now
        if len(before) + len(after) + sum(map(len, outside.values())) > 4 * _MOST_RIGHTS:
            raise Unknown(f"the roles of {csv.name} hold more rights than can be compared")
    return _Grants(before, after, outside)


def _shipped(
    plan: InstallPlan, csv: WholeCSV, kinds: Container[str], snapshot: Snapshot
) -> Iterator[tuple[Step, Fields]]:
    """OLM makes the other roles and bindings from the CSV's own permissions."""
    steps = (each for each in plan.steps if each.resolving == csv.name and each.kind in kinds)
    return ((each, manifest_of(each, snapshot)) for each in steps if not is_made_by_olm(each, snapshot))


def _for_viewers(role: rbac.ClusterRole | None) -> Rights:
    """What it adds to the role `view`, which this tool's own job may have too. OLM adds the label `olm.managed`."""
    is_aggregated = role and role.labels.get("rbac.authorization.k8s.io/aggregate-to-view") == "true"
    return _expanded(product(role.rules, [True])) if role and is_aggregated else Rights()


def _gain(csv: WholeCSV, had: Rights, has: Rights, holder: str = "") -> Iterator[Cause]:
    had -= {_TOO_MANY}
    new = (each for each in has - had if had.isdisjoint(each.wider()) and has.intersection(each.wider()) == {each})
    ranked = sorted(new, key=lambda each: (each.rank, each))
    for (what, is_admin), verbs in grouped(((str(each), each.is_admin), each.verb) for each in ranked).items():
        yield _warning(csv, f"{'every verb (*)' if '*' in verbs else some(verbs)} on {what}{holder}", is_admin=is_admin)


def _warning(csv: WholeCSV, line: str, *, is_admin: bool) -> Cause:
    advice = "Approve it only if it should have them."
    if is_admin:
        return PlanWarning(f"{csv.name} gains rights that let it take others.", advice, [line], code=ADMIN_RIGHTS)
    return PlanWarning(f"{csv.name} gains rights.", advice, [line], code="rights-gained")


def _where(cluster_wide: bool) -> str:
    return "cluster-wide" if cluster_wide else "where it watches"


@lru_cache(maxsize=4)
def _declared(spec: Packed) -> Rights:
    install = spec.open().child("install").child("spec")
    return _expanded(
        (rule, field == "clusterPermissions")
        for field in ("permissions", "clusterPermissions")
        for each in install.children(field)
        for rule in each.children("rules")
    )


def _expanded(rules: Iterable[tuple[Fields, bool]]) -> Rights:
    """Each rule comes with whether it is cluster-wide."""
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
    return Rights([*islice(every, _MOST_RIGHTS), *(_TOO_MANY for _ in islice(every, 1))])
