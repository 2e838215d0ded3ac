import pytest

from tests.support import objects as o
from tests.support.planning import findings, only

GLOBAL = o.deployment("operators", o.container(watch=""))
OWN = {"fieldRef": {"fieldPath": "metadata.namespace"}}
TARGETS = {"fieldRef": {"fieldPath": "metadata.annotations['olm.targetNamespaces']"}}
PROXY = o.container("kube-rbac-proxy", "gcr.example.test/kubebuilder/kube-rbac-proxy:v0.8", watch="")
SCOPE_MAP = o.config_map("scope", "shop", {"WATCH_NAMESPACE": "shop"})
PACKAGE = {o.PROPERTIES: o.properties("widgets")}


def local(*others, **fields):
    return o.deployment("shop", o.container(**fields), *others)


LOCAL_COPIES = {
    "a literal": [local(watch="shop")],
    "WATCH_NAMESPACES": [local(env={"WATCH_NAMESPACES": "shop"})],
    "its own namespace": [local(watch=OWN)],
    "OLM's targets": [
        o.deployment("shop", o.container(watch=TARGETS), template_annotations={"olm.targetNamespaces": "shop"})
    ],
    "a ConfigMap key": [local(watch={"configMapKeyRef": {"name": "scope", "key": "WATCH_NAMESPACE"}}), SCOPE_MAP],
    "envFrom": [o.deployment("shop", o.container(envFrom=[{"configMapRef": {"name": "scope"}}])), SCOPE_MAP],
    "a flag": [local(args=["--namespace=shop"])],
    "a flag and a word": [local(args=["--watch-namespaces", "shop", "--leader-elect"])],
    "a flag from a variable": [local(args=["--namespace=$(POD_NAMESPACE)"], env={"POD_NAMESPACE": OWN})],
    "not all namespaces": [local(args=["--watch-all-namespaces=false"])],
    "a mirror and a digest": [local(watch="shop", image="mirror.example.test:5000/acme/widgets@sha256:abc")],
    "a sidecar beside it": [local(PROXY, watch="shop")],
}


@pytest.mark.parametrize("objects", LOCAL_COPIES.values(), ids=LOCAL_COPIES)
def test_a_global_and_a_local_copy_overlap(objects):
    finding = only(GLOBAL, objects)
    assert (finding.code, finding.namespace, finding.changes) == ("operator-overlap", "operators", [])
    assert finding.summary == "operators/widgets and shop/widgets run the same operator, and both act on shop."
    assert "local copy should take precedence" in finding.advice


def test_one_package_under_two_images_overlaps():
    wide = o.deployment("operators", o.container(image="a/one", watch=""), template_annotations=PACKAGE)
    narrow = o.deployment("shop", o.container(image="b/two", watch="shop"), labels={"olm.owner": "widgets.v1.0.0"})
    assert only(wide, narrow, o.csv("widgets.v1.0.0", "shop")).evidence[0] == "Both come from OLM package widgets"


def test_the_wider_of_two_lists_is_reported_with_just_the_shared_namespaces():
    finding = only(o.deployment("z", o.container(watch="a,b,c")), local(watch="c, d"))
    assert (finding.namespace, finding.summary.endswith("both act on c.")) == ("z", True)


def test_several_local_copies_make_one_finding():
    finding = only(GLOBAL, local(watch=OWN), o.deployment("bank", o.container(watch=OWN)))
    assert [each.namespace for each in finding.blocks] == ["bank", "shop"]


def pair(image="acme/widgets", wide=None, narrow=None):
    return [
        o.deployment("operators", o.container(image=image, watch="", args=wide)),
        local(image=image, watch="shop", args=narrow),
    ]


