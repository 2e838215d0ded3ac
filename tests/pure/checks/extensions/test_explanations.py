"""Each message is in the wording of operator-controller, today or in an earlier release."""

import pytest

from tests.support import extensions as x
from tests.support import objects as o
from tests.support.planning import only, verdicts

FOR_BUNDLE = 'error for resolved bundle "alpha.v2.0.0" with version "2.0.0": '
DRY_RUN = f"{FOR_BUNDLE}failed to get release state using server-side dry-run: "
UPGRADING = 'error upgrading from currently installed version "1.0.0": '
NOT_FOUND = 'no bundles found for package "alpha"'
CRD = "alphas.example.test"
CRD_EXISTS = (
    f"{DRY_RUN}CustomResourceDefinition '{CRD}' already exists in namespace '' and cannot be managed by "
    "operator-controller"
)
SAFETY = "spec.install.preflight.crdUpgradeSafety.enforcement"

#: The message, the extension's spec.source.catalog, and words that the summary and the advice must hold.
CAUSES = {
    "no package": (NOT_FOUND, {}, "No catalog has a package called alpha", "packageName"),
    "no package, of old": ('no package "alpha" found', {}, "No catalog has a package", "packageName"),
    "no version": (f'{NOT_FOUND} matching version "9.x"', {"version": "9.x"}, "matches 9.x", "catalog.version"),
    "no channel": (f"{NOT_FOUND} in channels [fast]", {"channels": ["fast"]}, "channel fast", "catalog.channels"),
    "no upgrade edge": (
        f'{UPGRADING}{NOT_FOUND} matching version "3.0.0"',
        {"version": "3.0.0"},
        "upgrade constraints",
        "upgradeConstraintPolicy",
    ),
    "pruned": (f"{UPGRADING}{NOT_FOUND}", {}, "No catalog offers the installed version 1.0.0", "ClusterCatalog"),
    "pruned, though the range allows it": (
        f'{UPGRADING}{NOT_FOUND} matching version ">=1.0.0"',
        {"version": ">=1.0.0"},
        "No catalog offers the installed version 1.0.0",
        "ClusterCatalog",
    ),
    "not in the channel": (
        f"{UPGRADING}{NOT_FOUND} in channels [fast]",
        {"channels": ["fast"]},
        "that is in channel fast",
        "channels to a channel that has 1.0.0",
    ),
    "pinned and pruned": (
        f'{UPGRADING}{NOT_FOUND} matching version "1.0.0"',
        {"version": "1.0.0"},
        "No catalog offers the installed version",
        "ClusterCatalog",
    ),
    "two catalogs": (
        'found bundles for package "alpha" in multiple catalogs with the same priority [one two]',
        {},
        "one, two",
        "catalog.selector",
    ),
    "a catalog that is gone by now": (
        'error walking catalogs: error getting package "alpha" from catalog "old": catalog "old" is not being served',
        {},
        "ClusterCatalog old",
        "catalog.selector",
    ),
    "crd": (
        f'{FOR_BUNDLE}validating upgrade for CRD "{CRD}": v1: ^.spec: required: new required fields: [size]\nv1: more',
        {},
        f"{CRD}: v1: ^.spec: required: new required fields: [size].",
        SAFETY,
    ),
    "crd, of old": (
        f'validating upgrade for CRD "{CRD}" failed: CustomResourceDefinition {CRD} failed upgrade safety validation. '
        '"ChangeValidator" validation failed: version "v1", field "^.spec.size": type changed from "string" to "object"'
        ' for resolved bundle "alpha.v2.0.0" with version "2.0.0"',
        {},
        f'{CRD}: version "v1", field "^.spec.size": type changed',
        SAFETY,
    ),
    "crd whose difference quotes another error": (
        f'{FOR_BUNDLE}validating upgrade for CRD "{CRD}": v1: ^.spec.mode: description: changed : "install mode"',
        {},
        "^.spec.mode",
        SAFETY,
    ),
    "dependency": (
        'validating bundle "alpha.v2.0.0": bundle "alpha.v2.0.0" has a dependency declared via property '
        '"olm.package.required" which is currently not supported',
        {},
        "depends on other operators (olm.package.required)",
        "OLM v0",
    ),
    "install mode": (
        f"{FOR_BUNDLE}unsupported bundle: bundle does not support AllNamespaces install mode",
        {},
        "cannot watch all namespaces",
        "OLM v0",
    ),
    "install mode, of old": (
        "supported install modes [OwnNamespace] do not support targeting all namespaces",
        {},
        "cannot watch all namespaces",
        "OLM v0",
    ),
    "webhooks": (f"{FOR_BUNDLE}webhookDefinitions are not supported", {}, "has webhooks", "OLM v0"),
    "api": (f"{FOR_BUNDLE}unsupported bundle: apiServiceDefintions are not supported", {}, "aggregated API", "OLM v0"),
    "no account": (
        "operation cannot proceed due to the following validation error(s): "
        'service account "installer" not found in namespace "team-a"',
        {},
        "team-a/installer does not exist",
        "spec.serviceAccount.name",
    ),
    "no account, of old": (
        "installation cannot proceed due to missing ServiceAccount",
        {},
        "does not exist",
        "spec.serviceAccount.name",
    ),
    "forbidden": (
        f'{DRY_RUN}deployments.apps "alpha" is forbidden: User "system:serviceaccount:team-a:installer" cannot get '
        'resource "deployments" in API group "apps" in the namespace "team-a"',
        {},
        "team-a/installer lacks rights, such as the one to get deployments",
        "spec.serviceAccount.name",
    ),
    "escalation": (
        f'{FOR_BUNDLE}clusterroles.rbac.authorization.k8s.io "alpha" is forbidden: user "installer" is attempting to '
        "grant RBAC permissions not currently held",
        {},
        "lacks rights",
        "spec.serviceAccount.name",
    ),
    "pre-authorization": (
        f"{FOR_BUNDLE}pre-authorization failed: service account requires the following permissions to manage cluster "
        'extension:\n  Namespace:"" APIGroups:[] Resources:[services] Verbs:[list,watch]',
        {},
        "lacks rights",
        "spec.serviceAccount.name",
    ),
    "image": (
        f"{FOR_BUNDLE}error creating image source: reading manifest 2.0.0 in example.test/alpha: manifest unknown",
        {},
        "cannot be pulled",
        "pull secret",
    ),
    "config": (
        f'{FOR_BUNDLE}invalid ClusterExtension configuration: invalid configuration: invalid value "x": must be '
        '"team-a" because this operator only supports OwnNamespace install mode',
        {},
        "configuration is not valid",
        "spec.config.inline",
    ),
    "range": ('desired version range "x y" is invalid: no', {}, "not valid", "catalog.version"),
    "selector": ("desired catalog selector is invalid: no", {}, "not valid", "catalog.selector"),
    "unknown": ("the moon is in the\nwrong phase", {}, '"the moon is in the wrong phase"', "operator-controller"),
}


