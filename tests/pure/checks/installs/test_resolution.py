import pytest

from repair.olm import resolver_messages
from tests.support import objects as o
from tests.support.operators import V1, V2, channel, package_manifest, states, with_spec, with_status, words
from tests.support.planning import findings, only, verdicts

UNREFERENCED = f"clusterserviceversion {V1} exists and is not referenced by a subscription"


def failing(message, *more):
    return [o.condition("ResolutionFailed", f"constraints not satisfiable: {message}"), *more]


@pytest.mark.parametrize(
    ("message", "said"),
    [
        ("gvkunique/x.test/v1/Thing permits at most 1 of c/n/s/a.v1, c/n/s/b.v1", "a.v1 and b.v1 both provide"),
        ("pkgunique/db permits at most 1 of c/n/s/db.v1, c/n/t/db.v2", "versions of package db"),
        ("db is mandatory, db has a dependency without any candidates to satisfy it", "offers what db needs"),
        ("no operators found matching the criteria of subscription alpha", "fits Subscription alpha"),
        ("bundle c/n/s/db.v1 is deprecated", "marks db.v1 as deprecated"),
        ("error using catalog mirror (in namespace olm): rpc error", "Catalog olm/mirror does not answer"),
        ("error using catalogsource olm/mirror: rpc error", "Catalog olm/mirror does not answer"),
        ('a cycle exists in the chain of replacement beginning with "db.v1"', "in a cycle"),
        ("found duplicate entries for db.v1 in c/n", "lists db.v1 twice"),
        (
            "@existing/n//a.v1 and mirror/olm/stable/a.v1 provide A (x.test/v1)",
            "a.v1 (installed) and a.v1 (catalog olm/mirror, channel stable)",
        ),
    ],
)
def test_the_messages_of_every_version_are_understood(message, said):
    assert said in only(o.ground(), o.csv("a.v1"), o.subscription(conditions=failing(message))).summary


@pytest.mark.parametrize("piece", ["a/", "a, ", "x and y originate from package p, ", "bundle a requires an operator "])
def test_a_huge_message_is_read_and_quoted_briefly(piece):
    message = piece * 60_000
    assert len(resolver_messages.read(message)[0].summary) < 1000
    assert sum(len(bundles) for _, bundles in resolver_messages.rivals(message)) <= len(message)


def test_a_failure_has_no_age_since_olm_gives_it_none():
    finding = only(o.ground(), o.subscription(conditions=failing("something")))
    assert (finding.outcome, finding.since) == ("reported", None)
    assert (
        only(o.ground(), o.subscription(conditions=failing("something"), created=o.ago(seconds=5))).outcome == "waiting"
    )


def test_the_channels_that_exist_are_listed_from_its_own_catalog():
    message = "no operators found in channel fast of package alpha in the catalog referenced by subscription alpha"
    offers = [package_manifest(channel(), channel("beta")), package_manifest(channel("theirs"), catalog="other")]
    assert only(o.ground(), o.subscription(conditions=failing(message)), offers).advice.endswith("beta, stable.")


def test_a_ready_catalog_is_not_called_gone():
    message = "no operators found from catalog catalog in namespace far referenced by subscription alpha"
    finding = only(o.ground(), o.catalog(ns="far"), o.subscription(source_ns="far", conditions=failing(message)))
    assert finding.summary.startswith("Catalog far/catalog is READY")


@pytest.mark.parametrize("rest", ["", f", @existing/{o.NS}//{V1} and c/n/s/{V2} provide A (x.test/v1)"])
def test_a_message_that_the_objects_contradict_gets_no_harmful_advice(rest):
    objects = [o.ground(), o.installed(conditions=failing(UNREFERENCED + rest, o.condition("BundleUnpacking")))]
    assert only(*objects).advice.startswith("Change nothing")
    assert findings(*objects, o.job(failed=False, created=o.ago(minutes=1))) == []


