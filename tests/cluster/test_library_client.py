"""What the library takes from a caller's Kubernetes client. These run on the oldest client too."""

import json

from kubernetes.config import new_client_from_config

from repair import repair_subscriptions, run_preflight
from tests.support import scenes, waiting


def test_it_repairs_with_the_clients_credentials_and_headers(world, proxy):
    world.load(scenes.lost_status())
    client = world.client(via=proxy)
    client.set_default_header("X-Team", "storage")
    report = repair_subscriptions(client, min_age="0s")
    assert ([each.outcome for each in report.findings], report.errors) == (["repaired"], [])
    assert {each.headers["X-Team"] for each in proxy.seen} == {"storage"}


def test_it_judges_plans_with_a_token_from_the_clients_credential_plugin(world):
    world.load(waiting.waiting())
    version, status = "client.authentication.k8s.io/v1", {"token": world.plane.tokens["repair"]}
    printed = json.dumps({"apiVersion": version, "kind": "ExecCredential", "status": status})
    user = {"exec": {"apiVersion": version, "command": "echo", "args": [printed]}}
    report = run_preflight(new_client_from_config(world.plane.kubeconfig(world.folder / "plugin", user=user)))
    assert ([each.verdict for each in report.plans], report.errors) == (["passes"], [])
