"""OLM v1: ClusterExtensions and their catalogs."""

from repair.checks.extensions import catalogs, releases, stalled, stuck, workloads

CHECKS = (*stuck.CHECKS, *catalogs.CHECKS, *releases.CHECKS, *workloads.CHECKS, *stalled.CHECKS)
