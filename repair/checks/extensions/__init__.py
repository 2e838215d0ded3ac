"""OLM v1: ClusterExtensions and their catalogs."""

from repair.checks.extensions import catalogs, deletions, releases, stalled, stuck, workloads

CHECKS = (*stuck.CHECKS, *deletions.CHECKS, *catalogs.CHECKS, *releases.CHECKS, *workloads.CHECKS, *stalled.CHECKS)
