"""Why an operator does not install, or does not run."""

from repair.checks.check import Check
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
from repair.checks.pods import POD_FAILING
from repair.model.olm.csv import CSV
from repair.model.olm.operatorgroup import OperatorGroup
from repair.model.olm.subscription import Subscription

CHECKS = (
    Check((unpacking.UNPACK_FAILED,), (Subscription,), unpacking.examine, essential=True),
    Check((catalogs.UNAVAILABLE,), (Subscription,), catalogs.examine, essential=True),
    Check((resolution.RESOLUTION_FAILED,), (Subscription,), resolution.examine, essential=True),
    Check((operatorgroups.INVALID,), (Subscription, CSV), operatorgroups.examine),
    Check((group_mismatch.MISMATCH,), (CSV,), group_mismatch.examine_csv),
    Check((group_mismatch.MISMATCH,), (OperatorGroup,), group_mismatch.examine_group),
    Check((POD_FAILING,), (CSV,), failing_pods.examine, essential=True),
    Check((stuck_csvs.STUCK,), (CSV,), stuck_csvs.examine, essential=True),
    Check((plans_without_status.NO_STATUS,), (Subscription,), plans_without_status.examine),
)
