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
#: The env values that checks read: what an operator watches, how it elects a leader, and an unpack Job's bundle.
_READ_BY_CHECKS = (
    "WATCH_NAMESPACES?|CONTAINER_IMAGE|(KOPF_RUN_)?(PEERING(_NAME)?|STANDALONE)"
    "|.*LEADER_?ELECT(ION)?(_ENABLED?|.*(NAMESPACE|_ID|_NAME))?"
)
#: It is awk because not everyone has jq. kubectl prints each JSON field on a line of its own, `name` before `value`.
_WITHOUT_ENV_VALUES = (
    # An annotation in which kubectl or another tool keeps a copy of the object.
    r"""awk '$1 ~ /\/.*(applied|original)/ || $1 ~ /\// && /\\"env\\": ?\[/ { sub(/: ".*"/, ": \"\"") } """
    r"""/[Ee]nv[A-Za-z]*": \[$/, /^ *\]/ { if (/^ *"value": "[^"]/ && """
    # To a check, this is a reference that it cannot resolve. An empty value would mean "all namespaces".
    rf"""toupper(name) !~ /^"({_READ_BY_CHECKS})"/) sub(/: ".*"/, ": \"$(NOT_SAVED)\""); name = $2 }} 1'"""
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
    return f"({'; '.join(commands)}) | {_WITHOUT_ENV_VALUES}" if commands else ""
