import pytest

from tests.support import objects as o
from tests.support.operators import V1, V2, states, with_spec, with_status, workload
from tests.support.planning import findings, only
from tests.support.pods import pod
from tests.support.upgrades import ALPHAS, crd, using

V3 = "alpha.v3.0.0"


@pytest.mark.parametrize(
    ("message", "summary", "advice"),
    [
        ("conflicting CRD owner in namespace", "beta.v1.0.0 in this namespace owns", "Uninstall one"),
        ("webhook rules cannot include the OLM group", "the OLM group", "corrected bundle"),
        ("install strategy invalid: unrecognized install strategy", "unrecognized", "corrected bundle"),
        ("install timeout", "install timeout", "pods"),
    ],
)
def test_the_advice_points_to_the_pods_only_where_olm_got_as_far_as_them(message, summary, advice):
    finding = only(o.ground(), using(o.csv(phase="Failed", message=message)), using(o.csv("beta.v1.0.0")))
    assert (summary in finding.summary, advice in finding.advice) == (True, True)


DELEGATOR = "alpha-service-system:auth-delegator"


def cannot_create(resource, name):
    message = f'install strategy failed: {resource}.rbac.authorization.k8s.io "{name}" already exists'
    return [*o.ground(), o.csv(phase="Failed", message=message)]


def binding(kind, name, ns=None, **meta):
    return o.make("rbac.authorization.k8s.io/v1", kind, name, ns, {}, **meta)


@pytest.mark.parametrize(
    ("kind", "name", "ns"),
    [("ClusterRoleBinding", DELEGATOR, None), ("RoleBinding", "a-auth-reader", "kube-system"), ("Role", "a", o.NS)],
)
def test_an_object_that_olm_cannot_see_comes_with_the_command_that_labels_it(kind, name, ns):
    advice = only(cannot_create(f"{kind.lower()}s", name), binding(kind, name, ns)).advice
    assert f"{name} {f'-n {ns} ' if ns else ''}olm.managed=true" in advice


def test_an_object_that_has_the_label_is_not_said_to_lack_it():
    labelled = binding("ClusterRoleBinding", DELEGATOR, labels={"olm.managed": "true"})
    assert "has the label" in only(cannot_create("clusterrolebindings", DELEGATOR), labelled).advice


ROUND = ("Succeeded", "Failed", "Pending", "InstallReady", "Installing")


def circling(phase, reason="APIServiceResourceIssue", message="found the serving cert not active", step=1, rest=0):
    """Twenty changes of phase, `step` seconds apart. The last was `rest` seconds ago."""
    phases = (ROUND * 5)[ROUND.index(phase) + 1 :][:20]
    history = [
        {"phase": each, "lastTransitionTime": o.ago(seconds=rest + step * (19 - index))}
        | ({"reason": reason, "message": message} if each == "Failed" else {})
        for index, each in enumerate(phases)
    ]
    made = o.csv(phase=phase, changed=o.ago(seconds=rest), status={"conditions": history})
    return [*o.ground(), with_spec(made, webhookdefinitions=[{"deploymentName": "hook"}])]


@pytest.mark.parametrize("phase", ROUND)
def test_a_csv_that_goes_round_its_phases_is_stuck_in_each_of_them(phase):
    assert states(circling(phase)) == {V1: ("stuck", "csv-stuck")}


def test_a_loop_on_a_certificate_names_its_secret():
    assert f"Secret hook-service-cert in {o.NS}" in only(circling("Succeeded")).advice


def test_any_other_loop_quotes_its_history():
    assert "webhooks not" in only(circling("Succeeded", "ComponentUnhealthy", "webhooks not installed")).summary


@pytest.mark.parametrize("history", [{"rest": 600}, {"step": 3600}], ids=["it has ended", "it took days"])
def test_a_full_history_alone_is_no_loop(history):
    assert findings(circling("Succeeded", **history)) == []


@pytest.mark.parametrize(
    ("pods", "found"),
    [([pod(age=2)], []), ([pod(changed=2)], []), ([pod()], ["csv-stuck"]), ([], ["csv-stuck"])],
    ids=["replaced", "lost readiness", "steady", "none is seen"],
)
def test_outages_are_a_loop_of_the_csv_unless_its_pods_explain_them(pods, found):
    flapping = circling("Succeeded", "ComponentUnhealthy", "APIServices not installed")
    assert [each.code for each in findings(flapping, workload(), pods, checks="csv-stuck")] == found


@pytest.mark.parametrize(("entries", "state"), [(15, ("stuck", "csv-stuck")), (10, ("unmanaged",))])
def test_three_rounds_are_a_loop_before_the_history_is_full(entries, state):
    *ground, csv = circling("Succeeded")
    assert states(ground, with_status(csv, conditions=csv["status"]["conditions"][-entries:])) == {V1: state}


