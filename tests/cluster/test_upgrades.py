"""The repairs that have several steps, on a real API server. Where OLM would answer, the test does."""

import json
import signal

import pytest

from tests.support import objects as o
from tests.support import proxy as faults
from tests.support import upgrades as u
from tests.support.command import Finished, at_a_terminal, start
from tests.support.world import outcomes

PLAN, CRD = o.install_plan("install-2"), u.crd()
RESUME, MIGRATE = {"repair": "installplan-failed"}, {"repair": "crd-stored-version"}
OBJECTS = [u.alpha(), u.alpha("two", "team-b"), u.alpha("three", "team-b", finalizers=["example.test/keep"])]


def is_resume(seen):
    return seen.is_write and seen.path.endswith("/status") and "/installplans/" in seen.path


def is_rewrite(seen):
    return seen.is_write and "/alphas/" in seen.path


def stored(world):
    return world.admin.get(CRD)["status"]["storedVersions"]


def result(report):
    [finding] = report.findings
    return (finding.outcome, finding.confirmed)


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ({"phase": "Complete"}, ("repaired", True)),
        ({}, ("repaired", False)),
        ({"phase": "Failed", "message": "no again"}, ("failed", None)),
        ({"message": "retrying execution due to error: no again"}, ("failed", None)),
    ],
)
def test_a_resume_is_judged_by_what_olm_makes_of_it(world, proxy, answer, expected):
    world.load(u.api_came_later())
    proxy.rule = faults.after(is_resume, lambda: world.admin.patch(PLAN, {"status": answer}, "status"))
    report = world.run(via=proxy, **RESUME)
    assert result(report) == expected
    assert ["no again" in each.message for each in report.errors] == [True] * (expected[0] == "failed")
    assert sum(map(is_resume, proxy.seen)) == 1


def test_a_plan_that_has_just_failed_again_is_not_resumed_by_the_next_run(world, proxy):
    world.load(u.api_came_later())
    again = {"status": {"phase": "Failed", "message": u.NO_MONITORS, "startTime": o.ago(seconds=0)}}
    proxy.rule = faults.after(is_resume, lambda: world.admin.patch(PLAN, again, "status"))
    assert [result(world.run(via=proxy, **RESUME))[0] for _ in range(2)] == ["failed", "reported"]


def test_the_third_attempt_is_made_though_counting_it_uses_the_last_one_up(world):
    record = json.dumps({"version": 1, "count": 2, "last": o.OLD})
    world.load(
        u.edited(
            u.api_came_later(),
            "InstallPlan",
            "install-2",
            {"metadata": {"annotations": {"olm-repair/attempts": record}}},
        )
    )
    assert result(world.run(**RESUME)) == ("repaired", False)
    assert world.admin.get(PLAN)["status"]["phase"] == "Installing"


def test_each_step_is_checked_again(world, proxy):
    world.load(u.api_came_later())
    proxy.rule = faults.after(lambda seen: seen.is_repair, lambda: world.admin.delete(u.bundle()))
    assert outcomes(world.run(via=proxy, **RESUME)) == {"installplan-failed": "skipped: changed"}
    assert world.admin.get(PLAN)["status"]["phase"] == "Failed"


@pytest.mark.parametrize(
    ("scene", "code", "first"),
    [(u.requirement_deleted, "requirement-deleted", u.OLD), (u.selector_changed, "deployment-immutable", u.NEW)],
)
@pytest.mark.parametrize(
    ("status", "expected"),
    [({"phase": "Succeeded"}, ("repaired", True)), ({"phase": "Failed", "message": "other"}, ("failed", None))],
)
def test_the_csv_has_to_succeed(world, proxy, scene, code, first, status, expected):
    def olm():
        world.admin.patch(o.csv(first), {"status": status}, "status")
        world.admin.patch(u.first_plan(), {"status": {"phase": "Complete"}}, "status")

    world.load(scene())
    proxy.rule = faults.after(
        lambda seen: is_resume(seen) or (seen.method == "DELETE" and "dryRun" not in seen.query), olm
    )
    assert result(world.run(via=proxy, repair=code, checks=code)) == expected


def migration(world):
    """The objects are stored in v1alpha1, as the first version of the operator left them."""
    world.load([u.crd(versions=("v1", "v1alpha1")), *OBJECTS])
    world.admin.call("DELETE", "/apis/example.test/v1/namespaces/team-b/alphas/three")
    *scene, crd = u.stored_version()
    world.admin.patch(CRD, {"spec": crd["spec"]})
    # Until the server has taken up the new storage version, an empty patch stores nothing.
    probe = world.load([u.alpha("probe")])[0]
    world.load(scene)
    world.admin.delete(probe)
    return versions(world)


