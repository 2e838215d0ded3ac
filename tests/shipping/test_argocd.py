"""The health check for Subscriptions, run by Argo CD's own program. That needs no cluster."""

import json
import subprocess

import pytest

from tests.controlplane.binaries import argocd
from tests.support import approvals as a
from tests.support import objects as o
from tests.support.manifests import MANIFESTS

WAITS = o.condition("InstallPlanPending") | {"reason": "RequiresApproval"}
INSTALLS = o.condition("InstallPlanPending") | {"reason": "Installing"}
TWO_CHAINS = o.condition("ResolutionFailed", '2 replacement chains were found in channel ""')


def waiting(pin, installed="1.2.0", offered="2.0.0", *more):
    return a.manual(installed=installed, offered=offered, pin=pin, conditions=[WAITS, *more])


def settled(*conditions, installed="1.0.0"):
    return a.manual(installed=installed, offered=None, pin="1.x", conditions=list(conditions))


CASES = {
    "at its pin": (waiting("1.2.0"), "Healthy"),
    "past its pin": (waiting(" v1.1.9\n"), "Healthy"),
    "past its pin by number, not by text": (waiting("1.9.0", "1.10.0"), "Healthy"),
    "at the end of its range": (waiting("1.2.x"), "Healthy"),
    "inside its range, while a hop waits": (waiting("1.x", offered="1.3.0"), "Healthy"),
    "latest": (waiting("latest"), "Healthy"),
    "no pin": (waiting(None), "Healthy"),
    "no version in the name": (waiting("2.0.0", "stable", "next"), "Healthy"),
    "an old failure beside a waiting plan": (waiting("1.x", "1.2.0", "2.0.0", a.stale_failure()), "Healthy"),
    "at the head": (settled(), "Healthy"),
    "an old plan was deleted": (settled(o.condition("InstallPlanMissing")), "Healthy"),
    "below its pin": (waiting("2.0.0"), "Progressing"),
    "below its range": (waiting("1.3.x"), "Progressing"),
    "at a pre-release of its pin": (waiting("2.0.0", "2.0.0-rc.1"), "Progressing"),
    "first install": (waiting("latest", None), "Progressing"),
    "new": ({key: value for key, value in settled().items() if key != "status"}, "Progressing"),
    "a plan runs": (a.manual(pin="2.0.0", conditions=[INSTALLS]), "Progressing"),
    "after a hop": (settled(a.stale_failure()), "Progressing"),
    "after a hop, in other words": (settled(TWO_CHAINS), "Progressing"),
    "bad pin": (waiting("1.*"), "Degraded"),
    "status lost": (settled(a.stale_failure("alpha.v1.0.0"), installed=None), "Degraded"),
    "no such channel": (settled(o.condition("ResolutionFailed", "no operators found in channel")), "Degraded"),
    "plan failed": (a.manual(conditions=[o.condition("InstallPlanFailed")]), "Degraded"),
    "plan lost": (a.manual(conditions=[o.condition("InstallPlanMissing")]), "Degraded"),
    "catalog down": (waiting("1.x", "1.2.0", "2.0.0", o.condition("CatalogSourcesUnhealthy")), "Degraded"),
}


@pytest.mark.parametrize(("subscription", "health"), CASES.values(), ids=CASES)
def test_argo_cd_gives_a_subscription_its_health(tmp_path, subscription, health):
    path = tmp_path / "subscription.json"
    path.write_text(json.dumps(subscription))
    settings = f"--argocd-cm-path={MANIFESTS / 'argocd/argocd-cm.yaml'}"
    command = [argocd(), "admin", "settings", "resource-overrides", "health", path, settings]
    done = subprocess.run(command, env={"HOME": str(tmp_path)}, capture_output=True, text=True, check=False)
    assert f"STATUS: {health}\n" in done.stdout, done.stdout + done.stderr
