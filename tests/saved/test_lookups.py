"""What a check is given when it asks saved files for a kind or a field."""

import gzip
import json
from contextlib import contextmanager

import pytest

from repair.model.custom import CustomObject
from repair.model.olm.csv import CSV
from repair.model.olm_v1 import ReleaseRecord
from repair.model.rbac import ClusterRole
from repair.model.resource import Kind
from repair.model.snapshot import NotLoaded, Unknown
from repair.model.workloads import Pod
from repair.saved import deferred
from repair.saved.loader import SavedFiles
from tests.support import objects as o
from tests.support.archives import tarred
from tests.support.trees import as_list, as_yaml, must_gather, write_files

WIDGET = CustomObject.of(Kind("Widget", "example.test/v2", "widgets", True))
GADGET = CustomObject.of(Kind("Gadget", "example.test/v1", "gadgets", True))
WIDGETS = [o.make("example.test/v1", "Widget", "a", ns, {"spec": {"size": 3}}) for ns in (o.NS, "team-b")]
NAMESAKE = o.make("other.test/v1", "Widget", "b", o.NS, {})


@contextmanager
def asking(path):
    with SavedFiles(None, lambda text: None, ()) as saved:
        saved.survey([str(path)])

        def ask(lookup):
            try:
                return lookup(saved.snapshot)
            except NotLoaded as lack:
                saved.load([lack.args[0]])
                return lookup(saved.snapshot)

        yield ask
        assert saved.errors == []


LIST = as_list([o.namespace(), *WIDGETS, NAMESAKE])
TREE = must_gather([o.namespace()]) | {
    f"namespaces/{each['metadata']['namespace']}/example.test/widgets.yaml": as_yaml(as_list([each]))
    for each in WIDGETS
}


@pytest.mark.parametrize(
    "content",
    [as_yaml(LIST), json.dumps(LIST), gzip.compress(as_yaml(LIST).encode()), tarred(TREE)],
    ids=["YAML", "JSON", "gzip", "a tree"],
)
def test_objects_of_a_kind_that_has_no_view_are_read_when_asked_for(tmp_path, content):
    with asking(write_files(tmp_path, {"saved": content}) / "saved") as ask:
        found = ask(lambda snapshot: snapshot.list(WIDGET))
        assert [(each.full_name, each.content["spec"]) for each in found] == [
            ("team-a/a", {"size": 3}),
            ("team-b/a", {"size": 3}),
        ]
        with pytest.raises(Unknown, match=r"no gadgets\.example\.test were saved"):
            ask(lambda snapshot: snapshot.list(GADGET))


@pytest.mark.parametrize("in_a_tree", [True, False])
def test_one_cluster_scoped_object_does_not_show_that_another_is_gone(tmp_path, in_a_tree):
    role = o.make("rbac.authorization.k8s.io/v1", "ClusterRole", "one", None, {})
    with asking(write_files(tmp_path, must_gather([role]) if in_a_tree else {"role.yaml": as_yaml(role)})) as ask:
        assert ask(lambda snapshot: snapshot.get(ClusterRole, None, "one")).name == "one"
        with pytest.raises(Unknown, match="only some clusterroles"):
            ask(lambda snapshot: snapshot.get(ClusterRole, None, "other"))


@pytest.mark.parametrize("flaw", ["", "cut", "continued"])
def test_a_list_that_was_not_parsed_answers_a_search_only_if_it_is_whole(tmp_path, monkeypatch, flaw):
    monkeypatch.setattr(deferred, "_EAGER_BYTES", 0)
    pods = as_list([o.pod("other", "team-b")]) | {"metadata": {"continue": "x" if flaw == "continued" else ""}}
    text = as_yaml(pods).partition("kind: List")[0] if flaw == "cut" else as_yaml(pods)
    files = must_gather([o.pod("one")]) | {"namespaces/team-b/core/pods.yaml": text}
    with SavedFiles(None, lambda text: None, ()) as saved:
        saved.survey([str(write_files(tmp_path, files))])
        with pytest.raises(NotLoaded) as lack:
            saved.snapshot.seen(Pod, None, "one")
        saved.load([lack.value.args[0]])
        assert len(saved.snapshot.seen(Pod, None, "one")) == 1
        assert bool(saved.snapshot.gap(Pod, None)) == bool(flaw)


