"""What the resolver's messages say, from OLM 0.17 on.

A message can be megabytes long. So each pattern begins with fixed words or at the start of a word, and never goes
back over what it has read.
"""

import re
from collections.abc import Container, Iterator
from dataclasses import replace
from itertools import pairwise

from repair.model.cause import Cause
from repair.olm.messages import MISSING_RIGHT, filled, quoted
from repair.olm.plans import stem

_NAME = r"[^\s,]{1,1100}+"
_LASTING = re.compile(r"no operators found|catalogsource|resolver cache|replacement chain|channel heads|using catalog")
_REFERENCED = rf" in the catalog referenced by subscription (?P<sub>{_NAME})"
_IN_CHANNEL = rf"in channel (?P<channel>\S{{0,253}}+) of package (?P<package>{_NAME}){_REFERENCED}"
_UNREFERENCED = re.compile(rf"clusterserviceversion (?P<csv>{_NAME}) exists and is not referenced by a subscription")
_DEPENDENCY = (
    rf"bundle (?P<csv>{_NAME}) requires an operator "
    r"(?P<need>(?:(?!, (?:subscription|bundle|clusterservice|[^\s,/]{1,253}+/)).){1,600}+)"
)
_SUBSCRIBED = re.compile(rf"subscription (?P<sub>{_NAME}) requires (?P<bundle>{_NAME})")
_RIVALS = re.compile(rf"(?<!\S)({_NAME}) and ({_NAME}) (provide|originate from package) ")
_EXISTING = re.compile(r"@existing/[-a-z0-9]{1,63}//([-.a-z0-9]{0,252}[a-z0-9])")
_CSV_NAME = re.compile(r"(?<![^\s\"])[a-z0-9][-a-z0-9]*+(?:\.[-a-z0-9]++)*+(?![/:])")
_CLASH = Cause(
    "{csv} needs an operator {need}. {needed} would fit, but Subscription {sub} keeps that operator on {kept}.",
    "Set spec.channel in Subscription {sub} to one that leads to a version that fits, or choose a version of {csv} "
    "that works with {kept}.",
    brief="{csv} does not work with {kept}",
)
_BROKEN_CATALOG = "The catalog is broken. Its publisher has to fix the channel's upgrade graph."


