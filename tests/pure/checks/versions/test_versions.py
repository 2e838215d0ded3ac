import json

import pytest

from tests.support import objects as o
from tests.support.operators import V1, V2, channel, package_manifest, states, with_spec
from tests.support.planning import findings, only, verdicts
from tests.support.pods import pod

WAITING = [
    o.subscription(installed=V1, current=V2, plan="p"),
    o.csv(),
    with_spec(o.install_plan("p", [V2], phase="RequiresApproval"), approved=False),
]
AHEAD = package_manifest(channel(version="5.0.0"))


def neighbour(approval):
    sub, *rest = o.installed("beta")
    return [with_spec(sub, installPlanApproval=approval), *rest]


def test_a_manual_neighbour_that_holds_an_automatic_upgrade_is_named():
    objects = [o.ground(), WAITING, neighbour("Manual")]
    assert states(*objects) == {"alpha": ("awaiting-approval", "upgrade-held"), "beta": ("healthy",)}
    assert "Subscription beta" in only(*objects).summary
    assert states(o.ground(), WAITING, neighbour("Automatic"))["alpha"] == ("awaiting-approval",)


def test_an_operator_that_says_it_is_not_upgradeable_is_quoted():
    message = "operator is not upgradeable: the operator is not upgradeable: a migration runs"
    held = o.csv(V2, replaces=V1, phase="Pending", reason="OperatorConditionNotUpgradeable", message=message)
    objects = [o.ground(), o.subscription(installed=V2), o.csv(phase="Replacing"), held]
    assert only(*objects).summary.endswith(f"of {V1} says Upgradeable=False: a migration runs.")
    assert verdicts(*objects, skip_checks="upgrade-held") == [("csv-stuck", "reported")]


def test_a_newer_head_that_nothing_leads_to_is_found():
    assert states(o.ground(), o.installed(), AHEAD) == {"alpha": ("stuck", "upgrade-path-missing")}
    assert "alpha.v5.0.0" in only(o.ground(), o.installed(), AHEAD).summary


def test_a_channel_that_still_lists_the_installed_version_is_not_blamed_first():
    listing = package_manifest(channel(version="5.0.0") | {"entries": [{"name": V1}, {"name": "alpha.v5.0.0"}]})
    assert "dependencies" in only(o.ground(), o.installed(), listing).advice.partition("Otherwise")[0]


@pytest.mark.parametrize(("age", "state"), [(86400, "stuck"), (60, "healthy")], ids=["reconnected", "new pod"])
def test_a_catalog_has_just_changed_only_if_its_pod_is_new(age, state):
    catalog = o.catalog()
    catalog["status"]["connectionState"]["lastConnect"] = o.ago(seconds=10)
    serving = pod(name="catalog-h8s2m", age=age, owners=[catalog], labels={"olm.catalogSource": "catalog"})
    assert states(o.namespace(), o.operator_group(), catalog, serving, o.installed(), AHEAD)["alpha"][0] == state
    catalog["status"]["registryService"] = {"createdAt": o.ago(seconds=age)}
    assert states(o.namespace(), o.operator_group(), catalog, o.installed(), AHEAD)["alpha"][0] == state


@pytest.mark.parametrize(
    "offer",
    [
        [],
        package_manifest(),
        package_manifest(channel(version="0.9.0")),
        package_manifest(channel(version="latest")),
        package_manifest(channel(), channel("fast", "5.0.0")),
        package_manifest(channel(version="5.0.0"), catalog="other"),
    ],
    ids=["no manifest", "same", "older", "no version", "another channel", "another catalog"],
)
def test_anything_less_leaves_it_healthy(offer):
    assert states(o.ground(), o.installed(), offer) == {"alpha": ("healthy",)}


def test_olm_gets_time_to_act_on_a_catalog_that_has_just_changed():
    catalog = o.catalog()
    catalog["status"]["connectionState"]["lastConnect"] = o.ago(seconds=20)
    assert findings(o.operator_group(), catalog, o.installed(), AHEAD) == []


@pytest.mark.parametrize(
    ("wanted", "is_kept_back"), [("<2.0.0", True), (">=1.0.0", False), ("1.x", True), ("~1.0.0", False)]
)
def test_a_neighbour_that_requires_the_old_version_is_named(wanted, is_kept_back):
    required = {"type": "olm.package.required", "value": {"packageName": "alpha", "versionRange": wanted}}
    other = o.csv("beta.v1.0.0", annotations={o.PROPERTIES: json.dumps({"properties": [required]})})
    finding = only(o.ground(), o.installed(), other, AHEAD)
    assert ("beta.v1.0.0" in finding.advice, "uninstall" in finding.advice) == (is_kept_back, not is_kept_back)
