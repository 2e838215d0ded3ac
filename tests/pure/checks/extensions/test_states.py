import pytest

from tests.support import extensions as x
from tests.support import objects as o
from tests.support.planning import only, report, verdicts

CONTROLLER, CATALOGD = "operator-controller-controller-manager", "catalogd-controller-manager"


def blaming(name, catalog="mirror", why=None, **fields):
    why = why or f'catalog "{catalog}" is not being served'
    return x.extension(
        name, says=f'error walking catalogs: error getting package "{name}" from catalog "{catalog}": {why}', **fields
    )


def workload(ready):
    return o.deployment(o.NS, o.container(), name="alpha", ready=ready, labels=x.installed_by("alpha"))


def down(name):
    return o.deployment(x.SYSTEM, o.container(), name=name, ready=0)


def states(*objects, **settings):
    return [(each.state, list(each.findings)) for each in report(*objects, **settings).operators]


def test_an_extension_is_an_operator_in_its_install_namespace():
    result = report(
        x.extension(catalog={"packageName": "pkg", "channels": ["stable"]}), x.cluster_catalog(), workload(1)
    )
    [operator] = result.operators
    assert (operator.extension, operator.namespace, operator.package) == ("alpha", o.NS, "pkg")
    assert (operator.subscription, operator.version, operator.channel) == (None, "1.0.0", "stable")
    assert (operator.state, list(result.findings), list(result.unchecked)) == ("healthy", [], [])


@pytest.mark.parametrize(
    ("objects", "code"),
    [
        ([x.extension(installed=None)], "operator-unexplained"),
        ([x.extension(says="error")], "extension-stuck"),
        ([x.extension(says="error", reason="Blocked")], "extension-stuck"),
        ([x.extension(says="waiting", reason="RollingOut")], "extension-stuck"),
        ([x.extension(says=x.PENDING)], "extension-release-pending"),
        ([x.extension(generation=2)], "olm-stalled"),
        ([x.extension(says="an error of the old spec", generation=2)], "olm-stalled"),
        ([x.extension(observed=None)], "olm-stalled"),
        ([x.extension(deleting=True, finalizers=["example.test/x"])], "extension-stuck"),
        ([x.extension(), workload(0)], "operator-unexplained"),
    ],
)
def test_whatever_is_not_proved_healthy_is_stuck_and_has_a_finding(objects, code):
    assert states(objects) == [("stuck", [code])]


@pytest.mark.parametrize(
    "young",
    [
        x.extension(observed=None, created=o.ago(minutes=1)),
        x.extension(says="error", installed=None, created=o.ago(minutes=1)),
        x.extension(generation=2, written=o.ago(minutes=1)),
    ],
)
def test_a_young_install_or_change_is_progressing(young):
    assert [state for state, _ in states(young)] == ["progressing"]
    assert [state for state, _ in states(young, min_age="0s")] == ["stuck"]


def test_with_its_checks_skipped_an_extension_keeps_its_state():
    assert states(x.running(), skip_checks="extension-*") == [("healthy", [])]
    assert states(x.running(says="error"), skip_checks="extension-*") == [("stuck", [])]


@pytest.mark.parametrize("scope", [{"namespace": "other"}, {"exclude_namespace": o.NS}])
def test_extensions_of_other_namespaces_are_left_out(scope):
    stuck = [x.extension(says="error"), x.extension("b", observed=None), x.extension("c", says=x.PENDING), workload(0)]
    result = report(stuck, **scope)
    assert (list(result.findings), list(result.operators)) == ([], [])


def test_a_pod_that_does_not_run_is_named_although_the_extension_says_installed():
    pod = o.pod("alpha-7d9f8c6b5-x2x9z", phase="Pending", labels={"app": "alpha"})
    waiting = {"name": "manager", "image": "example.test/gone:1", "state": {"waiting": {"reason": "ImagePullBackOff"}}}
    pod["spec"]["containers"] = [{"name": "manager", "image": "example.test/gone:1"}]
    pod["status"]["containerStatuses"] = [waiting]
    for extension in (x.extension(), x.extension(says="not ready", reason="RollingOut")):
        assert "example.test/gone:1" in only(extension, workload(0), pod).summary
        assert states(extension, workload(0), pod) == [("stuck", ["pod-failing"])]


def test_another_owners_deployment_does_not_count():
    other = o.deployment(o.NS, o.container(), name="beta", ready=0, labels=x.installed_by("beta"))
    assert states(x.running(), other) == [("healthy", [])]


def test_a_stalled_controller_is_one_finding_however_many_wait():
    waiting = [x.extension("a", observed=None), x.extension("b", generation=2)]
    finding = only(waiting)
    assert (finding.code, finding.name, [each.name for each in finding.blocks]) == ("olm-stalled", "a", ["b"])
    objects = [
        *waiting,
        x.extension("c", deleting=True, finalizers=["olm.operatorframework.io/cleanup-unpack-cache"]),
        down(CONTROLLER),
    ]
    assert (only(objects).kind, only(objects).name) == ("Deployment", CONTROLLER)
    assert states(objects) == [("stuck", ["olm-stalled"])] * 3


def test_the_repair_waits_for_a_controller_that_is_down():
    found = verdicts(x.cut_off(), down(CONTROLLER), repair="extension-release-pending")
    assert found == [("extension-release-pending", "reported"), ("olm-stalled", "reported")]


def test_a_catalog_that_is_not_served_is_one_finding_with_the_extensions_that_it_blocks():
    broken = x.cluster_catalog("mirror", error="source catalog content: manifest unknown")
    objects = [x.cluster_catalog(), broken, blaming("a"), blaming("b", installed=None), *x.running("selective")]
    finding = only(objects)
    assert (finding.code, finding.name) == ("clustercatalog-unavailable", "mirror")
    assert [each.name for each in finding.blocks] == ["a", "b"]
    assert "manifest unknown" in finding.evidence[0]
    assert states(objects) == [*[("stuck", ["clustercatalog-unavailable"])] * 2, ("healthy", [])]
    assert verdicts(objects, skip_checks="clustercatalog-*") == [("extension-stuck", "reported")] * 2


def test_a_catalog_is_reported_before_it_blocks_anyone_unless_it_is_off_young_or_out_of_scope():
    assert verdicts(x.cluster_catalog(error="no")) == [("clustercatalog-unavailable", "reported")]
    assert verdicts(x.cluster_catalog(error="no", mode="Unavailable")) == []
    assert verdicts(x.cluster_catalog(error="no"), namespace=o.NS) == []
    young = x.cluster_catalog(error="no", created=o.ago(minutes=1))
    assert verdicts(young) == [("clustercatalog-unavailable", "waiting")]


def test_a_served_catalog_is_blamed_only_for_an_error_that_can_still_be_true():
    served, unreachable = x.cluster_catalog("mirror"), blaming("a", why="error performing request: connection refused")
    assert only(served, blaming("a")).code == "extension-stuck"
    assert "cannot read it" in only(served, unreachable).summary
    assert only(served, unreachable, down(CATALOGD)).name == CATALOGD
    assert states(served, unreachable, down(CATALOGD)) == [("stuck", ["olm-stalled"])]
