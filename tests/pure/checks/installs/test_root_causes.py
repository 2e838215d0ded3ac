import pytest

from tests.support import objects as o
from tests.support.planning import changes, findings, only, verdicts

V1, V2 = "alpha.v1.0.0", "alpha.v2.0.0"
FAILED = [o.condition("ResolutionFailed", "constraints not satisfiable: something")]
UNPACK = [o.condition("BundleUnpackFailed", "DeadlineExceeded")]
REFERENCED = "in the catalog referenced by subscription beta, subscription beta exists"


def test_a_healthy_cluster_is_silent():
    assert findings(o.ground(), o.installed(), o.installed("beta"), min_age="0s") == []


@pytest.mark.parametrize(
    ("message", "summary"),
    [
        (
            f"no operators found in package beta {REFERENCED}",
            "Subscription beta asks for package beta, which is not in its catalog.",
        ),
        (
            f"no operators found in channel fast of package beta {REFERENCED}",
            "Subscription beta asks for channel fast, which package beta does not have.",
        ),
        (
            f"no operators found with name beta.v9 in channel fast of package beta {REFERENCED}",
            "Subscription beta starts from beta.v9, which is not in channel fast of package beta.",
        ),
        (
            "c/n/stable/a.v1 and @existing/n//b.v1 provide Thing (x.test/v1), more",
            "a.v1 and b.v1 both provide the API Thing (x.test/v1), and only one operator in a namespace may.",
        ),
        (
            "bundle a.v1 requires an operator with package: db and with version in range: >=2, subscription a exists",
            "a.v1 needs an operator with package: db and with version in range: >=2, "
            "and no catalog that the namespace "
            "can see offers one that fits.",
        ),
        (
            "failed to populate resolver cache from source community/olm: rpc error",
            "Catalog community/olm does not answer, and OLM resolves nothing while any catalog that it can use is "
            "down.",
        ),
        ("{odd} words", "OLM cannot work out what to install here: {odd} words."),
    ],
)
def test_the_resolvers_message_is_put_into_plain_words_once(message, summary):
    conditions = [o.condition("ResolutionFailed", f"constraints not satisfiable: {message}")]
    subs = [*o.installed(conditions=conditions), o.subscription("beta", conditions=conditions)]
    finding = only(o.ground(), subs, o.csv("b.v1"))
    assert (finding.code, finding.name, finding.summary) == ("resolution-failed", "alpha", summary)
    assert [each.name for each in finding.blocks] == ["beta"]


def test_the_resolver_may_fail_during_an_upgrade():
    upgrade = [o.csv(phase="Replacing"), o.csv(V2, replaces=V1, phase="Installing", changed=o.ago(seconds=5))]
    assert findings(o.ground(), o.subscription(installed=V2, conditions=FAILED), upgrade) == []


def test_a_held_up_upgrade_is_one_finding_on_the_newest_csv():
    unmet = {
        "requirementStatus": [{"kind": "CustomResourceDefinition", "name": "things.x.test", "status": "NotPresent"}]
    }
    upgrade = [o.csv(phase="Replacing"), o.csv(V2, replaces=V1, phase="Pending", status=unmet)]
    finding = only(
        o.ground(), o.subscription(installed=V2, conditions=FAILED), o.installed("beta", conditions=FAILED), upgrade
    )
    assert (finding.code, finding.name, [each.name for each in finding.blocks]) == ("csv-stuck", V2, ["alpha", "beta"])
    assert "things.x.test" in finding.summary


def test_a_csv_that_circles_through_phases_is_stuck_since_it_last_succeeded():
    times = [
        ("Succeeded", o.OLD),
        ("Failed", o.ago(hours=3)),
        ("Pending", o.ago(minutes=2)),
        ("Installing", o.ago(minutes=1)),
    ]
    history = {"conditions": [{"phase": phase, "lastTransitionTime": time} for phase, time in times]}
    finding = only(o.csv(phase="Installing", changed=o.ago(minutes=1), status=history))
    assert (finding.code, (o.NOW - finding.since).total_seconds()) == ("csv-stuck", 3 * 3600)


def test_a_lock_explains_the_csv_whose_pod_waits_for_it():
    installing = o.csv(phase="Installing")
    installing["spec"]["install"]["spec"] = {"deployments": [{"name": "alpha"}]}
    objects = [installing, o.config_map(owners=[o.pod()]), o.pod("alpha-7d9f8c6b5-bbbbb")]
    assert verdicts(objects) == [("lock-owner-gone", "planned")]


