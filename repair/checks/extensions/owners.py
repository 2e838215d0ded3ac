"""Who owns an object that an extension wants to create."""

from typing import NamedTuple

from repair.checks.check import CheckSettings
from repair.checks.extensions.messages import Existing
from repair.model.olm import OWNER
from repair.model.olm.subscription import Subscription
from repair.model.olm_v1 import ClusterExtension, owning_extension
from repair.model.resource import Resource
from repair.model.snapshot import Snapshot
from repair.olm.named_objects import named_object

#: OLM v0 marks a CRD with the CSV that it came with, and any object with its package and namespace.
_ALONGSIDE, _COMPONENT_OF = "operatorframework.io/installed-alongside-", "operators.coreos.com/"


class Ownership(NamedTuple):
    #: Completes "it belongs to". Empty if that cannot be told.
    owner: str = ""
    by_v0: bool = False


def ownership(
    existing: Existing, extension: ClusterExtension, snapshot: Snapshot, settings: CheckSettings
) -> Ownership:
    found = named_object(existing.kind, existing.namespace, existing.name, snapshot)
    if found and (other := owning_extension(found)) not in ("", extension.name):
        return Ownership(f"ClusterExtension {other}")
    if found and (operator := _v0_operator(found)):
        return Ownership(f"OLM v0, which installed it for {operator}", by_v0=True)
    if found and (release := found.annotations.get("meta.helm.sh/release-name")):
        return Ownership(f"Helm release {release}")
    if owner := existing.owner or next((f"{ref.kind} {ref.name}" for ref in (found.owners if found else ())), ""):
        return Ownership(owner)
    if sub := _subscription_to(extension.package, snapshot, settings):
        return Ownership(f"OLM v0, it seems, where {sub} installs the same package", by_v0=True)
    return Ownership()


def _v0_operator(found: Resource) -> str:
    if OWNER in found.labels:
        return f"CSV {found.labels.get(f'{OWNER}.namespace', found.namespace)}/{found.labels[OWNER]}"
    if csvs := sorted({value for key, value in found.annotations.items() if key.startswith(_ALONGSIDE)}):
        return f"CSV {', '.join(csvs)}"
    components = sorted(key.removeprefix(_COMPONENT_OF) for key in found.labels if key.startswith(_COMPONENT_OF))
    return f"operator {', '.join(components)}" if components else ""


def _subscription_to(package: str, snapshot: Snapshot, settings: CheckSettings) -> Subscription | None:
    def by_package() -> dict[str, Subscription]:
        subs = (sub for each in settings.scope.lists for sub in snapshot.seen(Subscription, each, optional=True))
        return {sub.package: sub for sub in subs}

    return snapshot.derived(by_package).get(package)
