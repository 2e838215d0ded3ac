"""What a Subscription's own status says of its catalog, for where the CatalogSource cannot be read."""

from repair.model.olm.subscription import Subscription
from repair.model.scope import Scope


def vouches_for_catalog(sub: Subscription, scope: Scope) -> bool:
    """A run with `--namespace` has no rights in OLM's global namespace, and takes OLM's word for a catalog there."""
    return sub.catalog_healthy and not scope.sees(sub.source_namespace)


def complaint_about_catalog(sub: Subscription) -> str:
    """OLM's word for its own catalog, `missing` or `unhealthy`. The condition is also set for other catalogs."""
    condition = sub.conditions.get("CatalogSourcesUnhealthy")
    message = condition.message if condition else ""
    if message == "dependency resolution requires at least one catalogsource":
        return "missing"
    subject, _, word = message.rpartition(" ")
    return word if subject == f"targeted catalogsource {sub.source_namespace}/{sub.source}" else ""
