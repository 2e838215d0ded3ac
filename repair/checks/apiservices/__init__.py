"""What operators add to the API server: aggregated APIs and webhooks."""

from repair.checks.apiservices import dead, owner, unavailable, webhooks

CHECKS = (*owner.CHECKS, *dead.CHECKS, *unavailable.CHECKS, *webhooks.CHECKS)
