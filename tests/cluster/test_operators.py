"""The operators' states against a real API server: what they read, and what happens where that fails."""

import pytest

from tests.support import objects as o
from tests.support import proxy as faults
from tests.support.operators import (
    V1,
    channel,
    converting_crd,
    deployed_csv,
    endpoints,
    failing_pod,
    held_namespace,
    package_manifest,
    running,
    workload,
)
from tests.support.package_server import GLOBAL, package_server
from tests.support.pods import PROBE, container, event, pod, run

OUTDATED_ROLE = [
    {
        "apiGroups": ["operators.coreos.com"],
        "resources": ["catalogsources", "clusterserviceversions", "installplans", "operatorgroups", "subscriptions"],
        "verbs": ["list"],
    },
    {"apiGroups": [""], "resources": ["configmaps", "endpoints", "pods"], "verbs": ["get", "list"]},
    {"apiGroups": ["coordination.k8s.io"], "resources": ["leases"], "verbs": ["get", "list"]},
    {"apiGroups": ["apps", "batch"], "resources": ["deployments", "jobs"], "verbs": ["list"]},
    {"apiGroups": [""], "resources": ["namespaces", "nodes", "services"], "verbs": ["get"]},
    {"apiGroups": ["apiregistration.k8s.io", "admissionregistration.k8s.io"], "resources": ["*"], "verbs": ["list"]},
]


def states(report):
    assert report.errors == []
    return {(each.namespace, each.package): each.state for each in report.operators if each.subscription}


def tenant(ns, name="alpha"):
    return [o.namespace(ns), o.operator_group(ns=ns), *running(name, ns, source_ns=GLOBAL)]


def with_pod(ns, name):
    """It leads for life, and has restarted once."""
    leader = pod(container(restarts=1, last=run(600, 300), up=299), name=f"{name}-7d9f8c6b5-aaaaa", ns=ns)
    return [*tenant(ns, name), leader, o.config_map(f"{name}-lock", ns, owners=[leader])]


def for_packages(seen):
    return seen.path.endswith("/packagemanifests")


def test_healthy_operators_cost_no_request_of_their_own_even_with_an_aggregated_api(world, proxy):
    def scan():
        proxy.seen.clear()
        report = world.run(via=proxy, dry_run=True)
        assert set(states(report).values()) == {"healthy"}
        assert report.findings == []
        assert report.unchecked == []
        return len(proxy.seen)

    with package_server(world.plane, [package_manifest(ns=GLOBAL)]):
        world.load([o.catalog(ns=GLOBAL), *with_pod("a", "alpha")])
        requests = scan()
        world.load([*with_pod("b", "alpha"), *with_pod("c", "alpha")])
        assert scan() == requests
    [query] = [each.query for each in proxy.seen if for_packages(each)]
    assert query["fieldSelector"] == "metadata.name=alpha"
    assert query["labelSelector"] == f"catalog=catalog,catalog-namespace={GLOBAL}"


def test_a_live_run_sees_what_is_wrong_behind_a_csv_that_has_succeeded(world):
    sub, _, *rest = running(ns="deployment")
    one_of_two = [sub, deployed_csv(ns="deployment", deployments=["alpha", "second"]), *rest]
    sub, _, *rest = running(ns="api")
    no_api = [sub, deployed_csv(ns="api", claims=True), *rest]
    crashes = [*running(ns="loop"), pod(container(restarts=7, last=run(120, 100), up=1), ns="loop")]
    objects = [*one_of_two, *no_api, *crashes, *running(ns="well"), pod(ns="well")]
    world.load([*objects, *(each for ns in ("deployment", "api", "loop", "well") for each in o.ground(ns))])
    expected = {"deployment": "stuck", "api": "stuck", "loop": "stuck", "well": "healthy"}
    assert {ns: state for (ns, _), state in states(world.run(dry_run=True)).items()} == expected


def test_one_list_of_events_shows_which_pods_keep_losing_readiness(world, proxy):
    for ns, count in (("flapping", 20), ("once", 3)):
        made = pod(container(readinessProbe=PROBE), ns=ns, changed=20)
        failures = event(made, "Unhealthy", "Readiness probe failed", first=30 * count, count=count)
        world.load([*o.ground(ns), *running(ns=ns), made, failures])
    assert states(world.run(via=proxy, dry_run=True)) == {("flapping", "alpha"): "stuck", ("once", "alpha"): "healthy"}
    assert [each.path for each in proxy.seen if "/namespaces/once" in each.path] == []


def test_subscriptions_with_no_reference_to_a_plan_share_one_list_of_plans(world, proxy):
    world.load([each for ns in "abc" for each in (*o.ground(ns), *running(ns=ns, plan=None))])
    assert set(states(world.run(via=proxy, dry_run=True)).values()) == {"healthy"}
    assert [each.path for each in proxy.seen if "installplans" in each.path] == [f"/apis/{o.OLM}/installplans"]


def test_a_failed_rival_for_an_api_is_found_in_any_namespace(world):
    owner = [o.csv(claims=True), o.service(), o.api_service(V1)]
    world.load([*owner, o.csv("rival.v1.0.0", "far", claims=True, phase="Failed")])
    assert [each.code for each in world.run(checks="apiservice-contested").findings] == ["apiservice-contested"]


