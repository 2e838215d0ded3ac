import json

import pytest

from repair.model.olm.csv import CSV
from repair.model.olm.subscription import Subscription
from tests.support import objects as o
from tests.support import upgrades as u
from tests.support.gaps import findings_with_gap
from tests.support.operators import with_spec
from tests.support.planning import applied, changes, findings, only, verdicts

ONLY = {"checks": "subscription-*"}
V1, V2 = "alpha.v1.0.0", "alpha.v2.0.0"
UNBOUND = [("subscription-unbound", "planned")]
AMBIGUOUS = [("subscription-ambiguous", "reported")]
ODLM = "operand-deployment-lifecycle-manager.v1.6.0"


def status_after(*objects, **settings):
    return changes(*objects, **ONLY | settings)[-1].after["status"]


def test_it_binds_to_its_own_plan_and_not_to_the_latest_in_the_namespace():
    after = status_after(o.installed(bound=False), o.installed("beta", generation=2))
    assert (after["installedCSV"], after["currentCSV"], after["state"]) == (V1, V1, "AtLatestKnown")
    assert after["installPlanRef"]["name"] == "install-alpha"
    assert after["installplan"]["uuid"] == o.uid_of("InstallPlan", "install-alpha")
    assert after["installPlanGeneration"] == 1


def test_the_plan_is_the_complete_one_with_the_highest_generation_and_then_the_newest():
    plans = [
        o.install_plan("newest", generation=1, created=o.ago(hours=1)),
        o.install_plan("right", generation=2, created=o.ago(hours=2)),
        o.install_plan("z-older", generation=2, created=o.ago(hours=3)),
        o.install_plan("failed", generation=3, phase="Failed"),
    ]
    assert status_after(o.subscription(), o.csv(), plans)["installPlanRef"]["name"] == "right"


def test_without_a_plan_it_binds_and_drops_the_reference_that_dangles():
    after = status_after(o.subscription(plan="gone"), o.csv())
    assert (after["installedCSV"], after["installPlanRef"], after["installplan"]) == (V1, None, None)


def test_a_reference_to_a_plan_that_exists_is_kept():
    assert "installPlanRef" not in status_after(
        o.subscription(plan="other"), o.csv(), o.install_plan("other", ["b.v1"])
    )


def test_a_new_reference_keeps_nothing_of_the_old_one():
    sub = o.subscription(plan="gone")
    sub["status"]["installPlanRef"]["resourceVersion"] = "77"
    objects = [sub, o.csv(), o.install_plan()]
    assert "resourceVersion" not in applied(objects, findings(objects, **ONLY))[0]["status"]["installPlanRef"]


def test_generated_by_goes_first_when_no_reference_is_left():
    first, second = changes(o.subscription(generated_by="gone"), o.csv(), **ONLY)
    assert first.after == {"metadata": {"annotations": {"olm.generated-by": None}}}
    assert second.subresource == "status"


def test_generated_by_stays_when_there_is_a_plan_to_refer_to():
    assert [
        each.subresource for each in changes(o.subscription(generated_by="gone"), o.csv(), o.install_plan(), **ONLY)
    ] == ["status"]


def test_current_csv_alone_is_still_unbound():
    assert status_after(o.subscription(current=V1), o.csv())["installedCSV"] == V1


def step(manifest):
    resource = {"kind": "ClusterServiceVersion", "name": ODLM, "manifest": json.dumps(manifest)}
    return {"plan": [{"resolving": ODLM, "resource": resource}]}


def resolver_says(message):
    return o.subscription(
        "ibm-odlm", conditions=[o.condition("ResolutionFailed", f"constraints not satisfiable: {message}")]
    )


