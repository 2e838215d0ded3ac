"""An operator whose CSV has succeeded, although a later step of its plan failed."""

import pytest

from tests.support import objects as o
from tests.support import upgrades as u
from tests.support.operators import deployed_csv, failing_pod, states, workload
from tests.support.planning import findings
from tests.support.upgrades import NEW

[PLAN] = [each for each in u.api_came_later() if each["metadata"]["name"] == "install-2"]
RUNS = [*o.ground(), deployed_csv(NEW), workload(owner=NEW)]
SUB = o.subscription(installed=NEW, plan="install-2")


def codes(*objects):
    return [each.code for each in findings(*objects)]


def test_it_is_not_healthy_just_because_its_subscription_has_lost_the_plan():
    sub = o.subscription(installed=NEW)
    assert states(RUNS, sub, PLAN) == {"alpha": ("stuck", "installplan-failed")}
    assert states(RUNS, sub, PLAN, o.install_plan("install-3", [NEW], generation=3)) == {"alpha": ("healthy",)}
    assert states(RUNS, sub) == {"alpha": ("healthy",)}


@pytest.mark.parametrize(
    ("message", "more"),
    [
        ("no operators found in package betta in the catalog referenced by subscription beta", ["resolution-failed"]),
        (f"clusterserviceversion {u.OLD} exists and is not referenced by a subscription", []),
    ],
)
def test_the_plan_explains_only_what_the_resolver_says_in_every_upgrade(message, more):
    neighbour = o.subscription("beta", conditions=[o.condition("ResolutionFailed", message)])
    assert codes(RUNS, SUB, PLAN, neighbour) == ["installplan-failed", *more]


@pytest.mark.parametrize(
    ("pod", "more"),
    [
        (failing_pod("CrashLoopBackOff", last={"reason": "OOMKilled", "exitCode": 137}), ["pod-failing"]),
        (failing_pod("ImagePullBackOff"), ["pod-failing"]),
        (failing_pod("CreateContainerConfigError", 'configmap "settings" not found'), []),
    ],
)
def test_the_plan_explains_only_a_pod_that_may_lack_one_of_its_objects(pod, more):
    scene = [*RUNS[:-1], workload(owner=NEW, ready=0), pod]
    assert codes(scene, SUB, PLAN) == ["installplan-failed", *more]
