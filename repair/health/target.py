"""One operator that a person has named, and the objects that run it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from repair.bad_input import BadInput
from repair.model.olm.csv import CSV
from repair.model.olm.subscription import Subscription
from repair.model.olm_v1 import ClusterExtension
from repair.model.report import Finding, Operator, Report
from repair.model.resource import Resource
from repair.model.snapshot import Snapshot, Unknown
from repair.model.views import kind_called
from repair.olm.installations import Installation, installation_of

Subject = Subscription | ClusterExtension | CSV
_VIEWS: tuple[type[Subject], ...] = (Subscription, ClusterExtension)


_NEEDS_NAMESPACE = "a Subscription needs its namespace, as in {} -n NAMESPACE"


@dataclass(frozen=True)
class Target:
    name: str
    #: A ClusterExtension's is the one that it installs into, and may be left empty.
    namespace: str = ""
    #: What the name may stand for, the likelier first.
    views: tuple[type[Subject], ...] = _VIEWS

    @classmethod
    def parse(cls, word: str, namespaces: Sequence[str]) -> "Target":
        """From NAME or KIND/NAME."""
        alias, slash, name = word.rpartition("/")
        views = tuple(each for each in _VIEWS if not slash or kind_called(alias) is each.KIND)
        if not views or not re.fullmatch(r"[a-z0-9]([-.a-z0-9]*[a-z0-9])?", name):
            raise BadInput(f"{word!r} is not the name of a Subscription or a ClusterExtension")
        if len(namespaces) > 1:
            raise BadInput(f"an operator is in one namespace, and {len(namespaces)} were given")
        if not namespaces and ClusterExtension not in views:
            raise BadInput(_NEEDS_NAMESPACE.format(name))
        return cls(name, "".join(namespaces), views)

    def find(self, snapshot: Snapshot) -> Subject | None:
        if Subscription in self.views and self.namespace:
            # Files from a cluster with only OLM v1 have no Subscriptions, and so cannot prove one absent.
            found = snapshot.get(Subscription, self.namespace, self.name, optional=True) or self._extension(snapshot)
            return found or snapshot.get(Subscription, self.namespace, self.name)
        extension = self._extension(snapshot)
        if extension is None and Subscription in self.views:
            subscribed = snapshot.seen(Subscription, name=self.name, optional=True)
            if subscribed or ClusterExtension.KIND in snapshot.unserved:
                raise BadInput(_NEEDS_NAMESPACE.format(self.name))
        return extension

    def _extension(self, snapshot: Snapshot) -> ClusterExtension | None:
        try:
            listed = snapshot.seen(ClusterExtension) if ClusterExtension in self.views else ()
        except Unknown:
            # A tenant may not list them, and means a Subscription.
            if self.namespace and Subscription in self.views:
                return None
            raise
        named = (each for each in listed if each.name == self.name)
        return next((each for each in named if self.namespace in ("", each.install_namespace)), None)

    def __str__(self) -> str:
        if self.namespace and Subscription in self.views:
            return f"Subscription {self.namespace}/{self.name}"
        return f"ClusterExtension {self.name}" + (f" in namespace {self.namespace}" if self.namespace else "")


def operator_of(subject: Subject, report: Report, snapshot: Snapshot) -> Operator | None:
    named = (it for it in report.operators if it.name == subject.name and subject.namespace in ("", it.namespace))
    return next((each for each in named if subject_of(each, snapshot) == subject), None)


def subject_of(operator: Operator, snapshot: Snapshot) -> Subject | None:
    if operator.extension:
        return Target(operator.extension, views=(ClusterExtension,)).find(snapshot)
    view: type[Subject] = Subscription if operator.subscription else CSV
    return snapshot.get(view, operator.namespace, operator.name)


def installation(subject: Subject, snapshot: Snapshot) -> Installation:
    return installation_of(subject, snapshot) or Installation(subject=subject, namespace=subject.namespace)


def narrowed(report: Report, operator: Operator | None, objects: Sequence[Resource]) -> Report:
    """What the report says of one operator, which these objects make up."""
    if operator is None:
        return replace(report, findings=[], operators=[], plans=[])
    own = {(each.KIND.name, each.namespace, each.name) for each in objects}

    def is_direct(finding: Finding) -> bool:
        victims = ((each.kind, each.namespace, each.name) for each in finding.blocks)
        return not own.isdisjoint([(finding.kind, finding.namespace or "", finding.name), *victims])

    # A neighbour may have a finding of the same code. One on a lock or an OperatorGroup names no object of ours.
    indirect = set(operator.findings) - {each.code for each in report.findings if is_direct(each)}
    findings = [each for each in report.findings if is_direct(each) or each.code in indirect]
    plans = [each for each in report.plans if ("InstallPlan", each.namespace, each.name) in own]
    return replace(report, findings=findings, operators=[operator], plans=plans)
