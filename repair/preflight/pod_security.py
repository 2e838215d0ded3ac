"""For a pod that got no dry run: whether Pod Security or an SCC may refuse it."""

import json
from collections.abc import Iterator

from repair.model.cause import Cause
from repair.model.fields import Fields
from repair.model.pods import all_containers
from repair.model.resource import Namespace
from repair.model.snapshot import Snapshot
from repair.preflight.parts import PlanWarning

#: OpenShift's SCC admission gives each namespace a range of users.
_UID_RANGE = "openshift.io/sa.scc.uid-range"
_HOST_NAMESPACES = ("hostNetwork", "hostPID", "hostIPC")
_BASELINE_CAPABILITIES = {
    *("AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "MKNOD", "NET_BIND_SERVICE", "SETFCAP"),
    *("SETGID", "SETPCAP", "SETUID", "SYS_CHROOT"),
}


def examine(name: str, pod: Fields, running: list[Fields], namespace: str, snapshot: Snapshot) -> Iterator[Cause]:
    """`running` are the pods of the version that is replaced."""
    new = sorted(_settings(pod).difference(*map(_settings, running)))
    # Most pods meet every level and keep their settings, and then the namespace costs no request.
    found = (new or any(_violations(pod, "restricted"))) and snapshot.get(Namespace, None, namespace, optional=True)
    level = found.labels.get("pod-security.kubernetes.io/enforce", "") if found else ""
    uids = found.annotations.get(_UID_RANGE, "") if found else ""
    # An SCC fills in what the restricted level asks for.
    violations = _violations(pod, "baseline" if uids and level == "restricted" else level)
    lines = [f"The level {level} refuses it: {each}" for each in violations]
    if running or uids:
        lines += [f"New: {each}" for each in new]
    if lines:
        yield PlanWarning(
            f"Pod Security or an SCC may refuse the pod of Deployment {name}.",
            "Check its security context against what the namespace and its service account allow.",
            [*lines, *([f"The namespace's range of users is {uids}"] if uids else [])],
            code="pod-security",
        )


def _host_access(pod: Fields) -> Iterator[str]:
    yield from (each for each in _HOST_NAMESPACES if pod.flag(each))
    yield from (
        f"hostPath {each.child('hostPath').text('path')}" for each in pod.children("volumes") if each.child("hostPath")
    )
    ports = (port.number("hostPort") for each in all_containers(pod) for port in each.children("ports"))
    yield from (f"hostPort {each}" for each in ports if each)


def _settings(pod: Fields) -> set[str]:
    contexts = (each.child("securityContext").raw for each in (pod, *all_containers(pod)))
    return {
        *_host_access(pod),
        *(f"{key}: {json.dumps(each[key], sort_keys=True)}" for each in contexts for key in each),
    }


def _violations(pod: Fields, level: str) -> Iterator[str]:
    """The common ones of the Pod Security Standards."""
    if level not in ("baseline", "restricted"):
        return
    yield from _host_access(pod)
    for container in all_containers(pod):
        context = Fields(pod.child("securityContext").raw | container.child("securityContext").raw)
        added, seccomp = set(context.child("capabilities").texts("add")), context.child("seccompProfile").text("type")
        faults = {
            "is privileged": context.flag("privileged"),
            "adds capabilities": bool(added - _BASELINE_CAPABILITIES),
            "is not confined by seccomp": seccomp == "Unconfined",
        }
        if level == "restricted":
            faults |= {
                "allows privilege escalation": context.raw.get("allowPrivilegeEscalation") is not False,
                "may run as root": not context.flag("runAsNonRoot") or context.number("runAsUser") == 0,
                "does not drop ALL capabilities": "ALL" not in context.child("capabilities").texts("drop"),
                "adds capabilities": bool(added - {"NET_BIND_SERVICE"}),
                "is not confined by seccomp": seccomp not in ("RuntimeDefault", "Localhost"),
            }
        yield from (f"container {container.text('name')} {fault}" for fault, is_so in faults.items() if is_so)
