"""Each flavour, under its own service account's real token."""

import json
import re

import pytest
import yaml

from repair.engine.rights import NOT_FOR_TENANTS, to_check, to_repair
from repair.registry import CODES, REPAIRS
from repair.version import __version__
from tests.support import approvals, scenes, upgrades, waiting
from tests.support import objects as o
from tests.support.manifests import CHART, MANIFESTS, Installed, build, overlay, pod_spec, rights
from tests.support.recipes import documented

FAMILIES = {
    "subscriptions": ["subscription-unbound", "subscription-plan-lost"],
    "apiservices": ["apiservice-owner-stale"],
    "locks": ["lock-owner-gone", "lock-abandoned"],
}
UPGRADES = ("installplan-failed", "requirement-deleted", "deployment-immutable")
APPROVALS = ("approve-up-to", "resolution-failed")
COMPONENTS = FAMILIES | {code: [code] for code in (*scenes.OPT_IN, *UPGRADES, *APPROVALS)}
#: Its component has a Role in the namespace of OLM v1, and is tried in `test_extensions.py`.
RELEASE_PENDING = "extension-release-pending"
#: Only used once OLM has undone a binding, which `test_acceptance.py` has it do.
AFTER_AN_UNDO = {("watch", "operators.coreos.com", "subscriptions")}
WAITING = waiting.waiting(ns="manual")
RESTRICTED = {"pod-security.kubernetes.io/enforce": "restricted"}


def triples(declared):
    return {(each.verb, each.kind.group, each.plural) for each in declared}


TO_CHECK = triples(each for code in CODES.values() for each in to_check(code))
TO_RUN = triples(to_repair(CODES["operator-overlap"])) | {
    (verb, "coordination.k8s.io", "leases") for verb in ("create", "patch")
}


def needs_olms_release(ns):
    plugin = o.make("console.openshift.io/v1", "ConsolePlugin", "alpha", None, {})
    *others, plan = approvals.waiting("2.0.0", ns=ns)
    plan["status"]["plan"].append(waiting.step_for(plugin, ns))
    return [*others, plan]


def used(world):
    return {
        (each["verb"], ref.get("apiGroup", ""), "/".join(filter(None, (ref["resource"], ref.get("subresource")))))
        for each in world.requests()
        # Without one it is discovery, which takes no rule.
        if (ref := each.get("objectRef"))
    }


def repaired(done):
    assert done.status == 0, done.err
    assert done.report["errors"] == []
    return {code for code, _, outcome in done.verdicts if outcome == "repaired"}


def test_observe_sees_everything_writes_nothing_and_uses_every_right_that_it_holds(world):
    world.load(scenes.every_repair() + scenes.every_report() + upgrades.every_upgrade_repair() + WAITING)
    installed = Installed(world, "observe", "ops")
    done = installed.run()
    assert repaired(done) == set()
    assert done.report["unchecked"] == []
    assert {"planned", "reported"} == {outcome for *_, outcome in done.verdicts}
    assert repaired(installed.run("--checks=subscription-*")) == set()
    assert used(world) == rights(installed.objects) == TO_CHECK


def test_repair_makes_the_default_repairs_and_uses_every_right_that_it_holds(world):
    world.load(scenes.every_repair() + scenes.every_report() + upgrades.every_upgrade_repair() + WAITING)
    installed = Installed(world, "repair", "ops")
    assert repaired(installed.run()) == {code.name for code, repair in REPAIRS.items() if repair.default}
    assert used(world) == rights(installed.objects) - AFTER_AN_UNDO


@pytest.mark.parametrize(("component", "codes"), COMPONENTS.items())
def test_a_component_brings_its_repairs_and_just_their_rights(world, component, codes):
    if component in APPROVALS:
        world.load(
            [
                *approvals.waiting("2.0.0"),
                *approvals.stalled("1.0.0", "stalled"),
                *approvals.waiting("1.5.0", ns="refused"),
                *needs_olms_release("plugin"),
            ]
        )
    else:
        world.load(upgrades.every_upgrade_repair() if component in UPGRADES else scenes.every_repair())
    installed = Installed(world, "cluster", "ops", component)
    added = triples(each for code in codes for each in to_repair(CODES[code]))
    assert rights(installed.objects) == TO_CHECK | TO_RUN | added
    assert repaired(installed.run()) == set(codes)
    assert added - AFTER_AN_UNDO <= used(world)


