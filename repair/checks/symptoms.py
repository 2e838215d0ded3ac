"""Names for what goes wrong downstream of a root cause, for `Fault.explains` and `Fault.explained_by`."""

from collections.abc import Hashable


def resolution(namespace: str) -> Hashable:
    """The resolver fails for the namespace."""
    return ("resolution", namespace)


def failed_plan(namespace: str) -> Hashable:
    """The namespace waits on a plan that failed. That does not explain a wrong channel, say."""
    return ("failed plan", namespace)


def nothing_installs(namespace: str) -> tuple[Hashable, ...]:
    """For `explained_by`."""
    return (resolution(namespace), failed_plan(namespace))


def csv(namespace: str, name: str) -> Hashable:
    """This CSV does not succeed."""
    return ("csv", namespace, name)


def every_csv(namespace: str) -> Hashable:
    return ("csv", namespace)


def workload(namespace: str, name: str) -> Hashable:
    """The pods of this Deployment do not get to work."""
    return ("workload", namespace, name)


def stuck(namespace: str, name: str) -> Hashable:
    """This CSV stays in its phase. Unlike `csv`, it says nothing of why a pod fails."""
    return ("stuck", namespace, name)


def not_ready(namespace: str, name: str) -> Hashable:
    """This CSV waits for its pods or its API. That does not explain a requirement that it lacks."""
    return ("not ready", namespace, name)


def mid_upgrade(namespace: str) -> Hashable:
    """The resolver fails for as long as both CSVs of an upgrade exist. Its other failures are not meant."""
    return ("mid-upgrade", namespace)


def plan(namespace: str, name: str) -> Hashable:
    """This InstallPlan does not complete."""
    return ("plan", namespace, name)


def plans(namespace: str) -> Hashable:
    """OLM can run no InstallPlan in the namespace."""
    return ("plans", namespace)


def untouched(namespace: str) -> Hashable:
    """OLM has not yet looked at the namespace's new objects."""
    return ("untouched", namespace)


def operator(namespace: str, csv_name: str) -> Hashable:
    """The operator of this CSV does not work, whatever the CSV says."""
    return ("operator", namespace, csv_name)


def api(name: str) -> Hashable:
    """No CSV looks after this APIService."""
    return ("api", name)


def service(namespace: str, name: str) -> Hashable:
    """This Service does not answer."""
    return ("service", namespace, name)
