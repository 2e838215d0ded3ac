"""A failure of the resolver that an upgrade has left behind.

The resolver fails for as long as both CSVs of an upgrade exist. If the new pod is slow to start, nothing makes it
resolve again when the old CSV has gone, so there is no next plan until its resync, 15 minutes later.
"""

from repair.model.olm.csv import CSV
from repair.model.olm.subscription import Subscription
from repair.model.snapshot import Snapshot
from repair.model.workloads import Job
from repair.olm.neighbours import neighbours_in
from repair.olm.resolver_messages import installed


def gone_csv(sub: Subscription, snapshot: Snapshot) -> str:
    """A CSV that its ResolutionFailed names as installed, and that no longer exists. Empty if OLM is at work again."""
    failure = sub.conditions.get("ResolutionFailed")
    if failure is None:
        return ""
    named = installed(failure.message, {each.replaces for each in snapshot.seen(CSV, sub.namespace, optional=True)})
    gone = next((name for name in named if snapshot.is_gone(CSV, sub.namespace, name)), "")
    return gone if gone and not unpacks_now(sub, snapshot) else ""


def only_waits_for_plans(namespace: str, snapshot: Snapshot) -> bool:
    """OLM does not resolve then, and so does not clear a failure, whatever is written."""
    subs = neighbours_in(snapshot, namespace).all
    return snapshot.derived(lambda: all(each.state == "UpgradePending" and each.plan for each in subs), namespace)


def unpacks_now(sub: Subscription, snapshot: Snapshot) -> bool:
    """OLM clears the failure only after it has unpacked the next bundle. The condition alone lingers."""
    jobs = snapshot.seen(Job, sub.source_namespace, optional=True) if "BundleUnpacking" in sub.conditions else ()
    return any(job.unpacks and job.running for job in jobs)
