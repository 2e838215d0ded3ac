"""One saved object, or one list of them, as views."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from repair.bad_input import BadInput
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
from repair.saved.layout import PathHint, Place
from repair.saved.limits import SAVE_AGAIN

_KIND_NAMES = frozenset(kind.name for kind in WHOLE_VIEWS)
_CONDITION_TIMES = ("lastTransitionTime", "lastUpdateTime", "lastProbeTime", "lastHeartbeatTime")
_NEED_A_SPEC = (Subscription.KIND, CSV.KIND, InstallPlan.KIND)
_OBJECT_KEYS = {"apiVersion", "metadata", "spec"}
#: Collectors wrap Pods and Nodes in reports of their own, which a whole tree must not fail on.
_NEVER_WRAPPED = {view.KIND.group for view in (Subscription, ClusterExtension, APIService, Lease)}


@dataclass
class Document:
    """It is given each item of a list with `take`, and then what is left with `finish_yaml` or `finish_json`."""

    hint: PathHint
    #: Read this kind alone, in place of those that have a view of their own.
    only: type[Resource] | None = None
    objects: list[Resource] = field(default_factory=list)
    #: The namespaces in which each kind was seen, counting what no check wants, such as a copied CSV.
    places: set[Place] = field(default_factory=set)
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
            # It counts as an object with no kind, which only another tool's report may have.
            item = {"value": item}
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
        self._record(CSV.KIND, head)
        return True

    def _view_for(self, item: Json) -> type[Resource] | None:
        if self.only is None:
            return view_for(item["apiVersion"], item["kind"])
        return self.only if self.only.KIND.describes(item) else None

    def _take_object(self, item: Json, view: type[Resource]) -> None:
        if not Fields(item).child("metadata").text("name"):
            raise BadInput(f"a {view.KIND.name} has no metadata.name, so the file may be cut off")
        self._record(view.KIND, item)
        if resource := objects.read_as(view, truncated(item)):
            if self.hint.omitted and not item.get("status"):
                resource.omitted = self.hint.omitted
            resource.latest = _latest(item)
            self.objects.append(resource)

    def _take_other(self, item: Json) -> None:
        meant = kind_called(item["kind"].strip(" ."))
        if meant and meant.api_version == item["apiVersion"] and meant.name != item["kind"]:
            raise BadInput(f"the kind {item['kind']!r} must be spelled {meant.name}")
        self.other_kinds.add(item["kind"])
        self._record(None, item)

    def _record(self, kind: Kind | None, item: Json) -> None:
        self.count += 1
        namespace = Fields(item).child("metadata").text("namespace")
        self.namespaces |= {namespace} - {""}
        if kind and (namespace or not kind.namespaced):
            self.places.add(Place(kind, namespace * kind.namespaced))

    def finish_yaml(self, rest: Any) -> None:
        """YAML can stop anywhere and still parse, so what it lacks is a sign that it was cut."""
        if isinstance(rest, list):
            for item in rest:
                self.take(item)
            self.is_list = self.hint.is_list
            rest = {}
        fields, has_items = Fields(rest or {}), self.count or self._kindless
        kind, view = fields.text("kind"), view_for(fields.text("apiVersion"), fields.text("kind"))
        if not (kind or (rest and self.count) or any(map(_OBJECT_KEYS.intersection, (fields.raw, *self._kindless)))):
            # An array, or another tool's report, which may have `items` and a `status` too.
            if fields.child("status"):
                raise BadInput("a status is cut off from its object, perhaps by a line such as `...`")
            _refuse_wrapped([rest, self._kindless])
        elif not kind or ((has_items or rest.get("items")) and not kind.endswith("List") and "spec" not in rest):
            raise BadInput("it is cut off, or has stray lines in it: a document ends before its kind")
        elif view and view.KIND in _NEED_A_SPEC and "spec" not in rest:
            raise BadInput(f"it is cut off: a {kind} ends before its spec")
        else:
            self._finish_object(rest)

    def finish_json(self, rest: Json | None) -> None:
        """`rest` is None for an array. Insights and troubleshoot leave out the kind, which the path then gives."""
        kind = self.hint.kind
        implied = {"apiVersion": kind.api_version, "kind": f"{kind.name}List"} if kind else {}
        if rest is None:
            self._take_kindless(implied)
            self.is_list = self.hint.is_list
        elif rest.get("kind") or (kind and "items" in rest):
            self._finish_object(rest if rest.get("kind") else rest | implied)
            return
        elif "metadata" in rest and "items" not in rest:
            self.take(rest, implied)
            rest = None
        if any("metadata" in each and "apiVersion" in each for each in self._kindless):
            raise BadInput("an object in it has no kind")
        _refuse_wrapped([self._kindless, rest])
        self.lacks_kind = any("metadata" in each for each in self._kindless)

    def _finish_object(self, envelope: Json) -> None:
        fields = Fields(envelope)
        kind = fields.text("kind")
        if kind.endswith("List") and "items" in envelope:
            self._finish_list(envelope)
        elif kind in _KIND_NAMES and not fields.text("apiVersion"):
            raise BadInput(f"a {kind} has no apiVersion, so the file may have lost its first line")
        elif kind not in ("Status", "Table"):
            if kind not in _KIND_NAMES:
                _refuse_wrapped(envelope)
            if objects.has_kind(envelope):
                self.take(envelope)
        if self._kindless:
            raise BadInput("an item of its list has no kind or apiVersion, so the file may be cut off")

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
            self._record(view.KIND, {"metadata": {"namespace": self.hint.namespace}})

    def _take_kindless(self, envelope: Json) -> None:
        kindless, self._kindless = self._kindless, []
        for item in kindless:
            self.take(item, envelope)


def _refuse_wrapped(unread: Any) -> None:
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
            view = view_for(Fields(value).text("apiVersion"), Fields(value).text("kind"))
            if view and view.KIND.group in _NEVER_WRAPPED:
                raise BadInput(f"its {view.KIND.name} is inside something that is not a List; {SAVE_AGAIN}")


def _latest(raw: Json) -> datetime | None:
    top = Fields(raw)
    meta = top.child("metadata")
    times = [meta.raw.get("creationTimestamp"), *(each.raw.get("time") for each in meta.children("managedFields"))]
    times += [each.raw.get(key) for each in top.child("status").children("conditions") for key in _CONDITION_TIMES]
    return newest(*(parse_time(each) for each in times if each))
