"""A namespace's InstallPlans, by what they install."""

from collections.abc import Iterable, Sequence

from repair.model.grouping import grouped
from repair.model.olm.csv import CSV
from repair.model.olm.installplan import FailedPlan, InstallPlan
from repair.model.olm.subscription import DEPRECATIONS, Subscription
from repair.model.snapshot import Snapshot
from repair.olm.victims import csv_names

#: OLM leaves these on healthy Subscriptions.
_LINGERING = {"InstallPlanMissing", "BundleUnpacking", "Deprecated", *DEPRECATIONS}


class Plans:
    def __init__(self, plans: Sequence[InstallPlan]) -> None:
        self.named = {plan.name: plan for plan in plans}.get
        listed = [(plan, name, bundle) for plan in plans for name, bundle in plan.bundles.items()]
        #: By the name of each CSV that they list.
        self.listing = grouped((name, plan) for plan, name, _ in listed)
        self._by_stem = grouped((stem(name), plan) for plan, name, _ in listed)
        self._by_replaced = grouped((bundle.replaces, plan) for plan, _, bundle in listed)
        self._by_package = grouped((package, plan) for plan, _, bundle in listed for package in bundle.packages)

    def concerning(self, package: str, names: Iterable[str]) -> list[InstallPlan]:
        by_name = (plan for name in names for plan in self.listing[name])
        return list(dict.fromkeys([*self._by_package[package], *by_name]))

    def perhaps_concerning(self, package: str, csv_name: str) -> list[InstallPlan]:
        """Also those that only list a similar name. That is enough to hold a write back, and never to make one."""
        more = [*self._by_replaced[csv_name], *self._by_stem[stem(csv_name)]]
        return list(dict.fromkeys([*self.concerning(package, [csv_name]), *more]))

    def latest_for(self, csv_name: str) -> InstallPlan | None:
        """The latest Complete plan that lists the CSV. The latest in the namespace may be another operator's."""
        complete = [plan for plan in self.listing[csv_name] if plan.complete and not plan.deleting]
        return max(complete, key=lambda plan: plan.order, default=None)


def stem(csv_name: str) -> str:
    return csv_name.partition(".")[0]


def plans_in(snapshot: Snapshot, namespace: str) -> Plans:
    return snapshot.derived(lambda: Plans(snapshot.list(InstallPlan, namespace)), namespace)


def _seen_plans(snapshot: Snapshot, namespace: str) -> Plans:
    """Saved files show what a person chose to save. On a cluster, a read that failed may hide a failed plan."""
    return snapshot.derived(lambda: Plans(snapshot.seen(InstallPlan, namespace, optional=not snapshot.live)), namespace)


def plan_that_matters(sub: Subscription, snapshot: Snapshot) -> InstallPlan | None:
    """The plan that it refers to, or a later one for the same CSV. OLM does not always move the reference on."""
    if not sub.plan:
        return None
    own = snapshot.get(InstallPlan, sub.namespace, sub.plan)
    plans = _seen_plans(snapshot, sub.namespace)
    # Where its own is gone, one that has ended says nothing of what it waits for.
    later = [each for each in plans.listing[sub.current_csv] if (each.order > own.order if own else each.under_way)]
    return max((each for each in later if not each.deleting), key=lambda each: each.order, default=own)


def unsettled_plan(sub: Subscription, snapshot: Snapshot) -> InstallPlan | None:
    """The plan that a Subscription refers to, unless that is known to be Complete."""
    is_worth_reading = sub.plan and (snapshot.holds(InstallPlan, sub.namespace) or _looks_unsettled(sub, snapshot))
    plan = is_worth_reading and snapshot.get(InstallPlan, sub.namespace, sub.plan)
    if not plan or plan.complete:
        return None
    latest = plan_that_matters(sub, snapshot)
    # A later plan has installed the CSV, and running this one could only undo that.
    return None if latest and latest.complete and sub.current_csv == sub.installed_csv else plan


def plan_with_error(sub: Subscription, snapshot: Snapshot) -> InstallPlan | None:
    """A Subscription's plan, if it failed or OLM keeps retrying it."""
    plan = unsettled_plan(sub, snapshot) if sub.plan else _left_half_done(sub, snapshot)
    return plan if plan and (plan.phase == "Failed" or plan.error) else None


def _left_half_done(sub: Subscription, snapshot: Snapshot) -> InstallPlan | None:
    """A Subscription can lose its reference to a plan that created its CSV and then failed. The CSV may not show it."""
    # After a restore no Subscription has a reference. One list of the failed plans spares a list in each namespace.
    if not snapshot.seen(CSV, sub.namespace, optional=True) or (
        sub.installed_csv and not snapshot.seen(FailedPlan, sub.namespace, optional=not snapshot.live)
    ):
        return None
    plans = _seen_plans(snapshot, sub.namespace)
    plan = max(plans.concerning(sub.package, sub.recorded), key=lambda each: each.order, default=None)
    if plan is None or plan.phase != "Failed" or plan.deleting:
        return None
    unfinished = {step.resolving for step in plan.steps_left}
    own = {*sub.recorded, *(name for name, bundle in plan.bundles.items() if sub.package in bundle.packages)}
    return plan if any(map(plan.installed, own & unfinished & csv_names(snapshot, sub.namespace))) else None


def _looks_unsettled(sub: Subscription, snapshot: Snapshot) -> bool:
    """Plans are big, and OLM copies a plan's state onto its Subscriptions. So settled ones need no read."""
    if sub.state != "AtLatestKnown" or sub.conditions.keys() - _LINGERING:
        return True
    csv = snapshot.get(CSV, sub.namespace, sub.current_csv)
    return csv is None or csv.phase != "Succeeded"
