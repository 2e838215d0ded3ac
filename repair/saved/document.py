"""One saved object, or one list of them, as views."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from repair.model import objects
from repair.model.fields import Fields, Json
from repair.model.olm.csv import CSV
from repair.model.olm.installplan import InstallPlan
from repair.model.olm.subscription import Subscription
from repair.model.resource import Kind, Resource
from repair.model.times import newest, parse_time
from repair.model.views import WHOLE_VIEWS, kind_called, view_for
from repair.saved.layout import Hint
from repair.saved.limits import BadInput
from repair.saved.wrappers import refuse_wrapped

KIND_NAMES = frozenset(kind.name for kind in WHOLE_VIEWS)
_CONDITION_TIMES = ("lastTransitionTime", "lastUpdateTime", "lastProbeTime", "lastHeartbeatTime")
_NEED_A_SPEC = (Subscription.KIND, CSV.KIND, InstallPlan.KIND)
_OBJECT_KEYS = {"apiVersion", "metadata", "spec"}


class Saved(NamedTuple):
    resource: Resource
    #: Its newest creation, `managedFields` or condition time.
    latest: datetime | None


@dataclass
class Document:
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
        # A kubeconfig or a kustomization has a kind too.
        elif "metadata" in item or self.view_for(item):
            self._take_object(item)

    def view_for(self, item: Any) -> type[Resource] | None:
        if not (isinstance(item, dict) and objects.has_kind(item)):
            return None
        if self.only is None:
            return view_for(item["apiVersion"], item["kind"])
        kind = self.only.KIND
        return self.only if (item["apiVersion"].rpartition("/")[0], item["kind"]) == (kind.group, kind.name) else None

    def _take_object(self, item: Json) -> None:
        meta, view = Fields(item).child("metadata"), self.view_for(item)
        if view is None:
            meant = kind_called(item["kind"].strip(" ."))
            if meant and meant.api_version == item["apiVersion"] and meant.name != item["kind"]:
                raise BadInput(f"the kind {item['kind']!r} must be spelled {meant.name}")
            self.count += 1
            self.other_kinds.add(item["kind"])
            self.namespaces |= {meta.text("namespace")} - {""}
            return
        if not meta.text("name"):
            raise BadInput(f"a {view.KIND.name} has no metadata.name, so the file may be cut off")
        self.met(view.KIND, meta.text("namespace") if view.KIND.namespaced else "")
        if resource := objects.read_as(view, item):
            if self.hint.omitted and not item.get("status"):
                resource.omitted = self.hint.omitted
            self.objects.append(Saved(resource, _latest(item)))

    def met(self, kind: Kind, namespace: str) -> None:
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
            self._finish_array()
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
        if kind and not (envelope and envelope.get("kind")):
            is_single = envelope is not None and "items" not in envelope and "metadata" in envelope
            implied = {"apiVersion": kind.api_version, "kind": kind.name if is_single else f"{kind.name}List"}
            if envelope is None:
                self._take_kindless(implied)
            elif is_single or "items" in envelope:
                envelope = envelope | implied
        if envelope is None:
            self._finish_array()
        elif envelope.get("kind"):
            self._finish_object(envelope)
            self._refuse_kindless()
        elif "metadata" in envelope and "items" not in envelope:
            self._kindless.append(envelope)
        if any("metadata" in each and "apiVersion" in each for each in self._kindless):
            raise BadInput("an object in it has no kind")
        refuse_wrapped([self._kindless, None if envelope and envelope.get("kind") else envelope])
        self.lacks_kind = any("metadata" in each for each in self._kindless)
        self._kindless = []

    def _finish_array(self) -> None:
        self.is_list = self.hint.is_list

    def _finish_object(self, envelope: Json) -> None:
        fields = Fields(envelope)
        kind = fields.text("kind")
        if kind.endswith("List") and "items" in envelope:
            # One page of a longer list proves nothing absent.
            self.is_list = not fields.child("metadata").text("continue")
            for item in envelope["items"] if isinstance(envelope["items"], list) else ():
                self.take(item, envelope)
            self._take_kindless(envelope)
            self._meet_empty_list(envelope | {"kind": kind.removesuffix("List")})
        elif kind in KIND_NAMES and not fields.text("apiVersion"):
            raise BadInput(f"a {kind} has no apiVersion, so the file may have lost its first line")
        elif kind not in ("Status", "Table"):
            if kind not in KIND_NAMES:
                refuse_wrapped(envelope)
            if objects.has_kind(envelope):
                self.take(envelope)

    def _meet_empty_list(self, of: Json) -> None:
        """An empty `PodList` shows that there are none, if its path says where."""
        if self.is_list and not self.count and (view := self.view_for(of)):
            if not view.KIND.namespaced:
                self.met(view.KIND, "")
            elif self.hint.namespace:
                self.met(view.KIND, self.hint.namespace)

    def _take_kindless(self, envelope: Json) -> None:
        kindless, self._kindless = self._kindless, []
        for item in kindless:
            self.take(item, envelope)

    def _refuse_kindless(self) -> None:
        if self._kindless:
            raise BadInput("an item of its list has no kind or apiVersion, so the file may be cut off")


def _is_like_an_object(*values: Any) -> bool:
    return any(isinstance(each, dict) and not _OBJECT_KEYS.isdisjoint(each) for each in values)


def _latest(raw: Json) -> datetime | None:
    top = Fields(raw)
    meta = top.child("metadata")
    times = [meta.raw.get("creationTimestamp"), *(each.raw.get("time") for each in meta.children("managedFields"))]
    times += [each.raw.get(key) for each in top.child("status").children("conditions") for key in _CONDITION_TIMES]
    return newest(*(parse_time(each) for each in times if each))
