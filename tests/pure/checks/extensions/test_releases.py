import json

import pytest

from repair import Snapshot
from repair.repairs.repair import Sign
from tests.support import extensions as x
from tests.support import objects as o
from tests.support.acceptance import steps_of
from tests.support.planning import changes, only, report, verdicts

CODE = "extension-release-pending"
STUCK = x.extension(says=x.PENDING)
DEPLOYED, PENDING = x.record(STUCK, 1, "deployed"), x.record(STUCK, 2, "pending-upgrade")


def deleted(*objects, **settings):
    return [(each.verb, each.namespace, each.name) for each in changes(*objects, repair=CODE, **settings)]


def test_without_the_opt_in_it_is_diagnosed_from_the_extension_alone():
    finding = only(x.cut_off())
    assert (finding.code, finding.outcome, finding.reason) == (CODE, "reported", "not-enabled")
    assert not finding.changes
    assert finding == only(o.namespace(), STUCK)
    assert not [each for each in finding.commands if "yaml" in each or "json" in each]


@pytest.mark.parametrize("status", ["pending-install", "pending-upgrade", "pending-rollback"])
def test_the_newest_record_is_deleted_if_it_is_pending(status):
    records = [x.record(STUCK, 9, "deployed"), x.record(STUCK, 10, status)]
    assert deleted(STUCK, records) == [("delete", x.SYSTEM, "sh.helm.release.v1.alpha.v10")]
    assert verdicts(STUCK, records, repair=CODE) == [(CODE, "planned")]


@pytest.mark.parametrize(
    "records",
    [
        [],
        [DEPLOYED],
        [DEPLOYED, x.record(STUCK, 2, "failed")],
        [PENDING, x.record(STUCK, 3, "deployed")],
        [x.record(STUCK, 2, "pending-upgrade", owners=None)],
        [x.record(x.extension(uid="an-earlier-one"), 2, "pending-upgrade")],
        [PENDING, x.record(x.extension(uid="an-earlier-one"), 3, "pending-upgrade")],
        [x.record(x.extension("beta"), 2, "pending-upgrade", owners=[STUCK])],
        [PENDING, x.record(STUCK, 3, "deployed", labels={"version": "three"})],
        [x.record(STUCK, 1, "pending-upgrade", labels={"version": "7"})],
        [x.record(STUCK, 2, "pending-upgrade", labels={"owner": "helm"})],
        [x.record(STUCK, 2, "pending-upgrade", labels={"type": "chunk"})],
        [x.record(STUCK, 2, "pending-upgrade", deleting=True)],
        [x.record(STUCK, 2, "pending-upgrade", created=None)],
        [x.record(STUCK, 2, "pending-upgrade", ns="elsewhere")],
    ],
)
def test_nothing_else_is_ever_deleted(records):
    finding = only(STUCK, records, repair=CODE)
    assert (finding.code, finding.outcome, list(finding.changes)) == (CODE, "reported", [])


@pytest.mark.parametrize(
    "extension",
    [
        x.extension(),
        x.extension(says="some other error"),
        x.extension(says=f"a webhook says: {x.PENDING}, and more"),
        x.extension(says=x.PENDING, generation=2),
        x.extension(says=x.PENDING, deleting=True),
    ],
)
def test_a_pending_record_is_no_proof_without_the_controllers_current_message(extension):
    assert deleted(extension, DEPLOYED, PENDING) == []


def test_a_young_record_waits_however_old_the_message_is():
    young = x.record(STUCK, 2, "pending-upgrade", created=o.ago(minutes=1))
    assert verdicts(STUCK, DEPLOYED, young, repair=CODE) == [(CODE, "waiting")]


def test_a_record_that_is_far_newer_than_the_message_gets_time_even_with_no_min_age():
    stale = x.extension(says=x.PENDING, managedFields=[{"subresource": "status", "time": o.OLD}])
    for age, outcome in ((5, "waiting"), (90, "planned")):
        record = x.record(stale, 2, "pending-upgrade", created=o.ago(seconds=age))
        assert verdicts(stale, record, repair=CODE, min_age="0s") == [(CODE, outcome)]


def test_openshifts_namespace_is_searched_too_and_the_setting_replaces_both():
    assert deleted(x.cut_off(system="openshift-operator-controller"))
    assert deleted(x.cut_off(system="mine"), olm_v1_namespace="mine")
    assert not deleted(x.cut_off(), olm_v1_namespace="mine")


@pytest.mark.parametrize("scope", [{"namespace": o.NS}, {"exclude_namespace": "olmv1-*"}, {"exclude_namespace": o.NS}])
def test_both_namespaces_must_be_part_of_the_run(scope):
    assert deleted(x.cut_off(), **scope) == []


@pytest.mark.parametrize("index", [0, 1, 3, 5], ids=["namespace", "controller's namespace", "extension", "record"])
def test_an_opt_out_holds(index):
    objects = x.cut_off()
    objects[index]["metadata"]["annotations"] = o.IGNORE
    assert only(objects, repair=CODE).reason == "opted-out"


def test_the_report_holds_the_records_metadata_and_none_of_its_data():
    applied = {"kubectl.kubernetes.io/last-applied-configuration": json.dumps({"data": {"chunk": x.SECRET_DATA}})}
    result = report(STUCK, x.record(STUCK, 2, "pending-upgrade", annotations=applied), repair=CODE)
    [change] = result.findings[0].changes
    assert change.before == {"apiVersion": "v1", "kind": "Secret", "metadata": PENDING["metadata"]}
    assert x.SECRET_DATA not in json.dumps(result.to_dict())


def test_with_its_own_check_left_out_the_message_is_still_reported():
    finding = only(x.cut_off(), skip_checks=CODE)
    assert (finding.code, "another operation" in finding.summary) == ("extension-stuck", True)


@pytest.mark.parametrize(
    ("afterwards", "sign"),
    [
        ([STUCK], Sign.WORKING),
        ([x.extension(generation=2)], Sign.WORKING),
        ([x.extension(installed="2.0.0")], Sign.ACCEPTED),
        ([x.extension(says="another error")], Sign.ACCEPTED),
        ([x.extension(uid="a-new-one")], Sign.NONE),
        ([], Sign.NONE),
    ],
)
def test_the_repair_is_accepted_once_the_controller_has_moved_on(afterwards, sign):
    assert steps_of(CODE, x.cut_off()).acceptance(Snapshot.from_objects(afterwards, o.NOW)).sign is sign
