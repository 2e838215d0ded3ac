from dataclasses import replace

import pytest

import repair
from repair.model.report import Error, Reason, State, Unchecked, Upgrade
from repair.output import views
from repair.output.terminal import PLAIN
from repair.output.views import prompt
from tests.support import approvals, scenes
from tests.support import objects as o
from tests.support.planning import report
from tests.support.reports import operator


def render(result, pen):
    return views.one(result, views.FINDINGS, pen=pen)


def test_a_healthy_cluster_gets_one_line_that_says_what_was_checked():
    shown = render(report(o.ground(), o.installed()), PLAIN)
    assert (
        shown == "Nothing is stuck. Checked 0 APIServices, 1 CSV, 0 locks, 0 Deployments, 0 webhooks, 1 Subscription.\n"
        "1 operator: 1 healthy.\n"
    )


def test_unchecked_never_reads_as_healthy():
    for gap in (
        {"unchecked": [Unchecked("csv-stuck", None, "why")]},
        {"errors": [Error("list", "pods", None, 500, "why")]},
    ):
        shown = render(replace(report(), **gap), PLAIN)
        assert "Nothing is stuck" not in shown
        assert "Incomplete" in shown
        assert "why" in shown


def test_a_finding_shows_its_victims_evidence_change_and_command():
    result = report(scenes.lost_status())
    shown = render(result, PLAIN)
    assert "PLANNED  subscription-unbound  Subscription team-a/alpha  for 2d\n" in shown
    assert "  Blocks    Subscription team-a/beta\n" in shown
    assert "  Evidence  status.installedCSV is empty\n" in shown
    assert "  Change    status.installedCSV: (none) -> alpha.v1.0.0\n" in shown
    assert f"  Run       {result.findings[0].commands[0]}\n" in shown


def test_text_from_the_cluster_cannot_drive_the_terminal():
    shown = render(report(o.lease(holder="x\x1b[2J\r\nREPAIRED\u202e\x9b")), PLAIN)
    assert shown.replace("\n", "").isprintable()
    assert "\nREPAIRED" not in shown


def changed(result, **fields):
    return replace(result, findings=[replace(result.findings[0], **fields)])


def test_it_ends_with_the_counts_of_the_operators():
    result = replace(
        report(scenes.lost_status()), operators=[*(operator(name) for name in "abc"), operator("d", "stuck")]
    )
    assert render(result, PLAIN).endswith("\n4 operators: 3 healthy, 1 stuck.\n")


@pytest.mark.parametrize("state", State)
def test_nothing_is_stuck_only_if_every_operator_is_settled(state):
    shown = render(replace(report(), operators=[operator("a"), operator("b", state)]), PLAIN)
    assert ("Nothing is stuck" in shown) == (state in ("healthy", "unmanaged", "awaiting-approval"))


def test_a_run_that_never_read_the_operators_does_not_say_that_nothing_is_stuck():
    assert render(replace(report(), examined={"Lease": 2}), PLAIN) == "No findings. Checked 2 locks.\n"


@pytest.mark.parametrize(
    ("upgrades", "line"),
    [
        (
            [Upgrade("beta", "b.v1", "b.v3", "Automatic")],
            "  Upgrades  beta: b.v1 -> b.v3 (Automatic, starts at once)\n",
        ),
        ([Upgrade("beta", None, "b.v3", "Manual")], "beta: (not installed) -> b.v3 (Manual, waits for approval)\n"),
        (None, "  Upgrades  Cannot tell which upgrades this repair starts.\n"),
    ],
)
def test_it_shows_what_a_repair_sets_off(upgrades, line):
    result = report(scenes.lost_status())
    assert line in render(changed(result, upgrades=upgrades), PLAIN)
    assert "  Upgrades" not in render(changed(result, upgrades=[]), PLAIN)


@pytest.mark.parametrize("confirmed", [True, False, None])
def test_a_repair_that_was_not_confirmed_says_so(confirmed):
    shown = render(changed(report(scenes.lost_status()), outcome="repaired", confirmed=confirmed), PLAIN)
    said = ["REPAIRED (NOT CONFIRMED)" in shown, "gave no sign" in shown, "1 repair not confirmed." in shown]
    assert said == [confirmed is False] * 3


