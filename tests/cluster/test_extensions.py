"""OLM v1's objects on the API server. No controller runs, so a test plays its part."""

import json
import os
from dataclasses import replace

import pytest
import yaml

from repair.registry import CODES, REPAIRS
from tests.controlplane.admin import path_of
from tests.controlplane.server import control_plane
from tests.support import extensions as x
from tests.support import objects as o
from tests.support import scenes
from tests.support.manifests import MANIFESTS, overlay, rights
from tests.support.proxy import once, relay, reset
from tests.support.world import QUICK, World, outcomes

CODE = "extension-release-pending"
V1_CODES = {"extension-stuck", CODE, "clustercatalog-unavailable"}
RECORD = "sh.helm.release.v1.alpha.v2"
#: The pending message counts as a controller at work, so a run that nobody answers waits to the end.
NO_CONTROLLER = replace(QUICK, work=1)
V0_READS = [
    {"apiGroups": ["operators.coreos.com"], "resources": ["*"], "verbs": ["list"]},
    {
        "apiGroups": ["", "coordination.k8s.io"],
        "resources": ["configmaps", "endpoints", "pods", "leases"],
        "verbs": ["get", "list"],
    },
    {"apiGroups": [""], "resources": ["namespaces", "nodes", "services"], "verbs": ["get"]},
    {
        "apiGroups": ["apps", "batch", "apiregistration.k8s.io", "admissionregistration.k8s.io"],
        "resources": ["*"],
        "verbs": ["list"],
    },
]


def controller_moves_on(world):
    """A rule for the proxy: once the record is deleted, the upgrade finishes."""

    def delete_and_finish(seen):
        relay(seen)
        done = x.extension(installed="2.0.0")
        world.admin.patch(done, {"status": done["status"]}, "status")

    return lambda seen: delete_and_finish if seen.method == "DELETE" and "/secrets/" in seen.path else None


def secret_requests(world):
    return [
        (each["verb"], each["objectRef"]["namespace"])
        for each in world.requests()
        if each.get("objectRef", {}).get("resource") == "secrets"
    ]


def test_the_diagnosis_asks_for_no_secret(world):
    world.load(x.cut_off())
    assert outcomes(world.run()) == {CODE: "reported: not-enabled"}
    assert secret_requests(world) == []


@pytest.mark.parametrize("confirmed", [True, False], ids=["the controller moves on", "it gives no sign"])
def test_the_repair_deletes_one_record_and_never_asks_for_a_secrets_data(world, proxy, confirmed):
    *_, deployed, pending = objects = x.cut_off()
    world.load(objects)
    if confirmed:
        proxy.rule = controller_moves_on(world)

    report = world.run(via=proxy, repair=CODE, pace=QUICK if confirmed else NO_CONTROLLER)

    assert [(each.outcome, each.confirmed) for each in report.findings] == [("repaired", confirmed)]
    assert world.admin.get(deployed)
    assert world.admin.get(pending) is None
    assert set(secret_requests(world)) == {("list", x.SYSTEM), ("delete", x.SYSTEM)}
    for seen in (each for each in proxy.seen if "/secrets" in each.path):
        assert seen.headers["Accept"].startswith("application/json;as=PartialObjectMetadata")
        assert seen.method == "DELETE" or "owner=operator-controller" in seen.query["labelSelector"]
    assert report.findings[0].changes[0].before.keys() == {"apiVersion", "kind", "metadata"}
    [event] = world.admin.events()
    world.admin.delete(event | {"apiVersion": "v1", "kind": "Event"})
    assert x.SECRET_DATA not in json.dumps([report.to_dict(), event])


@pytest.mark.parametrize("moment", ["before the check", "before the delete"])
def test_a_record_that_turns_deployed_meanwhile_is_kept(world, proxy, moment):
    *_, pending = objects = x.cut_off()
    world.load(objects)

    def deploy(*_):
        world.admin.patch(pending, {"metadata": {"labels": {"status": "deployed"}}})

    if moment == "before the delete":
        proxy.rule = lambda seen: deploy() if seen.method == "DELETE" else None
    report = world.run(via=proxy, repair=CODE, before_writing=deploy if moment == "before the check" else None)

    assert outcomes(report) == {CODE: "skipped: changed"}
    assert world.admin.get(pending)


