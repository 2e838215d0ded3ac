"""OLM v0 itself, and operators that are being removed."""

from repair.checks.operators import leftovers, stalled, uninstalls

CHECKS = (*stalled.CHECKS, *uninstalls.CHECKS, *leftovers.CHECKS)
