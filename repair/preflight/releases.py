"""What depends on the release of OLM. Each OpenShift release has its own."""

from repair.model.custom import CustomObject
from repair.model.fields import Fields
from repair.model.openshift import parse_release
from repair.model.resource import Kind
from repair.model.snapshot import Snapshot, Unknown

#: The first OpenShift release that does so, by the source of its fork of OLM.
LENIENT_WITH_WEBHOOKS, INSTALLS_CONSOLE_PLUGINS, ENFORCES_INT32 = (4, 15), (4, 20), (4, 23)


class ClusterVersion(CustomObject):
    KIND = Kind("ClusterVersion", "config.openshift.io/v1", "clusterversions", namespaced=False)
    EXCUSED = True


def is_at_least(release: tuple[int, int], question: str, snapshot: Snapshot) -> bool:
    """Raises `Unknown`, with the question that the release would answer."""
    found = snapshot.get(ClusterVersion, None, "version", optional=True)
    if found and (running := parse_release(Fields(found.content).child("status").child("desired").text("version"))):
        return running >= release
    since = ".".join(map(str, release))
    raise Unknown(f"{question}: OLM does from OpenShift {since} on, and the cluster's release is not known")
