"""States saved from the real operator-controller, as objects for the library and as saved files."""

import json
from pathlib import Path

import pytest

from repair import Settings, Snapshot, plan
from tests.support import extensions as x
from tests.support import objects as o
from tests.support.saved import from_files, from_path
from tests.support.scenes import CAPTURES

STATES = Path(__file__).parents[3] / "data" / "extensions"
CODE = "extension-release-pending"
FIVE = ["absent", "both", "needy", "pinned", "strict"]


def as_objects(path, **settings):
    report = plan(Snapshot.from_objects(json.loads(path.read_text())["items"]), Settings(**settings))
    assert not report.errors
    return report


@pytest.fixture(params=[as_objects, from_path])
def read(request):
    return lambda name, **settings: request.param(STATES / f"{name}.json", min_age="0s", **settings)


def test_an_extension_with_no_deployment_is_stuck_where_deployments_can_be_listed():
    [operator] = as_objects(STATES / "extension-upgrade-cut.healthy.json", min_age="0s").operators
    assert (operator.state, operator.cause, operator.running) == ("stuck", "it has no Deployment", None)


def test_an_installed_extension_is_healthy_in_files_without_deployments():
    report = from_path(STATES / "extension-upgrade-cut.healthy.json", min_age="0s")
    assert ([(each.extension, each.state) for each in report.operators], list(report.findings)) == (
        [("alpha", "healthy")],
        [],
    )


def test_an_upgrade_that_was_cut_off_has_its_pending_record_deleted(read):
    [finding] = read("extension-upgrade-cut.stuck", repair=CODE).findings
    assert (finding.code, [each.name for each in finding.changes]) == (CODE, ["sh.helm.release.v1.alpha.v2"])


def test_each_of_five_extensions_gets_its_own_cause(read):
    findings = read("extension-faults.stuck").findings
    assert [(each.code, each.name) for each in findings] == [("extension-stuck", name) for name in FIVE]
    words = ["No catalog has a package", "OLM v0", "depends on", "matches 9.9.9", "new required fields: [size]"]
    assert [word in each.summary for word, each in zip(words, findings, strict=True)] == [True] * 5


def test_one_catalog_blocks_all_five(read):
    [finding] = read("extension-faults.catalog-down").findings
    assert (finding.name, [each.name for each in finding.blocks]) == ("mirror", FIVE)


def test_saved_files_without_olm_v1_do_not_ask_for_it():
    report = from_path(CAPTURES / "status-lost.healthy.json")
    assert not [each for each in report.unchecked if "extension" in f"{each.code} {each.reason}".replace("apiext", "")]
    assert "olm.operatorframework.io" not in report.collect
    assert "ClusterExtension" not in report.examined


STUCK_IN_A_TREE = {
    "cluster-scoped-resources/olm.operatorframework.io/clusterextensions/a.yaml": json.dumps(
        x.extension(says=x.PENDING)
    ),
    f"namespaces/{o.NS}/{o.NS}.yaml": json.dumps(o.namespace()),
}


def test_the_diagnosis_does_not_open_a_trees_secrets(tmp_path):
    broken = {f"namespaces/{x.SYSTEM}/core/secrets.yaml": "kind: SecretList\nitems: [ {broken"}
    report = from_files(tmp_path, STUCK_IN_A_TREE | broken, min_age="0s")
    assert ([(each.code, each.reason) for each in report.findings], list(report.errors)) == (
        [(CODE, "not-enabled")],
        [],
    )


def test_nobody_is_asked_to_save_secrets(tmp_path):
    report = from_files(tmp_path, STUCK_IN_A_TREE, repair=CODE, min_age="0s")
    assert [(each.code, each.reason) for each in report.findings] == [(CODE, "unknown")]
    assert "secrets" not in report.collect