SUB, SILENT, OURS = o.subscription("ibm-odlm"), o.csv(ODLM, package=None), o.properties("ibm-odlm")
LABEL = {"operators.coreos.com/ibm-odlm.team-a": ""}
EVIDENCE = {
    "annotation": [SUB, o.csv(ODLM, package="ibm-odlm")],
    "bundle lookup": [
        SUB,
        SILENT,
        o.install_plan(csvs=[ODLM], status={"bundleLookups": [{"identifier": ODLM, "properties": OURS}]}),
    ],
    "step": [SUB, SILENT, o.install_plan(csvs=[], status=step({"metadata": {"annotations": {o.PROPERTIES: OURS}}}))],
    "step by reference": [SUB, SILENT, o.install_plan(csvs=[], status=step({"kind": "ConfigMap", "properties": OURS}))],
    "old message": [
        resolver_says(
            f"pkgunique/ibm-odlm permits at most 1 of cat/olm/v3/x.v1.7.0, @existing/team-a//{ODLM}, x is mandatory"
        ),
        SILENT,
    ],
    "new message": [
        resolver_says(f"cat/olm/v3/x.v1.7.0 and @existing/team-a//{ODLM} originate from package ibm-odlm, more"),
        SILENT,
    ],
    "new message of three": [
        resolver_says(f"@existing/team-a//{ODLM}, c/o/v/x and c/o/v/y originate from package ibm-odlm"),
        SILENT,
    ],
    "currentCSV": [o.subscription("ibm-odlm", current=ODLM), SILENT],
    "replaces": [
        o.subscription("ibm-odlm", installed="odlm.v1.5.0"),
        o.csv(ODLM, package=None, replaces="odlm.v1.5.0"),
    ],
    "label": [SUB, o.csv(ODLM, package=None, labels=LABEL)],
    "label beside broken JSON": [SUB, o.csv(ODLM, package=None, labels=LABEL, annotations={o.PROPERTIES: "{"})],
}


@pytest.mark.parametrize("objects", EVIDENCE.values(), ids=EVIDENCE)
def test_each_kind_of_evidence_tells_the_package(objects):
    assert status_after(objects)["installedCSV"] == ODLM


NO_EVIDENCE = {
    "a similar name": [o.subscription(), o.csv(package=None)],
    "startingCSV": [o.subscription(starting=V1), o.csv(package=None)],
    "a plan's owners": [o.subscription(), o.csv(package=None), o.install_plan(owners=[o.subscription()])],
    "a plan that is not Complete": [
        SUB,
        SILENT,
        o.install_plan(csvs=[], phase="Failed", status=step({"properties": OURS})),
    ],
    "a label against the annotation": [SUB, o.csv(ODLM, package="other", labels=LABEL)],
    "currentCSV against the annotation": [o.subscription("ibm-odlm", current=ODLM), o.csv(ODLM, package="other")],
    "another package's clause": [
        resolver_says(
            f"c/o/v/x and @existing/team-a//{ODLM} originate from package other, "
            "a/b/c/d and a/b/c/e originate from package ibm-odlm"
        ),
        SILENT,
    ],
    "the clause before": [
        resolver_says(
            f"subscription other requires @existing/team-a//{ODLM}, a/b/c/d and a/b/c/e originate from package ibm-odlm"
        ),
        SILENT,
    ],
    "a longer name in the message": [
        resolver_says(f"c/o/v/x and @existing/team-a//{ODLM}-1 originate from package ibm-odlm"),
        SILENT,
    ],
    "a CSV in another namespace": [o.subscription(), o.csv(ns="team-b")],
    "a copy by its reason": [o.subscription(), o.csv(reason="Copied")],
    "a copy by its label": [o.subscription(), o.csv(labels={"olm.copiedFrom": "operators"})],
    "a copy by its annotation": [o.subscription(), o.csv(annotations={"olm.operatorNamespace": "operators"})],
}


@pytest.mark.parametrize("objects", NO_EVIDENCE.values(), ids=NO_EVIDENCE)
def test_this_is_no_ground_for_binding(objects):
    assert changes(objects, **ONLY) == []


LONG = "a" * 62 + "-one"
CUT_LABEL = {f"operators.coreos.com/{'a' * 62}": ""}


