"""The trees that must-gather, Insights, troubleshoot, Sonobuoy and `cluster-info dump` write."""

import json
import shutil
import tarfile

import pytest

from repair.saved.loader import SavedFiles
from tests.support import objects as o
from tests.support import scenes
from tests.support.saved import from_files, from_path
from tests.support.trees import MUST_GATHER_MARKS, as_list, as_yaml, must_gather, write_files

NOW = o.ago(seconds=0)
UPGRADING = o.subscription(installed="alpha.v1.0.0", current="alpha.v2.0.0", plan="install-alpha")
WITHOUT = {
    "ClusterServiceVersion": ("subscription-csv-missing", o.installed()),
    "OperatorGroup": ("operatorgroup-invalid", o.installed()),
    "CatalogSource": ("catalog-unavailable", o.installed()),
    "InstallPlan": ("subscription-plan-lost", [UPGRADING, o.csv()]),
}


def codes(report):
    return [each.code for each in report.findings]


@pytest.mark.parametrize("kind", WITHOUT)
def test_a_missing_folder_is_absence_in_a_must_gather_and_unknown_in_an_inspect(tmp_path, kind):
    code, objects = WITHOUT[kind]
    tree = must_gather([each for each in (*o.ground(), *objects) if each["kind"] != kind])
    assert code in codes(from_files(tmp_path / "whole", tree | MUST_GATHER_MARKS, now=NOW))
    for index, (mark, text) in enumerate(MUST_GATHER_MARKS.items()):
        report = from_files(tmp_path / str(index), tree | {mark: text}, now=NOW)
        assert code not in codes(report)
        assert code in {each.code for each in report.unchecked}


def test_a_must_gather_leaves_no_check_of_olms_kinds_unchecked(tmp_path):
    tree = must_gather([*o.ground(), *o.installed(), o.namespace("team-b")]) | MUST_GATHER_MARKS
    report = from_files(tmp_path, tree, now=NOW)
    assert [each for each in report.unchecked if "operators.coreos.com" in each.reason] == report.findings == []


def test_a_broken_file_in_a_must_gather_is_not_a_deleted_object(tmp_path):
    tree = must_gather([*o.ground(), *o.installed()]) | MUST_GATHER_MARKS
    tree["namespaces/team-a/operators.coreos.com/clusterserviceversions/alpha.v1.0.0.yaml"] = ""
    report = from_files(tmp_path, tree, now=NOW)
    assert report.findings == []
    assert len(report.errors) == 1


GROUPS = "namespaces/team-a/operators.coreos.com/operatorgroups"


@pytest.mark.parametrize("packed", [False, True], ids=["folder", "tar"])
@pytest.mark.parametrize(("link", "errors"), [(f"{GROUPS}/group.yaml", 1), (GROUPS, 0)])
def test_a_link_that_is_not_followed_is_not_a_deleted_object(tmp_path, link, errors, packed):
    root = write_files(tmp_path / "tree", must_gather([*o.ground(), *o.installed()]) | MUST_GATHER_MARKS)
    shutil.rmtree(root / GROUPS)
    (root / link).parent.mkdir(exist_ok=True)
    (root / link).symlink_to("elsewhere")
    with tarfile.open(tmp_path / "tree.tar", "w") as archive:
        archive.add(root, "tree")
    report = from_path(tmp_path / "tree.tar" if packed else root, now=NOW)
    assert report.findings == []
    assert len(report.errors) == errors
    assert "operatorgroup-invalid" in {each.code for each in report.unchecked}


def test_a_file_that_a_tar_holds_twice_and_a_manifest_beside_it_leave_a_must_gather_whole(tmp_path):
    tree = must_gather([*o.ground(), o.installed()[0]]) | MUST_GATHER_MARKS
    manifest = {key: o.subscription()[key] for key in ("apiVersion", "kind", "spec")}
    tree["fix.yaml"] = as_yaml(manifest | {"metadata": {"name": "beta", "namespace": o.NS}})
    root, again = write_files(tmp_path / "tree", tree), tarfile.TarInfo(f"copy/{GROUPS}/group.yaml")
    again.type, again.linkname = tarfile.LNKTYPE, f"tree/{GROUPS}/group.yaml"
    with tarfile.open(tmp_path / "tree.tar", "w") as archive:
        archive.add(root, "tree")
        archive.addfile(again)
    report = from_path(tmp_path / "tree.tar", now=NOW)
    assert codes(report) == ["subscription-csv-missing"]
    assert report.errors == []


