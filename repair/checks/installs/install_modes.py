"""Which OperatorGroup would fit the operators of a namespace. They all share the one."""

from collections.abc import Sequence

from repair.model.olm.csv import CSV
from repair.model.snapshot import Snapshot
from repair.olm.indexes import memoized

_TARGETS_FOR = {
    "OwnNamespace": "spec.targetNamespaces: [{namespace}] (OwnNamespace)",
    "SingleNamespace": "one other namespace in spec.targetNamespaces (SingleNamespace)",
    "MultiNamespace": "several other namespaces in spec.targetNamespaces (MultiNamespace)",
    "AllNamespaces": "no spec.targetNamespaces and no spec.selector (AllNamespaces)",
}


@memoized
def operators_in(namespace: str, snapshot: Snapshot) -> Sequence[CSV]:
    """The CSVs that a change of the group can fail. One with no install mode fails under any."""
    csvs = snapshot.seen(CSV, namespace, optional=True)
    return [each for each in csvs if each.install_modes and not each.terminating]


def shared_modes(csvs: Sequence[CSV]) -> list[str]:
    return [mode for mode in _TARGETS_FOR if all(mode in each.install_modes for each in csvs)]


def targets_for(modes: Sequence[str], namespace: str) -> str:
    """What to write in an OperatorGroup to get one of these modes."""
    return ", or ".join(_TARGETS_FOR[mode].format(namespace=namespace) for mode in modes)
