"""The repairs that have no component succeed under exactly the rights that `explain` gives."""

from repair.checks.upgrades.stored_versions import DROPPED
from repair.engine.rights import to_check, to_repair
from repair.repairs.pinned_version import APPROVE
from repair.repairs.rollback import ROLLBACK
from tests.cluster.test_upgrades import assert_migrated, assert_rolled_back, migration, playing_olm
from tests.support import approvals
from tests.support import objects as o
from tests.support import proxy as faults
from tests.support import upgrades as u


def limited_to(world, code, *more):
    declared = to_check(code) | to_repair(code)
    rules = [{"apiGroups": [each.kind.group], "resources": [each.plural], "verbs": [each.verb]} for each in declared]
    world.grant([*rules, *more])
    return world.plane.tokens["limited"]


def test_rollback_with_every_step(world, proxy):
    world.load(u.edited(u.never_ready(), "RoleBinding", f"alpha-{o.NS}", None))
    olm = playing_olm(world)
    complete = {"status": {"phase": "Complete"}}
    rerun = faults.after(
        lambda seen: seen.is_write and "/installplans/" in seen.path,
        lambda: world.admin.patch(u.first_plan(), complete, "status"),
    )
    proxy.rule = lambda seen: rerun(seen) or olm(seen)
    arguments = ("rollback", "alpha", "-n", o.NS, "--yes")
    done = world.command(*arguments, via=proxy, token=limited_to(world, ROLLBACK), env={"POD_NAMESPACE": "default"})
    assert done.status == 0, done.err
    assert ("patch", "installplans/status", "install-1") in world.writes()
    assert_rolled_back(world)


def test_crd_stored_version_with_the_rights_on_its_kind(world):
    before = migration(world)
    kind = {"apiGroups": ["example.test"], "resources": ["alphas"], "verbs": ["get", "list", "patch"]}
    assert world.run(token=limited_to(world, DROPPED, kind), repair=DROPPED.name, checks=DROPPED.name).errors == []
    assert_migrated(world, before)


def test_approve(world, proxy):
    world.load(approvals.waiting())
    proxy.rule = faults.after(lambda seen: "/installplans/" in seen.path, approvals.Olm(world, "1.0.0", "2.0.0"), 9)
    arguments = ("approve", "alpha", "-n", o.NS, "--to=2.0.0", "--yes", "--timeout=30s")
    done = world.command(*arguments, via=proxy, token=limited_to(world, APPROVE))
    assert done.status == 0, done.err
