"""Reads what operator-controller writes in an extension's conditions, in the wording of each release since 1.0."""

import re
from typing import NamedTuple

from repair.model.olm_v1 import ClusterExtension

# Every repetition is bounded, since a message may hold 32 KiB of anything.
_CATALOG = re.compile(r'error getting package "[^"]{1,253}" from catalog "([^"]{1,253})": ')
_EXISTS = (
    re.compile(r"\b(\w{1,63}) '([^']{1,253})' already exists in namespace '([^']{0,63})'"),
    re.compile(r'\b(\w{1,63}) "([^"]{1,253})" in namespace "([^"]{0,63})" exists and cannot be imported'),
)
#: The newer applier, Boxcutter, puts the namespace before the name.
_COLLISION = re.compile(r'Object (\w{1,63})\.\S{1,320} ([^\s/]{0,63})/(\S{1,253})\sAction: "Collision"')
_CONFLICTING_OWNER = re.compile(r"Conflicting Owner: &OwnerReference\{Kind:(\w{1,63},Name:[^,]{1,253}),")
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
#: OpenShift 4.18 and 4.19 name the bundle after the error, and later releases before it.
_PENDING = re.compile(
    r"another operation \(install/upgrade/rollback\) is in progress"
    r'(?: for resolved bundle "[^"]{1,253}" with version "[^"]{1,253}")?$'
)
_SAYS_NOTHING = "retrying to get installed bundle"


class Existing(NamedTuple):
    kind: str
    name: str
    namespace: str
    #: Its controlling owner, if the message names one.
    owner: str = ""

    def __str__(self) -> str:
        return f"{self.kind} {self.namespace}/{self.name}" if self.namespace else f"{self.kind} {self.name}"


class Message(str):
    """Each property is empty unless the message says that thing."""

    @classmethod
    def of(cls, extension: ClusterExtension) -> "Message":
        """Empty unless the controller reports a failure of the current spec."""
        failure, installed = extension.failure, extension.installed
        if failure is None:
            return cls()
        # With this one, the error itself goes into the other condition.
        if failure.message == _SAYS_NOTHING and installed and installed.message:
            return cls(f"{failure.message}: {installed.message}")
        return cls(failure.message or failure.reason)

    def has(self, *phrases: str) -> bool:
        return any(each in self for each in phrases)

    def _first(self, pattern: re.Pattern[str]) -> str:
        match = pattern.search(self)
        return match[1] if match else ""

    @property
    def release_is_pending(self) -> bool:
        return _PENDING.search(self.rstrip()) is not None

    @property
    def unreadable_catalog(self) -> str:
        return self._first(_CATALOG)

    @property
    def catalog_is_not_served(self) -> bool:
        return self.has("is not being served")

    @property
    def rival_catalogs(self) -> list[str]:
        return self._first(_RIVAL_CATALOGS).split()

    @property
    def nothing_fits(self) -> bool:
        return _NOT_FOUND.search(self) is not None

    @property
    def upgrading_from(self) -> str:
        return self._first(_UPGRADING)

    @property
    def dependency(self) -> str:
        return self._first(_DEPENDENCY)

    @property
    def account_is_missing(self) -> bool:
        return _NO_ACCOUNT.search(self) is not None

    @property
    def refused_request(self) -> str:
        match = _FORBIDDEN.search(self)
        return f"{match[1]} {match[2]}" if match else ""

    @property
    def existing_object(self) -> Existing | None:
        if collision := _COLLISION.search(self):
            kind, namespace, name = collision.groups()
            # The next collision has an owner of its own.
            owner = _CONFLICTING_OWNER.search(self[collision.end() :].partition("\nObject ")[0])
            return Existing(kind, name, namespace, owner[1].replace(",Name:", " ") if owner else "")
        match = next(filter(None, (each.search(self) for each in _EXISTS)), None)
        return Existing(*match.groups()) if match else None

    @property
    def unsafe_crd(self) -> tuple[str, str] | None:
        """The CRD, and the first change that was refused."""
        match = _CRD.search(self)
        return (match[1], _CRD_PREAMBLE.sub("", self[match.end() :].partition("\n")[0])) if match else None
