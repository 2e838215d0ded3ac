import pytest

from repair import Snapshot, plan
from repair.model.olm.operatorgroup import OperatorGroup
from tests.support import objects as o
from tests.support import pods as p
from tests.support.operators import (
    JUST_NOW,
    V1,
    V2,
    deployed_csv,
    running,
    state_of,
    states,
    with_spec,
    with_status,
    words,
    workload,
)
from tests.support.planning import findings, only, report
from tests.support.saved import from_path
from tests.support.scenes import CAPTURES, capture, dead_leader

SUB, CSV, PLAN, DEPLOYMENT = running()
UNEXPLAINED = {"alpha": ("stuck", "operator-unexplained")}


def test_a_healthy_operator_has_every_field():
    sub = SUB | {"spec": SUB["spec"] | {"channel": "stable"}}
    [entry] = report(o.ground(), sub, CSV, DEPLOYMENT).to_dict()["operators"]
    names = {"namespace": o.NS, "package": "alpha", "subscription": "alpha", "csv": V1, "extension": None}
    names |= {"running": "1.0.0", "available": None, "approval": "Automatic", "pin": None}
    assert entry == names | {"version": "1.0.0", "channel": "stable", "state": "healthy", "findings": [], "cause": ""}


def test_a_csv_without_a_subscription_is_unmanaged_and_a_copy_is_no_operator():
    copy = o.csv("global.v1.0.0", reason="Copied")
    assert states(o.ground(), CSV, DEPLOYMENT, copy) == {V1: ("unmanaged",)}
    assert states(o.ground(), CSV) == {V1: ("stuck", "operator-unexplained")}


@pytest.mark.parametrize(
    "other",
    [
        o.csv(V2),
        o.csv("renamed.v2.0.0", package=None, replaces=V1),
        o.csv("odd.v2.0.0", package=None, labels={f"operators.coreos.com/alpha.{o.NS}": ""}),
    ],
    ids=["package", "chain", "label"],
)
def test_a_csv_of_the_package_or_the_chain_is_part_of_the_subscriptions_entry(other):
    assert {name: state[0] for name, state in states(o.ground(), running(), other).items()} == {"alpha": "stuck"}


@pytest.mark.parametrize(
    ("objects", "seen"),
    [
        ([SUB, CSV], "Deployment alpha does not exist"),
        ([SUB, deployed_csv(deployments=["alpha", "second"]), DEPLOYMENT], "Deployment second does not exist"),
        ([SUB, CSV, workload(ready=0)], "Deployment alpha is not available"),
        ([SUB, CSV, with_status(DEPLOYMENT, readyReplicas=0, availableReplicas=0)], "is not available"),
        ([SUB, CSV, workload(conditions=[state_of("Progressing", "False", "ProgressDeadlineExceeded")])], "rollout"),
        ([SUB, deployed_csv(claims=True), DEPLOYMENT], f"APIService {o.API} does not exist"),
        ([SUB, deployed_csv(phase="Unknown"), DEPLOYMENT], f"CSV {V1} is Unknown"),
        ([with_status(SUB, state="UpgradeAvailable"), CSV, DEPLOYMENT], "UpgradeAvailable"),
        ([o.subscription(conditions=[o.condition("BundleUnpacking")])], "nothing is installed"),
    ],
)
def test_an_operator_that_fails_one_proof_is_stuck_and_the_finding_says_which(objects, seen):
    assert states(o.ground(), objects) == UNEXPLAINED
    assert seen in words(only(o.ground(), objects))


@pytest.mark.parametrize(
    "objects",
    [
        [o.subscription(created=o.ago(minutes=1))],
        [SUB, deployed_csv(phase=None, created=o.ago(minutes=1))],
        [SUB, deployed_csv(phase="Installing", changed=JUST_NOW), workload(ready=0, since=JUST_NOW)],
        [SUB, deployed_csv(deletionTimestamp=JUST_NOW), DEPLOYMENT],
        [
            o.subscription(installed=V1, current=V2, plan="new"),
            *(CSV, DEPLOYMENT),
            o.install_plan("new", [V2], phase="Installing", created=o.ago(minutes=8)),
        ],
        [o.subscription(conditions=[o.condition("BundleUnpacking")]), o.job(failed=False, created=o.ago(minutes=8))],
    ],
    ids=["new", "new CSV", "installing", "removal", "plan within OLM's deadline", "unpack within OLM's deadline"],
)
def test_a_young_step_is_progressing_but_not_with_a_min_age_of_zero(objects):
    assert (states(o.ground(), objects), findings(o.ground(), objects)) == ({"alpha": ("progressing",)}, [])
    state, *codes = states(o.ground(), objects, min_age="0s")["alpha"]
    assert (state, len(codes)) == ("stuck", 1)


def test_a_real_upgrade_is_progressing_while_it_is_young():
    young = states(capture("mid-upgrade.healthy"), min_age="36000d")
    assert young == {"alpha": ("progressing",), "beta": ("healthy",)}


def test_a_real_upgrade_does_not_show_that_olm_has_stalled_until_olm_has_had_time():
    just_saved = from_path(CAPTURES / "mid-upgrade.healthy.json", min_age="0s")
    assert (just_saved.findings, just_saved.operators[0].state) == ([], "progressing")
    assert only(capture("mid-upgrade.healthy")).code == "olm-stalled"


