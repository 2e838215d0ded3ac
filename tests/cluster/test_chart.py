"""The Helm chart, against the kustomize manifests and on the real API server."""

import pytest
import yaml

from repair.registry import CODES, REPAIRS
from tests.support import objects as o
from tests.support import scenes
from tests.support import upgrades as u
from tests.support import waiting as w
from tests.support.chart import render, run_helm
from tests.support.manifests import CHART, MANIFESTS, Job, build, pod_spec, rights
from tools import generated_chart

COMPONENTS = sorted(path.name for path in (MANIFESTS / "components").iterdir() if path.name != "alerts")
GATEWAY = "http://pushgateway.monitoring:9091"


def selectors(role):
    return role.get("aggregationRule", {}).get("clusterRoleSelectors", [])


def grants(objects):
    """Every right of the account, with the namespace where it holds and the names that it is limited to."""
    roles = {(each["kind"], each["metadata"].get("namespace"), each["metadata"]["name"]): each for each in objects}
    granted = set()
    for binding in (each for each in objects if "roleRef" in each):
        [subject], where = binding["subjects"], binding["metadata"].get("namespace")
        assert (subject["kind"], subject["namespace"], subject["name"]) in roles
        assert subject["name"] == pod_spec(objects)["serviceAccountName"]
        role = roles[binding["roleRef"]["kind"], where, binding["roleRef"]["name"]]
        granted |= {(where, str(sorted(each["matchLabels"].items()))) for each in selectors(role)}
        for rule in role.get("rules", ()):
            granted |= {(where, *right, *rule.get("resourceNames", ())) for right in rights([{"rules": [rule]}])}
    return granted


def repairs(objects):
    flags = [each for each in pod_spec(objects)["containers"][0]["args"] if each.startswith("--repair=")]
    return sorted({code for flag in flags for code in flag.removeprefix("--repair=").split(",")})


def outside_the_lease(granted):
    """Kustomize's tenant may patch any Lease, so it needs no rule for its own."""
    return {each for each in granted if each[-1] != "olm-repair"}


def outcomes(job):
    done = job.run()
    assert done.status == 0, done.err
    assert done.report["errors"] == []
    return {(code, outcome) for code, _, outcome in done.verdicts}


def test_the_generated_files_are_current():
    assert [path.name for path, text in generated_chart.expected().items() if path.read_text() != text] == [], (
        "run `make docs`"
    )


def test_it_passes_lint(world):
    done = run_helm(world, "lint", "--strict", CHART)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(("flavour", "values"), [("observe", {}), ("repair", {"repairs": ["default"]})])
def test_its_rights_are_those_of_the_kustomize_flavour(world, flavour, values):
    assert grants(render(world, **values)) == grants(build(world, flavour, "ops"))


@pytest.mark.parametrize("component", COMPONENTS)
def test_its_rights_for_a_repair_are_those_of_the_component(world, component):
    # A Role for another namespace needs a transformer, which keeps the overlay from moving it.
    transformers = [each.relative_to(MANIFESTS) for each in MANIFESTS.glob(f"components/{component}/upstream")]
    built = build(world, "cluster", "ops", component, transformers=transformers)
    rendered = render(world, repairs=repairs(built))
    assert grants(rendered) == grants(built)
    assert repairs(rendered) == repairs(built)


@pytest.mark.parametrize("component", [None, *(each for each in COMPONENTS if each in CODES)])
def test_a_tenant_has_the_rights_of_the_kustomize_tenant_and_nothing_cluster_scoped(world, component):
    added = [component] if component else []
    values = {"tenant": True, "repairs": ["default", *added]}
    if component and (why := generated_chart.why_not_for_tenants(REPAIRS[CODES[component]])):
        done = run_helm(world, "template", CHART, values=values)
        assert f"{component} needs rights that a tenant may not have: {why}" in done.stderr
        return
    built, rendered = build(world, "tenant", "ops", *added), render(world, **values)
    assert outside_the_lease(grants(rendered)) == grants(built)
    assert repairs(rendered) == repairs(built)
    assert {each["metadata"].get("namespace") for each in rendered} == {"ops"}
    assert not {"installplans/status", "secrets"} & {resource for *_, resource in rights(rendered)}


def test_its_pod_is_the_kustomize_one(world):
    def cron_job(objects):
        container = pod_spec(objects)["containers"][0]
        for key in ("args", "env", "imagePullPolicy"):
            container.pop(key, None)
        [spec] = [each["spec"] for each in objects if each["kind"] == "CronJob"]
        del spec["jobTemplate"]["spec"]["template"]["metadata"]
        return {"suspend": False} | spec

    assert cron_job(render(world)) == cron_job(build(world, "observe", "ops"))


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"repairs": ["csv-stuck"]}, "repairs"),
        ({"repairs": "default"}, "repairs"),
        ({"repair": ["default"]}, "repair"),
        ({"tenant": "false"}, "tenant"),
        ({"extraArgs": ["--repair=lock-unused"]}, "extraArgs"),
        ({"tenant": True, "repairs": ["approve-up-to"]}, "it would approve nothing"),
        ({"tenant": True, "preflight": {"apiGroups": ["example.test"]}}, "of no use to a tenant"),
        ({"preflight": {"apiGroups": ["*"]}}, "apiGroups"),
        ({"preflight": {"apiGroups": [""]}}, "apiGroups"),
        ({"alerts": {"enabled": True}}, "alerts.enabled needs pushgateway"),
    ],
)
def test_wrong_values_are_refused(world, values, cause):
    done = run_helm(world, "template", CHART, values=values)
    assert done.returncode == 1
    assert cause in done.stderr


