"""What would keep the new version's Deployments and pods from being created."""

import re
from collections.abc import Iterator
from functools import partial

from repair.model.cause import Cause
from repair.model.fields import Fields, Json
from repair.model.olm import OWNER
from repair.model.olm.csv import WholeCSV
from repair.model.olm.installplan import InstallPlan
from repair.model.rbac import ServiceAccount
from repair.model.snapshot import Snapshot
from repair.model.workloads import Deployment, Pod
from repair.olm.plans import stem
from repair.preflight import pod_security
from repair.preflight.contents import old_csv, step_for
from repair.preflight.installed import deployments_of, pod_of
from repair.preflight.parts import PlanWarning, Result
from repair.preflight.rights import may_get_an_scc
from repair.preflight.trials import CREATE, REPLACE, dry_run, impersonated


def changes_selector(wanted: Json, deployment: Deployment) -> bool:
    def set_parts(selector: Json) -> Json:
        return {key: value for key, value in selector.items() if value}

    return not deployment.deleting and set_parts(wanted) not in ({}, set_parts(deployment.selector))


def selectors(plan: InstallPlan, csv: WholeCSV, snapshot: Snapshot) -> Iterator[Cause]:
    for name, wanted in csv.deployments.items():
        running = snapshot.get(Deployment, csv.namespace, name)
        if running and changes_selector(wanted, running):
            owner = running.labels.get(OWNER, "")
            is_ours = owner and (owner == csv.replaces or stem(owner) == stem(csv.name))
            yield Cause(
                f"{csv.name} changes the selector of Deployment {name}, which Kubernetes does not allow.",
                (
                    "Go on only at a time when the operator may restart. Once the new CSV has failed, delete that "
                    "Deployment, and OLM creates it again. `--repair deployment-immutable` does that."
                    if is_ours
                    else f"That Deployment belongs to {owner or 'something other than OLM'}. Use another namespace, or "
                    "uninstall that first."
                ),
                [f"It is {_as_text(Fields(running.selector))}, and would be {_as_text(Fields(wanted))}"],
                code="selector-changed",
            )


def _as_text(selector: Fields) -> str:
    labels = [f"{key}={value}" for key, value in selector.mapping("matchLabels").items()]
    return ",".join(
        labels
        + [
            f"{it.text('key')} {it.text('operator').lower()} ({','.join(it.texts('values'))})"
            for it in selector.children("matchExpressions")
        ]
    )


def admission(plan: InstallPlan, csv: WholeCSV, snapshot: Snapshot, *, dry_runs: bool) -> Iterator[Result]:
    """Whether the API server would admit each Deployment and its pod."""

    def of_deployment(name: str, manifest: Fields) -> list[Cause]:
        running = snapshot.get(Deployment, csv.namespace, name)
        # An update would only repeat that the selector changes, and hide anything else.
        is_update = running and not changes_selector(csv.deployments[name], running)
        return dry_run(Deployment.KIND, csv.namespace, manifest.raw, REPLACE if is_update else CREATE, snapshot)

    def of_pod(name: str, manifest: Fields) -> Iterator[Cause]:
        if dry_runs:
            user = impersonated("kube-system", "replicaset-controller", snapshot)
            pod, excuses = _as_it_can_be_tried(plan, csv, name, manifest, snapshot)
            yield from (found := dry_run(Pod.KIND, csv.namespace, pod, CREATE, snapshot, user=user, excuses=excuses))
            # An SCC that the caller may use would admit a pod that its own account may not run.
            if user and not any(isinstance(each, PlanWarning) for each in found):
                return
        old = old_csv(csv, snapshot)
        running = [pod_of(each) for each in deployments_of(old, csv.name, snapshot).values()] if old else []
        yield from pod_security.examine(name, pod_of(manifest), running, csv.namespace, snapshot)

    for name, manifest in deployments_of(csv, csv.name, snapshot).items():
        if dry_runs:
            yield partial(of_deployment, name, manifest)
        if name in csv.active:
            yield partial(of_pod, name, manifest)


def _as_it_can_be_tried(
    plan: InstallPlan, csv: WholeCSV, name: str, deployment: Fields, snapshot: Snapshot
) -> tuple[Json, list[str]]:
    """The pod, less what the plan has yet to create. And the refusals that the rollout may get past."""
    pod, excuses = dict(pod_of(deployment).raw), []
    account = pod_of(deployment).text("serviceAccountName")
    if step_for(plan, "ServiceAccount", account, snapshot) and not snapshot.get(ServiceAccount, csv.namespace, account):
        pod |= {"serviceAccountName": "", "serviceAccount": ""}
    if step_for(plan, "PriorityClass", pod_of(deployment).text("priorityClassName"), snapshot):
        pod["priorityClassName"] = ""
    if pod.get("serviceAccountName", "") != account or may_get_an_scc(plan, csv, snapshot):
        excuses.append("security context constraint")
    if _stops_a_pod_first(deployment.child("spec")) and snapshot.get(Deployment, csv.namespace, name):
        excuses.append("exceeded quota")
    meta = deployment.child("spec").child("template").child("metadata").raw | {"name": f"{name}-preflight"}
    return {"metadata": meta, "spec": pod}, excuses


def _stops_a_pod_first(spec: Fields) -> bool:
    """Otherwise a rollout needs room for the old pod and the new one. The default of 25% is rounded down."""
    unavailable = str(spec.child("strategy").child("rollingUpdate").raw.get("maxUnavailable", "25%"))
    percent = re.fullmatch("([0-9]{1,3})%", unavailable)
    may_stop = int(percent[1]) * (spec.number("replicas") or 1) >= 100 if percent else unavailable != "0"
    return may_stop or spec.child("strategy").text("type") == "Recreate"
