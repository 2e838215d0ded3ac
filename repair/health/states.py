"""Gives an operator its state: the worst of its links, and of the findings that block it."""

from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from repair.checks import symptoms
from repair.checks.ages import is_young
from repair.checks.check import Check, CheckSettings, Code, Fault, may
from repair.checks.evaluator import Evaluator
from repair.checks.extensions import failures
from repair.health.chain import links_of
from repair.health.explanations import ESSENTIAL, Explanations, Found
from repair.health.inventory import as_operator
from repair.health.link import Link, worst
from repair.model import kubectl
from repair.model.apiserver import APIService, service_of
from repair.model.olm.catalogs import CatalogSource
from repair.model.olm.csv import CSV
from repair.model.olm.installplan import InstallPlan
from repair.model.olm.operatorgroup import OperatorGroup
from repair.model.olm.subscription import Subscription
from repair.model.olm_v1 import ClusterExtension
from repair.model.report import Operator, Outcome, State
from repair.model.resource import Condition, Namespace, Resource
from repair.model.snapshot import Snapshot, Unknown
from repair.model.workloads import Deployment, Job, Pod
from repair.olm.installations import Installation, installation_of

UNEXPLAINED = Code(
    "operator-unexplained",
    "An operator is not healthy, and no other check knows why",
    symptom="The operator does not install, upgrade or run, and nothing else is reported for it.",
    cause="Unknown. The finding names the object that is not healthy.",
    remedy="Start from that object. Read its Events, and then OLM's logs.",
    reads=may("list", Subscription, CSV, InstallPlan, CatalogSource, OperatorGroup, Deployment, Pod, APIService, Job),
    terminating=True,
)


class Judged(NamedTuple):
    operator: Operator
    #: Why its state is unknown.
    gaps: Sequence[Unknown] = ()
    #: If it is stuck, and no check has found why.
    unexplained: Fault | None = None


def judge(subject: Resource, explanations: Explanations, evaluator: Evaluator) -> Judged | None:
    """None unless the subject stands for an operator in the run's scope."""
    snapshot, settings = evaluator.snapshot, evaluator.settings
    installation = installation_of(subject, snapshot)
    if installation is None or installation.namespace not in settings.scope:
        return None
    links = [Link(subject, State.UNKNOWN, f"{UNEXPLAINED.name} was skipped")]
    if UNEXPLAINED.name in settings.codes:
        try:
            links = evaluator.guarded(links_of, installation, subject)
        except Unknown as gap:
            links = [Link.unknown(subject, gap)]
    own = [*installation.parts, subject]
    deployments = [each.of for each in links if isinstance(each.of, Deployment)]
    nearby = [subject.namespace] if isinstance(subject, Subscription) else []
    # The checks themselves are listed as unchecked.
    links += [Link(subject, State.UNKNOWN, gap.reason) for gap in explanations.gaps([*own, *deployments, *nearby])]
    cases = explanations.about([*own, *_symptoms(installation, links, deployments)])
    verdict = _explained(links, cases)
    is_unexplained = verdict.state is State.STUCK and not any(case.fault.state is State.STUCK for case in cases)
    with suppress(Unknown):
        # Whoever skips a check does not want its finding back under another code.
        is_unexplained = is_unexplained and not evaluator.guarded(
            partial(_found_by, explanations.skipped), installation, subject
        )
    # A finding on its Deployment, such as one failing pod of two, is listed with it and does not block it.
    codes = {case.fault.code.name for case in (*cases, *explanations.about(deployments))} & settings.codes
    return Judged(
        as_operator(
            installation, links, verdict, sorted({*codes, *[UNEXPLAINED.name] * is_unexplained}), snapshot, settings
        ),
        [each.gap for each in links if each.gap and verdict.state is State.UNKNOWN],
        _unexplained(installation, verdict) if is_unexplained else None,
    )


def health_of(sub: Subscription, snapshot: Snapshot, settings: CheckSettings) -> Link:
    """The worst link, for a caller that has no scan's findings. It raises `Unknown` in place of that state."""
    installation = installation_of(sub, snapshot)
    assert installation, "every Subscription stands for an operator"
    faults = _found_by([each for each in ESSENTIAL if CSV in each.subjects], installation, snapshot, settings)
    link = worst([*faults, *links_of(installation, snapshot, settings)])
    if link.gap:
        raise link.gap
    return link