@pytest.mark.parametrize(("message", "catalog", "summary", "advice"), CAUSES.values(), ids=CAUSES)
def test_a_message_gives_its_cause_and_the_field_to_change(message, catalog, summary, advice):
    finding = only(o.namespace(), x.extension(says=message, catalog=catalog))
    assert (finding.code, finding.outcome, list(finding.changes)) == ("extension-stuck", "reported", [])
    assert summary in finding.summary
    assert advice in finding.advice
    assert message in finding.evidence[0]


def test_the_reason_alone_shows_a_bad_configuration():
    finding = only(x.extension(says="some new wording", reason="InvalidConfiguration"))
    assert "spec.config.inline" in finding.advice


def test_an_error_that_only_the_installed_condition_holds_is_found_there():
    stuck = x.extension(says="retrying to get installed bundle", installed=None)
    stuck["status"]["conditions"][1] |= {"status": "Unknown", "message": 'serviceaccounts "installer" not found'}
    assert "does not exist" in only(stuck).summary


def crd(**meta):
    return o.make("apiextensions.k8s.io/v1", "CustomResourceDefinition", CRD, None, {"spec": {}}, **meta)


@pytest.mark.parametrize(
    ("others", "owner"),
    [
        ([crd(labels=x.installed_by("beta"))], "belongs to ClusterExtension beta"),
        ([crd(annotations={"operatorframework.io/installed-alongside-1a": "ops/a.v1"})], "for CSV ops/a.v1"),
        ([crd(labels={"operators.coreos.com/alpha.ops": ""})], "OLM v0, which installed it for operator alpha.ops"),
        ([crd(annotations={"meta.helm.sh/release-name": "charted"})], "Helm release charted"),
        ([crd()], "does not belong to this extension"),
        ([], "does not belong to this extension"),
    ],
)
def test_the_owner_of_an_object_that_already_exists_is_named(others, owner):
    finding = only(x.extension(says=CRD_EXISTS, installed=None), others)
    assert owner in finding.summary
    assert "Deleting the CRD would delete all its objects" in finding.advice


def test_a_subscription_to_the_same_package_is_named_where_the_object_cannot_be_seen():
    finding = only(x.extension(says=CRD_EXISTS), o.ground("ops"), o.installed("alpha", "ops"), checks="extension-stuck")
    assert "Subscription ops/alpha" in finding.summary


def test_helms_own_wording_of_a_conflict_in_an_upgrade_is_read_too():
    message = (
        f'{DRY_RUN}Unable to continue with update: Deployment "widgets" in namespace "team-a" exists and cannot be '
        "imported into the current release: invalid ownership metadata"
    )
    deployment = o.deployment(o.NS, o.container(), labels={"olm.owner": "alpha.v1.0.0"})
    assert "CSV team-a/alpha.v1.0.0" in only(x.extension(says=message), deployment).summary


def test_a_moments_outage_on_an_old_extension_waits_and_a_lasting_cause_does_not():
    just_written = [{"manager": "controller", "subresource": "status", "time": o.ago(seconds=20)}]
    outage, lasting = (x.extension(says=CAUSES[each][0], managedFields=just_written) for each in ("image", "crd"))
    assert verdicts(outage) == [("extension-stuck", "waiting")]
    assert verdicts(lasting) == [("extension-stuck", "reported")]


def test_only_a_first_install_shows_an_age_since_progressing_stays_true():
    assert only(x.extension(says=NOT_FOUND, installed=None)).since
    assert only(x.extension(says=CAUSES["crd"][0])).since is None
