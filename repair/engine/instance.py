"""Where this run lives, and the mark by which a tenant's own instance takes precedence."""

from dataclasses import dataclass
from datetime import timedelta

from repair.model.locks import Lease
from repair.model.scope import Scope
from repair.model.snapshot import Snapshot

LEASE_NAME = "olm-repair"
#: On the tool's Lease: `local` or `cluster`. Part of a stored format.
SCOPE_MARK = "olm-repair/scope"
_PRECEDENCE = timedelta(hours=1)


@dataclass(frozen=True)
class Instance:
    scope: Scope
    #: POD_NAMESPACE, or empty outside a pod.
    namespace: str = ""
    defers: bool = True

    def yields_in(self, namespace: str, snapshot: Snapshot) -> bool:
        """Whether a tenant's own instance is active there. The preconditions keep two from both making a repair."""
        # A person who names a namespace from outside the cluster means it, and defers to nobody.
        by_hand = self.scope.namespaces and not self.namespace
        if by_hand or not self.defers or namespace == self.namespace:
            return False
        lease = snapshot.get(Lease, namespace, LEASE_NAME, optional=True)
        renewed = lease.record.renewed if lease and lease.annotations.get(SCOPE_MARK) == "local" else None
        return renewed is not None and -timedelta(minutes=1) <= snapshot.now - renewed < _PRECEDENCE
