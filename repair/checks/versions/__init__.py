"""Operators that run, and stay on a version that they should leave."""

from repair.checks.check import Check
from repair.checks.versions import deprecations, held, missing_paths, openshift
from repair.model.olm.csv import CSV
from repair.model.olm.subscription import Subscription
from repair.model.olm_v1 import ClusterExtension

CHECKS = (
    Check((held.HELD,), (Subscription,), held.examine_subscription),
    Check((held.HELD,), (CSV,), held.examine_csv),
    Check((missing_paths.PATH_MISSING,), (Subscription,), missing_paths.examine),
    Check((openshift.BLOCKED,), (CSV,), openshift.examine_csv),
    Check((openshift.BLOCKED,), (ClusterExtension,), openshift.examine_extension),
    Check((deprecations.DEPRECATED,), (Subscription,), deprecations.examine),
    Check((deprecations.DEPRECATED,), (ClusterExtension,), deprecations.examine, extra=True),
)
