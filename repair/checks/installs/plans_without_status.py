"""InstallPlans that OLM creates, and then cannot write a status for."""

from itertools import takewhile

from repair.checks import symptoms
from repair.checks.ages import is_young
from repair.checks.check import CheckSettings, Code, Fault, may
from repair.model import kubectl
from repair.model.olm.installplan import InstallPlan
from repair.model.olm.subscription import Subscription
from repair.model.snapshot import Snapshot
from repair.model.times import newest
from repair.model.words import some
from repair.olm.controllers import Controller, deployments_running, down
from repair.olm.indexes import memoized
from repair.olm.plans import stem
from repair.olm.victims import csv_names

#: OLM keeps only its last few plans, so in a loop they are all young. Fewer than this may be bad luck.
_LOOP = 3

NO_STATUS = Code(
    "installplan-without-status",
    "OLM makes InstallPlans that never get a status",
    symptom="Plans with no phase come and go, and no Subscription refers to them. The log of catalog-operator says "
    '"etcdserver: request is too large" or "Request entity too large".',
    cause="The status, which holds every step for the namespace, is too large, or a webhook refuses it.",
    remedy="Read the log of catalog-operator. If the plan is too large, install fewer operators in one go.",
    reads=may("list", Subscription, InstallPlan),
)


def examine(sub: Subscription, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    namespace = sub.namespace
    # Plans are big, so those beside a settled Subscription are looked at only where that takes no request.
    is_free = not snapshot.live and snapshot.holds(InstallPlan, namespace)
    if not sub.touched or (sub.state == "AtLatestKnown" and not is_free):
        return None
    plans = unrecorded_plans(sub, snapshot)
    if not plans:
        return None
    began = sub.created if len(plans) >= _LOOP else newest(sub.created, plans[-1].created)
    if is_young(began, snapshot, settings) or down(Controller.CATALOG_OPERATOR, snapshot, settings.scope):
        return None
    running = deployments_running(Controller.CATALOG_OPERATOR, snapshot, settings.scope)
    return Fault(
        NO_STATUS,
        plans[0],
        "OLM created it, and could not write its status. Often a status is too large to store.",
        [f"InstallPlan {each.name} has no status, and is for {some(list(each.bundles))}" for each in plans[:5]],
        "Read the error in the log of catalog-operator. If the request is too large, subscribe to one operator at a "
        "time, or give each a namespace of its own. One plan holds all that is due in a namespace.",
        gist="its InstallPlans never get a status",
        began=began,
        dated=False,
        blocks=[sub],
        next_steps=[
            kubectl.listing(InstallPlan.KIND, namespace),
            *(kubectl.logs(each.namespace, f"deployment/{each.name}", "--tail=100") for each in running),
        ],
        cause=namespace,
        explains=[symptoms.plan(namespace, each.name) for each in plans],
    )


def unrecorded_plans(sub: Subscription, snapshot: Snapshot) -> list[InstallPlan]:
    """The newest plans, if they have no status and are for its operator. The newest comes first."""

    plans = _newest_without_status(sub.namespace, snapshot)
    # One that the Subscription refers to has had a status, and only lost it.
    if not plans or plans[0].name == sub.plan:
        return []
    # Such a plan names only its CSVs, and every Subscription of the namespace owns it.
    due = set(plans[0].bundles) - csv_names(snapshot, sub.namespace)
    return plans if due and (not sub.installed_csv or stem(sub.installed_csv) in map(stem, due)) else []


@memoized
def _newest_without_status(namespace: str, snapshot: Snapshot) -> list[InstallPlan]:
    plans = sorted(snapshot.seen(InstallPlan, namespace, optional=True), key=lambda each: each.order, reverse=True)
    return list(takewhile(lambda each: not each.phase and not each.deleting, plans))
