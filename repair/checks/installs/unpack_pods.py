"""Why an unpack Job does not finish, and whether another try can help."""

import re

from repair.checks.pods.policies import ALLOW_API, cut_off_from_api
from repair.checks.pods.reasons import CHECK_IMAGE, Why, quoted, why_failing
from repair.model.events import Event
from repair.model.grouping import grouped
from repair.model.snapshot import Snapshot
from repair.model.times import LONG_AGO
from repair.model.workloads import Job
from repair.olm.pods import events_about, job_pods

#: A pod's name is this much of its Job's, or a little more, and five random characters.
_STEM = 57
#: Last words that may be different next time.
_PASSING = re.compile(
    r"timeout|timed out|deadline exceeded|connection|dial tcp|no such host|\bEOF\b|unavailable|unable to handle"
    r'|too many requests|etcdserver|internal error|forbidden|unauthorized|" not found|has been modified|no space',
    re.IGNORECASE,
)


def failure_of(job: Job, snapshot: Snapshot) -> Why | None:
    """None if neither its pods nor their Events say."""
    pods = job_pods(job, snapshot)
    why = why_failing(pods, snapshot)
    if why is None or why.normal_at_first:
        why = why_failing([each for each in pods if each.ended], snapshot)
    if why is None and (job.failed or not pods):
        why = _from_events(job, snapshot)
    if why and (why.unrelated_to_olm or why.container is None):
        return why._replace(repeats=bool(why.container and why.container.waiting == "InvalidImageName"))
    labels = pods[-1].labels if pods else job.pod_labels
    if (why or job.failed) and (cut := cut_off_from_api(job.namespace, labels, snapshot)):
        return (why or Why("a NetworkPolicy cuts its pod off", cut, ""))._replace(advice=ALLOW_API, repeats=True)
    last = why.container.last_exit if why and why.container else None
    if why and last and last.message and not _PASSING.search(last.message):
        advice = "Fix what the message names. If it is about the bundle's content, tell the operator's publisher."
        return why._replace(advice=advice, repeats=True)
    return why


def _from_events(job: Job, snapshot: Snapshot) -> Why | None:
    """A Job that runs out of time takes its pod with it."""

    def by_stem() -> dict[str, list[Event]]:
        warnings = [each for each in snapshot.seen(Event, job.namespace, optional=True) if each.warning]
        return grouped(
            (each.about_name[:-5].removesuffix("-")[:_STEM], each) for each in warnings if each.about_kind == "Pod"
        )

    events = [each for each in events_about(job, snapshot) if each.reason == "FailedCreate"]
    events += snapshot.derived(by_stem, job.namespace).get(job.name[:_STEM], [])
    # OLM gives each try at a bundle the same name.
    events = [each for each in events if each.last >= (job.created or LONG_AGO)]
    if not events:
        return None
    told = max(events, key=lambda each: (each.message.startswith("Failed to pull"), each.last))
    detail = f"an Event says {quoted(told.message)}"
    if told.message.startswith("Failed to pull"):
        return Why("cannot pull an image", detail, CHECK_IMAGE)
    return Why(told.reason, detail, "Fix what the Event names.")
