"""What has become of a change, by a consistent read of its object."""

from enum import Enum, auto

from repair.gateway.cluster import Cluster
from repair.model.change import Change, satisfies
from repair.model.fields import Fields, Json
from repair.model.snapshot import Query


class WriteState(Enum):
    APPLIED = auto()
    #: The object is as it was before.
    NOT_APPLIED = auto()
    #: The object has neither the old values nor the new ones.
    OVERWRITTEN = auto()
    #: The object that was patched no longer exists.
    DELETED = auto()


def read_back(change: Change, cluster: Cluster) -> WriteState:
    """Raises `ApiFailure`."""
    target = change.target
    if target.LIST_ONLY:
        listed = cluster.closing().read(Query(type(target), target.namespace), cached=False)
        return (
            WriteState.NOT_APPLIED
            if any(each == target and not each.deleting for each in listed)
            else WriteState.APPLIED
        )
    raw = cluster.closing().get(target.KIND, target.namespace, target.name, target.METADATA_ONLY)
    metadata = Fields(raw or {}).child("metadata")
    exists = raw is not None and metadata.text("uid") == change.uid
    if change.after is None:
        return WriteState.NOT_APPLIED if exists and not metadata.text("deletionTimestamp") else WriteState.APPLIED
    if not exists:
        return WriteState.DELETED
    if satisfies(raw, _lasting(change.after)):
        return WriteState.APPLIED
    return WriteState.NOT_APPLIED if satisfies(raw, _lasting(change.before)) else WriteState.OVERWRITTEN


def _lasting(merge_patch: Json) -> Json:
    """Without `status.lastUpdated`, which OLM rewrites whenever it reconciles. Unless that is all that there is."""
    status = {key: value for key, value in merge_patch.get("status", {}).items() if key != "lastUpdated"}
    return merge_patch | {"status": status} if status else merge_patch
