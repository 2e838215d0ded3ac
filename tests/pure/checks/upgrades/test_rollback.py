import json

import pytest

from tests.support import objects as o
from tests.support import upgrades as u
from tests.support.acceptance import rollback_of
from tests.support.upgrades import NEW, OLD, edited

SCENE = u.never_ready()
SUB, OLD_CSV, NEW_CSV = ("Subscription", "alpha"), ("ClusterServiceVersion", OLD), ("ClusterServiceVersion", NEW)
MANUAL = {"spec": {"installPlanApproval": "Manual"}}
STEPS = [
    ("patch", "alpha", None),
    ("delete", NEW, None),
    ("patch", OLD, "status"),
    ("patch", "install-1", "status"),
    ("patch", "alpha", "status"),
]


def steps(scene):
    return [(each.verb, each.name, each.subresource) for each in rollback_of(scene).steps.changes]


def test_manual_approval_goes_first_and_the_binding_last():
    case = rollback_of(SCENE)
    assert steps(SCENE) == STEPS
    assert (case.steps.changes[0].after, case.steps.changes[1].before) == (MANUAL, SCENE[5])
    assert case.steps.changes[-1].after["status"]["installedCSV"] == OLD
    assert "delete the waiting InstallPlan" in case.advice


def test_whatever_step_it_was_cut_off_at_the_rest_is_found():
    scene = edited(SCENE, *SUB, MANUAL)
    assert steps(scene) == STEPS[1:]
    scene = edited(scene, *NEW_CSV, None)
    assert steps(scene) == STEPS[2:]
    lacking = {"phase": "Pending", "requirementStatus": [u.unmet("ServiceAccount", "alpha-team-a")]}
    assert steps(edited(scene, *OLD_CSV, {"status": lacking})) == STEPS[3:]
    scene = edited(scene, *OLD_CSV, {"status": {"phase": "Succeeded"}})
    assert steps(scene) == STEPS[4:]
    assert rollback_of(edited(scene, *SUB, {"status": {"installedCSV": OLD, "currentCSV": OLD}})) is None


def test_the_states_that_olm_left():
    kinds = [each.kind for each in rollback_of(u.capture("bad-release.stuck")).steps.changes]
    assert kinds[:5] == ["Subscription", "ClusterServiceVersion", "RoleBinding", "Role", "ClusterServiceVersion"]
    assert rollback_of(u.capture("bad-release.rolled-back")) is None


NEEDS = {"spec": {"customresourcedefinitions": {"owned": [{"name": u.ALPHAS, "version": "v1alpha1", "kind": "Alpha"}]}}}
REFUSED = {
    "the old CSV is gone, and only": edited(SCENE, *OLD_CSV, None),
    "the old CSV is gone, and the package": edited(edited(SCENE, *OLD_CSV, None), *NEW_CSV, None),
    "is being deleted": edited(SCENE, *OLD_CSV, {"status": {"phase": "Deleting"}}),
    "v2.0.0 has succeeded": u.never_ready(phase="Succeeded"),
    "has succeeded, and may": u.never_ready(status={"conditions": [{"phase": "Succeeded"}, {"phase": "Failed"}]}),
    "has succeeded, and there is no older": [*o.ground(), *o.installed()],
    "no longer served": [*edited(SCENE, *OLD_CSV, NEEDS), u.crd()],
    "is no longer served": edited(SCENE, *OLD_CSV, NEEDS),
    "would delete the aggregated API": [*u.never_ready(claims=True), o.api_service(NEW)],
    "it is not clear": [*SCENE, o.csv("alpha.v0.5.0")],
    "is not clear": [*SCENE, o.csv("alpha.v3.0.0", replaces=NEW, phase="Pending")],
    "not clear": [*SCENE, o.subscription("twin", package="alpha")],
    "whose they are": [*SCENE, o.subscription("beta", installed=NEW)],
    "replace each other": edited(SCENE, *OLD_CSV, {"spec": {"replaces": NEW}}),
}


@pytest.mark.parametrize(("words", "scene"), REFUSED.items(), ids=REFUSED)
def test_it_refuses_and_says(words, scene):
    case = rollback_of(scene)
    assert case.steps.changes == ()
    assert words in case.summary


def test_an_api_that_the_old_csv_still_owns_and_a_version_that_is_still_served_are_fine():
    scene = edited(u.never_ready(claims=True), *OLD_CSV, NEEDS)
    assert steps([*scene, o.api_service(OLD), u.crd(versions=("v1alpha1", "v1"))]) == STEPS


def test_it_says_what_else_is_affected():
    added = {"status": {"plan": [u.step("ClusterServiceVersion", NEW), u.step("NetworkPolicy", "strict")]}}
    warnings = rollback_of([*edited(SCENE, "InstallPlan", "install-2", added), *o.installed("beta")]).steps.warnings
    assert warnings[1].endswith("stays, with no owner: NetworkPolicy strict")
    assert warnings[2].endswith("waits for approval, also of beta")


