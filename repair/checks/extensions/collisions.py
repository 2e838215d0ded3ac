"""An object that an extension wants to create, and that exists with another owner."""

import re

from repair.checks.check import CheckSettings
from repair.model.cause import Cause
from repair.model.crds import INSTALLED_ALONGSIDE
from repair.model.olm import OWNER, operators_labelled
from repair.model.olm.subscription import Subscription
from repair.model.olm_v1 import ClusterExtension, owning_extension
from repair.model.resource import Resource
from repair.model.snapshot import Snapshot
from repair.model.words import full_name
from repair.olm.indexes import indexed
from repair.olm.named_objects import named_object

_EXISTS = (
    # The newer applier, Boxcutter, may add the owner. The next collision in its message has an owner of its own.
    r'Object (?P<kind>\w{1,63})\.\S{1,320} (?P<namespace>[^\s/]{0,63})/(?P<name>\S{1,253})\sAction: "Collision"'
    r"(?:(?s:(?!\nObject ).)*?Conflicting Owner: &OwnerReference\{Kind:(?P<owner_kind>\w{1,63}),"
    r"Name:(?P<owner>[^,]{1,253}),)?",
    r"\b(?P<kind>\w{1,63}) '(?P<name>[^']{1,253})' already exists in namespace '(?P<namespace>[^']{0,63})'",
    r'\b(?P<kind>\w{1,63}) "(?P<name>[^"]{1,253})" in namespace "(?P<namespace>[^"]{0,63})" '
    "exists and cannot be imported",
)


def explain_collision(extension: ClusterExtension, snapshot: Snapshot, settings: CheckSettings) -> Cause | None:
    existing = next((match.groupdict() for each in _EXISTS if (match := re.search(each, extension.error))), None)
    if existing is None:
        return None
    kind, name, namespace = existing["kind"], existing["name"], existing["namespace"]
    if (kind, namespace, name) == ("ServiceAccount", extension.install_namespace, extension.service_account):
        return Cause(
            f"The bundle brings ServiceAccount {namespace}/{name}, and the installer's own account has that name.",
            "Create the installer's account under another name, and recreate the extension with that in "
            f"spec.serviceAccount.name, which cannot be changed. Only then delete {name}.",
            brief=f"its installer has the name of the bundle's account {name}",
        )
    owner, by_v0 = _owner(existing, extension, snapshot, settings)
    correct = "correct spec.source.catalog.packageName"
    advice = f"An object can have only one owner. Remove one of the two installs, or {correct}."
    if by_v0:
        advice = (
            f"Keep the operator under OLM v0 and delete this extension, or {correct}. "
            "OLM v1 takes over nothing that OLM v0 installed."
        )
    if kind == "CustomResourceDefinition":
        advice += " Deleting the CRD would delete all its objects."
    whose = f"belongs to {owner}" if owner else "does not belong to this extension"
    return Cause(
        f"{full_name(kind, namespace, name)} already exists, and {whose}.",
        advice,
        brief=f"{kind} {name} already exists",
    )


def _owner(
    existing: dict[str, str], extension: ClusterExtension, snapshot: Snapshot, settings: CheckSettings
) -> tuple[str, bool]:
    """Whom it belongs to, or nothing if that cannot be told. And whether that is OLM v0."""
    found = named_object(existing["kind"], existing["namespace"], existing["name"], snapshot)
    if found and (other := owning_extension(found)) not in ("", extension.name):
        return f"ClusterExtension {other}", False
    if found and (operator := _v0_operator(found)):
        return f"OLM v0, which installed it for {operator}", True
    if found and (release := found.annotations.get("meta.helm.sh/release-name")):
        return f"Helm release {release}", False
    if existing.get("owner"):
        return f"{existing['owner_kind']} {existing['owner']}", False
    if found and found.owners:
        return f"{found.owners[0].kind} {found.owners[0].name}", False
    for namespace in settings.scope.lists:
        subs = indexed(snapshot, Subscription, namespace, lambda sub: [sub.package], optional=True)
        if extension.package in subs:
            return f"OLM v0, it seems, where {subs[extension.package][0]} installs the same package", True
    return "", False


def _v0_operator(found: Resource) -> str:
    if OWNER in found.labels:
        return f"CSV {found.labels.get(f'{OWNER}.namespace', found.namespace)}/{found.labels[OWNER]}"
    if csvs := sorted({value for key, value in found.annotations.items() if key.startswith(INSTALLED_ALONGSIDE)}):
        return f"CSV {', '.join(csvs)}"
    components = sorted(operators_labelled(found.labels))
    return f"operator {', '.join(components)}" if components else ""