def versions(world):
    return [world.admin.get(each)["metadata"]["resourceVersion"] for each in OBJECTS]


def assert_migrated(world, before):
    assert all(old != new for old, new in zip(before, versions(world), strict=True))
    assert stored(world) == ["v1"]
    assert world.admin.get(PLAN)["status"]["phase"] == "Installing"


def test_every_object_is_stored_again_by_a_consistent_paged_list_before_the_trim(world, proxy, monkeypatch):
    monkeypatch.setattr("repair.gateway.cluster._PAGE", 2)
    before = migration(world)
    assert result(world.run(via=proxy, **MIGRATE)) == ("repaired", False)
    assert_migrated(world, before)
    assert [is_rewrite(each) for each in proxy.seen if each.is_repair] == [True] * 3 + [False] * 3
    assert any("continue" in each.query for each in proxy.seen if each.path.endswith("/alphas"))


def test_the_commands_by_hand_do_the_same(world):
    before = migration(world)
    for line in world.command("--dry-run", "-o", "json").report["findings"][0]["commands"]:
        done = world.shell(line)
        assert done.returncode == 0, (line, done.stderr)
    assert_migrated(world, before)


NO_TRIM = {
    "an object is refused": lambda world: (
        lambda seen: faults.status(403, "denied") if is_rewrite(seen) and "two" in seen.path else None
    ),
    "an object opts out after the list": lambda world: faults.once(
        is_rewrite, lambda seen: world.admin.patch(OBJECTS[1], {"metadata": {"annotations": o.IGNORE}})
    ),
    "the CRD changes": lambda world: faults.once(
        is_rewrite, lambda seen: world.admin.patch(CRD, {"metadata": {"labels": {"a": "b"}}})
    ),
    "the list fails": lambda world: lambda seen: faults.status(500) if seen.path.endswith("/alphas") else None,
}


@pytest.mark.parametrize(("name", "rule"), NO_TRIM.items(), ids=NO_TRIM)
def test_there_is_no_trim_when(world, proxy, name, rule):
    migration(world)
    proxy.rule = rule(world)
    report = world.run(via=proxy, **MIGRATE)
    assert sorted(stored(world)) == ["v1", "v1alpha1"]
    assert world.admin.get(PLAN)["status"]["phase"] == "Failed"
    assert result(report)[0] == {"the CRD changes": "skipped", "the list fails": "reported"}.get(name, "failed")
    assert "an object" not in name or "Alpha team-b/two" in report.findings[0].evidence[-1]


@pytest.mark.parametrize("settings", [{"exclude_namespace": "team-b"}, {}])
def test_the_rewrite_looks_for_itself_what_is_off_limits(world, proxy, settings, monkeypatch):
    migration(world)
    if not settings:
        world.admin.patch(o.namespace("team-b"), {"metadata": {"annotations": o.IGNORE}})
    monkeypatch.setattr("repair.repairs.stored_version._excluded", lambda *_: [])
    assert "Alpha team-b/two" in world.run(via=proxy, **MIGRATE, **settings).errors[-1].message
    assert not any(each.is_repair for each in proxy.seen)


@pytest.mark.parametrize("status", [410, 429, 409, None])
def test_a_passing_fault_in_the_rewrite_is_survived(world, proxy, status):
    def is_the_list_to_rewrite(seen):
        return sum(each.path.endswith("/alphas") for each in proxy.seen) == 4

    before = migration(world)
    fault = faults.status(status) if status else faults.lost_reply
    proxy.rule = faults.once(is_the_list_to_rewrite if status == 410 else is_rewrite, lambda seen: fault)
    assert result(world.run(via=proxy, **MIGRATE)) == ("repaired", False)
    assert_migrated(world, before)


def killed(world, proxy, writes_before, *arguments, otherwise=lambda seen: None):
    def is_due(seen):
        return seen.is_repair and sum(each.is_repair for each in proxy.seen) > writes_before

    kill = faults.once(is_due, lambda seen: child.send_signal(signal.SIGKILL) or faults.reset)
    proxy.rule = lambda seen: kill(seen) or otherwise(seen)
    child = start(*world.flags(proxy), *arguments)
    assert Finished(child).status == -signal.SIGKILL


@pytest.mark.parametrize("writes_before", [1, 3, 4, 5])
def test_after_a_sigkill_the_next_run_finishes_the_migration(world, proxy, writes_before):
    before = migration(world)
    killed(world, proxy, writes_before, "--repair=crd-stored-version")
    assert result(world.run(**MIGRATE)) == ("repaired", False)
    assert_migrated(world, before)


ROLLBACK = ("rollback", "alpha", "-n", o.NS)


