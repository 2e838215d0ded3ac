"""What operators add to the API server: aggregated APIs and webhooks."""

from repair.checks.apiservices import dead, owner, unavailable, webhooks
from repair.checks.check import Check
from repair.model.apiserver import APIService
from repair.model.crds import CRDSummary

CHECKS = (
    Check((owner.OWNER_STALE, owner.CONTESTED), (APIService,), owner.examine),
    Check((dead.DEAD,), (APIService,), dead.examine),
    Check((unavailable.UNAVAILABLE,), (APIService,), unavailable.examine),
    Check((webhooks.DEAD,), webhooks.CONFIGURATIONS, webhooks.examine_admission),
    Check((webhooks.DEAD,), (CRDSummary,), webhooks.examine_conversion),
)
