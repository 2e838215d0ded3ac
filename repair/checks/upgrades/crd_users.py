"""A CRD belongs to the whole cluster, so a change to it reaches the operators of every namespace."""

from collections import defaultdict
from collections.abc import Sequence

from repair.model.olm.csv import CSV
from repair.model.snapshot import Snapshot


def users_of(crd_name: str, snapshot: Snapshot) -> Sequence[CSV]:
    """The CSVs that own or require it, and are not on their way out. It reads every CSV whole."""

    def index() -> dict[str, list[CSV]]:
        found = defaultdict(list)
        for csv in snapshot.list(CSV):
            if csv.phase != "Replacing" and not csv.terminating:
                for name in dict(csv.crds):
                    found[name].append(csv)
        return found

    return snapshot.derived(index).get(crd_name, ())