def test_every_repair_has_a_component():
    assert {code for codes in COMPONENTS.values() for code in codes} == {
        name for name, code in CODES.items() if code in REPAIRS
    } - {"crd-stored-version", RELEASE_PENDING}
    assert {path.name for path in (MANIFESTS / "components").iterdir()} == {*COMPONENTS, RELEASE_PENDING, "alerts"}


@pytest.mark.parametrize("component", ["installplan-failed", "requirement-deleted"])
def test_no_tenant_gets_the_right_that_amounts_to_cluster_admin(world, component):
    assert "cluster-admin" in (MANIFESTS / "components" / component / "kustomization.yaml").read_text()
    assert rights(build(world, "tenant", o.NS, component)) == rights(build(world, "tenant", o.NS))


def test_tenants_each_repair_their_own_namespace_and_hold_just_the_rights_for_that(world):
    unpack = o.subscription("gamma", conditions=[o.condition("BundleUnpackFailed")])
    locks = [
        *scenes.dead_leader(o.NS),
        o.lease(),
        o.annotated_lock(),
        o.annotated_lock("Endpoints", "idle", holder="", duration=1, renewed=o.ago(days=40)),
    ]
    copies = [
        o.deployment(o.NS, o.container(watch=watch, args=["--leader-elect=false"]), name=name)
        for name, watch in (("a", ""), ("b", o.NS))
    ]
    world.load(
        [
            *scenes.lost_status(),
            *locks,
            *copies,
            unpack,
            *scenes.crash_loop(o.NS)[3:],
            o.subscription("dep", generated_by="gone"),
            o.csv("dep.v1.0.0"),
            *scenes.lost_status("team-b"),
        ]
    )
    first, second = Installed(world, "tenant", o.NS), Installed(world, "tenant", "team-b")
    assert all(
        each["metadata"]["namespace"] == o.NS and not each["kind"].startswith("Cluster") for each in first.objects
    )
    done = first.run()
    assert repaired(done) == {"subscription-unbound", "lock-owner-gone", "lock-abandoned"}
    assert {each["namespace"] for each in done.report["findings"]} == {o.NS}
    declared = (each for code in CODES.values() for each in to_check(code))
    to_look_here = triples(each for each in declared if each.kind.namespaced and each.resource not in NOT_FOR_TENANTS)
    assert to_look_here <= rights(first.objects) <= used(world) | to_look_here | AFTER_AN_UNDO
    assert repaired(second.run()) == {"subscription-unbound"}


def test_a_tenant_runs_clean_whatever_is_wrong_in_its_namespace(world):
    world.load(scenes.every_report() + upgrades.every_upgrade_repair() + WAITING)
    for namespace in sorted({each.namespace for each in world.run(dry_run=True).operators}):
        done = Installed(world, "tenant", namespace).run("--dry-run")
        assert (done.status, done.report["errors"]) == (0, []), namespace


def test_a_namespace_admin_can_install_the_tenant_once_the_aggregated_role_is_there(world):
    # No controller aggregates here, so the admin gets the sum: Kubernetes' part, and OLM's.
    roles = [
        world.admin.call("GET", f"/apis/rbac.authorization.k8s.io/v1/clusterroles/system:aggregate-to-{name}")
        for name in ("admin", "edit", "view")
    ]
    viewed = ["clusterserviceversions", "catalogsources", "installplans", "subscriptions", "operatorgroups"]
    from_olm = [
        {"apiGroups": ["packages.operators.coreos.com"], "resources": ["packagemanifests"], "verbs": ["list"]},
        {"apiGroups": ["operators.coreos.com"], "resources": viewed, "verbs": ["get", "list", "watch"]},
        {
            "apiGroups": ["operators.coreos.com"],
            "resources": ["subscriptions"],
            "verbs": ["create", "update", "patch", "delete"],
        },
    ]
    world.grant([rule for role in roles for rule in role["rules"]] + from_olm, o.NS)
    for each in build(world, "tenant", o.NS):
        world.admin.adopt(each)
    line, token = f"kubectl apply -k {overlay(world, 'tenant', o.NS)}", world.plane.tokens["limited"]
    assert "subscriptions/status" in world.shell(line, token).stderr
    [aggregated] = build(world, "tenant-admin", o.NS)
    assert aggregated["metadata"]["labels"] == {"rbac.authorization.k8s.io/aggregate-to-admin": "true"}
    world.grant(aggregated["rules"], o.NS, name="aggregated")
    done = world.shell(line, token)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("flavour", ["observe", "repair", "tenant"])