def test_a_label_is_cut_at_63_characters_and_loses_its_trailing_dash():
    assert verdicts(o.subscription("s", package=LONG), o.csv(package=None, labels=CUT_LABEL), **ONLY) == UNBOUND


def test_a_cut_label_that_fits_two_packages_binds_neither():
    subs = [o.subscription("s", package=LONG), o.subscription("t", package="a" * 62 + "-two")]
    assert verdicts(subs, o.csv(package=None, labels=CUT_LABEL), **ONLY) == AMBIGUOUS * 2


HEALTHY = {
    "a lost upgrade while another CSV of the package is being deleted": [
        *o.installed(current=V2, plan="gone"),
        o.csv("alpha.v0.9.0", deleting=True),
    ],
    "a CSV that is being deleted beside two unrelated ones": [
        o.subscription(installed=V1),
        *(o.csv(name, deleting=name == V1) for name in (V1, V2, "alpha.v3.0.0")),
    ],
    "an upgrade that has no plan reference yet": [o.subscription(installed=V1, current=V2), o.csv()],
    "a currentCSV that exists, of no known package": [
        *o.installed(current="next", plan="gone"),
        o.csv("next", package=None),
    ],
    "bound": o.installed(),
    "not yet installed": [o.subscription()],
    "a first install that awaits approval": [
        o.subscription(current=V1, plan="p"),
        o.install_plan("p", phase="RequiresApproval"),
    ],
    "an upgrade that awaits approval": [
        o.subscription(installed=V1, current=V2, plan="p"),
        o.csv(),
        o.install_plan("p", [V2], phase="RequiresApproval"),
    ],
    "a reference that lags behind the plan": [
        o.subscription(installed=V1, current=V2, plan="gone"),
        o.csv(),
        o.install_plan("p", [V2], phase="RequiresApproval"),
    ],
    "mid-upgrade": [
        o.subscription(installed=V1, current=V2, plan="gone"),
        o.csv(phase="Replacing"),
        o.csv(V2, replaces=V1, phase="Installing"),
    ],
    "a held-up upgrade with no status": [
        o.subscription(),
        o.csv(phase="Replacing"),
        o.csv(V2, replaces=V1, phase="Pending"),
    ],
    "a held-up successor of no known package": [
        o.subscription(),
        o.csv(),
        o.csv(V2, package=None, replaces=V1, phase="Pending"),
    ],
    "InstallPlanMissing while bound": [
        o.subscription(installed=V1, plan="gone", conditions=[o.condition("InstallPlanMissing")]),
        o.csv(),
    ],
    "a generated one whose plan and CSV are there": [
        o.subscription(installed=V1, generated_by="install-1", starting=V1),
        o.csv(),
        o.install_plan(),
    ],
    "a CSV that is being deleted": [o.subscription(), o.csv(deleting=True)],
    "a held-up upgrade from a CSV of no known package": [
        o.subscription(),
        o.csv(package=None, phase="Replacing"),
        o.csv(V2, replaces=V1, phase="Pending"),
    ],
    "such a predecessor that is being deleted": [
        o.subscription(),
        o.csv(package=None, deleting=True),
        o.csv(V2, replaces=V1),
    ],
    "a generated one with no startingCSV": [
        o.subscription(installed=V1, generated_by="install-1"),
        o.csv(),
        o.install_plan(),
    ],
    "a CSV in phase Deleting": [o.subscription(), o.csv(phase="Deleting")],
    "a Subscription that is being deleted": [o.subscription(deleting=True), o.csv()],
    "a twin that is being deleted": [o.subscription(), o.subscription("old", package="alpha", deleting=True), o.csv()],
    "a terminating namespace": [o.namespace(deleting=True), o.subscription(), o.csv()],
}


@pytest.mark.parametrize("objects", HEALTHY.values(), ids=HEALTHY)
def test_this_is_left_alone(objects):
    assert findings(objects, **ONLY) == []


