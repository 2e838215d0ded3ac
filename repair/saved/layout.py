"""What a file's path says of it, in the trees of must-gather, `oc adm inspect`, and other collectors."""

import re
from collections import defaultdict
from typing import NamedTuple

from repair.model.olm import GROUP
from repair.model.resource import Kind
from repair.model.views import WHOLE_VIEWS

_GROUP = r"(?P<group>core|apps|batch|policy|autoscaling|[^/.]+\.[^/]+)"
_VERSION = r"v[0-9]+(?:(?:alpha|beta)[0-9]+)?"
_PLURAL = r"(?P<plural>[a-z0-9]+)"
#: Sonobuoy, crust-gather, `oc adm inspect` and troubleshoot. A file is a whole list, unless it has the name of `one`.
_LAYOUTS = [
    re.compile(rf"(?:^|/){each}\.(?:yaml|json)$")
    for each in (
        rf"resources/(?:cluster|ns/(?P<namespace>[^/]+))/(?P<group>[^/_]+)_{_VERSION}_{_PLURAL}",
        rf"(?:namespaces/(?P<namespace>[^/]+)|cluster)/(?:(?P<group>[^/]+)-)?{_VERSION}/{_PLURAL}(?P<one>/[^/]+)",
        rf"(?:namespaces/(?P<namespace>[^/]+)|cluster-scoped-resources)/{_GROUP}/{_PLURAL}(?P<one>/[^/]+)?",
        rf"cluster-resources/custom-resources/{_PLURAL}\.(?P<group>[^/]+)(?:/(?P<namespace>[-a-z0-9]+))?",
    )
]
_POD_FOLDER = re.compile(r"(?:^|/)namespaces/(?P<namespace>[^/]+)/pods/(?P<name>[^/]+)/(?P<rest>.+)$")
#: Where troubleshoot saves a built-in kind.
_BUILT_IN = re.compile(r"(?:^|/)cluster-resources/(?P<word>[-A-Za-z]+)(?:/(?P<namespace>[-a-z0-9]+))?\.(?:yaml|json)$")
_INSIGHTS = re.compile(
    r"(?:^|/)config/(?:(?P<namespaced>subscriptions|pod)/(?P<namespace>[^/]+)"
    r"|(?P<cluster>node|crd|(?:validating|mutating)webhookconfigurations))/[^/]+\.json$"
)
#: `kubectl cluster-info dump`. A person may name files like this too, so it places only an empty typed list.
_DUMP = re.compile(r"(?:^|/)(?P<namespace>[-a-z0-9]+)/(?P<plural>[a-z]+)\.(?:yaml|json)$")
_NEVER_OBJECTS = re.compile(
    r"\.log(\.[^/]{0,64})?$|\.html$|(^|/)(\._[^/]*$|logs\.txt$|podlogs/|plugins/[^/]+/(results|errors)/|__MACOSX/|\.git/"
    # The archives that Insights adds to a must-gather are older than the rest, and would bring deleted objects back.
    r"|insights-data/[^/]*gz$"
    r"|config/configmaps/[^/]+/[^/]+/|cluster-resources/pods/logs/|cluster-resources/[^/]*-errors\.json$)"
)
_MUST_GATHER_MARK = re.compile(rf"(?:^|/)(version$|cluster-scoped-resources/{GROUP}/)")
_ABOVE_OLMS_FILES = re.compile(rf"(?:^|/)(?:namespaces(?:/[^/]+)?|cluster-scoped-resources)(?:/{GROUP}(?:/[^/.]+)?)?$")
_LONGEST_PATH = 4096
_BY_WORD = {word: kind for kind in WHOLE_VIEWS for word in (kind.plural, kind.name.lower())}


class Place(NamedTuple):
    kind: Kind
    #: Empty for a cluster-scoped kind.
    namespace: str


class PathHint(NamedTuple):
    is_skipped: bool = False
    #: As `plural.group`. It is set for a kind that has no view too, and then the file's own `kind` decides.
    resource: str = ""
    kind: Kind | None = None
    namespace: str = ""
    #: The file is the list of that kind in that namespace, even if it is empty.
    is_list: bool = False
    #: The tool saves only some objects of this kind, such as the pods that fail.
    selective: bool = False
    #: What the tool leaves out of each object.
    omitted: str = ""

    @property
    def place(self) -> Place | None:
        return Place(self.kind, self.namespace) if self.kind else None


def hint(path: str) -> PathHint:
    path = path[-_LONGEST_PATH:]
    if _NEVER_OBJECTS.search(path):
        return PathHint(is_skipped=True)
    if pod := _POD_FOLDER.search(path):
        is_manifest = ("/" not in pod["rest"] and pod["rest"].endswith(".yaml")) or pod["rest"] == f"{pod['name']}.json"
        return _of("pods", "core", pod["namespace"]) if is_manifest else PathHint(is_skipped=True)
    if match := next(filter(None, (layout.search(path) for layout in _LAYOUTS)), None):
        return _of(match["plural"], match["group"], match["namespace"], is_list=not match.groupdict().get("one"))
    if match := _BUILT_IN.search(path):
        if kind := _BY_WORD.get(match["word"].replace("-", "").lower()):
            return _of(kind.plural, kind.group, match["namespace"], is_list=True)
        # The tool saves those as JSON, so YAML was put there by a person.
        return PathHint(is_skipped=path.endswith(".json"))
    return named(path)


def named(path: str) -> PathHint:
    """What holds for a file that is named by itself too. A Subscription from Insights has not lost its status."""
    match = _INSIGHTS.search(path)
    if not match:
        match = _DUMP.search(path)
        return PathHint(namespace=match["namespace"] if match and match["plural"] in _BY_WORD else "")
    folder = match["namespaced"] or match["cluster"]
    kind = _BY_WORD["customresourcedefinitions" if folder == "crd" else folder]
    omitted = "an Insights archive leaves out the status of a Subscription" if folder == "subscriptions" else ""
    return PathHint(False, kind.resource, kind, match["namespace"] or "", selective=True, omitted=omitted)


def _of(word: str, group: str | None, namespace: str | None, is_list: bool = False) -> PathHint:
    group, kind = "" if group in ("core", None) else group, _BY_WORD.get(word)
    if not kind or kind.group != group:
        return PathHint(False, f"{word}.{group}", None, namespace or "", is_list)
    # Such a file has the objects of every namespace, and only its content can say which those are.
    if kind.namespaced and not namespace:
        return PathHint()
    return PathHint(False, kind.resource, kind, (namespace or "") * kind.namespaced, is_list)


class MustGather:
    """Tells a must-gather, which has every object of OLM's kinds, from an `oc adm inspect` of a few."""

    def __init__(self) -> None:
        #: For each folder, which of the two marks it has.
        self._marks: dict[str, set[str]] = defaultdict(set)
        self._has_a_link = False

    def see(self, path: str, is_link: bool) -> None:
        # A link that was not followed may stand for a whole folder of OLM's objects.
        self._has_a_link |= is_link and bool(_ABOVE_OLMS_FILES.search(path[-_LONGEST_PATH:]))
        if mark := _MUST_GATHER_MARK.search(path):
            self._marks[path[: mark.start()]].add(mark[1])

    @property
    def found(self) -> bool:
        return not self._has_a_link and any(len(marks) == 2 for marks in self._marks.values())
