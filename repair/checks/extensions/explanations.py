"""Turns the controller's message into a cause in plain words, and the field to change.

The patterns cover the wording of each release of operator-controller since 1.0.
"""

import re

from repair.checks.check import CheckSettings
from repair.checks.extensions.collisions import explain_collision
from repair.checks.extensions.failures import Explanation, cut, unreadable_catalog
from repair.model.olm_v1 import ClusterCatalog, ClusterExtension
from repair.model.rbac import ServiceAccount
from repair.model.snapshot import Snapshot, Unknown
from repair.olm.semantic_versions import is_in_range

_SOURCE = "spec.source.catalog"
_TRY_AGAIN = (
    "Change the extension, as with a new annotation, so that the controller tries again at once. If the message "
    "stays, restart operator-controller."
)
_PULL_FAILURES = (
    *("error creating image source", "error copying image", "error getting manifest", "error reading image"),
    *("error parsing image reference", "error resolving canonical reference", "error getting layer blob"),
)
_BAD_CONFIG = (
    *("invalid ClusterExtension configuration", "invalid bundle configuration", "invalid deploymentConfig"),
    *("error unmarshalling registry+v1 configuration", "invalid watch namespace", "invalid 'watchNamespace'"),
)
_MISSING_RIGHTS = (
    *("service account requires the following permissions", "attempting to grant RBAC permissions"),
    "cannot set blockOwnerDeletion",
)
_CRD = re.compile(r'validating upgrade for CRD "([^"]{1,253})"(?: failed)?: ')
#: In older releases, each change came after these words.
_CRD_PREAMBLE = re.compile(
    r'CustomResourceDefinition \S{1,253} failed upgrade safety validation\. "\w{1,63}" [a-z ]{1,20}: '
)
_FORBIDDEN = re.compile(r'cannot (\w{1,20}) resource "([^"]{1,253})"')
_DEPENDENCY = re.compile(r'has a dependency declared via property "([^"]{1,63})"')
_RIVAL_CATALOGS = re.compile(r"in multiple catalogs(?: with the same priority|:) \[([^\]]{1,1000})\]")
_NOT_FOUND = re.compile(r'no bundles found for package "|no package "[^"]{1,253}" ')
_UPGRADING = re.compile(r'error upgrading from currently installed version "([^"]{1,253})"')
_NO_ACCOUNT = re.compile(
    r'service account "[^"]{1,253}" not found|serviceaccounts "[^"]{1,253}" not found|missing ServiceAccount'
)


def explain_failure(extension: ClusterExtension, snapshot: Snapshot, settings: CheckSettings) -> Explanation:
    message = extension.error
    return (
        explain_collision(extension, snapshot, settings)
        # A CRD's difference and a configuration's error can quote any words, so those two come before the rest.
        or _unsafe_crd(message)
        or _bad_spec(message, extension)
        or _catalog(message, extension, snapshot)
        or _no_bundle(message, extension)
        or _unsupported(message)
        or _account(message, extension, snapshot)
        or _image(message)
        or _rollout(message, extension)
        or Explanation(
            _short(message, 60),
            f'The controller does not finish its work, and says: "{_short(message)}".',
            "Fix what the message names. The log of operator-controller has more.",
        )
    )


def _short(text: str, length: int = 300) -> str:
    return cut(" ".join(text.split()), length)


def _has(message: str, *phrases: str) -> bool:
    return any(each in message for each in phrases)


def _unsafe_crd(message: str) -> Explanation | None:
    match = _CRD.search(message)
    if not match:
        return None
    crd, first_change = match[1], _CRD_PREAMBLE.sub("", message[match.end() :].partition("\n")[0])
    return Explanation(
        f"unsafe change to CRD {crd}",
        f"The safety check refuses a change to CRD {crd}: {_short(first_change)}.",
        f"Stay on a version without that change with {_SOURCE}.version. Or, once you know that every existing object "
        "fits the new CRD, set spec.install.preflight.crdUpgradeSafety.enforcement to None.",
    )


def _bad_spec(message: str, extension: ClusterExtension) -> Explanation | None:
    reason = extension.failure.reason if extension.failure else ""
    if reason == "InvalidConfiguration" or _has(message, *_BAD_CONFIG):
        field = "spec.config.inline"
    elif message.startswith("desired version range"):
        field = f"{_SOURCE}.version"
    elif message.startswith("desired catalog selector is invalid"):
        field = f"{_SOURCE}.selector"
    else:
        return None
    return Explanation("bad configuration", f"Its configuration is not valid: {_short(message)}.", f"Correct {field}.")


def _catalog(message: str, extension: ClusterExtension, snapshot: Snapshot) -> Explanation | None:
    name = unreadable_catalog(extension)
    if name and _is_gone(name, snapshot):
        return Explanation(
            f"it still asks for catalog {name}, which is gone",
            f"The controller still reports an error of ClusterCatalog {name}, which no longer exists.",
            _TRY_AGAIN,
            retryable=True,
        )
    if name:
        return Explanation(
            f"catalog {name} cannot be read",
            f"ClusterCatalog {name} could not be read, which stops the search for its package.",
            f"Get that catalog served, or leave it out with {_SOURCE}.selector.",
            retryable=True,
        )
    if rivals := _RIVAL_CATALOGS.search(message):
        return Explanation(
            "in several catalogs",
            f"Package {extension.package} is in several catalogs of the same priority: {', '.join(rivals[1].split())}.",
            f"Choose one with {_SOURCE}.selector, or give one ClusterCatalog a higher spec.priority.",
        )
    return None


