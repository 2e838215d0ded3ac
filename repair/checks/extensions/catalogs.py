"""ClusterCatalogs that cannot be read. One of them stops the resolution of every extension that may search it."""

from repair.checks import symptoms
from repair.checks.check import CheckSettings, Code, Fault, may
from repair.checks.extensions import failures
from repair.model import kubectl
from repair.model.olm_v1 import ClusterCatalog, ClusterExtension
from repair.model.snapshot import Snapshot
from repair.olm.controllers import Controller
from repair.olm.indexes import indexed

UNAVAILABLE = Code(
    "clustercatalog-unavailable",
    "A ClusterCatalog is not served",
    symptom='Extensions say "error walking catalogs" and "is not being served", even of a catalog they never used.',
    cause="The catalog's image cannot be pulled or unpacked, or catalogd does not answer. One such catalog stops "
    "every extension whose selector matches it.",
    remedy="Correct the catalog's spec.source.image.ref or its pull secret. Until then, set its spec.availabilityMode "
    "to Unavailable, and OLM v1 skips it.",
    reads=may("list", ClusterCatalog, ClusterExtension),
)


def examine(catalog: ClusterCatalog, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    if catalog.disabled:
        return None
    blaming = indexed(snapshot, ClusterExtension, None, lambda each: [failures.unreadable_catalog(each)], optional=True)
    blocked = [
        each for each in blaming.get(catalog.name, ()) if each.install_namespace in settings.scope and not each.deleting
    ]
    if catalog.is_served:
        # "Not being served" is then a message from before, which the controller will replace.
        blocked = [each for each in blocked if "is not being served" not in each.error]
    if not blocked and (catalog.is_served or settings.scope.namespaces):
        return None
    conditions = {"Serving": catalog.serving, "Progressing": catalog.progressing}
    evidence = [f"{name} is {each.status} ({each.reason}): {each.message}" for name, each in conditions.items() if each]
    advice, began = UNAVAILABLE.remedy, catalog.changed
    if catalog.is_served:
        problem = "operator-controller cannot read it, although it says that it is served"
        advice = "Make sure that catalogd runs, and that operator-controller can reach it and trusts its certificate."
        began = min(filter(None, (failures.failing_since(each, retryable=True)[0] for each in blocked)), default=began)
    elif evidence:
        problem = f"its image {catalog.image} is not served"
    else:
        problem = f"catalogd has not yet written a status for its image {catalog.image}"
        advice = f"Make sure that catalogd runs, and read its log. {advice}"
    return Fault(
        UNAVAILABLE,
        catalog,
        f"No extension that may search this catalog can be resolved: {problem}.",
        [*evidence, *(f"{each} says: {each.error}" for each in blocked[:1])] or ["It has no conditions"],
        advice,
        gist=f"catalog {catalog.name} is unavailable",
        began=began,
        dated=not catalog.is_served and catalog.serving is not None,
        blocks=blocked,
        next_steps=[kubectl.show(catalog)],
        explains=[symptoms.cluster_catalog(catalog.name)],
        # With an error of its own, the catalog would fail under a running catalogd too.
        explained_by=[Controller.CATALOGD] if catalog.is_served or not evidence else [],
    )
