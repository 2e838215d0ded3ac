"""OLM v1's ClusterExtensions."""

import pytest

from tests.olm.harness.bundles import Bundle, releases
from tests.olm.harness.cluster import wording
from tests.olm.harness.olm_v1 import NAMESPACE, OlmV1
from tests.olm.harness.waiting import consistently

PENDING = "extension-release-pending"


@pytest.fixture
def v1(bare_cluster):
    return OlmV1(bare_cluster)


def with_config_map(bundles):
    for bundle in bundles:
        settings = {"metadata": {"name": "settings"}, "data": {"version": bundle.version}}
        bundle.extras.append({"apiVersion": "v1", "kind": "ConfigMap"} | settings)
    return bundles


def restart_and_repair(cluster, v1, record):
    v1.controller.start()
    v1.wait_for_message("alpha", "another operation (install/upgrade/rollback) is in progress")
    consistently(lambda: v1.records()[record].startswith("pending"), "the record stays pending", seconds=2)

    looked = cluster.olm_repair()
    looked.assert_only_reported(PENDING)
    assert "secrets" not in [each.get("objectRef", {}).get("resource") for each in looked.requests]

    run = cluster.olm_repair(f"--repair={PENDING}")
    run.assert_repaired(PENDING)
    assert run.writes == [("delete", "secrets", record)]


def test_an_upgrade_that_was_cut_off_finishes_and_keeps_its_deployment(bare_cluster, v1):
    old, new = with_config_map(releases("alpha", 2))
    v1.publish(old)
    v1.extend("alpha")
    v1.wait_until_installed(old)
    healthy = bare_cluster.olm_repair(f"--repair={PENDING}")
    assert (healthy.findings, healthy.writes, healthy.states(NAMESPACE)) == ([], [], {"alpha": "healthy"})
    uid = v1.api.get("Deployment", NAMESPACE, "alpha")["metadata"]["uid"]
    with v1.killed_while_it_applies():
        v1.publish(old, new)

    restart_and_repair(bare_cluster, v1, "sh.helm.release.v1.alpha.v2")

    v1.wait_until_installed(new)
    assert v1.api.get("Deployment", NAMESPACE, "alpha")["metadata"]["uid"] == uid


def test_a_first_install_that_was_cut_off_finishes(bare_cluster, v1):
    (bundle,) = with_config_map(releases("alpha", 1))
    v1.publish(bundle)
    with v1.killed_while_it_applies():
        v1.extend("alpha")

    restart_and_repair(bare_cluster, v1, "sh.helm.release.v1.alpha.v1")

    v1.wait_until_installed(bundle)
    assert bare_cluster.olm_repair().states(NAMESPACE) == {"alpha": "healthy"}


def test_each_stuck_extension_gets_its_own_cause(cluster, v1, team):
    both, strict, held = Bundle("both", owns="Both"), releases("strict", 2), releases("held", 2)
    strict[1].crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["required"] = ["size"]
    own_namespace, no_image = Bundle("narrow"), Bundle("no-image")
    own_namespace.spec["installModes"] = [{"type": "MultiNamespace", "supported": True}]
    others = [both, *held, own_namespace, no_image, Bundle("needy", needs="Both"), Bundle("twin", owns="Held")]
    others += [Bundle(name) for name in ("pinned", "no-account", "no-rights")]
    v1.publish(strict[0], *others, without_image=[no_image])
    v1.api.create("ServiceAccount", NAMESPACE, "powerless")
    v1.extend("strict")
    v1.extend("held")
    team.install(both)
    v1.wait_until_installed(strict[0])
    v1.wait_until_installed(held[1])
    for name in ("both", "twin", "needy", "narrow", "absent", "no-image"):
        v1.extend(name)
    v1.extend("pinned", version="9.9.9")
    v1.extend("no-account", account="missing")
    v1.extend("no-rights", account="powerless")
    v1.api.patch("ClusterExtension", None, "held", spec={"source": {"catalog": {"version": "1.0.0"}}})
    v1.publish(*strict, *others, without_image=[no_image])
    # The controller's own words, and those that the tool must find for them.
    expected = {
        "absent": ("no bundles found", "spec.source.catalog.packageName"),
        "pinned": ("no bundles found", "spec.source.catalog.version"),
        "held": ("error upgrading", "spec.source.catalog.upgradeConstraintPolicy"),
        "strict": ("validating upgrade", "spec.install.preflight.crdUpgradeSafety.enforcement"),
        "needy": ("has a dependency", "depends on"),
        "narrow": ("install mode", "cannot watch all namespaces"),
        "both": ("already exists", "team-a"),
        "twin": ("already exists", "ClusterExtension held"),
        "no-account": ("not found in namespace", "spec.serviceAccount.name"),
        "no-rights": ("is forbidden", "spec.serviceAccount.name"),
        "no-image": ("error creating image source", "cannot be pulled"),
    }
    for name, (theirs, _) in expected.items():
        v1.wait_for_message(name, theirs)

    run = cluster.olm_repair()

    run.assert_only_reported(*["extension-stuck"] * len(expected))
    for finding in run.findings:
        assert expected[finding["name"]][1] in wording(finding)
    assert run.states(NAMESPACE) == dict.fromkeys(expected, "stuck")
    assert run.states(team.name) == {"both": "healthy"}


def test_one_catalog_that_is_not_served_is_named_once_and_disabling_it_helps(bare_cluster, v1):
    installed, waiting = Bundle("alpha"), Bundle("beta")
    v1.publish(installed, waiting)
    v1.extend("alpha")
    v1.wait_until_installed(installed)
    v1.add_catalog_that_is_not_served("mirror", "source catalog content: manifest unknown")
    v1.extend("beta")
    for name in ("alpha", "beta"):
        v1.wait_for_message(name, "is not being served")

    run = bare_cluster.olm_repair()

    run.assert_only_reported("clustercatalog-unavailable")
    (finding,) = run.findings
    assert (finding["name"], [each["name"] for each in finding["blocks"]]) == ("mirror", ["alpha", "beta"])
    assert "spec.availabilityMode" in finding["advice"]
    v1.api.patch("ClusterCatalog", None, "mirror", spec={"availabilityMode": "Unavailable"})
    v1.wait_until_installed(waiting)
