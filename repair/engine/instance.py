"""Where this run lives, and the mark by which a tenant's own instance takes precedence."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from repair.model.locks import Lease
from repair.model.scope import Scope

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

    @property
    def is_local(self) -> bool:
        return self.scope.namespaces == (self.namespace,)

    def defers_in(self, namespace: str) -> bool:
        """A person who names a namespace from outside the cluster means it, and defers to nobody."""
        by_hand = bool(self.scope.namespaces) and not self.namespace
        return self.defers and namespace != self.namespace and not by_hand


def local_instance_is_active(lease: Lease | None, now: datetime) -> bool:
    renewed = lease.record.renewed if lease and lease.record else None
    marked = lease is not None and lease.annotations.get(SCOPE_MARK) == "local"
    return marked and renewed is not None and -timedelta(minutes=1) <= now - renewed < _PRECEDENCE