def test_of_two_csvs_in_a_line_only_the_one_that_took_over_is_bound():
    assert status_after(o.subscription(), o.csv(phase="Replacing"), o.csv(V2, replaces=V1))["installedCSV"] == V2


UNPROVABLE = {
    "two builds, of which only one has a plan": [*o.installed(installed=f"{V1}-1")],
    "a bound CSV that names two packages": [
        o.subscription(installed=V1, current=V2),
        o.csv(package=None, labels={f"operators.coreos.com/{name}.team-a": "" for name in ("alpha", "beta")}),
        o.install_plan(status={"bundleLookups": [{"identifier": V1, "properties": o.properties("alpha")}]}),
        o.install_plan("two", status={"bundleLookups": [{"identifier": V1, "properties": o.properties("beta")}]}),
    ],
    "a Replacing CSV whose successor was deleted": [o.subscription(), o.csv(phase="Replacing")],
    "the same, while bound": [o.subscription(installed=V1, current=V2, plan="gone"), o.csv(phase="Replacing")],
    "a CSV older than the recorded one": [o.subscription(installed=V2), o.csv()],
    "1.9 against 1.10": [o.subscription(installed="alpha.v1.10.0"), o.csv("alpha.v1.9.0")],
    "older by what the plan says it replaces": [
        o.subscription(installed="alpha.v0.1.0"),
        o.csv(),
        o.install_plan(csvs=[], status={"bundleLookups": [{"identifier": "alpha.v0.1.0", "replaces": V1}]}),
    ],
    "older by the order of plans": [
        o.subscription(installed="alpha-next"),
        o.csv(),
        o.install_plan(),
        o.install_plan("two", ["alpha-next"], generation=2),
    ],
    "older than a recorded rebuild": [o.subscription(installed=f"{V1}-0.1676475747.p"), o.csv()],
    "rebuild 9 against 10": [o.subscription(installed=f"{V1}-opr-10"), o.csv(f"{V1}-opr-9")],
    "another package's CSV by its plan, and a lost upgrade": [
        o.subscription(installed=ODLM, current=V2, plan="gone"),
        SILENT,
        o.install_plan(csvs=[ODLM], status=step({"properties": OURS})),
    ],
    "no way to tell which is older": [o.subscription(installed="alpha-next"), o.csv()],
    "two Subscriptions": [o.subscription(), o.subscription("again", package="alpha"), o.csv()],
    "two unrelated CSVs": [o.subscription(), o.csv(), o.csv(V2)],
    "two unrelated CSVs, while bound": [o.subscription(installed=V1), o.csv(), o.csv(V2)],
    "two successors": [o.subscription(), o.csv(), o.csv(V2, replaces=V1), o.csv("alpha.v3.0.0", replaces=V1)],
    "a circle": [o.subscription(), o.csv(replaces=V2), o.csv(V2, replaces=V1)],
    "replaced by another package's CSV": [o.subscription(), o.csv(), o.csv("beta.v1.0.0", replaces=V1)],
    "an installedCSV of another package": [o.subscription(installed="beta.v1.0.0"), o.csv("beta.v1.0.0"), o.csv()],
}


@pytest.mark.parametrize("objects", UNPROVABLE.values(), ids=UNPROVABLE)
def test_this_is_ambiguous_and_not_written(objects):
    finding = only(objects, **ONLY)
    assert (finding.code, finding.reason, finding.changes) == ("subscription-ambiguous", "no-safe-repair", [])


def test_a_csv_that_another_subscription_records_is_never_bound():
    assert verdicts(o.subscription(), o.subscription("beta", installed=V1), o.csv(), **ONLY) == AMBIGUOUS * 2


def test_a_lost_plan_is_not_repaired_towards_a_csv_that_another_subscription_records():
    subs = [o.subscription(installed=V1, current=V2, plan="gone"), o.subscription("beta", installed=V1)]
    assert verdicts(subs, o.csv(), **ONLY) == AMBIGUOUS * 2


