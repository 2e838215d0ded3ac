"""What OLM's resolver knows of one version of an operator: what it provides, and what it needs."""

import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from semver import Version

from repair.model.fields import Fields
from repair.model.grouping import grouped
from repair.model.openshift import MAX_VERSION
from repair.olm.ranges import contains, parse_range

#: The properties that are needs, each with the key under which an `olm.constraint` would say the same.
_NEEDS = {
    "olm.gvk.required": "gvk",
    "olm.package.required": "package",
    "olm.label.required": "label",
    "olm.constraint": "",
}
_COMPOUNDS: dict[str, Callable[[Iterable[bool]], bool]] = {"all": all, "any": any, "not": lambda met: not any(met)}


@dataclass(frozen=True)
class Need:
    """A dependency or an `olm.constraint`. One bundle has to meet all of it."""

    text: str
    is_met_by: Callable[["Bundle"], bool] = field(default=lambda bundle: False, compare=False)
    #: Only a bundle of this package, or with this API, can meet it.
    claim: str = ""
    #: It holds a rule in CEL, which is not evaluated.
    has_cel: bool = False
    #: OLM cannot parse it, and then resolves nothing in the namespace.
    invalid: bool = False


@dataclass(frozen=True, eq=False, slots=True)
class Bundle:
    """A bundle of a catalog, an installed CSV, or the place of a Subscription that has installed nothing yet."""

    name: str
    package: str
    version: Version
    #: Each as `Kind.version.group`.
    apis: frozenset[str] = frozenset()
    needs: Sequence[Need] = ()
    labels: Sequence[str] = ()
    openshift_limits: tuple[str, ...] = ()
    #: Why OLM never chooses it, if so.
    prohibited: str = ""
    #: Only for that place: the Subscription's `startingCSV`, which may be empty.
    starting_csv: str | None = None


def from_properties(name: str, package: str, version: Version, properties: Sequence[Fields]) -> Bundle:
    by_type = grouped((each.text("type"), each) for each in properties)
    needs = (_parsed(each) for each in properties if each.text("type") in _NEEDS)
    return Bundle(
        name,
        package,
        version,
        frozenset(_api(each.child("value")) for each in by_type["olm.gvk"]),
        tuple(dict.fromkeys(needs)),
        tuple(each.child("value").text("label") for each in by_type["olm.label"]),
        tuple(str(each.raw.get("value")).strip('"') for each in by_type[MAX_VERSION]),
        f"{name} has the property olm.deprecated, so OLM never installs it" if "olm.deprecated" in by_type else "",
    )


def api_need(api: str) -> Need:
    return Need(f"the API {api}", lambda bundle: api in bundle.apis, api)


def _api(gvk: Fields) -> str:
    # Every version of an operator repeats these.
    return sys.intern(f"{gvk.text('kind')}.{gvk.text('version')}.{gvk.text('group')}")


def _parsed(need: Fields) -> Need:
    key, value = _NEEDS[need.text("type")], need.child("value").raw
    try:
        return _need(Fields({key: value} if key else value))
    except (ValueError, RecursionError) as error:
        return Need(f"something that OLM cannot parse: {error}", invalid=True)


def _need(constraint: Fields) -> Need:
    if gvk := constraint.child("gvk"):
        return api_need(_api(gvk))
    if label := constraint.child("label").text("label"):
        return Need(f"a bundle with the label {label}", lambda bundle: label in bundle.labels)
    if rule := constraint.child("cel").text("rule"):
        return Need(f"a bundle that passes the CEL rule {rule!r}, which is not evaluated", has_cel=True)
    if package := constraint.child("package"):
        name, wanted = package.text("packageName"), package.text("versionRange")
        versions = parse_range(wanted)
        return Need(f"the package {name} {wanted}", lambda b: b.package == name and contains(versions, b.version), name)
    for word in _COMPOUNDS.keys() & constraint.raw.keys():
        return _compound(word, [_need(each) for each in constraint.child(word).children("constraints")])
    raise ValueError("a constraint is empty")


def _compound(word: str, parts: list[Need]) -> Need:
    text = f"one bundle that is or has {word.replace('not', 'none')} of ({'; '.join(each.text for each in parts)})"
    if any(each.has_cel for each in parts):
        return Need(text, has_cel=True)
    return Need(text, lambda bundle: _COMPOUNDS[word](each.is_met_by(bundle) for each in parts))