def test_a_rival_that_has_succeeded_elsewhere_still_prevents_a_write(world):
    world.load([o.csv(claims=True), o.service(), o.api_service("gone.v1"), o.csv("rival.v1.0.0", "far", claims=True)])
    world.run(checks="apiservice-*")
    assert world.writes() == []


def test_a_tenant_learns_of_a_global_catalog_in_its_own_namespace(world):
    sub, *rest = running(source_ns=GLOBAL)
    reference = {"namespace": GLOBAL, "name": "catalog"}
    sub["status"]["catalogHealth"] = [{"catalogSourceRef": reference, "healthy": True, "lastUpdated": o.OLD}]
    with package_server(world.plane, [package_manifest(ns=GLOBAL)]) as server:
        world.load([o.operator_group(), sub, *rest])
        world.grant([{"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "list"]}], o.NS)
        limited = {"token": world.plane.tokens["limited"], "namespace": o.NS, "dry_run": True}
        assert states(world.run(**limited)) == {(o.NS, "alpha"): "healthy"}
        server.manifests = [package_manifest(channel(version="5.0.0"), ns=GLOBAL)]
        assert [each.code for each in world.run(**limited).findings] == ["upgrade-path-missing"]


@pytest.mark.parametrize("fault", [None, faults.status(503), faults.page(502), faults.hang])
def test_a_package_server_that_is_absent_or_fails_is_asked_for_one_package_and_is_no_error(world, proxy, fault):
    world.load([o.catalog(ns=GLOBAL), *tenant("a"), *tenant("b", "beta")])
    proxy.rule = lambda seen: fault if for_packages(seen) else None
    report = world.run(via=proxy, dry_run=True, timeout="20s")
    assert set(states(report).values()) == {"healthy"}
    assert {each.code for each in report.unchecked} <= ({"upgrade-path-missing"} if fault else set())
    assert len({each.query["fieldSelector"] for each in proxy.seen if for_packages(each)}) == 1


def test_a_tenant_cannot_tell_whether_a_new_version_leads_in_another_namespace(world):
    *rest, deployment = running()
    deployment["spec"]["template"]["spec"]["containers"][0]["args"] = ["--leader-elect"]
    world.load([*o.ground(), *rest, deployment, pod(), o.lease(holder="alpha-6c8d7b9f4-bbbbb_1")])
    world.grant([{"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "list"]}], o.NS)
    assert states(world.run(namespace=o.NS, dry_run=True)) == {(o.NS, "alpha"): "stuck"}
    report = world.run(token=world.plane.tokens["limited"], namespace=o.NS, dry_run=True)
    assert (states(report), report.errors) == ({(o.NS, "alpha"): "unknown"}, [])


def test_an_outdated_role_gives_an_error_for_each_read_that_a_check_declares(world):
    world.load([*o.ground(), *running()])
    world.grant(OUTDATED_ROLE)
    report = world.run(token=world.plane.tokens["limited"], dry_run=True)
    assert [each.state for each in report.operators] == ["healthy"]
    assert {each.code for each in report.unchecked} >= {"upgrade-path-missing", "uninstall-stuck", "webhook-dead"}
    assert {each.resource for each in report.errors} >= {"packagemanifests", "namespaces", "customresourcedefinitions"}
    assert all("it needs the RBAC rule" in each.message for each in report.errors)


@pytest.mark.parametrize("kind", ["deployments", "catalogsources", "clusterserviceversions", "operatorgroups"])
def test_what_a_verdict_needs_and_cannot_read_leaves_it_unknown(world, proxy, kind):
    world.load([*o.ground(), *running()])
    proxy.rule = lambda seen: faults.status(403) if seen.path.endswith(kind) else None
    report = world.run(via=proxy, dry_run=True)
    assert [each.state for each in report.operators] == ["unknown"]
    assert report.findings == []
    assert report.unchecked


def test_all_pods_of_a_namespace_are_read_only_where_a_deployment_lacks_some(world, proxy):
    world.load([*o.ground(), *running()[:-1], workload(ready=0), failing_pod("ErrImagePull")])
    world.load([o.catalog(ns=GLOBAL), *tenant("b")])
    assert [each.code for each in world.run(via=proxy, dry_run=True).findings] == ["pod-failing"]
    assert [each.path for each in proxy.seen if "/pods" in each.path and "labelSelector" not in each.query] == [
        f"/api/v1/namespaces/{o.NS}/pods"
    ]


def test_only_crds_that_convert_are_read_whole(world, proxy):
    converting, plain = converting_crd(), converting_crd(None, plural="plains")
    world.load([converting, plain, o.service("hook"), endpoints(ready=False)])
    [finding] = world.run(via=proxy, dry_run=True).findings
    assert finding.code == "webhook-dead"
    assert finding.name == converting["metadata"]["name"]
    assert [each.path.rpartition("/")[2] for each in proxy.seen if "definitions/" in each.path] == [finding.name]


@pytest.mark.parametrize("settings", [{}, {"namespace": "leaving"}])
def test_a_namespace_that_a_finalizer_holds_is_found(world, settings):
    held = held_namespace(ns="leaving")
    world.load([o.namespace("leaving")])
    world.admin.delete(held)
    world.admin.patch(held, {"status": held["status"]}, "status")
    assert [(each.code, each.name) for each in world.run(**settings).findings] == [("uninstall-stuck", "leaving")]
