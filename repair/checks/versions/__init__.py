"""Operators that run, and stay on a version that they should leave."""

from repair.checks.versions import deprecations, held, missing_paths, openshift

CHECKS = (*held.CHECKS, *missing_paths.CHECKS, *openshift.CHECKS, *deprecations.CHECKS)
