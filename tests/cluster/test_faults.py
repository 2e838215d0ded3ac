"""A network and a server that misbehave, at every request of a run that makes all three repairs."""

import threading
import time
from collections import Counter
from dataclasses import replace

import pytest

from repair.gateway.budget import Budget
from repair.gateway.retry import ATTEMPTS
from repair.settings import Settings, selected_codes
from tests.support import objects as o
from tests.support import proxy as faults
from tests.support import scenes
from tests.support.world import QUICK, outcomes

IMPATIENT = replace(QUICK, attempt=1)
CODES = ("subscription-unbound", "apiservice-owner-stale", "lock-owner-gone")
REPAIRED = dict.fromkeys(CODES, "repaired")
FAULTS = {
    "429": faults.status(429, Retry_After="0"),
    "500": faults.status(500),
    "503": faults.status(503),
    "reset": faults.reset,
    "cut short": faults.cut_short,
    "half a document": faults.half_a_document,
    "an HTML error page": faults.page(502),
    "an HTML page with 200": faults.page(200),
    "other JSON with 200": faults.page(200, b"{}"),
    "a lost reply": faults.lost_reply,
    "hang": faults.hang,
    "trickle": faults.trickle,
}
LASTING = FAULTS | {"403": faults.status(403), "a proxy's 404": faults.page(404, b"404 page not found")}


def bystanders():
    """Healthy objects that would be written if what shows them healthy were taken for absent."""
    leader = o.pod("live-7d9f8c6b5-aaaaa", "storage")
    return [
        leader,
        o.config_map("live-lock", "storage", owners=[leader]),
        o.lease("live", "storage", "live-7d9f8c6b5-aaaaa_1"),
    ]


def applied(proxy):
    return Counter(each.path for each in proxy.seen if each.is_repair and each.upstream_status == 200)


@pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)
def test_a_passing_fault_at_every_request_is_survived(world, proxy, fault):
    world.load(scenes.three_faults() + bystanders())
    tries, lock = Counter(), threading.Lock()
    # A fault that costs time hits the first of each kind of request. The others hit every other one.
    slow = fault in (faults.hang, faults.trickle)

    def rule(seen):
        with lock:
            tries[seen.identity] += 1
            return fault if tries[seen.identity] == 1 or (tries[seen.identity] % 2 and not slow) else None

    proxy.rule = rule
    report = world.run(via=proxy, pace=IMPATIENT if slow else QUICK)
    assert outcomes(report) == REPAIRED
    assert report.errors == []
    assert report.unchecked == []
    assert list(applied(proxy).values()) == [1, 1, 1]
    assert len(world.admin.events()) == 3


def concerns(identity):
    """The repairs that a request may stop. Every other one must still be made."""
    _, path, _, _ = identity
    words = {
        "subscription-unbound": ("team-a", "subscriptions", "clusterserviceversions"),
        "apiservice-owner-stale": ("monitoring", "apiservices", "clusterserviceversions"),
        "lock-owner-gone": ("storage", "configmaps"),
    }
    return {code for code in CODES if any(word in path for word in words[code]) and not path.endswith("/events")}


@pytest.mark.sweep
@pytest.mark.parametrize("name", ["503", "a lost reply", "403", "a proxy's 404"])
def test_a_lasting_fault_at_any_one_request_spares_the_other_repairs(world, proxy, name):
    scene = scenes.three_faults() + bystanders()
    world.load(scene)
    repaired = {(each.kind, each.name) for each in world.run(via=proxy).findings}
    broken = [each for each in scene if (each["kind"], each["metadata"]["name"]) in repaired]
    assert len(broken) == len(CODES)
    right_writes = set(applied(proxy))
    assert len(right_writes) == len(broken)
    for identity in sorted({each.identity for each in proxy.seen}):
        # No run may write anything else, so this restores the whole scene.
        for each in broken:
            world.admin.delete(each)
        world.load(broken)
        proxy.seen.clear()
        proxy.rule = lambda seen, identity=identity: LASTING[name] if seen.identity == identity else None
        report = world.run(via=proxy)
        unmade = {code for code in CODES if outcomes(report).get(code) != "repaired"}
        assert unmade <= concerns(identity), identity
        assert report.errors or not unmade, identity
        # A package server that fails is no error, unless it refuses.
        assert report.errors or not report.unchecked or ("packagemanifests" in identity[1] and name != "403"), identity
        assert all(count == 1 and path in right_writes for path, count in applied(proxy).items()), identity
        assert 0 < sum(each.identity == identity for each in proxy.seen) <= 3 * ATTEMPTS, identity


def test_a_refused_read_that_only_the_repair_needs_is_an_error(world, proxy):
    world.load(scenes.renamed_api())
    proxy.rule = lambda seen: faults.status(403) if "/apiservices/" in seen.path else None
    report = world.run(via=proxy)
    assert [(each.verb, each.status) for each in report.errors] == [("get", 403)]
    assert world.writes() == []


