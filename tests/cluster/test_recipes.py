"""The page of recipes, run as it is written."""

import json
from pathlib import Path

import yaml

from repair.version import __version__
from tests.controlplane.binaries import helm
from tests.support import objects as o
from tests.support import operators as op
from tests.support import scenes
from tests.support import upgrades as u
from tests.support import waiting as w
from tests.support.chart import run_helm
from tests.support.manifests import ROOT, Job, pod_spec
from tests.support.recipes import documented, recipe


def test_one_cronjob_observes_and_the_other_repairs_in_the_window(world):
    world.load(scenes.dead_leader())
    commands = recipe("Repair only in a maintenance window")
    done = world.shell(f"set -e; PATH={Path(helm()).parent}:$PATH\n{commands}", cwd=ROOT)
    try:
        assert done.returncode == 0, done.stderr
        observe, window = world.admin.call("GET", "/apis/batch/v1/namespaces/olm-repair/cronjobs")["items"]
        assert window["spec"]["schedule"] == "5-45/10 2-3 * * 6"
        assert window["spec"]["timeZone"] == "Europe/Berlin"
        for cron_job, outcome in ((observe, "planned"), (window, "repaired")):
            job = Job(world, "olm-repair", pod_spec([cron_job | {"kind": "CronJob"}]))
            assert job.run().verdicts == [("lock-owner-gone", "backup-lock", outcome)]
    finally:
        run_helm(world, "uninstall", "observe", "window", "-n", "olm-repair")


def test_a_pinned_version_is_approved_by_the_cronjob_and_then_passes_the_gate(world):
    restricted = o.namespace("olm-repair", labels={"pod-security.kubernetes.io/enforce": "restricted"})
    world.load([restricted, *w.waiting(w.sized({"type": "integer"})), u.crd(), u.alpha()])
    heading = "Replace Automatic approval"
    commands = f"{documented('helm upgrade').strip()} --set timeZone=Europe/Berlin\n{recipe(heading)}"
    script = f"set -e; PATH={Path(helm()).parent}:$PATH\n{commands}kubectl apply --server-side -f -"
    done = world.shell(script, cwd=ROOT, input=recipe(heading, "yaml"))
    try:
        assert done.returncode == 0, done.stderr
        [job] = world.load([yaml.safe_load(recipe("A gate for Argo CD and Flux", "yaml"))])
        spec = job["spec"]["template"]["spec"]
        assert spec["containers"][0]["image"].endswith(f":{__version__}")
        pod = {"metadata": {"name": "a"}, "spec": spec}
        world.admin.call("POST", "/api/v1/namespaces/olm-repair/pods?dryRun=All", pod)
        gate = Job(world, "olm-repair", spec)
        assert gate.run("--stable-for=0s", "--timeout=0.1s").status == 3

        [cron_job] = world.admin.call("GET", "/apis/batch/v1/namespaces/olm-repair/cronjobs")["items"]
        assert cron_job["spec"]["timeZone"] == "Europe/Berlin"
        # No controller aggregates here, so the test gives the role what OLM's view role has.
        view = {"rules": [{"apiGroups": ["example.test"], "resources": ["alphas"], "verbs": ["get", "list", "watch"]}]}
        role = o.make("rbac.authorization.k8s.io/v1", "ClusterRole", "olm-repair-olm-repair-operator-view", None, {})
        world.admin.patch(role, view)
        approving = Job(world, "olm-repair", pod_spec([cron_job | {"kind": "CronJob"}]))
        world.admin.patch(o.subscription(), {"metadata": {"annotations": {"olm-repair/approve-after": "3000d"}}})
        assert approving.run("--dry-run=server").verdicts == [("approve-up-to", "alpha", "waiting")]
        world.admin.patch(o.subscription(), {"metadata": {"annotations": {"olm-repair/approve-after": None}}})
        assert approving.run("--dry-run=server").verdicts == [("approve-up-to", "alpha", "planned")]

        # No OLM runs, so the test makes the upgrade.
        world.admin.delete(o.csv(u.OLD))
        world.admin.delete(o.install_plan("install-2"))
        world.admin.patch(op.workload(), {"metadata": {"labels": o.owner_labels(u.NEW)}})
        world.load([w.csv()])
        world.admin.patch(o.subscription(), {"status": o.subscription(installed=u.NEW)["status"]}, "status")
        assert gate.run("--stable-for=0s", "--timeout=10s").report["unmet"] is None
    finally:
        run_helm(world, "uninstall", "olm-repair", "-n", "olm-repair")


def test_a_sync_keeps_a_repair_and_reverts_the_approval(world):
    world.load(scenes.lost_status())
    subscription = o.subscription("alpha")
    in_git = {key: subscription[key] for key in ("apiVersion", "kind")} | {
        "metadata": {"name": "alpha", "namespace": o.NS},
        "spec": subscription["spec"] | {"installPlanApproval": "Automatic"},
    }
    world.run()
    world.admin.patch(subscription, {"spec": {"installPlanApproval": "Manual"}})
    assert world.shell("kubectl apply --server-side --force-conflicts -f -", input=json.dumps(in_git)).returncode == 0
    live = world.admin.get(subscription)
    assert live["status"]["installedCSV"] == "alpha.v1.0.0"
    assert live["spec"]["installPlanApproval"] == "Automatic"


def test_the_audit_trail_has_every_write_that_the_server_saw(world):
    world.load(scenes.three_faults())
    done = world.shell(
        f"set -e; export OLM_REPAIR_MIN_AGE=0s\n{recipe('Keep an audit trail')}", world.plane.tokens["repair"]
    )
    assert done.returncode == 0, done.stderr
    trail = [json.loads(line) for line in (world.folder / "audit.jsonl").read_text().splitlines()]
    sent = [each for each in trail if each["write"] == "sending"]
    served = [each for each in world.requests() if each["verb"] in ("patch", "delete")]
    assert len(sent) == 3
    assert len(trail) == 6
    assert all(each["before"] for each in sent)
    for line, request in zip(sent, served, strict=True):
        assert line["verb"] == request["verb"]
        assert line["object"].endswith(request["objectRef"]["name"])
        assert request["userAgent"].startswith("olm-repair/")


def test_the_health_check_is_added_to_argo_cds_other_settings(world):
    world.load([o.namespace("argocd"), o.make("v1", "ConfigMap", "argocd-cm", "argocd", {"data": {"url": "kept"}})])
    done = world.shell(recipe("Argo CD's health check"), cwd=ROOT)
    assert done.returncode == 0, done.stderr
    shipped = yaml.safe_load((ROOT / "manifests/argocd/argocd-cm.yaml").read_text())["data"]
    live = world.admin.call("GET", "/api/v1/namespaces/argocd/configmaps/argocd-cm")
    assert live["data"] == shipped | {"url": "kept"}
