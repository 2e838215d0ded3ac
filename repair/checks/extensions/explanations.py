"""Turns the controller's message into a cause in plain words, and the field to change.

The patterns cover the wording of each release of operator-controller since 1.0.
"""

import re

from repair.checks.check import CheckSettings
from repair.checks.extensions.collisions import explain_collision
from repair.checks.extensions.failures import unreadable_catalog
from repair.model.cause import Cause
from repair.model.olm_v1 import ClusterCatalog, ClusterExtension
from repair.model.rbac import ServiceAccount
from repair.model.snapshot import Snapshot, unless_unknown
from repair.olm.messages import FORBIDDEN, explain, quoted
from repair.olm.semantic_versions import is_in_range

_SOURCE = "spec.source.catalog"
_TRY_AGAIN = (
    "Change the extension, as with a new annotation, so that the controller tries again at once. If the message "
    "stays, restart operator-controller."
)
_GRANT = (
    "Grant the account in spec.serviceAccount.name the rights that the message lists. It must be able to manage "
    "every object of the bundle, and hold every right that the bundle's roles give."
)
_UNSAFE_CRD = {
    r'validating upgrade for CRD "(?P<crd>[^"]{1,253})"(?: failed)?: '
    # In older releases, each change came after these words.
    r'(?:CustomResourceDefinition \S{1,253} failed upgrade safety validation\. "\w{1,63}" [a-z ]{1,20}: )?'
    "(?P<change>.*)": Cause(
        "The safety check refuses a change to CRD {crd}: {change}.",
        f"Stay on a version without that change with {_SOURCE}.version. Or, once you know that every existing object "
        "fits the new CRD, set spec.install.preflight.crdUpgradeSafety.enforcement to None.",
        brief="unsafe change to CRD {crd}",
    )
}
_RIVAL_CATALOGS = re.compile(r"in multiple catalogs(?: with the same priority|:) \[([^\]]{1,1000})\]")
_NOT_FOUND = re.compile(r'no bundles found for package "|no package "[^"]{1,253}" ')
_UPGRADING = re.compile(r'error upgrading from currently installed version "([^"]{1,253})"')
_NO_ACCOUNT = r'(?:service account|serviceaccounts) "[^"]{1,253}" not found|missing ServiceAccount'


def _invalid(field: str) -> Cause:
    return Cause("Its configuration is not valid: {message}.", f"Correct {field}.", brief="bad configuration")


def _unsupported(brief: str, what: str) -> Cause:
    return Cause(
        f"This OLM v1 does not support the bundle, which {what}.",
        f"Choose a version that OLM v1 supports with {_SOURCE}.version, or install the operator with OLM v0.",
        brief=f"unsupported bundle: {brief}",
    )


_BAD_CONFIG = _invalid("spec.config.inline")
_BAD_SPEC = {
    "invalid (ClusterExtension configuration|bundle configuration|deploymentConfig|watch namespace|'watchNamespace')"
    r"|error unmarshalling registry\+v1 configuration": _BAD_CONFIG,
    "^desired version range": _invalid(f"{_SOURCE}.version"),
    "^desired catalog selector is invalid": _invalid(f"{_SOURCE}.selector"),
}
_KNOWN = {
    r'has a dependency declared via property "(?P<property>[^"]{1,63})"': _unsupported(
        "dependencies", "depends on other operators ({property})"
    ),
    "conversion webhooks are only supported": _unsupported(
        "install modes", "has a conversion webhook, and install modes besides AllNamespaces"
    ),
    "do not support (target namespaces|targeting own namespace)": _unsupported(
        "install modes", "lacks the install mode that its watchNamespace asks for"
    ),
    "install mode": _unsupported(
        "install modes", "cannot watch all namespaces, since it lacks the AllNamespaces install mode"
    ),
    "webhookDefinitions are not supported": _unsupported("webhooks", "has webhooks"),
    "apiServiceDefini?tions are not supported": _unsupported("aggregated API", "has an aggregated API"),
    "unsupported (bundle|resource)": _unsupported("contents", "holds something that the message names"),
    _NO_ACCOUNT: Cause(
        "The installer's service account {account} does not exist.",
        "Create it with the rights to install the bundle, or correct spec.serviceAccount.name.",
        brief="no service account",
    ),
    FORBIDDEN: Cause(
        "The installer's service account {account} lacks rights, such as the one to {verb} {resource}.",
        _GRANT,
        brief="the installer may not {verb} {resource}",
    ),
    "service account requires the following permissions|attempting to grant RBAC|cannot set blockOwnerDeletion": Cause(
        "The installer's service account {account} lacks rights.", _GRANT, brief="the installer lacks rights"
    ),
    "error (creating image source|copying image|getting manifest|reading image|parsing image reference"
    "|resolving canonical reference|getting layer blob)": Cause(
        "The bundle's image cannot be pulled.",
        "Make sure that the image exists, and that operator-controller has the pull secret, mirror and CA for its "
        f"registry. Or choose another version with {_SOURCE}.version.",
        brief="cannot pull its bundle",
        retryable=True,
    ),
    r" is rolling out\.|Revision has not rolled out": Cause(
        "Its rollout does not finish: {unready}.",
        "Get the objects of the new revision ready. The extension's ClusterObjectSet names those that are not.",
        brief="its rollout does not finish",
    ),
}


