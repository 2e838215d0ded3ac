import pytest

from tests.support import objects as o
from tests.support.operators import JUST_NOW, V1, held_namespace, states, with_spec, words
from tests.support.planning import changes, findings, only, verdicts

CLEANUP = ["operators.coreos.com/csv-cleanup"]


def owner(targets, **meta):
    made = o.csv("things.v1.0.0", "operators", annotations={"olm.targetNamespaces": targets}, **meta)
    return with_spec(made, customresourcedefinitions={"owned": [{"name": "things.example.test"}]})


def test_a_csv_that_its_finalizer_holds_is_reported_with_what_removing_it_leaves():
    held = o.csv(deleting=True, finalizers=CLEANUP)
    assert states(held) == {V1: ("stuck", "uninstall-stuck")}
    assert all(each in words(only(held)) for each in ("csv-cleanup", "ClusterRoles"))
    assert changes(held) == []


def test_a_csv_is_reported_in_a_terminating_namespace_too():
    assert verdicts(held_namespace(CLEANUP[0]), o.csv(deleting=True, finalizers=CLEANUP)) == [
        ("uninstall-stuck", "reported")
    ]


def test_a_namespace_that_a_gone_operators_finalizer_holds_is_reported():
    finding = only(held_namespace())
    assert (finding.code, finding.kind, finding.name) == ("uninstall-stuck", "Namespace", o.NS)
    assert all(each in words(finding) for each in ("example.test/cleanup", "things.example.test", "leave behind"))


@pytest.mark.parametrize(("targets", "found"), [("", 0), (f"a,{o.NS}", 0), ("elsewhere", 1)])
def test_only_an_operator_that_watches_the_namespace_can_still_clean_up(targets, found):
    assert len(findings(held_namespace(), owner(targets))) == found


def test_kubernetes_own_finalizers_a_young_deletion_and_an_excluded_namespace_are_left_alone():
    young = held_namespace()
    young["metadata"]["deletionTimestamp"] = JUST_NOW
    assert findings(held_namespace("kubernetes.io/pvc-protection", "persistentvolumeclaims.")) == []
    assert findings(young) == []
    assert findings(held_namespace(), exclude_namespace=o.NS) == []
    assert findings(held_namespace(), namespace="other") == []
    assert len(findings(held_namespace(), namespace=o.NS)) == 1


def test_a_csv_that_does_not_go_does_not_hide_its_dead_api():
    objects = [o.api_service(V1), o.csv(claims=True, deleting=True, finalizers=CLEANUP)]
    assert [each.code for each in findings(objects)] == ["apiservice-dead", "uninstall-stuck"]


def test_a_finalizer_of_openshift_itself_is_left_alone():
    assert findings(held_namespace("openshift.io/legacy-token", "secrets.")) == []


@pytest.mark.parametrize("resource", ["secrets.", "deployments.apps", "routes.route.openshift.io"])
def test_no_operator_is_blamed_for_a_kind_of_the_platform(resource):
    assert "operator" not in words(only(held_namespace(resource=resource)))
