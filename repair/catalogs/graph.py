"""The upgrade graph of a file-based catalog, and the rules by which opm refuses to serve one."""

from collections.abc import Collection, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from semver import Version

from repair.bad_input import BadInput
from repair.catalogs.bundles import Bundle, Need, from_properties
from repair.model.fields import Fields
from repair.model.words import some
from repair.olm.ranges import contains, parse_range

PACKAGE, CHANNEL, BUNDLE, DEPRECATIONS = SCHEMAS = ("olm.package", "olm.channel", "olm.bundle", "olm.deprecations")


class Entry(NamedTuple):
    """A bundle's place in a channel."""

    name: str
    replaces: str
    skips: Sequence[str]
    skip_range: str

    def follows(self, bundle: Bundle) -> bool:
        if bundle.starting_csv is not None:
            return bundle.starting_csv in ("", self.name)
        is_named = bundle.name == self.replaces or bundle.name in self.skips
        return is_named or (bool(self.skip_range) and contains(parse_range(self.skip_range), bundle.version))


class Package:
    def __init__(self, name: str) -> None:
        self.name, self.default_channel = name, ""
        #: Once it is checked: the default channel, then the others by name, each with what OLM can install, head first.
        self.channels: dict[str, list[Entry]] = {}
        self.bundles: dict[str, Bundle] = {}
        #: The catalog's message, by the schema and the name of what is deprecated. The package's own has no name.
        self.deprecations: dict[tuple[str, str], str] = {}
        # Every run of every namespace comes the same way, and comparing versions is slow.
        self.successors = cache(self._successors)

    @cached_property
    def claims(self) -> set[str]:
        """It may meet a need with one of these."""
        return {"", self.name}.union(*(each.apis for each in self.bundles.values()))

    def head(self, channel: str) -> Bundle:
        return self.bundles[self.channels[channel or self.default_channel][0].name]

    def _successors(self, bundle: Bundle, channel: str) -> list[Bundle]:
        """The hops from it, in the order in which OLM tries them. With no channel, OLM tries them all."""
        entries = (entry for name, entries in self.channels.items() if channel in ("", name) for entry in entries)
        return [self.bundles[each.name] for each in entries if each.follows(bundle)]


class Catalog:
    """Give it each document with `add`, in any order, and then `check` each package. Both raise `BadInput`."""

    def __init__(self) -> None:
        self.packages: dict[str, Package] = {}
        self.providers = cache(self._providers)
        self._defined: set[tuple[str, str, str]] = set()

    def add(self, document: Fields) -> None:
        schema, name = document.text("schema"), document.text("name")
        owner = name if schema == PACKAGE else document.text("package")
        package = self.packages[owner] = self.packages.get(owner) or Package(owner)
        what = f"the {schema} {name!r} of package {owner!r}"
        _require(owner and (name or schema == DEPRECATIONS), f"{what} lacks a name")
        self._once(schema, owner, name, what)
        if schema == PACKAGE:
            package.default_channel = document.text("defaultChannel")
        elif schema == CHANNEL:
            package.channels[name] = [
                Entry(each.text("name"), each.text("replaces"), each.texts("skips"), each.text("skipRange"))
                for each in document.children("entries")
            ]
        elif schema == BUNDLE:
            package.bundles[name] = self._bundle(name, owner, document.children("properties"), what)
        else:
            package.deprecations = {
                (each.child("reference").text("schema"), each.child("reference").text("name")): each.text("message")
                for each in document.children("entries")
            }
        _require(not document.mistyped, f"{what} has a value of the wrong type in {some(document.mistyped, 3)}")

    def _once(self, sort: str, package: str, name: str, what: str) -> None:
        _require((sort, package, name) not in self._defined, f"{what} is there twice")
        self._defined.add((sort, package, name))

    def _bundle(self, name: str, package: str, properties: list[Fields], what: str) -> Bundle:
        own = [each.child("value") for each in properties if each.text("type") == PACKAGE]
        _require([each.text("packageName") for each in own] == [package], f"{what} needs one {PACKAGE} of its own")
        version = own[0].text("version")
        _require(Version.is_valid(version), f"{what} has {version!r}, which is not a version like 1.0.0")
        self._once(version, package, own[0].text("release"), f"version {version} of package {package!r}")
        return from_properties(name, package, Version.parse(version), properties)

    def _providers(self, need: Need) -> list[tuple[Package, str, Bundle]]:
        """What OLM could install to meet it, each with its channel, in OLM's order."""
        found = [
            (package, channel, package.bundles[entry.name])
            for package in self.packages.values()
            if need.claim in package.claims
            for channel, entries in package.channels.items()
            for entry in entries
            if need.is_met_by(package.bundles[entry.name])
        ]
        return sorted(found, key=lambda each: (each[1] != each[0].default_channel, each[0].name))


def _require(holds: object, otherwise: str) -> None:
    if not holds:
        raise BadInput(f"{otherwise}. opm refuses that, so the whole catalog would not be served")


def _require_none(names: Collection[str], fault: str) -> None:
    _require(not names, f"{fault}: {some(sorted(names), 3)}")


def check(package: Package) -> None:
    """A stream that was cut between two documents fails here."""
    what, default = f"package {package.name!r}", package.default_channel
    _require(default, f"{what} has no {PACKAGE} with a defaultChannel")
    _require(default in package.channels, f"{what} may be cut off, since it lacks its default channel {default!r}")
    listed = {entry.name for entries in package.channels.values() for entry in entries}
    _require_none(listed - package.bundles.keys(), f"{what} may be cut off, since it lacks bundles of its channels")
    _require_none(package.bundles.keys() - listed, f"{what} has bundles that are in no channel")
    present = {(PACKAGE, ""), *((CHANNEL, each) for each in package.channels), *((BUNDLE, each) for each in listed)}
    _require_none(
        [name for _, name in package.deprecations.keys() - present], f"{what} deprecates what it does not have"
    )
    package.channels = {
        name: _installable(package.channels[name], f"channel {name!r} of {what}")
        for name in (default, *sorted(package.channels.keys() - {default}))
    }


def _installable(entries: list[Entry], what: str) -> list[Entry]:
    """From the head along `replaces`. An entry that another skips is never installed, and its edges do not count."""
    _require(len({each.name for each in entries}) == len(entries), f"{what} has entries twice")
    skipped = {name for each in entries for name in each.skips}
    left = {each.name: each for each in entries if each.name not in skipped}
    heads = sorted(left.keys() - {each.replaces for each in entries})
    _require(len(heads) == 1, f"{what} must have one head, and has {some(heads, 3) or 'none'}")
    chain = [left.pop(heads[0])]
    while chain[-1].replaces in left:
        chain.append(left.pop(chain[-1].replaces))
    _require(all(each.name != chain[-1].replaces for each in chain), f"{what} has a cycle at {chain[-1].name}")
    _require_none(left, f"{what} has stranded bundles, from which nothing leads to its head")
    for entry in entries:
        try:
            parse_range(entry.skip_range or "0.0.0")
        except ValueError as error:
            _require(False, f"the skipRange of {entry.name} in {what} is not valid: {error}")
    return chain
