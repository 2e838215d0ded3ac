"""OLM v1: ClusterExtensions and their catalogs."""

from repair.checks.check import Check
from repair.checks.extensions import catalogs, releases, stalled, stuck, workloads
from repair.checks.pods import POD_FAILING
from repair.checks.stalls import STALLED
from repair.model.olm_v1 import ClusterCatalog, ClusterExtension

CHECKS = (
    Check((stuck.STUCK,), (ClusterExtension,), stuck.examine, essential=True),
    Check((catalogs.UNAVAILABLE,), (ClusterCatalog,), catalogs.examine),
    Check((releases.PENDING,), (ClusterExtension,), releases.examine),
    Check((POD_FAILING,), (ClusterExtension,), workloads.examine, essential=True),
    Check((STALLED, stuck.STUCK), (ClusterExtension,), stalled.unanswered),
)
