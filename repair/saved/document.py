"""One saved object, or one list of them, as views."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from repair.decoding import truncated
from repair.model import objects
from repair.model.apiserver import APIService
from repair.model.fields import Fields, Json
from repair.model.locks import Lease
from repair.model.olm.csv import CSV
from repair.model.olm.installplan import InstallPlan
from repair.model.olm.subscription import Subscription
from repair.model.olm_v1 import ClusterExtension
from repair.model.resource import Kind, Resource
from repair.model.times import newest, parse_time
from repair.model.views import WHOLE_VIEWS, kind_called, view_for
from repair.saved.layout import Hint
from repair.saved.limits import BadInput

_KIND_NAMES = frozenset(kind.name for kind in WHOLE_VIEWS)
_CONDITION_TIMES = ("lastTransitionTime", "lastUpdateTime", "lastProbeTime", "lastHeartbeatTime")
_NEED_A_SPEC = (Subscription.KIND, CSV.KIND, InstallPlan.KIND)
_OBJECT_KEYS = {"apiVersion", "metadata", "spec"}
#: Collectors wrap Pods and Nodes in reports of their own, which a whole tree must not fail on.
_NEVER_WRAPPED = {view.KIND.group for view in (Subscription, ClusterExtension, APIService, Lease)}


class Saved(NamedTuple):
    resource: Resource
    #: Its newest creation, `managedFields` or condition time.
    latest: datetime | None


@dataclass
class Document:
    """It is given each item of a list with `take`, and then what is left with `finish_yaml` or `finish_json`."""

    hint: Hint
    #: Read this kind alone, in place of those that have a view of their own.
    only: type[Resource] | None = None
    objects: list[Saved] = field(default_factory=list)
    #: The namespaces in which each kind was met, counting what no check wants, such as a copied CSV.
    places: dict[Kind, set[str]] = field(default_factory=dict)
    #: The namespaces of all its objects, and the names of the kinds that were not read.
    namespaces: set[str] = field(default_factory=set)
    other_kinds: set[str] = field(default_factory=set)
    #: It is a whole list, so what it lacks is absent.
    is_list: bool = False
    count: int = 0
    #: It is complete JSON with objects in it, and nothing says what their kind is.
    lacks_kind: bool = False
    #: The items that wait for the kind of their list, which comes last.
    _kindless: list[Json] = field(default_factory=list)

    def take(self, item: Any, envelope: Json | None = None) -> None:
        """`envelope` is as much of its list as has been read."""
        if not isinstance(item, dict):
            raise BadInput("a list holds something that is not a Kubernetes object")
        if envelope and not objects.has_kind(item):
            item = objects.with_kind(item, envelope)
        if not objects.has_kind(item):
            self._kindless.append(item)
        elif objects.is_list(item):
            for inner in item["items"] or ():
                self.take(inner, item)
        elif view := self._view_for(item):
            self._take_object(item, view)
        # A kubeconfig or a kustomization has a kind too.
        elif "metadata" in item:
            self._take_other(item)

    def take_if_copy(self, head: Any) -> bool:
        """Whether what comes before its spec shows a copied CSV, of which nothing more is wanted."""
        view = self._view_for(head) if isinstance(head, dict) and objects.has_kind(head) else None
        if not view or view.KIND is not CSV.KIND or view.matters(head):
            return False
        self._meet(CSV.KIND, Fields(head).child("metadata").text("namespace"))
        return True

    def _view_for(self, item: Json) -> type[Resource] | None:
        if self.only is None:
            return view_for(item["apiVersion"], item["kind"])
        kind = self.only.KIND
        return self.only if (item["apiVersion"].rpartition("/")[0], item["kind"]) == (kind.group, kind.name) else None

    def _take_object(self, item: Json, view: type[Resource]) -> None:
        meta = Fields(item).child("metadata")
        if not meta.text("name"):
            raise BadInput(f"a {view.KIND.name} has no metadata.name, so the file may be cut off")
        self._meet(view.KIND, meta.text("namespace") if view.KIND.namespaced else "")
        if resource := objects.read_as(view, truncated(item)):
            if self.hint.omitted and not item.get("status"):
                resource.omitted = self.hint.omitted
            self.objects.append(Saved(resource, _latest(item)))

    def _take_other(self, item: Json) -> None:
        meant = kind_called(item["kind"].strip(" ."))
        if meant and meant.api_version == item["apiVersion"] and meant.name != item["kind"]:
            raise BadInput(f"the kind {item['kind']!r} must be spelled {meant.name}")
        self.count += 1
        self.other_kinds.add(item["kind"])
        self.namespaces |= {Fields(item).child("metadata").text("namespace")} - {""}

    def _meet(self, kind: Kind, namespace: str) -> None:
        self.count += 1
        if namespace:
            self.namespaces.add(namespace)
        if namespace or not kind.namespaced:
            self.places.setdefault(kind, set()).add(namespace)

    def finish_yaml(self, envelope: Any) -> None:
        """YAML can stop anywhere and still parse, so what it lacks is a sign that it was cut."""
        if isinstance(envelope, list):
            for item in envelope:
                if _is_like_an_object(item):
                    self.take(item)
                else:
                    refuse_wrapped(item)
            self.is_list = self.hint.is_list
        elif isinstance(envelope, dict):
            kind, version = Fields(envelope).text("kind"), Fields(envelope).text("apiVersion")
            if not (kind or self.count or _is_like_an_object(envelope, *self._kindless)):
                # Another tool's report, which may have `items` and a `status` too.
                if isinstance(envelope.get("status"), dict):
                    raise BadInput("a status is cut off from its object, perhaps by a line such as `...`")
                refuse_wrapped([envelope, self._kindless])
                return
            unfinished_list = (self.count or self._kindless or envelope.get("items")) and not kind.endswith("List")
            if not kind or (unfinished_list and "spec" not in envelope):
                raise BadInput("it is cut off, or has stray lines in it: a document ends before its kind")
            if (view := view_for(version, kind)) and view.KIND in _NEED_A_SPEC and "spec" not in envelope:
                raise BadInput(f"it is cut off: a {kind} ends before its spec")
            self._finish_object(envelope)
        self._refuse_kindless()

    def finish_json(self, envelope: Json | None) -> None:
        """`envelope` is None for an array. Insights and troubleshoot leave out the kind, which the path then gives."""
        kind = self.hint.kind
        of_the_list = {"apiVersion": kind.api_version, "kind": f"{kind.name}List"} if kind else {}
        if envelope is None:
            self._take_kindless(of_the_list)
            self.is_list = self.hint.is_list
        elif envelope.get("kind") or (kind and "items" in envelope):
            self._finish_object(envelope if envelope.get("kind") else envelope | of_the_list)
            self._refuse_kindless()
            return
        elif "metadata" in envelope and "items" not in envelope:
            if kind:
                self._finish_object(envelope | of_the_list | {"kind": kind.name})
                return
            self._kindless.append(envelope)
        if any("metadata" in each and "apiVersion" in each for each in self._kindless):
            raise BadInput("an object in it has no kind")
        refuse_wrapped([self._kindless, envelope])
        self.lacks_kind = any("metadata" in each for each in self._kindless)
        self._kindless = []

    def _finish_object(self, envelope: Json) -> None:
        fields = Fields(envelope)
        kind = fields.text("kind")
        if kind.endswith("List") and "items" in envelope:
            self._finish_list(envelope)
        elif kind in _KIND_NAMES and not fields.text("apiVersion"):
            raise BadInput(f"a {kind} has no apiVersion, so the file may have lost its first line")
        elif kind not in ("Status", "Table"):
            if kind not in _KIND_NAMES:
                refuse_wrapped(envelope)
            if objects.has_kind(envelope):
                self.take(envelope)

    def _finish_list(self, envelope: Json) -> None:
        # One page of a longer list proves nothing absent.
        self.is_list = not Fields(envelope).child("metadata").text("continue")
        for item in envelope["items"] if isinstance(envelope["items"], list) else ():
            self.take(item, envelope)
        self._take_kindless(envelope)
        # An empty `PodList` shows that there are none, if its path says where.
        item = objects.with_kind({}, envelope)
        view = self._view_for(item) if self.is_list and not self.count and objects.has_kind(item) else None
        if view and (self.hint.namespace or not view.KIND.namespaced):
            self._meet(view.KIND, self.hint.namespace if view.KIND.namespaced else "")

    def _take_kindless(self, envelope: Json) -> None:
        kindless, self._kindless = self._kindless, []
        for item in kindless:
            self.take(item, envelope)

    def _refuse_kindless(self) -> None:
        if self._kindless:
            raise BadInput("an item of its list has no kind or apiVersion, so the file may be cut off")


def refuse_wrapped(unread: Any) -> None:
    """Objects inside a watch event or another tool's output. Nothing says which of them still exist."""
    pending = [unread]
    while pending:
        value = pending.pop()
        if isinstance(value, list):
            pending += value
        # With no uid it is at most a manifest, and no cluster's state.
        elif isinstance(value, dict) and not Fields(value).child("metadata").text("uid"):
            pending += value.values()
        elif isinstance(value, dict):
            view = view_for(value.get("apiVersion"), value.get("kind"))
            if view and view.KIND.group in _NEVER_WRAPPED:
                cause = f"its {view.KIND.name} is inside something that is not a List"
                raise BadInput(f"{cause}; save it with `kubectl get -o yaml`")


def _is_like_an_object(*values: Any) -> bool:
    return any(isinstance(each, dict) and not _OBJECT_KEYS.isdisjoint(each) for each in values)


def _latest(raw: Json) -> datetime | None:
    top = Fields(raw)
    meta = top.child("metadata")
    times = [meta.raw.get("creationTimestamp"), *(each.raw.get("time") for each in meta.children("managedFields"))]
    times += [each.raw.get(key) for each in top.child("status").children("conditions") for key in _CONDITION_TIMES]
    return newest(*(parse_time(each) for each in times if each))
