"""`plan` and `--from` say the same wherever the files cover every kind."""

import json

import pytest

from repair import Settings, Snapshot, plan
from repair.model.views import WHOLE_VIEWS
from repair.saved import deferred
from tests.support import objects as o
from tests.support import scenes
from tests.support.saved import from_files
from tests.support.trees import as_list, as_yaml

NOW = "2099-01-01T00:00:00Z"
SETTINGS = {"repair": scenes.EVERY_REPAIR, "max_changes": 100}
FAILED_PLAN = [*o.ground(), *o.installed()[:2], o.install_plan("install-alpha", phase="Failed")]
CLUSTERS = {path.stem: scenes.capture(path.stem) for path in sorted(scenes.CAPTURES.glob("*.json"))} | {
    "every repair": scenes.every_repair(),
    "every report": scenes.every_report(),
    "a failed plan of a Subscription with no conditions": FAILED_PLAN,
    "an object that is there twice": [o.installed(resourceVersion="10")[0], *scenes.lost_status()],
}


def every_list(objects, dump):
    """A tree with the list of each kind in each namespace, even if it is empty."""
    kinds = {(kind.api_version, kind.name): (kind.plural, kind.namespaced) for kind in WHOLE_VIEWS}
    for crd in (each["spec"] for each in objects if each["kind"] == "CustomResourceDefinition"):
        for version in crd["versions"][:1]:
            names = crd["names"]
            kinds[f"{crd['group']}/{version['name']}", names["kind"]] = (names["plural"], crd["scope"] != "Cluster")
    namespaces = {each["metadata"].get("namespace") or each["metadata"]["name"] for each in objects
                  if each["kind"] == "Namespace" or each["metadata"].get("namespace")}  # fmt: skip
    files = {}
    for (version, kind), (plural, namespaced) in kinds.items():
        for ns in namespaces if namespaced else [None]:
            items = [each for each in objects if (each["kind"], each["metadata"].get("namespace")) == (kind, ns)]
            folder = f"namespaces/{ns}" if ns else "cluster-scoped-resources"
            files[f"{folder}/{version.rpartition('/')[0] or 'core'}/{plural}.yaml"] = dump(as_list(items))
    return files


def essence(report):
    return {key: report.to_dict().get(key) for key in ("findings", "operators", "errors")}


@pytest.mark.parametrize("dump", [as_yaml, lambda document: json.dumps(document, indent=2)], ids=["YAML", "JSON"])
@pytest.mark.parametrize("objects", CLUSTERS.values(), ids=CLUSTERS)
def test_files_that_cover_every_kind_give_what_plan_gives(tmp_path, monkeypatch, objects, dump):
    monkeypatch.setattr(deferred, "_EAGER_BYTES", 0 if dump is as_yaml else 10**9)
    expected = plan(Snapshot.from_objects(objects, now=NOW), Settings(**SETTINGS))
    assert essence(from_files(tmp_path, every_list(objects, dump), now=NOW, **SETTINGS)) == essence(expected)


def test_a_failed_plan_is_found_though_its_subscription_has_no_conditions(tmp_path):
    report = from_files(tmp_path, {"all.yaml": as_yaml(as_list(FAILED_PLAN))}, now=NOW)
    assert [each.code for each in report.findings] == ["installplan-failed"]