def test_the_alerts_are_the_components_for_its_own_instance(world):
    rendered = render(world, pushgateway=GATEWAY, alerts={"enabled": True, "labels": {"release": "prometheus"}})
    [rule] = [each for each in rendered if each["kind"] == "PrometheusRule"]
    shipped = (MANIFESTS / "components/alerts/rules.yaml").read_text()
    assert rule["spec"] == yaml.safe_load(shipped.replace('instance!=""', 'instance="ops"'))["spec"]
    assert rule["metadata"]["labels"]["release"] == "prometheus"
    assert f"--pushgateway={GATEWAY}" in pod_spec(rendered)["containers"][0]["args"]


def test_every_value_reaches_a_cronjob_that_the_server_takes(world):
    digest = f"sha256:{'0' * 64}"
    pod = {
        "imagePullSecrets": [{"name": "registry"}],
        "nodeSelector": {"role": "infra"},
        "tolerations": [{"operator": "Exists"}],
        "priorityClassName": "low",
    }
    values = {"image": {"digest": digest}, "timeZone": "Europe/Berlin", "suspend": True, "timeoutSeconds": 600}
    values |= {"extraArgs": ["--exclude-namespace=*-x"], "extraEnv": [{"name": "A", "value": "b"}]}
    made = world.load(render(world, release="x" * 53, podAnnotations={"a": "b"}, **values | pod))
    [schedule], spec = [each["spec"] for each in made if each["kind"] == "CronJob"], pod_spec(made)
    assert schedule["timeZone"] == "Europe/Berlin"
    assert schedule["suspend"] is True
    assert schedule["jobTemplate"]["spec"]["activeDeadlineSeconds"] == 780
    assert {key: spec[key] for key in pod} == pod
    [container] = spec["containers"]
    assert container["args"] == ["--timeout=600s", "--dry-run", "--exclude-namespace=*-x"]
    assert container["image"] == f"olm-repair@{digest}"
    assert container["env"][-1] == {"name": "A", "value": "b"}


def test_installed_by_helm_it_observes_and_after_an_upgrade_it_repairs(world):
    world.load([*scenes.three_faults(), o.namespace("ops")])
    faults = {"subscription-unbound", "apiservice-owner-stale", "lock-owner-gone"}

    def deployed(**values):
        done = run_helm(world, "upgrade", "--install", "ops", CHART, "-n", "ops", values=values)
        assert done.returncode == 0, done.stderr
        cron_job = world.admin.call("GET", "/apis/batch/v1/namespaces/ops/cronjobs/ops-olm-repair")
        return Job(world, "ops", pod_spec([cron_job]))

    try:
        assert outcomes(deployed()) >= {(code, "planned") for code in faults}
        assert world.writes() == []
        assert outcomes(deployed(repairs=["default"])) >= {(code, "repaired") for code in faults}
    finally:
        assert run_helm(world, "uninstall", "ops", "-n", "ops").returncode == 0


@pytest.mark.parametrize(("chosen", "outcome"), [([], "planned"), (["default"], "repaired")])
def test_a_tenant_sees_only_its_own_namespace(world, chosen, outcome):
    world.load([*scenes.lost_status(), *scenes.dead_leader()])
    rendered = render(world, o.NS, tenant=True, repairs=chosen)
    world.load(rendered)
    assert outcomes(Job(world, o.NS, pod_spec(rendered))) == {("subscription-unbound", outcome)}
    assert bool({verb for verb, *_ in rights(rendered)} - {"get", "list"}) == bool(chosen)


def test_rights_on_secrets_hold_only_where_olm_v1_runs(world):
    rendered = render(world, repairs=["default", "extension-release-pending"], olmV1Namespace="elsewhere")
    assert {each[0] for each in grants(rendered) if "secrets" in each} == {"elsewhere"}
    assert "--olm-v1-namespace=elsewhere" in pod_spec(rendered)["containers"][0]["args"]


def test_olms_view_roles_are_bound_only_with_approve_up_to_and_can_be_switched_off(world):
    def aggregating(**values):
        return [each for each in render(world, **values) if selectors(each)]

    [role] = aggregating(repairs=["approve-up-to"])
    labels = {"rbac.authorization.k8s.io/aggregate-to-view": "true", "olm.managed": "true"}
    assert selectors(role) == [{"matchLabels": labels}]
    assert "rules" not in role
    assert aggregating() == aggregating(repairs=["default", "resolution-failed"]) == []
    assert aggregating(repairs=["approve-up-to"], preflight={"aggregateViewRoles": False}) == []


@pytest.mark.parametrize(("groups", "verdict"), [([], "unknown"), (["example.test"], "passes")])
def test_a_job_that_observes_gets_verdicts_for_the_api_groups_that_it_may_list(world, groups, verdict):
    world.load([o.namespace("ops"), *w.waiting(w.sized({"type": "integer"})), u.crd(), u.alpha()])
    rendered = render(world, preflight={"apiGroups": groups})
    world.load(rendered)
    assert [each["verdict"] for each in Job(world, "ops", pod_spec(rendered)).run().report["plans"]] == [verdict]
    assert {verb for verb, *_ in rights(rendered)} == {"get", "list"}
