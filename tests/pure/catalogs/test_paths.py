"""What OLM would do with a made-up catalog."""

import json

import pytest

from repair import Snapshot, run_preflight
from tests.support import catalogs as c
from tests.support import objects as o
from tests.support.catalogs import needs, needs_api, package, provides, running, v
from tests.support.waiting import words

BETA = package("beta", "1.0.0", "1.1.0", "2.0.0")


@pytest.fixture
def judge(tmp_path):
    """The paths by their Subscription. `others` are the packages of further catalogs, by their names."""

    def paths(objects, *packages, others=(), **settings):
        named = {"catalog": packages, **dict(others)}
        files = {name: c.written(tmp_path / f"{name}.json", *each) for name, each in named.items()}
        report = run_preflight(Snapshot.from_objects([*o.ground(), *objects]), catalog=files, **settings)
        assert report.errors == []
        return {each.subscription: each for each in report.paths}

    return paths


def result(path):
    return " ".join([path.verdict, *(each.rpartition(".v")[2] for each in path.hops)])


def codes(causes):
    return [each.code for each in causes]


def results(paths):
    return {name: result(path) for name, path in paths.items()}


def constraint(**value):
    return c.fact("olm.constraint", value)


def of_package(name):
    return {"package": {"packageName": name, "versionRange": ">=1.0.0"}}


@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        (["1.0.0"], "passes"),
        (["0.9.0"], "passes"),
        (["1.0.0", "1.1.0", "2.0.0"], "passes 1.1.0 2.0.0"),
        (["1.0.0", "1.1.0", v("2.0.0", skipRange="<2.0.0")], "passes 2.0.0"),
        ([v("1.1.0", replaces="1.0.0"), "2.0.0"], "passes 1.1.0 2.0.0"),
        (["1.5.0", v("2.0.0", skips=["1.0.0"])], "passes 2.0.0"),
        ([v("0.9.0", skipRange=">=0.1.0")], "passes 0.9.0"),
        (["1.1.0", "2.0.0"], "fails"),
        ([v("1.1.0", replaces="1.0.0"), v("2.0.0", skips=["1.1.0"])], "fails"),
        (["1.0.0", v("1.1.0", c.fact("olm.deprecated", {})), "2.0.0"], "fails"),
        (["1.0.0", "1.1.0", v("2.0.0", needs("gone", ">=1.0.0"))], "fails 1.1.0"),
        (
            ["1.0.0", "1.1.0", v("1.2.0", needs_api("Gone"), skipRange="<1.2.0"), v("2.0.0", skipRange="1.1.x")],
            "passes 1.1.0 2.0.0",
        ),
    ],
)
def test_the_hops_of_one_operator(judge, entries, expected):
    assert results(judge(running("alpha"), package("alpha", *entries))) == {"alpha": expected}


def test_an_open_skip_range_below_the_head_is_a_circle_that_holds_up_no_neighbour(judge):
    alpha = package("alpha", v("1.1.0", skipRange=">=1.0.0"), "2.0.0")
    paths = judge(running("alpha") + running("beta"), alpha, BETA)
    assert results(paths) == {"alpha": "fails 1.1.0 2.0.0 1.1.0", "beta": "passes 1.1.0 2.0.0"}
    assert "from alpha.v2.0.0 back to alpha.v1.1.0" in words(paths["alpha"].blockers)


def test_with_no_channel_it_tries_the_default_and_then_the_others_by_name(judge):
    alpha = package("alpha", "1.0.0", "1.1.0", zeta=["1.1.0", "3.0.0"], fast=["1.0.0", v("2.0.0", skipRange="<2.0.0")])
    path = judge(running("alpha", channel=None), alpha)["alpha"]
    assert result(path) == "passes 1.1.0 2.0.0"
    assert "the hop to alpha.v2.0.0 leaves the default channel stable" in words(path.warnings)


