"""Whatever form the objects come in, the result is the same."""

import bz2
import codecs
import gzip
import json
import lzma
import re
import socket

import pytest
import yaml

from repair.saved import deferred
from tests.support import objects as o
from tests.support import scenes
from tests.support.archives import tarred, zipped
from tests.support.command import olm_repair
from tests.support.planning import findings
from tests.support.saved import from_files, from_path
from tests.support.trees import as_list, as_yaml, must_gather, write_files
from tools.bench import fleet

LEASE = o.lease(ns="storage", holder="backup-7d9f8c6b5-zzzzz_1")
OBJECTS = [*scenes.capture("status-lost.stuck"), *scenes.dead_leader(), LEASE]
KINDS = {each["kind"]: [other for other in OBJECTS if other["kind"] == each["kind"]] for each in OBJECTS}
YAML, JSON = as_yaml(as_list(OBJECTS)), json.dumps(as_list(OBJECTS), indent=4) + "\n"
FIRST, SECOND, SECOND_JSON = (
    as_yaml(as_list(OBJECTS[:5])),
    as_yaml(as_list(OBJECTS[5:])),
    json.dumps(as_list(OBJECTS[5:])),
)
NOW = "2099-01-01T00:00:00Z"


def typed(items):
    bare = [{key: value for key, value in each.items() if key not in ("kind", "apiVersion")} for each in items]
    return {"apiVersion": items[0]["apiVersion"], "items": bare, "kind": f"{items[0]['kind']}List", "metadata": {}}


def each_kind(dump, between=""):
    return between.join(dump(as_list(items)) for items in KINDS.values())


def one_by_one(dump, between):
    """Pods stay a list, since single ones do not show that another is gone."""
    return between.join([*(dump(each) for each in OBJECTS if each["kind"] != "Pod"), dump(as_list(KINDS["Pod"]))])


