"""The existing objects of a CRD, held against another schema while they are listed."""

from collections.abc import Sequence
from typing import ClassVar

from repair.decoding import TRUNCATED
from repair.model.cause import Cause
from repair.model.crds import CRD
from repair.model.custom import CustomObject
from repair.model.fields import Fields
from repair.model.packed import Packed
from repair.model.snapshot import Snapshot, Unknown
from repair.model.words import counted, some
from repair.olm.indexes import memoized
from repair.preflight.parts import PlanWarning
from repair.preflight.pruning import in_use, lost_fields, pruned
from repair.preflight.schemas import first_flaw

ERASED = "fields-erased"


class Compared(CustomObject):
    """It keeps the result and not the object. Objects that fit, and lose the same fields, count as one."""

    EXCUSED = True
    CURRENT: ClassVar[CRD]
    SCHEMA: ClassVar[Packed]

    def _read(self, top: Fields, meta: Fields) -> None:
        self.labels, self.annotations = {}, {}
        self.flaw = self.doubt = ""
        self.is_overflow = False
        self.erased: set[str] = set()
        content, wanted = top.raw, self.KIND.api_version
        current = self.CURRENT.schemas[wanted.rpartition("/")[2]].shared()
        try:
            # A saved object is there in one version only.
            if top.text("apiVersion") != wanted:
                if self.CURRENT.by_webhook:
                    raise Unknown(f"only its conversion webhook can show it in {wanted}")
                content = pruned(content, current, set()) | {"apiVersion": wanted}
            if pruned(content, self.SCHEMA.shared(), set()) != content:
                # The operator writes the status again, and the mark of a deep object is no field of it.
                pruned(in_use(content | {"status": None, TRUNCATED: None}, current), self.SCHEMA.shared(), self.erased)
            self.flaw, self.is_overflow = first_flaw(content, self.SCHEMA)
        except Unknown as gap:
            self.doubt = gap.reason

    @property
    def key(self) -> str:
        return self.name if self.flaw or self.omitted else f"/{self.doubt}/{sorted(self.erased)}"


@memoized
def compared(crd: CRD, version: str, schema: Packed, snapshot: Snapshot) -> Sequence[Compared]:
    """Its objects in all namespaces, as read in that version. Plans that bring the same schema share the list."""
    members = {"KIND": crd.kind_in(version), "CURRENT": crd, "SCHEMA": schema}
    return snapshot.list(snapshot.derived(lambda: type(crd.kind, (Compared,), members), crd, version, schema))


class _Counted(CustomObject):
    METADATA_ONLY = True
    EXCUSED = True

    def _read(self, top: Fields, meta: Fields) -> None:
        self.labels, self.annotations = {}, {}


def count_of(crd: CRD, snapshot: Snapshot) -> str:
    """A sentence on how many objects it has."""
    kind = crd.kind_in(crd.storage if crd.storage in crd.served else max(crd.served, default=""))
    try:
        return f"CRD {crd.name} has {counted(len(snapshot.list(_Counted.of(kind))), 'object')}"
    except Unknown:
        return f"The objects of CRD {crd.name} could not be counted"


def erasure(crd: CRD, moves: list[tuple[str, Packed]], snapshot: Snapshot) -> list[Cause]:
    """What is lost as the objects of each version get a new schema. Raises `Unknown` if values in use may be."""
    lost = {path: None for old, new in moves for path in lost_fields(crd.schemas[old].open(), new.open())}
    used: dict[str, Compared] = {}
    try:
        for old, new in moves:
            if old not in crd.served:
                raise Unknown(f"version {old} is not served")
            used |= {path: each for each in compared(crd, old, new, snapshot) for path in sorted(each.erased)}
    except Unknown as gap:
        if at_risk := [each for each in lost if each.partition(".")[0] != "status"]:
            raise Unknown(
                f"CRD {crd.name} loses {some(at_risk, 3)}, and its objects could not be read: {gap.reason}", gap.kind
            ) from None
    unused = [each for each in lost if each not in used and not each.endswith("*")]
    erased = Cause(
        "Existing objects would lose values, without any error.",
        "Save these objects, and move the values to the fields that replace them, or take them out.",
        [f"{crd.name} loses {path}, as in {each}" for path, each in used.items()],
        code=ERASED,
    )
    dropped = PlanWarning(
        "A CRD loses fields that no object uses, outside its status.",
        "Take them out of the manifests that you apply later.",
        [f"{crd.name} loses {some(unused, 3)}"] if unused else [],
        code="fields-dropped",
    )
    return [each for each in (erased, dropped) if each.evidence]


def erased_by_rewrite(crd: CRD, snapshot: Snapshot) -> list[Cause]:
    """The blocker, if storing every object again erases values in use. Raises `Unknown` if it may."""
    # A conversion webhook decides for itself what it keeps.
    older = [] if crd.by_webhook else [each for each in crd.stored if each != crd.storage and each in crd.schemas]
    found = erasure(crd, [(each, crd.schemas[crd.storage]) for each in older], snapshot)
    return [each for each in found if each.code == ERASED]
