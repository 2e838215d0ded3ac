"""The tables and Markdown. Markdown is judged by what a real parser makes of it."""

from dataclasses import replace

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from repair.health.description import DescribedLink, Description, WarningEvent
from repair.model.cause import Cause
from repair.model.gates import Gate
from repair.model.report import Error, Preflight, Unchecked
from repair.output import markdown, tables, views
from repair.output.terminal import Pen, printable
from tests.support import scenes
from tests.support.command import olm_repair
from tests.support.planning import report
from tests.support.reports import operator

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [*"\\`*_[]()<>&|~$!#@:-+=. \n\ta1", "```", "http://a.test", "<img src=x>", "&lt;", "![a](b)", "1. ", "---"]
STUCK = ["--from", scenes.CAPTURES / "status-lost.stuck.json"]


def holding(word):
    result = report(scenes.three_faults())
    fields = {"name": word, "summary": word, "evidence": [word, word], "advice": word, "commands": [word]}
    concern = Cause(word, word, [word], code=word)
    return replace(
        Description(**vars(result)),
        chain=[DescribedLink("Pod", word, word, "broken", word, [word])],
        events=[WarningEvent(result.now, word, word, word, 1, word)],
        plans=[Preflight(word, word, [word], "fails", [concern], [concern], [word])],
        context=word,
        judged="plans",
        findings=[replace(each, **fields) for each in result.findings],
        operators=[operator(word, "stuck", cause=word)],
        errors=[Error("run", "olm-repair", None, None, word)],
        unchecked=[Unchecked("csv-stuck", word, word)],
    )


def structure(document):
    tokens = [each for token in PARSER.parse(document) for each in token.children or [token]]
    return [each.type for each in tokens if each.type not in ("text", "code_inline")]


@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join).filter(str.strip))
@example("1) a")
@example("``` @all #1 ```")
def test_text_from_the_cluster_stays_text_in_markdown(word):
    for view in (views.FINDINGS, views.OPERATORS, views.PLANS, views.DESCRIPTION):
        shapes = [structure(views.fleet([holding(each)], view, "markdown", Pen(False), 0)) for each in (word, "plain")]
        assert shapes[0] == shapes[1]
    [_, paragraph, _] = PARSER.parse(markdown.escaped(word))
    assert "".join(each.content for each in paragraph.children) == printable(word).strip()


@pytest.mark.parametrize("word", ["@everyone", "#12", "https://a.test/b", "www.a.test", "a@b.test", ":tada:"])
def test_what_github_would_link_is_code(word):
    assert markdown.escaped(f"see {word} now") == f"see `{word}` now"


def test_a_table_is_one_line_for_each_finding_and_the_rest_goes_to_the_log():
    done = olm_repair(*STUCK, "--min-age=0s", "-o", "table")
    header, row = done.out.splitlines()
    assert header.split() == ["OUTCOME", "REASON", "CODE", "NAMESPACE", "OBJECT", "AGE", "PROBLEM"]
    assert row.split()[:5] == ["planned", "-", "subscription-unbound", "team-a", "Subscription/alpha"]
    assert ("warning: not checked: " in done.err, "1 finding: 1 planned. Incomplete" in done.err) == (True, True)


def test_a_cell_cannot_start_a_line():
    lines = tables.aligned(tables.findings(holding("a\nb\x1b[2J")), Pen(False))
    assert (len(lines), all(map(str.isprintable, lines))) == (4, True)


def test_status_puts_the_worst_first_with_its_cause():
    stuck = replace(operator("c", "stuck", ["csv-stuck"], cause="it failed"), running="1.0.0", available="2.0.0")
    operators = [replace(operator("a"), approval="Manual", pin="1.x"), operator("b", "unmanaged"), stuck]
    assert views.one(replace(report(), operators=operators), views.OPERATORS) == (
        "NAMESPACE  OPERATOR  RUNNING  AVAILABLE  CHANNEL  APPROVAL  PIN  STATE\n"
        "team-a     c         1.0.0    2.0.0      stable   -         -    stuck\n"
        "  it failed (csv-stuck)\n"
        "team-a     b         -        -          stable   -         -    unmanaged\n"
        "team-a     a         -        -          stable   Manual    1.x  healthy\n"
        "\n"
        "3 operators: 1 healthy, 1 unmanaged, 1 stuck.\n"
    )


@pytest.mark.parametrize("width", [80, 120])
def test_status_fits_the_terminal_and_cuts_no_cause_short(width):
    cause = "the quick brown fox jumps over the lazy dog " * 5
    wide = replace(operator("openshift-cert-manager-operator", "stuck", cause=cause), namespace="n" * 63)
    shown = views.one(replace(report(), operators=[wide]), views.OPERATORS, width=width)
    assert max(map(len, shown.splitlines())) <= width
    assert cause.strip() in " ".join(shown.split())


def test_one_huge_channel_does_not_widen_every_row():
    operators = [replace(operator("a"), channel="x" * 10**6), *(operator(f"b{each}") for each in range(100))]
    assert len("".join(tables.aligned(tables.operators(replace(report(), operators=operators)), Pen(False)))) < 20_000


@pytest.mark.parametrize(
    ("min_age", "gates", "status"),
    [
        ("0s", "findings", 3),
        ("0s", "waiting", 0),
        ("9999d", "findings", 0),
        ("9999d", "findings,waiting", 3),
        ("9999d", "unchecked", 3),
    ],
)
def test_fail_on_gives_3_for_just_what_it_names(min_age, gates, status):
    assert olm_repair(*STUCK, f"--min-age={min_age}", f"--fail-on={gates}").status == status


def test_an_operator_that_is_under_way_is_waiting():
    under_way = replace(report(), operators=[operator("a", "progressing")])
    assert [gate for gate in Gate if gate.stops(under_way)] == [Gate.WAITING]
