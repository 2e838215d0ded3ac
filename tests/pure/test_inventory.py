"""What runs, and what is offered."""

import pytest

from tests.support import approvals as a
from tests.support import objects as o
from tests.support.operators import V1, V2, channel, deployed_csv, package_manifest, running, workload
from tests.support.planning import report


def entry(*objects):
    [operator] = report(*objects).operators
    return operator


def upgrading(deployment):
    csvs = [deployed_csv(phase="Replacing"), deployed_csv(V2, replaces=V1, phase="Failed")]
    return [*o.ground(), o.subscription(installed=V2), *csvs, deployment]


@pytest.mark.parametrize(
    ("deployment", "version"),
    [
        (workload(), "1.0.0"),
        (workload(owner=V2, replicas=1, updatedReplicas=0), "1.0.0"),
        (workload(owner=V2), "2.0.0"),
        (workload(owner=V2, ready=0), None),
    ],
    ids=["not updated", "the old pod serves", "the new pod serves", "no pod serves"],
)
def test_during_a_failed_upgrade_running_is_the_version_that_serves(deployment, version):
    operator = entry(upgrading(deployment))
    assert (operator.version, operator.running) == ("2.0.0", version)


def test_available_is_the_head_of_the_channel_or_else_the_next_hop():
    assert entry(o.ground(), running()).available is None
    assert entry(a.waiting()).available == "2.0.0"
    assert entry(a.waiting(), package_manifest(channel(version="3.0.0"))).available == "3.0.0"


@pytest.mark.parametrize(
    ("pin", "state"),
    [(None, "awaiting-approval"), ("2.x", "awaiting-approval"), ("1.0.0", "healthy"), ("1.x", "healthy")],
)
def test_an_operator_at_its_pin_waits_for_nobody(pin, state):
    operator = entry(a.waiting(pin))
    assert (operator.state, operator.pin, operator.approval) == (state, pin, "Manual")
    assert ("at its pin" in operator.cause) == (state == "healthy")
