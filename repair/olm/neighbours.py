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
        self.of_package = grouped((each.package, each) for each in subscriptions)
        #: By the name of each CSV that their status records.
        self.recording = grouped((name, each) for each in subscriptions for name in each.recorded)
        #: By the label that OLM would give their operator's objects.
        self.with_label = grouped((package_label(each.package, each.namespace), each) for each in subscriptions)


def neighbours_in(snapshot: Snapshot, namespace: str) -> Neighbours:
    """Those that were seen. Saved files may lack some."""
    return snapshot.derived(lambda: Neighbours(snapshot.seen(Subscription, namespace)), namespace)
