"""Lists the objects that a scan examines."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from repair.checks.check import Check
from repair.checks.evaluator import Evaluator
from repair.model.olm.csv import CSV
from repair.model.olm.subscription import Subscription
from repair.model.olm_v1 import ClusterExtension
from repair.model.resource import Kind, Namespace, Resource
from repair.model.scope import Scope
from repair.model.snapshot import Snapshot, Unknown

View = type[Resource]
#: What stands for an operator.
OPERATORS: tuple[View, ...] = (Subscription, CSV, ClusterExtension)


@dataclass
class Subjects:
    by_view: dict[View, list[Resource]]
    #: The lists that may lack objects, each with its namespace.
    gaps: list[tuple[View, str | None, Unknown]] = field(default_factory=list)
    examined: Counter[str] = field(default_factory=Counter)
    #: Why they are too few for any verdict, if they are.
    not_judged: str = ""

    def paired_with(self, checks: Iterable[Check]) -> Iterator[tuple[Check, Resource]]:
        return ((check, each) for check in checks for view in check.subjects for each in self.by_view[view])


def list_subjects(views: Iterable[View], evaluator: Evaluator, asked: Sequence[View] = ()) -> Subjects:
    """`asked` are those of the views that the run is about, if not all."""
    snapshot, scope, subjects = evaluator.snapshot, evaluator.settings.scope, Subjects({view: [] for view in views})
    places = [
        (view, namespace)
        for view in subjects.by_view
        for namespace in (scope.lists if view.KIND.namespaced or view.KIND is Namespace.KIND else (None,))
        if namespace is None or namespace in scope
    ]
    lists = evaluator.evaluate([partial(_listed, *place, snapshot) for place in places])
    read = {
        view.KIND for (view, _), it in zip(places, lists, strict=True) if not isinstance(it, Unknown)
    } - snapshot.unserved
    has_olm = not read.isdisjoint({Subscription.KIND, ClusterExtension.KIND})
    for (view, namespace), listed in zip(places, lists, strict=True):
        if isinstance(listed, Unknown):
            gap: Unknown | None = listed
        elif view.KIND in snapshot.unserved:
            gap = _not_installed(view, has_olm, snapshot)
        else:
            gap = snapshot.gap(view, namespace, scope)
            kept = [each for each in listed if _is_in(each, scope)]
            subjects.by_view[view] += kept
            if view.COUNTED:
                subjects.examined[view.KIND.name] += sum(not each.deleting for each in kept)
        if gap:
            subjects.gaps.append((view, namespace, gap))
    subjects.not_judged = _why_not_judged(subjects.by_view, asked or list(subjects.by_view), read, evaluator)
    return subjects


def _why_not_judged(views: Collection[View], asked: Sequence[View], read: set[Kind], evaluator: Evaluator) -> str:
    """With no finding, such a run would pass for a healthy cluster."""
    snapshot = evaluator.snapshot
    needed = dict.fromkeys(view.KIND for view in [each for each in OPERATORS if each in asked] or asked)
    if read.isdisjoint(needed):
        return f"no {' or '.join(each.name for each in needed)} could be read"
    # A cluster is asked for the namespace itself. In files, a misspelt name only gives empty lists.
    for name in () if snapshot.live else evaluator.settings.scope.namespaces:
        lookups = [partial(_listed, view, name, snapshot) for view in list[View]((Namespace, Subscription, *views))]
        lists = [each for each in evaluator.evaluate(lookups) if not isinstance(each, Unknown)]
        if not any(name in (each.namespace, each.name, each.home) for found in lists for each in found):
            return f"nothing was saved of namespace {name}"
    return ""


def _listed(view: View, namespace: str | None, snapshot: Snapshot) -> Sequence[Resource]:
    if view.KIND is Namespace.KIND and namespace:
        # A tenant may get its own namespace, and list none.
        return snapshot.list(view, name=namespace)
    return snapshot.seen(view, namespace)


def _not_installed(view: View, has_olm: bool, snapshot: Snapshot) -> Unknown | None:
    """A cluster needs only one OLM. With none, the checks of the first say so, and the rest keep quiet."""
    first = Subscription.KIND
    if view.KIND.group == first.group and not (has_olm and first in snapshot.unserved):
        return Unknown("OLM is not installed: the cluster does not have its CRDs")
    return None


def _is_in(subject: Resource, scope: Scope) -> bool:
    namespace = subject.name if subject.KIND is Namespace.KIND else subject.namespace
    return not namespace or namespace in scope
