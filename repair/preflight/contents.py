"""What a plan installs, read from the plan or from the ConfigMaps that hold its bundles."""

import json
from base64 import b64decode
from contextlib import suppress
from copy import copy
from typing import NamedTuple

from repair import decoding
from repair.model.crds import CRD
from repair.model.fields import Fields
from repair.model.locks import ConfigMap
from repair.model.olm import CSV_KIND, OWNER, PROPERTIES
from repair.model.olm.csv import WholeCSV
from repair.model.olm.installplan import InstallPlan, Step
from repair.model.olm.subscription import Subscription
from repair.model.packed import Packed
from repair.model.snapshot import Snapshot, Unknown
from repair.olm.indexes import memoized
from repair.olm.neighbours import neighbours_in
from repair.preflight.crd_keys import as_olm_reads
from repair.preflight.installed import pod_of

#: A megabyte of gzip can hold a gigabyte, and each of a thousand files can have its own aliases.
_LARGEST_BUNDLE = 32 * decoding.MIB

#: Each Deployment costs requests, and each container gets a copy of the Subscription's `config`.
_MOST_CONTAINERS = 200

Manifests = dict[tuple[str, str], Packed]


class Install(NamedTuple):
    """One CSV that a plan installs. What cannot be told is empty."""

    csv: str
    package: str
    #: Its `spec.version`.
    version: str
    #: The name of the CSV that it replaces.
    replaces: str
    #: The plan also creates its Subscription, as it does for a new dependency.
    is_dependency: bool


def installs(plan: InstallPlan, snapshot: Snapshot) -> list[Install]:
    found = []
    subscribed = {step.resolving for step in plan.steps if step.kind == Subscription.KIND.name}
    for name, bundle in plan.bundles.items():
        version, packages = bundle.version, bundle.packages
        with suppress(Unknown):
            csv = new_csv(plan, name, snapshot)
            version, packages = csv.release or version, packages or csv.bundle.packages
        recorded = (each.package for each in neighbours_in(snapshot, plan.namespace).recording[name])
        package = min(packages, default="") or next(recorded, "")
        found.append(Install(name, package, version, bundle.replaces, name in subscribed))
    return found


@memoized
def new_csv(plan: InstallPlan, name: str, snapshot: Snapshot) -> WholeCSV:
    """As the plan creates it. Raises `Unknown`."""
    step = step_for(plan, CSV_KIND, name, snapshot)
    if step is None:
        raise Unknown(f"OLM has not unpacked the bundle of {name} yet")
    # The catalog decides its properties and what it replaces, whatever the bundle says.
    source = (_packed(step, snapshot), step.manifest.text("properties"))
    csv = copy(snapshot.derived(lambda: _read_csv(*source), source))
    csv.name, csv.namespace, csv.replaces, csv.manifest = name, plan.namespace, plan.bundles[name].replaces, None
    return csv


def _read_csv(packed: Packed, properties: str) -> WholeCSV:
    manifest = packed.open()
    meta, declared = manifest.child("metadata"), manifest.child("spec").child("install").child("spec")
    if (
        sum(len(pod_of(each).children("containers")) or 1 for each in declared.children("deployments"))
        > _MOST_CONTAINERS
    ):
        raise Unknown(f"CSV {meta.text('name')} has more than {_MOST_CONTAINERS} containers, which is the limit")
    annotations = meta.mapping("annotations") | ({PROPERTIES: properties} if properties else {})
    return WholeCSV(manifest.raw | {"metadata": {"annotations": annotations}})


def old_csv(new: WholeCSV, snapshot: Snapshot) -> WholeCSV | None:
    return snapshot.get(WholeCSV, new.namespace, new.replaces)


def crd_after(plan: InstallPlan, name: str, snapshot: Snapshot) -> CRD | None:
    """As it will be when the plan has run. Raises `Unknown`."""
    step = step_for(plan, CRD.KIND.name, name, snapshot)
    return crd_of(step, snapshot) if step and not step.done else snapshot.get(CRD, None, name)


