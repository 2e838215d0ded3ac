"""Views of the kinds that hold leader locks."""

import math
import re
from datetime import datetime, timedelta
from typing import NamedTuple

from repair.model.fields import Fields, Json, embedded
from repair.model.resource import Kind, Resource, last_written
from repair.model.times import newest

LEADER = "control-plane.alpha.kubernetes.io/leader"
FABRIC8_DURATION = "leaseDuration"
#: In seconds. A dead holder of a longer lock keeps its rivals waiting for long enough to be noticed.
LONG_DURATION = 3600
#: A mutex may read the clock once for each of its two times, and an annotation rounds them to whole seconds.
_SHORTEST_RENEWAL = timedelta(seconds=2)
_JAVA_DURATION = re.compile(r"PT(?:([0-9]{1,12})H)?(?:([0-9]{1,12})M)?(?:([0-9]{1,12}(?:\.[0-9]{1,9})?)S)?")
_LOCK_NAME = re.compile(r"(^|[-.])lock$")
_SETTING = re.compile(r".{0,256}|[-a-z0-9,\s]+")


def host_of(holder: str) -> str:
    """client-go writes a holder as the host name, `_` and a UUID."""
    return holder.partition("_")[0]


def _java_seconds(value: object) -> int | None:
    """Jackson writes a Java duration as seconds with decimals, or in the form `PT1M30S`."""
    if isinstance(value, str) and (parts := _JAVA_DURATION.fullmatch(value)):
        value = sum(float(count or 0) * unit for count, unit in zip(parts.groups(), (3600, 60, 1), strict=True))
    return math.ceil(value) if isinstance(value, int | float) and 0 < value < 2**63 else None


class Record(NamedTuple):
    """Who holds a lock, in the fields that a Lease and the older annotation share."""

    holder: str
    duration: int | None
    acquired: datetime | None
    renewed: datetime | None

    @classmethod
    def read(cls, fields: Fields) -> "Record":
        return cls(
            fields.text("holderIdentity"),
            fields.number("leaseDurationSeconds") or _java_seconds(fields.raw.get(FABRIC8_DURATION)),
            fields.time("acquireTime"),
            fields.time("renewTime"),
        )

    @property
    def is_election(self) -> bool:
        """A leader renews. A lock that never was renewed is a mutex, and must stay held."""
        held = self.acquired and self.renewed and self.renewed - self.acquired
        return bool(self.duration and held and held >= _SHORTEST_RENEWAL)

    @property
    def is_released(self) -> bool:
        return not self.holder and self.duration == 1

    def is_ahead(self, now: datetime) -> bool:
        # `now` has whole seconds, and a holder's clock may be a little ahead.
        return self.renewed is not None and self.renewed - now > timedelta(seconds=30)


class Lock(Resource):
    WIDE = True

    record: Record | None = None

    def _read(self, top: Fields, meta: Fields) -> None:
        self.written = last_written(meta)

    def last_write(self, now: datetime) -> datetime | None:
        record = self.record
        renewed = min(record.renewed, now) if record and record.renewed and not record.is_ahead(now) else None
        return newest(self.written, renewed) or self.created


class Lease(Lock):
    KIND = Kind("Lease", "coordination.k8s.io/v1", "leases")

    def _read(self, top: Fields, meta: Fields) -> None:
        super()._read(top, meta)
        spec = top.child("spec")
        self.spec = spec.raw
        self.record: Record = Record.read(spec)
        self.coordinated = bool(spec.raw.get("strategy") or spec.raw.get("preferredHolder"))
        if self.record.is_released:
            self.manifest = top.raw


class AnnotatedLock(Lock):
    """A ConfigMap or Endpoints, read as metadata. A few of them are locks."""

    METADATA_ONLY = True

    def _read(self, top: Fields, meta: Fields) -> None:
        super()._read(top, meta)
        self.leader_annotation = self.annotations.get(LEADER)
        #: With a leader annotation it is an election, whose holder need not be its owner.
        self.is_for_life = self.leader_annotation is None and bool(_LOCK_NAME.search(self.name))
        pods = (ref for ref in self.owners if ref.kind == "Pod" and ref.api_version in ("v1", "") and ref.name)
        #: The pod that owns it, if it is a leader-for-life lock.
        self.leader = next(pods, None) if self.is_for_life else None
        #: Whether it holds anything besides the lock. Only a whole object shows that.
        self.has_content = any(map(top.raw.get, ("data", "binaryData", "subsets")))
        if not self.METADATA_ONLY and not self.has_content:
            self.manifest = top.raw
        if self.leader_annotation:
            fields = embedded(self.leader_annotation)
            record = Record.read(fields) if fields is not None else None
            if fields is None or fields.mistyped:
                self._warn(f"has a {LEADER} annotation that is not a leader record")
            else:
                self.record = record

    @classmethod
    def matters(cls, raw: Json) -> bool:
        meta = Fields(raw).child("metadata")
        is_marked = LEADER in meta.child("annotations").raw or _LOCK_NAME.search(meta.text("name"))
        return not cls.METADATA_ONLY or bool(is_marked)

    @classmethod
    def lists(cls, resource: Resource) -> bool:
        is_lock = isinstance(resource, AnnotatedLock) and (
            resource.is_for_life or resource.leader_annotation is not None
        )
        return not cls.METADATA_ONLY or is_lock


class ConfigMapSummary(AnnotatedLock):
    KIND = Kind("ConfigMap", "v1", "configmaps")


class ConfigMap(ConfigMapSummary):
    METADATA_ONLY = False
    WIDE = False

    def _read(self, top: Fields, meta: Fields) -> None:
        super()._read(top, meta)
        #: Only short values and lists of namespaces: most data is whole files.
        self.settings = {key: value for key, value in top.mapping("data").items() if _SETTING.fullmatch(value)}
        #: Where OLM has unpacked a bundle into it: the bundle's files, as text and as base64.
        bundle = top if any(ref.kind == "CatalogSource" for ref in self.owners) else Fields({})
        self.bundle_files = (bundle.mapping("data"), bundle.mapping("binaryData"))


class EndpointsSummary(AnnotatedLock):
    KIND = Kind("Endpoints", "v1", "endpoints")


class Endpoints(EndpointsSummary):
    METADATA_ONLY = False
    WIDE = False

    def _read(self, top: Fields, meta: Fields) -> None:
        super()._read(top, meta)
        self.serving = any(each.children("addresses") for each in top.children("subsets"))


LOCKS = (Lease, ConfigMapSummary, EndpointsSummary)