def test_a_cause_in_one_namespace_hides_nothing_in_another():
    objects = [o.ground(), o.installed(bound=False), o.ground("b"), o.installed(ns="b", conditions=FAILED)]
    assert [each.code for each in findings(*objects)] == ["resolution-failed", "subscription-unbound"]


def test_a_shared_catalog_that_is_down_is_reported_once():
    users = [
        [o.operator_group(ns=ns), *o.installed(name, ns, source_ns="olm", conditions=FAILED)]
        for name, ns in (("beta", "a"), ("alpha", "b"))
    ]
    finding = only(o.catalog(ns="olm", state="TRANSIENT_FAILURE"), *users)
    assert (finding.code, finding.name, [each.name for each in finding.blocks]) == (
        "catalog-unavailable",
        "alpha",
        ["beta"],
    )


def test_a_namespace_without_an_operatorgroup_is_the_cause_and_its_csvs_are_not():
    finding = only(o.catalog(), o.subscription(installed=V1), o.csv(phase="Pending"))
    assert (finding.code, finding.kind, finding.namespace, finding.name) == (
        "operatorgroup-invalid",
        "Namespace",
        None,
        "team-a",
    )


def test_a_failed_plan_of_two_subscriptions_is_one_finding_that_quotes_it():
    subs = [o.subscription(name, current=f"{name}.v1.0.0", plan="p") for name in ("alpha", "beta")]
    finding = only(o.ground(), subs, o.install_plan("p", phase="Failed", status={"message": "bad step"}))
    assert (finding.code, finding.evidence, len(finding.blocks)) == (
        "installplan-failed",
        ["Its message is: bad step"],
        2,
    )


def test_an_old_failed_plan_that_nobody_waits_on_is_no_fault():
    assert findings(o.ground(), o.installed(), o.install_plan("old", phase="Failed")) == []


def test_only_failed_unpack_jobs_in_the_catalogs_namespace_are_deleted():
    jobs = [
        o.job("labelled", "olm"),
        o.job("older", "olm", labels=None, owners=[o.config_map()]),
        o.job("running", "olm", failed=False),
        o.job("backup", "olm", labels=None),
        o.job("other", "olm", labels=None, owners=[o.config_map()], container_name="main"),
        o.job("elsewhere"),
    ]
    objects = [o.operator_group(), o.catalog(ns="olm"), o.subscription(source_ns="olm", conditions=UNPACK), *jobs]
    assert [each.name for each in changes(objects, repair="bundle-unpack-failed")] == ["labelled", "older"]
    assert changes(objects, repair="bundle-unpack-failed", exclude_namespace="olm") == []
    assert changes(objects, repair="bundle-unpack-failed", namespace="team-a") == []
    assert only(objects, o.namespace("olm", annotations=o.IGNORE), repair="bundle-unpack-failed").reason == "opted-out"


@pytest.mark.parametrize("kind", ["Validating", "Mutating"])
def test_only_an_olm_webhook_that_fails_closed_without_its_service_is_dead(kind):
    assert verdicts(o.webhook(kind=kind)) == [("webhook-dead", "reported")]
    assert findings(o.webhook(kind=kind), o.service("hook")) == []
    assert findings(o.webhook(kind=kind, policy="Ignore")) == []
    assert findings(o.webhook(kind=kind, labels=None)) == []


def test_an_upgrade_does_not_hide_what_no_upgrade_causes():
    wrong = [o.condition("ResolutionFailed", f"no operators found in package beta {REFERENCED}")]
    objects = [
        o.subscription("beta", conditions=wrong),
        o.csv(phase="Replacing"),
        o.csv(V2, replaces=V1, phase="Installing", changed=o.ago(seconds=5)),
    ]
    assert verdicts(o.ground(), objects) == [("resolution-failed", "reported")]


def test_a_catalog_that_keeps_reconnecting_is_not_young_and_nor_does_a_new_victim_make_it_so():
    flapping = o.catalog(state="TRANSIENT_FAILURE")
    flapping["status"]["connectionState"]["lastConnect"] = o.ago(seconds=40)
    subs = [o.subscription("a", created=o.ago(seconds=10)), o.subscription("b", conditions=FAILED)]
    assert verdicts(o.operator_group(), flapping, subs) == [("catalog-unavailable", "reported")]
    assert verdicts(o.operator_group(), flapping, o.subscription()) == [("catalog-unavailable", "waiting")]