def test_a_flavour_is_locked_down_and_its_pod_is_admitted_as_restricted(world, flavour):
    world.load([o.namespace("ops", labels=RESTRICTED)])
    objects = build(world, flavour, "ops", *(["alerts", *scenes.OPT_IN] if flavour == "repair" else []))
    assert not [each for each in rights(objects) if "*" in "".join(each) or "secrets" in each]
    assert {subject["namespace"] for each in objects for subject in each.get("subjects", ())} == {"ops"}
    [schedule] = [each["spec"] for each in objects if each["kind"] == "CronJob"]
    assert schedule["concurrencyPolicy"] == "Forbid"
    assert schedule["jobTemplate"]["spec"]["backoffLimit"] == 0
    spec = pod_spec(objects)
    assert spec["enableServiceLinks"] is False
    assert spec["containers"][0]["image"] == f"olm-repair:{__version__}"
    path = "/api/v1/namespaces/ops/pods?dryRun=All"
    assert world.admin.request("POST", path, o.pod(ns="ops", resourceVersion="")).status == 403
    assert world.admin.request("POST", path, {"metadata": {"name": "job"}, "spec": spec}).status == 201


def test_no_manifest_names_a_namespace():
    assert [
        path
        for path in MANIFESTS.rglob("*.yaml")
        if CHART not in path.parents
        and RELEASE_PENDING not in path.parts
        and re.search(r"^\s*namespace:", path.read_text(), re.M)
    ] == []


def test_the_documented_kubectl_run_is_admitted_and_its_arguments_work(world):
    world.load([o.namespace("olm-repair", labels=RESTRICTED), *scenes.lost_status()])
    installed = Installed(world, "observe", "olm-repair")
    run = documented("kubectl run").partition(" >&2")[0]
    done = world.shell(run.replace("--restart=Never", "--restart=Never --dry-run=server -o json"))
    assert done.returncode == 0, done.stderr
    spec = json.loads(done.stdout)["spec"]
    assert spec["serviceAccountName"] == "olm-repair"
    ran = world.command(*spec["containers"][0]["args"], token=installed.token)
    assert ran.report["findings"][0]["outcome"] == "planned"
    assert ran.err == ""


def test_the_documented_job_from_the_cronjob_is_made(world):
    Installed(world, "repair", "olm-repair")
    done = world.shell(documented("kubectl create job").splitlines()[0] + " --dry-run=server -o json")
    assert json.loads(done.stdout)["spec"]["backoffLimit"] == 0


def test_the_documented_patch_takes_away_olms_view_roles(world):
    folder = overlay(world, "cluster", "ops", "approve-up-to")

    def bound():
        done = world.shell(f"kubectl kustomize {folder}")
        assert done.returncode == 0, done.stderr
        return {each["roleRef"]["name"] for each in yaml.safe_load_all(done.stdout) if "roleRef" in each}

    before = bound()
    with (folder / "kustomization.yaml").open("a") as file:
        file.write(documented("$patch: delete"))
    assert before - bound() == {"olm-repair-operator-view"}


def test_a_tenant_cannot_add_approve_up_to(world):
    done = world.shell(f"kubectl kustomize {overlay(world, 'tenant', o.NS, 'approve-up-to')}")
    assert (done.returncode, done.stdout) == (1, "")
    assert "approve-up-to is not for a tenant" in done.stderr
