import pytest

from repair.registry import REPAIRS
from tests.support import objects as o
from tests.support import scenes
from tests.support.acceptance import scan_of
from tests.support.planning import findings, only, report

STUCK = [*o.ground()[1:], *o.installed(bound=False)]


def test_the_default_repairs_never_grow():
    assert {code.name for code, repair in REPAIRS.items() if repair.default} == {
        "subscription-unbound",
        "subscription-plan-lost",
        "apiservice-owner-stale",
        "lock-owner-gone",
        "lock-abandoned",
    }


@pytest.mark.parametrize(
    "objects",
    [[o.namespace(annotations=o.IGNORE), *STUCK], [*o.ground(), *o.installed(bound=False, annotations=o.IGNORE)]],
)
def test_an_object_or_its_namespace_can_opt_out(objects):
    finding = only(objects)
    assert (finding.outcome, finding.reason, finding.needs_attention) == ("skipped", "opted-out", False)


@pytest.mark.parametrize("field", ["annotations", "labels"])
@pytest.mark.parametrize("value", ["yes", "1", "", None, True, "until the audit ends " * 20, "not now", "falsely"])
def test_whoever_tried_to_opt_out_has_opted_out(field, value):
    mark = {field: {"olm-repair/ignore": value}}
    assert only(o.namespace(**mark), STUCK).reason == "opted-out"
    assert only(o.ground(), o.installed(bound=False, **mark)).reason == "opted-out"


@pytest.mark.parametrize("value", ["false", " False ", False, "no", "off", "0"])
def test_only_a_clear_no_does_not_opt_out(value):
    no = {"olm-repair/ignore": value}
    assert only(o.namespace(annotations=no, labels=no), STUCK).outcome == "planned"
    assert only(o.namespace(annotations=no, labels=o.IGNORE), STUCK).reason == "opted-out"


@pytest.mark.parametrize("repair", ["none", "lock-abandoned"])
def test_what_is_not_enabled_is_reported_with_the_change_it_would_make(repair):
    finding = only(STUCK, repair=repair)
    assert (finding.outcome, finding.reason, len(finding.changes)) == ("reported", "not-enabled", 1)


def test_the_cap_goes_first_to_what_blocks_something():
    found = findings(o.lease(), scenes.lost_status(), max_changes=1)
    assert [(each.code, each.reason) for each in found] == [("lock-abandoned", "cap"), ("subscription-unbound", None)]
    assert {each.reason for each in findings(o.lease(), STUCK, max_changes=0)} == {"cap"}


def test_namespaces_and_checks_can_be_picked():
    def codes(**settings):
        return [each.code for each in findings(scenes.three_faults(), **settings)]

    assert codes(namespace="storage,team-a") == ["lock-owner-gone", "subscription-unbound"]
    assert codes(exclude_namespace=["team-*", "monitoring"]) == codes(checks="lock-*") == ["lock-owner-gone"]
    assert codes(skip_checks="lock-*,subscription-unbound") == ["apiservice-owner-stale"]


def own_lease(ns=o.NS, scope="local", **age):
    return o.lease("olm-repair", ns, "", 1, renewed=o.ago(**age), annotations={"olm-repair/scope": scope})


@pytest.mark.parametrize(
    ("lease", "reason"),
    [
        (own_lease(minutes=59), "local-instance"),
        (own_lease(minutes=61), None),
        (own_lease(days=-1), None),
        (own_lease(scope="cluster", minutes=1), None),
        (own_lease("team-b", minutes=1), None),
    ],
)
def test_a_local_instances_lease_speaks_for_its_own_namespace_for_an_hour(lease, reason):
    assert only(STUCK, lease).reason == reason


def test_a_bug_in_one_check_costs_only_that_check(monkeypatch):
    monkeypatch.setattr("repair.checks.subscriptions.unbound.examine", None)
    result = report(scenes.three_faults(), errors=1)
    assert [each.code for each in result.findings] == [
        "apiservice-owner-stale",
        "lock-owner-gone",
        "operator-unexplained",
    ]
    assert ([each.verb for each in result.errors], len(result.unchecked)) == (["check"], 4)


def test_under_the_cap_the_oldest_goes_first():
    found = findings(o.lease("a"), o.lease("b", renewed=o.ago(days=3)), max_changes=1)
    assert [each.reason for each in found] == ["cap", None]


def test_under_the_cap_what_holds_up_a_neighbour_goes_before_what_holds_up_only_itself():
    crowded = [*o.installed(ns="b", bound=False), *o.installed("beta", "b")]
    found = findings(o.installed(ns="a", bound=False), crowded, max_changes=1, checks="subscription-*")
    assert [each.reason for each in found] == ["cap", None]


def test_under_the_cap_what_holds_up_its_namespace_goes_before_an_older_fault_that_holds_up_nothing():
    found = findings(o.lease(renewed=o.ago(days=9)), o.ground(), o.installed(current="v2", plan="gone"), max_changes=1)
    assert [(each.code, each.reason) for each in found] == [("lock-abandoned", "cap"), ("subscription-plan-lost", None)]


def test_only_makes_the_one_repair_that_it_names():
    found = findings(o.lease("a"), o.lease("b"), o.lease("c"), only="Lease/b")
    assert [each.reason for each in found] == ["not-chosen", None, "not-chosen"]


def test_only_makes_no_repair_if_its_name_is_in_two_namespaces():
    assert {each.reason for each in findings(o.lease("a"), o.lease("a", "team-b"), only="Lease/a")} == {"not-chosen"}


def test_upgrades_are_worked_out_only_for_a_repair_that_frees_a_namespace():
    assert only(o.lease()).upgrades == only(STUCK, o.csv("alpha.v2.0.0"), checks="subscription-*").upgrades == []


@pytest.mark.parametrize("hold", [True, False])
def test_the_check_before_a_write_looks_for_upgrades_only_if_they_can_hold_it(hold):
    scan = scan_of(STUCK, hold_upgrades=hold)
    scan.snapshot.is_recheck = True
    [case] = scan.everything().cases
    assert case.upgrades == (None if hold else ())


@pytest.mark.parametrize("opted_out", [True, False])
def test_a_young_fault_is_only_too_young_if_nothing_else_holds_it(opted_out):
    [case] = scan_of([o.namespace(annotations=o.IGNORE if opted_out else {}), *STUCK], min_age="72h").everything().cases
    assert case.outcome == "waiting"
    assert case.only_too_young == (not opted_out)
