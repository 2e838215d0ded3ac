"""The shell line that saves what `--from` lacks."""

from collections.abc import Iterable

from repair.model.olm import COPIED_FROM
from repair.model.resource import Kind

_SAVE = "--show-managed-fields -o json"
#: The table holds no data. A lock has no entries, and OLM names a bundle's ConfigMap with 63 digits of a hash.
_LOCKS_AND_BUNDLES = (
    "kubectl get configmaps --all-namespaces --no-headers | awk '$3 == 0 || length($2) == 63 && $2 !~ /[^0-9a-f]/'"
    f' | while read -r ns name _; do kubectl get configmaps "$name" -n "$ns" {_SAVE}; done'
)


def collect(kinds: Iterable[Kind]) -> str:
    """The one line that saves these kinds for `--from`, if any may be saved. People attach its output to tickets."""
    resources = {kind.resource for kind in kinds} - {"secrets"}
    commands = []
    if listed := ",".join(sorted(resources - {"configmaps"})):
        without_copies = f" -l '!{COPIED_FROM}'" if "clusterserviceversions" in listed else ""
        commands.append(f"kubectl get {listed} --all-namespaces{without_copies} {_SAVE}")
    if "configmaps" in resources:
        commands.append(_LOCKS_AND_BUNDLES)
    # In brackets, so that one redirection takes the output of both.
    return f"({'; '.join(commands)})" if len(commands) > 1 else "".join(commands)
