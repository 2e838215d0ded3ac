"""Names for what goes wrong downstream of a root cause, for `Fault.explains` and `Fault.explained_by`."""

from collections.abc import Callable, Hashable


def _symptom(words: str) -> Callable[..., Hashable]:
    return lambda *where: (words, *where)


# Of a namespace.
resolution = _symptom("the resolver fails")
#: The resolver's other failures are not meant.
mid_upgrade = _symptom("the resolver fails for as long as both CSVs of an upgrade exist")
#: That does not explain a wrong channel, say.
failed_plan = _symptom("it waits on a plan that failed")
plans = _symptom("OLM can run no InstallPlan in it")
every_csv = _symptom("no CSV can succeed in it")
untouched = _symptom("OLM has not yet reconciled its new objects")

# Of an object, by its namespace and name.
plan = _symptom("the InstallPlan does not complete")
csv = _symptom("the CSV does not succeed")
#: Unlike `csv`, it says nothing of why a pod fails.
stuck = _symptom("the CSV stays in its phase")
#: That does not explain a requirement that it lacks.
not_ready = _symptom("the CSV waits for its pods or its API")
operator = _symptom("the CSV's operator does not work, whatever the CSV says")
workload = _symptom("the Deployment's pods do not get to work")
service = _symptom("the Service does not answer")
# Of a cluster-scoped object, by its name.
api = _symptom("no CSV manages the APIService")
cluster_catalog = _symptom("the ClusterCatalog cannot be read")
extension_pods = _symptom("the ClusterExtension's pods do not work")


def nothing_installs(namespace: str) -> tuple[Hashable, ...]:
    """For `explained_by`."""
    return (resolution(namespace), failed_plan(namespace))
