"""The Subscriptions that share a namespace, which OLM resolves as a whole."""

from collections.abc import Sequence

from repair.model.grouping import grouped
from repair.model.olm import package_label
from repair.model.olm.subscription import Subscription
from repair.model.snapshot import Snapshot


class Neighbours:
    def __init__(self, subscriptions: Sequence[Subscription]) -> None:
        self.all = subscriptions
        #: The names of the InstallPlans that they refer to.
        self.plans = {each.plan for each in subscriptions}
        self._by_package = grouped((each.package, each) for each in subscriptions)
        self._by_csv = grouped((name, each) for each in subscriptions for name in each.recorded)
        self._by_label = grouped((package_label(each.package, each.namespace), each) for each in subscriptions)

    def of_package(self, package: str) -> Sequence[Subscription]:
        return self._by_package.get(package, ())

    def recording(self, csv_name: str) -> Sequence[Subscription]:
        return self._by_csv.get(csv_name, ())

    def with_label(self, label: str) -> Sequence[Subscription]:
        """Those whose operator's objects OLM would give this label."""
        return self._by_label.get(label, ())


def neighbours_in(snapshot: Snapshot, namespace: str) -> Neighbours:
    """Those that were seen. Saved files may lack some."""
    return snapshot.derived(lambda: Neighbours(snapshot.seen(Subscription, namespace)), namespace)
