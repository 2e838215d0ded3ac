"""Faults that only a person can fix. The tool must name the cause and write nothing."""

from tests.olm.harness.bundles import BROKEN_IMAGE, Bundle, releases
from tests.olm.harness.cluster import wording
from tests.olm.harness.tenant import CSV
from tests.olm.harness.waiting import eventually


def subscribed(cluster, namespace, bundle, targets=None, wait=True, **spec):
    tenant = cluster.tenant(namespace, targets)
    tenant.publish(bundle, wait=wait)
    tenant.subscribe(bundle.package, **spec)
    return tenant


def assert_diagnosis(run, namespace, code, words=""):
    (finding,) = (each for each in run.findings if namespace in (each["namespace"], each["name"]))
    assert (finding["code"], finding["outcome"]) == (code, "reported")
    assert words in wording(finding)


def create_pod_that_cannot_pull(tenant, bundle):
    name, labels = f"{bundle.package}-5d9c7b6f4-x2k4p", bundle.deployment["selector"]["matchLabels"]
    tenant.create("Pod", name, {"labels": labels}, spec={"containers": [bundle.container]})
    waiting = {"reason": "ImagePullBackOff", "message": f'Back-off pulling image "{BROKEN_IMAGE}"'}
    status = bundle.container | {"imageID": "", "ready": False, "restartCount": 0, "state": {"waiting": waiting}}
    tenant.api.set_status("Pod", tenant.name, name, phase="Pending", containerStatuses=[status])


def test_each_of_many_namespaces_gets_its_own_state_and_cause(cluster):
    plain, shared, crashing = Bundle("plain"), Bundle("shared", owns="Shared"), Bundle("crashing").never_ready()
    only_global, too_new = Bundle("global"), Bundle("future")
    only_global.spec["installModes"] = [{"type": "AllNamespaces", "supported": True}]
    too_new.spec["minKubeVersion"] = "9.0.0"
    automatic, manual = releases("automatic", 2), Bundle("manual")

    fine = subscribed(cluster, "fine", plain)
    unmanaged = subscribed(cluster, "no-subscription", plain)
    first_group = subscribed(cluster, "first-group", shared, targets=["fine"])
    install_mode = subscribed(cluster, "install-mode", only_global)
    kube_version = subscribed(cluster, "kube-version", too_new)
    no_channel = subscribed(cluster, "no-channel", plain, channel="fast")
    image_pull = subscribed(cluster, "image-pull", crashing)
    create_pod_that_cannot_pull(image_pull, crashing)
    first_group.wait_until_installed(shared)
    second_group = subscribed(cluster, "second-group", shared, targets=["fine"])
    neighbours = cluster.tenant("manual-neighbour")
    neighbours.install(automatic[0], manual)
    neighbours.patch("Subscription", "manual", spec={"installPlanApproval": "Manual"})
    neighbours.settle()
    neighbours.publish(*automatic, manual)
    unmanaged.wait_until_installed(plain)
    unmanaged.delete("Subscription", "plain")

    fine.wait_until_installed(plain)
    install_mode.wait_for_phase(only_global, "Failed")
    second_group.wait_for_phase(shared, "Failed")
    kube_version.wait_for_phase(too_new, "Pending")
    image_pull.wait_for_phase(crashing, "Installing")
    no_channel.wait_for_condition("plain", "ResolutionFailed")
    neighbours.wait_for_plan("RequiresApproval", automatic[1])
    neighbours.wait_for_condition("automatic", "InstallPlanPending")
    for tenant in (fine, first_group, unmanaged, neighbours):
        tenant.settle()

    run = cluster.olm_repair()

    assert (run.writes, len(run.findings)) == ([], 6)
    assert run.states("fine") == {"plain": "healthy"}
    assert run.states("first-group") == {"shared": "healthy"}
    assert run.states("no-subscription") == {"plain": "unmanaged"}
    assert run.states("manual-neighbour")["automatic"] == "awaiting-approval"
    assert_diagnosis(run, "manual-neighbour", "upgrade-held", "manual")
    for namespace, code, words in [
        ("install-mode", "operatorgroup-mismatch", "AllNamespaces"),
        ("second-group", "operatorgroup-mismatch", "first-group"),
        ("kube-version", "csv-stuck", "9.0.0"),
        ("no-channel", "resolution-failed", "fast"),
        ("image-pull", "pod-failing", BROKEN_IMAGE),
    ]:
        assert list(run.states(namespace).values()) == ["stuck"], namespace
        assert_diagnosis(run, namespace, code, words)


def test_olm_being_down_is_named_and_starting_it_helps(cluster):
    bundle, leaving = Bundle("alpha"), cluster.tenant("uninstalling")
    leaving.install(bundle)
    with cluster.stopped(cluster.olm_operator), cluster.stopped(cluster.catalog_operator):
        leaving.delete("Subscription", "alpha")
        leaving.delete(CSV, bundle.name)
        untouched = subscribed(cluster, "untouched", bundle, wait=False)

        run = cluster.olm_repair()

    assert run.writes == []
    assert run.states("uninstalling") == run.states("untouched") == {"alpha": "stuck"}
    assert_diagnosis(run, "uninstalling", "uninstall-stuck", "csv-cleanup")
    assert_diagnosis(run, "untouched", "olm-stalled")
    leaving.wait_until_gone(bundle)
    untouched.wait_until_installed(bundle)


def test_a_finalizer_whose_operator_went_with_its_namespace_is_named(cluster):
    # No other test has this name. The namespace controller may still be emptying it when the next one begins.
    team = cluster.tenant("terminating")
    finalizer = "example.test/cleanup"
    team.install(Bundle("alpha", owns="Alpha"))
    team.create_custom_object("Alpha", "one", {}, finalizers=[finalizer])
    cluster.api.delete("Namespace", None, team.name)

    def only_the_finalizer_is_left():
        return finalizer in str(cluster.api.get("Namespace", None, team.name)["status"]) and not team.list(CSV)

    eventually(only_the_finalizer_is_left, "the namespace waits only for the finalizer")

    run = cluster.olm_repair()

    run.assert_only_reported("uninstall-stuck")
    assert_diagnosis(run, team.name, "uninstall-stuck", finalizer)