@pytest.mark.parametrize("reason", Reason)
def test_every_reason_has_words(reason):
    assert "\n  Reason    " in render(changed(report(scenes.lost_status()), outcome="skipped", reason=reason), PLAIN)


def test_several_steps_are_numbered_and_name_their_objects():
    result = report(scenes.lost_status())
    own = replace(result.findings[0].changes[0], before={"spec": {"a": 1, "b": 1}}, after={"spec": {"a": 2, "b": None}})
    steps = [
        own,
        replace(own, kind="Job", name="x", after=None),
        replace(own, kind="Widget", description="Rewrite it."),
    ]
    assert (
        "  Change    1. Subscription team-a/alpha:\n"
        "                 spec.a: 1 -> 2\n"
        "                 spec.b: 1 -> (none)\n"
        "            2. delete Job team-a/x\n"
        "            3. Widget team-a/alpha:\n"
        "                 Rewrite it.\n"
    ) in render(changed(result, changes=steps), PLAIN)


def test_the_library_gives_the_same_text():
    result = report(scenes.lost_status())
    assert (isinstance(result, repair.Report), result.to_text()) == (True, render(result, PLAIN))


def test_the_prompt_ends_with_what_would_be_written_and_what_that_sets_off():
    result = report(scenes.lost_status(), scenes.dead_leader())
    lock, unbound = result.findings
    chosen = [replace(unbound, upgrades=None), replace(lock, outcome="skipped", reason="not-chosen")]
    shown = prompt(replace(result, findings=chosen, cluster="https://a.test"), PLAIN)
    assert shown.startswith("SKIPPED  lock-owner-gone  ConfigMap storage/backup-lock\n\nPLANNED  subscription-unbound")
    assert ("  Upgrades  " in shown, "  Change    " in shown, "kubectl" in shown) == (True, True, False)
    assert shown.endswith("\n\nMake 1 repair on https://a.test? [y/N] ")


def test_what_can_be_repaired_comes_first_then_what_blocks_the_most():
    result = report(scenes.lost_status())
    [repair] = result.findings
    left = replace(repair, outcome="reported", changes=[])
    findings = [replace(left, code="none", blocks=[]), replace(left, code="two", blocks=left.blocks * 2), repair]
    shown = render(replace(result, findings=findings), PLAIN)
    headings = [line.split()[1] for line in shown.splitlines() if line.startswith(("PLANNED", "REPORTED"))]
    assert headings == ["subscription-unbound", "two", "none"]


def test_a_repair_that_was_made_shows_only_what_it_changed():
    result = report(scenes.lost_status())
    [change] = result.findings[0].changes
    before = {"status": change.before["status"] | {"state": "AtLatestKnown"}}
    shown = render(changed(result, outcome="repaired", changes=[replace(change, before=before)]), PLAIN)
    assert "status.installedCSV: (none) -> alpha.v1.0.0" in shown
    assert [each for each in ("status.state", "lastUpdated", "kubectl") if each in shown] == []


def test_a_command_in_the_advice_stays_on_one_line():
    command = "`kubectl delete" + " one-more-name" * 12 + "`"
    assert command in render(changed(report(scenes.lost_status()), advice=f"Run {command} once."), PLAIN)


def test_the_library_shows_the_verdicts_of_a_preflight():
    snapshot = repair.Snapshot.from_objects(approvals.waiting(installModes=[]), o.NOW)
    assert repair.run_preflight(snapshot).to_text().startswith("FAILS  InstallPlan team-a/")


def test_no_closing_line_names_a_command_that_would_aim_at_another_cluster():
    unconfirmed = changed(report(scenes.lost_status()), outcome="repaired", confirmed=False)
    failing = replace(report(approvals.waiting(installModes=[])), findings=unconfirmed.findings)
    for view in (views.FINDINGS, views.OPERATORS, views.DESCRIPTION):
        assert "olm-repair " not in views.one(replace(failing, unchecked=[Unchecked("csv-stuck", None, "why")]), view)