FOREIGN = o.subscription("beta") | {"apiVersion": "apps.open-cluster-management.io/v1"}
CLUTTER = {
    "timestamp": "2026-01-01 00:00:00 +0000 UTC\n",
    "event-filter.html": "<html>\nkind: x",
    "network/db.gz": gzip.compress(b"apiVersion: v1"),
    "etcd_info/members.json": '{"members": []}',
    "namespaces/team-a/core/secrets.yaml": "{ never opened",
    "namespaces/team-a/core/events.yaml": as_yaml(as_list([])),
    "namespaces/team-a/pods/x/c/c/logs/current.log": "apiVersion: v1\nkind: [",
    "namespaces/team-a/apps.open-cluster-management.io/subscriptions/beta.yaml": as_yaml(FOREIGN),
}
TREE = {f"must-gather.local.1/image-sha256-abc/{path}": text for path, text in (must_gather(OBJECTS) | CLUTTER).items()}
LOGS = (
    "==== START logs for container c of pod a/b ====\nlevel: [\n"
    f"{json.dumps(o.subscription('quoted'))}\n==== END logs for container c of pod a/b ====\n"
)
SHARED = {"same": "labels"}
FORMS = {
    "YAML": YAML,
    "JSON": JSON,
    "JSON on one line": json.dumps(as_list(OBJECTS)),
    "typed lists in YAML": "---\n".join(as_yaml(typed(items)) for items in KINDS.values()),
    "typed lists in JSON": "\n".join(json.dumps(typed(items)) for items in KINDS.values()),
    "several documents": one_by_one(as_yaml, "---\n"),
    "objects appended": one_by_one(as_yaml, ""),
    "JSON objects appended": one_by_one(json.dumps, ""),
    "lists appended": each_kind(as_yaml),
    "JSON appended": each_kind(lambda document: json.dumps(document, indent=4), "\n"),
    "YAML and JSON appended": as_yaml(as_list(OBJECTS[:5]))
    + json.dumps(as_list(OBJECTS[5:]), indent=4)
    + "\n"
    + as_yaml(as_list([])),
    "prompts between": each_kind(as_yaml, "No resources found\n[core@bastion ~]$ oc get x -o yaml\n") + "$ ",
    "a BOM": codecs.BOM_UTF8 + JSON.encode(),
    "CRLF": YAML.replace("\n", "\r\n"),
    "PowerShell's UTF-16": YAML.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 appended": b"".join(as_yaml(as_list(items)).encode("utf-16") for items in KINDS.values()),
    "UTF-32": YAML.encode("utf-32"),
    "between Jira's tags": f"{{code:yaml}}\n{FIRST}{{code}}\n{{noformat}}\n{SECOND_JSON}{{noformat}}\n",
    "the logs of cluster-info dump between": FIRST + LOGS + SECOND_JSON + "\n" + LOGS,
    "xz in two streams": lzma.compress(FIRST.encode()) + lzma.compress(SECOND.encode()),
    "bzip2 in two streams": bz2.compress(FIRST.encode()) + bz2.compress(SECOND.encode()),
    "UTF-16 that ends in another script": f"{YAML}# 完了".encode("utf-16"),
    "beside a long runbook": zipped(
        {"a.yaml": YAML, "runbook.md": "Text.\n" * 20000 + "    apiVersion: operators.coreos.com/v1\n"}
    ),
    "a zip in xz": lzma.compress(zipped({"a.yaml": FIRST, "b.yaml": SECOND})),
    "a long transcript in a tree": zipped({"session.txt": "$ echo hello\nhello\n" * 5000 + YAML}),
    "in folders that are named like a collector's": zipped(
        {"namespaces/a/core/all.yaml": FIRST, "cluster-resources/olm/a.yaml": SECOND}
    ),
    "booleans in capitals": YAML.replace(": true", ": TRUE"),
    "a window title": f"\x1b]0;me@host\x07$ kubectl get\n{YAML}",
    "a prompt that quotes an object": f"""$ kubectl patch x -p '{{"metadata": {{"annotations": null}}}}'\n{YAML}""",
    "a typed list in a List": json.dumps(as_list([typed(items) for items in KINDS.values()])),
    "UTF-16 with no BOM": JSON.encode("utf-16-le"),
    "unquoted times": re.sub(r"'(\d{4}-[^']*Z)'", r"\1", YAML),
    "a prompt and a warning": f"me@host:~$ kubectl get\nWarning: v1 Endpoints is deprecated: use: this\n{YAML}",
    "a prompt above JSON": f"PS C:\\> kubectl get -o json\nW0102 03:04:05.000 1 warnings.go:70] old\n{JSON}",
    "a coloured prompt": f"\x1b[32muser@host\x1b[0m$ kubectl get\n{YAML}",
    "indented in a ticket": "".join(f"    {line}" for line in YAML.splitlines(keepends=True)),
    "aliases between items": yaml.dump(
        as_list(
            [
                each | {"metadata": each["metadata"] | {"x": SHARED}} if each["kind"] == "Namespace" else each
                for each in OBJECTS
            ]
        )
    ),
    "with a Secret and another group's Subscription": as_yaml(
        as_list([*OBJECTS, FOREIGN, o.make("v1", "Secret", "s", o.NS, {})])
    ),
    "gzip": gzip.compress(YAML.encode()),
    "a zip": zipped(TREE),
    "a tar.gz": tarred(TREE),
    "a tar": tarred(TREE, "w"),
    "a tar.bz2": tarred(TREE, "w:bz2"),
    "a zip inside a tar": tarred({"a.yaml": FIRST, "case/attachment-1": zipped({"b.yaml": SECOND})}),
    "a tar.gz inside a zip": zipped({"note.txt": "hello", "upload.tgz": tarred(TREE)}),
    "a gzip inside a tar": tarred({"a.yaml": FIRST, "b.yaml.gz": gzip.compress(SECOND.encode())}),
}


def essence(found):
    return [(each.code, each.name, each.outcome, each.commands) for each in found]


@pytest.fixture(scope="module")
def expected():
    from repair import Snapshot, plan

    found = essence(plan(Snapshot.from_objects(OBJECTS, now=NOW)).findings)
    assert [each[2] for each in found] == ["planned"] * 3
    return found


