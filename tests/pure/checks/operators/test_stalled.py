import pytest

from tests.support import objects as o
from tests.support.operators import V1, V2, failing_pod, running, states, with_status, words
from tests.support.planning import findings, only, verdicts


def controller(ready, ns="olm", name="catalog-operator"):
    return o.deployment(ns, o.container(), name=name, ready=ready)


def upgrading(**plan):
    return [o.subscription(installed=V1, current=V2, plan="p"), o.csv(), o.install_plan("p", [V2], **plan)]


@pytest.mark.parametrize(
    "objects",
    [[o.subscription()], [o.csv(phase=None)], upgrading(phase="Installing"), upgrading(phase="RequiresApproval")],
    ids=["Subscription", "CSV", "plan", "approved plan"],
)
def test_what_olm_never_gets_to_shows_that_it_has_stalled(objects):
    assert verdicts(o.ground(), objects) == [("olm-stalled", "reported")]


def test_with_a_min_age_of_zero_only_what_olm_has_just_made_itself_gets_a_moment():
    now = o.ago(seconds=2)
    assert verdicts(o.ground(), o.subscription(created=now), min_age="0s") == [("olm-stalled", "reported")]
    assert verdicts(o.ground(), running()[0], o.csv(phase=None, created=now), min_age="0s") == []
    assert verdicts(o.ground(), upgrading(phase="Installing", created=now), min_age="0s") == []


def test_a_plan_that_gives_a_message_is_not_a_stall():
    objects = upgrading(phase="Installing", status={"message": "forbidden"})
    assert "olm-stalled" not in [each.code for each in findings(o.ground(), objects)]


def test_many_victims_make_one_finding_that_holds_back_no_repair():
    victims = [[*o.ground(ns), o.subscription(ns, ns)] for ns in ("a", "b", "c")]
    found = findings(*victims, o.ground(), running(bound=False), controller(0))
    assert [(each.code, each.outcome) for each in found] == [
        ("olm-stalled", "reported"),
        ("subscription-unbound", "planned"),
    ]
    assert [each.name for each in found[0].blocks] == ["a", "b", "c"]


def test_a_catalog_that_olm_never_looked_at_is_not_blamed():
    objects = [o.operator_group(), o.catalog() | {"status": {}}, o.subscription()]
    assert verdicts(objects) == [("olm-stalled", "reported")]
    assert verdicts(objects, skip_checks="olm-stalled") == [("catalog-unavailable", "reported")]


def test_a_controller_that_is_down_is_named_with_its_cause():
    pod = failing_pod("CrashLoopBackOff", name="catalog-operator", ns="olm")
    finding = only(o.ground(), o.subscription(), controller(0), pod)
    assert (finding.kind, finding.name) == ("Deployment", "catalog-operator")
    assert "CrashLoopBackOff" in finding.summary


def test_a_controller_that_is_down_is_a_finding_before_it_has_a_victim():
    assert verdicts(o.ground(), running(), controller(0)) == [("olm-stalled", "reported")]
    assert states(o.ground(), running(), controller(0)) == {"alpha": ("healthy",)}
    assert findings(controller(1), controller(0, ns="shop")) == []


def test_a_controller_that_runs_may_still_hang():
    assert "may hang" in words(only(o.ground(), o.subscription(), controller(1)))


def test_a_subscription_with_any_status_was_touched():
    assert verdicts(o.ground(), with_status(o.subscription(), lastUpdated=o.OLD)) == [
        ("operator-unexplained", "reported")
    ]


def test_a_plan_that_waited_for_days_and_was_just_approved_is_no_stall():
    approved = upgrading(phase="Installing", written=o.ago(seconds=2))
    assert states(o.ground(), approved) == {"alpha": ("progressing",)}
    started = upgrading(phase="Installing", written=o.ago(seconds=2), status={"startTime": o.OLD})
    assert verdicts(o.ground(), started) == [("olm-stalled", "reported")]


def elsewhere(ready=0, labels=None, **container):
    program = o.container() | {"command": ["/bin/catalog"]} | container
    return o.deployment("clusters-blue", program, name="catalog-operator", ready=ready, labels=labels)


def test_olm_in_a_namespace_of_any_name_is_known_by_its_program():
    assert verdicts(elsewhere()) == [("olm-stalled", "reported")]


@pytest.mark.parametrize(
    "hosted",
    [
        elsewhere(labels={"hypershift.openshift.io/managed-by": "control-plane-operator"}),
        elsewhere(env=[{"name": "KUBECONFIG", "value": "/etc/kubeconfig"}]),
        elsewhere(args=["--kubeconfig", "/etc/kubeconfig"]),
    ],
    ids=["label", "variable", "flag"],
)
def test_the_olm_of_a_hosted_cluster_is_not_this_clusters(hosted):
    assert findings(hosted) == []


def test_a_stopped_look_alike_does_not_count_beside_the_real_one():
    assert findings(controller(1), elsewhere()) == []


def test_a_running_look_alike_does_not_hide_that_the_real_one_is_down():
    assert only(controller(0), elsewhere(ready=1)).namespace == "olm"
