"""What every Kubernetes object has in common, and how each kind is addressed."""

from dataclasses import dataclass
from datetime import datetime
from typing import ClassVar, NamedTuple
from urllib.parse import quote

from repair.decoding import NESTING, TRUNCATED
from repair.model.fields import Fields, Json
from repair.model.times import newest

IGNORE = "olm-repair/ignore"
FIELD_MANAGER = "olm-repair"
LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_LONGEST_KEPT_ANNOTATION = 256
_NO = ("false", "no", "off", "0")


@dataclass(frozen=True, eq=False)
class Kind:
    name: str
    api_version: str
    plural: str
    namespaced: bool = True

    @property
    def group(self) -> str:
        return self.api_version.rpartition("/")[0]

    @property
    def resource(self) -> str:
        """The name that kubectl cannot mistake: ACM and Knative have `subscriptions` too."""
        return f"{self.plural}.{self.group}" if self.group else self.plural

    def describes(self, raw: Json) -> bool:
        """Whether the object is of this kind, in any version of its group."""
        return (str(raw.get("apiVersion")).rpartition("/")[0], raw.get("kind")) == (self.group, self.name)

    def path(self, namespace: str | None = None, name: str | None = None) -> str:
        inside = ("namespaces", namespace) if namespace and self.namespaced else ()
        parts = [quote(each, safe="", errors="surrogatepass") for each in (*inside, self.plural, name) if each]
        return "/".join(["/apis" if self.group else "/api", self.api_version, *parts])


class Owner(NamedTuple):
    api_version: str
    kind: str
    name: str
    uid: str


class Condition(NamedTuple):
    status: str
    reason: str
    message: str
    since: datetime | None

    @property
    def true(self) -> bool:
        return self.status == "True"


def read_conditions(status: Fields) -> dict[str, Condition]:
    return {
        each.text("type"): Condition(
            each.text("status"), each.text("reason"), each.text("message"), each.time("lastTransitionTime")
        )
        for each in status.children("conditions")
    }


def last_written(meta: Fields, **where: str) -> datetime | None:
    """By the API server's clock, if `managedFields` was kept. `where` can name the `manager` or the `subresource`."""
    entries = meta.children("managedFields")
    return newest(*(it.time("time") for it in entries if not where or all(it.text(key) == where[key] for key in where)))


