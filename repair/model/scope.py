"""The namespaces that a run concerns."""

from dataclasses import dataclass
from fnmatch import fnmatchcase


@dataclass(frozen=True)
class Scope:
    #: Empty means the whole cluster.
    namespaces: tuple[str, ...] = ()
    excluded: tuple[str, ...] = ()

    def sees(self, namespace: str | None) -> bool:
        """Whether the run is expected to have rights there. None stands for the whole cluster."""
        return not self.namespaces or namespace in self.namespaces

    def __contains__(self, namespace: str) -> bool:
        """Whether the run may report and write there. An excluded namespace still counts as evidence."""
        return self.sees(namespace) and not any(fnmatchcase(namespace, glob) for glob in self.excluded)

    @property
    def lists(self) -> tuple[str | None, ...]:
        """The namespaces to list in order to see all of it."""
        return self.namespaces or (None,)
