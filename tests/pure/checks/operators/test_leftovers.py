import pytest

from tests.support import objects as o
from tests.support.operators import JUST_NOW, operator_object, running, states
from tests.support.planning import findings, only
from tests.support.upgrades import ALPHAS, crd

CHECK = {"checks": "operator-leftover"}
LEFT = operator_object("alpha.team-b", crd())


def test_what_keeps_a_removed_operator_listed_is_named():
    finding = only(LEFT)
    assert finding.name == "alpha.team-b"
    assert f"CustomResourceDefinition {ALPHAS}" in finding.summary
    assert finding.changes == []


def test_the_copy_that_shares_the_crd_stays_healthy():
    assert states(o.ground(), running(), operator_object("alpha.team-a", crd()), LEFT) == {"alpha": ("healthy",)}


def test_an_entry_with_nothing_left_is_only_to_be_deleted():
    advice = only(operator_object("alpha.team-b")).advice
    assert advice == "To remove the entry, run `kubectl delete operators.operators.coreos.com alpha.team-b`."


LONG = "a" * 60


@pytest.mark.parametrize(
    "objects",
    [
        [LEFT, o.subscription(ns="team-b")],
        [LEFT, o.csv(ns="team-b")],
        [LEFT, o.csv(ns="team-b", package=None, labels={"operators.coreos.com/alpha.team-b": ""})],
        [operator_object("alpha.team-b", o.csv(ns="team-b"))],
        [operator_object(f"{LONG}.te"), o.subscription(LONG, "team-b")],
        [operator_object("alpha.team-b", written=JUST_NOW)],
        [LEFT, o.namespace("team-b", deleting=True)],
    ],
    ids=["Subscription", "CSV", "labelled CSV", "OLM lists a CSV", "a name that was cut", "just removed", "going"],
)
def test_an_operator_that_is_there_is_no_leftover(objects):
    assert findings(objects, **CHECK) == []


@pytest.mark.parametrize("scope", [{"namespace": "team-a"}, {"exclude_namespace": "team-b"}])
def test_another_namespaces_leftover_is_not_shown(scope):
    assert findings(LEFT, **scope) == []