class Resource:
    """A small typed view of one object. It keeps what checks use and lets the JSON go.

    From 30 attributes on, CPython needs five times the memory for them. That matters for Deployments, which are many.
    """

    KIND: ClassVar[Kind]
    #: The view needs no more of an object, so no more is read.
    METADATA_ONLY: ClassVar[bool] = False
    #: Small enough that a scan lists it once for the whole cluster. Other kinds are read only for suspects.
    WIDE: ClassVar[bool] = False
    #: A label selector that leaves out objects that no check wants.
    SELECTOR: ClassVar[str] = ""
    #: A field selector that does the same.
    FIELDS: ClassVar[str] = ""
    #: Its server is an add-on that may be down. A read of it gets two short tries, and its outage is no error.
    OPTIONAL: ClassVar[bool] = False
    #: A read of it that fails is something that its check has found, and no error of the run.
    EXCUSED: ClassVar[bool] = False
    #: Many clusters do not have this kind, and their reports do not mention it.
    ADD_ON: ClassVar[bool] = False
    #: A lookup by name is answered from the namespace's list, since checks judge it with its neighbours.
    FROM_LIST: ClassVar[bool] = False
    #: It is only ever read in a list, with its `SELECTOR`, and never by name.
    LIST_ONLY: ClassVar[bool] = False
    #: Whether the report counts it among what was examined. Not where a check looks at only a few of the kind.
    COUNTED: ClassVar[bool] = True

    #: The whole object, so that a person can create it again. Kept only where a repair may delete it.
    manifest: Json | None = None
    phase_changed: datetime | None = None
    #: For a cluster-scoped object: the namespace that it serves. No check gets it if that is out of the run's scope.
    home: str | None = None
    #: Says what was left out of it, if anything was. No check can judge it then, but it is known to exist.
    omitted = ""
    warnings: tuple[str, ...] = ()
    #: For a saved object: its newest creation, `managedFields` or condition time.
    latest: datetime | None = None

    def __init__(self, raw: Json) -> None:
        top = Fields(raw)
        meta = top.child("metadata")
        self.name = meta.text("name")
        self.namespace = meta.text("namespace") if self.KIND.namespaced else ""
        self.uid = meta.text("uid")
        self.version = str(meta.raw.get("resourceVersion") or "")
        self.created = meta.time("creationTimestamp")
        self.deleted = meta.time("deletionTimestamp")
        self.deleting = meta.raw.get("deletionTimestamp") is not None
        self.finalizers = tuple(meta.texts("finalizers"))
        self.has_status = "status" in raw
        self.labels = meta.mapping("labels")
        self.annotations = meta.mapping("annotations")
        self.owners = tuple(
            Owner(ref.text("apiVersion"), ref.text("kind"), ref.text("name"), ref.text("uid"))
            for ref in meta.children("ownerReferences")
        )
        self._read(top, meta)
        for key, value in self.annotations.items():
            if len(value) > _LONGEST_KEPT_ANNOTATION:
                self.annotations[key] = ""
        #: A field has the wrong type, so the view may say something that the object does not.
        self.damaged = bool(top.mistyped) or TRUNCATED in raw
        if TRUNCATED in raw:
            self.omitted = f"{self} is nested more than {NESTING} levels deep, which is the limit"
            self.warnings += (self.omitted,)
        if top.mistyped:
            self._warn(f"has a value of the wrong type in {', '.join(sorted(set(top.mistyped)))}")

    def _read(self, top: Fields, meta: Fields) -> None:
        """Takes the fields of this kind."""

    def _warn(self, flaw: str) -> None:
        self.warnings += (f"{self} {flaw}",)

    @classmethod
    def matters(cls, raw: Json) -> bool:
        """Whether any check could want this object from a list."""
        return True

    @classmethod
    def lists(cls, resource: "Resource") -> bool:
        """As `matters`, for an object that was read with a fuller view of the same kind."""
        return True

    @property
    def key(self) -> str:
        """What tells it from the others of its kind in a namespace."""
        return self.name

    @property
    def opted_out(self) -> bool:
        """Whoever tried to opt out has opted out. So an empty value counts, and a long one is kept as that."""
        marks = (*self.annotations.items(), *self.labels.items())
        return any(key.lower() == IGNORE and value.strip().lower() not in _NO for key, value in marks)

    @property
    def changed(self) -> datetime | None:
        """Its creation or its last change of phase, whichever is later."""
        return newest(self.created, self.phase_changed)

    @property
    def full_name(self) -> str:
        return f"{self.namespace}/{self.name}" if self.namespace else self.name

    def __str__(self) -> str:
        return f"{self.KIND.name} {self.full_name}"

    def __eq__(self, other: object) -> bool:
        """One object may be read twice, in a namespace's list and in the cluster's, or as a summary and whole."""
        return isinstance(other, Resource) and (self.KIND, self.namespace, self.key, self.uid) == (
            other.KIND,
            other.namespace,
            other.key,
            other.uid,
        )

    def __hash__(self) -> int:
        return hash((self.KIND, self.namespace, self.key))


class Namespace(Resource):
    KIND = Kind("Namespace", "v1", "namespaces", namespaced=False)

    def _read(self, top: Fields, meta: Fields) -> None:
        self.terminating = self.deleting or top.child("status").text("phase") == "Terminating"
        #: What keeps it terminating.
        self.obstacles = {name: each for name, each in read_conditions(top.child("status")).items() if each.true}


class TerminatingNamespace(Namespace):
    FIELDS = "status.phase=Terminating"
    COUNTED = False