def chain(*phases, **last):
    names = [V1, V2, V3][: len(phases)]
    return [
        o.csv(name, phase=phase, replaces=before, **last if name == names[-1] else {})
        for before, name, phase in zip([None, *names], names, phases, strict=False)
    ]


@pytest.mark.parametrize("oldest", ["Replacing", "Pending"])
def test_old_csvs_that_olm_never_removes_can_be_deleted(oldest):
    finding = only(o.ground(), o.subscription(installed=V3), chain(oldest, "Replacing", "Succeeded"))
    assert finding.advice.startswith(f"Delete {V1}, {V2}, in that order")


def test_old_csvs_are_to_be_deleted_from_the_oldest_on_and_not_in_order_of_name():
    ninth, tenth, last = "alpha.v1.9.0", "alpha.v1.10.0", "alpha.v1.11.0"
    csvs = [
        o.csv(ninth, phase="Replacing"),
        o.csv(tenth, phase="Replacing", replaces=ninth),
        o.csv(last, replaces=tenth),
    ]
    assert only(o.ground(), csvs).advice.startswith(f"Delete {ninth}, {tenth}, in that order")


def test_old_csvs_without_a_subscription_are_one_finding_too():
    assert only(o.ground(), chain("Replacing", "Replacing", "Succeeded")).name == V1


def test_olm_gets_time_to_remove_an_old_csv():
    assert findings(o.ground(), chain("Replacing", "Succeeded", changed=o.ago(seconds=5)), checks="csv-stuck") == []


def test_old_csvs_are_not_to_be_deleted_while_the_newest_fails():
    assert only(o.ground(), o.subscription(installed=V3), chain("Replacing", "Replacing", "Failed")).name == V3


def unserved(name=V1, **fields):
    unmet = {"kind": "CustomResourceDefinition", "name": ALPHAS, "status": "NotPresent"}
    status = {"requirementStatus": [unmet | {"message": "CRD version not served"}]}
    return using(o.csv(name, phase="Pending", status=status, **fields), "v1alpha1")


WAITING = using(o.csv(V2, phase="Pending", replaces=V1))


def test_an_old_csv_whose_version_is_not_served_is_the_cause_of_the_upgrade_that_waits():
    finding = only(o.ground(), o.subscription(installed=V2), unserved(), WAITING, crd())
    assert f"version v1alpha1 of CRD {ALPHAS}" in finding.summary
    assert finding.advice.startswith(f"Delete CSV {V1}")


@pytest.mark.parametrize(("plan", "cause"), [("Complete", V1), ("Installing", V2)])
def test_what_the_new_csv_lacked_before_its_plan_finished_does_not_count(plan, cause):
    message = "Service account is owned by another ClusterServiceVersion"
    unmet = {"kind": "ServiceAccount", "name": "alpha", "status": "PresentNotSatisfied", "message": message}
    new = o.csv(V2, phase="Pending", replaces=V1, status={"requirementStatus": [unmet]})
    assert only(unserved(), new, crd(), o.install_plan(csvs=[V2], phase=plan), checks="csv-stuck").name == cause


def test_an_old_csv_that_has_failed_holds_the_new_one_too():
    assert only(o.ground(), chain("Failed", "Pending")).name == V1


def test_an_old_csv_is_not_to_be_deleted_for_one_that_could_not_start():
    assert "Delete" not in only(o.ground(), unserved(), unserved(V2, replaces=V1), crd()).advice


def test_the_copy_elsewhere_that_moved_the_crd_on_is_named():
    finding = only(o.ground(), unserved(), using(o.csv(V3, "team-b")), crd(), checks="csv-stuck")
    assert f"team-b/{V3}" in finding.summary


def test_a_version_that_is_served_again_is_not_called_missing():
    assert "it does by now" in only(o.ground(), unserved(), crd(versions=("v1alpha1", "v1"))).summary


def test_a_requirement_that_is_there_by_now_is_not_called_missing():
    unmet = {"kind": "CustomResourceDefinition", "name": ALPHAS, "status": "NotPresent"}
    waiting = o.csv(phase="Pending", status={"requirementStatus": [unmet | {"message": "CRD is not present"}]})
    assert "it exists by now" in only(o.ground(), waiting, crd()).summary


@pytest.mark.parametrize(("phase", "advice"), [("Succeeded", "Delete this CSV"), ("Failed", "Install its successor")])
def test_a_csv_whose_successor_is_gone_can_go_only_if_a_later_one_runs(phase, advice):
    found = findings(o.ground(), o.csv(phase="Replacing"), o.csv(V3, phase=phase, replaces=V2))
    assert advice in found[0].advice
