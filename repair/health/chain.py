"""An operator's chain: its objects in the order in which an install needs them. The worst link is its state."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

from repair.checks import symptoms
from repair.checks.ages import has_just_begun, is_in_time, is_unpacking, is_young
from repair.checks.check import CheckSettings
from repair.checks.extensions import failures
from repair.checks.installs.catalogs import vouches_for_catalog
from repair.checks.installs.plans_without_status import unrecorded_plans
from repair.health.link import Link, Missing
from repair.model.apiserver import APIService
from repair.model.olm.catalogs import CatalogSource
from repair.model.olm.csv import CSV
from repair.model.olm.installplan import InstallPlan
from repair.model.olm.operatorgroup import OperatorGroup
from repair.model.olm.subscription import Subscription
from repair.model.olm_v1 import ClusterCatalog, ClusterExtension
from repair.model.report import State
from repair.model.resource import Namespace, Resource
from repair.model.snapshot import Snapshot, Unknown
from repair.model.times import newest
from repair.model.workloads import Deployment, Pod
from repair.olm.controllers import Controller
from repair.olm.indexes import indexed
from repair.olm.installations import Installation
from repair.olm.pins import pin_of
from repair.olm.plans import plan_that_matters
from repair.olm.pods import pods_of

_AFTER_A_RESTART = timedelta(seconds=30)


def links_of(
    installation: Installation, snapshot: Snapshot, settings: CheckSettings, complete: bool = False
) -> list[Link]:
    return _Chain(installation, snapshot, settings, complete).links()


@dataclass
class _Chain:
    """Each method is one link. It yields a `Link` for each of its objects."""

    installation: Installation
    snapshot: Snapshot
    settings: CheckSettings
    #: Also the objects that cannot change the state, and that a scan does not read.
    complete: bool

    def links(self) -> list[Link]:
        subject, links = self.installation.subject, list[Link]()
        parts: list[tuple[Resource | Missing, Iterable[Link]]]
        if isinstance(subject, ClusterExtension):
            parts = [
                (subject, [self._extension(subject)]),
                (Missing(ClusterCatalog.KIND), self._cluster_catalogs()),
            ]
        elif isinstance(subject, Subscription):
            parts = [
                # Lazy like the others, so that its `Unknown` is caught below.
                (subject, map(self._subscription, [subject])),
                (Missing(CatalogSource.KIND), self._catalog(subject)),
                (Missing(OperatorGroup.KIND), self._operator_group()),
                (Missing(InstallPlan.KIND), self._plan(subject)),
                (Missing(CSV.KIND), self._csvs()),
            ]
        else:
            groups = self._operator_group() if self.complete else ()
            parts = [(Missing(OperatorGroup.KIND), groups), (Missing(CSV.KIND), self._csvs())]
        parts += [
            (Missing(Deployment.KIND), self._deployments()),
            (Missing(Pod.KIND), self._pods()),
            (Missing(APIService.KIND), self._apis()),
        ]
        for of, part in parts:
            try:
                links += part
            except Unknown as gap:
                links.append(Link.unknown(of, gap))
        return self._in_its_namespace(links)

    def _failing(
        self,
        of: Resource | Missing,
        cause: str,
        since: datetime | None,
        *,
        dated: bool = False,
        explained_by: Sequence[Hashable] = (),
    ) -> Link:
        """Broken, unless it is young enough to be left to OLM."""
        state = State.PROGRESSING if is_young(since, self.snapshot, self.settings) else State.STUCK
        return Link(of, state, cause, since, dated, explained_by)

    def _unfinished(self, of: Resource | Missing, cause: str, since: datetime | None, **more: Any) -> Link:
        """As `_failing`, for what is expected to be unfinished while OLM installs the CSV."""
        link = self._failing(of, cause, since, **more)
        is_installing = any(each.state is State.PROGRESSING for each in self._own_csvs)
        return link._replace(state=State.PROGRESSING) if is_installing else link

    def _subscription(self, sub: Subscription) -> Link:
        if sub.deleting:
            return self._failing(sub, "its Subscription is terminating", sub.deleted, dated=True)
        if self._is_settled(sub):
            return Link(sub)
        self.snapshot.require(CSV, sub.namespace)
        csvs, plan = self.installation.csvs, plan_that_matters(sub, self.snapshot)
        since = newest(sub.created, plan.changed if plan else None, *(each.created for each in csvs))
        if plan and plan.awaits_approval and sub.installed_csv and not csvs:
            return self._failing(
                sub,
                f"its CSV {sub.installed_csv} is gone, and nothing runs until InstallPlan {plan.name} is approved",
                since,
            )
        if (plan and plan.under_way) or (
            self._is_bound(sub) and sub.state not in ("UpgradeAvailable", "UpgradeFailed")
        ):
            return Link(sub)
        if is_unpacking(sub, self.snapshot, self.settings):
            return Link(sub, State.PROGRESSING, "OLM is unpacking a bundle")
        cause = f"its Subscription is {sub.state or 'not settled'}, for {sub.current_csv or sub.installed_csv}"
        if not (csvs and sub.installed_csv):
            cause = "its Subscription records no CSV" if csvs else "nothing is installed"
        return self._unfinished(sub, cause, since, explained_by=symptoms.nothing_installs(sub.namespace))

    def _is_bound(self, sub: Subscription) -> bool:
        return [each.name for each in self.installation.csvs] == sub.recorded == [sub.installed_csv]

    def _is_settled(self, sub: Subscription) -> bool:
        """Plans are big, and such a Subscription needs none."""
        return self._is_bound(sub) and sub.state in ("", "AtLatestKnown") and "InstallPlanPending" not in sub.conditions

    def _catalog(self, sub: Subscription) -> Iterator[Link]:
        vouched = vouches_for_catalog(sub, self.settings.scope)
        catalog = self.snapshot.get(CatalogSource, sub.source_namespace, sub.source, optional=vouched)
        of = catalog or Missing(CatalogSource.KIND, sub.source_namespace, sub.source)
        if catalog.state == "READY" if catalog else vouched:
            yield Link(of)
        else:
            yield self._failing(
                of,
                f"its catalog {sub.source_namespace}/{sub.source} is not ready",
                newest(sub.created, catalog.changed if catalog else None),
            )

    def _operator_group(self) -> Iterator[Link]:
        subject = self.installation.subject
        groups = [each for each in self.snapshot.list(OperatorGroup, subject.namespace) if not each.deleting]
        cause = f"its namespace has {len(groups) or 'no'} OperatorGroups"
        since = newest(subject.created, *(each.created for each in groups))
        for each in groups or (Missing(OperatorGroup.KIND, subject.namespace),):
            yield Link(each) if len(groups) == 1 else self._failing(each, cause, since)

    def _plan(self, sub: Subscription) -> Iterator[Link]:
        if self._is_settled(sub) and not self.complete:
            return
        snapshot, plan = self.snapshot, plan_that_matters(sub, self.snapshot)
        if plan is None:
            # OLM deletes old plans. Whether one is needed shows in the Subscription's link.
            unrecorded = unrecorded_plans(sub, snapshot) if self.complete else []
            yield Link(next(iter(unrecorded), Missing(InstallPlan.KIND, sub.namespace, sub.plan)))
        elif self._is_settled(sub) or not (plan.under_way or plan.phase == "Failed"):
            yield Link(plan)
        elif plan.awaits_approval:
            pin, offered = pin_of(sub), self.installation.version_of(sub.current_csv, plan)
            if pin and pin.holds_at(self.installation.version, offered):
                yield Link(plan, cause=f"at its pin {pin}, so {sub.current_csv} is not approved")
            else:
                yield Link(
                    plan, State.AWAITING_APPROVAL, f"InstallPlan {plan.name} for {sub.current_csv or sub.package} waits"
                )
        elif plan.under_way:
            link = self._failing(
                plan, f"InstallPlan {plan.name} is {plan.phase or 'new'}", plan.running_since, dated=True
            )
            is_at_work = is_in_time(plan, snapshot, self.settings) and not plan.message
            yield link._replace(state=State.PROGRESSING) if is_at_work else link
        else:
            # OLM never runs a failed plan again, so it is broken at any age.
            yield Link(plan, State.STUCK, f"InstallPlan {plan.name} has failed", plan.changed, dated=True)

    def _csvs(self) -> Iterator[Link]:
        # Without both lists, a CSV could not be called unmanaged, nor the only one.
        for view in (Subscription, CSV):
            self.snapshot.require(view, self.installation.namespace)
        yield from self._own_csvs or [Link(Missing(CSV.KIND, self.installation.namespace, self.installation.csv))]

    @cached_property
    def _own_csvs(self) -> list[Link]:
        # The newest CSV of an upgrade says most.
        csvs = sorted(self.installation.csvs, key=lambda each: each.phase in ("Replacing", "Deleting"))
        return [self._csv(each, csvs) for each in csvs]

    def _csv(self, csv: CSV, csvs: Sequence[CSV]) -> Link:
        created, cause = newest(*(each.created for each in csvs)), f"CSV {csv.name} is {csv.phase or 'new'}"
        if csv.deleting:
            return self._failing(csv, f"CSV {csv.name} is terminating", csv.deleted, dated=True)
        if (not csv.phase or len(csvs) > 1) and has_just_begun(created, self.snapshot):
            return Link(csv, State.PROGRESSING, cause)
        if csv.phase != "Succeeded":
            # One that is being replaced only waits for its successor.
            waits_for = csvs if csv.phase in ("Replacing", "Deleting") else [csv]
            since = newest(created, *(each.unsettled_since for each in waits_for))
            return self._failing(csv, cause, since, dated=all(each.dated for each in waits_for))
        if len(csvs) > 1 and all(each.phase == "Succeeded" and not each.deleting for each in csvs):
            return self._failing(csv, f"it has {len(csvs)} CSVs", newest(*(each.changed for each in csvs)))
        return (
            Link(csv)
            if isinstance(self.installation.subject, Subscription)
            else Link(csv, State.UNMANAGED, "it has no Subscription")
        )

    def _extension(self, extension: ClusterExtension) -> Link:
        controller, installed = [Controller.OPERATOR_CONTROLLER], extension.installed
        if extension.deleting:
            return self._failing(
                extension,
                f"it is terminating, and waits for {', '.join(extension.finalizers) or 'its finalizers'}",
                extension.deleted,
                dated=True,
                explained_by=controller,
            )
        if not extension.is_current("Progressing"):
            return self._failing(
                extension,
                "the controller has not answered its spec",
                failures.unanswered_since(extension),
                explained_by=controller,
            )
        if failure := extension.failure:
            return self._failing(extension, f"Progressing has the reason {failure.reason}", extension.changed)
        if not (extension.is_installed and extension.is_current("Installed")):
            return self._failing(
                extension,
                ": ".join(
                    filter(None, ["Installed is not True for its current spec", installed and installed.message])
                ),
                newest(extension.changed, extension.installed_changed),
            )
        return Link(extension)

    def _cluster_catalogs(self) -> Iterator[Link]:
        """An extension does not say which one it came from, so its own status has the word."""
        catalogs = self.snapshot.list(ClusterCatalog) if self.complete else ()
        yield from (Link(each, cause="" if each.is_served else "not served") for each in catalogs if not each.disabled)

    def _deployments(self) -> Iterator[Link]:
        subject, deployments = self.installation.subject, self.installation.deployments(self.snapshot)
        # OLM makes none until the CSV's requirements are met.
        for csv in (each for each in self.installation.csvs if each.phase in ("Succeeded", "Installing")):
            for name in (each for each in csv.active if not self.snapshot.get(Deployment, csv.namespace, each)):
                yield self._unfinished(
                    Missing(Deployment.KIND, csv.namespace, name), f"Deployment {name} does not exist", csv.changed
                )
        if isinstance(subject, ClusterExtension) and not deployments and self._lacks_deployment(subject):
            yield self._failing(
                Missing(Deployment.KIND, self.installation.namespace),
                "it has no Deployment",
                newest(subject.changed, subject.installed_changed),
            )
        yield from map(self._deployment, deployments)

    def _lacks_deployment(self, extension: ClusterExtension) -> bool:
        """OLM v1 says `Installed` all the same. Saved files show only what a person chose to save."""
        with suppress(Unknown):
            self.snapshot.require(Deployment, extension.install_namespace)
            return self._extension(extension).state is State.HEALTHY
        return False

    def _deployment(self, each: Deployment) -> Link:
        if each.available and not each.timed_out:
            return Link(each)
        since = each.unavailable_since
        problem = "does not finish its rollout" if each.available else "is not available"
        return self._unfinished(each, f"Deployment {each.name} {problem}", since or each.created, dated=bool(since))

    def _pods(self) -> Iterator[Link]:
        """One restart is no fault, but it may be the first of a loop. `pod-failing` finds the second."""
        for deployment in self.installation.deployments(self.snapshot):
            above = self._deployment(deployment)
            for pod in pods_of(deployment, self.snapshot):
                ends = {
                    it.name: it.last_exit.finished
                    for it in pod.containers
                    if it.last_exit and it.restarts and it.running
                }
                restarted = [name for name, end in ends.items() if end and self.snapshot.now - end < _AFTER_A_RESTART]
                if restarted and self.settings.min_age:
                    yield Link(pod, State.PROGRESSING, f"container {restarted[0]} has just restarted")
                else:
                    yield Link(pod) if pod.ready or pod.ended else above._replace(of=pod)

    def _apis(self) -> Iterator[Link]:
        snapshot = self.snapshot
        for csv, name in (
            (it, api) for it in self.installation.csvs if it.phase == "Succeeded" for api in sorted(it.claims)
        ):
            # From the one list, which a tenant needs only if its operator has an API.
            api = next(iter(indexed(snapshot, APIService, None, lambda each: [each.name])[name]), None)
            if api is None and (gap := snapshot.gap(APIService, None)):
                raise gap
            if api is None:
                yield self._unfinished(
                    Missing(APIService.KIND, name=name), f"APIService {name} does not exist", csv.changed
                )
            elif api.available and not api.available.true:
                cause, since = f"APIService {name} is not available", api.available.since
                yield self._unfinished(api, cause, since or api.created, dated=bool(since), explained_by=[api])
            else:
                yield Link(api)

    def _in_its_namespace(self, links: list[Link]) -> list[Link]:
        """In a terminating namespace everything goes, in no order. So the namespace is the link that counts."""
        failing, name = (State.STUCK, State.PROGRESSING), self.installation.subject.namespace
        is_failing = any(each.state in failing for each in links)
        namespace = is_failing and self.snapshot.get(Namespace, None, name, optional=True)
        if not (namespace and namespace.terminating):
            return links
        first = self._failing(
            namespace, f"namespace {name} is terminating", namespace.deleted, dated=True, explained_by=[namespace]
        )
        return [first, *(each._replace(state=State.PROGRESSING) if each.state in failing else each for each in links)]