def test_a_stranded_operator_is_told_its_ways_on(judge):
    mirror = [v("1.4.0", replaces="1.3.0"), "2.0.0"]
    told = words(judge(running("alpha"), package("alpha", *mirror))["alpha"].blockers)
    assert "short of alpha.v2.0.0" in told
    assert "channel stable leads on: alpha.v1.4.0, alpha.v1.3.0" in told
    assert "add the bundles between alpha.v1.0.0 and alpha.v1.4.0" in told
    told = words(judge(running("alpha"), package("alpha", *mirror, old=["1.0.0", "1.3.0"]))["alpha"].blockers)
    assert "a channel that leads on from alpha.v1.0.0: old" in told


@pytest.mark.parametrize(
    ("alpha", "code", "named"),
    [
        (running("gone"), "package-gone", "no package gone"),
        ([o.subscription("gone")], "package-gone", "no package gone"),
        (running("alpha", channel="old"), "channel-gone", "no channel old"),
        (running("alpha", source="other"), "catalog-gone", "team-a/other"),
        (running("alpha", "1.0.0", needs_api("Gone")), "unresolvable", "alpha.v1.0.0 needs the API Gone"),
        (running("alpha", "1.0.0", needs("beta", ">=1.0"))[1:], "unresolvable", "'>=1.0' is not a range"),
        ([o.subscription("alpha"), o.csv()], "unresolvable", "alpha.v1.0.0"),
        ([o.subscription("alpha", starting="alpha.v0.1.0")], "unresolvable", "nothing to install"),
    ],
)
def test_what_stops_the_whole_namespace(judge, alpha, code, named):
    path = judge(alpha + running("beta"), package("alpha", "1.0.0"), BETA)["beta"]
    assert (result(path), codes(path.blockers)) == ("fails", [code])
    assert named in words(path.blockers)


def test_what_is_gone_of_its_own_comes_first(judge):
    paths = judge([each for index in range(30) for each in running(f"gone{index:02}")], BETA)
    assert len(paths["gone29"].blockers) == 20
    assert "no package gone29" in paths["gone29"].blockers[0].summary


def test_a_hop_that_drops_an_unmet_need_frees_the_namespace(judge):
    paths = judge(running("alpha", "1.0.0", needs_api("Gone")), package("alpha", "1.0.0", "2.0.0"))
    assert results(paths) == {"alpha": "passes 2.0.0"}


def test_a_subscription_that_has_installed_nothing_has_no_path_and_still_counts(judge):
    alpha = package("alpha", v("1.0.0", needs("beta", "<2.0.0")))
    assert results(judge([o.subscription("alpha"), *running("beta")], alpha, BETA)) == {"beta": "fails 1.1.0"}


@pytest.mark.parametrize("subscribed", [True, False])
@pytest.mark.parametrize("why", [needs("beta", "<2.0.0"), provides("Thing")])
def test_a_neighbour_holds_back_a_hop(judge, why, subscribed):
    beta = package("beta", "1.0.0", "1.1.0", v("2.0.0", provides("Thing")))
    alpha = running("alpha", "1.0.0", why)[not subscribed :]
    path = judge(alpha + running("beta"), package("alpha", v("1.0.0", why)), beta)["beta"]
    assert (result(path), codes(path.blockers)) == ("fails 1.1.0", ["hop-blocked"])
    assert "OLM passes over beta.v2.0.0: alpha.v1.0.0" in words(path.blockers)


def test_hops_that_need_each_other_are_made_together(judge):
    pinned = needs("beta", "1.0.0")
    alpha = package("alpha", v("1.0.0", pinned), v("2.0.0", needs("beta", "2.0.0")))
    paths = judge(running("alpha", "1.0.0", pinned) + running("beta"), alpha, package("beta", "1.0.0", "2.0.0"))
    assert results(paths) == {"alpha": "passes 2.0.0", "beta": "passes 2.0.0"}


