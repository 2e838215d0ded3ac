import json

import pytest

from repair import Snapshot
from repair.decoding import truncated
from repair.model.crds import CRD
from repair.model.snapshot import Unknown
from repair.preflight.objects import erased_by_rewrite
from tests.support import upgrades as u
from tests.support import waiting as w
from tests.support.planning import merged
from tests.support.upgrades import ALPHAS, ANYTHING

INTEGER, TEXT = {"type": "integer"}, {"type": "string"}
BOTH = ("v1alpha1", "v1")


def having(**properties):
    return {"type": "object", "properties": properties}


def listing(items):
    return {"type": "array", "items": items}


def upgraded(old, new, value):
    return w.judged(w.waiting(w.sized(new)), w.sized(old), u.alpha(spec={"size": value}))


@pytest.mark.parametrize(
    ("old", "new", "value", "path"),
    [
        (INTEGER, None, 3, "spec.size"),
        (INTEGER, None, 0, "spec.size"),
        ({"type": "boolean"}, None, False, "spec.size"),
        (INTEGER | {"default": 1}, None, 3, "spec.size"),
        (having(a=TEXT, b=TEXT), None, {"a": "", "b": "set"}, "spec.size"),
        (ANYTHING, having(a=TEXT), {"b": "set"}, "spec.size.b"),
        (listing(having(a=TEXT)), listing(having(b=TEXT)), [{}, {"a": "set"}], "spec.size[].a"),
    ],
)
def test_a_value_in_use_that_would_be_erased_is_a_blocker(old, new, value, path):
    result = upgraded(old, new, value)
    assert (result.verdict, w.codes(result.blockers)) == ("fails", ["fields-erased"])
    assert result.blockers[0].evidence == [f"{ALPHAS} loses {path}, as in Alpha team-a/one"]


@pytest.mark.parametrize(
    ("old", "value"),
    [
        (TEXT, ""),
        (listing(TEXT), []),
        (having(a=TEXT, b=listing(TEXT)), {"a": "", "b": []}),
        (INTEGER | {"default": 3}, 3),
        (having(a=TEXT | {"default": "x"}) | {"default": {}}, {"a": "x"}),
    ],
)
def test_an_empty_value_or_the_old_default_is_not_in_use(old, value):
    result = upgraded(old, None, value)
    assert (result.verdict, w.codes(result.warnings)) == ("passes", ["fields-dropped"])


def test_the_status_is_not_in_use():
    old = u.crd(schema=having(spec=ANYTHING, status=ANYTHING))
    result = w.judged(w.waiting(u.crd(schema=having(spec=ANYTHING))), old, u.alpha() | {"status": {"ready": True}})
    assert (result.verdict, w.codes(result.warnings)) == ("passes", ["fields-dropped"])


def test_an_array_that_preserves_unknown_fields_keeps_those_of_its_items():
    preserving = listing({"type": "object"}) | {"x-kubernetes-preserve-unknown-fields": True}
    result = upgraded(listing(having(a=TEXT)), preserving, [{"a": "set"}])
    assert (result.verdict, w.codes(result.warnings)) == ("passes", [])


def rewritten(*objects, served=True):
    old = w.sized(INTEGER, versions=BOTH)["spec"]["versions"][0] | {"served": served}
    crd = merged(u.crd(stored=BOTH), {"spec": {"versions": [old, *w.sized()["spec"]["versions"]]}})
    snapshot = Snapshot.from_objects([crd, *objects])
    return erased_by_rewrite(snapshot.get(CRD, None, ALPHAS), snapshot)


def test_an_object_that_is_nested_too_deep_is_unknown_and_loses_no_field():
    deep = truncated(u.alpha(managedFields=[{"fieldsV1": json.loads('{"f:a":' * 300 + "{}" + "}" * 300)}]))
    result = w.judged(w.waiting(w.sized(INTEGER)), w.sized(INTEGER), deep)
    assert (result.verdict, result.blockers) == ("unknown", [])


def test_storing_objects_again_has_the_same_rule():
    assert w.codes(rewritten(u.alpha(version="v1alpha1"))) == ["fields-erased"]
    assert rewritten(u.alpha(version="v1alpha1", spec={"size": None})) == []


def test_lost_fields_of_objects_that_cannot_be_read_are_unknown():
    with pytest.raises(Unknown, match=r"loses spec\.size, and its objects could not be read"):
        rewritten(served=False)
