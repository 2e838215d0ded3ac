"""What saved files lack is unknown, and never absent."""

import pytest

from tests.support import objects as o
from tests.support import scenes
from tests.support.saved import from_files
from tests.support.trees import as_list, as_yaml, must_gather

NOW = o.ago(seconds=0)
LOCK = [o.namespace(), o.config_map(owners=[o.pod()]), o.lease()]
OTHER_POD = o.pod("other")


def listed(*objects):
    return {"dump.yaml": as_yaml(as_list(list(objects)))}


def planned(report):
    return [each.code for each in report.findings if each.outcome == "planned"]


NOT_PROOF = {
    "no pods at all": listed(*LOCK),
    "pods of another namespace": listed(*LOCK, o.pod("other", "team-b")),
    "a must-gather's pods of other namespaces": must_gather([*LOCK, o.pod("a", "b"), o.pod("c", "d")]),
    "one pod saved by name": listed(*LOCK) | {"pod.yaml": as_yaml(OTHER_POD)},
    "one page of a list": listed(*LOCK)
    | {"pods.yaml": as_yaml(as_list([OTHER_POD]) | {"metadata": {"continue": "x"}})},
    "a broken list": must_gather(LOCK) | {"namespaces/team-a/core/pods.yaml": as_yaml(as_list([OTHER_POD]))[:-60]},
}


@pytest.mark.parametrize("files", NOT_PROOF.values(), ids=NOT_PROOF)
def test_a_missing_pod_does_not_look_dead_with(tmp_path, files):
    report = from_files(tmp_path, files, now=NOW)
    assert [(each.code, each.reason, each.changes) for each in report.findings] == [("lock-abandoned", "unknown", [])]
    assert ("lock-owner-gone", "team-a") in [(each.code, each.namespace) for each in report.unchecked]
    assert "pods" in report.collect


PROOF = {
    "a list of the namespace": listed(*LOCK, OTHER_POD),
    "a list of all namespaces": listed(*LOCK, o.pod("a", "b"), o.pod("c", "d")),
    "a must-gather's empty list": must_gather(LOCK)
    | {"namespaces/team-a/core/pods.yaml": "---\napiVersion: v1\nitems: null\nkind: PodList\n"},
}


@pytest.mark.parametrize("files", PROOF.values(), ids=PROOF)
def test_a_pod_is_gone_when_it_is_missing_from(tmp_path, files):
    assert planned(from_files(tmp_path, files, now=NOW)) == ["lock-abandoned", "lock-owner-gone"]


def test_a_certain_fault_without_its_plans_is_reported_with_the_line_that_collects_them(tmp_path):
    report = from_files(tmp_path, listed(o.namespace(), o.subscription(), o.csv()), now=NOW, checks="subscription-*")
    [finding] = report.findings
    assert finding.code == "subscription-unbound"
    assert finding.outcome == "reported"
    assert finding.reason == "unknown"
    assert finding.changes == []
    assert finding.commands == [report.collect]
    assert report.collect.startswith("(kubectl get installplans.operators.coreos.com --all-namespaces ")


def test_without_its_namespace_a_repair_is_shown_but_not_planned(tmp_path):
    [finding] = from_files(tmp_path, listed(*o.installed(bound=False)), now=NOW).findings
    assert finding.reason == "unknown"
    assert finding.commands[0].startswith("kubectl patch")
    assert "whether namespace team-a has opted out" in finding.evidence[-1]


def test_namespaces_that_lack_a_kind_are_listed_as_unchecked(tmp_path):
    report = from_files(tmp_path, must_gather([*LOCK, o.namespace("team-b")]), checks="lock-ownerless")
    assert [each.reason for each in report.unchecked] == ["no configmaps were saved for team-b"]


@pytest.mark.parametrize(
    "broken", ["namespaces/team-a/operators.coreos.com/clusterserviceversions/rival.yaml", "rival.yaml"]
)
def test_a_broken_file_in_a_tree_is_an_error_and_hides_no_rival(tmp_path, broken):
    files = must_gather(scenes.lost_status() + scenes.dead_leader()) | {
        broken: as_yaml(o.csv("alpha.v0.9.0")) + "  x: ["
    }
    report = from_files(tmp_path, files, now=NOW)
    assert planned(report) == ["lock-owner-gone"]
    assert len(report.errors) == 1
    assert "rival.yaml, line" in report.errors[0].message


@pytest.mark.parametrize("newer", ["a.yaml", "z.yaml"])
def test_of_an_object_saved_twice_the_newer_wins(tmp_path, newer):
    bound = o.installed(resourceVersion="10")[0]
    files = listed(*o.ground(), *o.installed(bound=False, resourceVersion="9")) | {newer: as_yaml(bound)}
    assert from_files(tmp_path, files, now=NOW).findings == []


def test_ages_run_to_the_dumps_own_time(tmp_path):
    objects = [*o.ground(), *o.installed(bound=False)]
    assert [each.outcome for each in from_files(tmp_path, listed(*objects)).findings] == ["waiting"]
    later = from_files(tmp_path, listed(*objects, o.lease(renewed=o.ago(days=-9), written=o.ago(days=1))))
    assert later.to_dict()["now"] == o.ago(days=1)
    assert planned(later) == ["subscription-unbound"]