def collect_garbage(world):
    """As far as the tool can see it: the finalizer of a delete that orphans is removed."""
    if (world.admin.get(o.csv(u.NEW)) or {"metadata": {}})["metadata"].get("finalizers") == ["orphan"]:
        world.admin.patch(o.csv(u.NEW), {"metadata": {"finalizers": None}})


def playing_olm(world):
    """The old CSV succeeds as soon as it is Pending, and OLM offers the bad version once it is bound."""

    def answer():
        collect_garbage(world)
        if world.admin.get(o.csv())["status"]["phase"] == "Pending":
            world.admin.patch(o.csv(), {"status": {"phase": "Succeeded", "reason": "InstallSucceeded"}}, "status")
        if world.admin.get(o.subscription())["status"]["installedCSV"] == u.OLD:
            offer = o.subscription(installed=u.OLD, current=u.NEW, plan="install-3")["status"]
            world.admin.patch(o.subscription(), {"status": offer}, "status")

    return faults.after(lambda seen: seen.is_repair, answer, times=9)


def assert_rolled_back(world):
    sub = world.admin.get(o.subscription())
    assert sub["spec"]["installPlanApproval"] == "Manual"
    assert sub["status"]["installedCSV"] == u.OLD
    assert world.admin.get(o.csv(u.NEW)) is None
    assert world.admin.get(o.csv())["status"]["phase"] == "Succeeded"


def test_a_rollback_makes_its_steps_in_order_and_reports_the_csv_whole(world, proxy):
    world.load(u.never_ready())
    new = world.admin.get(o.csv(u.NEW))
    proxy.rule = playing_olm(world)
    done = world.command(*ROLLBACK, "--yes", "-o", "json", via=proxy)
    [finding] = done.report["findings"]
    assert done.status == 0, done.err
    assert finding["outcome"] == "repaired"
    assert finding["confirmed"] is True
    assert [each["name"] for each in finding["changes"]] == ["alpha", u.NEW, u.OLD, "alpha"]
    assert finding["changes"][1]["before"] == new
    assert_rolled_back(world)


def test_a_step_whose_reply_was_lost_is_reported_though_olm_has_moved_it_on(world, proxy):
    def lost(seen):
        seen.forward()
        world.admin.patch(o.csv(), {"status": {"phase": "Succeeded", "reason": "InstallSucceeded"}}, "status")
        faults.reset(seen)

    world.load(u.never_ready())
    losing = faults.once(lambda seen: seen.is_repair and seen.path.endswith(f"{u.OLD}/status"), lambda seen: lost)
    olm = playing_olm(world)
    proxy.rule = lambda seen: losing(seen) or olm(seen)
    [finding] = world.command(*ROLLBACK, "--yes", "-o", "json", via=proxy).report["findings"]
    assert [each["name"] for each in finding["changes"]] == ["alpha", u.NEW, u.OLD, "alpha"]
    assert_rolled_back(world)


@pytest.mark.parametrize("writes_before", [1, 2, 3])
def test_after_a_sigkill_a_second_rollback_finishes(world, proxy, writes_before):
    world.load(u.never_ready())
    killed(world, proxy, writes_before, *ROLLBACK, "--yes", otherwise=playing_olm(world))
    assert world.command(*ROLLBACK, "--yes", via=proxy).status == 0
    assert_rolled_back(world)


def test_a_rollback_stops_if_gitops_sets_the_approval_back(world, proxy):
    world.load(u.never_ready())
    automatic = {"spec": {"installPlanApproval": "Automatic"}}
    proxy.rule = faults.after(lambda seen: seen.is_repair, lambda: world.admin.patch(o.subscription(), automatic))
    done = world.command(*ROLLBACK, "--yes", via=proxy)
    assert done.status == 1, done.err
    assert "back to Automatic" in " ".join(done.out.split())
    assert world.admin.get(o.csv(u.NEW))
    assert "is down" not in done.out


def test_a_rollback_that_stops_half_way_says_first_that_the_operator_is_down_and_what_to_run(world, proxy):
    world.load(u.never_ready())
    olm = playing_olm(world)
    proxy.rule = lambda seen: faults.status(403) if seen.path.endswith(f"{u.OLD}/status") else olm(seen)
    done = world.command(*ROLLBACK, "--yes", via=proxy)
    first_line = done.out.splitlines()[0]
    assert (done.status, first_line.startswith("The operator is down")) == (1, True)
    proxy.rule = olm
    assert world.shell(f"{first_line.split('`')[1]} --yes").returncode == 0
    assert_rolled_back(world)


