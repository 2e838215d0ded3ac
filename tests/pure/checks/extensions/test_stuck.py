"""Deletions that hang, statuses that are not written, and the wordings of other releases."""

import pytest

from tests.support import extensions as x
from tests.support import objects as o
from tests.support.operators import converting_crd, with_status, words
from tests.support.planning import findings, only, verdicts

CACHE = "olm.operatorframework.io/cleanup-contentmanager-cache"
NO_CATALOG = 'error walking catalogs: error getting package "alpha" from catalog "retired": cache not found'
CRD = "things.convert.example.test"


def controller(ready):
    return o.deployment(x.SYSTEM, name="operator-controller-controller-manager", ready=ready)


def deleted(*finalizers, **fields):
    return [x.cluster_catalog(), x.extension(deleting=True, finalizers=list(finalizers), **fields)]


@pytest.mark.parametrize("said", [CACHE, "ClusterCatalog retired, which no longer exists"])
def test_a_deletion_that_hangs_on_a_catalog_names_both(said):
    assert said in only(deleted(CACHE, says=NO_CATALOG)).summary


@pytest.mark.parametrize(
    ("finalizer", "advice"),
    [(CACHE, "own caches"), ("foregroundDeletion", "objects that it installed"), ("example.test/x", "Find the")],
)
def test_the_advice_on_a_deletion_depends_on_whose_finalizer_it_is(finalizer, advice):
    assert advice in only(deleted(finalizer)).advice


def test_a_failure_is_not_blamed_for_the_finalizer_of_another():
    assert "retired" not in only(deleted("example.test/x", says=NO_CATALOG)).summary


def test_a_controller_that_is_down_explains_a_deletion():
    assert verdicts(deleted(CACHE), controller(0)) == [("olm-stalled", "reported")]


def test_a_deletion_gets_time():
    assert findings(deleted(CACHE, deletionTimestamp=o.ago(seconds=5))) == []


def test_an_error_of_a_catalog_that_is_gone_is_not_repeated_as_true():
    assert "no longer exists" in only(x.cluster_catalog(), x.extension(says=NO_CATALOG)).summary


CHANGED = x.extension(generation=2, written=o.ago(hours=5))
ANSWERED_SINCE = x.running("beta", created=o.ago(minutes=40))


@pytest.mark.parametrize("unanswered", [CHANGED, x.extension(observed=None)], ids=["changed", "new"])
def test_a_controller_that_has_answered_another_since_is_not_called_down(unanswered):
    assert only(unanswered, ANSWERED_SINCE, controller(1)).summary.startswith("The controller works")


@pytest.mark.parametrize(
    "objects",
    [
        [CHANGED, x.running("beta", created=o.ago(hours=6))],
        [x.extension(generation=2), ANSWERED_SINCE],
        [CHANGED, ANSWERED_SINCE, controller(0)],
    ],
    ids=["answered before", "the change has no time", "down by now"],
)
def test_any_other_answer_does_not_show_that_it_works(objects):
    assert verdicts(*objects) == [("olm-stalled", "reported")]


def test_a_pending_release_is_repaired_in_the_wording_of_openshift_4_18():
    says = 'another operation (install/upgrade/rollback) is in progress for resolved bundle "a.v2" with version "2.0.0"'
    stuck = x.extension(says=says)
    found = verdicts(stuck, x.record(stuck, 1, "pending-install"), repair="extension-release-pending")
    assert found == [("extension-release-pending", "planned")]


def collision(what, owner="nil"):
    return f'revision object collisions in phase 2\nObject {what}\nAction: "Collision"\nConflicting Owner: {owner}\n'


def test_a_collision_names_the_object_and_its_owner():
    crd = converting_crd(None, labels={}, annotations={"meta.helm.sh/release-name": "shop"})
    stuck = x.extension(says=collision(f"CustomResourceDefinition.apiextensions.k8s.io/v1 /{CRD}"))
    assert f"{CRD} already exists, and belongs to Helm release shop" in only(stuck, crd).summary


def test_the_owner_of_an_object_that_is_never_read_comes_from_the_message():
    stuck = x.extension(says=collision("Secret.v1 team-a/key", "&OwnerReference{Kind:Vault,Name:main,UID:1,}"))
    assert only(stuck).summary == "Secret team-a/key already exists, and belongs to Vault main."


def test_a_rollout_that_does_not_finish_names_what_is_not_ready():
    probe = x.condition("Available", "ProbeFailure", "Object Issuer.example.test/v1 team-a/ca: not Ready", "False")
    stuck = x.extension(says="Revision 2.0.0 is rolling out.", reason="RollingOut")
    assert "team-a/ca: not Ready" in words(only(with_status(stuck, activeRevisions=[{"conditions": [probe]}])))


def test_an_account_that_is_there_by_now_is_not_called_missing():
    stuck = x.extension(says='service account "installer" not found')
    assert "it exists by now" in only(stuck, o.make("v1", "ServiceAccount", "installer", o.NS, {})).summary
