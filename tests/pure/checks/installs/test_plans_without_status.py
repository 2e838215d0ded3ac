import pytest

from tests.support import objects as o
from tests.support.operators import JUST_NOW, V1, V2, running, states, with_status
from tests.support.planning import findings, only

CODE = "installplan-without-status"
WAITING = [*o.ground(), with_status(o.subscription(), lastUpdated=o.OLD)]


def plans(count, csv=V1, created=JUST_NOW):
    made = [o.install_plan(f"install-{n}", [csv], generation=10 + n, created=created) for n in range(count)]
    return [{key: value for key, value in each.items() if key != "status"} for each in made]


def test_plan_after_plan_without_a_status_is_a_fault_although_each_is_young():
    finding = only(WAITING, plans(3))
    assert (finding.code, finding.name, finding.outcome) == (CODE, "install-2", "reported")


def test_one_that_stays_without_a_status_is_a_fault_too():
    assert only(WAITING, plans(1, created=o.OLD)).code == CODE


def test_only_the_operators_that_wait_for_it_are_stuck():
    found = states(o.ground(), running(), running("beta"), plans(3, V2))
    assert found == {"alpha": ("stuck", CODE), "beta": ("healthy",)}


@pytest.mark.parametrize(
    "objects",
    [plans(1), [*plans(3), o.install_plan("later", phase="Installing", generation=20)], [*plans(3), o.csv()]],
    ids=["just made", "a later one has a status", "its CSV is installed"],
)
def test_anything_less_is_not(objects):
    assert findings(WAITING, objects, checks=CODE) == []
