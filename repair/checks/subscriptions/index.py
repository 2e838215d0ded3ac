"""A namespace's CSVs by package, worked out once for all its Subscriptions."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from repair.model.olm.csv import CSV
from repair.model.olm.subscription import Subscription
from repair.model.snapshot import Snapshot
from repair.olm.packages import attribute, labelled_packages
from repair.olm.replacement_chains import Chains


def seen_csvs(snapshot: Snapshot, namespace: str) -> Chains:
    """Saved files may lack some. `status.examine` holds back every conclusion that rests on that."""
    return snapshot.derived(lambda: Chains(snapshot.seen(CSV, namespace)), namespace)


def declaring(package: str, namespace: str, snapshot: Snapshot) -> Sequence[CSV]:
    """The CSVs that say by themselves that they are of the package."""
    index = _by_package(
        "declared", namespace, snapshot, lambda csv: csv.bundle.packages or labelled_packages(csv, snapshot)
    )
    return index.get(package, ())


def attributed_to(package: str, namespace: str, snapshot: Snapshot) -> Sequence[CSV]:
    """The CSVs that any evidence gives to the package. For an empty name, those of which nothing tells."""
    return _by_package("attributed", namespace, snapshot, lambda csv: attribute(csv, snapshot).packages).get(
        package, ()
    )


def _by_package(
    how: str, namespace: str, snapshot: Snapshot, packages_of: Callable[[CSV], Iterable[str]]
) -> dict[str, list[CSV]]:
    def index() -> dict[str, list[CSV]]:
        found = defaultdict(list)
        for csv in seen_csvs(snapshot, namespace).csvs:
            for package in packages_of(csv) or [""]:
                found[package].append(csv)
        return found

    return snapshot.derived(index, how, namespace)


def covering(sub: Subscription, snapshot: Snapshot) -> CSV | None:
    """A running install of its package in another namespace that watches this one, if one is seen."""

    def by_package() -> dict[str, list[CSV]]:
        index = defaultdict(list)
        for csv in snapshot.seen(CSV, None, optional=True):
            # A long list of targets is not kept, and reads like the empty one that stands for all namespaces.
            targets = csv.annotations.get("olm.targetNamespaces", csv.namespace)
            if targets != csv.namespace and csv.phase == "Succeeded" and not csv.deleting:
                for package in csv.bundle.packages:
                    index[package].append(csv)
        return index

    others = snapshot.derived(by_package).get(sub.package, ())
    return next((each for each in others if each.namespace != sub.namespace and each.watches(sub.namespace)), None)