@pytest.mark.parametrize("in_a_list", [True, False])
def test_a_copied_csv_is_not_parsed_beyond_its_metadata(tmp_path, in_a_list):
    copy = o.csv("copy.v1.0.0", labels={"olm.copiedFrom": "x"}) | {"spec": {"a": "BROKEN"}}
    text = as_yaml(as_list([copy]) if in_a_list else copy).replace("BROKEN", "a: b: c")
    with asking(write_files(tmp_path, {"copy.yaml": text, "real.yaml": as_yaml(as_list([o.csv()]))})) as ask:
        assert [each.name for each in ask(lambda snapshot: snapshot.seen(CSV))] == ["alpha.v1.0.0"]


def test_only_the_label_makes_a_csv_a_copy(tmp_path):
    csvs = [o.csv("real.v1.0.0", annotations={"olm.copiedFrom": "x"}), o.csv(labels={"olm.copiedFrom": "x"})]
    with asking(write_files(tmp_path, must_gather(csvs))) as ask:
        assert [each.name for each in ask(lambda snapshot: snapshot.list(CSV, o.NS))] == ["real.v1.0.0"]


def test_a_secrets_data_is_never_kept_and_its_file_is_opened_only_when_asked_for(tmp_path):
    copy = {"kubectl.kubernetes.io/last-applied-configuration": '{"data": "s3cr3t"}'}
    labels = {"owner": "operator-controller", "type": "index"}
    secret = o.make("v1", "Secret", "record", o.NS, {"data": {"k": "s3cr3t"}}, labels=labels, annotations=copy)
    files = {
        "namespaces/team-a/core/secrets.yaml": as_yaml(as_list([secret])),
        "namespaces/team-b/core/secrets.yaml": "{ never opened",
    }
    with asking(write_files(tmp_path, files)) as ask:
        [record] = ask(lambda snapshot: snapshot.list(ReleaseRecord, o.NS))
        assert record.name == "record"
        assert "s3cr3t" not in repr(vars(record))


@pytest.mark.parametrize(("version", "phase"), [("1", "Running"), ("2", "Failed")])
def test_a_pod_that_is_saved_twice_is_parsed_again_only_if_it_has_changed(tmp_path, monkeypatch, version, phase):
    monkeypatch.setattr(deferred, "_EAGER_BYTES", 0)
    files = must_gather([o.pod("one", resourceVersion="1")])
    files["namespaces/team-a/pods/one/one.yaml"] = as_yaml(o.pod("one", phase="Failed", resourceVersion=version))
    with asking(write_files(tmp_path, files)) as ask:
        assert [each.phase for each in ask(lambda snapshot: snapshot.list(Pod, o.NS))] == [phase]


@pytest.mark.parametrize(("cut", "whole"), ["ab", "ba"])
def test_a_copy_of_a_pod_that_is_cut_off_does_not_hide_the_whole_one(tmp_path, monkeypatch, cut, whole):
    monkeypatch.setattr(deferred, "_EAGER_BYTES", 0)
    pod = o.pod("one", phase="Failed", resourceVersion="1")
    pod["status"]["conditions"] = [{"type": "Ready", "status": "False", "lastTransitionTime": o.ago(seconds=1)}]
    text, place = as_yaml(pod), "namespaces/team-a/pods/one/one.yaml"
    files = {f"{cut}/{place}": text.partition("\nstatus:")[0] + "\n", f"{whole}/{place}": text}
    with asking(write_files(tmp_path, files)) as ask:
        assert ask(lambda snapshot: snapshot.get(Pod, o.NS, "one")).phase == "Failed"
