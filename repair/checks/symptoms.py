"""Names for what goes wrong downstream of a root cause, for `Fault.explains` and `Fault.explained_by`."""

from collections.abc import Callable, Hashable


def _of_name(symptom: str) -> Callable[[str], Hashable]:
    return lambda name: (symptom, name)


def _of_object(symptom: str) -> Callable[[str, str], Hashable]:
    return lambda namespace, name: (symptom, namespace, name)


# Of a namespace.
resolution = _of_name("the resolver fails")
#: The resolver's other failures are not meant.
mid_upgrade = _of_name("the resolver fails for as long as both CSVs of an upgrade exist")
#: That does not explain a wrong channel, say.
failed_plan = _of_name("it waits on a plan that failed")
plans = _of_name("OLM can run no InstallPlan in it")
every_csv = _of_name("no CSV can succeed in it")
untouched = _of_name("OLM has not yet reconciled its new objects")

# Of an object.
plan = _of_object("the InstallPlan does not complete")
csv = _of_object("the CSV does not succeed")
#: Unlike `csv`, it says nothing of why a pod fails.
stuck = _of_object("the CSV stays in its phase")
#: That does not explain a requirement that it lacks.
not_ready = _of_object("the CSV waits for its pods or its API")
operator = _of_object("the CSV's operator does not work, whatever the CSV says")
workload = _of_object("the Deployment's pods do not get to work")
service = _of_object("the Service does not answer")
api = _of_name("no CSV manages the APIService")
cluster_catalog = _of_name("the ClusterCatalog cannot be read")
extension_pods = _of_name("the ClusterExtension's pods do not work")


def nothing_installs(namespace: str) -> tuple[Hashable, ...]:
    """For `explained_by`."""
    return (resolution(namespace), failed_plan(namespace))