def crd_of(step: Step, snapshot: Snapshot) -> CRD:
    """Plans that bring the same CRD share it. Raises `Unknown`."""
    packed = _packed(step, snapshot)
    crd = snapshot.derived(lambda: CRD(packed.open().raw), packed)
    if crd.name != step.name or not crd.versions:
        raise Unknown(f"the new schema of CRD {step.name} cannot be read from the plan's bundle")
    return crd


def step_for(plan: InstallPlan, kind: str, name: str, snapshot: Snapshot) -> Step | None:
    """The last, since that one decides what stays."""
    return snapshot.derived(lambda: {(step.kind, step.name): step for step in plan.steps}, plan).get((kind, name))


def manifest_of(step: Step, snapshot: Snapshot) -> Fields:
    """Raises `Unknown` if it is gone or cannot be read."""
    return _packed(step, snapshot).open()


def has_resource_version(step: Step, snapshot: Snapshot) -> bool:
    """False for a step with no manifest of its own, such as a role that OLM makes."""
    with suppress(Unknown):
        packed = _packed(step, snapshot)
        return snapshot.derived(lambda: bool(packed.open().child("metadata").raw.get("resourceVersion")), packed)
    return False


def _packed(step: Step, snapshot: Snapshot) -> Packed:
    snapshot.require_time()
    where = _config_map(step, snapshot)
    if where is None:
        if not step.manifest:
            raise Unknown(f"the plan has no manifest for {step}")
        return Packed.of(step.manifest.raw)
    manifests, flaw = _unpacked(where, snapshot)
    if packed := manifests.get((step.kind.removeprefix("Bundle"), step.name)):
        return packed
    problem = f"cannot be read: {flaw}" if flaw else f"does not hold {step}"
    raise Unknown(f"the bundle in ConfigMap {'/'.join(where)} {problem}")


def is_made_by_olm(step: Step, snapshot: Snapshot) -> bool:
    """OLM makes accounts, roles and bindings out of the CSV's permissions. The bundle has no file for them."""
    if not step.kind.endswith(("ServiceAccount", "Role", "RoleBinding")):
        return False
    if where := _config_map(step, snapshot):
        return (step.kind, step.name) not in _unpacked(where, snapshot)[0]
    meta = step.manifest.child("metadata")
    return OWNER in meta.mapping("labels") or bool(meta.children("ownerReferences"))


def _config_map(step: Step, snapshot: Snapshot) -> tuple[str, str] | None:
    """The steps of a bundle have the same reference, which holds kilobytes of properties."""
    return snapshot.derived(lambda: step.config_map, step.manifest_text)


@memoized
def _unpacked(where: tuple[str, str], snapshot: Snapshot) -> tuple[Manifests, str]:
    bundle = snapshot.get(ConfigMap, *where)
    if bundle is None or not bundle.has_content:
        raise Unknown(f"ConfigMap {'/'.join(where)}, which held the bundle, is gone or empty")
    # Each catalog has its own copy of a bundle.
    return snapshot.derived(lambda: _unpack(bundle, snapshot), *(tuple(each.items()) for each in bundle.bundle_files))


def _unpack(bundle: ConfigMap, snapshot: Snapshot) -> tuple[Manifests, str]:
    """With the reason why a file was passed over, if one was. OLM reads the first document of each."""
    found: Manifests = {}
    room, flaw = _LARGEST_BUNDLE, ""
    plain, packed = bundle.bundle_files
    for name, content in (plain | packed).items():
        snapshot.require_time()
        try:
            # The API's own base64, around OLM's base64 of gzip.
            data = decoding.gunzip(b64decode(b64decode(content))) if name in packed else content.encode()
            document = decoding.first_document(data)
            room -= max(len(data), len(json.dumps(document)))
        except ValueError as error:
            room, flaw = room - decoding.ALIAS_EXPANSION, f"{name}: {error}"
        else:
            top = Fields(document if isinstance(document, dict) else {})
            raw = as_olm_reads(top.raw) if top.text("kind") == CRD.KIND.name else top.raw
            found.setdefault((top.text("kind"), top.child("metadata").text("name")), Packed.of(raw))
        if room < 0:
            return {}, flaw or f"it holds more than {_LARGEST_BUNDLE // decoding.MIB} MiB, which is the limit"
    return found, flaw
