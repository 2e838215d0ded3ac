import base64
import gzip
import json
from pathlib import Path

import pytest
import yaml

from repair import Settings, Snapshot, plan
from tests.support import objects as o
from tests.support import upgrades as u
from tests.support.planning import applied, findings, only
from tests.support.upgrades import NEW, edited

ON = {"repair": "installplan-failed", "checks": "installplan-failed"}
ATTEMPTS = "olm-repair/attempts"
LATE = u.api_came_later()
NO_REFERENCE = {"status": {"installPlanRef": None, "installplan": None, "conditions": None}}


def attempts(count, **ago):
    record = {"version": 1, "count": count, "last": o.ago(**ago), "afterRun": "an earlier run"}
    return edited(LATE, "InstallPlan", "install-2", {"metadata": {"annotations": {ATTEMPTS: json.dumps(record)}}})


def test_the_attempt_is_counted_first_and_then_the_plan_is_resumed():
    count, resume = only(LATE, **ON).changes
    assert json.loads(count.after["metadata"]["annotations"][ATTEMPTS])["count"] == 1
    assert (resume.subresource, resume.after) == (
        "status",
        {"status": {"phase": "Installing", "startTime": None, "conditions": None, "message": None}},
    )


NO_RESUME = {
    "has 2 OperatorGroups": [*LATE, o.operator_group("second")],
    "has 0 OperatorGroups": edited(LATE, "OperatorGroup", "group", None),
    "no Subscription refers to it": edited(LATE, "Subscription", "alpha", NO_REFERENCE),
    "it is not approved": edited(LATE, "InstallPlan", "install-2", {"spec": {"approved": False}}),
    "it has no steps": edited(LATE, "InstallPlan", "install-2", {"status": {"plan": []}}),
    "is gone or empty": edited(LATE, "ConfigMap", "bundle", None),
    "gone or empty": edited(LATE, "ConfigMap", "bundle", {"data": None}),
    "which held its bundle": edited(LATE, "ConfigMap", "bundle", {"metadata": {"deletionTimestamp": o.OLD}}),
    "has been deleted since": edited(LATE, "ClusterServiceVersion", NEW, None),
    "been deleted since": edited(LATE, "ClusterServiceVersion", NEW, {"status": {"phase": "Deleting"}}),
    "has replaced alpha.v2.0.0": [*LATE, o.csv("alpha.v3.0.0", replaces=NEW)],
    "has taken its place": [
        *LATE,
        o.install_plan("install-3", ["alpha.v3.0.0"], phase="RequiresApproval", generation=3),
    ],
    "fails forward": edited(
        LATE, "OperatorGroup", "group", {"spec": {"upgradeStrategy": "TechPreviewUnsafeFailForward"}}
    ),
    "no Subscription wants beta.v1.0.0": u.failed(
        "refused", u.step("ClusterServiceVersion", "beta.v1.0.0", "Unknown", csv="beta.v1.0.0")
    ),
    "waits 10 minutes": attempts(1, minutes=9),
    "waits 60 minutes": attempts(2, minutes=59),
    "3 times already": attempts(3, days=9),
    "cannot be read": edited(
        LATE, "InstallPlan", "install-2", {"metadata": {"annotations": {ATTEMPTS: '{"version":2,"count":1}'}}}
    ),
    "cluster does not serve Monitor": LATE[:-1],
    "does not serve Monitor": [*LATE[:-1], u.crd("Monitor", "watch.example.test", ["v2"])],
    "not serve Monitor": [*LATE[:-1], u.crd("Monitor", "watch.example.test", deleting=True)],
    "not serve Policy": [
        *u.failed(u.NO_MONITORS, u.step("Policy", "p", "Unknown", group="watch.example.test")),
        LATE[-1],
    ],
    "not serve PodDisruptionBudget": u.failed(
        "the server could not find the requested resource",
        u.step("PodDisruptionBudget", "p", "Unknown", group="policy", version="v1beta1"),
    ),
    "Only a corrected bundle helps": u.failed('ConfigMap "Not_A_Name" is invalid: metadata.name: Invalid value'),
    "drops version v1alpha1": u.stored_version(),
    "continues by itself": u.failed("retrying execution due to error: roles is forbidden", phase="Installing"),
}


@pytest.mark.parametrize(("words", "scene"), NO_RESUME.items(), ids=NO_RESUME)
def test_it_is_not_resumed_and_the_finding_says(words, scene):
    finding = only(scene, **ON)
    assert (finding.outcome, finding.changes) == ("reported", [])
    assert words in " ".join([*finding.evidence, finding.advice])
    assert "delete the" not in finding.advice.lower()


