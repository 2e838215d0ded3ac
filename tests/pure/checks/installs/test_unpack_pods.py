"""What an unpack Job's pods show, and when that keeps the Job from being deleted."""

import pytest

from tests.support import objects as o
from tests.support.operators import with_spec, with_status, words
from tests.support.planning import only
from tests.support.pods import container, event, pod, policy, run

JOB = o.job()
FAILED = [*o.ground(), o.subscription(conditions=[o.condition("BundleUnpackFailed")]), JOB]
TIMEOUT = "dial tcp 10.96.0.1:443: i/o timeout"


def unpack_pod(*containers, job=JOB, **fields):
    return pod(*containers, name=f"{job['metadata']['name']}-q7w2z", owners=[job], **fields)


def ended(message, job=JOB):
    return with_status(unpack_pod(container("extract", ended=run(90, 60, message=message)), job=job), phase="Failed")


@pytest.mark.parametrize(
    ("objects", "quotes", "deleted"),
    [
        ([ended(TIMEOUT)], [TIMEOUT], True),
        ([ended(TIMEOUT), policy()], [TIMEOUT, "deny-all"], False),
        ([ended(TIMEOUT), policy(), policy("unpack", egress=[{}])], [TIMEOUT], True),
        ([policy()], ["deny-all"], False),
        ([ended("yaml: line 3: mapping values are not allowed")], ["line 3", "publisher"], False),
        ([unpack_pod(container(waiting="InvalidImageName"))], ["InvalidImageName"], False),
        ([event(unpack_pod(), "Failed", "Failed to pull image: denied")], ["denied", "that the image exists"], True),
        ([event(JOB, "FailedCreate", "exceeded quota")], ["exceeded quota"], True),
    ],
    ids=["passing", "policy", "allowed", "policy and no pod", "bad bundle", "bad name", "pod is gone", "no pod made"],
)
def test_a_job_is_deleted_only_if_another_try_can_help(objects, quotes, deleted):
    finding = only(FAILED, objects, repair="bundle-unpack-failed")
    assert [each for each in quotes if each not in words(finding)] == []
    assert bool(finding.changes) == deleted


def test_a_job_that_would_fail_again_is_kept_while_the_others_go():
    finding = only(FAILED, ended("invalid bundle"), o.job("unpack-2"), repair="bundle-unpack-failed")
    assert [each.name for each in finding.changes] == ["unpack-2"]


def test_the_events_of_an_earlier_try_are_not_quoted():
    earlier = event(unpack_pod(), "Failed", "Failed to pull image: denied", first=900_000, last=800_000)
    assert "denied" not in words(only(FAILED, earlier))


@pytest.mark.parametrize("message", ["Bundle image pull failed. Common causes", ""])
def test_the_image_that_a_running_job_waits_for_is_named(message):
    job = with_status(o.job(failed=False), active=1)
    waits = unpack_pod(container(waiting="PodInitializing"), init=[container("util", waiting="ErrImagePull")], job=job)
    finding = only(o.ground(), o.subscription(conditions=[o.condition("BundleUnpacking", message)]), job, waits)
    assert "Image example.test/util:1 cannot be pulled" in finding.summary
    assert "bundle's image" not in words(finding)


def test_a_job_outside_the_namespaces_of_the_run_tells_the_cause_and_stays():
    job = o.job(ns="olm")
    sub = with_spec(FAILED[-2], sourceNamespace="olm")
    made = with_status(unpack_pod(container(ended=run(90, 60, message=TIMEOUT)), job=job, ns="olm"), phase="Failed")
    finding = only(o.ground(), o.catalog(ns="olm"), sub, job, made, namespace=o.NS, repair="bundle-unpack-failed")
    assert TIMEOUT in words(finding)
    assert finding.changes == []