LOOK_ALIKES = {
    "scopes that do not meet": [local(watch="shop"), o.deployment("bank", o.container(watch="bank"))],
    "a shared sidecar": [
        o.deployment("operators", PROXY, o.container(image="a/one", watch="")),
        local(PROXY, image="b/two", watch="shop"),
    ],
    "the same last word of the image": [GLOBAL, local(image="other/widgets", watch="shop")],
    "the scaffold's image": pair("controller:latest"),
    "OpenShift's one repository": pair("quay.example.test/openshift-release-dev/ocp-v4.0-art-dev@sha256:abc"),
    "two programs of one image": pair(wide=["controller"], narrow=["webhook"]),
    "silence about its scope": [o.deployment("operators", o.container()), local(watch="shop")],
    "a scope in a Secret": [GLOBAL, local(watch={"secretKeyRef": {"name": "scope", "key": "k"}})],
    "a ConfigMap that is gone": [GLOBAL, local(watch={"configMapKeyRef": {"name": "scope", "key": "k"}})],
    "targets that are not set": [GLOBAL, local(watch=TARGETS)],
    "a scope that contradicts itself": [GLOBAL, local(watch="", args=["--namespace=shop"])],
    "workers with a --namespace of their own kind": [
        o.deployment(ns, o.container("worker", args=["--namespace", "default"])) for ns in ("a", "b")
    ],
    "a switch that is off in another spelling": [
        local(args=["--watch-all-namespaces=False"]),
        o.deployment("bank", o.container(args=["--all-namespaces=0"])),
    ],
    "a switch that a variable turns off": [
        o.deployment(ns, o.container(args=["--watch-all-namespaces=$(ALL)"], env={"ALL": "false"})) for ns in "ab"
    ],
    "a switch in a Secret": [
        GLOBAL,
        local(args=["--watch-all-namespaces=$(ALL)"], env={"ALL": {"secretKeyRef": {"name": "scope", "key": "k"}}}),
    ],
    "no ready replica": [GLOBAL, o.deployment("shop", o.container(watch="shop"), ready=0)],
    "a shared lock": pair(narrow=["--leader-election-namespace=operators"]),
    "a shared lock by default": [GLOBAL, o.deployment("operators", o.container(watch="shop"), name="second")],
    "a shared lock compiled in": [
        *pair(),
        o.lease(ns="kube-system", holder="widgets-7d9f8c6b5-aaaaa_1", renewed=o.ago(seconds=1)),
    ],
    "kopf's peering": pair(wide=["--peering=widgets"], narrow=["--peering", "widgets", "--priority=100"]),
    "kopf's default peering": pair(wide=["kopf", "run"], narrow=["kopf", "run", "--priority=100"]),
    "shards": pair(wide=["--watch-label-selector=shard=1"], narrow=["--watch-label-selector=shard=2"]),
    "two Deployments of one install": [
        o.deployment(
            "operators",
            o.container(watch="", args=[f"--leader-election-id={name}"]),
            name=name,
            template_annotations=PACKAGE,
        )
        for name in ("controller", "webhook")
    ],
}


@pytest.mark.parametrize("objects", LOOK_ALIKES.values(), ids=LOOK_ALIKES)
def test_this_is_no_overlap(objects):
    assert findings(objects) == []


def test_the_same_default_lock_name_in_two_namespaces_is_no_shared_lock():
    flags = ["--leader-elect", "--leader-election-id=widgets"]
    assert only(pair(wide=flags, narrow=flags)).code == "operator-overlap"


@pytest.mark.parametrize("off", ["false", "False", "0"])
def test_a_copy_that_elects_no_leader_shares_no_lock(off):
    second = o.deployment("operators", o.container(watch="shop", args=[f"--leader-elect={off}"]), name="second")
    assert only(GLOBAL, second).code == "operator-overlap"


def test_with_a_namespace_the_global_copy_outside_it_is_found():
    finding = only(GLOBAL, local(watch=OWN), namespace="shop")
    assert (finding.namespace, [each.namespace for each in finding.blocks]) == ("operators", ["shop"])


@pytest.mark.parametrize("narrow", [["--peering=other"], ["--peering=widgets", "--standalone"], None])
def test_kopf_operators_that_do_not_peer_with_each_other_overlap(narrow):
    assert only(pair(wide=["--peering=widgets"], narrow=narrow)).reason == "no-safe-repair"


def test_kopf_operators_with_no_setting_may_overlap():
    finding = only(pair(wide=["kopf", "run"], narrow=["kopf", "run"]))
    assert (finding.reason, finding.summary.endswith("both may act on shop.")) == ("unknown", True)


def test_variables_that_repeat_each_other_do_not_grow_without_bound():
    env = {f"V{level}": f"$(V{level + 1})" * 2000 for level in range(4)}
    assert findings(GLOBAL, local(watch="$(V0)" * 2000, env=env)) == []


def test_many_copies_on_one_namespace_are_all_named_without_listing_every_pair():
    copies = [o.deployment(f"team-{index:03}", o.container(watch="shared")) for index in range(200)]
    named = sorted(len(each.blocks) for each in findings(copies))
    assert (len(named), named[-1], sum(named) < 40 * 200) == (199, 199, True)


def test_the_controllers_of_hosted_clusters_do_not_overlap():
    catalog = o.container(args=["--namespace", "openshift-marketplace"])
    hosted = {"hypershift.openshift.io/managed-by": "control-plane-operator"}
    assert findings([o.deployment(ns, catalog, labels=hosted) for ns in ("clusters-a", "clusters-b")]) == []
