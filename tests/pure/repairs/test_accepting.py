"""A person accepts one named blocker for one named version."""

import pytest

from repair import Settings
from tests.support import approvals as a
from tests.support.planning import findings, only
from tests.support.upgrades import edited

ON = {"repair": "approve-up-to", "checks": "approve-up-to"}
BLOCKER = "install-mode-unsupported@2.0.0"


def accepting(scene, value, name="alpha"):
    return edited(scene, "Subscription", name, {"metadata": {"annotations": {"olm-repair/accept": value}}})


def blocked(**spec):
    return a.waiting("2.0.0", installModes=[], **spec)


def test_a_refusal_says_how_to_accept():
    advice = only(blocked(), **ON).advice
    assert f"add {BLOCKER} to the annotation olm-repair/accept of Subscription alpha" in advice
    assert f"--accept {BLOCKER}" in advice


@pytest.mark.parametrize("value", [BLOCKER, BLOCKER.replace("@", "@v"), f"fields-erased@1.0.0,\n {BLOCKER}\n"])
def test_an_accepted_blocker_does_not_stop_the_approval_and_is_named(value):
    by_annotation, by_flag = only(accepting(blocked(), value), **ON), only(blocked(), accept=value, **ON)
    assert by_annotation.outcome == by_flag.outcome == "planned"
    assert f"{BLOCKER} was accepted by the annotation olm-repair/accept of Subscription alpha" in by_annotation.advice
    assert f"{BLOCKER} was accepted by --accept" in by_flag.advice
    assert "Preflight passes" not in by_flag.evidence


BAD = ["*", "all", "true", "*@2.0.0", "all@2.0.0", "install-mode-unsupported", "@2.0.0"]
BAD += [f"install-mode-unsupported@{each}" for each in ("*", "2.x", "latest", "2.0", "")]


@pytest.mark.parametrize("value", [*BAD, "install-mode-unsupported@2.0.1", "fields-erased@2.0.0"])
def test_any_other_value_accepts_nothing_and_is_named(value):
    finding = only(accepting(blocked(), value), **ON)
    assert finding.changes == []
    assert f"These values accept nothing here: {value!r}" in finding.evidence


@pytest.mark.parametrize("value", BAD)
def test_a_bad_setting_is_refused(value):
    with pytest.raises(ValueError, match="does not name one blocker and one version"):
        Settings(accept=value)


def test_a_second_blocker_still_stops_it():
    finding = only(accepting(blocked(minKubeVersion="not a version"), BLOCKER), **ON)
    assert finding.changes == []
    assert "--accept csv-invalid@2.0.0" in finding.advice
    assert BLOCKER not in finding.advice


def test_one_subscription_cannot_accept_the_blocker_of_another():
    beta = a.with_spec(a.release("2.0.0", "beta", "1.0.0"), installModes=[])
    plan = a.waiting_plan("install-2", a.release("2.0.0", replaces="1.0.0"), beta)
    scene = [*a.with_beta("2.0.0", "2.0.0")[:-1], plan]
    assert not any(each.changes for each in findings(accepting(scene, BLOCKER), **ON))