def test_a_rebuild_is_bound_when_its_plan_is_the_later_one():
    plans = [o.install_plan(), o.install_plan("two", [f"{V1}-0.1.p"], generation=2)]
    assert verdicts(o.subscription(installed=V1), o.csv(f"{V1}-0.1.p"), plans, **ONLY) == UNBOUND


def test_a_csv_newer_than_the_recorded_one_is_bound():
    assert verdicts(o.subscription(installed="alpha.v1.9.0"), o.csv("alpha.v1.10.0"), **ONLY) == UNBOUND


@pytest.mark.parametrize("young", ["Subscription", "ClusterServiceVersion", "InstallPlan"])
def test_the_age_runs_from_the_newest_of_subscription_csv_and_plan(young):
    objects = o.installed(bound=False)
    next(each for each in objects if each["kind"] == young)["metadata"]["creationTimestamp"] = o.ago(minutes=4)
    assert only(objects, **ONLY).outcome == "waiting"
    assert only(objects, **ONLY, min_age="4m").outcome == "planned"


def test_last_updated_and_other_packages_plans_do_not_make_it_young():
    sub = o.subscription(conditions=[])
    sub["status"]["lastUpdated"] = o.ago(seconds=1)
    assert verdicts(sub, o.csv(), o.install_plan("beta", ["beta.v1.0.0"], created=o.ago(seconds=1)), **ONLY) == UNBOUND


def test_an_upgrade_whose_plan_is_gone_is_bound_back():
    objects = [o.subscription(installed=V1, current=V2, plan="gone"), o.csv(), o.install_plan()]
    assert verdicts(objects, **ONLY) == [("subscription-plan-lost", "planned")]
    assert status_after(objects)["currentCSV"] == V1


def test_a_generated_subscription_whose_starting_csv_is_gone_gets_its_reference():
    sub = o.subscription(installed=V2, generated_by="install-1", starting=V1)
    after = status_after(sub, o.csv(V2), o.install_plan(), o.install_plan("install-2", [V2], generation=2))
    assert after["installPlanRef"]["name"] == "install-2"
    assert "installedCSV" not in after


def test_a_missing_csv_is_repaired_only_on_request_and_keeps_the_generation():
    objects = [o.subscription(installed=V1, plan="install-1"), o.install_plan()]
    assert only(objects, **ONLY).reason == "not-enabled"
    after = status_after(objects, repair="subscription-csv-missing")
    assert after == dict.fromkeys(["installedCSV", "currentCSV", "state", "installPlanRef", "installplan"])


@pytest.mark.parametrize(
    "objects",
    [[o.subscription(installed=V2, starting=V1)], [o.subscription(installed=V1), o.csv("mystery", package=None)]],
    ids=["it would downgrade", "a CSV of no known package may be it"],
)
def test_a_missing_csv_is_only_reported_when(objects):
    finding = only(objects, **ONLY, repair="subscription-csv-missing")
    assert (finding.code, finding.reason) == ("subscription-csv-missing", "no-safe-repair")


def test_a_malformed_csv_is_not_bound():
    broken = o.csv()
    broken["status"]["phase"] = ["Replacing"]
    finding = only(o.subscription(), broken, **ONLY)
    assert (finding.reason, finding.changes) == ("unknown", [])


def test_a_generated_subscription_that_has_a_reference_is_bound_back_like_any_other():
    assert status_after(o.installed(current=V2, plan="gone", generated_by="gone"))["currentCSV"] == V1


def test_a_csv_is_not_missing_while_the_other_one_that_the_status_names_exists():
    objects = [o.subscription(installed=V1, current="next"), o.csv("next", package="beta")]
    assert changes(objects, **ONLY, repair="subscription-csv-missing") == []


def test_a_version_without_a_patch_number_can_be_compared():
    assert verdicts(o.subscription(installed="alpha.v1.9"), o.csv("alpha.v1.10"), **ONLY) == UNBOUND


def test_the_same_version_under_another_name_is_no_rollback():
    assert verdicts(o.subscription(installed="renamed.v1.0.0"), o.csv(), **ONLY) == UNBOUND


