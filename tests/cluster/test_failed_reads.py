"""A read that a check can do without, and that keeps failing, is not taken for absence."""

from tests.support import objects as o
from tests.support import proxy as faults
from tests.support import upgrades as u
from tests.support.operators import deployed_csv, running, workload
from tests.support.pods import pod
from tests.support.world import outcomes

DOWN = faults.status(503)


def states(report):
    return [each.state for each in report.operators]


def test_a_deployment_is_not_deleted_while_olms_own_cannot_be_read(world, proxy):
    world.load(u.selector_changed())
    proxy.rule = lambda seen: DOWN if "olm-operator" in f"{seen.path} {seen.query}" else None
    report = world.run(via=proxy, repair="deployment-immutable", checks="deployment-immutable")
    assert outcomes(report) == {"deployment-immutable": "reported: unknown"}
    assert [each for each in proxy.seen if each.is_repair] == []


def test_an_operator_is_not_healthy_while_the_plan_that_it_lost_cannot_be_read(world, proxy):
    world.load([*o.ground(), deployed_csv(u.NEW), workload(owner=u.NEW), o.subscription(installed=u.NEW)])
    assert states(world.run(via=proxy)) == ["healthy"]
    proxy.rule = lambda seen: DOWN if seen.path.endswith("/installplans") else None
    assert states(world.run(via=proxy)) == ["unknown"]


def test_an_operator_is_not_healthy_while_the_pods_that_wait_for_its_lock_cannot_be_listed(world, proxy):
    dead = o.pod("alpha-6c8d7b9f4-bbbbb", phase="Failed")
    world.load([*o.ground(), *running(), pod(), dead, o.config_map(owners=[dead])])
    proxy.rule = lambda seen: DOWN if seen.path.endswith("/team-a/pods") else None
    assert states(world.run(via=proxy, dry_run="client")) == ["stuck"]


def test_an_operator_is_not_healthy_while_its_leader_lock_cannot_be_read(world, proxy):
    world.load([*o.ground(), *running(), pod(), o.lease()])
    assert states(world.run(via=proxy)) == ["stuck"]
    proxy.rule = lambda seen: DOWN if seen.path.endswith("/leases") else None
    assert states(world.run(via=proxy)) == ["unknown"]


def test_an_operator_that_leads_costs_no_request_of_its_own(world, proxy):
    def requests_with(*names):
        for name in names:
            leader = pod(ns=name)
            world.load(
                [*o.ground(name), *running(ns=name), leader, o.lease(ns=name, duration=3600, renewed=o.ago(seconds=0))]
            )
        proxy.seen.clear()
        assert set(states(world.run(via=proxy, dry_run="client"))) == {"healthy"}
        return len(proxy.seen)

    assert requests_with("team-a") == requests_with("team-b", "team-c")
