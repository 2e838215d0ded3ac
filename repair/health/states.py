"""Gives each operator its state, and a finding if it is stuck and has none."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from repair.checks.check import Fault
from repair.checks.evaluator import Evaluator
from repair.health.findings import Findings, Group, Skipped, as_operator, decide
from repair.health.source import Health, Source
from repair.health.unexplained import UNEXPLAINED, unexplained
from repair.model.report import Operator, State
from repair.model.resource import Resource
from repair.model.snapshot import Unknown
from repair.olm.installations import Installation

#: For each subject, and for the name of each namespace: the codes that could not be checked, and why.
Doubts = Mapping[Resource | str, Mapping[str, str]]


@dataclass
class States:
    #: Each operator, with the cases that are about it.
    operators: list[tuple[Operator, Sequence[Group]]] = field(default_factory=list)
    #: Why a state is unknown, each with its namespace.
    gaps: list[tuple[str | None, Unknown]] = field(default_factory=list)


def states_of(
    listed: Sequence[tuple[Source, Resource]],
    findings: Findings,
    doubts: Doubts,
    evaluator: Evaluator,
    report: Callable[[Fault], object],
) -> States:
    states, installations, lacking = States(), [], {}
    found = evaluator.evaluate(
        [partial(source.installation, subject, evaluator.snapshot) for source, subject in listed]
    )
    for (source, subject), installation in zip(listed, found, strict=True):
        if isinstance(installation, Unknown):
            states.gaps.append((subject.namespace or None, installation))
        elif installation and installation.namespace in evaluator.settings.scope:
            installations.append((source, installation))
    healths = evaluator.evaluate([partial(_health, *each, evaluator) for each in installations])
    for index, ((source, installation), health) in enumerate(zip(installations, healths, strict=True)):
        groups = findings.own(installation, health)
        cases = findings.sample(groups)
        state, cause = decide(health, cases, _doubt(source, installation, health, doubts, evaluator.settings.codes))
        if isinstance(health, Health):
            if state is State.STUCK and not any(case.fault.state is state for case in cases):
                lacking[index] = unexplained(installation, health)
            cases += findings.sample(findings.about(health.related))
        elif state is State.UNKNOWN and not isinstance(health, Skipped):
            states.gaps.append((installation.namespace, health))
        states.operators.append((as_operator(installation, state, cause, cases), groups))
    added = evaluator.evaluate([partial(report, fault) for fault in lacking.values()])
    for index, case in zip(lacking, added, strict=True):
        operator, its_cases = states.operators[index]
        if not isinstance(case, Unknown):
            operator = replace(operator, findings=sorted([*operator.findings, UNEXPLAINED.name]))
        else:
            states.gaps.append((operator.namespace, case))
            operator = replace(operator, state=State.UNKNOWN.value, cause=case.reason)
        states.operators[index] = (operator, its_cases)
    return states


def _health(source: Source, installation: Installation, evaluator: Evaluator) -> Health:
    # What only a skipped check needs is not read.
    if skipped := source.needs - evaluator.settings.codes:
        raise Skipped(skipped)
    return evaluator.guarded(source.judge, installation, installation.subject)


def _doubt(
    source: Source, installation: Installation, health: Health | Unknown, doubts: Doubts, codes: frozenset[str]
) -> str:
    """Why a check that could have found this operator stuck gave no answer, if one did not."""
    needs = source.needs if isinstance(health, Unknown) else source.needs | health.needs
    if skipped := needs - codes:
        return Skipped(skipped).reason
    own = [
        why
        for each in (installation.subject, *installation.parts)
        for code, why in doubts.get(each, {}).items()
        if code in needs
    ]
    nearby = frozenset() if isinstance(health, Unknown) else health.needs_nearby
    return next(
        iter(own or [why for code, why in doubts.get(installation.namespace, {}).items() if code in nearby]), ""
    )
