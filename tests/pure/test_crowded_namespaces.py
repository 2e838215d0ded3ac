"""Many faults that share their victims must not cost the square of their number."""

from repair.health import explanations
from repair.model.resource import Resource
from tests.support import objects as o
from tests.support.operators import running
from tests.support.planning import report


def crowded(namespace, count):
    operators = [running(f"op{each}", namespace) for each in range(count)]
    unbound = [[sub | {"status": {}}, *rest] for sub, *rest in operators]
    return [*o.ground(namespace), *(each for objects in unbound for each in objects)]


def test_two_namespaces_with_the_same_names_each_go_through_their_victims_once(monkeypatch):
    merges, merge = [], explanations.oldest_of_each_code
    monkeypatch.setattr(explanations, "oldest_of_each_code", lambda cases: merges.append(1) or merge(cases))
    result = report(crowded("a", 100), crowded("b", 100))
    assert (len(result.findings), {each.state for each in result.operators}) == (200, {"stuck"})
    assert len(merges) < 20 * 200
    assert sum(len(each.blocks) for each in result.findings) < 3 * 200


def test_the_age_of_a_fault_is_not_computed_again_for_each_object_that_it_blocks(monkeypatch):
    asked = []
    monkeypatch.setattr(Resource, "changed", property(lambda each: asked.append(each) or each.created))
    copies = [o.deployment(f"team-{index}", o.container(watch=f"team-{index},shared")) for index in range(100)]
    findings = report(copies).findings
    assert len(asked) <= sum(1 + len(each.blocks) for each in findings) < 100 * 100 / 2