@pytest.mark.parametrize("content", FORMS.values(), ids=FORMS)
def test_a_file_of_any_suffix_in_this_form_gives_the_same_result(tmp_path, expected, content):
    report = from_path(write_files(tmp_path, {"dump.txt": content}) / "dump.txt", now=NOW)
    assert report.errors == []
    assert essence(report.findings) == expected


@pytest.mark.parametrize(
    "files",
    [TREE, {f"{kind}.out": as_yaml(as_list(items)) for kind, items in KINDS.items()} | CLUTTER],
    ids=["a must-gather", "loose files"],
)
def test_a_folder_gives_the_same_result(tmp_path, expected, files):
    report = from_files(tmp_path, files, now=NOW)
    assert report.errors == []
    assert essence(report.findings) == expected


@pytest.mark.parametrize("kept", [0, 10**9])
@pytest.mark.parametrize("pack", [tarred, zipped])
def test_files_that_are_parsed_on_demand_give_the_same_result_and_time(tmp_path, monkeypatch, pack, kept):
    newest = o.pod("live-0", "elsewhere", created=o.ago(days=-3))
    files = must_gather([*OBJECTS, newest, o.lease("held", "storage", "live-0_1")])
    path = write_files(tmp_path, {"archive": pack(files)}) / "archive"
    at_once = from_path(path)
    monkeypatch.setattr(deferred, "_EAGER_BYTES", 0)
    monkeypatch.setattr(deferred, "_KEPT_BYTES", kept)
    assert from_path(path).to_dict() == at_once.to_dict()
    assert len(at_once.findings) == 3
    assert at_once.to_dict()["now"] == o.ago(days=-3)


@pytest.mark.parametrize("state", scenes.ANSWERS)
def test_a_capture_in_yaml_never_says_more_than_the_whole_cluster(tmp_path, state):
    objects = scenes.capture(state)
    whole = {(each.code, each.name) for each in findings(objects, min_age="0s")}
    saved = from_files(tmp_path, {"dump.yaml": as_yaml(as_list(objects))}, min_age="0s")
    said = {(each.code, each.name) for each in saved.findings}
    assert said == whole or {code for code, _ in whole} <= {each.code for each in saved.unchecked}


def test_a_large_csv_is_read_and_its_copy_is_not(tmp_path):
    successor = fleet.big_csv("telemetry.v2.0.0", o.NS, replaces="metrics.v1.0.0", claims=True)
    successor["spec"]["description"] = "One.\n\n  permissions:\n- two\n"
    objects = [
        o.namespace(),
        successor,
        fleet.big_csv("rival.v1.0.0", o.NS, claims=True, labels={"olm.copiedFrom": "x"}),
        o.api_service("metrics.v1.0.0"),
    ]
    for files in (must_gather(objects), {"list.yaml": as_yaml(as_list(objects))}):
        [finding] = from_files(tmp_path / str(len(files)), files, now=NOW).findings
        assert finding.outcome == "planned"
        assert finding.evidence[-1] == "CSV team-a/telemetry.v2.0.0 replaces metrics.v1.0.0 and is Succeeded"


def test_reading_opens_no_connection_and_extracts_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(socket, "socket", None)
    path = write_files(tmp_path, {"a/b.tgz": tarred(TREE | {"../escape.yaml": YAML})}) / "a/b.tgz"
    assert len(from_path(path, now=NOW).findings) == 3
    assert [each for each in tmp_path.rglob("*") if each.is_file()] == [path]


def test_the_command_reads_stdin_with_no_kubeconfig(tmp_path):
    with (write_files(tmp_path, {"dump": YAML}) / "dump").open() as stdin:
        done = olm_repair("--from", "-", "--now", NOW, "-o", "json", stdin=stdin)
    assert done.status == 0, done.err
    assert done.report["now"] == NOW
    assert done.report["dryRun"] == "client"
    assert len(done.verdicts) == 3
