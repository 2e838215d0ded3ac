"""`describe`, on saved files."""

import json

import pytest

from repair.cli.main import main
from tests.support import extensions as x
from tests.support import objects as o
from tests.support import operators as op
from tests.support import pods as p

SUB, CSV, PLAN, DEPLOYMENT = op.running()
CRASHING = p.pod(p.container(restarts=5, last=p.run(50, 30), up=20, livenessProbe=p.PROBE), age=600)
UNPULLED = p.pod(p.container(waiting="ImagePullBackOff"))
NO_CATALOG = [o.namespace(), o.operator_group(), o.catalog("other")]


@pytest.fixture
def describe(tmp_path, capsys):
    def run(objects, *flags, status=0, words=("alpha", "-n", o.NS)):
        (tmp_path / "saved.json").write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}))
        assert main(["describe", *words, f"--now={p.at(0)}", *flags, f"--from={tmp_path}/saved.json"]) == status
        out = capsys.readouterr().out
        return json.loads(out) if "json" in flags else out

    return run


@pytest.mark.parametrize(
    ("objects", "first"),
    [
        ([*o.ground(), *op.running(), p.pod()], None),
        ([*o.ground(), o.subscription(), CSV, PLAN, DEPLOYMENT], "Subscription"),
        ([*NO_CATALOG, *op.running()], "CatalogSource"),
        ([*o.ground(), o.operator_group("second"), *op.running()], "OperatorGroup"),
        ([*o.ground(), SUB, op.with_status(CSV, phase="Failed"), PLAN, DEPLOYMENT], "ClusterServiceVersion"),
        ([*o.ground(), SUB, CSV, PLAN, op.workload("beta")], "Deployment"),
        ([*o.ground(), SUB, op.with_status(CSV, phase="Installing"), PLAN, op.workload(ready=0), UNPULLED], "Pod"),
        ([*o.ground(), *op.running(), CRASHING], "Pod"),
    ],
    ids=["healthy", "lost status", "no catalog", "two groups", "failed", "gone", "no image", "between two crashes"],
)
def test_the_first_broken_link_is_the_cause_and_not_what_it_holds_up(describe, objects, first):
    marked = [line.split()[1] for line in describe(objects).splitlines() if line.endswith("the first broken link")]
    assert marked == ([first] if first else [])


def test_an_install_that_is_under_way_has_no_broken_link(describe):
    new = op.deployed_csv(phase="Installing", changed=op.JUST_NOW, created=op.JUST_NOW)
    starting = [op.workload(ready=0, since=op.JUST_NOW), p.pod(p.container(waiting="ContainerCreating"), age=5)]
    chain = describe([*o.ground(), SUB, new, PLAN, *starting], "-o", "json")["chain"]
    assert [each["mark"] for each in chain] == ["ok"] * 4 + ["waiting"] * 3


def test_it_shows_restarts_the_last_exit_and_probes(describe):
    text = " ".join(describe([*o.ground(), *op.running(), CRASHING]).split())
    assert "5 restarts; last exit: Error, exit code 1, 30s ago; liveness probe (GET /check on port 8081)" in text


def test_only_its_own_warnings_are_shown_in_order_of_time(describe):
    other = p.pod(name="beta-7d9f8c6b5-aaaaa")
    replica_set = o.make("apps/v1", "ReplicaSet", "alpha-7d9f8c6b5", o.NS, {})
    events = [
        p.event(CRASHING, "BackOff", "third", last=5),
        p.event(CSV, "ComponentUnhealthy", "first", last=50),
        p.event(replica_set, "FailedCreate", "second", last=20),
        p.event(CRASHING, "Killing", "no warning"),
        p.event(other, "BackOff", "a neighbour's"),
    ]
    report = describe([*o.ground(), *op.running(), CRASHING, other, *events], "-o", "json")
    assert [each["message"] for each in report["events"]] == ["first", "second", "third"]


def test_a_neighbours_finding_of_the_same_code_is_left_out(describe):
    neighbour = [
        *op.running("beta"),
        p.pod(p.container(restarts=5, last=p.run(50, 30), up=20), name="beta-7d9f8c6b5-aaaaa", age=600),
    ]
    report = describe([*o.ground(), *op.running(), CRASHING, *neighbour], "-o", "json")
    assert [(each["code"], each["name"]) for each in report["findings"]] == [("pod-failing", "alpha")]


def test_what_was_not_saved_is_unknown_and_not_absent(describe):
    assert [each["mark"] for each in describe([SUB], "-o", "json")["chain"]] == ["unknown"] * 5


def test_an_extension_has_a_chain_too(describe):
    objects = [o.namespace(), x.cluster_catalog(), x.extension(says="it cannot be applied")]
    rows = [line.split()[:2] for line in describe(objects, "-o", "table", words=["alpha"]).splitlines()[1:]]
    assert rows == [["broken", "ClusterExtension"], ["ok", "ClusterCatalog"]]


def test_an_operator_with_no_subscription_goes_by_the_name_that_status_shows(describe):
    chain = describe(
        [*o.ground(), *op.running("beta"), CSV, DEPLOYMENT, CRASHING], "-o", "json", words=[op.V1, "-n", o.NS]
    )["chain"]
    assert [each["kind"] for each in chain] == ["OperatorGroup", "ClusterServiceVersion", "Deployment", "Pod"]


def test_it_says_so_when_a_neighbour_holds_it_up(describe):
    assert "None of these is broken" in describe([*o.ground(), *op.running(), *op.running("beta", bound=False)])


def test_a_name_that_is_not_there_is_an_error(describe):
    assert "Subscription team-a/alpha does not exist" in describe([*o.ground(), *op.running("beta")], status=1)


def test_text_from_the_cluster_cannot_move_the_cursor(describe):
    failed = op.with_status(CSV, phase="Failed", reason="\x1b[2J", message="\x1b[2J")
    assert "\x1b" not in describe([*o.ground(), SUB, failed, PLAN, p.event(CSV, "Failed", "\x1b[2J")])


def test_an_extension_is_found_by_its_namespace_in_files_without_subscriptions(describe):
    assert describe([x.extension()], "-o", "json")["chain"][0]["kind"] == "ClusterExtension"


def test_a_plan_that_no_subscription_records_is_the_broken_link(describe):
    plan = {key: value for key, value in o.install_plan("lost", [op.V1]).items() if key != "status"}
    chain = describe(
        [*o.ground(), op.with_status(o.subscription(), lastUpdated=o.OLD), plan, *op.running("beta")], "-o", "json"
    )["chain"]
    assert [each["kind"] for each in chain if each["mark"] == "broken"] == ["InstallPlan"]
