"""A rolling update that waits for a lock which its own old pod holds."""

from dataclasses import replace

from repair.checks.pods.failure import FailingPod
from repair.checks.pods.probes import PROBE_FAILS
from repair.model import kubectl
from repair.model.command import Hint
from repair.model.locks import ConfigMapSummary
from repair.model.snapshot import Snapshot
from repair.model.workloads import Pod, ReplicaSet
from repair.olm.indexes import indexed


def waiting_for_own_lock(why: FailingPod, old: Pod, snapshot: Snapshot) -> FailingPod | None:
    """An operator that takes a leader-for-life lock answers its probes only once it has that lock."""
    if why.code != PROBE_FAILS:
        return None
    held = indexed(
        snapshot, ConfigMapSummary, old.namespace, lambda lock: [lock.leader and lock.leader.name], optional=True
    )
    if old.name not in held:
        return None
    lock = held[old.name][0]
    return replace(
        why,
        summary=f"It seems to be ready only once it leads, but pod {old.name} keeps the leader-for-life lock "
        f"{lock.name} until the new pod is ready.",
        advice='If the new pod\'s log repeats "Not the leader. Waiting.", delete the old ReplicaSet. The operator then '
        "stops until the new pod leads. Deleting the old pod is not enough, since its replacement can take the lock "
        "again. The publisher can fix this with the Deployment strategy Recreate.",
        evidence=[why.summary, *why.evidence],
        brief=f"its new pod waits for lock {lock.name}",
        hints=[Hint("To delete it", [kubectl.command("delete", ReplicaSet.KIND, old.namespace, old.replica_set)])],
        needs_settings=False,
    )
