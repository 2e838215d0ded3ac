"""`apply` makes what was reviewed, and only that."""

import json
from pathlib import Path

import pytest

from tests.support import approvals, scenes
from tests.support import objects as o
from tests.support import upgrades as u
from tests.support.trees import as_list
from tests.support.world import outcomes

LOCK = o.config_map("backup-lock", "storage")


def reviewed(world, *flags, edit=lambda plan: None):
    plan = world.command("--dry-run", "-o", "json", *flags).report
    edit(plan)
    (world.folder / "plan.json").write_text(json.dumps(plan))
    return world.folder / "plan.json"


def applied(world, path, *flags):
    done = world.command("apply", path, "-o", "json", *flags)
    assert done.status == 0, done.err
    return {(each["code"], each["outcome"], each["reason"]) for each in done.report["findings"]}


def test_it_makes_the_planned_repairs_that_are_left_in_the_file_opt_in_or_young(world):
    world.load([*scenes.dead_leader(), *scenes.lost_status(), o.config_map("restored-lock", "old")])
    path = reviewed(world, "--repair=default,lock-ownerless", edit=lambda plan: plan["findings"].pop())
    world.load(scenes.renamed_api())
    assert {each for each in applied(world, path, "--min-age=1h") if each[1] != "waiting"} == {
        ("lock-owner-gone", "repaired", None),
        ("lock-ownerless", "repaired", None),
    }
    again = applied(world, path)
    assert {("subscription-unbound", "skipped", "not-chosen"), ("lock-ownerless", "skipped", "changed")} <= again
    assert sorted(name for verb, kind, name in world.writes() if kind != "events") == ["backup-lock", "restored-lock"]


def tamper(plan):
    plan["findings"][0]["changes"][0]["after"]["status"]["installedCSV"] = "evil.v1.0.0"


CHANGES = {
    "a newer plan": (scenes.lost_status, lambda world: world.load([o.install_plan("newer", generation=3)])),
    "a rival CSV": (scenes.lost_status, lambda world: world.load([o.csv("alpha.v0.9.0")])),
    "a new object": (
        scenes.dead_leader,
        lambda world: (world.admin.delete(LOCK), world.load(scenes.dead_leader()[-1:])),
    ),
    "another label": (
        scenes.renamed_api,
        lambda world: world.admin.patch(o.api_service(), {"metadata": {"labels": {"olm.owner": "other.v1"}}}),
    ),
    "an edited patch": (scenes.lost_status, lambda world: reviewed(world, edit=tamper)),
}


@pytest.mark.parametrize(("scene", "change"), CHANGES.values(), ids=CHANGES)
def test_it_skips_a_repair_that_is_no_longer_the_same_after(world, scene, change):
    world.load(scene())
    path = reviewed(world)
    change(world)
    assert ("skipped", "changed") in {each[1:] for each in applied(world, path)}
    assert world.writes() == []


def test_a_report_of_the_first_release_works_and_without_a_server_is_matched_by_uids(world):
    text = (Path(__file__).parents[1] / "data" / "report-v1.json").read_text()
    path, scene = world.folder / "plan.json", scenes.capture("status-lost.stuck")
    uids = {(each["kind"], each["metadata"]["name"]): each["metadata"]["uid"] for each in world.load(scene)}
    path.write_text(text)
    assert ("subscription-unbound", "skipped", "changed") in applied(world, path)
    for each in scene:
        text = text.replace(each["metadata"]["uid"], uids[each["kind"], each["metadata"]["name"]])
    path.write_text(text, encoding="utf-16")
    assert applied(world, path) == {("subscription-unbound", "repaired", None)}


def test_a_plan_made_from_saved_files_works(world):
    saved = world.folder / "saved.json"
    saved.write_text(json.dumps(as_list(world.load(scenes.dead_leader()))))
    assert applied(world, reviewed(world, "--from", saved)) == {("lock-owner-gone", "repaired", None)}


def test_a_plan_for_another_server_names_both(world):
    world.load(scenes.dead_leader())
    done = world.command("apply", reviewed(world, edit=lambda plan: plan.update(cluster="https://other.example.test")))
    assert done.status == 2, done.err
    assert "other.example.test" in done.err
    assert done.err.count(world.plane.url) == 2
    assert world.writes() == []