def test_a_deployment_that_has_gone_since_it_was_scaled_down_is_repaired(world, proxy):
    deployment = world.load(u.selector_changed())[-1]
    proxy.rule = faults.after(
        lambda seen: seen.method == "DELETE" and "dryRun" not in seen.query,
        lambda: world.admin.patch(deployment, {"metadata": {"finalizers": None}}),
    )
    report = world.run(via=proxy, repair="deployment-immutable", checks="deployment-immutable")
    assert (result(report), report.errors) == (("repaired", False), [])


def test_a_deployment_that_may_not_be_deleted_is_not_scaled_down(world, proxy):
    deployment = world.load(u.selector_changed())[-1]
    proxy.rule = lambda seen: faults.status(403) if seen.method == "DELETE" else None
    report = world.run(via=proxy, repair="deployment-immutable", checks="deployment-immutable")
    assert (result(report)[0], "may not delete deployments" in report.errors[0].message) == ("failed", True)
    assert world.admin.get(deployment)["spec"]["replicas"] == 1


def test_a_rollback_writes_nothing_unless_it_is_told_to(world):
    world.load(u.never_ready())
    assert world.command(*ROLLBACK).status == world.command("rollback", "alpha", "--yes").status == 2
    shown = world.command(*ROLLBACK, "--dry-run")
    assert shown.status == 0
    assert "PLANNED" in shown.out
    status, screen = at_a_terminal(*world.flags(), *ROLLBACK, at_the_question=lambda child, type_: type_(b"n\n"))
    assert status == 0
    assert f"delete ClusterServiceVersion team-a/{u.NEW}" in screen
    missing = world.command("rollback", "beta", "-n", o.NS, "--yes")
    assert missing.status == 1
    assert "team-a/beta does not exist" in missing.err
    world.admin.delete(o.csv())
    refused = world.command(*ROLLBACK, "--yes")
    assert refused.status == 1
    assert "the old CSV is gone" in refused.err
    assert world.writes() == []


@pytest.mark.parametrize(("flag", "status"), [("--max-changes=0", 1), ("--only=sub/another", 1), ("--repair=none", 2)])
def test_a_rollback_obeys_or_refuses(world, flag, status):
    world.load(u.never_ready())
    assert world.command(*ROLLBACK, "--yes", flag).status == status
    assert world.writes() == []


def test_the_command_to_paste_is_the_tool_itself_with_the_flags_of_the_cluster(world):
    world.load(u.never_ready())
    [line] = world.command(*ROLLBACK, "--dry-run", "-o", "json").report["findings"][0]["commands"]
    assert line == f"olm-repair rollback alpha -n team-a {world.flags()[0]}"


def test_a_namespace_that_opts_out_during_the_rewrite_gets_no_more_patches(world, proxy, monkeypatch):
    monkeypatch.setattr("repair.engine.writing.rewriting._CONCURRENCY", 1)
    migration(world)
    opt_out = {"metadata": {"annotations": o.IGNORE}}
    proxy.rule = faults.after(is_rewrite, lambda: world.admin.patch(o.namespace("team-b"), opt_out))
    assert result(world.run(via=proxy, **MIGRATE))[0] == "failed"
    assert sum(map(is_rewrite, proxy.seen)) == 1


def test_a_rewrite_goes_on_from_the_token_of_a_list_that_has_expired(world, proxy, monkeypatch):
    def expire(seen):
        """As after a compaction: the first use of each token fails, and the answer has one that works."""
        token = seen.query.get("continue", "")
        seen.query |= {"continue": token.removeprefix("new-")} if token else {}
        if token and not token.startswith("new-") and any(map(is_rewrite, proxy.seen)):
            body = {"kind": "Status", "code": 410, "reason": "Expired", "metadata": {"continue": f"new-{token}"}}
            return lambda seen: seen.answer(410, json.dumps(body).encode())
        return None

    monkeypatch.setattr("repair.gateway.cluster._PAGE", 1)
    before = migration(world)
    proxy.rule = lambda seen: expire(seen) if seen.path.endswith("/alphas") else None
    assert result(world.run(via=proxy, **MIGRATE)) == ("repaired", False)
    assert_migrated(world, before)
    assert sum(map(is_rewrite, proxy.seen)) == len(OBJECTS)


def test_after_a_sigkill_between_the_count_and_the_resume_the_same_apply_finishes(world, proxy):
    world.load(u.api_came_later())
    path = world.folder / "plan.json"
    path.write_text(world.command("--dry-run", "-o", "json", "--repair=installplan-failed", via=proxy).out)
    killed(world, proxy, 1, "apply", path)
    proxy.rule = faults.after(is_resume, lambda: world.admin.patch(PLAN, {"status": {"phase": "Complete"}}, "status"))
    assert world.command("apply", path, "-o", "json", via=proxy).verdicts[0][2] == "repaired"