RESUMED = {
    "its later steps are of Kubernetes' own APIs": [
        *u.failed(u.NO_MONITORS, u.step("Service", "a", "Unknown"), u.step("Role", "a", "Unknown", group=u.RBAC)),
        LATE[-1],
    ],
    "another operator has a newer plan": [*LATE, o.install_plan("other", ["beta.v1.0.0"], generation=3)],
    "the first pause is over": attempts(1, minutes=10),
    "the second pause is over": attempts(2, minutes=60),
    "the cause cannot be seen": u.failed('admission webhook "policy" denied the request'),
    "a person may have deleted the object": u.failed('Service "a" is invalid: spec.clusterIP: field is immutable'),
    "the new CSV has succeeded": edited(LATE, "ClusterServiceVersion", NEW, {"status": {"phase": "Succeeded"}}),
    "the version has been taken out by hand": [*u.stored_version()[:-1], u.crd(versions=["v1alpha1", "v1"])],
    "it has yet to subscribe to a dependency": u.failed(
        "refused",
        *(
            u.step(kind, "beta.v1.0.0", "Unknown", csv="beta.v1.0.0")
            for kind in ("ClusterServiceVersion", "Subscription")
        ),
    ),
}


@pytest.mark.parametrize("scene", RESUMED.values(), ids=RESUMED)
def test_it_is_resumed_when(scene):
    assert only(scene, repair="installplan-failed", checks="installplan-failed,crd-*").outcome == "planned"


def test_a_plan_that_no_subscription_refers_to_or_that_is_just_installing_is_no_finding():
    moved = edited(LATE, "Subscription", "alpha", {"status": {"installPlanRef": {"name": "install-1"}}})
    assert findings(moved, **ON) == findings(u.failed("", phase="Installing"), **ON) == []


@pytest.mark.parametrize(
    ("kind", "name"), [("Subscription", "alpha"), ("ClusterServiceVersion", NEW), ("InstallPlan", "install-2")]
)
def test_an_opt_out_on_any_of_its_objects_holds(kind, name):
    assert only(edited(LATE, kind, name, {"metadata": {"annotations": o.IGNORE}}), **ON).reason == "opted-out"


def test_an_attempt_that_was_counted_and_cut_off_is_finished_at_once_and_not_counted_again():
    finding = only(LATE, **ON)
    resume = finding.changes.pop()
    assert only(applied(LATE, [finding]), **ON).changes == [resume]


def test_the_stored_record_of_attempts_is_still_read_and_written():
    stored = (Path(__file__).parents[3] / "data" / "attempts-v1.json").read_text()
    scene = edited(LATE, "InstallPlan", "install-2", {"metadata": {"annotations": {ATTEMPTS: stored}}})
    report = plan(Snapshot.from_objects(scene, now="2026-12-25T12:10:00Z"), Settings(min_age="0s", **ON))
    written = json.loads(report.findings[0].changes[0].after["metadata"]["annotations"][ATTEMPTS])
    assert (written.keys(), written["count"]) == (json.loads(stored).keys(), 2)


PATTERN = f"{u.MISFIT}: spec.size: Invalid value: \"big\": spec.size in body should match '^(a+)+$'"


@pytest.mark.parametrize(
    ("size", "value", "fits"),
    [
        ({"type": "integer", "maximum": 2}, 3, False),
        ({"type": "integer", "maximum": 3}, 3, True),
        ({"type": "integer", "maximum": 3, "exclusiveMaximum": True}, 3, False),
        ({"type": "string"}, 3, False),
        ({"type": "string", "enum": ["s", "m"]}, "l", False),
        ({"type": "string", "nullable": True}, None, True),
        ({"anyOf": [{"type": "integer"}, {"type": "string"}], "x-kubernetes-int-or-string": True}, "3", True),
        ({"type": "object", "required": ["unit"]}, {"n": 1}, False),
        ({"type": "array", "items": {"type": "integer"}}, [1, "2"], False),
        ({"type": "string", "pattern": "^(a+)+$"}, "big", False),
        ({"type": "string", "pattern": "^(a+)+$"}, "a" * 60 + "!", False),
        ({"$ref": "file:///nonexistent"}, 3, True),
    ],
)
def test_it_is_resumed_only_if_every_object_fits_the_new_schema(size, value, fits):
    finding = only(u.stricter(size, PATTERN), u.alpha("two", "team-b", spec={"size": value}), **ON)
    assert (bool(finding.changes), "Alpha team-b/two: spec.size" in str(finding.evidence)) == (fits, not fits)


