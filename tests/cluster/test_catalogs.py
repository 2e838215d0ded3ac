"""`--catalog` through the command, on a real API server and on saved files."""

import json

import pytest

from repair import run_preflight
from tests.support import approvals as a
from tests.support import catalogs as c
from tests.support import objects as o
from tests.support.command import olm_repair

CATALOG = [*c.package("alpha", "1.0.0", "2.0.0"), *c.package("beta", "1.5.0", "2.0.0")]
CLUSTER = [*o.ground(), *c.running("alpha"), *c.running("beta")]


@pytest.fixture
def flag(tmp_path):
    return f"--catalog=catalog={c.written(tmp_path / 'catalog.json', CATALOG)}"


def saved(tmp_path, objects):
    (tmp_path / "saved.json").write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}))
    return f"--from={tmp_path / 'saved.json'}"


def test_the_reasons_come_first_and_it_only_reads(world, flag):
    world.load(CLUSTER)
    done = olm_repair(f"--kubeconfig={world.kubeconfig}", "preflight", flag, "--fail-on=findings")
    assert done.status == 3
    headings = [line for line in done.out.splitlines() if line[:1].strip()]
    assert headings[0] == "FAILS  Subscription team-a/beta, beta.v1.0.0 with no hop"
    assert headings[1].startswith("PASSES  Subscription team-a/alpha, alpha.v1.0.0 to alpha.v2.0.0 in 1 hop; approval")
    assert "only that OLM finds the way" in headings[2]
    assert headings[3] == "2 upgrade paths: 1 fails, 1 passes."
    assert world.writes() == []
    report = run_preflight(world.client(), "alpha", catalog={"catalog": world.folder / "catalog.json"})
    assert [each.verdict for each in report.paths] == ["passes"]


def test_a_fleet_reads_a_piped_catalog_once(world, tmp_path, flag):
    world.load(CLUSTER)
    config = json.loads((tmp_path / "kubeconfig").read_text())
    config["contexts"] = [config["contexts"][0] | {"name": name} for name in ("east", "west")]
    (tmp_path / "fleet").write_text(json.dumps(config))
    fleet = [f"--kubeconfig={tmp_path / 'fleet'}", "preflight", "--contexts=*"]
    with (tmp_path / "catalog.json").open() as piped:
        done = olm_repair(*fleet, "--catalog=catalog=-", stdin=piped)
    assert [line.split()[:4] for line in done.out.splitlines()[1:3]] == [
        [each, "fails", "1", "fails,"] for each in ("east", "west")
    ]
    assert olm_repair(*fleet, flag.replace("=catalog=", "=katalog=")).status == 2


def test_a_tenant_needs_no_right_in_the_global_namespace(world, flag):
    sub, csv = c.running("alpha", sourceNamespace="olm")
    health = {"catalogSourceRef": {"namespace": "olm", "name": "catalog"}, "healthy": True, "lastUpdated": o.OLD}
    sub["status"]["catalogHealth"] = [health]
    world.load([o.namespace(), o.namespace("olm"), o.catalog(ns="olm"), sub, csv])
    kinds = ["subscriptions", "catalogsources", "operatorgroups"]
    rule = {"apiGroups": ["operators.coreos.com"], "resources": kinds, "verbs": ["list"]}
    tenant = [world.flags(token=world.plane.tokens["limited"])[0], "preflight", "-n", o.NS, flag, "-o", "json"]
    world.grant([rule], o.NS)
    [blind] = olm_repair(*tenant).report["paths"]
    assert blind["verdict"] == "unknown"
    assert "clusterserviceversions" in blind["unknown"][0]
    world.grant([rule | {"resources": ["clusterserviceversions"]}], o.NS, "csvs")
    done = olm_repair(*tenant, "--fail-on=findings,unchecked")
    assert (done.status, done.report["paths"][0]["hops"]) == (0, ["alpha.v2.0.0"])


@pytest.mark.parametrize(("to", "status"), [("2.0.0", 1), ("2.x", 1), ("3.0.0", 0), ("3.x", 0)])
def test_approve_refuses_a_version_that_olm_would_skip(world, tmp_path, to, status):
    world.load(a.waiting())
    alpha = c.package("alpha", "1.0.0", "1.5.0", "2.0.0", c.v("3.0.0", skipRange=">=1.5.0 <3.0.0"))
    flags = [f"--catalog=catalog={c.written(tmp_path / 'alpha.json', alpha)}", "--yes" if status else "--dry-run"]
    done = world.command("approve", "alpha", "-n", o.NS, "--to", to, *flags)
    assert done.status == status, done.err
    assert (f"never stop at version {to}, but only at 1.0.0, 1.5.0, 3.0.0" in done.out) == bool(status)
    assert not status or world.writes() == []


@pytest.mark.parametrize("output", ["text", "table", "markdown", "json"])
def test_each_format_names_the_head_that_is_out_of_reach(tmp_path, flag, output):
    done = olm_repair("preflight", flag, saved(tmp_path, CLUSTER), "-o", output)
    assert done.status == 0
    assert "short of beta.v2.0.0" in done.out
    assert "alpha.v2.0.0" in done.out


@pytest.mark.parametrize("lacking", ["Subscription", "ClusterServiceVersion", "CatalogSource"])
def test_files_that_lack_a_kind_do_not_pass(tmp_path, flag, lacking):
    objects = [each for each in (*o.ground(), *c.running("alpha")) if each["kind"] != lacking]
    done = olm_repair("preflight", flag, saved(tmp_path, objects), "--fail-on=findings", "-o", "json")
    assert done.status == 3
    assert {each["verdict"] for each in done.report["paths"]} <= {"unknown"}
    assert f"{lacking.lower()}s" in done.report["collect"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["katalog={0}/catalog.json"], "no CatalogSource katalog was found (there are: team-a/catalog)"),
        (["catalog={0}/saved.json"], "no file-based catalog"),
        (["catalog=-"], "standard input: it is empty"),
        (["{0}/catalog.json"], "[NAMESPACE/]NAME=PATH"),
        (["catalog={0}/catalog.json"] * 2, "once for each"),
        (["catalog={0}/catalog.json", "team-a/catalog={0}/catalog.json"], "two catalogs"),
    ],
)
def test_bad_input_exits_2_with_its_cause(tmp_path, flag, flags, cause):
    done = olm_repair("preflight", saved(tmp_path, CLUSTER), *(f"--catalog={each.format(tmp_path)}" for each in flags))
    assert (done.status, done.out) == (2, "")
    assert cause in done.err