def test_a_must_gather_proves_nothing_gone_for_an_object_from_another_file(tmp_path):
    write_files(tmp_path / "tree", must_gather([*o.ground(), *o.installed()]) | MUST_GATHER_MARKS)
    write_files(tmp_path, {"newer.yaml": as_yaml(o.installed(ns="team-b")[0])})
    report = from_path(tmp_path / "tree", tmp_path / "newer.yaml", min_age="0s")
    assert report.findings == []
    assert report.operators[-1].state == "unknown"


def test_only_what_may_be_a_lock_is_counted_as_one(tmp_path):
    objects = [o.namespace(), o.config_map("settings"), o.config_map("alpha-lock"), o.annotated_lock()]
    assert from_files(tmp_path, must_gather(objects)).examined["ConfigMap"] == 2


def kindless(obj):
    return {key: value for key, value in obj.items() if key not in ("kind", "apiVersion")}


SUBSCRIPTION = "config/subscriptions/team-a/alpha.json"
INSIGHTS = {
    SUBSCRIPTION: json.dumps(o.subscription()),
    "config/proxy.json": json.dumps({"metadata": {"name": "cluster"}, "spec": {}}),
    "config/installplans.json": json.dumps({"items": [{"ns": "team-a", "name": "install-", "count": 2}], "stats": {}}),
    "config/configmaps/team-a/settings/pod.yaml": "apiVersion: v1\nkind: Pod\n",
    "namespaces/storage/pods/launcher-1/report.json": '{"lines": []}',
    "config/pod/storage/other.json": json.dumps(kindless(o.pod("other", "storage"))),
}


def test_a_subscription_from_insights_has_not_lost_its_status(tmp_path):
    rest = {"rest.yaml": as_yaml(as_list([*o.ground(), *o.installed()[1:]]))}
    report = from_files(tmp_path, INSIGHTS | rest, now=NOW)
    assert report.findings == []
    assert report.errors == []
    assert report.examined["Subscription"] == 1
    assert any("Insights" in each.reason for each in report.unchecked if each.code == "subscription-unbound")
    assert any("Insights" in each.reason for each in from_path(tmp_path / SUBSCRIPTION).unchecked)


def test_a_whole_subscription_wins_over_a_newer_one_from_insights(tmp_path):
    files = {SUBSCRIPTION: json.dumps(o.subscription(resourceVersion="9"))}
    report = from_files(tmp_path, files | {"a.yaml": as_yaml(as_list(scenes.lost_status()))}, now=NOW)
    assert codes(report) == ["subscription-unbound"]


def test_insights_shows_that_a_pod_has_ended_and_never_that_one_is_gone(tmp_path):
    namespace, dead, _, lock = scenes.dead_leader()
    files = INSIGHTS | {"locks.yaml": as_yaml(as_list([namespace, lock]))}
    assert codes(from_files(tmp_path, files, now=NOW)) == []
    write_files(tmp_path, {"config/pod/storage/dead.json": json.dumps(kindless(dead))})
    assert codes(from_path(tmp_path, now=NOW)) == ["lock-owner-gone"]


REDACTED = "- apiVersion: example.test/v1\n  kind: Replica\n  metadata:\n    name: a\n  ip: ***HIDDEN***\n"


@pytest.mark.parametrize("pods", [{"kind": "PodList", "apiVersion": "v1", "items": []}, {"items": []}, []])
def test_a_support_bundle_is_read_by_its_paths(tmp_path, pods):
    namespace, _, _, lock = scenes.dead_leader()
    objects = [*o.ground(), *o.installed(bound=False)]
    files = {
        "namespaces.json": json.dumps({"metadata": {}, "items": [kindless(namespace), kindless(objects[0])]}),
        "pods/storage.json": json.dumps(pods),
        "pods-errors.json": '["forbidden"]',
        "configmaps/storage.json": json.dumps([kindless(lock)]),
        "custom-resources/replicas.example.test/storage.yaml": REDACTED,
    } | {
        f"custom-resources/{each['kind'].lower()}s.operators.coreos.com/team-a.yaml": as_yaml([each])
        for each in objects[1:]
    }
    report = from_files(tmp_path, {f"bundle/cluster-resources/{path}": text for path, text in files.items()}, now=NOW)
    assert [(each.code, each.outcome) for each in report.findings] == [
        ("lock-owner-gone", "planned"),
        ("subscription-unbound", "planned"),
    ]
    assert report.errors == []


