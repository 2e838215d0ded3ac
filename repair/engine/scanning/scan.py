"""Runs the checks. The same scan serves a cluster, saved files and a recheck."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from repair.checks.check import Check, Code, Fault
from repair.checks.evaluator import Evaluator
from repair.checks.rollback_hint import with_rollback_hint
from repair.engine import policy
from repair.engine.case import Case, WriteRestrictions
from repair.engine.instance import Instance
from repair.engine.scanning.restrictions import restrictions_of
from repair.engine.scanning.root_causes import root_causes
from repair.engine.scanning.source import Source
from repair.engine.scanning.subjects import OPERATORS, list_subjects
from repair.health.explanations import ESSENTIAL, Explanations, Unanswered
from repair.health.states import UNEXPLAINED, judge
from repair.model.collect import collect
from repair.model.olm.csv import CSV
from repair.model.olm.subscription import Subscription
from repair.model.olm_v1 import ClusterExtension
from repair.model.report import Judged, Operator, Preflight, Report, State, Unchecked, run_error
from repair.model.resource import Kind, Resource
from repair.model.snapshot import Unknown
from repair.registry import CHECKS, CODES, REPAIRS
from repair.repairs.repair import Context
from repair.settings import Settings, check_settings, selected_codes


@dataclass
class Results:
    cases: list[Case] = field(default_factory=list)
    unchecked: set[Unchecked] = field(default_factory=set)
    examined: Counter[str] = field(default_factory=Counter)
    #: The kinds that were wanted and unknown.
    missing: set[Kind] = field(default_factory=set)
    operators: list[Operator] = field(default_factory=list)
    not_judged: str = ""
    judged: Judged = "operators"


class Scan:
    def __init__(self, source: Source, settings: Settings, instance: Instance | None = None) -> None:
        self.source, self.snapshot, self.settings = source, source.snapshot, settings
        self.evaluator = Evaluator(self.snapshot, source.load, check_settings(settings), source.stopped)
        instance = instance or Instance(self.evaluator.settings.scope)
        self._restrictions = partial(restrictions_of, snapshot=self.snapshot, settings=settings, instance=instance)
        self.evaluate = self.evaluator.evaluate
        self._codes = set(selected_codes(settings))
        self._results = Results()

    def report(self, results: Results, plans: Iterable[Preflight] = ()) -> Report:
        source, why = self.source, self.source.stopped()
        line = collect(results.missing) if source.load and not self.snapshot.live else ""
        findings = [case.finding(self.settings, self.snapshot.live, line) for case in results.cases]
        return Report(
            cluster=source.server,
            context=source.context,
            now=self.snapshot.now,
            dry_run=self.settings.dry_run if source.server else "client",
            findings=sorted(findings, key=lambda each: (each.code, each.namespace or "", each.name, each.kind)),
            unchecked=sorted(results.unchecked, key=lambda each: (each.code, each.namespace or "", each.reason)),
            errors=sorted({*source.errors, *self.evaluator.errors, *([run_error(why)] if why else [])}, key=str),
            examined=dict(sorted(results.examined.items())),
            collect=line or None,
            operators=sorted(results.operators, key=lambda each: each.identity),
            plans=list(plans),
            not_judged=results.not_judged or None,
            judged=results.judged,
        )

    def everything(self) -> Results:
        results = self._results
        checks = [check for check in CHECKS if not self._codes.isdisjoint(check.codes)]
        skipped = [check for check in CHECKS if not self._codes.issuperset(check.codes)]
        # Skipping a check leaves out its findings. It must not make an operator healthy.
        silent = [check for check in skipped if check in ESSENTIAL and UNEXPLAINED in self._codes]
        codes = self._codes_by_subject([*checks, *silent])
        asked = [view for view, its in codes.items() if not self._codes.isdisjoint(its)]
        subjects = list_subjects(codes, self.evaluator, asked)
        results.examined, results.not_judged = subjects.examined, subjects.not_judged
        for view, namespace, gap in subjects.gaps:
            self._note_unchecked(codes[view], namespace, gap)
        cases, unanswered = self._cases(self._case, subjects.paired_with(checks))
        unreported, unknown = self._cases(self._unreported, subjects.paired_with(silent))
        for _, subject, gap in unknown:
            self._note_unchecked([UNEXPLAINED], subject.namespace or None, gap)
        results.cases, causes = root_causes(cases)
        for case in (*results.cases, *unreported):
            policy.decide(case, self.settings, self.snapshot.now)
        results.missing.update(case.gap.kind for case in results.cases if case.gap and case.gap.kind)
        operators = [each for view in OPERATORS for each in subjects.by_view.get(view, ())]
        self._judge(
            operators, Explanations(causes | {each: [each] for each in unreported}, unanswered + unknown, skipped)
        )
        policy.choose(results.cases, self.settings)
        return results

    def _codes_by_subject(self, checks: list[Check]) -> dict[type[Resource], list[Code]]:
        codes: dict[type[Resource], list[Code]] = defaultdict(list)
        for check in checks:
            for view in check.subjects:
                codes[view] += () if check.extra else check.codes
        # A run that checks only locks, say, may have no right to read operators.
        for views in ((Subscription, CSV), (ClusterExtension,)):
            if UNEXPLAINED in self._codes or not self.snapshot.live or not codes.keys().isdisjoint(views):
                codes |= {view: [*codes[view], UNEXPLAINED] for view in views}
        return codes

    def _cases(
        self, examine: Callable[[Check, Resource], Case | None], pairs: Iterable[tuple[Check, Resource]]
    ) -> tuple[list[Case], list[Unanswered]]:
        cases, unanswered = [], []
        for (check, subject), result in self.evaluator.each(lambda pair: examine(*pair), pairs):
            if isinstance(result, Unknown):
                self._note_unchecked(check.codes, subject.namespace or None, result)
                unanswered.append((check, subject, result))
            elif result:
                cases.append(result)
        # The order in which they were settled depends on what had to be loaded.
        order = {check: index for index, check in enumerate(CHECKS)}
        cases.sort(key=lambda case: (order.get(case.check, 0), str(case.subject)))
        return cases, unanswered

    def _judge(self, subjects: Sequence[Resource], explanations: Explanations) -> None:
        """Gives each operator its state, and a finding if it is stuck and has none."""
        faults: dict[Resource, Fault] = {}
        for subject, judged in self.evaluator.each(lambda each: judge(each, explanations, self.evaluator), subjects):
            if isinstance(judged, Unknown):
                self._note_unchecked([UNEXPLAINED], subject.namespace or None, judged)
            elif judged:
                self._results.operators.append(judged.operator)
                for gap in judged.gaps:
                    self._note_unchecked([UNEXPLAINED], judged.operator.namespace, gap)
                if judged.unexplained:
                    faults[subject] = judged.unexplained
        check = Check((UNEXPLAINED,), (), lambda subject, *_: faults[subject])
        for case in self._cases(self._case, ((check, each) for each in faults))[0]:
            policy.decide(case, self.settings, self.snapshot.now)
            self._results.cases.append(case)

    def again(self, earlier: Sequence[Case], written: Iterable[Resource] = ()) -> list[Case | Unknown | None]:
        """The cases of the same subjects, as they stand in this snapshot, after a repair has written these objects."""
        return self.examine([(case.check, case.subject) for case in earlier], frozenset(written))

    def examine(
        self, pairs: Sequence[tuple[Check, Resource]], written: frozenset[Resource] = frozenset()
    ) -> list[Case | Unknown | None]:
        """Runs each check on the object of that name."""

        def case_of(check: Check, named: Resource) -> Case | None:
            subject = self.snapshot.get(type(named), named.namespace, named.name)
            return self._case(check, subject, written) if subject else None

        self._codes.update(code for check, _ in pairs for code in check.codes if code.name not in CODES)
        results = self.evaluate([partial(case_of, *pair) for pair in pairs])
        for result in results:
            if isinstance(result, Case):
                policy.decide(result, self.settings, self.snapshot.now)
        return results

    def open_to_writes(self, case: Case, objects: Sequence[Resource]) -> list[Resource]:
        """Those of a case's objects that may get an Event. Each answers for itself and its own namespace."""
        alone = [replace(case, subject=each, fault=replace(case.fault, on=each)) for each in objects]
        surveys = self.evaluate([partial(self._restrictions, each) for each in alone])
        return [
            each for each, restrictions in zip(objects, surveys, strict=True) if restrictions == WriteRestrictions()
        ]

    def _note_unchecked(self, codes: Iterable[Code], namespace: str | None, gap: Unknown) -> None:
        noted = {Unchecked(code.name, namespace, gap.reason) for code in codes if code in self._codes}
        self._results.unchecked |= noted
        if noted and gap.kind:
            self._results.missing.add(gap.kind)

    def _fault(self, check: Check, subject: Resource) -> Fault | None:
        if (subject.deleting and not any(code.terminating for code in check.codes)) or (
            subject.home is not None and subject.home not in self.evaluator.settings.scope
        ):
            return None
        fault = self.evaluator.guarded(check.examine, subject, subject)
        return fault if fault and (fault.code.terminating or not fault.on.deleting) else None

    def _unreported(self, check: Check, subject: Resource) -> Case | None:
        """A fault whose code is skipped. It only gives operators their state, and has no repair."""
        fault = self._fault(check, subject)
        if fault and fault.code not in self._codes and fault.state is State.STUCK:
            return Case(check, subject, fault)
        return None

    def _case(self, check: Check, subject: Resource, written: frozenset[Resource] = frozenset()) -> Case | None:
        fault = self._fault(check, subject)
        if fault is None or fault.code not in self._codes:
            return None
        case = Case(check, subject, fault)
        if repair := REPAIRS.get(fault.code):
            context = Context(self.snapshot, self.evaluator.settings, written)
            case = self.evaluator.guarded(lambda found, *_: policy.propose(found, repair, context), case, subject)
            if repair.commanded and not (case.steps.changes or case.refusal):
                return None
        case.fault = with_rollback_hint(case.fault, self.snapshot)
        restrictions = self._restrictions(case)
        return replace(case, restrictions=restrictions) if restrictions else None