def test_pods_that_were_saved_before_a_lock_was_made_do_not_show_its_owner_gone(tmp_path):
    lock = o.config_map(owners=[o.pod()], created=o.ago(hours=1))
    files = listed(o.namespace(), OTHER_POD) | {"later.yaml": as_yaml(as_list([lock]))}
    report = from_files(tmp_path, files, now=NOW, checks="lock-owner-gone")
    assert report.findings == []
    assert [each.namespace for each in report.unchecked] == ["team-a"]
    waiting = {"waiting.yaml": as_yaml(as_list([o.pod("waiting", created=o.ago(minutes=30))]))}
    assert planned(from_files(tmp_path, waiting, now=NOW)) == ["lock-owner-gone"]


def test_a_csv_saved_by_name_may_have_a_rival_and_does_not_make_the_others_look_gone(tmp_path):
    others = [
        each for each in scenes.renamed_api(o.NS) + scenes.lost_status() if each["kind"] != "ClusterServiceVersion"
    ]
    successor = o.csv("telemetry.v2.0.0", claims=True)
    files = listed(*others) | {"a.yaml": as_yaml(o.csv()), "b.yaml": as_yaml(successor)}
    assert [(each.code, each.reason) for each in from_files(tmp_path, files, now=NOW).findings] == [
        ("subscription-unbound", "unknown")
    ]


def test_a_manifest_from_git_is_not_a_subscription_that_lost_its_status(tmp_path):
    manifest = o.subscription() | {"metadata": {"name": "alpha", "namespace": o.NS}}
    files = listed(*o.ground(), *o.installed()[1:]) | {"subscription.yaml": as_yaml(manifest)}
    assert from_files(tmp_path, files, now=NOW).findings == []


def codes(entries):
    return {each.code for each in entries}


@pytest.mark.parametrize("together", [False, True], ids=["two files", "one file"])
def test_an_unrelated_catalog_does_not_show_that_another_is_gone(tmp_path, together):
    texts = [as_yaml(o.installed()[0]), as_yaml(o.catalog("unrelated"))]
    files = {"both.yaml": "---\n".join(texts)} if together else dict(zip(("a.yaml", "b.yaml"), texts, strict=True))
    report = from_files(tmp_path, files, now=NOW)
    assert report.findings == []
    assert "catalog-unavailable" in codes(report.unchecked)


def test_one_operator_group_saved_by_name_may_have_a_second(tmp_path):
    report = from_files(tmp_path, listed(*o.installed()) | {"group.yaml": as_yaml(o.operator_group())}, now=NOW)
    assert "operatorgroup-invalid" in codes(report.unchecked)


def test_pods_saved_one_by_one_with_their_namespace_do_not_show_another_gone(tmp_path):
    assert planned(from_files(tmp_path, {"a.yaml": "---\n".join(map(as_yaml, [*LOCK, OTHER_POD]))}, now=NOW)) == []


def test_an_overlap_is_certain_only_with_the_leases(tmp_path):
    [finding] = from_files(tmp_path, listed(*scenes.overlap()), now=NOW).findings
    assert finding.reason == "unknown"
    assert "may act" in finding.summary
    assert "leases" in finding.commands[0]
    leases = [o.lease(ns=ns, holder="") for ns in ("operators", "shop")]
    [finding] = from_files(tmp_path, listed(*scenes.overlap(), *leases), now=NOW).findings
    assert finding.reason == "no-safe-repair"
    assert "may act" not in finding.summary


def test_a_holder_may_run_where_no_pods_were_saved_unless_it_is_known_to_belong_here(tmp_path):
    objects = [o.namespace(), o.namespace("team-b"), o.lease(), OTHER_POD]
    [finding] = from_files(tmp_path, must_gather(objects), now=NOW).findings
    assert finding.reason == "unknown"
    assert finding.changes == []
    sibling = o.pod("alpha-7d9f8c6b5-bbbbb")
    assert planned(from_files(tmp_path, must_gather([*objects, sibling]), now=NOW)) == ["lock-abandoned"]


def test_a_list_from_all_namespaces_answers_a_search_for_a_holder(tmp_path):
    files = listed(o.namespace(), o.lease(), OTHER_POD, *o.ground("team-b"))
    assert planned(from_files(tmp_path, files, now=NOW)) == ["lock-abandoned"]


def test_pods_that_were_saved_before_a_long_lease_was_taken_do_not_show_its_holder_gone(tmp_path):
    lease = o.lease(duration=7 * 86400, acquired=o.ago(days=1), renewed=o.ago(hours=1))
    files = listed(o.namespace(), o.pod("alpha-7d9f8c6b5-bbbbb")) | {"later.yaml": as_yaml(as_list([lease]))}
    assert from_files(tmp_path, files, now=NOW).findings == []


@pytest.mark.parametrize(("seconds", "found"), [(2, set()), (7200, set()), (5 * 86400, {"lock-abandoned"})])
def test_without_now_a_lease_that_was_renewed_after_every_other_time_is_alive(tmp_path, seconds, found):
    lease = o.lease(renewed=o.ago(seconds=-seconds), written=o.ago(days=9))
    files = listed(o.namespace(), lease, o.pod("alpha-7d9f8c6b5-bbbbb", created=NOW))
    assert codes(from_files(tmp_path, files).findings) == found