_CATALOG_DOWN = Cause(
    "Catalog {catalog} does not answer, and OLM resolves nothing while any catalog that it can use is down.",
    "Fix or remove that CatalogSource, even if no Subscription here uses it.",
    code="catalog down",
    brief="catalog {catalog} does not answer",
)
_SAME_API = Cause(
    "{one} and {other} both provide the API {api}, and only one operator in a namespace may.",
    "Remove one of the two operators from the namespace.",
    code="same API",
    brief="{one} and {other} provide the same API",
)
#: The most telling comes first, since a message lists its clauses in no useful order.
_KNOWN = {
    **MISSING_RIGHT,
    rf"no operators found with name (?P<csv>{_NAME}) {_IN_CHANNEL}": Cause(
        "Subscription {sub} starts from {csv}, which is not in channel {channel} of package {package}.",
        "Correct or remove spec.startingCSV in Subscription {sub}.",
        code="starting CSV",
        brief="startingCSV {csv} is not in channel {channel}",
    ),
    rf"no operators found {_IN_CHANNEL}": Cause(
        "Subscription {sub} asks for channel {channel}, which package {package} does not have.",
        "Set spec.channel in Subscription {sub} to one of the package's channels.",
        code="channel",
        brief="package {package} has no channel {channel}",
    ),
    rf"no operators found in package (?P<package>{_NAME}){_REFERENCED}": Cause(
        "Subscription {sub} asks for package {package}, which is not in its catalog.",
        "Correct spec.name or spec.source in Subscription {sub}, or add the package to the catalog.",
        code="package",
        brief="package {package} is not in its catalog",
    ),
    rf"no operators found from catalog (?P<catalog>{_NAME}) in namespace (?P<namespace>{_NAME})"
    rf" referenced by subscription (?P<sub>{_NAME})": Cause(
        "Subscription {sub} gets nothing from catalog {namespace}/{catalog}.",
        "Make sure that the catalog exists, and that it is in this namespace or in OLM's global one.",
        code="empty catalog",
        brief="catalog {namespace}/{catalog} offers nothing",
    ),
    r"(?:no operators found matching the criteria of subscription|potential bundles for subscription:) "
    rf"(?P<sub>{_NAME})": Cause(
        "Nothing in its catalog fits Subscription {sub}.",
        "Check spec.name, spec.channel, spec.source and spec.startingCSV in Subscription {sub}.",
        code="no match",
        brief="nothing fits Subscription {sub}",
    ),
    r"(?:error using catalogsource|failed to populate resolver cache from source|"
    r"no registry client established for catalogsource) (?P<catalog>[^\s:]{1,600}+)": _CATALOG_DOWN,
    rf"error using catalog (?P<name>{_NAME}) \(in namespace (?P<namespace>[^\s)]{{1,253}}+)\)": _CATALOG_DOWN,
    r"found [0-9]{1,9} operatorGroups, expected 1|expected 1 OperatorGroup in the namespace": Cause(
        "OLM does not find exactly one OperatorGroup in the namespace.",
        "Create one OperatorGroup, or delete all but one.",
        code="groups",
        brief="not exactly one OperatorGroup",
    ),
    rf"(?<!\S)(?P<one>{_NAME}) and (?P<other>{_NAME}) provide (?P<api>\S{{1,253}}+ \([^)]{{0,600}}+\))": _SAME_API,
    rf"(?<!\S)gvkunique/(?P<api>{_NAME}) permits at most 1 of (?P<one>{_NAME}), (?P<other>{_NAME})": _SAME_API,
    _UNREFERENCED.pattern: Cause(
        "CSV {csv} belongs to no Subscription, and conflicts with what the Subscriptions ask for.",
        "Subscribe to the package of {csv}, or delete that CSV if it is left over.",
        brief="CSV {csv} belongs to no Subscription",
    ),
    _DEPENDENCY: Cause(
        "{csv} needs an operator {need}, and no catalog that the namespace can see offers one that fits.",
        "Add a catalog that has the dependency, or choose a version of {csv} that does not need it.",
        code="dependency",
        brief="{csv} needs an operator {need}",
    ),
    rf"(?<!\S)(?P<wanting>{_NAME}) has a dependency without any candidates to satisfy it": Cause(
        "No catalog that the namespace can see offers what {wanting} needs.",
        "For a Subscription, check its package, channel and catalog. For a CSV, add a catalog that has its dependency.",
        code="catalog",
        brief="no catalog has what {wanting} needs",
    ),
    rf"bundle (?P<bundle>{_NAME}) is deprecated": Cause(
        "The catalog marks {bundle} as deprecated, so OLM does not install it.",
        "Choose another channel or spec.startingCSV in its Subscription.",
        code="catalog",
        brief="{bundle} is deprecated",
    ),
    rf"(?:originate from package |pkgunique/)(?P<package>{_NAME})": Cause(
        "Two different versions of package {package} are asked for at once.",
        "Bring the Subscriptions and the dependencies on that package to one channel.",
        brief="two versions of package {package} are asked for",
    ),
    # The channel with no name is no catalog's. It holds the CSVs that are installed in the namespace.
    r'replacement chains were found in channel "" of package "(?P<package>[^"]{1,253}+)": ': Cause(
        "Package {package} has several CSVs in the namespace, and OLM resolves nothing until only one is left.",
        "Let its upgrade finish, or delete the CSV that should not run.",
        code="two CSVs",
        brief="package {package} has several CSVs",
    ),
    r"a unique replacement chain within a channel is required|multiple channel heads|more than one head for": Cause(
        "A channel in the catalog has more than one head, so OLM cannot order its versions.",
        _BROKEN_CATALOG,
        code="catalog",
        brief="a channel has more than one head",
    ),
    r"a cycle exists in the chain of replacement|no channel heads|head of channel not found"
    r"|no replacement chains": Cause(
        "A channel in the catalog has no head, or its versions replace each other in a cycle.",
        _BROKEN_CATALOG,
        code="catalog",
        brief="a channel has no head",
    ),
    rf"found duplicate entries for (?P<csv>{_NAME})": Cause(
        "A catalog lists {csv} twice.",
        "The catalog is broken. Its publisher has to remove one of the two.",
        code="catalog",
        brief="a catalog lists {csv} twice",
    ),
    "": Cause("OLM cannot work out what to install here: {message}.", "Read its whole message.", brief="{message}"),
}


