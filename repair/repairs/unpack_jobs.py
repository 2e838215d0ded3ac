"""Deletes the failed Jobs that keep OLM from unpacking a bundle again."""

from collections.abc import Sequence
from functools import partial

from repair.checks.check import may
from repair.checks.installs.unpacking import CONDITION, UNPACK_FAILED, FailedJobs
from repair.model.change import delete
from repair.model.olm.subscription import Subscription
from repair.model.snapshot import Snapshot
from repair.model.workloads import Job, Pod
from repair.olm.controllers import Controller
from repair.repairs.repair import Context, Reaction, Refused, Repair, Sign, Steps, Why

#: OLM does not notice that a Job has gone.
_LATER = "OLM tries again within 15 minutes, or at once if a Subscription there is changed, such as by a new annotation"


class JobsKept(Why):
    WOULD_FAIL_AGAIN = "another try would fail in the same way, and the evidence would go with the Job"


def remove(jobs: FailedJobs, context: Context) -> Steps:
    if not jobs.retryable:
        raise Refused(JobsKept.WOULD_FAIL_AGAIN)
    # A read that failed may hide the pod that says so. Saved files need not have pods.
    for job in jobs.retryable if context.snapshot.live else ():
        context.snapshot.require(Pod, job.namespace)
    return Steps([delete(job) for job in jobs.retryable], acceptance=partial(_reaction, jobs.sub, jobs.listed))


def _reaction(before: Subscription, jobs: Sequence[Job], snapshot: Snapshot) -> Reaction:
    sub = snapshot.get(Subscription, before.namespace, before.name)
    if sub and CONDITION not in sub.conditions:
        return Reaction(Sign.ACCEPTED, f"OLM has cleared {CONDITION}")
    namespaces = sorted({job.namespace for job in jobs})
    new = [job for each in namespaces for job in snapshot.list(Job, each) if job.unpacks and job not in jobs]
    if failed := next((job for job in new if job.failed), None):
        return Reaction(Sign.REJECTED, f"OLM tried again, and {failed} failed too")
    return Reaction(Sign.ACCEPTED, f"OLM is trying again, with {new[0]}") if new else Reaction(Sign.NONE, _LATER)


REPAIRS = (
    Repair(
        UNPACK_FAILED,
        remove,
        remedy=f"Deletes the failed unpack Jobs in the catalog's namespace. {_LATER}. A Job stays if a retry cannot "
        "help.",
        risk="The failed pods and their logs are deleted too. Other namespaces that use the catalog also retry.",
        writes=may("delete", Job),
        needs=(Controller.CATALOG_OPERATOR,),
    ),
)