def test_only_a_csv_that_nobody_subscribes_to_may_be_left_over():
    unbound = [o.ground(), o.subscription(conditions=failing(UNREFERENCED)), o.csv()]
    assert "delete" not in only(*unbound, checks="resolution-failed").advice
    assert (
        "delete that CSV" in only(o.ground(), o.subscription("beta", conditions=failing(UNREFERENCED)), o.csv()).advice
    )


def test_an_old_upgrade_does_not_hide_a_failure_for_ever():
    sub = o.subscription("beta", conditions=failing("bundle beta.v1 requires an operator with package: db"))
    found = findings(o.ground(), sub, o.csv(phase="Deleting"))
    assert [each.code for each in found] == ["resolution-failed", "uninstall-stuck"]


def test_a_csv_that_circles_within_seconds_is_reported_with_its_failure_and_no_age():
    recent = o.ago(seconds=2)
    history = [
        {
            "phase": phase,
            "lastTransitionTime": recent,
            "message": "install strategy failed: refused" * (phase == "Failed"),
        }
        for phase in (["InstallReady", "Failed", "Pending"] * 7)[1:]
    ]
    circling = {"phase": "Pending", "changed": recent, "status": {"conditions": history}}
    finding = only(o.csv(**circling))
    assert (finding.code, finding.outcome, finding.since) == ("csv-stuck", "reported", None)
    assert "refused" in finding.summary
    assert findings(o.csv(**circling, created=o.ago(seconds=30))) == []


def test_min_kube_version_is_said_plainly():
    message = "CSV version requirement not met: minKubeVersion (9.0.0) > server version (1.34.1)"
    unmet = [{"kind": "ClusterServiceVersion", "name": V1, "status": "PresentNotSatisfied", "message": message}]
    assert "needs Kubernetes 9.0.0 or later" in words(only(o.csv(phase="Pending", status={"requirementStatus": unmet})))


def test_a_failed_csv_blocks_its_neighbours_unless_the_group_fails_forward():
    upgrade = [o.subscription(installed=V2), o.csv(phase="Replacing"), o.csv(V2, replaces=V1, phase="Failed")]
    objects = [o.catalog(), *upgrade, *o.installed("beta")]
    forward = with_spec(o.operator_group(), upgradeStrategy="TechPreviewUnsafeFailForward")
    assert states(objects, o.operator_group())["beta"] == ("stuck", "csv-stuck")
    assert states(objects, forward) == {"alpha": ("stuck", "csv-stuck"), "beta": ("healthy",)}


def test_one_tenants_opt_out_does_not_silence_a_shared_cause():
    def tenant(ns, **meta):
        return [o.namespace(ns, **meta), o.operator_group(ns=ns), *o.installed(ns=ns, source_ns="olm")]

    finding = only(tenant("a", annotations=o.IGNORE), tenant("b"))
    assert (finding.code, finding.namespace, finding.needs_attention) == ("catalog-unavailable", "b", True)
    assert only(tenant("a", annotations=o.IGNORE), tenant("b", annotations=o.IGNORE)).opted_out
    assert verdicts(tenant("b")) == [("catalog-unavailable", "reported")]


def test_an_opt_out_is_not_passed_over_where_the_shared_cause_has_a_repair():
    failed = [o.condition("BundleUnpackFailed", "DeadlineExceeded")]
    subs = [o.subscription(conditions=failed, annotations=o.IGNORE), o.subscription("beta", conditions=failed)]
    assert only(o.ground(), subs, o.job(), repair="bundle-unpack-failed").reason == "opted-out"


@pytest.mark.parametrize("clause", ["provide Db (x.test/v1)", "originate from package db"])
@pytest.mark.parametrize("order", [list, reversed])
def test_a_dependency_that_a_subscription_keeps_on_another_version_points_to_that_subscription(clause, order):
    clauses = [
        "subscription database requires @existing/n//db.v1",
        "bundle app.v1 requires an operator with package: db and with version in range: >=2.0.0",
        f"@existing/n//db.v1 and c/n/fast/db.v2 {clause}",
    ]
    reading, _ = resolver_messages.read(", ".join(order(clauses)))
    assert reading.summary == (
        "app.v1 needs an operator with package: db and with version in range: >=2.0.0. db.v2 (catalog n/c, channel "
        "fast) would fit, but Subscription database keeps that operator on db.v1."
    )
    assert reading.advice.startswith("Set spec.channel in Subscription database")