def test_it_takes_shorter_hops_while_its_neighbour_catches_up(judge):
    alpha = package("alpha", "1.0.0", "1.1.0", "1.2.0", v("2.0.0", needs("beta", ">=2.0.0"), skipRange="<2.0.0"))
    assert result(judge(running("alpha") + running("beta"), alpha, BETA)["alpha"]) == "passes 1.1.0 2.0.0"


def test_a_subscribed_package_comes_only_from_its_own_channel(judge):
    alpha = package("alpha", "1.0.0", v("2.0.0", needs("beta", ">=2.0.0")))
    beta = package("beta", "1.0.0", fast=["1.0.0", "2.0.0"])
    assert result(judge(running("alpha") + running("beta"), alpha, beta)["alpha"]) == "fails"
    assert result(judge(running("alpha"), alpha, beta)["alpha"]) == "passes 2.0.0"


def test_a_dependency_brings_its_own_and_then_follows_its_channel(judge):
    alpha = package("alpha", "1.0.0", v("2.0.0", needs("beta", "1.0.0")), v("3.0.0", needs("beta", "2.0.0")))
    beta = package("beta", v("1.0.0", needs_api("Thing")), "2.0.0")
    path = judge(running("alpha"), alpha, beta, package("gamma", v("1.0.0", provides("Thing"))))["alpha"]
    assert result(path) == "passes 2.0.0 3.0.0"
    assert "installs gamma.v1.0.0, which beta.v1.0.0 needs" in words(path.warnings)
    assert "beta.v1.0.0 needs the API Thing" in words(judge(running("alpha"), alpha, beta)["alpha"].blockers)


def test_a_dependency_comes_from_its_own_catalog_and_then_by_priority(judge):
    alpha, high = package("alpha", "1.0.0", v("2.0.0", needs_api("Thing"))), o.catalog("high")
    high["spec"]["priority"] = 5
    offers = {name: [package(name, v("1.0.0", provides("Thing")))] for name in ("early", "high", "own")}
    objects, own = [*running("alpha"), o.catalog("early"), high], offers.pop("own")
    assert "installs high.v1.0.0" in words(judge(objects, alpha, others=offers)["alpha"].warnings)
    assert "installs own.v1.0.0" in words(judge(objects, alpha, *own, others=offers)["alpha"].warnings)


@pytest.mark.parametrize(
    ("is_global", "excluded", "expected"), [(1, 0, "passes 2.0.0"), (0, 0, "fails"), (1, 1, "fails")]
)
def test_only_its_own_catalogs_and_the_global_ones_are_in_reach(judge, is_global, excluded, expected):
    sub, csv = running("alpha")
    reach = [(o.NS, "catalog"), *[("elsewhere", "far")] * is_global]
    sub["status"]["catalogHealth"] = [{"catalogSourceRef": {"namespace": ns, "name": name}} for ns, name in reach]
    note = {"olm.operatorframework.io/exclude-global-namespace-resolution": str(bool(excluded)).lower()}
    objects = [sub, csv, o.catalog("far", "elsewhere"), o.operator_group(annotations=note)]
    alpha = package("alpha", "1.0.0", v("2.0.0", needs("beta", ">=1.0.0")))
    assert result(judge(objects, alpha, others={"far": [BETA]})["alpha"]) == expected


