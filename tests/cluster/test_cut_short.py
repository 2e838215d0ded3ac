"""A repair of several steps whose ground moves between two of them."""

import pytest

from tests.cluster.test_upgrades import collect_garbage
from tests.support import objects as o
from tests.support import proxy as faults
from tests.support import upgrades as u
from tests.support.world import outcomes


@pytest.mark.parametrize(
    ("scene", "code", "gone"),
    [
        ([*u.stored_version(), u.alpha()], "crd-stored-version", o.install_plan("install-2")),
        (u.api_came_later(), "installplan-failed", o.subscription()),
    ],
)
def test_a_fault_that_goes_with_its_object_was_not_repaired(world, proxy, scene, code, gone):
    world.load(scene)
    proxy.rule = faults.after(lambda seen: seen.is_repair, lambda: world.admin.delete(gone))
    report = world.run(via=proxy, repair=code)
    assert outcomes(report) == {code: "skipped: changed"}
    assert report.errors == []


def test_a_rollback_waits_for_the_old_plan_before_it_binds(world, proxy):
    settings = [u.step("ConfigMap", "settings", csv=each) for each in (u.OLD, u.NEW)]
    scene = u.never_ready()
    for name, step in zip(("install-1", "install-2"), settings, strict=True):
        scene = u.edited(scene, "InstallPlan", name, {"status": {"plan": [step]}})
    world.load(scene)
    plan, looks = u.first_plan(), []

    def olm(seen):
        collect_garbage(world)
        if world.admin.get(o.csv())["status"]["phase"] == "Pending":
            world.admin.patch(o.csv(), {"status": {"phase": "Succeeded", "reason": "InstallSucceeded"}}, "status")
        looks.extend([seen] if world.admin.get(plan)["status"]["phase"] == "Installing" else [])
        if len(looks) == 4:
            world.admin.patch(plan, {"status": {"phase": "Complete", "plan": settings[:1]}}, "status")

    proxy.rule = olm
    done = world.command("rollback", "alpha", "-n", o.NS, "--yes", "-o", "json", via=proxy)
    [finding] = done.report["findings"]
    assert done.status == 0, done.err
    assert [each["name"] for each in finding["changes"]][-2:] == ["install-1", "alpha"]
    assert world.admin.get(o.subscription())["status"]["installPlanRef"]["name"] == "install-1"


@pytest.mark.parametrize(("objects", "trimmed"), [([u.alpha()], False), ([], True)])
def test_by_hand_the_trim_follows_only_a_whole_rewrite(world, objects, trimmed):
    world.load([*u.stored_version(), *objects])
    groups = ["apiextensions.k8s.io", "operators.coreos.com"]
    world.grant(
        [
            {"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "list"]},
            {"apiGroups": groups, "resources": ["*"], "verbs": ["patch"]},
        ]
    )
    world.shell("\n".join(world.run(dry_run=True).findings[0].commands), token=world.plane.tokens["limited"])
    assert (world.admin.get(u.crd())["status"]["storedVersions"] == ["v1"]) == trimmed