NOTHING_FROM = f"no operators found from catalog catalog in namespace {o.NS} referenced by subscription alpha"
NO_CHANNEL = "no operators found in channel fast of package alpha in the catalog referenced by subscription alpha"


def complaining(message, sees_catalog=True, **spec):
    health = [{"catalogSourceRef": {"namespace": o.NS, "name": "catalog"}, "healthy": True}] * sees_catalog
    return with_spec(with_status(o.subscription(conditions=failing(message)), catalogHealth=health), **spec)


@pytest.mark.parametrize(
    ("objects", "fact"),
    [
        ([complaining(NOTHING_FROM), package_manifest()], f"its catalog offers {V1}"),
        ([complaining(NO_CHANNEL, channel="fast"), package_manifest(channel("fast"))], "in channel fast"),
        ([complaining(NO_CHANNEL, channel="stable")], "now asks for channel stable"),
        ([complaining(NOTHING_FROM.replace("alpha", "gone"))], "Subscription gone no longer exists"),
        ([complaining("found 2 operatorGroups, expected 1")], "one OperatorGroup now"),
        ([complaining(f"error using catalogsource {o.NS}/old: rpc error")], f"catalog {o.NS}/old no longer exists"),
    ],
)
def test_a_message_that_the_objects_contradict_is_called_out_of_date(objects, fact):
    assert fact in only(o.ground(), objects).summary.partition("out of date")[2]


@pytest.mark.parametrize(
    "objects",
    [
        [complaining(NOTHING_FROM)],
        [complaining(NOTHING_FROM, sees_catalog=False), package_manifest()],
        [complaining(NO_CHANNEL, channel="fast"), package_manifest()],
        [complaining(NO_CHANNEL, channel="fast", startingCSV="alpha.v9"), package_manifest(channel("fast"))],
    ],
    ids=["nothing offered", "not for this namespace", "another channel", "no such starting CSV"],
)
def test_a_message_that_may_still_hold_is_not(objects):
    assert "out of date" not in only(o.ground(), objects).summary


def chains(channel_name, names=f"{V2}, {V1}"):
    return (
        "a unique replacement chain within a channel is required to determine the relative order between channel "
        f'entries, but 2 replacement chains were found in channel "{channel_name}" of package "alpha": {names}'
    )


def upgraded(message, *more):
    sub = o.subscription(installed=V2, conditions=[o.condition("ResolutionFailed", message)])
    return only(o.ground(), sub, o.csv(V2, replaces=V1), *more, repair="resolution-failed")


@pytest.mark.parametrize(
    "message", [UNREFERENCED, chains(""), chains("", f"{V2}...alpha.v0.5.0, {V2}"), f"new words about {V1}, and more"]
)
def test_a_failure_that_names_a_csv_that_is_gone_is_stale_in_any_wording(message):
    finding = upgraded(message)
    assert (finding.outcome, "no longer exists" in finding.summary) == ("planned", True)


@pytest.mark.parametrize(
    "message", [chains("stable"), f"found duplicate entries for {V1} in c/n", f"new words about c/n/stable/{V1}"]
)
def test_a_catalog_may_still_have_the_csv_that_is_gone(message):
    assert upgraded(message).changes == []


def test_two_installed_csvs_are_not_blamed_on_the_catalog():
    sub = o.subscription(installed=V2, conditions=[o.condition("ResolutionFailed", chains(""))])
    finding = only(o.ground(), sub, o.csv(V2), o.csv(V1), checks="resolution-failed")
    assert (finding.changes, "several CSVs" in finding.summary) == ([], True)
