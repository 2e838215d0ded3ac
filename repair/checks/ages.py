"""Whether a step of OLM's is still young enough to be left to it."""

from datetime import datetime, timedelta

from repair.checks.check import CheckSettings
from repair.model.olm.installplan import UNPACK_DEADLINE, InstallPlan
from repair.model.olm.subscription import Subscription
from repair.model.snapshot import Snapshot
from repair.model.times import newest
from repair.model.workloads import Job


def is_young(
    since: datetime | None, snapshot: Snapshot, settings: CheckSettings, deadline: timedelta = timedelta(0)
) -> bool:
    """`deadline` is OLM's own for the step. With `--min-age=0s`, nothing is young."""
    return bool(settings.min_age and since and snapshot.now - since < max(settings.min_age, deadline))


def has_just_begun(since: datetime | None, snapshot: Snapshot) -> bool:
    """For a CSV or a plan. OLM made it a moment ago and so is at work, whatever `--min-age` says."""
    return since is not None and snapshot.now - since < timedelta(seconds=30)


def is_in_time(plan: InstallPlan, snapshot: Snapshot, settings: CheckSettings) -> bool:
    """Whether a plan that OLM runs is young. Before 0.25, a plan first waited for its bundles to be unpacked."""
    since = plan.running_since
    return has_just_begun(since, snapshot) or is_young(since, snapshot, settings, UNPACK_DEADLINE)


def is_unpacking(sub: Subscription, snapshot: Snapshot, settings: CheckSettings) -> bool:
    """Whether OLM has lately begun to unpack a bundle. The condition lingers, so it counts only with a time."""
    condition = sub.conditions.get("BundleUnpacking")
    if condition is None or not settings.min_age:
        return False
    if is_young(newest(sub.created, condition.since), snapshot, settings, UNPACK_DEADLINE):
        return True
    jobs = snapshot.seen(Job, sub.source_namespace, optional=True)
    starts = (job.created for job in jobs if job.unpacks and not job.failed)
    return is_young(
        snapshot.derived(lambda: newest(*starts), sub.source_namespace), snapshot, settings, UNPACK_DEADLINE
    )