@pytest.mark.parametrize(
    ("need", "expected"),
    [
        (constraint(any={"constraints": [of_package("gone"), of_package("beta")]}), "passes 2.0.0"),
        (constraint(all={"constraints": [of_package("beta"), {"gvk": c.gvk("Thing")}]}), "fails"),
        (constraint(all={"constraints": [of_package("gamma"), {"gvk": c.gvk("Thing")}]}), "passes 2.0.0"),
        (constraint(**{"not": {"constraints": [of_package("beta")]}}), "passes 2.0.0"),
        (constraint(**{"not": {"constraints": [{"cel": {"rule": "true"}}]}}), "unknown"),
        (constraint(cel={"rule": "true"}), "unknown"),
        (constraint(), "fails"),
        (c.fact("olm.label.required", {"label": "blue"}), "passes 2.0.0"),
        (c.fact("olm.label.required", {"label": "red"}), "fails"),
    ],
)
def test_one_bundle_has_to_meet_a_constraint(judge, need, expected):
    gamma = package("gamma", v("1.0.0", provides("Thing"), c.fact("olm.label", {"label": "blue"})))
    paths = judge(running("alpha") + running("beta"), package("alpha", "1.0.0", v("2.0.0", need)), BETA, gamma)
    assert result(paths["alpha"]) == expected


def test_a_catalog_that_was_not_given_puts_in_doubt_only_what_it_could_change(judge):
    alpha = package("alpha", "1.0.0", v("2.0.0", needs("elsewhere", ">=1.0.0")))
    gamma = package("gamma", "1.0.0", v("2.0.0", needs("beta", ">=3.0.0")))
    objects = [o.catalog("other"), *running("alpha"), *running("beta"), *running("gamma")]
    paths = judge(objects + running("delta", source="other"), alpha, BETA, gamma)
    assert results(paths) == {"alpha": "unknown", "beta": "passes 1.1.0 2.0.0", "delta": "unknown", "gamma": "fails"}
    assert "needs the package elsewhere" in paths["alpha"].unknown[0]
    assert "team-a/other" in paths["alpha"].unknown[-1]
    assert result(judge(objects + running("delta", source="other"), BETA, gamma)["delta"]) == "fails"


@pytest.mark.parametrize(("needed_today", "expected"), [(True, "passes 2.0.0"), (False, "unknown")])
def test_a_neighbour_from_such_a_catalog_can_be_relied_on_only_while_it_is_needed(judge, needed_today, expected):
    need = needs("delta", "<2.0.0")
    objects = [
        o.catalog("other"),
        *running("delta", source="other"),
        *running("alpha", "1.0.0", *[need] * needed_today),
    ]
    assert result(judge(objects, package("alpha", "1.0.0", v("2.0.0", need)))["alpha"]) == expected


def test_hops_that_exclude_each_other_are_unknown_and_a_bystander_is_not(judge):
    rivals = [package(name, "1.0.0", v("2.0.0", provides("Thing"))) for name in ("alpha", "gamma", "delta")]
    paths = judge([each for name in ("alpha", "beta", "gamma", "delta") for each in running(name)], BETA, *rivals)
    assert results(paths) == {"alpha": "unknown", "beta": "passes 1.1.0 2.0.0", "delta": "unknown", "gamma": "unknown"}
    assert "at random" in paths["delta"].unknown[0]


def test_a_search_that_would_not_end_is_unknown(judge, monkeypatch):
    monkeypatch.setattr("repair.catalogs.resolver._EFFORT", 5000)
    seats = [v(f"{seat}.0.0", provides(f"Seat{seat}")) for seat in range(1, 9)]
    guests = [package(f"guest{index}", *seats) for index in range(9)]
    alpha = package("alpha", "1.0.0", v("2.0.0", *(needs(f"guest{index}", ">0.0.0") for index in range(9))))
    assert "too many" in judge(running("alpha"), alpha, *guests)["alpha"].unknown[0]


@pytest.mark.parametrize(
    ("objects", "reason"),
    [
        ([*running("beta"), o.csv("beta.v1.1.0", replaces="beta.v1.0.0", phase="Failed")], "is replacing"),
        ([running("beta")[0], o.csv("beta.v1.0.0", annotations={o.PROPERTIES: "{"})], "broken JSON"),
        (running("beta")[:1], "no installed CSV"),
    ],
)
def test_a_state_that_says_too_little_is_unknown(judge, objects, reason):
    assert reason in judge(objects, BETA)["beta"].unknown[0]


