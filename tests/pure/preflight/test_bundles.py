import pytest
import yaml

from tests.support import upgrades as u
from tests.support import waiting as w
from tests.support.planning import findings
from tests.support.upgrades import edited

ALIASES = "a0: &a0 [x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{level}: &a{level} [{', '.join([f'*a{level - 1}'] * 8)}]\n" for level in range(1, 12)
)


def holding(scene, name, *texts):
    """With the bundle's file of that name replaced, as OLM unpacks files."""
    return edited(scene, "ConfigMap", "bundle", {"data": {name: None}, "binaryData": w.unpacked(texts)})


def test_a_bare_equals_sign_is_text():
    text = yaml.safe_dump(u.as_manifest(w.sized({"type": "string", "enum": ["SIGN"]}))).replace("SIGN", "=")
    scene = holding(w.waiting(u.crd()), "1.json", text)
    assert w.judged(scene, u.crd(), u.alpha(spec={"size": "="})).verdict == "passes"


@pytest.mark.parametrize(
    "texts", [[ALIASES], ["#" * (17 << 20)], ["#" * (15 << 20)] * 3], ids=["aliases", "gzip", "sum"]
)
def test_a_bundle_past_the_limits_is_unreadable(texts):
    result = w.judged(holding(w.waiting(u.crd()), "1.json", *texts))
    assert result.verdict == "unknown"
    assert "limit" in result.unknown[0]


def test_a_file_that_no_step_needs_may_be_broken():
    assert w.judged(holding(w.waiting(), "none", "{")).verdict == "passes"


def test_an_unreadable_bundle_costs_no_other_repair():
    scene = [*holding(u.stricter({}), "0.json", ALIASES), *u.api_came_later("team-b")]
    found = findings(scene, repair="installplan-failed", checks="installplan-failed")
    assert [(each.outcome, each.reason) for each in found] == [("reported", "unknown"), ("planned", None)]


@pytest.mark.parametrize(
    "message",
    [
        "error updating configmap: settings: resourceVersion should not be set on objects to be created",
        'error updating secret: keys: Secret "keys" is invalid: type: Invalid value: "a/b": field is immutable',
    ],
)
def test_no_resume_is_offered_that_may_fail_in_the_same_way(message):
    [finding] = findings(u.failed(message), repair="installplan-failed", checks="installplan-failed")
    assert not finding.changes