def test_a_delete_that_never_arrived_is_not_taken_for_made_while_other_records_are_there(world, proxy):
    *_, pending = objects = x.cut_off()
    world.load(objects)
    proxy.rule = once(lambda seen: seen.method == "DELETE", lambda seen: reset)

    assert outcomes(world.run(via=proxy, repair=CODE, pace=NO_CONTROLLER)) == {CODE: "repaired"}

    assert world.admin.get(pending) is None
    later = proxy.seen[[each.method for each in proxy.seen].index("DELETE") :]
    assert [each for each in later if "/secrets" in each.path and "resourceVersion" in each.query] == []


def test_the_printed_command_makes_the_same_repair(world):
    *_, pending = objects = x.cut_off()
    world.load(objects)
    [command] = world.run(repair=CODE, dry_run="server").findings[0].commands
    assert world.admin.get(pending)
    done = world.shell(command)
    assert done.returncode == 0
    assert x.SECRET_DATA not in done.stdout
    assert world.admin.get(pending) is None


def test_a_role_without_olm_v1_leaves_its_checks_unchecked_and_is_an_error(world):
    world.load(x.cut_off())
    world.grant(V0_READS)
    done = world.command("-o", "json", f"--repair={CODE}", token=world.plane.tokens["limited"])
    assert done.status == 1, done.err
    assert {each["resource"] for each in done.report["errors"]} >= {"clusterextensions", "clustercatalogs"}
    assert done.report["findings"] == []
    assert {each["code"] for each in done.report["unchecked"]} >= V1_CODES


def test_without_the_right_to_list_records_the_finding_stands_and_says_what_is_missing(world):
    world.load(x.cut_off())
    reads = {"apiGroups": ["olm.operatorframework.io"], "resources": ["*"], "verbs": ["get", "list"]}
    world.grant([*V0_READS, reads])
    report = world.run(token=world.plane.tokens["limited"], repair=CODE, checks=CODE)
    assert outcomes(report) == {CODE: "reported: unknown"}
    assert {each.resource for each in report.errors} <= {"secrets"}
    assert "secrets" in " ".join(report.findings[0].evidence)


@pytest.mark.parametrize(
    ("flavour", "system"), [("upstream", x.SYSTEM), ("openshift", "openshift-operator-controller")]
)
def test_the_component_grants_secrets_in_the_controllers_namespace_alone(world, proxy, flavour, system):
    folder = overlay(world, "cluster", "ops", CODE)
    transformer = os.path.relpath(MANIFESTS / "components" / CODE / flavour, folder)
    with (folder / "kustomization.yaml").open("a") as kustomization:
        kustomization.write(f"transformers: [{transformer}]\n")
    built = list(yaml.safe_load_all(world.shell(f"kubectl kustomize {folder}").stdout))
    [role] = [each for each in built if any(resource == "secrets" for *_, resource in rights([each]))]
    assert role["kind"] == "Role"
    assert role["metadata"]["namespace"] == system
    assert rights([role]) == {(each.verb, "", "secrets") for each in REPAIRS[CODES[CODE]].writes}
    world.load([*built, *x.cut_off(system=system)])
    account = path_of(o.make("v1", "ServiceAccount", "olm-repair", "ops", {}))
    token = world.admin.call("POST", f"{account}/token", {"spec": {}})["status"]["token"]
    proxy.rule = controller_moves_on(world)

    report = world.run(via=proxy, token=token, repair=CODE)

    assert outcomes(report) == {CODE: "repaired"}
    assert list(report.errors) == []
    assert list(report.unchecked) == []


def test_either_olm_or_neither_is_enough_and_an_absent_v1_adds_no_noise(tmp_path):
    """One test, since it needs a control plane of its own."""

    def mentions_v1(report):
        text = json.dumps(replace(report, not_judged=None).to_dict()).lower()
        return "extension" in text.replace("apiextensions", "") or "clustercatalog" in text

    with control_plane(tmp_path, olm=False) as plane:
        world = World(plane, tmp_path)
        world.grant(V0_READS)
        assert not mentions_v1(world.run())
        assert not mentions_v1(world.run(token=plane.tokens["limited"]))

        world.load(scenes.dead_leader())
        report = world.run()
        assert outcomes(report) == {"lock-owner-gone": "repaired"}
        assert report.errors == []
        assert {each.reason for each in report.unchecked} == {
            "OLM is not installed: the cluster does not have its CRDs"
        }

        plane.admin.wipe()
        plane.install_olm_v1()
        world.load(x.running())
        report = world.run()
        assert [(each.extension, each.state) for each in report.operators] == [("alpha", "healthy")]
        assert list(report.findings) == []
        assert list(report.unchecked) == []
        assert list(report.errors) == []
