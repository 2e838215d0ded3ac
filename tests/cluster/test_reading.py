"""What a scan asks of the API server, counted in requests and bytes."""

import json

from repair.engine.scanning.loader import CONCURRENCY
from repair.gateway import cluster
from repair.model.events import Event
from repair.model.workloads import Pod
from tests.support import objects as o
from tests.support import proxy as faults
from tests.support import scenes
from tests.support.operators import running
from tests.support.world import outcomes
from tools.bench import fleet


def resources(world):
    return {each["objectRef"]["resource"] for each in world.requests()}


def test_requests_do_not_grow_with_namespaces(world, proxy):
    def scan():
        proxy.seen.clear()
        assert world.run(via=proxy, dry_run=True).findings == []
        return len(proxy.seen), sum(each.sent_bytes for each in proxy.seen)

    world.load(fleet.namespace(0))
    requests, _ = scan()
    stored = sum(len(json.dumps(each)) for index in (1, 2, 5) for each in world.load(fleet.namespace(index)))
    more_requests, received = scan()
    assert more_requests == requests
    assert received < stored / 5
    assert not [each.path for each in proxy.seen if each.path.endswith("/installplans")]
    [pods] = [each.query for each in proxy.seen if "/pods" in each.path]
    assert pods["labelSelector"] == "app in (alpha,beta,gamma)"


def test_plans_are_read_only_where_there_is_a_suspect(world, proxy):
    world.load([*scenes.lost_status(), *o.ground("team-b"), *running(ns="team-b")])
    world.run(via=proxy, dry_run=True)
    assert [each.path for each in proxy.seen if "team-b" in each.path] == []
    assert [each.path.split("/")[-2] for each in proxy.seen if each.path.endswith("/installplans")] == ["team-a"]


def test_what_only_a_skipped_check_needs_is_not_read(world):
    world.load(scenes.three_faults() + scenes.every_report())
    world.run(dry_run=True, checks="lock-owner-gone")
    assert resources(world) == {"configmaps", "pods", "namespaces", "leases"}
    world.run(dry_run=True, checks="subscription-*", repair="none")
    assert resources(world) == {
        "subscriptions",
        "clusterserviceversions",
        "installplans",
        "namespaces",
        "packagemanifests",
    }


def test_it_names_itself_asks_for_gzip_and_bounds_its_concurrency(world, proxy):
    world.load(
        [
            each
            for index in range(20)
            for each in (o.pod(f"p{index}"), o.config_map(f"p{index}-lock", owners=[o.pod(f"p{index}")]))
        ]
    )
    open_now, peaks = [], []

    def slow(seen):
        open_now.append(seen)
        peaks.append(len(open_now))
        proxy.closing.wait(0.05)
        open_now.remove(seen)

    proxy.rule = slow
    world.run(via=proxy, dry_run=True)
    assert 1 < max(peaks) <= CONCURRENCY
    assert {(each.headers["User-Agent"].partition("/")[0], each.headers["Accept-Encoding"]) for each in proxy.seen} == {
        ("olm-repair", "gzip")
    }


def test_a_list_that_expires_half_way_starts_again(world, proxy, monkeypatch):
    monkeypatch.setattr(cluster, "_PAGE", 1)
    world.load([*o.ground(), o.subscription(), o.csv(), o.csv("alpha.v2.0.0")])
    expire = faults.once(
        lambda seen: "continue" in seen.query and "clusterserviceversions" in seen.path, lambda seen: faults.status(410)
    )

    def paged(seen):
        seen.query.pop("resourceVersion", None)
        return expire(seen)

    proxy.rule = paged
    report = world.run(via=proxy)
    assert outcomes(report) == {"subscription-ambiguous": "reported: no-safe-repair"}
    assert report.errors == []


def test_the_first_page_of_a_list_that_always_expires_is_not_taken_for_all(world, proxy, monkeypatch):
    monkeypatch.setattr(cluster, "_PAGE", 1)
    world.load([*o.ground(), o.subscription(), o.csv(), o.csv("alpha.v2.0.0")])

    def paged(seen):
        seen.query.pop("resourceVersion", None)
        return faults.status(410) if "continue" in seen.query and "clusterserviceversions" in seen.path else None

    proxy.rule = paged
    report = world.run(via=proxy)
    assert {each.status for each in report.errors} == {410}
    assert world.writes() == []


def test_a_namespace_needs_rights_there_alone(world):
    world.load([*scenes.lost_status(), *scenes.dead_leader(), o.deployment(o.NS, o.container(watch=o.NS))])
    world.grant([{"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}], o.NS)
    report = world.run(token=world.plane.tokens["limited"], namespace=o.NS)
    assert outcomes(report) == {"subscription-unbound": "repaired"}
    assert report.errors == []
    assert {each.code for each in report.unchecked} == {
        "apiservice-owner-stale",
        "apiservice-contested",
        "apiservice-dead",
        "apiservice-unavailable",
        "webhook-dead",
        "operator-overlap",
        # A ClusterExtension may install into the namespace, and is cluster-scoped.
        *("extension-stuck", "extension-release-pending", "clustercatalog-unavailable"),
        *("pod-failing", "olm-stalled", "operator-unexplained"),
    }


def test_a_misspelt_namespace_does_not_read_as_healthy(world):
    assert [each.message for each in world.run(namespace="taem-a").errors] == ["namespace taem-a does not exist"]


def test_pods_that_only_share_a_label_with_an_operator_are_not_kept(world, monkeypatch):
    built, read = [], Pod._read
    monkeypatch.setattr(Pod, "_read", lambda pod, *fields: built.append(pod.name) or read(pod, *fields))
    world.load(
        [*o.ground(), *running(), o.pod(labels={"app": "alpha"}), o.pod("stranger", "team-b", labels={"app": "alpha"})]
    )
    assert world.run(dry_run=True).findings == []
    assert built and "stranger" not in built


def test_little_is_kept_of_a_large_event():
    large = "x" * 24_000
    about = dict.fromkeys(("kind", "name", "uid", "fieldPath"), large)
    raw = o.make("v1", "Event", "large", o.NS, {"message": large, "reason": large, "involvedObject": about})
    raw["metadata"]["labels"] = {f"key-{index}": "value" for index in range(1000)}
    assert len(repr(vars(Event(raw)))) < 8000