JUST_NOW = o.ago(seconds=5)
ARGO, FLUX = {"argocd.argoproj.io/tracking-id": "a"}, {"kustomize.toolkit.fluxcd.io/name": "a"}


def managed(approval, git="unknown", by=None, since=JUST_NOW, annotations=(), labels=None):
    """`git` is the approval in the last-applied annotation, and `by` the field manager that has set the live one."""
    applied = {"kubectl.kubernetes.io/last-applied-configuration": json.dumps({"spec": {"installPlanApproval": git}})}
    owner = {"manager": by, "time": since, "fieldsV1": {"f:spec": {"f:installPlanApproval": {}}}}
    owner["operation"] = "Apply" if by == "kustomize-controller" else "Update"
    metadata = {"annotations": dict(annotations) | ({} if git == "unknown" else applied), "labels": labels}
    metadata["managedFields"] = by and [owner]
    return edited(SCENE, *SUB, {"metadata": metadata, "spec": {"installPlanApproval": approval}})


WOULD_BE_UNDONE = {
    "Argo CD, by its annotation": managed("Automatic", "Automatic", annotations=ARGO),
    "Argo CD, by its field manager": managed("Automatic", "Automatic", by="argocd-controller"),
    "Argo CD, just after a person's patch": managed("Manual", "Automatic", by="kubectl-patch", annotations=ARGO),
    "Flux, by its label": managed("Automatic", labels=FLUX),
    "Flux, with an old annotation of kubectl": managed("Automatic", "Manual", by="kustomize-controller"),
}
HARMLESS = {
    "Git says Manual": managed("Manual", "Manual", by="argocd-controller"),
    "Git says Manual, and a person has changed that": managed("Automatic", "Manual", annotations=ARGO),
    "Git says nothing": managed(None, None, annotations=ARGO),
    "Git says nothing to Flux": managed(None, labels=FLUX),
    "Flux has applied Manual": managed("Manual", "Automatic", by="kustomize-controller"),
    "no self-heal has come": managed("Manual", "Automatic", "kubectl-patch", o.ago(hours=1), ARGO),
    "a person has applied it": managed("Automatic", "Automatic", by="kubectl-client-side-apply"),
    "it is Argo CD's own operator": managed("Automatic", labels={"operators.coreos.com/argocd-operator.team-a": ""}),
    "Helm has installed it": managed("Automatic", by="helm", labels={"app.kubernetes.io/instance": "a"}),
}


@pytest.mark.parametrize(("name", "scene"), WOULD_BE_UNDONE.items(), ids=WOULD_BE_UNDONE)
def test_it_refuses_what_would_be_undone_by(name, scene):
    case = rollback_of(scene)
    assert (case.steps.changes, str(case.refusal).startswith(name.partition(",")[0])) == ((), True)


@pytest.mark.parametrize("scene", HARMLESS.values(), ids=HARMLESS)
def test_it_goes_ahead_if(scene):
    assert steps(scene)[-4:] == STEPS[1:]


def test_once_the_new_csv_is_deleted_the_old_one_is_installed_whatever_git_says_but_not_bound():
    scene = managed("Automatic", "Automatic", annotations=ARGO)
    assert steps(edited(scene, *NEW_CSV, {"metadata": {"deletionTimestamp": o.OLD}})) == STEPS[1:4]
    scene = edited(scene, *NEW_CSV, None)
    assert steps(scene) == STEPS[2:4]
    assert steps(edited(scene, *OLD_CSV, {"status": {"phase": "Succeeded"}})) == []


def test_of_what_the_new_csv_owns_only_its_roles_and_other_deployments_are_deleted():
    def made_for(csv, kind, name, **meta):
        meta = {"labels": o.owner_labels(csv), "owners": [o.csv(csv)]} | meta
        if kind == "Deployment":
            return o.deployment(o.NS, o.container(), name=name, **meta)
        return o.make(f"{u.RBAC}/v1", kind, name, o.NS, {}, **meta)

    scene = [*edited(SCENE[:-1], *OLD_CSV, u.running(SCENE[4], {"app": "alpha"}))]
    scene += [made_for(NEW, "Deployment", name) for name in ("alpha", "webhook")]
    scene += [made_for(NEW, "Role", "new"), made_for(NEW, "RoleBinding", "new"), made_for(OLD, "Role", "old")]
    scene += [made_for(NEW, "Role", "shared", owners=[o.csv(OLD), o.csv(NEW)]), made_for("beta.v1", "Role", "beta")]
    deleted = [
        ("Deployment", "webhook", "Orphan"),
        ("RoleBinding", "new", "Background"),
        ("Role", "new", "Background"),
    ]

    def deletes(scene):
        return [(it.kind, it.name, it.propagation) for it in rollback_of(scene).steps.changes if it.verb == "delete"]

    assert deletes(scene) == [(*NEW_CSV, "Orphan"), *deleted]
    assert deletes(edited(scene, *NEW_CSV, None)) == deleted


def test_it_deletes_nothing_while_olm_could_not_run_the_old_version_either():
    assert (steps([*SCENE, o.operator_group("second")]), steps(SCENE)) == ([], STEPS)