REPORT = {"schemaVersion": 1, "cluster": None, "now": o.OLD, "findings": []}
ODD = dict(code="csv-stuck", outcome="planned", apiVersion="v1", kind="Pod", namespace=None, name="a", uid=None)  # noqa: C408
NOT_REPORTS = {
    "not JSON": "PLANNED  subscription-unbound",
    "is not JSON": "",
    "not a report": "[]",
    "at schemaVersion": json.dumps(REPORT | {"schemaVersion": 2}),
    "at findings.0": json.dumps(REPORT | {"findings": [{}]}),
    "a fleet": json.dumps({"schemaVersion": 1, "clusters": [REPORT]}),
    "not a repair of this release": json.dumps(REPORT | {"findings": [ODD]}),
    "it cannot be read": None,
}


@pytest.mark.parametrize(("words", "text"), NOT_REPORTS.items(), ids=NOT_REPORTS)
def test_a_file_that_is_not_a_report_exits_2_and_says(world, words, text):
    if text is not None:
        (world.folder / "plan.json").write_text(text)
    done = world.command("apply", world.folder / "plan.json")
    assert done.status == 2, done.err
    assert words in done.err
    assert world.requests() == []


def test_only_makes_one_repair_and_none_if_the_name_is_ambiguous(world):
    world.load([*scenes.three_faults(), *scenes.lost_status("team-b"), *scenes.overlap()])
    assert "matches several repairs" in world.run(only="sub/alpha").errors[0].message
    assert world.writes() == []
    assert outcomes(world.run(only="configmap/backup-lock"))["subscription-unbound"] == "skipped: not-chosen"
    assert [each[1] for each in world.writes()] == ["configmaps", "events"]


def set_approval(world, approval):
    world.admin.patch(o.subscription("beta"), {"spec": {"installPlanApproval": approval}})


def test_it_skips_a_repair_that_was_reviewed_under_manual_approval_and_would_now_start_upgrades(world):
    world.load(scenes.lost_status())
    set_approval(world, "Manual")
    path = reviewed(world)
    set_approval(world, "Automatic")
    assert applied(world, path) == {("subscription-unbound", "skipped", "changed")}
    assert world.writes() == []


def test_the_same_holds_for_what_a_person_has_agreed_to_at_the_question(world):
    world.load(scenes.lost_status())
    set_approval(world, "Manual")
    report = world.run(before_writing=lambda: set_approval(world, "Automatic"))
    assert outcomes(report) == {"subscription-unbound": "skipped: changed"}


def test_it_refuses_a_repair_flag_that_leaves_out_what_is_planned(world):
    world.load(scenes.dead_leader())
    assert world.command("apply", reviewed(world), "--repair=lock-abandoned").status == 2


@pytest.mark.parametrize("command", ["apply", "rollback"])
def test_a_command_that_finds_the_lease_held_does_not_exit_0(world, command):
    world.load([*scenes.dead_leader(), *u.never_ready(), o.namespace("ops")])
    words = [reviewed(world)] if command == "apply" else ["alpha", "-n", o.NS, "--yes"]
    done = []
    world.run(
        pod_namespace="ops",
        before_writing=lambda: done.append(world.command(command, *words, env={"POD_NAMESPACE": "ops"})),
    )
    assert done[0].status == 1
    assert "holds the Lease" in done[0].err


def gain_everything(world):
    everything = [{"serviceAccountName": "a", "rules": [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}]}]
    csv = approvals.release("2.0.0", replaces="1.0.0")
    csv["spec"]["install"]["spec"]["clusterPermissions"] = everything
    plan = approvals.waiting_plan("install-2", csv)
    world.admin.patch(plan, {"status": plan["status"]}, "status")


def test_an_approval_is_skipped_if_it_has_gained_a_warning_since_the_review(world):
    world.load(approvals.waiting("2.0.0"))
    path = reviewed(world, "--repair=approve-up-to")
    gain_everything(world)
    assert applied(world, path) == {("approve-up-to", "skipped", "changed")}
    assert not world.admin.get(o.install_plan("install-2"))["spec"]["approved"]
    world.command("apply", reviewed(world, "--repair=approve-up-to"), "--timeout=8s")
    assert world.admin.get(o.install_plan("install-2"))["spec"]["approved"]


def test_or_while_the_confirmation_prompt_was_open(world):
    world.load(approvals.waiting("2.0.0"))
    report = world.run(repair="approve-up-to", before_writing=lambda: gain_everything(world))
    assert outcomes(report) == {"approve-up-to": "skipped: changed"}
    assert not world.admin.get(o.install_plan("install-2"))["spec"]["approved"]
