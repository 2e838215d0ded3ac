"""Why an operator does not install, or does not run."""

from repair.checks.installs import (
    catalogs,
    failing_pods,
    group_mismatch,
    operatorgroups,
    plans_without_status,
    resolution,
    stuck_csvs,
    unpacking,
)

CHECKS = (
    *unpacking.CHECKS,
    *catalogs.CHECKS,
    *resolution.CHECKS,
    *operatorgroups.CHECKS,
    *group_mismatch.CHECKS,
    *failing_pods.CHECKS,
    *stuck_csvs.CHECKS,
    *plans_without_status.CHECKS,
)
