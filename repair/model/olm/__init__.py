"""Views of the kinds of OLM v0, and the names that they share."""

from collections.abc import Iterable

GROUP = "operators.coreos.com"
PROPERTIES = "operatorframework.io/properties"
GENERATED_BY = "olm.generated-by"
COPIED_FROM = "olm.copiedFrom"
OWNER, OWNER_NAMESPACE, OWNER_KIND = "olm.owner", "olm.owner.namespace", "olm.owner.kind"
CSV_KIND = "ClusterServiceVersion"


def package_label(package: str, namespace: str) -> str:
    """The label that OLM puts on an operator's objects. Its name is cut to fit 63 characters."""
    return f"{GROUP}/{f'{package}.{namespace}'[:63].rstrip('._-')}"


def operators_labelled(labels: Iterable[str]) -> list[str]:
    """The `PACKAGE.NAMESPACE` of each such label."""
    return [key.removeprefix(f"{GROUP}/") for key in labels if key.startswith(f"{GROUP}/")]