def test_a_csv_with_no_properties_is_judged_by_its_spec(judge):
    csv = o.csv("alpha.v1.0.0", package=None)
    required = [{"name": "things.example.test", "version": "v1", "kind": "Thing"}]
    csv["spec"]["customresourcedefinitions"] = {"required": required}
    objects, alpha = [running("alpha")[0], csv], package("alpha", "1.0.0")
    assert result(judge(objects, alpha)["alpha"]) == "fails"
    assert result(judge(objects, alpha, package("beta", v("1.0.0", provides("Thing"))))["alpha"]) == "passes"


def test_the_warnings(judge):
    gone = [{"reference": {"schema": "olm.channel", "name": "stable"}, "message": "Use fast."}]
    alpha = [*package("alpha", "1.0.0", "0.5.0"), {"schema": "olm.deprecations", "package": "alpha", "entries": gone}]
    warnings = judge(running("alpha"), alpha)["alpha"].warnings
    assert codes(warnings) == ["lower-version", "deprecated", "automatic-approval"]
    assert "Use fast." in words(warnings)
    held = judge(running("alpha") + running("beta", installPlanApproval="Manual"), alpha, BETA)
    assert "automatic-approval" not in codes(held["alpha"].warnings)


@pytest.mark.parametrize(
    ("target", "told"), [("4.18", "is alpha.v1.0.0"), ("4.20", "is alpha.v2.0.0"), ("4.21", "no version on the path")]
)
def test_it_names_the_first_version_that_allows_an_openshift_release(judge, target, told):
    old, new = (c.fact("olm.maxOpenShiftVersion", each) for each in (4.18, "4.20"))
    alpha = package("alpha", "1.0.0", v("1.1.0", old), v("2.0.0", new), v("3.0.0", new))
    assert told in words(judge(running("alpha", "1.0.0", old), alpha, openshift_version=target)["alpha"].warnings)


def test_a_limit_that_only_the_author_of_the_installed_csv_declares_counts_too(judge):
    sub, csv = running("alpha")
    csv["metadata"]["annotations"]["olm.properties"] = '[{"type": "olm.maxOpenShiftVersion", "value": 4.20}]'
    told = {
        target: codes(judge([sub, csv], package("alpha", "1.0.0"), openshift_version=target)["alpha"].warnings)
        for target in ("4.20", "4.21")
    }
    assert told == {"4.20": ["openshift-allowed"], "4.21": ["openshift-not-allowed"]}


def test_only_namespaces_that_use_a_given_catalog_are_listed_unless_a_name_is_asked_for(tmp_path):
    objects = [*o.ground(), *running("beta"), *o.ground("team-b"), *running("alpha", ns="team-b")]
    snapshot, path = Snapshot.from_objects(objects), c.written(tmp_path / "catalog.json", BETA)
    report = run_preflight(snapshot, catalog={"team-a/catalog": path})
    [entry] = json.loads(report.to_json())["paths"]
    assert entry | {"warnings": []} == {
        "namespace": "team-a",
        "subscription": "beta",
        "from": "beta.v1.0.0",
        "hops": ["beta.v1.1.0", "beta.v2.0.0"],
        "verdict": "passes",
        "blockers": [],
        "warnings": [],
        "unknown": [],
    }
    assert report.to_text().startswith("PASSES  Subscription team-a/beta, beta.v1.0.0 to beta.v2.0.0 in 2 hops")
    assert result(*run_preflight(snapshot, "alpha", catalog={"team-a/catalog": path}).paths) == "unknown"
    assert result(*run_preflight(snapshot, catalog={"catalog": path}, namespace="team-b").paths) == "fails"
    for names, cause in [(["catalog"], "several"), (["katalog"], "no CatalogSource katalog"), ([], "at least one")]:
        with pytest.raises(ValueError, match=cause):
            run_preflight(snapshot, catalog=dict.fromkeys(names, path))