def explain_failure(extension: ClusterExtension, snapshot: Snapshot, settings: CheckSettings) -> Cause:
    message, account = extension.error, f"{extension.install_namespace}/{extension.service_account}"
    is_invalid = extension.failure and extension.failure.reason == "InvalidConfiguration"
    return (
        explain_collision(extension, snapshot, settings)
        # A CRD's difference and a configuration's error can quote any words, so those two come before the rest.
        or explain(message, _UNSAFE_CRD)
        or explain(message, {"": _BAD_CONFIG} if is_invalid else _BAD_SPEC)
        or _catalog(extension, snapshot)
        or _no_bundle(extension)
        or _account_exists(extension, snapshot)
        or explain(message, _KNOWN, account=account, unready=quoted(extension.unready or message))
        or Cause(
            f'The controller does not finish its work, and says: "{quoted(message)}".',
            "Fix what the message names. The log of operator-controller has more.",
            brief=quoted(message),
        )
    )


def _catalog(extension: ClusterExtension, snapshot: Snapshot) -> Cause | None:
    name = unreadable_catalog(extension)
    if name and unless_unknown(lambda: _is_gone(name, snapshot), False):
        return Cause(
            f"The controller still reports an error of ClusterCatalog {name}, which no longer exists.",
            _TRY_AGAIN,
            brief=f"it still asks for catalog {name}, which is gone",
            retryable=True,
        )
    if name:
        return Cause(
            f"ClusterCatalog {name} could not be read, which stops the search for its package.",
            f"Get that catalog served, or leave it out with {_SOURCE}.selector.",
            brief=f"catalog {name} cannot be read",
            retryable=True,
        )
    rivals = _RIVAL_CATALOGS.search(extension.error)
    return rivals and Cause(
        f"Package {extension.package} is in several catalogs of the same priority: {', '.join(rivals[1].split())}.",
        f"Choose one with {_SOURCE}.selector, or give one ClusterCatalog a higher spec.priority.",
        brief="in several catalogs",
    )


def _is_gone(catalog: str, snapshot: Snapshot) -> bool:
    catalogs = [each.name for each in snapshot.list(ClusterCatalog)]
    # Saved files with no ClusterCatalog at all pass for a cluster without them.
    return catalog not in catalogs and (snapshot.live or bool(catalogs))


def _no_bundle(extension: ClusterExtension) -> Cause | None:
    if not _NOT_FOUND.search(extension.error):
        return None
    upgrading = _UPGRADING.search(extension.error)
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
        return Cause(
            f"No catalog offers the installed version {installed}, or an allowed upgrade from it, that {wanted}.",
            f"Set {_SOURCE}.channels to a channel that has {installed} or leads on from it. If the package has left "
            f"the catalogs, bring it back. {policy}",
            brief=f"version {installed} is not in its channels",
        )
    if installed and not may_stay and extension.wanted_version != installed:
        return Cause(
            f"The upgrade constraints allow no step from the installed version {installed} to one that {wanted}.",
            f"Set {fields} to a version that exists and directly follows {installed}. {policy}",
            brief=f"no allowed upgrade from {installed}",
        )
    if installed:
        return Cause(
            f"No catalog offers the installed version {installed} of package {package}, or an allowed upgrade from it.",
            f"Bring the package back into a ClusterCatalog that {_SOURCE}.selector matches. {policy}",
            brief=f"version {installed} is in no catalog",
        )
    if wanted:
        return Cause(
            f"No version of package {package} {wanted}.",
            f"Set {fields} to what the catalog has, and check the spelling of {_SOURCE}.packageName.",
            brief="no version fits",
        )
    return Cause(
        f"No catalog has a package called {package}.",
        f"Correct {_SOURCE}.packageName, or add a ClusterCatalog that has it and that {_SOURCE}.selector matches.",
        brief=f"no package {package}",
    )


def _account_exists(extension: ClusterExtension, snapshot: Snapshot) -> Cause | None:
    namespace, name = extension.install_namespace, extension.service_account
    if not (re.search(_NO_ACCOUNT, extension.error) and snapshot.get(ServiceAccount, namespace, name, optional=True)):
        return None
    return Cause(
        f"The controller says that service account {namespace}/{name} is missing, but it exists by now.",
        _TRY_AGAIN,
        brief="its error is out of date",
        retryable=True,
    )