def test_a_plan_that_waits_for_a_person_is_no_finding():
    assert states(capture("awaiting-approval.healthy"), min_age="0s") == {"alpha": ("awaiting-approval",)}


def test_a_lingering_unpack_condition_proves_nothing():
    assert states(o.ground(), running(conditions=[o.condition("BundleUnpacking")])) == {"alpha": ("healthy",)}


def test_a_neighbour_that_a_fault_blocks_is_stuck_and_one_elsewhere_is_not():
    found = states(o.ground(), running(bound=False), running("beta"), o.ground("b"), running("gamma", "b"))
    stuck = ("stuck", "subscription-unbound")
    assert found == {"alpha": stuck, "beta": stuck, "gamma": ("healthy",)}


def test_an_operator_whose_ready_pod_waits_for_a_stale_lock_is_stuck():
    objects = [*dead_leader(o.NS)[1:], *running("backup")]
    assert states(o.ground(), objects) == {"backup": ("stuck", "lock-owner-gone")}


def test_an_opted_out_operator_keeps_its_state_and_pages_nobody():
    sub = o.subscription(installed=V1, annotations=o.IGNORE)
    assert states(o.ground(), sub, CSV) == UNEXPLAINED
    assert not only(o.ground(), sub, CSV).needs_attention


def test_without_the_check_of_health_the_state_is_unknown_and_nothing_is_unchecked():
    for objects in (running(), [SUB, CSV]):
        result = report(o.ground(), objects, checks="lock-*")
        assert ([each.state for each in result.operators], result.findings, result.unchecked) == (["unknown"], [], [])


@pytest.mark.parametrize(
    ("code", "broken"),
    [
        ("csv-stuck", [SUB, with_status(CSV, phase="Failed"), DEPLOYMENT]),
        ("pod-failing", [*running(), p.pod(p.container(restarts=7, last=p.run(120, 100), up=99), age=3600)]),
        ("subscription-unbound", running(bound=False)),
        ("resolution-failed", running(conditions=[o.condition("ResolutionFailed", "something")])),
        ("olm-stalled", [o.subscription()]),
    ],
)
def test_skipping_a_check_leaves_out_its_finding_and_changes_no_state(code, broken):
    assert states(o.ground(), running(), skip_checks=code) == {"alpha": ("healthy",)}
    assert states(o.ground(), broken) == {"alpha": ("stuck", code)}
    assert states(o.ground(), broken, skip_checks=code) == {"alpha": ("stuck",)}


def test_a_failed_plan_is_stuck_at_any_age():
    failed = o.install_plan("p", [V2], phase="Failed", created=JUST_NOW)
    objects = [o.ground(), o.subscription(installed=V1, current=V2, plan="p"), CSV, DEPLOYMENT, failed]
    assert (states(*objects), only(*objects).outcome) == ({"alpha": ("stuck", "installplan-failed")}, "reported")


def test_the_worst_link_counts_even_where_another_cannot_be_read():
    snapshot = Snapshot.from_objects([*o.ground(), SUB, CSV, workload(ready=0)], o.NOW)
    snapshot.sampled.add((OperatorGroup.KIND, o.NS))
    assert [each.state for each in plan(snapshot).operators] == ["stuck"]


def test_skipping_a_check_that_no_proof_needs_changes_nothing():
    assert states(o.ground(), running(), skip_checks="operator-overlap,lock-unused") == {"alpha": ("healthy",)}


def test_an_excluded_namespace_has_no_entry():
    assert states(o.ground(), running(), exclude_namespace=o.NS) == {}


def test_an_operator_in_a_terminating_namespace_is_progressing_and_then_stuck():
    unbound = running(bound=False)
    assert states(o.namespace(deletionTimestamp=JUST_NOW), unbound) == {"alpha": ("progressing",)}
    assert states(o.namespace(deleting=True), unbound) == UNEXPLAINED


def test_an_operator_whose_csv_is_gone_is_stuck_though_its_upgrade_awaits_approval():
    plan = with_spec(o.install_plan("p", [V2], phase="RequiresApproval"), approved=False)
    assert f"{V1} is gone" in only(o.ground(), o.subscription(installed=V1, current=V2, plan="p"), plan).summary
    assert states(o.ground(), o.subscription(current=V2, plan="p"), plan) == {"alpha": ("awaiting-approval",)}


def waiting_plan(name, csv, generation):
    return with_spec(o.install_plan(name, [csv], phase="RequiresApproval", generation=generation), approved=False)


@pytest.mark.parametrize("own", [[], [waiting_plan("own", V2, 2)]], ids=["collected", "stale"])
def test_a_later_plan_for_the_same_csv_is_the_one_that_waits(own):
    sub = o.subscription(installed=V1, current=V2, plan="own")
    [entry] = report(o.ground(), sub, CSV, DEPLOYMENT, own, waiting_plan("later", V2, 7)).operators
    assert (entry.state, entry.cause) == ("awaiting-approval", f"InstallPlan later for {V2} waits")


@pytest.mark.parametrize("own", [waiting_plan("own", V1, 1), o.install_plan("own", phase="Failed")])
def test_a_plan_does_not_matter_once_a_later_one_has_installed_its_csv(own):
    sub = o.subscription(installed=V1, plan="own", conditions=[o.condition("InstallPlanPending")])
    assert states(o.ground(), sub, CSV, DEPLOYMENT, own, o.install_plan("later", generation=9)) == {
        "alpha": ("healthy",)
    }