@pytest.mark.parametrize("fault", LASTING.values(), ids=LASTING)
def test_pods_that_cannot_be_read_are_not_absent(world, proxy, fault):
    world.load(scenes.three_faults() + bystanders())
    proxy.rule = lambda seen: fault if "/pods" in seen.path else None
    report = world.run(via=proxy, pace=IMPATIENT)
    assert outcomes(report) == {CODES[0]: "repaired", CODES[1]: "repaired", "lock-abandoned": "reported: unknown"}
    assert {each.resource for each in report.errors} == {"pods"}
    assert "lock-owner-gone" in {each.code for each in report.unchecked}


KINDS = """subscriptions clusterserviceversions installplans catalogsources operatorgroups apiservices services
configmaps endpoints leases pods deployments namespaces webhookconfigurations"""


@pytest.mark.parametrize("kind", KINDS.split())
def test_a_403_on_a_kind_is_not_retried_and_names_the_rule(world, proxy, kind):
    world.load(scenes.three_faults() + bystanders())

    def is_kind(seen):
        parts = seen.path.split("/")[3 if seen.path.startswith("/api/") else 4 :]
        resource = parts[2] if parts[0] == "namespaces" and len(parts) > 2 else parts[0]
        return resource == kind or (kind.startswith("webhook") and resource.endswith(kind))

    proxy.rule = lambda seen: faults.status(403, f"cannot get {seen.path}") if is_kind(seen) else None
    report = world.run(via=proxy, dry_run=True)
    assert report.errors
    assert all(each.status == 403 and f'{kind}"], verbs: ["{each.verb}"]' in each.message for each in report.errors)
    assert max(Counter((each.identity, str(each.query)) for each in proxy.seen).values()) == 1
    world.run(via=proxy)
    assert not [path for path in applied(proxy) if "live" in path or kind == "namespaces"]


@pytest.mark.parametrize("fault", [faults.hang, faults.trickle])
def test_a_kind_that_hangs_leaves_time_for_the_other_repairs(world, proxy, fault):
    world.load(scenes.three_faults())
    proxy.rule = lambda seen: fault if seen.path.endswith("/deployments") else None
    budget = Budget(12)
    report = world.run(via=proxy, budget=budget)
    unchecked = {each.code for each in report.unchecked}
    assert outcomes(report) == REPAIRED
    assert unchecked == {"operator-overlap", "operator-not-leading", "pod-failing"}
    assert budget.left() > 0


def test_a_server_that_never_answers_gives_a_whole_report_and_exit_1(world, proxy):
    proxy.rule = lambda seen: faults.hang
    done = world.command("--timeout=3s", "-o", "json", via=proxy)
    assert done.status == 1
    # An earlier release's Role may not look for leftovers, and that must fail no gate.
    expected = {code.name for code in selected_codes(Settings())} - {"operator-leftover"}
    assert {each["code"] for each in done.report["unchecked"]} == expected


def test_a_sick_server_is_not_hammered_however_many_objects_there_are(world, proxy):
    world.load([o.config_map(f"p{index}-lock", owners=[o.pod(f"p{index}")]) for index in range(60)])
    proxy.rule = lambda seen: faults.status(503) if "/pods" in seen.path else None
    assert world.run(via=proxy).findings == []
    assert sum("/pods" in each.path for each in proxy.seen) <= 9 * ATTEMPTS


def test_retry_after_is_honoured(world, proxy):
    class Recording(Budget):
        def pause(self, seconds):
            pauses.append(seconds)

    pauses = []
    proxy.rule = faults.once(lambda seen: True, lambda seen: faults.status(429, Retry_After="7"))
    assert world.run(via=proxy, budget=Recording(240)).errors == []
    assert [int(each) for each in pauses] == [7]


@pytest.mark.parametrize("status", [401, 403, 422])
def test_a_refused_write_is_sent_once_and_fails(world, proxy, status):
    world.load(scenes.lost_status())
    proxy.rule = lambda seen: faults.status(status) if seen.is_repair else None
    report = world.run(via=proxy)
    assert outcomes(report) == {CODES[0]: "failed"}
    assert [each.status for each in report.errors] == [status]
    assert sum(each.is_write for each in proxy.seen) == 1


def test_a_write_that_cannot_be_read_back_is_not_called_repaired(world, proxy):
    world.load(scenes.lost_status())
    proxy.rule = lambda seen: faults.status(503) if applied(proxy) else None
    report = world.run(via=proxy)
    assert outcomes(report) == {CODES[0]: "failed"}
    assert "written, but could not be read back" in report.errors[0].message


def test_namespaces_whose_writes_keep_failing_do_not_starve_another(world, proxy):
    world.load([each for ns in "abcd" for each in scenes.lost_status(ns)])
    proxy.rule = lambda seen: faults.status(500) if seen.is_repair and "/namespaces/d/" not in seen.path else None
    assert [each.outcome for each in world.run(via=proxy).findings] == ["failed"] * 3 + ["repaired"]


def test_one_answer_with_a_wrong_date_does_not_age_a_live_lease(world, proxy):
    def tomorrow(seen):
        code, body, headers = seen.forward()
        seen.answer(code, body, headers | {"Date": seen.handler.date_time_string(time.time() + 25 * 3600)})

    world.load([o.lease(renewed=o.ago(seconds=1))])
    proxy.rule = lambda seen: tomorrow if seen.path.endswith("/leases") else None
    assert world.run(via=proxy).findings == []
