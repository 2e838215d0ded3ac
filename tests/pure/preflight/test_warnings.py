import json

import pytest

from repair import Snapshot
from repair.model.olm.installplan import InstallPlan
from repair.preflight.contents import Install, installs
from tests.support import objects as o
from tests.support import upgrades as u
from tests.support import waiting as w
from tests.support.planning import merged
from tests.support.upgrades import ALPHAS, NEW, OLD, edited

INTEGER = {"type": "integer"}
BOTH = ("v1alpha1", "v1")
HOOK = {"type": "MutatingAdmissionWebhook", "generateName": "set.example.test", "deploymentName": "alpha"}


def rule(resource, *verbs, group=""):
    return {"apiGroups": [group], "resources": [resource], "verbs": list(verbs)}


def limited(name, release):
    limit = [{"type": "olm.maxOpenShiftVersion", "value": release}]
    return w.csv(name, annotations={"olm.properties": json.dumps(limit)})


def with_gamma(*kinds):
    """The plan also installs gamma."""
    gamma = u.as_manifest(w.csv("gamma.v2.0.0"))
    steps = [u.step(kind, "gamma.v2.0.0", "Unknown", "gamma.v2.0.0") for kind in ("ClusterServiceVersion", *kinds)]
    return edited(w.waiting(steps=steps), "ConfigMap", "bundle", {"data": {"gamma.json": json.dumps(gamma)}})


ADMIN = merged(u.rights()["ClusterRoleBinding"], {"roleRef": {"name": "cluster-admin"}})
BOUND = u.rights()["ClusterRoleBinding"]
READER = u.rights()["ClusterRole"] | {"rules": [rule("secrets", "get")]}
VIEWER = merged(READER, {"metadata": {"labels": {"rbac.authorization.k8s.io/aggregate-to-view": "true"}}})
EVERYTHING = [rule("*", "*", group="*")]
ESCALATES = ["admin-rights-gained"]
LISTS = [rule("alphas", "list", group="example.test")]
CLUSTER_SCOPED = merged(u.crd(), {"spec": {"scope": "Cluster"}})
FIXED_USER = {"securityContext": {"runAsUser": 65534}}


def with_a_role(crd):
    """Both versions may list alphas, but only through a Role. The new one owns that kind."""
    roles = {"spec": {"permissions": [{"serviceAccountName": "default", "rules": LISTS}]}}
    modes = [*w.MODES, {"type": "AllNamespaces", "supported": True}]
    return w.waiting(crd, new=u.using(w.csv(install=roles, installModes=modes)), old=w.csv(OLD, install=roles))


def in_namespace(pod, old=None, **meta):
    scene = w.waiting(new=w.csv(pod=pod), old=w.csv(OLD, pod=pod if old is None else old))
    return edited(scene, "Namespace", o.NS, {"metadata": meta})


def enforcing(level):
    return {"pod-security.kubernetes.io/enforce": level}


WARNS = {
    "get on secrets": (["rights-gained"], [*w.waiting(BOUND, READER), BOUND, u.rights()["ClusterRole"]]),
    f"may not list. | {ALPHAS}": (["crd-not-listable"], w.waiting(u.crd(), new=u.using(w.csv()))),
    "a Role does not count": (["crd-not-listable"], with_a_role(CLUSTER_SCOPED)),
    "New: runAsUser: 65534 | The namespace's range of users is 1000/10": (
        ["pod-security"],
        in_namespace(FIXED_USER, {}, annotations={"openshift.io/sa.scc.uid-range": "1000/10"}),
    ),
    "baseline refuses it: hostNetwork": (
        ["pod-security"],
        in_namespace({"hostNetwork": True}, labels=enforcing("baseline")),
    ),
    "may run as root": (["pod-security"], in_namespace({}, labels=enforcing("restricted"))),
    "every verb (*) on every resource": (ESCALATES, w.waiting(new=w.csv(rules=[rule("*", "*", group="*")]))),
    "impersonate on users": (ESCALATES, w.waiting(new=w.csv(rules=[rule("users", "impersonate")]))),
    "(*) on clusterroles": (ESCALATES, w.waiting(new=w.csv(rules=[rule("clusterroles", "*", group=u.RBAC)]))),
    "get on every resource": (["rights-gained"], w.waiting(new=w.csv(rules=[rule("*", "get", group="*")]))),
    "all that ClusterRole cluster-admin allows": (ESCALATES, w.waiting(ADMIN)),
    "all that ClusterRole alpha-team-a allows": (["rights-gained"], [*w.waiting(BOUND), READER]),
    "get on secrets, cluster-wide, for the view role": (["rights-gained"], [*w.waiting(VIEWER), READER]),
    "(*.*), cluster-wide, for the view role": (
        ESCALATES,
        w.waiting(VIEWER | {"rules": EVERYTHING}, new=w.csv(rules=EVERYTHING), old=w.csv(OLD, rules=EVERYTHING)),
    ),
    "set.example.test": (["webhooks-added"], w.waiting(new=w.csv(webhookdefinitions=[HOOK]))),
    "fields that no object uses": (["fields-dropped"], [*w.waiting(w.sized()), w.sized(INTEGER)]),
    f"loses v1alpha1 | CRD {ALPHAS} has 1 object": (
        ["versions-dropped"],
        [*w.waiting(u.crd()), u.crd(versions=BOTH), u.alpha()],
    ),
    f"{ALPHAS} loses v1alpha1": (["versions-dropped"], w.waiting(u.crd(), old=u.using(w.csv(OLD), "v1alpha1"))),
    "team-b/alpha.v3.0.0 is newer": (
        ["crd-downgraded"],
        [*w.waiting(u.crd(), new=u.using(w.csv()), old=u.using(w.csv(OLD))), u.crd(), o.csv("alpha.v3.0.0", "team-b")],
    ),
    "gamma.v2.0.0, although its Subscription has been removed": (
        ["removed-operator", "several-operators"],
        with_gamma(),
    ),
    "gamma.v2.0.0 is new, as a dependency": (["several-operators"], with_gamma("Subscription")),
    "past 4.16": (["openshift-limit"], w.waiting(new=limited(NEW, "4.16"))),
    "The running version has 4.18": (
        ["openshift-limit"],
        w.waiting(new=limited(NEW, "4.9"), old=limited(OLD, "4.18")),
    ),
    "No Subscription waits": (
        ["plan-stale"],
        edited(w.waiting(), "Subscription", "alpha", {"status": {"installPlanRef": {"name": "install-3"}}}),
    ),
}


