"""What only an API server can tell of a waiting plan."""

import pytest

from repair import run_preflight
from repair.model.packed import Packed
from repair.preflight.schemas import first_flaw
from tests.controlplane.admin import collection
from tests.support import objects as o
from tests.support import upgrades as u
from tests.support import waiting as w
from tests.support.planning import merged
from tests.support.proxy import status

KEYS = {"containers": [o.container(envFrom=[{"secretRef": {"name": "keys"}}])]}
READS = [
    {
        "apiGroups": ["", "apps", "operators.coreos.com", "apiextensions.k8s.io"],
        "resources": [
            *("configmaps", "namespaces", "deployments", "customresourcedefinitions", "subscriptions", "installplans"),
            *("clusterserviceversions", "operatorgroups", "operatorconditions"),
        ],
        "verbs": ["get", "list"],
    }
]


def preflight(world, token=None, via=None, **settings):
    return run_preflight(world.client(via, token), **settings)


def judged(world, **options):
    report = preflight(world, **options)
    assert report.errors == []
    [result] = report.plans
    return result


def test_a_good_plan_passes_and_only_dry_runs_are_sent(world):
    new = w.csv(minKubeVersion="1.25.0", pod=KEYS)
    bundle = (w.sized({"type": "integer"}), o.service(), *u.rights().values())
    world.load(
        [*w.waiting(*bundle, new=new), u.crd(), u.alpha(), o.service(), o.make("v1", "Secret", "keys", o.NS, {})]
    )
    result = judged(world, subscription="alpha", namespace=o.NS)
    assert result.verdict == "passes"
    assert result.warnings == []
    writes = [each for each in world.requests() if each["verb"] not in ("get", "list")]
    assert {each["verb"] for each in writes} == {"create", "update", "patch"}
    assert [each["requestURI"] for each in writes if "dryRun=All" not in each["requestURI"]] == []


def test_what_the_api_server_refuses_or_lacks_is_a_blocker(world):
    binding = u.rights()["RoleBinding"]
    bundle = (
        w.sized({"type": "integer", "default": "three"}),
        merged(binding, {"roleRef": {"name": "another"}}),
        o.service("Not_A_Name"),
        o.config_map("numbers", data={"size": 3}),
        o.make("policy/v1beta1", "PodDisruptionBudget", "alpha", None, {}),
    )
    new = w.csv(minKubeVersion="2.0.0", pod=KEYS | {"restartPolicy": "Never"})
    world.load([*w.waiting(*bundle, new=new), u.crd(), binding])
    assert [each.summary for each in judged(world).blockers] == [
        f"The API server refuses the new CRD {u.ALPHAS}.",
        "The API server refuses the new RoleBinding alpha-team-a.",
        "The API server refuses the new Service Not_A_Name.",
        "The API server refuses the new ConfigMap numbers.",
        "The cluster does not serve PodDisruptionBudget in policy/v1beta1.",
        "alpha.v2.0.0 needs Kubernetes 2.0.0 or later.",
        "The pod of Deployment alpha needs Secret keys, which does not exist.",
        "The API server refuses the new Deployment alpha.",
    ]


def test_what_the_caller_may_not_read_is_unknown_and_no_error(world):
    world.load([*w.waiting(u.crd(), new=w.csv(pod=KEYS)), u.crd()])
    world.grant(READS)
    result = judged(world, token=world.plane.tokens["limited"])
    assert result.verdict == "unknown"
    assert ["may not list alphas" in result.unknown[0], "may not get secrets" in result.unknown[1]] == [True, True]
    assert [each.code for each in result.warnings] == ["not-tried"]


def test_a_binding_that_cannot_be_read_is_not_taken_to_be_absent(world, proxy):
    binding = u.rights()["RoleBinding"]
    world.load([*w.waiting(merged(binding, {"roleRef": {"name": "another"}})), binding])
    proxy.rule = lambda seen: status(503) if "/rolebindings" in seen.path else None
    [result] = preflight(world, via=proxy).plans
    assert result.verdict == "unknown"
    assert "503" in result.unknown[0]


def test_a_binding_whose_role_the_plan_brings_is_only_not_tried(world):
    world.load(w.waiting(u.rights()["Role"], u.rights()["RoleBinding"]))
    world.grant([*READS, {"apiGroups": [u.RBAC], "resources": ["roles", "rolebindings"], "verbs": ["get", "create"]}])
    assert judged(world, token=world.plane.tokens["limited"]).verdict == "passes"