def test_a_broken_file_is_an_error_only_if_a_check_reads_its_kind(tmp_path):
    good = {"good.yaml": as_yaml(as_list(o.ground()))}
    assert from_files(tmp_path, good | {"a.yaml": REDACTED, "b.json": '{"nodes": [1, '}).errors == []
    [error] = from_files(tmp_path, {"c.yaml": REDACTED.replace("Replica", "Subscription")}).errors
    assert "c.yaml, line 5: it is not valid YAML: a value was replaced by ***HIDDEN***" in error.message


def typed_list(kind, version, items=None):
    return json.dumps({"kind": f"{kind}List", "apiVersion": version, "metadata": {}, "items": items})


@pytest.mark.parametrize(
    ("path", "content", "found"),
    [
        ("dump/storage/pods.json", typed_list("Pod", "v1"), ["lock-owner-gone"]),
        ("dump/storage/pods.yaml", "apiVersion: v1\nitems: null\nkind: PodList\n", ["lock-owner-gone"]),
        ("resources/ns/storage/core_v1_pods.json", "[]", ["lock-owner-gone"]),
        ("dump/other/pods.json", typed_list("Pod", "v1"), []),
        ("storage/some-pods.json", typed_list("Pod", "v1"), []),
        ("storage/pods.json", json.dumps(as_list([])), []),
    ],
)
def test_an_empty_typed_list_shows_absence_only_where_its_path_says(tmp_path, path, content, found):
    namespace, _, _, lock = scenes.dead_leader()
    files = {"locks.yaml": as_yaml(as_list([namespace, lock])), path: content}
    assert codes(from_files(tmp_path, files, now=NOW)) == found


QUOTED = json.dumps(o.subscription("deleted-since"))
NOT_OBJECTS = {
    "dump/team-a/pod-1/logs.txt": QUOTED,
    "podlogs/team-a/pod-1/logs/manager.txt": QUOTED,
    "plugins/e2e/results/global/e2e.txt": QUOTED,
    "plugins/e2e/sonobuoy_results.yaml": as_yaml({"status": "failed", "items": [{"out": typed_list("Pod", "v1")}]}),
    "notes.txt": "Create this:\n  apiVersion: v1\n  kind: ConfigMap\n",
}


@pytest.mark.parametrize("path", NOT_OBJECTS)
def test_a_log_or_a_report_that_quotes_an_object_is_neither_an_object_nor_an_error(tmp_path, path):
    report = from_files(tmp_path, {"good.yaml": as_yaml(as_list(o.installed())), path: NOT_OBJECTS[path]})
    assert report.errors == []
    assert report.examined["Subscription"] == 1


def test_sonobuoys_arrays_are_whole_lists(tmp_path):
    files = {"resources/cluster/core_v1_namespaces.json": json.dumps([o.namespace()])}
    for each in (*o.ground()[1:], *o.installed(bound=False)):
        name = f"{each['apiVersion'].replace('/', '_')}_{each['kind'].lower()}s.json"
        files[f"resources/ns/team-a/{name}"] = json.dumps([each])
    [finding] = from_files(tmp_path, files, now=NOW).findings
    assert finding.code == "subscription-unbound"
    assert finding.outcome == "planned"


@pytest.mark.parametrize(
    ("layout", "outcome"),
    [("{top}/{version}/{kind}/{name}.yaml", "planned"), ("{top}/example.test/{kind}things/{name}.yaml", "reported")],
    ids=["crust-gather", "another"],
)
def test_where_a_path_names_no_known_kind_the_files_own_kind_decides(tmp_path, layout, outcome):
    files = {}
    for each in scenes.lost_status():
        top = f"namespaces/{o.NS}" if "namespace" in each["metadata"] else "cluster"
        version, kind = each["apiVersion"].replace("/", "-"), each["kind"].lower()
        files[layout.format(top=top, version=version, kind=kind, name=each["metadata"]["name"])] = as_yaml(each)
    report = from_files(tmp_path, files, now=NOW)
    assert [(each.code, each.outcome) for each in report.findings] == [("subscription-unbound", outcome)]


@pytest.mark.parametrize(
    "text", ["[]", "items: []\n", "apiVersion: v1\nkind: List\n", as_yaml(as_list([])), as_yaml(as_list(None))]
)
def test_an_empty_list_is_worth_no_warning(tmp_path, text):
    paths = ("a.yaml", "cluster-resources/custom-resources/subscriptions.operators.coreos.com.yaml")
    write_files(tmp_path, {"good.yaml": as_yaml(as_list(o.ground()))} | dict.fromkeys(paths, text))
    with SavedFiles(None, lambda text: None, ()) as saved:
        saved.survey([str(tmp_path)])
    assert (saved.snapshot.warnings, saved.errors) == (set(), [])