def read(message: str) -> tuple[Cause, dict[str, str]]:
    """With the names that it gives. It is `retryable` if every healthy upgrade says so while both its CSVs exist."""
    cause, match = next((cause, found) for each, cause in _KNOWN.items() if (found := re.search(each, message)))
    names = _in_plain_words(match.groupdict(""))
    # An upgrade's two CSVs can look like a fault of the catalog, but then the message names one of them.
    of_catalog = cause.code in ("dependency", "catalog") and "@existing" not in message
    retryable = cause.code == "two CSVs" or not (of_catalog or _LASTING.search(message))
    if cause.code in ("same API", "dependency") and (clash := _version_clash(message)):
        cause, names = _CLASH, clash
    elif cause.code == "same API" and _csv_name(match["one"]) == _csv_name(match["other"]):
        cause = replace(cause, advice="Have the Subscriptions that need it take it from one catalog, by spec.source.")
    said = quoted(message.removeprefix("constraints not satisfiable: "))
    return filled(replace(cause, retryable=retryable), names | {"message": said}), names


def _version_clash(message: str) -> dict[str, str] | None:
    """A catalog has the dependency, but a Subscription keeps its package on another version."""
    needs = re.search(_DEPENDENCY, message)
    if needs is None:
        return None
    wanted = {each["bundle"]: each["sub"] for each in _SUBSCRIBED.finditer(message)}
    for pair in _RIVALS.finditer(message):
        for kept, needed in ((pair[1], pair[2]), (pair[2], pair[1])):
            names = _csv_name(kept), _csv_name(needed)
            is_one_package = pair[3] != "provide" or stem(names[0]) == stem(names[1])
            if kept in wanted and needed not in wanted and is_one_package and names[0] != names[1]:
                return needs.groupdict() | {"sub": wanted[kept], "kept": names[0], "needed": _with_origin(needed)}
    return None


def _in_plain_words(parts: dict[str, str]) -> dict[str, str]:
    if "name" in parts:
        parts["catalog"] = f"{parts['namespace']}/{parts['name']}"
    twins = "one" in parts and _csv_name(parts["one"]) == _csv_name(parts["other"])
    for key in parts.keys() & {"one", "other", "wanting", "bundle"}:
        parts[key] = _with_origin(parts[key]) if twins else _csv_name(parts[key])
    return parts


def _csv_name(bundle: str) -> str:
    """A bundle is written `catalog/namespace/channel/csv`."""
    return bundle.rpartition("/")[2]


def _with_origin(bundle: str) -> str:
    catalog, namespace, channel, *_ = [*bundle.split("/"), "", ""]
    origin = "installed" if catalog == "@existing" else f"catalog {namespace}/{catalog}, channel {channel}"
    return f"{_csv_name(bundle)} ({origin})"


def unreferenced(message: str) -> list[str]:
    """The CSVs that, by this message, no Subscription records."""
    return _UNREFERENCED.findall(message)


def installed(message: str, replaced: Container[str]) -> list[str]:
    """The CSVs that it takes for installed. `replaced` has those that upgrades have replaced, for any other wording."""
    cause, _ = read(message)
    if cause.code == "two CSVs":
        return _CSV_NAME.findall(message.rpartition('": ')[2].replace("...", " "))
    # What a lasting failure names is in a catalog.
    others = [name for name in _CSV_NAME.findall(message) if name in replaced and cause.retryable]
    return [*unreferenced(message), *_EXISTING.findall(message), *others]


def rivals(message: str) -> Iterator[tuple[str, list[str]]]:
    """Each package that the message names with its bundles, in the old form or the new.

    Commas separate both the clauses and the bundles within one, so a piece with no space in it is a bundle.
    """
    # Each piece with a space in it, and the bundles after it.
    runs: list[tuple[str, list[str]]] = [("", [])]
    for piece in message.rpartition("not satisfiable: ")[2].split(", "):
        if " " in piece:
            runs.append((piece, []))
        else:
            runs[-1][1].append(piece)
    for (clause, before), (piece, after) in pairwise(runs):
        if old := re.fullmatch(r"pkgunique/(\S++) permits at most 1 of (\S++)", piece):
            yield old[1], [old[2], *after]
        elif new := re.fullmatch(r"(?:(\S++) )?and (\S++) originate from package (\S++)", piece):
            # They may just as well be the end of the list in the clause before.
            is_a_list = clause.rpartition(" ")[0].endswith(" of")
            yield new[3], [new[1], new[2], *(() if is_a_list else reversed(before))]
