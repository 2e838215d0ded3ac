"""Operators whose Deployment and CSV look well just now."""

import pytest

from tests.support import objects as o
from tests.support.extensions import extension, installed_by
from tests.support.operators import running, states, with_status, words, workload
from tests.support.planning import only, report
from tests.support.pods import PROBE, at, container, event, pod, run

SUB, CSV, _, UP = running()
HEALTHY, STUCK = ("healthy",), ("stuck", "pod-failing")
#: Just up again, after the longest back-off.
LOOPING = {"restarts": 7, "last": run(361, 316), "up": 1}


def state(*objects, csv=CSV, deployment=UP, **settings):
    return states(o.ground(), SUB, csv, deployment, *objects, **settings)["alpha"]


def finding(*objects, csv=CSV):
    return only(o.ground(), SUB, csv, UP, *objects)


def with_outages(*seconds):
    phases = (("Failed", "ComponentUnhealthy"), ("Succeeded", "InstallSucceeded"))
    history = [{"phase": p, "reason": r, "lastTransitionTime": at(each)} for each in seconds for p, r in phases]
    return with_status(CSV, conditions=history)


@pytest.mark.parametrize(
    ("made", "expected"),
    [
        (pod(container(**LOOPING), age=970), STUCK),
        (pod(container(**LOOPING | {"last": run(361, 316, 0, "Completed")}), age=970), STUCK),
        (pod(container(), container("proxy", **LOOPING), age=970), STUCK),
        (pod(init=[container("proxy", restartPolicy="Always", **LOOPING)], age=970), STUCK),
        (pod(container(restarts=2, last=run(840, 600), up=590)), STUCK),
        (pod(container(restarts=2, last=run(40, 20), up=5), age=62), ("progressing", "pod-failing")),
        (pod(container(restarts=1, last=run(40, 20), up=19), age=41), ("progressing",)),
        (pod(container(restarts=1, last=run(50, 30), up=29), age=51), HEALTHY),
        (pod(container(restarts=9, last=run(7200, 60), up=59)), HEALTHY),
        (pod(container(restarts=9, last=run(1000, 980), up=680)), HEALTHY),
        (pod(container(**LOOPING), deleting=True), HEALTHY),
        (pod(init=[container("setup", restarts=2, ended=run(60, 50, 0, "Completed"))], age=120), HEALTHY),
        (pod(container(**LOOPING), name="other-7d9f8c6b5-aaaaa", labels={"app": "alpha"}), HEALTHY),
    ],
    ids=[
        *("crashes", "exits 0", "second container", "sidecar", "twice in 14 minutes", "young loop"),
        *("just restarted", "30 seconds later", "one new restart after old ones", "old restarts", "replaced"),
        *("init container that passed", "another workload"),
    ],
)
def test_restarts(made, expected):
    assert state(made) == expected


def test_a_loop_in_one_replica_of_two_is_not_healthy():
    good = pod(name="alpha-7d9f8c6b5-bbbbb")
    assert state(good, pod(container(**LOOPING)), deployment=workload(replicas=2, ready=2)) == STUCK


def test_a_loop_that_fills_the_life_of_its_pod_is_dated_from_the_pod():
    assert finding(pod(container(**LOOPING), age=970)).since.strftime("%FT%TZ") == at(970)


def test_a_loop_in_an_old_pod_is_dated_from_its_events():
    made = pod(container(**LOOPING))
    assert finding(made, event(made, "BackOff", "Back-off", first=800)).since.strftime("%FT%TZ") == at(800)


def test_a_loop_in_an_old_pod_with_no_events_shows_no_age():
    assert finding(pod(container(**LOOPING))).since is None


@pytest.mark.parametrize(
    ("outages", "age", "expected"),
    [
        ((600, 300, 30), 86400, STUCK),
        ((70, 50, 30), 86400, STUCK),
        ((300, 30), 86400, HEALTHY),
        ((7200, 300, 30), 86400, HEALTHY),
        ((600, 300, 30), 31, HEALTHY),
    ],
    ids=["three", "too fast for the history", "two", "one is old", "the pod was replaced"],
)
def test_losses_of_readiness_in_the_history_of_the_csv(outages, age, expected):
    assert state(pod(age=age, changed=20), csv=with_outages(*outages)) == expected


@pytest.mark.parametrize(
    ("failures", "outages", "expected"),
    [
        ({"first": 600, "last": 30, "count": 20}, (), STUCK),
        ({"first": 230, "last": 30, "count": 21}, (), HEALTHY),
        ({"first": 80000, "last": 30, "count": 40}, (), HEALTHY),
        ({"first": 600, "last": 30, "count": 20}, (570, 100), HEALTHY),
        ({"first": 600, "last": 30, "count": 20}, (7200,), STUCK),
    ],
    ids=["on and off", "one long outage", "a few in a day", "the CSV counted two", "the CSV missed them"],
)
def test_losses_of_readiness_in_events(failures, outages, expected):
    made = pod(container(readinessProbe=PROBE), changed=20)
    told = event(made, "Unhealthy", "Readiness probe failed: 500", **failures)
    assert state(made, told, csv=with_outages(*outages)) == expected


def test_an_outage_whose_start_has_left_the_history_counts():
    history = with_outages(300, 30)["status"]["conditions"]
    cut = [{"phase": "Installing", "lastTransitionTime": at(600)}] * 15 + [history[1] | {"lastTransitionTime": at(500)}]
    assert state(pod(changed=20), csv=with_status(CSV, conditions=cut + history)) == STUCK


def test_a_pod_that_keeps_losing_readiness_has_its_probe_named():
    made = pod(container(readinessProbe=PROBE), changed=20)
    assert "readiness probe (GET /check on port 8081)" in words(finding(made, csv=with_outages(600, 300, 30)))


def test_an_extension_in_a_crash_loop_is_stuck():
    deployment = UP | {"metadata": UP["metadata"] | {"labels": installed_by("alpha")}}
    [entry] = report(extension(), deployment, pod(container(**LOOPING))).operators
    assert (entry.state, entry.findings) == ("stuck", ["pod-failing"])
