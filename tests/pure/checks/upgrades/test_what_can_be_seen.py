"""A cause counts as remaining only where the objects show it, and a harm is refused wherever they do."""

import pytest

from tests.support import upgrades as u
from tests.support.acceptance import rollback_of
from tests.support.operators import channel, converting_crd, package_manifest
from tests.support.planning import merged, only

ON = {"repair": "installplan-failed", "checks": "installplan-failed"}


@pytest.mark.parametrize(
    "message",
    [
        'admission webhook "x" denied the request: ServiceMonitor "a" is invalid: no',
        'CustomResourceDefinition "a" is invalid: spec.preserveUnknownFields: Invalid value: true',
        'Service "a" is invalid: spec.ports[0].nodePort: provided port is already allocated',
    ],
)
def test_an_object_that_is_invalid_only_beside_the_cluster_may_be_tried_again(message):
    assert only(u.failed(message), **ON).outcome == "planned"


@pytest.mark.parametrize("size", [{"oneOf": [{"format": "ipv4"}, {"format": "ipv6"}]}, {"not": {"pattern": "^kube-"}}])
def test_a_format_or_a_pattern_inside_a_choice_makes_no_false_misfit(size):
    assert only(u.stricter(size), u.alpha(spec={"size": "192.0.2.1"}), **ON).outcome == "planned"


@pytest.mark.parametrize(("kind", "reason"), [("Mesh", "no-safe-repair"), ("Other", "unknown")])
def test_a_conversion_webhook_is_not_taken_to_be_back_because_its_crd_was_not_found(kind, reason):
    scene = u.failed(f"conversion webhook for convert.example.test/v1, Kind={kind} failed")
    crd = merged(converting_crd(plural="networks"), {"spec": {"names": {"kind": "Mesh"}}})
    assert only(scene, crd, **ON).reason == reason


def test_a_rollback_does_not_turn_off_a_conversion_that_the_old_version_needs():
    crd = converting_crd()
    [served] = [each["name"] for each in crd["spec"]["versions"] if not each["storage"]]
    owned = {"owned": [{"name": crd["metadata"]["name"], "version": served, "kind": "Thing"}]}
    scene = u.edited(u.never_ready(), "ClusterServiceVersion", u.OLD, {"spec": {"customresourcedefinitions": owned}})
    case = rollback_of([*scene, crd])
    assert case.steps.changes == ()
    assert "needs a webhook" in case.summary


@pytest.mark.parametrize(("converted", "refused"), [("things.convert.example.test", True), ("others.test", False)])
def test_nor_one_that_the_new_csv_brings_and_the_crd_does_not_show_at_this_moment(converted, refused):
    owned = {"owned": [{"name": "things.convert.example.test", "version": "v1alpha1", "kind": "Thing"}]}
    hooks = [{"type": "ConversionWebhook", "conversionCRDs": [converted]}]
    scene = u.edited(u.never_ready(), "ClusterServiceVersion", u.OLD, {"spec": {"customresourcedefinitions": owned}})
    scene = u.edited(scene, "ClusterServiceVersion", u.NEW, {"spec": {"webhookdefinitions": hooks}})
    case = rollback_of([*scene, converting_crd(service=None)])
    assert ("needs a webhook" in case.summary) is refused
    assert (case.steps.changes == ()) is refused


def test_finishing_an_upgrade_that_is_held_up_counts_as_an_upgrade():
    finding = only(u.api_came_later(), package_manifest(channel(version="2.0.0")), hold_upgrades=True, **ON)
    assert (finding.reason, [(each.from_, each.to) for each in finding.upgrades]) == ("would-upgrade", [(u.OLD, u.NEW)])
