import pytest

from tests.support import objects as o
from tests.support.operators import V1, state_of, with_spec, with_status, words
from tests.support.planning import findings, only, verdicts

SUB = o.subscription(installed=V1)
OWNED = {"owned": [{"name": "things.example.test", "kind": "Thing", "version": "v1"}]}
THING = "Thing.v1.example.test"


def failed(reason, *modes):
    listed = [{"type": each, "supported": each in modes} for each in ("OwnNamespace", "AllNamespaces")]
    return with_spec(o.csv(phase="Failed", reason=reason), installModes=listed, customresourcedefinitions=OWNED)


def provider(ns, *targets):
    return with_spec(o.operator_group(ns=ns, annotations={"olm.providedAPIs": THING}), targetNamespaces=list(targets))


@pytest.mark.parametrize(
    ("csv", "said"),
    [
        (failed("UnsupportedOperatorGroup", "AllNamespaces"), "only the install mode AllNamespaces"),
        (failed("UnsupportedOperatorGroup", "AllNamespaces"), "no spec.targetNamespaces"),
        (failed("UnsupportedOperatorGroup", "OwnNamespace"), f"spec.targetNamespaces: [{o.NS}]"),
        (failed("NoTargetNamespaces"), "spec.selector"),
        (failed("CannotModifyStaticOperatorGroupProvidedAPIs"), f"Add {THING} to the annotation"),
        (failed("InterOperatorGroupOwnerConflict"), "in another namespace"),
    ],
)
def test_a_group_that_does_not_fit_is_named_with_what_would(csv, said):
    finding = only(o.ground(), SUB, csv)
    assert (finding.code, said in words(finding), "pods" in finding.advice) == ("operatorgroup-mismatch", True, False)
    assert verdicts(o.ground(), SUB, csv, skip_checks="operatorgroup-mismatch") == [("csv-stuck", "reported")]


def test_only_the_groups_that_intersect_are_named():
    others = [provider("global"), provider("near", o.NS), provider("apart", "apart")]
    summary = only(o.ground(), SUB, failed("InterOperatorGroupOwnerConflict"), others).summary
    assert f"in global, near, which provides {THING}" in summary


def test_a_missing_service_account_is_the_cause_of_an_install_that_never_starts():
    group = with_spec(o.operator_group(), serviceAccountName="installer")
    missing = with_status(group, conditions=[state_of("OperatorGroupServiceAccount", message="not found")])
    waiting = [o.subscription(current=V1, plan="p"), o.install_plan("p", phase="Installing")]
    for each in (group, missing):
        finding = only(o.catalog(), each, waiting)
        assert (finding.code, "ServiceAccount installer" in finding.advice) == ("operatorgroup-mismatch", True)
    assert findings(o.catalog(), with_status(group, serviceAccountRef={"name": "installer"}), o.installed()) == []


def test_two_groups_are_shown_with_their_ages_and_targets():
    newer = o.operator_group("second", created=o.ago(hours=3)) | {"spec": {}}
    old, new = only(o.ground(), newer, o.installed()).evidence
    assert old.startswith("OperatorGroup group is 2d old")
    assert old.endswith(f"targets {o.NS}")
    assert new.startswith("OperatorGroup second is 3h old")
    assert new.endswith("targets all namespaces")


def test_a_csv_without_a_subscription_also_needs_a_group():
    finding = only(o.csv(phase="Failed", reason="NoOperatorGroup"))
    assert (finding.code, finding.since) == ("operatorgroup-invalid", None)


def supporting(name, *modes, **fields):
    return with_spec(o.csv(name, **fields), installModes=[{"type": each, "supported": True} for each in modes])


NEEDS_ALL = failed("UnsupportedOperatorGroup", "AllNamespaces")


@pytest.mark.parametrize(
    ("other", "advice"),
    [
        (supporting("beta.v1.0.0", "OwnNamespace"), "Leave OperatorGroup group as it is. A change would fail beta"),
        (supporting("beta.v1.0.0", "OwnNamespace", "AllNamespaces"), "changes which namespaces beta.v1.0.0 watches"),
        (provider("apart", "apart"), "as it is. With all namespaces it would overlap the group in apart"),
    ],
)
def test_the_advised_group_breaks_no_other_operator(other, advice):
    assert advice in only(o.ground(), SUB, NEEDS_ALL, other, checks="operatorgroup-mismatch").advice


def test_only_the_modes_that_the_neighbours_share_are_advised():
    either = supporting(V1, "SingleNamespace", "AllNamespaces", phase="Failed", reason="UnsupportedOperatorGroup")
    neighbour = supporting("beta.v1.0.0", "OwnNamespace", "SingleNamespace")
    assert "AllNamespaces" not in only(o.ground(), SUB, either, neighbour).advice


def test_a_replaced_csv_that_the_new_group_would_fail_is_named():
    old = supporting("alpha.v0.9.0", "OwnNamespace", phase="Replacing")
    new = with_spec(NEEDS_ALL, replaces="alpha.v0.9.0")
    assert "CSV alpha.v0.9.0 then fails" in only(o.ground(), SUB, old, new).advice


def test_of_two_groups_the_one_that_fits_is_to_be_kept():
    wide = o.operator_group("wide") | {"spec": {}}
    assert only(o.ground(), wide, SUB, supporting(V1, "AllNamespaces")).advice.startswith("Keep OperatorGroup wide,")


def test_a_group_that_is_to_be_created_fits_the_operators():
    assert "(AllNamespaces)" in only(o.catalog(), SUB, supporting(V1, "AllNamespaces")).advice