@pytest.mark.parametrize(("words", "codes", "scene"), [(key, *each) for key, each in WARNS.items()], ids=WARNS)
def test_it_passes_and_warns(words, codes, scene):
    result = w.judged(scene)
    assert w.codes(result.warnings) == codes
    assert words in w.words(result.warnings)
    assert result.verdict == "passes"


QUIET = {
    "the bundle's role stays as it is": [*w.waiting(BOUND, READER), BOUND, READER],
    "the view role stays as it is": [*w.waiting(VIEWER), VIEWER],
    "nobody is bound to the bundle's role": w.waiting(READER),
    "a Role may list the new kind": with_a_role(u.crd()),
    "OLM makes the Role cluster-wide": edited(
        with_a_role(CLUSTER_SCOPED), "OperatorGroup", "group", {"spec": {"targetNamespaces": None}}
    ),
    "the pod's settings stay": in_namespace(FIXED_USER, labels=enforcing("baseline")),
    "the pod meets the level": in_namespace(w.RESTRICTED, labels=enforcing("restricted")),
    "a wildcard covered the right": w.waiting(
        new=w.csv(rules=[rule("secrets", "get")]), old=w.csv(OLD, rules=[rule("*", "get")])
    ),
    "the binding is there already": [*w.waiting(ADMIN), ADMIN],
    "the webhook is there already": w.waiting(
        new=w.csv(webhookdefinitions=[HOOK]), old=w.csv(OLD, webhookdefinitions=[HOOK])
    ),
    "the new schema keeps unknown fields": [*w.waiting(u.crd()), w.sized(INTEGER), u.alpha()],
    "the limit rises": w.waiting(new=limited(NEW, "4.10"), old=limited(OLD, "4.9")),
}


@pytest.mark.parametrize("scene", QUIET.values(), ids=QUIET)
def test_it_does_not_warn_when(scene):
    assert w.codes(w.judged(scene).warnings) == []


def test_the_most_dangerous_rights_come_first_and_the_list_stays_short():
    harmless = [rule(f"a{index}", "get") for index in range(20)]
    rules = [
        *harmless,
        rule("secrets", "list", "get"),
        rule("*", "get", group="x"),
    ]
    [warning] = w.judged(w.waiting(new=w.csv(rules=rules))).warnings
    assert [each.removesuffix(", cluster-wide") for each in warning.evidence[:3]] == [
        "get on *.x",
        "get, list on secrets",
        "get on a0",
    ]
    assert warning.evidence[8:] == ["and 14 more"]


def test_a_right_that_a_new_wildcard_covers_is_left_out():
    [warning] = w.judged(w.waiting(new=w.csv(rules=[rule("*", "get"), rule("nodes", "get")]))).warnings
    assert warning.evidence == ["get on *, cluster-wide"]


def test_a_plan_tells_what_it_installs():
    snapshot = Snapshot.from_objects(with_gamma("Subscription"))
    assert installs(snapshot.get(InstallPlan, o.NS, "install-2"), snapshot) == [
        Install(NEW, "alpha", "2.0.0", OLD, is_dependency=False),
        Install("gamma.v2.0.0", "gamma", "2.0.0", "", is_dependency=True),
    ]