def _found_by(
    checks: list[Check], installation: Installation, snapshot: Snapshot, settings: CheckSettings
) -> list[Link]:
    objects = [each for each in (installation.subject, *installation.parts) if not each.deleting]
    faults = (
        check.examine(it, snapshot, settings) for check in checks for it in objects if isinstance(it, check.subjects)
    )
    return [_as_link(it, is_young(it.since, snapshot, settings)) for it in faults if it and it.state is State.STUCK]


def _as_link(fault: Fault, young: bool) -> Link:
    state = State.PROGRESSING if young else State.STUCK
    return Link(fault.on, state, fault.gist or fault.code.title, fault.since, fault.dated)


def _explained(links: Sequence[Link], cases: Sequence[Found]) -> Link:
    """A finding's words say more than a link's."""
    chain, blocking = worst(links), [case for case in cases if case.fault.state is State.STUCK]
    if blocking:
        found = worst([_as_link(case.fault, case.outcome is Outcome.WAITING) for case in blocking])
        # A cause that keeps coming back new must not make an operator young that is known to be long stuck.
        if found.state is State.STUCK or any(each.state is State.STUCK and each.dated for each in links):
            return found._replace(state=State.STUCK)
        return chain if chain.state is State.UNKNOWN else found
    same = next((case.fault for case in cases if case.fault.state is chain.state), None)
    return chain._replace(cause=same.gist or same.code.title) if same else chain


def _symptoms(installation: Installation, links: list[Link], deployments: list[Deployment]) -> Iterator[Hashable]:
    namespace = installation.namespace
    yield from (each for link in links for each in link.explained_by)
    yield from (symptoms.workload(namespace, each.name) for each in deployments)
    if not isinstance(installation.subject, ClusterExtension):
        yield symptoms.every_csv(namespace)
        yield from (of(namespace, csv.name) for csv in installation.csvs for of in (symptoms.csv, symptoms.operator))
        yield from (symptoms.service(namespace, service_of(each.name)) for each in deployments)


def _unexplained(installation: Installation, link: Link) -> Fault:
    on = installation.subject
    evidence = [f"CSV {csv.name} is {csv.phase or 'new'}" for csv in installation.csvs]
    if isinstance(on, ClusterExtension):
        evidence += failures.seen(on)
    if isinstance(on, Subscription):
        evidence += [
            f"Subscription {on.name} is {on.state or 'in no state'}, and records {on.installed_csv or 'no CSV'}",
            *(condition_line(*each) for each in on.conditions.items()),
        ]
    if isinstance(link.of, Namespace):
        evidence += [each.message for each in link.of.obstacles.values()]
    return Fault(
        UNEXPLAINED,
        on,
        f"It is not healthy, and no check knows why: {link.cause}.",
        evidence or [link.cause],
        UNEXPLAINED.remedy,
        began=link.since,
        dated=link.dated,
        next_steps=[
            kubectl.command("describe", each.KIND, each.namespace, each.name) for each in (on, *installation.parts)
        ],
        home=installation.namespace,
    )


def condition_line(name: str, condition: Condition) -> str:
    return ": ".join(filter(None, (name, condition.reason, condition.message)))


def after_repairs(
    before: Sequence[Operator], cases: Sequence[Found], namespaces: Collection[str], fresh: Iterable[Operator]
) -> list[Operator]:
    """The operators once repairs were made in these namespaces. Only `fresh`, from a new scan, proves one healthy."""
    now = {each.identity: each for each in fresh}
    blocking = [case for case in cases if case.fault.state is State.STUCK and case.outcome is not Outcome.WAITING]
    repaired = {case.fault.code.name for case in cases if case.outcome is Outcome.REPAIRED}
    left = {(case.fault.namespace, case.fault.code.name) for case in blocking if case.outcome is not Outcome.REPAIRED}

    def updated(operator: Operator) -> Operator:
        if operator.namespace not in namespaces or repaired.isdisjoint(operator.findings):
            return operator
        unread = replace(operator, state=State.UNKNOWN.value, cause="it was not read again after its repair")
        seen = now.get(operator.identity, unread)
        if seen.state == State.STUCK and left.isdisjoint((operator.namespace, code) for code in operator.findings):
            # What is left has no finding in this report. If OLM does not clear it, the next run has one.
            seen = replace(seen, state=State.PROGRESSING.value, cause=f"just repaired, and still: {seen.cause}")
        return replace(seen, findings=operator.findings)

    return [updated(each) for each in before]
