"""The shipped CronJob, the commands of docs/install.md and a crash loop, under a real kubelet."""

import json

from tests.node.node import BASE, IMAGE
from tests.olm.harness.waiting import eventually
from tests.support import objects as o
from tests.support import operators as op
from tests.support import scenes
from tests.support.manifests import overlay
from tests.support.recipes import documented


def operator(name, script):
    """Its Deployment has no status: the controllers write that."""
    *of_olm, deployment = op.running(name, name)
    deployment["spec"]["template"]["spec"]["containers"] = [o.container(image=BASE, command=["sh", "-c", script])]
    return [*o.ground(name), *of_olm, deployment | {"status": None}]


def container(world, namespace):
    pods = world.admin.call("GET", f"/api/v1/namespaces/{namespace}/pods")["items"]
    statuses = (each for pod in pods for each in pod["status"].get("containerStatuses", []))
    return next(statuses, {"ready": False, "restartCount": 0})


def test_the_cronjob_repairs_and_the_documented_commands_show_it(world):
    restricted = o.namespace("olm-repair", labels={"pod-security.kubernetes.io/enforce": "restricted"})
    world.load([restricted, *scenes.lost_status()])
    # Suspended from the start, so that no scheduled run makes the repair first.
    installed = world.shell(f"""set -e
        kubectl kustomize {overlay(world, "repair", "olm-repair")} |
          sed 's|image: .*|image: {IMAGE}|; s|^  schedule:|  suspend: true\\n&|' | kubectl apply -f -
        kubectl set env cronjob/olm-repair -n olm-repair OLM_REPAIR_MIN_AGE=0s""")
    assert installed.returncode == 0, installed.stderr

    once = world.shell(f"set -e\n{documented('kubectl run')}")
    assert [each["code"] for each in json.loads(once.stdout)["findings"]] == ["subscription-unbound"], once.stderr

    job = world.shell(f"set -e\n{documented('kubectl create job')}")
    assert "Repaired subscription-unbound on Subscription team-a/alpha" in job.stdout, job.stderr
    assert world.admin.get(o.subscription())["status"]["installedCSV"] == op.V1


def test_an_operator_that_keeps_crashing_is_not_healthy_between_two_crashes(world):
    world.load([*operator("steady", "exec sleep infinity"), *operator("crash", "sleep 15; exit 1")])
    assert world.command("wait", "steady", "-n", "steady", "--stable-for=5s", "--timeout=100s").status == 0

    def states_between_two_crashes():
        before = container(world, "crash")
        if before["ready"] and before["restartCount"] >= 2:
            operators = world.command("status", "-o", "json").report["operators"]
            return container(world, "crash") == before and {each["package"]: each["state"] for each in operators}
        return None

    states = eventually(states_between_two_crashes, "a look that falls between two crashes", seconds=300)
    assert states == {"steady": "healthy", "crash": "stuck"}
    assert world.command("wait", "crash", "-n", "crash", "--timeout=20s").status == 3