def test_two_chains_are_ambiguous_though_only_one_of_them_ends_in_this_package():
    csvs = [o.csv(), o.csv(V2), o.csv("beta.v1.0.0", replaces=V2)]
    assert verdicts(o.subscription(), csvs, **ONLY) == AMBIGUOUS


@pytest.mark.parametrize("view", [CSV, Subscription])
def test_it_is_found_unbound_but_not_bound_while_only_some_of_its_neighbours_are_known(view):
    [finding] = findings_with_gap(o.installed(bound=False), view, o.NS, sampled=True, **ONLY)
    assert (finding.code, finding.reason, finding.changes) == ("subscription-unbound", "unknown", [])


def test_a_plan_is_not_called_lost_while_only_some_csvs_are_known():
    assert findings_with_gap(o.installed(plan=None, generated_by="gone"), CSV, o.NS, sampled=True, **ONLY) == []


def test_an_upgrade_is_not_bound_back_while_the_csv_that_the_installed_one_replaced_is_being_deleted():
    csvs = [o.csv("alpha.v0.9.0", deleting=True), o.csv(replaces="alpha.v0.9.0")]
    assert findings(o.subscription(installed=V1, current=V2, plan="gone"), csvs, **ONLY) == []


def test_a_successor_of_another_package_that_is_being_deleted_is_no_rival():
    rival = o.csv("beta.v1.0.0", replaces=V1, deleting=True)
    assert findings(o.subscription(), o.csv(), rival, **ONLY) == []


def test_two_unrelated_csvs_are_no_fault_while_one_of_them_is_being_deleted():
    unbound = o.installed(bound=False)
    assert verdicts(unbound, o.csv(V2), **ONLY) == AMBIGUOUS
    assert verdicts(unbound, o.csv(V2, deleting=True), **ONLY) == []


def test_a_subscription_that_records_its_own_csv_is_not_blamed_for_anothers_claim_on_it():
    found = findings(o.installed(), o.subscription("beta", installed=V1), **ONLY)
    assert [(each.code, each.name) for each in found] == [("subscription-ambiguous", "beta")]


BOUND_TO_A_COPY = [
    o.subscription(installed=V1, plan="install-1"),
    o.install_plan(status={"plan": [u.step("ClusterServiceVersion", V1, "Present", V1)]}),
]


@pytest.mark.parametrize(("targets", "is_a_copy"), [("", True), (f"other,{o.NS}", True), ("other", False)])
def test_a_subscription_that_olm_has_bound_to_a_copy_is_not_cleared(targets, is_a_copy):
    elsewhere = o.csv(ns="operators", annotations={"olm.targetNamespaces": targets})
    finding = only(BOUND_TO_A_COPY, elsewhere, repair="subscription-csv-missing", **ONLY)
    assert (not finding.changes, f"operators/{V1}" in finding.summary) == (is_a_copy, is_a_copy)


@pytest.mark.parametrize(("generation", "codes"), [(1, ["subscription-csv-missing"]), (3, [])])
def test_a_plan_that_nobody_approved_counts_as_under_way_only_until_a_later_one_comes(generation, codes):
    waiting = with_spec(o.install_plan("other", phase="RequiresApproval", generation=generation), approved=False)
    scene = [o.subscription(installed=V1, plan="install-1"), o.install_plan(generation=2), waiting]
    assert [each.code for each in findings(scene, **ONLY)] == codes


@pytest.mark.parametrize(("phase", "is_a_copy"), [("Succeeded", True), ("Failed", False)])
def test_only_a_running_operator_covers_a_namespace_and_it_does_so_from_outside_the_run(phase, is_a_copy):
    elsewhere = o.csv(ns="operators", phase=phase, annotations={"olm.targetNamespaces": ""})
    finding = only(BOUND_TO_A_COPY, elsewhere, namespace=o.NS, **ONLY)
    assert ("Delete this Subscription" in finding.advice) == is_a_copy
