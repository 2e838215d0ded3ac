"""An object that an extension wants to create, and that exists with another owner."""

import re
from typing import NamedTuple

from repair.checks.check import CheckSettings
from repair.model.cause import Cause
from repair.model.olm import OWNER
from repair.model.olm.subscription import Subscription
from repair.model.olm_v1 import ClusterExtension, owning_extension
from repair.model.resource import Resource
from repair.model.snapshot import Snapshot
from repair.model.words import full_name
from repair.olm.indexes import indexed
from repair.olm.named_objects import named_object

_EXISTS = (
    re.compile(r"\b(\w{1,63}) '([^']{1,253})' already exists in namespace '([^']{0,63})'"),
    re.compile(r'\b(\w{1,63}) "([^"]{1,253})" in namespace "([^"]{0,63})" exists and cannot be imported'),
)
#: The newer applier, Boxcutter, puts the namespace before the name.
_COLLISION = re.compile(r'Object (\w{1,63})\.\S{1,320} ([^\s/]{0,63})/(\S{1,253})\sAction: "Collision"')
_CONFLICTING_OWNER = re.compile(r"Conflicting Owner: &OwnerReference\{Kind:(\w{1,63},Name:[^,]{1,253}),")
#: OLM v0 marks a CRD with the CSV that it came with, and any object with its package and namespace.
_ALONGSIDE, _COMPONENT_OF = "operatorframework.io/installed-alongside-", "operators.coreos.com/"


class _Existing(NamedTuple):
    kind: str
    name: str
    namespace: str
    #: Its controlling owner, if the message names one.
    owner: str = ""


def explain_collision(extension: ClusterExtension, snapshot: Snapshot, settings: CheckSettings) -> Cause | None:
    existing = _named_in(extension.error)
    if existing is None:
        return None
    kind, name, namespace, _ = existing
    if (kind, namespace, name) == ("ServiceAccount", extension.install_namespace, extension.service_account):
        return Cause(
            f"The bundle brings ServiceAccount {namespace}/{name}, and the installer's own account has that name.",
            "Create the installer's account under another name, and recreate the extension with that in "
            f"spec.serviceAccount.name, which cannot be changed. Only then delete {name}.",
            brief=f"its installer has the name of the bundle's account {name}",
        )
    owner, by_v0 = _owner(existing, extension, snapshot, settings)
    correct = "correct spec.source.catalog.packageName"
    if by_v0:
        advice = (
            f"Keep the operator under OLM v0 and delete this extension, or {correct}. "
            "OLM v1 takes over nothing that OLM v0 installed."
        )
    else:
        advice = f"An object can have only one owner. Remove one of the two installs, or {correct}."
    if kind == "CustomResourceDefinition":
        advice += " Deleting the CRD would delete all its objects."
    whose = f"belongs to {owner}" if owner else "does not belong to this extension"
    summary = f"{full_name(kind, namespace, name)} already exists, and {whose}."
    return Cause(summary, advice, brief=f"{kind} {name} already exists")


def _named_in(message: str) -> _Existing | None:
    if collision := _COLLISION.search(message):
        kind, namespace, name = collision.groups()
        # The next collision has an owner of its own.
        owner = _CONFLICTING_OWNER.search(message[collision.end() :].partition("\nObject ")[0])
        return _Existing(kind, name, namespace, owner[1].replace(",Name:", " ") if owner else "")
    match = next(filter(None, (each.search(message) for each in _EXISTS)), None)
    return _Existing(*match.groups()) if match else None


def _owner(
    existing: _Existing, extension: ClusterExtension, snapshot: Snapshot, settings: CheckSettings
) -> tuple[str, bool]:
    """Whom it belongs to, or nothing if that cannot be told. And whether that is OLM v0."""
    found = named_object(existing.kind, existing.namespace, existing.name, snapshot)
    if found and (other := owning_extension(found)) not in ("", extension.name):
        return f"ClusterExtension {other}", False
    if found and (operator := _v0_operator(found)):
        return f"OLM v0, which installed it for {operator}", True
    if found and (release := found.annotations.get("meta.helm.sh/release-name")):
        return f"Helm release {release}", False
    if owner := existing.owner or next((f"{ref.kind} {ref.name}" for ref in (found.owners if found else ())), ""):
        return owner, False
    for namespace in settings.scope.lists:
        subs = indexed(snapshot, Subscription, namespace, lambda sub: [sub.package], optional=True)
        if extension.package in subs:
            return f"OLM v0, it seems, where {subs[extension.package][0]} installs the same package", True
    return "", False


def _v0_operator(found: Resource) -> str:
    if OWNER in found.labels:
        return f"CSV {found.labels.get(f'{OWNER}.namespace', found.namespace)}/{found.labels[OWNER]}"
    if csvs := sorted({value for key, value in found.annotations.items() if key.startswith(_ALONGSIDE)}):
        return f"CSV {', '.join(csvs)}"
    components = sorted(key.removeprefix(_COMPONENT_OF) for key in found.labels if key.startswith(_COMPONENT_OF))
    return f"operator {', '.join(components)}" if components else ""
