from dataclasses import replace

from repair.model.report import Error, Unchecked
from repair.output.terminal import Pen
from repair.output.text import render
from tests.support import objects as o
from tests.support import scenes
from tests.support.planning import report

PLAIN = Pen(False)


def test_a_healthy_cluster_gets_one_line_that_says_what_was_looked_at():
    shown = render(report(o.ground(), o.installed()), PLAIN)
    assert (
        shown
        == "Nothing is stuck. Looked at 0 APIServices, 1 CSV, 0 locks, 0 Deployments, 0 webhooks, 1 Subscription.\n"
    )


def test_could_not_look_never_reads_as_healthy():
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
    assert f"  By hand   {result.findings[0].commands[0]}\n" in shown


def test_text_from_the_cluster_cannot_drive_the_terminal():
    shown = render(report(o.lease(holder="x\x1b[2J\r\nREPAIRED\u202e\x9b")), PLAIN)
    assert shown.replace("\n", "").isprintable()
    assert "\nREPAIRED" not in shown
