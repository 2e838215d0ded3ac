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
from tests.support.recipes import recipe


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
    commands, in_git = recipe("Pin a version in Git"), recipe("Pin a version in Git", "yaml")
    script = f"set -e; PATH={Path(helm()).parent}:$PATH\n{commands}kubectl apply --server-side -f -"
    done = world.shell(script, cwd=ROOT, input=in_git)
    try:
        assert done.returncode == 0, done.stderr
        [job] = world.load([yaml.safe_load(recipe("Argo CD and Flux", "yaml"))])
        spec = job["spec"]["template"]["spec"]
        assert spec["containers"][0]["image"].endswith(f":{__version__}")
        pod = {"metadata": {"name": "a"}, "spec": spec}
        world.admin.call("POST", "/api/v1/namespaces/olm-repair/pods?dryRun=All", pod)
        gate = Job(world, "olm-repair", spec)
        assert gate.run("--stable-for=0s", "--timeout=0.1s").status == 3

        [cron_job] = world.admin.call("GET", "/apis/batch/v1/namespaces/olm-repair/cronjobs")["items"]
        approving = Job(world, "olm-repair", pod_spec([cron_job | {"kind": "CronJob"}]))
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
        world.shell("kubectl delete clusterrole,clusterrolebinding olm-repair-alphas")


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
