"""The existing objects of a CRD, held against another schema while they are listed."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import ClassVar

from repair.model.crds import CRD
from repair.model.custom import CustomObject
from repair.model.fields import Fields
from repair.model.packed import Packed
from repair.model.resource import Detail
from repair.model.snapshot import Snapshot, Unknown
from repair.model.words import counted, some
from repair.preflight.pruning import lost_fields, pruned
from repair.preflight.schemas import first_flaw

_opened = lru_cache(maxsize=8)(Packed.open)


class Compared(CustomObject):
    """It keeps the result and not the object. Objects that fit, and lose the same fields, count as one."""

    EXCUSED = True
    CURRENT: ClassVar[CRD]
    SCHEMA: ClassVar[Packed]

    def _read(self, top: Fields, meta: Fields) -> None:
        self.labels, self.annotations = {}, {}
        self.flaw = self.doubt = ""
        self.erased: set[str] = set()
        content, wanted = top.raw, self.KIND.api_version
        try:
            # A saved object is there in one version only.
            if top.text("apiVersion") != wanted:
                if self.CURRENT.by_webhook:
                    raise Unknown(f"only its conversion webhook can show it in {wanted}")
                schema = _opened(self.CURRENT.schemas[wanted.rpartition("/")[2]])
                content = pruned(content, schema, set()) | {"apiVersion": wanted}
            pruned(content, _opened(self.SCHEMA), self.erased)
            self.flaw = first_flaw(content, self.SCHEMA)
        except Unknown as gap:
            self.doubt = gap.reason

    @property
    def key(self) -> str:
        return self.name if self.flaw else f"/{self.doubt}/{sorted(self.erased)}"


def compared(crd: CRD, version: str, schema: Packed, snapshot: Snapshot) -> Sequence[Compared]:
    """Its objects in all namespaces, as read in that version. Plans that bring the same schema share the list."""
    members = {"KIND": crd.objects(version).KIND, "CURRENT": crd, "SCHEMA": schema}
    view: type[Compared] = snapshot.derived(lambda: type(crd.kind, (Compared,), members), crd, version, schema)
    return snapshot.list(view)


class _Counted(CustomObject):
    DETAIL = Detail.METADATA
    EXCUSED = True

    def _read(self, top: Fields, meta: Fields) -> None:
        self.labels, self.annotations = {}, {}


def count_of(crd: CRD, snapshot: Snapshot) -> str:
    """A sentence on how many objects it has."""
    kind = crd.objects(crd.storage if crd.storage in crd.served else max(crd.served, default="")).KIND
    try:
        return f"CRD {crd.name} has {counted(len(snapshot.list(_Counted.of(kind))), 'object')}"
    except Unknown:
        return f"The objects of CRD {crd.name} could not be counted"


def losses(
    crd: CRD, moves: list[tuple[str, Packed]], snapshot: Snapshot
) -> tuple[list[str], dict[str, Compared] | None]:
    """The fields that are lost as each version moves to its new schema.

    And each field that would be erased, with an object that has it. None if the objects cannot be read.
    """
    lost = {path: None for old, new in moves for path in lost_fields(crd.schemas[old].open(), new.open())}
    with suppress(Unknown):
        if all(old in crd.served for old, _ in moves):
            objects = [each for old, new in moves for each in compared(crd, old, new, snapshot)]
            return list(lost), {path: each for each in objects for path in sorted(each.erased)}
    return list(lost), None


def erased_by_rewrite(crd: CRD, snapshot: Snapshot) -> list[str]:
    """Sentences on what is lost if every object is stored again. A conversion webhook decides that for itself."""
    if crd.by_webhook or crd.storage not in crd.schemas:
        return []
    found, lacks = [], f"Version {crd.storage} of CRD {crd.name} lacks"
    for version in (each for each in crd.stored if each != crd.storage and each in crd.schemas):
        lost, used = losses(crd, [(version, crd.schemas[crd.storage])], snapshot)
        if used is None and lost:
            found.append(f"{lacks} {some(lost)}, so that is erased from any object that has it")
        for path, each in (used or {}).items():
            found.append(f"{lacks} {path}, so it is erased from {each} and any other that has it")
    return found