def test_a_bundle_that_was_unpacked_as_compressed_yaml_is_read():
    scene = [*u.stricter({"type": "integer", "maximum": 2}), u.alpha()]
    manifest = json.loads(next(each for each in scene if each["kind"] == "ConfigMap")["data"]["0.json"])
    packed = base64.b64encode(base64.b64encode(gzip.compress(yaml.safe_dump(manifest).encode()))).decode()
    scene = edited(scene, "ConfigMap", "bundle", {"data": None, "binaryData": {"crd.yaml": packed, "other": "?"}})
    assert "Alpha team-a/one: spec.size" in only(scene, **ON).evidence[-1]


@pytest.mark.parametrize(
    "scene", [u.stricter({"type": 7}), edited(u.stricter({}), "ConfigMap", "bundle", {"data": {"0.json": "{"}})]
)
def test_a_schema_that_cannot_be_read_proves_nothing(scene):
    assert only(scene, u.alpha(), **ON).reason == "unknown"


HOOK = 'failed calling webhook "check.example.test": failed to call webhook: no endpoints available'


@pytest.mark.parametrize(
    ("objects", "resumed"),
    [
        ([], True),
        ([o.webhook(labels=None)], False),
        ([o.webhook(policy="Ignore")], True),
        ([o.webhook("other.example.test")], True),
    ],
)
def test_it_is_not_resumed_while_the_webhook_is_still_down(objects, resumed):
    assert bool(only(u.failed(HOOK), objects, **ON).changes) == resumed


def test_a_crd_that_has_been_deleted_has_no_objects_that_do_not_fit():
    assert only(u.stricter({"type": "string"})[:-1], **ON).outcome == "planned"


@pytest.mark.parametrize(("count", "last"), [(10, "It does not fit"), (11, "and 1 more")])
def test_at_most_ten_objects_that_do_not_fit_are_named(count, last):
    finding = only(u.stricter({"type": "string"}), [u.alpha(f"a{index}") for index in range(count)], **ON)
    assert finding.evidence[-1].startswith(last)


def test_the_resume_names_the_steps_that_are_left():
    assert only(LATE, **ON).changes[-1].description.endswith(": Monitor alpha")


LAST = f'"last":"{o.OLD}"'


@pytest.mark.parametrize(
    "record",
    [
        f'{{"version":2,"count":1,{LAST}}}',
        f'{{"version":1,{LAST}}}',
        f'{{"version":1,"count":-1,{LAST}}}',
        '{"version":1,"count":1}',
        "{",
    ],
)
def test_a_record_of_attempts_with_any_one_flaw_allows_no_attempt(record):
    scene = edited(LATE, "InstallPlan", "install-2", {"metadata": {"annotations": {ATTEMPTS: record}}})
    assert "cannot be read" in only(scene, **ON).advice


@pytest.mark.parametrize(
    ("message", "by_policy"),
    [("configmaps is forbidden: exceeded quota", True), ('webhook "a" denied the request', True), ("timeout", False)],
)
def test_a_refusal_by_a_quota_or_a_policy_is_named_as_that(message, by_policy):
    assert ("A quota, a policy" in only(u.failed(message), **ON).summary) == by_policy


def test_nobody_is_told_to_keep_a_plan_that_can_never_succeed():
    assert "Keep the plan" not in only(NO_RESUME["Only a corrected bundle helps"], **ON).advice


def test_a_kind_that_olm_does_not_support_never_passes():
    scene = u.failed("the InstallPlan contains invalid data", u.step("Certificate", "a", "UnsupportedResource"))
    finding = only(scene, **ON)
    assert finding.changes == []
    assert "OLM does not support Certificate." in finding.evidence


def test_a_newer_plan_for_the_same_package_takes_its_place_whatever_its_csv_is_called():
    lookup = {"identifier": "renamed.v3.0.0", "properties": o.properties("alpha", "3.0.0")}
    newer = o.install_plan("install-3", [], generation=3, status={"bundleLookups": [lookup]})
    assert "has taken its place" in only(LATE, newer, **ON).advice


def test_an_operator_whose_steps_are_all_done_needs_no_subscription_for_the_plan_to_go_on():
    beta = u.step("ClusterServiceVersion", "beta.v1.0.0", csv="beta.v1.0.0")
    scene = u.failed("refused", beta, u.step("ConfigMap", "settings", "Unknown"))
    assert only(scene, o.csv("beta.v1.0.0"), **ON).outcome == "planned"