def _is_gone(catalog: str, snapshot: Snapshot) -> bool:
    try:
        catalogs = [each.name for each in snapshot.list(ClusterCatalog)]
    except Unknown:
        return False
    # Saved files with no ClusterCatalog at all pass for a cluster without them.
    return catalog not in catalogs and (snapshot.live or bool(catalogs))


def _no_bundle(message: str, extension: ClusterExtension) -> Explanation | None:
    if not _NOT_FOUND.search(message):
        return None
    upgrading = _UPGRADING.search(message)
    package, installed = extension.package, upgrading[1] if upgrading else ""
    limits = {
        f"{_SOURCE}.version": extension.wanted_version and f"matches {extension.wanted_version}",
        f"{_SOURCE}.channels": extension.channels and f"is in channel {' or '.join(extension.channels)}",
    }
    wanted = " and ".join(str(each) for each in limits.values() if each)
    fields = " or ".join(field for field, each in limits.items() if each)
    policy = (
        f"Setting {_SOURCE}.upgradeConstraintPolicy to SelfCertified allows any version, also one that the "
        "operator's authors never tested as an upgrade."
    )
    # The controller would have found the installed version itself, had a catalog offered it.
    may_stay = not extension.wanted_version or is_in_range(installed, extension.wanted_version)
    if installed and may_stay and extension.channels:
        return Explanation(
            f"version {installed} is not in its channels",
            f"No catalog offers the installed version {installed}, or an allowed upgrade from it, that {wanted}.",
            f"Set {_SOURCE}.channels to a channel that has {installed} or leads on from it. If the package has left "
            f"the catalogs, bring it back. {policy}",
        )
    if installed and not may_stay and extension.wanted_version != installed:
        return Explanation(
            f"no allowed upgrade from {installed}",
            f"The upgrade constraints allow no step from the installed version {installed} to one that {wanted}.",
            f"Set {fields} to a version that exists and directly follows {installed}. {policy}",
        )
    if installed:
        return Explanation(
            f"version {installed} is in no catalog",
            f"No catalog offers the installed version {installed} of package {package}, or an allowed upgrade from it.",
            f"Bring the package back into a ClusterCatalog that {_SOURCE}.selector matches. {policy}",
        )
    if wanted:
        return Explanation(
            "no version fits",
            f"No version of package {package} {wanted}.",
            f"Set {fields} to what the catalog has, and check the spelling of {_SOURCE}.packageName.",
        )
    return Explanation(
        f"no package {package}",
        f"No catalog has a package called {package}.",
        f"Correct {_SOURCE}.packageName, or add a ClusterCatalog that has it and that {_SOURCE}.selector matches.",
    )


def _unsupported(message: str) -> Explanation | None:
    if dependency := _DEPENDENCY.search(message):
        gist, what = "dependencies", f"depends on other operators ({dependency[1]})"
    elif _has(message, "conversion webhooks are only supported"):
        gist, what = "install modes", "has a conversion webhook, and install modes besides AllNamespaces"
    elif _has(message, "do not support target namespaces", "do not support targeting own namespace"):
        gist, what = "install modes", "lacks the install mode that spec.config.inline.watchNamespace asks for"
    elif _has(message, "install mode"):
        gist, what = "install modes", "cannot watch all namespaces, since it lacks the AllNamespaces install mode"
    elif _has(message, "webhookDefinitions are not supported"):
        gist, what = "webhooks", "has webhooks"
    elif _has(message, "apiServiceDefintions are not supported", "apiServiceDefinitions are not supported"):
        gist, what = "aggregated API", "has an aggregated API"
    elif _has(message, "unsupported bundle", "unsupported resource"):
        gist, what = "contents", "holds something that the message names"
    else:
        return None
    return Explanation(
        f"unsupported bundle: {gist}",
        f"This OLM v1 does not support the bundle, which {what}.",
        f"Choose a version that OLM v1 supports with {_SOURCE}.version, or install the operator with OLM v0.",
    )


def _account(message: str, extension: ClusterExtension, snapshot: Snapshot) -> Explanation | None:
    account = f"{extension.install_namespace}/{extension.service_account}"
    if _NO_ACCOUNT.search(message):
        if snapshot.get(ServiceAccount, extension.install_namespace, extension.service_account, optional=True):
            summary = f"The controller says that service account {account} is missing, but it exists by now."
            return Explanation("its error is out of date", summary, _TRY_AGAIN, retryable=True)
        return Explanation(
            "no service account",
            f"The installer's service account {account} does not exist.",
            "Create it with the rights to install the bundle, or correct spec.serviceAccount.name.",
        )
    refused = _FORBIDDEN.search(message)
    if refused or _has(message, *_MISSING_RIGHTS):
        right = f", such as the one to {refused[1]} {refused[2]}" if refused else ""
        return Explanation(
            "the installer lacks rights",
            f"The installer's service account {account} lacks rights{right}.",
            "Grant the account in spec.serviceAccount.name the rights that the message lists. It must be able to "
            "manage every object of the bundle, and hold every right that the bundle's roles give.",
        )
    return None


def _image(message: str) -> Explanation | None:
    if not _has(message, *_PULL_FAILURES):
        return None
    return Explanation(
        "cannot pull its bundle",
        "The bundle's image cannot be pulled.",
        "Make sure that the image exists, and that operator-controller has the pull secret, mirror and CA for its "
        f"registry. Or choose another version with {_SOURCE}.version.",
        retryable=True,
    )


def _rollout(message: str, extension: ClusterExtension) -> Explanation | None:
    if not _has(message, " is rolling out.", "Revision has not rolled out"):
        return None
    return Explanation(
        "its rollout does not finish",
        f"Its rollout does not finish: {_short(extension.unready or message).rstrip('.')}.",
        "Get the objects of the new revision ready. The extension's ClusterObjectSet names those that are not.",
    )