def test_only_the_metadata_of_a_secret_is_asked_for(world, proxy):
    world.load(w.waiting(new=w.csv(pod=KEYS)))
    judged(world, via=proxy)
    [asked] = [each for each in proxy.seen if "/secrets" in each.path]
    assert asked.headers["Accept"].startswith("application/json;as=PartialObjectMetadata;")


def test_a_conversion_webhook_that_is_down_is_a_blocker(world):
    both = u.crd(versions=("v1alpha1", "v1"))
    world.load([*w.waiting(both), both, u.alpha()])
    hook = {"conversionReviewVersions": ["v1"], "clientConfig": {"service": {"namespace": o.NS, "name": "gone"}}}
    world.admin.patch(both, {"spec": {"conversion": {"strategy": "Webhook", "webhook": hook}}})
    world.admin.wait_for(f"/apis/example.test/v1alpha1/namespaces/{o.NS}/alphas/one", 500)
    try:
        assert w.codes(judged(world).blockers) == ["conversion-fails"]
    finally:
        world.admin.patch(both, {"spec": {"conversion": None}})


def test_objects_are_listed_whatever_their_crd_calls_its_lists(world):
    crd = merged(u.crd(), {"spec": {"names": {"listKind": "Alphas"}}})
    world.load([*w.waiting(crd), crd, u.alpha()])
    assert judged(world).verdict == "passes"


def test_a_scan_sends_no_dry_run(world):
    world.load(w.waiting(u.crd()))
    assert [each.verdict for each in world.run().plans] == ["passes"]
    assert world.writes() == []


@pytest.mark.parametrize(("name", "said"), [("alpha", "choose one with --namespace"), ("beta", "no Subscription beta")])
def test_a_subscription_that_is_ambiguous_or_absent_is_an_error(world, name, said):
    world.load([o.subscription(), o.subscription(ns="team-b")])
    [error] = preflight(world, subscription=name).errors
    assert said in error.message


FORMATS = {
    "byte": ["YQ==", "YWJj", "YQ", "", "a b="],
    "date": ["2024-02-29", "2023-02-29", "20240229"],
    "date-time": ["2024-02-29T12:00:00Z", "2024-02-29t12:00:00.5+01:00", "2024-02-29T24:00:00Z", "2024-02-29", ""],
    "duration": ["1h30m", "1.5s", "0", "3 days", "2w", "5", "soon", "5x", ""],
    "email": ["a.b@example.test", "nobody"],
    "ipv4": ["192.0.2.1", "192.000.2.1", "192.0.2.256", "::1"],
    "ipv6": ["::1", "fe80::1%eth0", "192.0.2.1"],
    "unheard-of": ["anything"],
    "uri": ["https://example.test/a?b", "/path", "mailto:a", "example.test", "http://a b/", ""],
}
SAMPLES = [
    *(({"type": "string", "format": name}, values) for name, values in FORMATS.items()),
    ({"type": "string", "pattern": r"^\pL[[:digit:]]\z"}, ["é1", "11", "é1\n"]),
    ({"type": "string", "pattern": r"^\d$"}, ["1", "٣", "1\n"]),
    ({"type": "string", "maxLength": 1}, ["é", "ab"]),
    ({"type": "string", "format": "byte"}, [[1], {}]),
    ({"type": "string", "format": "unheard-of"}, [[1]]),
    ({"type": "integer"}, [1, 1.0, 1.5, True]),
    ({"type": "integer", "format": "int64"}, [2**31, "1"]),
    ({"x-kubernetes-int-or-string": True}, [1, "1", 1.5, {}]),
    ({"type": "string", "nullable": True}, [None]),
    ({"type": "string", "nullable": True, "enum": ["a"]}, [None, "a"]),
    (
        {"type": "string", "oneOf": [{"pattern": "a"}, {"pattern": "b"}], "not": {"pattern": "c"}},
        ["a", "ab", "ac", "d"],
    ),
]


def test_an_object_fits_a_schema_just_if_the_api_server_says_so(world):
    fields = {f"f{index}": schema for index, (schema, _) in enumerate(SAMPLES)}
    schema = {"type": "object", "properties": {"spec": {"type": "object", "properties": fields}}}
    world.load([o.namespace(), u.crd(schema=schema)])
    differ = []
    for name, (wanted, values) in zip(fields, SAMPLES, strict=True):
        for value in values:
            obj = u.alpha(spec={name: value}) | {"metadata": {"name": "one", "namespace": o.NS}}
            status = world.admin.request("POST", f"{collection(obj)}?dryRun=All", obj).status
            if status != (422 if first_flaw(obj, Packed.of(schema))[0] else 201):
                differ.append((wanted, value, status))
    assert differ == []
