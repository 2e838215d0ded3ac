"""A namespace's CSVs by package, worked out once for all its Subscriptions."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from repair.model.olm.csv import CSV, CSVSummary
from repair.model.olm.subscription import Subscription
from repair.model.snapshot import Snapshot
from repair.olm.packages import attribute, labelled_packages
from repair.olm.replacement_chains import C, Chains


def seen_csvs(snapshot: Snapshot, view: type[C], namespace: str) -> Chains[C]:
    """Saved files may lack some. `status.examine` holds back every conclusion that rests on that."""
    return snapshot.derived(lambda: Chains(snapshot.seen(view, namespace)), view, namespace)


def declaring(package: str, view: type[C], namespace: str, snapshot: Snapshot) -> Sequence[C]:
    """The CSVs that say by themselves that they are of the package."""
    index = _by_package(
        "declared", view, namespace, snapshot, lambda csv: csv.bundle.packages or labelled_packages(csv, snapshot)
    )
    return index.get(package, ())


def attributed_to(package: str, namespace: str, snapshot: Snapshot) -> Sequence[CSV]:
    """The CSVs that any evidence gives to the package. For an empty name, those of which nothing tells."""
    return _by_package("attributed", CSV, namespace, snapshot, lambda csv: attribute(csv, snapshot).packages).get(
        package, ()
    )


def _by_package(
    how: str, view: type[C], namespace: str, snapshot: Snapshot, packages_of: Callable[[C], Iterable[str]]
) -> dict[str, list[C]]:
    def index() -> dict[str, list[C]]:
        found = defaultdict(list)
        for csv in seen_csvs(snapshot, view, namespace).csvs:
            for package in packages_of(csv) or [""]:
                found[package].append(csv)
        return found

    return snapshot.derived(index, how, view, namespace)


def covering(sub: Subscription, snapshot: Snapshot) -> CSV | None:
    """A running install of its package in another namespace that watches this one, if one is seen."""

    def by_package() -> dict[str, list[CSVSummary]]:
        index = defaultdict(list)
        for csv in snapshot.seen(CSVSummary, None, optional=True):
            # A long list of targets is not kept, and reads like the empty one that stands for all namespaces.
            targets = csv.annotations.get("olm.targetNamespaces", csv.namespace)
            if targets != csv.namespace and csv.phase == "Succeeded" and not csv.deleting:
                for package in csv.bundle.packages:
                    index[package].append(csv)
        return index

    others = snapshot.derived(by_package).get(sub.package, ())
    snapshot.expect(CSV, {each.namespace for each in others})
    wholes = (snapshot.get(CSV, each.namespace, each.name) for each in others if each.namespace != sub.namespace)
    return next((each for each in wholes if each and each.watches(sub.namespace)), None)
